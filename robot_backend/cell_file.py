"""The cell file: what a user says about a physical cell. examples/cell.yaml explains each key."""

import ipaddress
import math
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationInfo, model_validator

from bridge import config
from bridge.calibration_file import Calibration, load_calibration
from bridge.errors import ArmbridgeError, did_you_mean
from bridge.geometry import look_at, norm, unit
from bridge.robots.ur import SERIES, series_name
from bridge.text import read_text

from .flange import adapter, fixed_tool
from .quantities import (
    ANGLE,
    FORCE,
    FRACTION,
    LENGTH,
    MASS,
    TIME,
    TORQUE,
    Angle,
    Position,
    Size,
    ToolPosition,
    Word,
    per,
    quantity,
)
from .realsense.camera_info import CameraInfo, load_camera_info
from .ur.kinematics_file import load_kinematics
from .yaml_text import MAX_FILE_SIZE, Document, UnknownKey, YamlError, naming

LABEL = "cell file"
MOUNTINGS = {"upright": (0.0, 0.0, 0.0), "wall": (0.0, math.pi / 2, 0.0), "ceiling": (math.pi, 0.0, 0.0)}
BELOW_THE_TABLE, BEYOND_REACH = 0.05, 0.35  # metres by which a workspace that is not given passes each
_LIMITS, _WORKSPACE = config.Limits(), config.Workspace()
_HOST_NAME = r"[A-Za-z][\w-]{0,62}(\.[\w-]{1,63})*"
_Resolution = tuple[Annotated[int, Field(ge=240, le=1280)], Annotated[int, Field(ge=180, le=800)]]


def _address(text: str) -> str:
    try:
        return text if re.fullmatch(_HOST_NAME, text, re.ASCII) else str(ipaddress.IPv4Address(text))
    except ValueError:
        raise ValueError(f"must be an IPv4 address or a host name, with no port; got {text!r:.60}") from None


def _relay(text: Any) -> tuple[str, int]:
    address, _, port = str(text).partition(":")
    if not (port.isdecimal() and 0 < int(port) < 65536):
        raise ValueError(f"must be ADDRESS:PORT; got {text!r:.60}")
    return _address(address), int(port)


def _serial(text: str) -> str:
    if not re.fullmatch(r"[0-9a-fA-F]{8,16}", text):
        raise ValueError(f"must be the 12 digits that armbridge doctor lists for the camera; got {text!r:.40}")
    return text


def _name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,39}", text):
        raise ValueError("must be a name of letters, digits and underscores that starts with a letter")
    return text


def _mount(text: Any) -> str:
    word = str(text).lower()
    return "flange" if word == "wrist" else word


def _mounting(given: Any) -> Any:
    angles = MOUNTINGS.get(given.lower()) if isinstance(given, str) else given
    if not isinstance(angles, list | tuple) or len(angles) != 3:
        raise ValueError(f"must be {', '.join(MOUNTINGS)}, or roll, pitch and yaw, as in [0, 45 deg, 0]")
    return angles


def _prefix(text: str) -> str:
    if not re.fullmatch(r"([A-Za-z][\w/]{0,39})?", text, re.ASCII):
        raise ValueError("must be letters, digits, underscores and slashes, and start with a letter")
    return text


def _beside_the_cell_file(path: Path, info: ValidationInfo) -> Path:
    return Path(info.context or "") / path.expanduser()


_File = Annotated[Path, AfterValidator(_beside_the_cell_file)]


class _Section(BaseModel, frozen=True):
    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError(f"must hold keys ({', '.join(cls.model_fields)}), each as `key: value` on its own line")
        for key in given:
            if key not in cls.model_fields:
                raise UnknownKey(key, did_you_mean(key.lower(), list(cls.model_fields)))
        return {key: value for key, value in given.items() if value is not None}


