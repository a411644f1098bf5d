"""What is known about a cell without sensing it. Every backend supplies one, and every record holds it."""

import math
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, SerializerFunctionWrapHandler, model_serializer

from bridge.contract.base import Vector
from bridge.contract.media import Matrix4
from bridge.robots.arm import ArmGeometry, ArmModel
from bridge.robots.gripper import GripperModel

__all__ = [
    "ArmGeometry",
    "ArmModel",
    "Box",
    "CameraCalibration",
    "CellConfig",
    "GripperModel",
    "Limits",
    "Table",
    "ToolMount",
    "Workspace",
]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Box(_Section):
    """A box in base_link, or for an attachment in the flange frame, turned about z."""

    name: str
    centre: Vector
    size: Vector
    yaw: float = 0.0

    def covers(self, x: float, y: float) -> bool:
        """Whether a vertical line passes through it."""
        x, y, cos, sin = x - self.centre[0], y - self.centre[1], math.cos(self.yaw), math.sin(self.yaw)
        return abs(cos * x + sin * y) <= self.size[0] / 2 and abs(cos * y - sin * x) <= self.size[1] / 2


class Table(_Section):
    """The plane z = height + slope[0] x + slope[1] y. No part of the arm goes below it."""

    height: float = 0.0
    slope: tuple[float, float] = (0.0, 0.0)

    def height_at(self, x: float, y: float) -> float:
        return self.height + self.slope[0] * x + self.slope[1] * y


class Workspace(_Section):
    """The corners of the box that the tool point stays in."""

    low: Vector = (-0.6, -0.9, -0.1)
    high: Vector = (1.0, 0.9, 1.1)


class Limits(_Section):
    speed: float = Field(1.0, gt=0, le=1, description="A fraction of the speeds below that no move exceeds.")
    joint_speed: float = Field(math.pi, gt=0, le=math.pi, description="rad/s. A slower joint keeps to its own limit.")
    joint_acceleration: float = Field(10.0, gt=0, le=14, description="rad/s^2.")
    tool_speed: float = Field(1.0, gt=0, le=2, description="m/s.")
    force: float = Field(30.0, gt=0, le=150, description="Newtons of unexpected force that stop a move.")
    torque: float = Field(3.0, gt=0, le=30, description="Newton metres of unexpected torque that stop a move.")
    contact_force: float = Field(150.0, gt=0, le=150, description="The most that until_contact may ask for.")


class ToolMount(_Section):
    """The gripper on the flange. With no yaw the fingers close along the flange's x axis."""

    point: Vector = Field((0.0, 0.0, 0.155), description="The tool point in the flange frame.")
    yaw: float = 0.0
    mass: float | None = Field(None, gt=0, description="Kilograms that a physical arm's controller is told.")
    centre_of_gravity: Vector | None = Field(None, description="Of that mass, in the flange frame.")


class DepthCorrection(_Section):
    """A measured depth z on the ray (x, y, 1) is truly scale z + offset + z^2 warp . (1, x, y, xx, xy, yy)."""

    version: Literal[1] = 1
    scale: float = Field(1.0, gt=0.8, lt=1.2)
    offset: float = Field(0.0, gt=-0.05, lt=0.05, description="Metres.")
    warp: tuple[float, float, float, float, float, float] = Field((0.0,) * 6, description="Inverse metres.")
    sigma: float = Field(0.0, ge=0, description="One standard deviation of the error that it leaves, over the depth.")


class CameraCalibration(_Section):
    mount: Literal["base", "flange"]
    pose: Matrix4 = Field(description="Optical frame to base_link, or to the flange.")
    position_sigma: float = Field(0.0, ge=0, description="Metres: one standard deviation along each axis.")
    rotation_sigma: float = Field(0.0, ge=0, description="Radians: one standard deviation about each axis.")
    serial: str | None = None
    # Left out when there is none, so that files from before it existed keep their text and their hashes.
    depth: DepthCorrection | None = Field(None, exclude_if=lambda correction: correction is None)


class CellConfig(_Section):
    cameras: dict[str, CameraCalibration]
    table: Table = Table()
    table_cover: float = Field(
        0.0, ge=0, le=0.03, description="Metres under `table` at which cameras see it, as through glass."
    )
    workspace: Workspace = Workspace()
    fixtures: tuple[Box, ...] = Field((), description="Solid objects, whether or not a camera sees them.")
    keep_out: tuple[Box, ...] = Field((), description="Zones that no part of the arm enters.")
    attachments: tuple[Box, ...] = Field((), description="Objects fixed to the gripper, in the flange frame.")
    limits: Limits = Limits()
    arm: ArmGeometry = Field(ArmGeometry(), description="For a UR arm. Its sizes say which one it is.")
    arm_model: ArmModel | None = Field(None, description="For any other arm. It takes the place of `arm`.")
    gripper_model: GripperModel | None = Field(None, description="Default: a Robotiq 2F-85.")
    tool: ToolMount = ToolMount()
    segmenter: str = Field("geometric", description="An entry point in armbridge.segmenters.")
    grasp_sampler: str = Field("antipodal", description="An entry point in armbridge.grasp_samplers.")
    calibration_hash: str | None = Field(None, description="SHA-256 of the calibration file in use.")
    frame_prefix: str = Field("", pattern=r"^[\w/]*$", description="Put before every frame's and joint's name in ROS.")

    @model_serializer(mode="wrap")
    def _leave_out_unused(self, serialise: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """So that a UR cell is stored as it was before there were other arms, and no other is stored as a UR5e."""
        unused = [
            name for name in ("arm_model", "gripper_model", "frame_prefix", "table_cover") if not getattr(self, name)
        ]
        unused += ["arm"] if self.arm_model else []
        return {name: value for name, value in serialise(self).items() if name not in unused}
