"""The Robotiq 2F-85. Its fingers swing on parallel links, whose angle is measured outwards from `approach`."""

import math

from bridge.robots.gripper import FingerPart, GripperModel, Linkage
from bridge.robots.shapes import GRIPPER, TOOL_FRAME, StoredShape, box_between

LINKAGE = Linkage(length=0.0575, inset=0.0057, rise=0.044)
MODEL_OPEN_ANGLE = 0.699  # of Menagerie's model with its joints at zero, which is a little wider than the stroke

ROBOTIQ_2F85 = GripperModel(
    name="2f85",
    max_width=0.085,
    min_force=20.0,
    max_force=235.0,
    max_speed=0.15,
    pad=FingerPart(across=(0.0, 0.007), half_breadth=0.011, along=(-0.0323, 0.0052)),
    finger=(
        FingerPart(across=(0.0, 0.0135), half_breadth=0.0075, along=(-0.02, -0.001)),
        FingerPart(across=(0.0, 0.022), half_breadth=0.0075, along=(-0.034, -0.02)),
        FingerPart(across=(-0.008, 0.0325), half_breadth=0.0195, along=(-0.053, -0.033)),
        FingerPart(across=(-0.02, 0.0325), half_breadth=0.0195, along=(-0.066, -0.05), bulge=0.064),
        FingerPart(across=(-0.02, 0.0325), half_breadth=0.0195, along=(-0.1, -0.066), bulge=0.068),
    ),
    palm=(StoredShape.of(box_between(GRIPPER, TOOL_FRAME, (-0.034, -0.029, -0.135), (0.034, 0.029, -0.061), 0.009)),),
    linkage=LINKAGE,
)


def width_at(angle: float) -> float:
    """Metres between the pads, with the links at this many radians."""
    return 2 * (LINKAGE.inset + LINKAGE.length * math.sin(angle))


def angle_at(width: float) -> float:
    """Radians of the links, with the pads this many metres apart."""
    return math.asin((width / 2 - LINKAGE.inset) / LINKAGE.length)
