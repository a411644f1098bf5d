"""Closing and opening the fingers, and keeping the world model in step with what they hold."""

import numpy as np

from bridge.errors import CannotDo
from bridge.gate.context import ToolContext
from bridge.geometry import Array, invert, shifted, transform
from bridge.grasping.attached import AttachedObject
from bridge.motion.shapes import PAD_BREADTH, PAD_ROOT, PAD_TIP, finger_reach
from bridge.motion.straight import straight_prefix
from bridge.perception.cloud import Cloud
from bridge.perception.segmentation import Part, segment
from bridge.ports import GripperState
from bridge.steps.moving import travel

FULL_SPEED = 0.15
DEFAULT_FORCE, MAX_FORCE = 80.0, 235.0
FORCE_PER_KILOGRAM = 160.0  # holds at a friction of 0.4 and 1 g of acceleration, with a margin of six for twisting


def require_room_for_fingers(context: ToolContext, width: float) -> None:
    """The pads reach further as they close, which could press them into the table."""
    tool = context.tool_pose()

    def lowest(gap: float) -> float:
        tip = PAD_TIP + finger_reach(gap)
        tips = transform(tool, [(x * gap / 2, y * PAD_BREADTH / 2, tip) for x in (-1, 1) for y in (-1, 1)])
        return float(min(z - context.config.table.height_at(x, y) for x, y, z in tips))

    now = context.fingers().width
    # A thing between the fingers would stop them early; only the depth at which they meet it matters.
    width = max(width, _seen_width(context.fuse().cloud.points, tool, now))
    if lowest(width) < min(-0.001, lowest(now)):
        raise CannotDo(
            "collision",
            f"The fingertips reach further as they close, and would press {-lowest(width) * 1000:.0f} mm into "
            "the table. Raise the tool by that much first.",
        )


def _between_pads(points: Array, tool: Array, width: float) -> Array:
    local = transform(invert(tool), points)
    across = (np.abs(local[:, 0]) < width / 2 + 0.002) & (np.abs(local[:, 1]) < PAD_BREADTH / 2 + 0.002)
    return across & (local[:, 2] > PAD_ROOT - 0.02) & (local[:, 2] < PAD_TIP + finger_reach(width) + 0.002)


def _seen_width(points: Array, tool: Array, width: float) -> float:
    between = points[_between_pads(points, tool, width)]
    return float(np.ptp(between @ tool[:3, 0])) if len(between) else 0.0


def close_on_whatever_is_there(context: ToolContext, width: float, force: float, speed: float) -> GripperState:
    """Close, and if the fingers stall, take what was seen between them as held."""

    world, tool, opening = context.fuse(), context.tool_pose(), context.fingers().width
    if context.held is None:
        context.tare.guard_levels(context.force()[0], 0.0, 0.0)
    context.start_fingers(width, force, speed)
    fingers = context.await_fingers()
    if not fingers.contact:
        context.hold(None)
    elif context.held is not None:
        context.held.width, context.held.force = fingers.width, force
    else:
        between = world.cloud[_between_pads(world.cloud.points, tool, opening)]
        top = int(np.argmax(between.points[:, 2])) if len(between) else None
        part = None if top is None else segment(world, between.points[top], between.colours[top])
        if part is not None and not part.is_fixture_sized:
            take(context, part.cloud, part.floor, fingers.width, force)
        else:
            corners = [(x * fingers.width / 2, y * 0.01, z) for x in (-1, 1) for y in (-1, 1) for z in (-0.01, 0.01)]
            guess = Cloud(transform(tool, corners), np.zeros((8, 3)), np.full(8, 0.005))
            take(context, guess, float(guess.points[:, 2].min()), fingers.width, force)
    return fingers


def close_on(context: ToolContext, part: Part, force: float) -> AttachedObject:
    context.call.phase = "close"
    context.start_fingers(0.0, force, FULL_SPEED)
    fingers = context.await_fingers()
    if not fingers.contact:
        raise CannotDo("missed", "The fingers closed on nothing. Look where the object lies now, and mark it again.")
    return take(context, part.cloud, part.floor, fingers.width, force)


def firm_up(context: ToolContext) -> None:
    """Grip a heavy thing harder."""
    held = context.held
    if held is not None and (needed := min(FORCE_PER_KILOGRAM * (held.mass or 0), MAX_FORCE)) > held.force:
        context.start_fingers(0.0, needed, FULL_SPEED)
        held.force, held.width = needed, context.await_fingers().width


def back_off(context: ToolContext, opening: float, standoff: Array) -> None:
    """After a miss: open, and leave along the fingers to the depth of the joints `standoff`."""
    context.call.phase = "withdraw"
    open_fingers(context, opening, DEFAULT_FORCE)
    tool, checker = context.tool_pose(), context.checker().touching()
    length = np.clip((tool[:3, 3] - context.kinematics.pose(standoff)[:3, 3]) @ tool[:3, 2], 0.02, 0.1)
    path = straight_prefix(context.kinematics, checker.start, shifted(tool, -length * tool[:3, 2]))[0]
    travel(context, path[: max(1, checker.clear_length(path))])


def take(context: ToolContext, cloud: Cloud, floor: float, width: float, force: float) -> AttachedObject:
    """Move an object's points from the world model into the hand."""
    tool, world = context.tool_pose(), context.fuse()
    before = AttachedObject.taken(cloud, floor, tool, width, force)
    world.forget(before.contains(tool, world.cloud.points))
    # Closing slides the object along the jaw until it is centred between the pads.
    pinched = cloud.points[_between_pads(cloud.points, tool, 0.085)] @ tool[:3, 0] - tool[:3, 3] @ tool[:3, 0]
    off_centre = (pinched.min() + pinched.max()) / 2 if len(pinched) else 0.0
    if len(pinched) and abs(np.ptp(pinched) - width) < 0.008:
        cloud = Cloud(cloud.points - off_centre * tool[:3, 0], cloud.colours, cloud.tolerances)
    held = AttachedObject.taken(cloud, floor, tool, width, force)
    context.hold(held)
    return held


def open_fingers(context: ToolContext, width: float, force: float, speed: float = FULL_SPEED) -> GripperState:
    """Open. What was held goes back into the world model, where it was let go."""
    world = context.fuse()
    context.start_fingers(width, force, speed)
    if context.held is not None:
        world.assume(context.held.cloud.moved(context.tool_pose()))
        context.hold(None)
    return context.await_fingers()
