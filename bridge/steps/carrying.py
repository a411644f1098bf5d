"""Noticing that the attached object was dropped or has slipped, in the call in which it happened."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bridge.codes import Code
from bridge.core import holding
from bridge.core.executor import Executor
from bridge.core.scene import PlanningScene
from bridge.core.state import FingerCommand
from bridge.errors import CannotDo
from bridge.geometry import describe, invert, make_pose, norm
from bridge.grasping.attached import AttachedObject
from bridge.grasping.carried import as_now_seen
from bridge.grasping.in_hand import motion_in_hand
from bridge.grasping.signals import ENOUGH_POINTS, Sighting
from bridge.grasping.squaring import about_the_jaw
from bridge.parameters import FEELING, HOLDING
from bridge.perception.cloud import Cloud
from bridge.perception.view import View, sight

OWN_POINTS = 0.006  # metres round its box in which points are those of an object that hangs in the open
UNDER = 0.01  # metres round the plumb line through its middle


def require_still_held(executor: Executor, scene: PlanningScene, hanging_free: bool = False) -> None:
    """Ask the fingers. An object that is `hanging_free` is weighed, unless it has been."""
    if (before := scene.attached) is None:
        return
    fingers = executor.await_fingers()
    mishap, here = holding.without_command(scene, fingers), describe(scene.state.tcp_pose()[:3, 3])
    closed = f"the fingers closed from {before.width * 1000:.0f} to {fingers.width * 1000:.0f} mm"
    if mishap is holding.Mishap.DROPPED:
        raise CannotDo(
            Code.DROPPED,
            f"The object was dropped: {closed}. It fell somewhere on the way to {here}, gripped at "
            f"{before.force:.0f} N. Find it, mark it and grasp again; if it drops twice, pass a higher force.",
        )
    if mishap is holding.Mishap.SLIPPED:
        raise CannotDo(
            Code.SLIPPED,
            f"The object slipped: {closed}. It is still held, at {here}, but may have turned. "
            "Set it down and grasp again.",
        )
    if scene.attached is not None and before.mass is None and hanging_free:
        mass = executor.tare.mass(executor.feel(FEELING.zeroing).mean(0))
        if mass > FEELING.lightest_mass:
            scene.revise(mass=mass)


def require_holding(executor: Executor, scene: PlanningScene, advice: str) -> AttachedObject:
    """A loose object is gripped again first."""
    require_still_held(executor, scene)
    if scene.attached is not None and scene.attached.loose:
        executor.move_fingers(FingerCommand(0.0, scene.attached.force, scene.gripper.max_speed))
    if scene.attached is None:
        raise CannotDo(Code.NOT_HOLDING, f"Nothing is held. {advice}")
    return scene.attached


def require_empty_hand(scene: PlanningScene, advice: str) -> None:
    """For a tool that opens the fingers itself. It may let go of a control, and of what was never gripped."""
    if (attached := scene.attached) is None:
        return
    gripping = scene.state.is_gripping(scene.state.fingers())
    if not attached.pinched and (gripping or (attached.loose and attached.confirmed)):
        raise CannotDo(Code.ALREADY_HOLDING, f"The fingers already hold something. {advice}")


def fall_of(scene: PlanningScene, attached: AttachedObject) -> float:
    """Metres from the object's lowest corner down to what is seen right under its middle.

    It is 0 for a control, and where no camera has seen air under the object, which may hide its own support.
    """
    if attached.pinched:
        return 0.0
    box, points = scene.state.tcp_pose() @ attached.shape.pose, scene.world.cloud.points
    middle, lowest = box[:3, 3], box[2, 3] - np.abs(box[2, :3]) @ attached.shape.half_size
    if scene.world.unseen(np.array([[*middle[:2], lowest - HOLDING.stands_within]]))[0]:
        return 0.0
    under = points[(np.linalg.norm(points[:, :2] - middle[:2], axis=1) < UNDER) & (points[:, 2] < middle[2])]
    return float(lowest - under[:, 2].max(initial=scene.config.table.height_at(*middle[:2])))


def measure_again(scene: PlanningScene, attached: AttachedObject, squared: bool = False) -> AttachedObject:
    """Look at an object that hangs in the open: how it has settled between the pads, and what was hidden of it.

    One that is `squared` lies flat on them.
    """
    earlier = scene.world.recent_views()
    scene.look()
    tcp, world = scene.state.tcp_pose(), scene.fuse(empty_hand=True)
    motion = motion_in_hand(attached.cloud.moved(tcp), world.latest, scene.views, scene.jaws().pads)
    settled = attached
    if motion is not None:
        motion = invert(tcp) @ motion @ tcp
        settled = attached.moved(make_pose(about_the_jaw(motion[:3, :3]), motion[:3, 3]) if squared else motion)
    cloud = as_now_seen(settled.cloud.moved(tcp), world.latest, scene.views, earlier)
    return _refit(scene, replace(settled, width=scene.state.fingers().width), cloud, has_slid=False)


def require_not_shifted(scene: PlanningScene) -> None:
    """Ask the cameras. Only they notice a slide or a turn at the same width, or that a loose object stayed behind."""
    attached, tcp = scene.attached, scene.state.tcp_pose()
    if attached is None or (not attached.confirmed and norm(tcp[:3, 3] - attached.taken_at) < HOLDING.telling_travel):
        return
    earlier = scene.world.recent_views()
    scene.look()
    expected = attached.cloud.moved(tcp)
    sighting = Sighting.of_cloud(scene.views, expected)
    if not sighting.decided or sighting.absent_share < HOLDING.shifted:
        is_raised = tcp[2, 3] - attached.taken_at[2] > HOLDING.telling_travel
        if sighting.decided and is_raised and not (attached.confirmed or attached.loose or attached.pinched):
            # Elsewhere, a surface that adjoins it and was never seen is another's, such as the inside of a socket.
            is_over_its_place = norm(tcp[:2, 3] - attached.taken_at[:2]) < HOLDING.telling_travel
            _take_in_what_was_hidden(scene, attached, _as_seen(scene, expected, earlier, guessed=is_over_its_place))
        return
    if attached.loose and sighting.absent_share > HOLDING.left_behind:
        holding.by_cameras(scene)
    elif not attached.confirmed:  # its shape was a guess, part of which stayed behind
        _refit(scene, attached, _as_seen(scene, expected, earlier), has_slid=False)
    else:
        # It has moved, so the points that are now hidden can no longer be trusted.
        if (still_there := sight(scene.views, expected.points)[0]).sum() >= ENOUGH_POINTS:
            expected = expected[still_there]
        refitted = _refit(scene, attached, _as_seen(scene, expected, earlier), has_slid=True)
        shift = norm(refitted.shape.pose[:3, 3] - attached.shape.pose[:3, 3])
        raise CannotDo(
            Code.SLIPPED,
            f"The object slid or turned in the fingers, by about {shift * 1000:.0f} mm. It is still held, at "
            f"{describe(tcp[:3, 3])}, and can be placed, but check how it hangs.",
        )


def _take_in_what_was_hidden(scene: PlanningScene, attached: AttachedObject, cloud: Cloud) -> None:
    """What a holder hid of an object would be taken for an obstacle. Less than that would only make its box creep."""
    if np.sum(~attached.contains(scene.state.tcp_pose(), cloud.points, OWN_POINTS)) >= ENOUGH_POINTS:
        _refit(scene, attached, cloud, has_slid=False)
    else:
        scene.attach(attached, OWN_POINTS)


def _as_seen(scene: PlanningScene, expected: Cloud, earlier: Sequence[View], guessed: bool = False) -> Cloud:
    return as_now_seen(expected, scene.fuse(empty_hand=True).latest, scene.views, earlier, guessed)


def _refit(scene: PlanningScene, attached: AttachedObject, cloud: Cloud, has_slid: bool) -> AttachedObject:
    """Attach these points in base_link in place of the object's old ones."""
    # Its box is fitted with the object turned upright, however the hand holds it now.
    tcp = scene.state.tcp_pose()
    upright = invert(tcp @ attached.base)
    cloud = cloud.moved(upright)
    floor = cloud.points[:, 2].min() if has_slid else 0.0
    return scene.attach(attached.refitted(cloud, floor, upright @ tcp), OWN_POINTS)
