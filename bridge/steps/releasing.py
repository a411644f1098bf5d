"""Letting go of an object that has landed, and seeing that it stayed."""

import numpy as np

from bridge.errors import CannotDo
from bridge.gate.context import ToolContext
from bridge.geometry import Array, describe, norm, shifted, transform, triple
from bridge.grasping.attached import AttachedObject, outline_middle
from bridge.grasping.carried import as_now_seen
from bridge.grasping.signals import Sighting
from bridge.motion.straight import straight_prefix
from bridge.perception.cloud import Cloud
from bridge.perception.registration import icp
from bridge.steps.gripping import FULL_SPEED
from bridge.steps.moving import travel

WITHDRAW = 0.045  # metres beyond clearing the object
OFF_CENTRE = 0.006
MOVED = 0.08  # the share of its points seen through, from which an object is not where it was let go
RIGHTING = np.radians(6)  # an object that landed on an edge of its base tips this far at most to stand flat


def release(context: ToolContext, held: AttachedObject, opening: float) -> Cloud:
    """Open and back away. Returns the object's points where it was let go."""
    context.call.phase = "release"
    tool, world = context.tool_pose(), context.fuse()
    context.start_fingers(opening, held.force, FULL_SPEED)
    context.hold(None)
    context.await_fingers()
    context.call.phase = "withdraw"
    reach = -held.cloud.points[:, 2].min() + 0.02
    checker = context.checker().touching()
    path = straight_prefix(context.kinematics, checker.start, shifted(tool, -(reach + WITHDRAW) * tool[:3, 2]))[0]
    left = held.cloud.moved(tool)
    world.assume(left)
    travel(context, path[: max(1, checker.clear_length(path))])
    return left


def require_stayed(context: ToolContext, left: Cloud, base: Array, spot: Array) -> tuple[Cloud, Array]:
    """The object's points and the middle of its base, where the cameras now see them."""
    context.call.phase = "confirm"
    earlier = context.fuse().recent_views()
    context.look()
    seen = context.fuse().latest
    seen = seen[seen.points[:, 2] > base[2] + seen.tolerances]
    fields = {"position": triple(base), "contact": True}
    sighting = Sighting.of_cloud(context.views(), left)
    if not sighting.decided:
        message = "The object landed and was released, but no camera can see it there. Move away and look."
        raise CannotDo("unconfirmed", message, **fields)
    if sighting.absent_share > MOVED:
        motion = icp(left.points, seen.points)
        left, settled = left.moved(motion), transform(motion, base)
        stands = motion[2, 2] > np.cos(RIGHTING) and norm(settled[:2] - spot[:2]) <= OFF_CENTRE
        again = Sighting.of_cloud(context.views(), left)
        if not stands or again.absent_share > MOVED or again.present < sighting.present or not again.decided:
            raise CannotDo(
                "displaced",
                f"The object was released at {describe(base)} but did not stay: {sighting.absent_share:.0%} of its "
                "surface is gone from there. It may have rolled or tipped. Look for it.",
                **fields,
            )
        base = settled
    # Part of it may have been hidden all along, so its outline is measured again now that it stands free.
    off = norm(outline_middle(as_now_seen(left, seen, context.views(), earlier).points) - spot[:2])
    if off > OFF_CENTRE:
        message = f"The object is down, but its middle is {off * 1000:.0f} mm from the spot: its shape was misjudged."
        raise CannotDo("displaced", message, **fields)
    return left, base
