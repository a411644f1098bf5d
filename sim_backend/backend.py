"""The MuJoCo backend."""

import hashlib
from collections.abc import Mapping
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any, Literal, get_args

import mujoco

from bridge.calibration_file import load_calibration
from bridge.config import CameraCalibration, CellConfig
from bridge.errors import ArmbridgeError

from . import field
from .arm import SimArm
from .cameras import SimCameras
from .clock import SimClock
from .model import build_model
from .physics import Physics, StepHook
from .robots import PREFIXES, SimRobot, load_robot
from .scenes.loading import load_scene
from .scenes.scene import Scene
from .sensors import REALISTIC_WRENCH, STEREO, StereoCamera, WrenchSensor, miscalibrated
from .viewer import Viewer

Sensors = Literal["ideal", "realistic", "field"]


class SimBackend:
    """A simulated cell. Whoever builds it has `model` and `data`; a client has neither.

    scene: a built-in name, the path of an MJCF file with only the things on the table, or a `Scene`.
    sensors: "ideal"; "realistic", as good as sensors get; or "field", with the errors of a real bench.
    robot: ur5e, ur3e, ur10e, panda, or the path of an MJCF or URDF file with an arm and its hand.
    on_step: runs after every physics step, with the model and the data.
    realtime: time passes as on the wall, also between calls. `viewer` opens a window and implies it.
    mountings: where the cameras truly are, by name. Default: left, right and wrist.
    config: fields of `CellConfig` to replace, such as limits, keep_out, or cameras for a wrong calibration.
    calibration: a file from `armbridge calibrate`, applied after `config`.
    menagerie: a MuJoCo Menagerie checkout to take the UR5e and the 2F-85 from.
    """

    def __init__(
        self,
        scene: str | Path | Scene = "sponge",
        seed: int = 0,
        sensors: Sensors = "ideal",
        on_step: StepHook | None = None,
        *,
        robot: str | Path | SimRobot = "ur5e",
        realtime: bool = False,
        viewer: bool = False,
        mountings: Mapping[str, Any] | None = None,
        config: Mapping[str, Any] | None = None,
        calibration: str | Path | None = None,
        menagerie: Path | None = None,
    ) -> None:
        if sensors not in get_args(Sensors):
            raise ArmbridgeError(f"sensors is {sensors!r}; it must be 'ideal', 'realistic' or 'field'")
        if not isinstance(seed, int | Integral) or seed < 0:
            raise ArmbridgeError(f"seed is {seed!r}; it must be a whole number, 0 or more")
        realistic, realtime = sensors != "ideal", realtime or viewer
        self.robot = load_robot(robot, menagerie)
        self.scene = load_scene(scene, seed, self.robot.layout.area)
        placed = mountings or self.robot.layout.mountings
        true = {name: CameraCalibration.model_validate(value) for name, value in placed.items()}
        believed = miscalibrated(true, seed) if realistic else true
        known = {"cameras": believed, "fixtures": self.scene.fixtures, "attachments": self.scene.attachments}
        filed = {"table": field.table_as_filed(seed)} if sensors == "field" else {}
        self.config = CellConfig.model_validate({**self.robot.config(), **known, **filed, **(config or {})})
        if calibration is not None:
            self.config = load_calibration(calibration).apply(self.config)
            config = {**(config or {}), **dict.fromkeys(("cameras", "table", "tool", "calibration_hash"))}
        self._options = {"scene": self.scene.name, "seed": int(seed), "sensors": sensors, "realtime": realtime}
        if self.robot.name != "ur5e":
            self._options["robot"] = self.robot.name
        if mountings is not None:
            self._options["mountings"] = {name: camera.model_dump(mode="json") for name, camera in true.items()}
        if config is not None:
            self._options["config"] = self.config.model_dump(mode="json", include=set(config))
        mounts = {name: camera.mount for name, camera in true.items()}
        adapt = partial(field.adapt_model, mounts=mounts, seed=seed) if sensors == "field" else None
        self.robot = self.robot.mounted(self.config.arm.mounting)
        self.physics = Physics(build_model(self.scene, true, self.robot, adapt), self.robot, self.scene, on_step)
        stereo: dict[str, StereoCamera | field.FieldCamera] = {
            name: field.FieldCamera(mount, seed, name) if sensors == "field" else STEREO[mount]
            for name, mount in mounts.items()
            if realistic
        }
        self.cameras = SimCameras(self.physics, stereo, seed, coarse=PREFIXES)
        self._viewer = Viewer(self.physics) if viewer else None
        self.clock = SimClock(self.physics, realtime)
        errors = field.UR5E_WRENCH if sensors == "field" else REALISTIC_WRENCH
        self.wrench_sensor = WrenchSensor(seed, realistic, errors)
        self.arm = SimArm(self.physics, self.clock, self.wrench_sensor)
        self.gripper = self.physics.fingers
        self._closed = False

    @property
    def model(self) -> mujoco.MjModel:
        return self.physics.model

    @property
    def data(self) -> mujoco.MjData:
        return self.physics.data

    def check_ready(self) -> None:
        if self._closed:
            raise ArmbridgeError("this backend is closed")

    def describe(self) -> dict[str, Any]:
        scene_hash = hashlib.sha256(self.scene.xml.encode()).hexdigest()
        hooked = self.physics.on_step is not None
        from_file = {"robot_hash": self.robot.file_hash} if self.robot.file_hash else {}
        return {"name": "sim", "options": self._options, "scene_hash": scene_hash, "hooked": hooked, **from_file}

    def verdict(self) -> dict[str, Any] | None:
        if self.scene.judge is None:
            return None
        with self.physics.lock:
            success, reason = self.scene.judge(self.model, self.data)
        return {"success": bool(success), "reason": reason}

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self.clock.close()
            if self._viewer is not None:
                self._viewer.close()
            self.cameras.close()
