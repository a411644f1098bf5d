"""The shapes that a cell adds to its robot's, and the form in which the compiled kernels take them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bridge.config import Box
from bridge.geometry import UP, Array, make_pose, rotation_about
from bridge.robots.robotiq import ROBOTIQ_2F85
from bridge.robots.shapes import FINGER, FLANGE_FRAME, GRIPPER, HELD, TOOL_FRAME, Shape, box_between

__all__ = [
    "CAMERA_HOUSING",
    "FINGER",
    "FLANGE_FRAME",
    "GRIPPER",
    "HELD",
    "TOOL_FRAME",
    "Shape",
    "box_between",
    "camera_shape",
    "fixed_shape",
    "pack",
]

MAX_WIDTH, PAD_BREADTH = ROBOTIQ_2F85.max_width, ROBOTIQ_2F85.pad_breadth
PAD_ROOT, PAD_TIP, PAD_THICKNESS = ROBOTIQ_2F85.pad_root, ROBOTIQ_2F85.pad_tip, ROBOTIQ_2F85.pad_thickness
PALM, PALM_SHAPE = -0.054, ROBOTIQ_2F85.palm_shapes[0]
finger_reach, finger_shapes = ROBOTIQ_2F85.reach, ROBOTIQ_2F85.finger_shapes
# A RealSense D405's housing in its optical frame; the lens is off centre. Larger cameras need an attachment.
CAMERA_HOUSING = box_between("wrist camera", FLANGE_FRAME, (-0.012, -0.021, -0.0195), (0.030, 0.021, 0.004), 0.002)


def fixed_shape(box: Box, frame: int = 0) -> Shape:
    """A configured box, whose centre is given in `frame`."""
    return Shape(box.name, frame, make_pose(rotation_about(UP, box.yaw), box.centre), np.divide(box.size, 2))


def camera_shape(optical_to_flange: Array) -> Shape:
    """A wrist camera's housing, in the flange frame."""
    return replace(CAMERA_HOUSING, pose=optical_to_flange @ CAMERA_HOUSING.pose)


def pack(shapes: Sequence[Shape]) -> Array:
    """Rows for the compiled kernels, in metres: pose (12), half size (3), radius, frame."""
    rows = [[*shape.pose[:3].ravel(), *shape.half_size, shape.radius, shape.frame] for shape in shapes]
    return np.array(rows, dtype=float).reshape(-1, 17)
