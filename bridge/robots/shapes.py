"""Rounded boxes, of which every collision volume is made. A capsule is a box with one extent."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict, NonNegativeFloat

from bridge.geometry import Array, make_pose

# Frame 0 is base_link, and frame i is the link that joint i turns. These two count from the end.
FLANGE_FRAME, TOOL_FRAME = -2, -1
FINGER, GRIPPER, HELD = "finger", "gripper", "held object"

_Row = tuple[float, float, float, float]
PoseRows = tuple[_Row, _Row, _Row]  # the top of a 4 x 4 matrix, in a form that can be hashed and stored


def to_rows(pose: Array) -> PoseRows:
    first, second, third = ((x, y, z, offset) for x, y, z, offset in pose[:3].tolist())
    return first, second, third


def to_pose(rows: PoseRows) -> Array:
    return np.array([*rows, (0, 0, 0, 1)], dtype=float)


@dataclass(frozen=True)
class Shape:
    """All that lies within `radius` of a box, in metres. `pose` is that of the box's centre in `frame`."""

    name: str
    frame: int
    pose: Array = field(repr=False)
    half_size: Array
    radius: float = 0.0


def box_between(name: str, frame: int, low: ArrayLike, high: ArrayLike, radius: float = 0) -> Shape:
    """The shape that reaches `radius` beyond the box with these opposite corners, in metres in `frame`."""
    return Shape(name, frame, make_pose(None, np.add(low, high) / 2), np.abs(np.subtract(high, low)) / 2, radius)


class Data(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class StoredShape(Data):
    """A `Shape` as a model holds it. Its frame is that of the part that it belongs to."""

    name: str
    pose: PoseRows
    half_size: tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat]
    radius: NonNegativeFloat = 0.0

    @classmethod
    def of(cls, shape: Shape) -> Self:
        return cls(name=shape.name, pose=to_rows(shape.pose), half_size=shape.half_size.tolist(), radius=shape.radius)

    def in_frame(self, frame: int) -> Shape:
        return Shape(self.name, frame, to_pose(self.pose), np.array(self.half_size), self.radius)
