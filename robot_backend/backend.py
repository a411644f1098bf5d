"""The robot backend: the devices that a cell file names, behind the ports."""

import time
from pathlib import Path
from typing import Any

import numpy as np

from bridge.config import ArmGeometry, CellConfig
from bridge.errors import ArmbridgeError, DeviceFault
from bridge.motion.kinematics import Kinematics
from bridge.robots.ur import BASE, distance_between, foot_pose

from .cell_file import CellFile, Robot, load_cell_file
from .gripper import open_gripper
from .realsense.bus import UsbBus
from .realsense.cameras import RealSenseCameras
from .realsense.relay import RelayBus
from .ur.arm import UrArm
from .ur.factory import read_geometry
from .ur.messages import Settings
from .ur.models import RATINGS, ratings_of

SAME_ARM = 0.0005  # metres at the flange, between two accounts of one factory calibration


class WallClock:
    def now(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(max(seconds, 0.0))


class RobotBackend:
    """A physical cell. Connecting moves nothing, and leaves the controller's program and the gripper alone.

    cell: the path of a cell file; examples/cell.yaml is one to start from.
    """

    def __init__(self, cell: str | Path | None = None, **others: object) -> None:
        if others or not isinstance(cell, str | Path):
            raise ArmbridgeError("the robot backend takes one option, cell: the path of a file like examples/cell.yaml")
        self._path = Path(cell).expanduser().absolute()
        file = load_cell_file(cell)
        self.config = within_ratings(file.to_config(identify_arm(file.robot)))
        self.clock = WallClock()
        self.cameras = RealSenseCameras(camera_bus(file), file.cameras, lambda: self.arm.moving)
        self.gripper = open_gripper(file, lambda: self.arm.require_link_and_power())
        self.arm: UrArm = UrArm(arm_settings(file, self.config), Kinematics.of(self.config), self.gripper.state)
        try:
            for name in file.cameras:
                require_known_housing(file, name, self.cameras.open(name).model)
            self.arm.status()
        except BaseException:
            self.close()
            raise

    def check_ready(self) -> None:
        self.arm.require_ready()
        self.gripper.state()
        self.cameras.require_working()
        self.arm.take_control()

    def describe(self) -> dict[str, Any]:
        return {"name": "robot", "options": {"cell": str(self._path)}}

    def close(self) -> None:
        self.arm.close()
        self.gripper.close()
        self.cameras.close()


def identify_arm(robot: Robot) -> ArmGeometry:
    """The controller's own account of its arm, which must agree with whatever the cell file says."""
    filed = robot.geometry()
    try:
        found = read_geometry(robot.address)
    except DeviceFault as error:
        if robot.kinematics is None or error.code != "link_lost":
            raise
        return filed  # the primary port may be disabled. Taking control compares the tool's position.
    label = ratings_of(found).label
    if robot.model is not None and label != RATINGS[robot.model].label:
        problem = f"The arm at {robot.address} is a {label}, and the cell file is for a {RATINGS[robot.model].label}."
        raise DeviceFault("wrong_robot", f"{problem} Correct robot.address or robot.model.")
    if robot.kinematics is not None and (apart := distance_between(found, filed)) > SAME_ARM:
        problem = f"{robot.kinematics} puts the flange up to {apart * 1000:.1f} mm from where this {label} does."
        raise DeviceFault("wrong_robot", f"{problem} It is another arm's, or a default: take it out of the cell file.")
    return found


def within_ratings(config: CellConfig) -> CellConfig:
    """No force limit lies beyond the sensor's range, where a guard could not be trusted to trip."""
    ratings = ratings_of(config.arm)
    if (config.tool.mass or 0) > ratings.payload:
        raise ArmbridgeError(f"tool.mass is {config.tool.mass:g} kg, and a {ratings.label} carries {ratings.payload:g}")
    forces = {name: min(getattr(config.limits, name), ratings.force_range) for name in ("force", "contact_force")}
    return config.model_copy(update={"limits": config.limits.model_copy(update=forces)})


def require_known_housing(file: CellFile, name: str, model: str) -> None:
    """The collision checks know a D405's body, and no other camera's."""
    if file.cameras[name].mount == "flange" and "D405" not in model and not file.attachments:
        raise ArmbridgeError(
            f"Camera {name!r} on the wrist is a {model}, and only a D405's body is kept clear of obstacles. "
            "Put a box round it under `attachments` in the cell file."
        )


def camera_bus(file: CellFile) -> UsbBus:
    return UsbBus() if file.camera_relay is None else RelayBus(*file.camera_relay)


def arm_settings(file: CellFile, config: CellConfig) -> Settings:
    return Settings(
        address=file.robot.address,
        timeout=file.robot.timeout,
        to_base_link=(foot_pose(config.arm) @ BASE)[:3, :3],
        joint_speeds=Kinematics.of(config).joint_speeds,
        max_payload=ratings_of(config.arm).payload,
        tool_point=np.array(config.tool.point),
        tool_yaw=config.tool.yaw,
        tool_mass=file.tool.mass,
        tool_centre=np.array(file.tool.centre_of_gravity),
    )
