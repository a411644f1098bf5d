"""A parallel gripper's sizes, limits and volume."""

from typing import Any

from bridge.config import CellConfig
from bridge.motion import shapes
from bridge.motion.shapes import Shape


class GripperModel:
    """Metres, newtons and m/s. Heights run along `approach` from the TCP, with the fingers open."""

    max_width = shapes.MAX_WIDTH
    pad_breadth = shapes.PAD_BREADTH
    pad_root = shapes.PAD_ROOT
    pad_tip = shapes.PAD_TIP
    pad_thickness = shapes.PAD_THICKNESS
    min_force = 20.0
    max_force = 235.0
    max_speed = 0.15
    palm_shapes = (shapes.PALM_SHAPE,)

    def reach(self, width: Any) -> Any:
        """Metres further along `approach` that the pads lie at a width, or at each of an array, than when open."""
        return shapes.finger_reach(width)

    def finger_shapes(self, narrowest: float, widest: float) -> tuple[Shape, ...]:
        """Both fingers in the tool frame, at every width between the two. There are as many at any width."""
        return shapes.finger_shapes(narrowest, widest)

    def pad_shapes(self, width: float) -> tuple[Shape, ...]:
        """The two pads in the tool frame."""
        return self.finger_shapes(width, width)[::5]


_ROBOTIQ_2F85 = GripperModel()


def gripper_of(config: CellConfig) -> GripperModel:
    """The cell's gripper. It is hashable, so it may key a cache."""
    return _ROBOTIQ_2F85
