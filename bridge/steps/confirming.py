"""Finding out what came along with a lift, from the fingers, the wrist and the cameras."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from bridge.contract import HoldSignals
from bridge.contract.skills import Signal
from bridge.core import holding
from bridge.core.executor import Executor
from bridge.core.scene import PlanningScene
from bridge.geometry import GRAVITY, Array, invert, transform
from bridge.grasping.attached import AttachedObject
from bridge.grasping.carried import as_now_seen, came_along, underside
from bridge.grasping.in_hand import motion_in_hand
from bridge.grasping.load import felt_centre, twist_of
from bridge.grasping.signals import ENOUGH_POINTS, Sighting, depth_signal, weight_signal
from bridge.grasping.squaring import Squaring
from bridge.parameters import HOLDING, LIFTING
from bridge.perception.cloud import Cloud
from bridge.perception.segmentation import Part
from bridge.perception.view import View
from bridge.steps.carrying import OWN_POINTS

APART = 0.008  # metres from which two surfaces can be told from each other
OFF_THE_ROBOT = 0.005


@dataclass(frozen=True)
class Before:
    """What was sensed with the open fingers round the object. Geometry is in base_link."""

    part: Part
    tcp: Array
    cloud: Cloud  # all that stands near
    expected: Array  # which of those points are the part's
    views: list[View]
    wrench: Array  # samples


@dataclass(frozen=True)
class Lifted:
    signals: HoldSignals
    source: Array  # where the points that came along had been
    left_behind: Array
    slipping: bool  # the fingers go on closing, as they do on an object that they are squeezing out
    tilt: float  # radians by which it has turned out of the level
    dragging: bool  # it has swung so far that one end is still down
    centre: Array | None  # the (x, y) of its centre of mass where it stood, as the wrist feels it

    def left(self, point: Array) -> bool:
        """Whether the surface at a point in base_link stayed where it was."""
        taken, kept = (np.sum(np.linalg.norm(side - point, axis=1) < APART) for side in (self.source, self.left_behind))
        return bool(kept > 2 * taken + 2)


def sense_before(executor: Executor, scene: PlanningScene, part: Part) -> Before:
    """Also zeroes the force sensor."""
    world, tcp = scene.world, scene.state.tcp_pose()
    near = world.cloud[np.linalg.norm(world.cloud.points - tcp[:3, 3], axis=1) < LIFTING.nearby]
    expected = KDTree(part.cloud.points).query(near.points, distance_upper_bound=1e-3)[0] < 1e-4
    standing = expected | (near.points[:, 2] > part.floor + near.tolerances)
    wrench = executor.feel(LIFTING.weighing / 2)
    executor.tare.rest_free(wrench.mean(0), 0.0)
    return Before(part, tcp, near[standing], expected[standing], world.recent_views(), wrench)


def confirm_lift(executor: Executor, scene: PlanningScene, before: Before, attached: AttachedObject) -> Lifted:
    """`attached` is the object as the fingers closed on it. Its shape is corrected on the way."""
    executor.enter("confirm")
    slipping = _is_slipping(executor, attached)
    loaded, fingers = executor.feel(LIFTING.weighing), executor.await_fingers()
    scene.look()
    views, tcp, joints = scene.views, scene.state.tcp_pose(), scene.state.joints()
    slide = transform(before.tcp, attached.cloud.points[0]) - before.part.cloud.points[0]
    after = transform(tcp @ invert(before.tcp), before.cloud.points + slide)
    world, pads = scene.fuse(empty_hand=True), scene.jaws().pads
    expected = replace(before.cloud, points=after)[before.expected]
    turn = motion_in_hand(expected, world.latest, views, pads)
    after = after if turn is None else transform(turn, after)
    along = came_along(views, before.cloud, after, before.expected, before.part.floor)
    claimed = along if along.sum() >= ENOUGH_POINTS else before.expected
    source = before.cloud[claimed]
    carried = replace(source, points=after[claimed])
    added = loaded.mean(0) - before.wrench.mean(0)
    mass, centre = -float(added[2]) / GRAVITY, felt_centre(added, scene.kinematics.flange(joints)[:3, 3])
    from_robot = scene.volume([fingers.width], joints, empty_hand=True).gaps(joints, carried.points)
    signals = HoldSignals(
        stall="yes" if fingers.contact else "no",
        weight=weight_signal(mass, before.wrench[:, 2], loaded[:, 2]),
        depth=_depth_signal(views, source.points, carried.points, from_robot),
        width=fingers.width,
        mass=mass,
    )
    if fingers.contact:
        cloud, floor = as_now_seen(carried, world.latest, views, before.views), (tcp @ attached.base)[2, 3]
        if turn is None and attached.squeezed > HOLDING.deformed:  # it will spring back to the shape that it had
            seen = attached.refitted(carried, floor, tcp)
        elif turn is None:
            deepest = floor - before.part.floor + float(scene.config.table.height_at(*before.tcp[:2, 3]))
            seen = attached.refitted(cloud, underside(cloud, floor, views, deepest), tcp)
        else:  # its box is fitted with the object turned back upright
            seen = attached.refitted(cloud.moved(invert(turn)), floor, invert(turn) @ tcp)
            seen = replace(seen, lay=(invert(tcp) @ turn @ tcp)[:3, :3] @ seen.lay)
        squaring = Squaring(source.points, before.views, before.tcp, seen.lay @ attached.lay.T)
        settling = attached.width - fingers.width > LIFTING.settling
        world.assume(before.cloud[before.expected & ~claimed])
        seen = replace(seen, width=fingers.width, mass=max(mass, 0.0), confirmed=True, settling=settling)
        scene.attach(replace(seen, twist=twist_of(mass, centre, pads), squaring=squaring), OWN_POINTS)
        executor.tare.rest_free(loaded.mean(0), seen.mass)
    else:
        holding.without_command(scene, fingers)
    tilt = 0.0 if turn is None else float(np.arccos(np.clip(turn[2, 2], -1, 1)))
    lowest = carried.points[:, 2].min() - attached.unseen_height
    dragging = tilt > LIFTING.swung and lowest < before.part.floor + LIFTING.hanging
    stood_at = None if centre is None or dragging else centre - (tcp - before.tcp)[:2, 3]
    return Lifted(signals, source.points, before.cloud.points[~claimed], slipping, tilt, dragging, stood_at)


def _depth_signal(views: Sequence[View], source: Array, carried: Array, from_robot: Array) -> Signal:
    """The fingers themselves must not pass for the object, nor a tall object's lower part for its top."""
    at_fingers = carried[(KDTree(source).query(carried)[0] > APART) & (from_robot > OFF_THE_ROBOT)]
    vacated = source[KDTree(carried).query(source)[0] > APART]
    return depth_signal(Sighting.of(views, at_fingers), Sighting.of(views, vacated))


def _is_slipping(executor: Executor, attached: AttachedObject) -> bool:
    lifted = executor.await_fingers()
    if not lifted.contact or attached.width - lifted.width < LIFTING.give:
        return False
    if attached.width - lifted.width > 2 * LIFTING.give and not attached.squeezed and attached.width > LIFTING.wide:
        return True  # a round object that has slid towards the fingertips is one jolt from falling
    executor.sleep(LIFTING.watching)
    return lifted.width - executor.await_fingers().width > LIFTING.creep
