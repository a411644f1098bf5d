"""Noticing that a held thing was dropped or has slipped, in the call in which it happened."""

from dataclasses import replace

from bridge.errors import CannotDo
from bridge.gate.context import ToolContext
from bridge.geometry import describe, invert, norm, transform
from bridge.grasping.attached import AttachedObject
from bridge.grasping.carried import as_now_seen
from bridge.grasping.signals import Sighting
from bridge.perception.cloud import Cloud
from bridge.perception.registration import icp
from bridge.perception.view import sight

SLIP = 0.003  # metres by which the fingers may close on a held thing before it counts as slipped
SHIFTED = 0.1  # the share of its points seen through, from which a thing has moved in the fingers


def require_still_held(context: ToolContext, hanging_free: bool = False) -> None:
    """Report a drop or a slip in the call in which it happened."""
    held = context.held
    if held is None:
        return
    fingers = context.await_fingers()
    here = describe(context.tool_pose()[:3, 3])
    if not fingers.contact or fingers.width < 0.25 * held.width:
        context.hold(None)
        raise CannotDo(
            "dropped",
            f"The object was dropped: the fingers closed from {held.width * 1000:.0f} to "
            f"{fingers.width * 1000:.0f} mm. It fell somewhere on the way to {here}, gripped at {held.force:.0f} N. "
            "Find it, mark it and grasp again; if it drops twice, pass a higher force.",
        )
    if held.width - fingers.width > SLIP:
        before, held.width = held.width, fingers.width
        raise CannotDo(
            "slipped",
            f"The object slipped: the fingers closed from {before * 1000:.0f} to {fingers.width * 1000:.0f} mm. "
            f"It is still held, at {here}, but may have turned. Set it down and grasp again.",
        )
    if held.mass is None and hanging_free:
        mass = context.tare.mass(context.force(0.02).mean(0))
        if mass > 0.1:
            held.mass = mass
            context.hold(held)


def measure_again(context: ToolContext, held: AttachedObject) -> AttachedObject:
    """Look at a thing that hangs in the open: how it has settled between the pads, and what was hidden of it."""
    earlier = context.fuse().recent_views()
    context.look()
    tool, width = context.tool_pose(), context.fingers().width
    world = context.fuse(context.volume([width], context.joints(), empty=True))
    settled = held.moved(icp(held.cloud.points, transform(invert(tool), world.latest.points)))
    cloud = as_now_seen(settled.cloud.moved(tool), world.latest, context.views(), earlier)
    return _refit(context, replace(settled, width=width), cloud, has_slid=False)


def _refit(context: ToolContext, held: AttachedObject, cloud: Cloud, has_slid: bool) -> AttachedObject:
    """Hold these points in place of the thing's old ones."""
    tool, world = context.tool_pose(), context.fuse()
    # Its box is fitted with the thing turned upright, however the hand holds it now.
    upright = invert(tool @ held.base)
    cloud = cloud.moved(upright)
    floor = cloud.points[:, 2].min() if has_slid else 0.0
    refitted = replace(
        AttachedObject.taken(cloud, floor, upright @ tool, held.width, held.force), mass=held.mass, confirmed=True
    )
    context.hold(refitted)
    world.forget(refitted.contains(tool, world.cloud.points, 0.006))
    return refitted


def require_not_shifted(context: ToolContext) -> None:
    """A thing can slide or turn between the pads at the same width. Only the cameras notice that."""
    held = context.held
    if held is None or not held.confirmed:
        return
    earlier = context.fuse().recent_views()
    context.look()
    tool, views = context.tool_pose(), context.views()
    expected = held.cloud.moved(tool)
    sighting = Sighting.of_cloud(views, expected)
    if not sighting.decided or sighting.absent_share < SHIFTED:
        return
    world = context.fuse(context.volume([held.width], context.joints(), empty=True))
    # It has moved, so the points that are now hidden can no longer be trusted.
    if (still_there := sight(views, expected.points)[0]).sum() >= 8:
        expected = expected[still_there]
    refitted = _refit(context, held, as_now_seen(expected, world.latest, views, earlier), has_slid=True)
    shift = norm(refitted.shape.pose[:3, 3] - held.shape.pose[:3, 3])
    raise CannotDo(
        "slipped",
        f"The object slid or turned in the fingers, by about {shift * 1000:.0f} mm. It is still held, at "
        f"{describe(tool[:3, 3])}, and can be placed, but check how it hangs.",
    )
