"""The ports over a robosuite environment, and the backend for robosuite's own tasks."""

import gc
import xml.etree.ElementTree as ET
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from numbers import Integral
from typing import Any, ClassVar

from bridge.config import CellConfig, Limits, Table, Workspace
from bridge.errors import ArmbridgeError
from bridge.motion.kinematics import JOINT_NAMES
from bridge.sim_backend.arm import SimArm
from bridge.sim_backend.backend import Sensors
from bridge.sim_backend.cameras import SimCameras
from bridge.sim_backend.clock import SimClock
from bridge.sim_backend.fingers import robotiq_drive
from bridge.sim_backend.sensors import STEREO, WrenchSensor, miscalibrated

from .environment import ARM, DRIVERS, GEOMETRY, MOTOR, ROBOT, TOOL, Arena, equip_ur5e, make_environment
from .loading import load_robosuite
from .plant import RobosuitePlant

# robosuite gives the joints more inertia than a UR5e has, so its motors reach their limits sooner.
LIMITS = Limits(joint_acceleration=6.0)
TABLE, BINS = Arena((0.56, 0.0, -0.112), (0.5, 0.42, 0.62)), Arena((0.6, 0.115, -0.092), (0.5, 0.35, 0.85))
ARENAS = {"Lift": TABLE, "Stack": TABLE} | {
    f"PickPlace{thing}": BINS for thing in ("Can", "Bread", "Cereal", "Milk", "")
}


@dataclass(frozen=True)
class Rig:
    """An environment, its servos, and its cell with the cameras where they truly are."""

    environment: Any
    plant: RobosuitePlant
    config: CellConfig
    coarse: tuple[str, ...] = ROBOT  # meshes whose names begin so are drawn with less detail


def ur5e_rig(arena: Arena, make: Callable[[Callable[[ET.Element], None]], Any]) -> Rig:
    """`make` builds an environment with robosuite's UR5e and Robotiq 85, given the edit to its MJCF."""
    mountings, height = arena.mountings(), arena.middle[2]
    config = CellConfig(
        cameras=mountings,
        table=Table(height=height),
        workspace=Workspace(low=(0.0, -0.9, height - 0.1)),
        limits=LIMITS,
        arm=GEOMETRY,
        tool=TOOL,
    )
    environment, joints = make(partial(equip_ur5e, mountings=mountings)), [ARM + name for name in JOINT_NAMES]
    fingers = environment.sim.model._model.joint(joints[-1]).qposadr[0] + 1
    environment.sim.data.qpos[fingers:][:6] = 0  # open, and parallel
    return Rig(environment, RobosuitePlant(environment, joints, robotiq_drive(MOTOR, DRIVERS)), config)


class EnvironmentBackend:
    """Any robosuite environment with one arm. Whoever builds it has `environment`."""

    name: ClassVar[str]

    def __init__(self, task: str, seed: int, sensors: Sensors, build: Callable[[], Rig]) -> None:
        if sensors not in ("ideal", "realistic"):
            raise ArmbridgeError(f"sensors is {sensors!r}; it must be one of ideal, realistic")
        if not isinstance(seed, int | Integral) or not 0 <= seed < 2**32:
            raise ArmbridgeError(f"seed is {seed!r}; it must be a whole number from 0 to {2**32 - 1}")
        seed, realistic = int(seed), sensors == "realistic"
        self._options = {"task": task, "seed": seed, "sensors": sensors}
        gc.collect()  # earlier environments hold their models in cycles, at over 100 MB each
        rig = build()
        self.environment, mountings = rig.environment, rig.config.cameras
        believed = miscalibrated(mountings, seed) if realistic else mountings
        self.config = rig.config.model_copy(update={"cameras": believed})
        self._plant = plant = rig.plant
        self.gripper = plant.fingers
        self.clock = SimClock(plant, realtime=False)
        self.arm = SimArm(plant, self.clock, WrenchSensor(seed, realistic))
        stereo = {name: STEREO[mounting.mount] for name, mounting in mountings.items()} if realistic else {}
        self.cameras = SimCameras(plant, stereo, seed, rig.coarse)
        self.model, self.data = plant.model, plant.data
        self._open = True

    def check_ready(self) -> None:
        if not self._open:
            raise ArmbridgeError(f"this {self.name} environment is closed")

    def describe(self) -> dict[str, Any]:
        return {"name": self.name, "options": self._options, "robosuite": version("robosuite")}

    def verdict(self) -> dict[str, Any]:
        with self._plant.lock:
            success = bool(self.environment._check_success())
        outcome = "passes" if success else "fails"
        return {"success": success, "reason": f"{self.name}'s success check for {self._options['task']} {outcome}"}

    def close(self) -> None:
        if self._open:
            self._open = False
            self.cameras.close()
            self.environment.close()


class RobosuiteBackend(EnvironmentBackend):
    """robosuite draws the sizes, the placement and the arm's starting pose from the seed."""

    name = "robosuite"

    def __init__(self, task: str = "Lift", seed: int = 0, sensors: Sensors = "ideal") -> None:
        if not isinstance(task, str) or task not in ARENAS:
            raise ArmbridgeError(f"task is {task!r}; it must be one of {', '.join(ARENAS)}")

        def make(edit: Callable[[ET.Element], None]) -> Any:
            return make_environment(load_robosuite().environments.base.REGISTERED_ENVS[task], "UR5e", edit, seed=seed)

        super().__init__(task, seed, sensors, partial(ur5e_rig, ARENAS[task], make))
