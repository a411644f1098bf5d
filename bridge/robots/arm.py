"""A serial arm of revolute joints: its chain, its limits and its volume."""

import math
from typing import Any, Self

from pydantic import Field, PositiveFloat, SerializerFunctionWrapHandler, model_serializer, model_validator

from bridge.contract.base import Six, Vector
from bridge.robots.shapes import Data, PoseRows, StoredShape

MIN_JOINTS, MAX_JOINTS = 6, 12


class ArmGeometry(Data):
    """A UR arm's Denavit-Hartenberg parameters, nominal or as calibrated at the factory. Default: a nominal UR5e's."""

    theta: Six = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    d: Six = (0.1625, 0.0, 0.0, 0.1333, 0.0997, 0.0996)
    a: Six = (0.0, -0.425, -0.3922, 0.0, 0.0, 0.0)
    alpha: Six = (math.pi / 2, 0.0, 0.0, math.pi / 2, -math.pi / 2, 0.0)
    mounting: Vector = Field(
        (0.0, 0.0, 0.0), description="Roll, pitch and yaw of the arm's foot in base_link, which stays level. Radians."
    )

    @model_serializer(mode="wrap")
    def _leave_out_upright(self, serialise: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {name: value for name, value in serialise(self).items() if name != "mounting" or any(self.mounting)}


class Joint(Data):
    """A joint, and the link that it turns. The link's frame lies on the joint, with z along its axis."""

    name: str
    link: str
    origin: PoseRows = Field(description="The link's frame at angle 0, in the frame of the link before.")
    lower: float = Field(description="Radians.")
    upper: float = Field(description="Radians.")
    speed: PositiveFloat = Field(description="rad/s.")
    effort: PositiveFloat = Field(description="Newton metres.")
    lever: PositiveFloat = Field(description="Metres that the robot sweeps per radian, in a typical working pose.")
    shapes: tuple[StoredShape, ...] = Field(description="They enclose the link.")
    can_hit: int = Field(0, ge=0, description="How many links, from the base on, this one is checked against.")


class ArmModel(Data):
    name: str
    joints: tuple[Joint, ...] = Field(min_length=MIN_JOINTS, max_length=MAX_JOINTS)
    base_shapes: tuple[StoredShape, ...]
    flange: PoseRows = Field(description="In the last link's frame. Its z axis points out of the arm.")
    reach: tuple[float, float] = Field(description="Metres from the base between which it works.")
    acceleration: PositiveFloat = Field(description="rad/s^2 that every joint can keep up.")
    file: str | None = Field(None, description="The model file that it was measured from, if it is not built in.")

    @model_validator(mode="after")
    def _check_ranges(self) -> Self:
        for joint in self.joints:
            if joint.lower >= joint.upper:
                raise ValueError(f"the joint {joint.name!r} has no range to turn in")
        return self