class Robot(_Section, frozen=True):
    address: Annotated[str, AfterValidator(_address)]
    timeout: Annotated[float, quantity(TIME, 0.1, 3)] = 0.25
    model: Annotated[Literal["ur3e", "ur5e", "ur10e"], Word] | None = None
    mounting: Annotated[tuple[Angle, Angle, Angle], BeforeValidator(_mounting)] = MOUNTINGS["upright"]
    kinematics: _File | None = None

    def geometry(self) -> config.ArmGeometry:
        """What the file says of the arm, without asking its controller: a nominal UR5e if it says nothing."""
        if self.kinematics is None:
            return SERIES[self.model or "ur5e"].geometry
        geometry = load_kinematics(self.kinematics)
        if (found := series_name(geometry)) is None or self.model not in (None, found):
            wanted = self.model or " or ".join(SERIES)
            raise ArmbridgeError(f"kinematics file {self.kinematics} is not that of a {wanted}")
        return geometry


class Tool(_Section, frozen=True):
    point: ToolPosition = config.ToolMount().point
    yaw: Angle = 0.0
    mass: Annotated[float, quantity(MASS, 0.1, 12)] = 1.0
    radius: Annotated[float, quantity(LENGTH, 0.001, 0.2)] = 0.045
    centre_of_gravity: ToolPosition = (0.0, 0.0, 0.06)


class Gripper(_Section, frozen=True):
    model: Annotated[Literal["2f-85", "none"], Word] = "2f-85"
    address: Annotated[str, AfterValidator(_address)] | None = None
    open_count: int = Field(3, ge=0, le=30)
    closed_count: int = Field(230, ge=200, le=255)


class Limits(_Section, frozen=True):
    speed: Annotated[float, quantity(FRACTION, 0.01, 1)] = 0.2
    joint_speed: Annotated[float, quantity(per(ANGLE, "s"), 0.01, math.pi)] = _LIMITS.joint_speed
    joint_acceleration: Annotated[float, quantity(per(ANGLE, "s^2"), 0.1, 14)] = _LIMITS.joint_acceleration
    tool_speed: Annotated[float, quantity(per(LENGTH, "s"), 0.005, 2)] = _LIMITS.tool_speed
    force: Annotated[float, quantity(FORCE, 5, 150)] = _LIMITS.force
    torque: Annotated[float, quantity(TORQUE, 0.5, 30)] = _LIMITS.torque
    contact_force: Annotated[float, quantity(FORCE, 1, 150)] = _LIMITS.contact_force


class Workspace(_Section, frozen=True):
    low: Position = _WORKSPACE.low
    high: Position = _WORKSPACE.high

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if not np.less(self.low, self.high).all():
            raise ValueError("must have low below high on every axis")
        return self

    def around(self, arm: config.ArmGeometry, table: config.Table) -> config.Workspace:
        """With the corners that were not given made to suit the arm's size, its mounting and the table."""
        reach = SERIES[series_name(arm) or "ur5e"].reach[1]
        corners = np.round(np.multiply((_WORKSPACE.low, _WORKSPACE.high), max(1, reach / SERIES["ur5e"].reach[1])), 2)
        if any(arm.mounting):
            corners = np.outer((-1, 1), np.full(3, reach + BEYOND_REACH))
        corners[0, 2] = min(corners[0, 2], table.height - BELOW_THE_TABLE)
        suited = dict(zip(("low", "high"), corners.tolist(), strict=True))
        return config.Workspace(**suited | self.model_dump(exclude_unset=True))


class Table(_Section, frozen=True):
    height: Annotated[float, quantity(LENGTH, -1.95, 0.95)] = 0.0


class Box(_Section, frozen=True):
    name: str = Field(min_length=1, max_length=80)
    centre: Position
    size: Size
    yaw: Angle = 0.0


class Pose(_Section, frozen=True):
    position: Position
    look_at: Position
    up: Position = (0.0, 0.0, 1.0)
    position_sigma: Annotated[float, quantity(LENGTH, 0, 0.2)] = 0.02
    rotation_sigma: Annotated[float, quantity(ANGLE, 0, 0.35)] = 0.035

    @model_validator(mode="after")
    def _fixes_a_rotation(self) -> Self:
        forward = np.subtract(self.look_at, self.position)
        if norm(forward) < 0.01:
            raise ValueError("must have look_at at least 1 cm from position")
        if norm(self.up) == 0 or norm(np.cross(unit(forward), unit(self.up))) < 0.2:
            raise ValueError("needs `up`, the direction of the image's top, across the line of sight")
        return self


