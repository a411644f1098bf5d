"""What else may be on the flange: an adapter under the gripper, or a fixed tool in its place."""

from bridge.config import Box, GripperModel
from bridge.contract.base import Vector
from bridge.errors import DeviceFault
from bridge.ports import GripperState
from bridge.robots.gripper import FingerPart
from bridge.robots.shapes import GRIPPER, TOOL_FRAME, StoredShape, box_between

GRIPPER_LENGTH = 0.155  # metres from a 2F-85's coupling to its tool point
COVERED = 0.03  # metres of adapter that the flange's own collision shape encloses
TIP = 0.001  # metres: a fixed tool's "pads", which stand for its tip


def adapter(tool_point: Vector, radius: float) -> tuple[Box, ...]:
    """A box in the flange frame round whatever holds a 2F-85 this far out, such as a tool changer. Metres."""
    x, y, length = tool_point[0], tool_point[1], tool_point[2] - GRIPPER_LENGTH
    size = (abs(x) + 2 * radius, abs(y) + 2 * radius, length)
    return (Box(name="adapter", centre=(x / 2, y / 2, length / 2), size=size),) if length > COVERED else ()


def fixed_tool(tool_point: Vector, radius: float) -> GripperModel:
    """A probe, a pen or a suction cup: a bar of this radius, in metres, that ends at the tool point.

    It counts as the fingers, so a search for contact may touch with it.
    """
    length = max(tool_point[2], 2 * TIP)
    root = box_between(GRIPPER, TOOL_FRAME, (-radius, -radius, -length), (radius, radius, -length / 2))
    return GripperModel(
        name="fixed tool",
        max_width=TIP,
        min_force=20.0,
        max_force=235.0,
        max_speed=0.15,
        pad=FingerPart(across=(0.0, radius), half_breadth=radius, along=(-length / 2, 0.0)),
        finger=(),
        palm=(StoredShape.of(root),),
    )


class NoGripper:
    """The gripper port of a cell with a fixed tool."""

    def state(self) -> GripperState:
        return GripperState(width=0.0, moving=False, contact=False)

    def command(self, width: float, force: float, speed: float) -> None:
        raise DeviceFault("gripper_fault", "This cell has a fixed tool on its flange, and no gripper.")

    def activate(self) -> None:
        """There is nothing to wake."""

    def close(self) -> None:
        """There is no connection."""
