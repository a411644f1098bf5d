"""A gripper with two parallel pads: its sizes, its limits and its volume.

Lengths are in metres, in the tool frame: x runs along `jaw` and z along `approach`, from the TCP.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat

from bridge.robots.shapes import FINGER, GRIPPER, TOOL_FRAME, Data, Shape, StoredShape, box_between


class Linkage(Data):
    """Parallel links on which the pads swing."""

    length: PositiveFloat
    inset: float = Field(description="Half the width at which the links stand straight.")
    rise: float = Field(description="How far the links reach along `approach` with the fingers open.")


class FingerPart(Data):
    """A box that moves with a pad. The other finger is its mirror image."""

    across: tuple[float, float] = Field(description="Outwards along the jaw, from the pad's face.")
    half_breadth: PositiveFloat
    along: tuple[float, float] = Field(description="Along `approach`, with the fingers open.")
    bulge: float | None = Field(None, description="For a link hinged on the palm: how far out it is at any width.")


class GripperModel(Data):
    name: str
    max_width: PositiveFloat
    min_force: PositiveFloat = Field(description="Newtons on each pad.")
    max_force: PositiveFloat
    max_speed: PositiveFloat = Field(description="m/s at which the width changes.")
    pad: FingerPart
    finger: tuple[FingerPart, ...] = Field(description="The rest of one finger.")
    palm: tuple[StoredShape, ...]
    linkage: Linkage | None = Field(None, description="None for fingers that slide.")

    @property
    def pad_breadth(self) -> float:
        return 2 * self.pad.half_breadth

    @property
    def pad_root(self) -> float:
        """Where the pads begin along `approach`, with the fingers open."""
        return self.pad.along[0]

    @property
    def pad_tip(self) -> float:
        """Where the pads end along `approach`, with the fingers open."""
        return self.pad.along[1]

    @property
    def pad_thickness(self) -> float:
        return self.pad.across[1]

    @property
    def palm_shapes(self) -> tuple[Shape, ...]:
        return _palm_shapes(self)

    def reach(self, width: Any) -> Any:
        """How much further along `approach` the pads lie at a width, or at each of an array, than when open."""
        if self.linkage is None:
            return 0.0 * width
        return np.sqrt(self.linkage.length**2 - (width / 2 - self.linkage.inset) ** 2) - self.linkage.rise

    def finger_shapes(self, narrowest: float, widest: float) -> tuple[Shape, ...]:
        """Both fingers, at every width between the two. There are as many at any width, and a pad comes first."""
        return _finger_shapes(self, narrowest, widest)

    def pad_shapes(self, width: float) -> tuple[Shape, ...]:
        """The two pads at one width."""
        return self.finger_shapes(width, width)[:: 1 + len(self.finger)]


@lru_cache(maxsize=16)
def _palm_shapes(gripper: GripperModel) -> tuple[Shape, ...]:
    return tuple(shape.in_frame(TOOL_FRAME) for shape in gripper.palm)


@lru_cache(maxsize=256)
def _finger_shapes(gripper: GripperModel, narrowest: float, widest: float) -> tuple[Shape, ...]:
    straightest = narrowest if gripper.linkage is None else min(max(2 * gripper.linkage.inset, narrowest), widest)
    near, far = min(gripper.reach(widest), gripper.reach(narrowest)), gripper.reach(straightest)
    shapes = []
    for side in (1, -1):
        for part in (gripper.pad, *gripper.finger):
            (face, back), (root, tip) = part.across, part.along
            name, outside, root = FINGER, widest / 2 + back, root + near
            if part.bulge is not None:
                name, outside, root = GRIPPER, max(outside, part.bulge), part.along[0]
            low = (side * (narrowest / 2 + face), -part.half_breadth, root)
            shapes.append(box_between(name, TOOL_FRAME, low, (side * outside, part.half_breadth, tip + far)))
    return tuple(shapes)