class Camera(_Section, frozen=True):
    serial: Annotated[str, AfterValidator(_serial)]
    mount: Annotated[Literal["base", "flange"], BeforeValidator(_mount)]
    pose: Pose
    resolution: _Resolution = (640, 480)
    depth_resolution: _Resolution | None = None
    fps: int = Field(30, ge=5, le=90)
    camera_info: _File | None = None

    @model_validator(mode="after")
    def _is_within_reach(self) -> Self:
        if self.mount == "flange" and norm(self.pose.position) > 0.4:
            raise ValueError("is on the flange, so its position is in the flange frame and within 0.4 m")
        return self

    def lens(self) -> CameraInfo | None:
        """The user's own calibration of the colour camera, which replaces the device's."""
        lens = None if self.camera_info is None else load_camera_info(self.camera_info)
        if lens is not None and (lens.width, lens.height) != self.resolution:
            raise ArmbridgeError(
                f"camera_info file {self.camera_info} is for images of {lens.width} x {lens.height}: "
                f"give that camera `resolution: [{lens.width}, {lens.height}]` in the cell file"
            )
        return lens

    def guess(self) -> config.CameraCalibration:
        return config.CameraCalibration(
            mount=self.mount,
            pose=look_at(self.pose.position, self.pose.look_at, self.pose.up),
            position_sigma=self.pose.position_sigma,
            rotation_sigma=self.pose.rotation_sigma,
            serial=self.serial,
        )


class CellFile(_Section, frozen=True):
    version: Literal["1"] = "1"
    robot: Robot
    cameras: dict[Annotated[str, AfterValidator(_name)], Camera] = Field(min_length=1, max_length=8)
    calibration: _File | None = None
    tool: Tool = Tool()
    gripper: Gripper = Gripper()
    limits: Limits = Limits()
    workspace: Workspace = Workspace()
    table: Table = Table()
    fixtures: tuple[Box, ...] = ()
    keep_out: tuple[Box, ...] = ()
    attachments: tuple[Box, ...] = ()
    segmenter: str = "geometric"
    grasp_sampler: str = "antipodal"
    frame_prefix: Annotated[str, AfterValidator(_prefix)] = ""
    camera_relay: Annotated[tuple[str, int], BeforeValidator(_relay)] | None = None

    @model_validator(mode="after")
    def _cameras_differ(self) -> Self:
        serials = [camera.serial for camera in self.cameras.values()]
        if repeated := [serial for serial in serials if serials.count(serial) > 1]:
            raise ValueError(f"gives serial {repeated[0]} to two cameras")
        return self

    def measured(self) -> Calibration | None:
        return None if self.calibration is None else load_calibration(self.calibration)

    def to_config(self, arm: config.ArmGeometry | None = None) -> config.CellConfig:
        """With the calibration applied, if there is one. `arm` is the controller's; default: the file's."""
        arm = (arm or self.robot.geometry()).model_copy(update={"mounting": self.robot.mounting})
        guessed = config.CellConfig(
            arm=arm,
            cameras={name: camera.guess() for name, camera in self.cameras.items()},
            segmenter=self.segmenter,
            grasp_sampler=self.grasp_sampler,
            tool=config.ToolMount(**self.tool.model_dump(exclude={"radius"})),
            **self.model_dump(include={"limits", "table", "fixtures", "keep_out", "attachments", "frame_prefix"}),
        )
        calibration = self.measured()
        cell = guessed if calibration is None else calibration.apply(guessed)
        tool = cell.tool.point, self.tool.radius
        fixed = self.gripper.model == "none"
        flange = {"gripper_model": fixed_tool(*tool)} if fixed else {"attachments": cell.attachments + adapter(*tool)}
        return cell.model_copy(update={"workspace": self.workspace.around(arm, cell.table), **flange})


def load_cell_file(path: str | Path) -> CellFile:
    """The files that it names are found relative to it."""
    path = Path(path).expanduser()
    with naming(path, LABEL):
        document = Document(read_text(path, LABEL, MAX_FILE_SIZE))
        version = document.content.get("version") if isinstance(document.content, dict) else None
        if version not in (None, "1"):  # first, because a later version's keys are unknown here
            raise YamlError(f"it has version {version!r:.20}; this release reads 1", document.line_of(("version",)))
        return document.validated(CellFile, context=path.absolute().parent)
