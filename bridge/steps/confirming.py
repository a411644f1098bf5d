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
from bridge.geometry import GRAVITY, Array, invert, make_pose, transform
from bridge.grasping.attached import AttachedObject, top_of
from bridge.grasping.carried import as_now_seen, came_along, joined_to, thin_parts_taken, trail_of, underside
from bridge.grasping.in_hand import motion_in_hand
from bridge.grasping.load import felt_centre, twist_of
from bridge.grasping.signals import ENOUGH_POINTS, Sighting, depth_signal, weight_signal
from bridge.grasping.squaring import Squaring
from bridge.parameters import HOLDING, LIFTING
from bridge.perception.cloud import Cloud
from bridge.perception.segmentation import Part
from bridge.perception.thin_parts import TableColours
from bridge.perception.view import View, sight
from bridge.steps.carrying import OWN_POINTS

APART = 0.008  # metres from which two surfaces can be told from each other
OFF_THE_ROBOT = 0.005
FOOT = 0.03  # metres beside an object within which what it stands on may be part of it


@dataclass(frozen=True)
class Before:
    """What was sensed with the open fingers round the object. Geometry is in base_link."""

    part: Part
    tcp: Array
    cloud: Cloud  # all that stands near
    expected: Array  # which of those points are the part's
    views: list[View]
    wrench: Array  # samples
    support: Cloud  # what it seems to stand on, if that is not the table


@dataclass(frozen=True)
class Lifted:
    signals: HoldSignals
    source: Array  # where the points that came along had been
    left_behind: Array
    slipping: bool  # the fingers go on closing, as they do on an object that they are squeezing out
    tilt: float  # radians by which it has turned out of the level
    dragging: bool  # it has swung so far that one end is still down
    centre: Array | None  # the (x, y) of its centre of mass where it stood, as the wrist feels it
    trailing: bool  # surfaces lead from it down to where it stood: its own, or a neighbour's
    arrived: Array  # where the points had been that are now seen at the fingers
    missing: Array  # and those that are seen not to be; none if nothing else lies near

    def lacks(self, point: Array) -> bool:
        """Whether the surface at a point in base_link is seen not to have come along, wherever it is now."""
        return _count_near(self.missing, point, APART) > 2 * _count_near(self.arrived, point, 2 * APART) + 2

    def left(self, point: Array) -> bool:
        """Whether the surface at a point in base_link stayed where it was."""
        return _count_near(self.left_behind, point, APART) > 2 * _count_near(self.source, point, APART) + 2


def _count_near(points: Array, place: Array, radius: float) -> int:
    return int(np.sum(np.linalg.norm(points - place, axis=1) < radius))


def sense_before(executor: Executor, scene: PlanningScene, part: Part) -> Before:
    """Also zeroes the force sensor."""
    world, tcp = scene.world, scene.state.tcp_pose()
    near = world.cloud[np.linalg.norm(world.cloud.points - tcp[:3, 3], axis=1) < LIFTING.nearby]
    expected = KDTree(part.cloud.points).query(near.points, distance_upper_bound=1e-3)[0] < 1e-4
    standing = expected | (near.points[:, 2] > part.floor + near.tolerances)
    wrench = executor.feel(LIFTING.weighing / 2)
    executor.tare.rest_free(wrench.mean(0), 0.0)
    support = near[~standing]
    under = KDTree(part.cloud.points[:, :2]).query(support.points[:, :2], distance_upper_bound=FOOT)[0] < FOOT
    return Before(part, tcp, near[standing], expected[standing], world.recent_views(), wrench, support[under])


@dataclass(frozen=True)
class _Taken:
    """One account of what came along. Its masks and `after` are for the points of `Before.cloud`."""

    expected: Array
    claimed: Array
    after: Array  # where each would be now, had it come along
    turn: Array | None  # its motion between the pads, in base_link
    trail: Cloud  # as `trail_of` gives it


def confirm_lift(executor: Executor, scene: PlanningScene, before: Before, attached: AttachedObject) -> Lifted:
    """`attached` is the object as the fingers closed on it. Its shape is corrected on the way."""
    executor.enter("confirm")
    slipping = _is_slipping(executor, attached)
    loaded, fingers = executor.feel(LIFTING.weighing), executor.await_fingers()
    scene.look()
    views, tcp, joints = scene.views, scene.state.tcp_pose(), scene.state.joints()
    slide = transform(before.tcp, attached.cloud.points[0]) - before.part.cloud.points[0]
    raised = tcp @ invert(before.tcp) @ make_pose(None, slide)
    world, pads = scene.fuse(empty_hand=True), scene.jaws().pads
    before, attached = _with_its_foot(scene, before, attached, raised)
    taken = _account(scene, before, raised)
    source, turn = before.cloud[taken.claimed], taken.turn
    carried = replace(source, points=taken.after[taken.claimed])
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
    among_others = _lies_among_others(world.latest, carried, before)
    if fingers.contact:
        thin = thin_parts_taken(source, world.table, before.views, views)
        whole = Cloud.join([carried, thin.moved(raised if turn is None else turn @ raised)])
        held = as_now_seen(whole, world.latest, views, before.views)
        held = TableColours(views, world.table, tcp[:3, 3]).trimmed(held)
        height = top_of(source.points) - before.part.floor
        settling = attached.width - fingers.width > LIFTING.settling
        seen = _refitted(scene, before, attached, carried, held, turn, among_others)
        squaring = Squaring(source.points, before.views, before.tcp, seen.lay @ attached.lay.T)
        world.assume(before.cloud[taken.expected & ~taken.claimed])
        seen = replace(seen, width=fingers.width, mass=max(mass, 0.0), confirmed=True, settling=settling)
        scene.attach(replace(seen, twist=twist_of(mass, centre, pads), height=height, squaring=squaring), OWN_POINTS)
        executor.tare.rest_free(loaded.mean(0), seen.mass)
    else:
        holding.without_command(scene, fingers)
    tilt = 0.0 if turn is None else float(np.arccos(np.clip(turn[2, 2], -1, 1)))
    lowest = carried.points[:, 2].min() - attached.unseen_height
    dragging = tilt > LIFTING.swung and lowest < before.part.floor + LIFTING.hanging
    dragging |= _has_moved_in(taken.trail, before.views)
    arrived, missing = sight(views, taken.after, np.full(len(taken.after), LIFTING.shift + attached.squeezed / 2))
    missing &= (taken.expected | taken.claimed) & among_others
    stood_at = None if centre is None or dragging else centre - (tcp - before.tcp)[:2, 3]
    points, trailing = before.cloud.points, len(taken.trail) > 0
    left_behind, arrived, missing = points[~taken.claimed], points[arrived], points[missing]
    return Lifted(signals, source.points, left_behind, slipping, tilt, dragging, stood_at, trailing, arrived, missing)


def _with_its_foot(
    scene: PlanningScene, before: Before, attached: AttachedObject, raised: Array
) -> tuple[Before, AttachedObject]:
    """What it seemed to stand on is its own foot, as a drill's battery is, if that has risen with it."""
    foot, table = before.support, float(scene.config.table.height_at(*before.tcp[:2, 3]))
    if (depth := before.part.floor - table) < LIFTING.hanging or len(foot) < LIFTING.other_points:
        return before, attached
    was, now = (Sighting.of_cloud(scene.views, each) for each in (foot, foot.moved(raised)))
    if was.absent_share < HOLDING.left_behind or not now.decided or now.absent_share > LIFTING.astray:
        return before, attached
    tcp, part = scene.state.tcp_pose(), Part(Cloud.join([before.part.cloud, foot]), table)
    expected = np.append(before.expected, np.ones(len(foot), bool))
    whole = replace(before, part=part, cloud=Cloud.join([before.cloud, foot]), expected=expected)
    return whole, attached.refitted(part.cloud.moved(raised), (tcp @ attached.base)[2, 3] - depth, tcp)


def _account(scene: PlanningScene, before: Before, raised: Array) -> _Taken:
    """What was taken for the object may be only its cap or its handle. The rest then swings, and trails from it."""
    views, seen, pads, floor = scene.views, scene.world.latest, scene.jaws().pads, before.part.floor
    lifted, level = before.cloud.moved(raised), floor + max(raised[2, 3] - LIFTING.trailing, LIFTING.trailing)
    is_raised = floor > scene.config.table.height_at(*before.tcp[:2, 3]) + LIFTING.trailing

    def supposing(expected: Array, turn: Array | None) -> _Taken:
        after = lifted.points if turn is None else transform(turn, lifted.points)
        along = came_along(views, before.cloud, after, expected, floor)
        claimed = along if along.sum() >= ENOUGH_POINTS else expected
        trail = trail_of(after[claimed], seen, level)
        # What it seemed to stand on may be its own lower part, which now hangs in the air with it.
        came_too = is_raised and trail.points[:, 2].min(initial=np.inf) > floor + LIFTING.trailing
        return _Taken(expected, claimed, after, turn, trail[np.full(len(trail), not came_too)])

    first = supposing(before.expected, motion_in_hand(lifted[before.expected], seen, views, pads))
    is_astray = Sighting.of(views, first.after[first.claimed], LIFTING.shift).absent_share > LIFTING.astray
    is_piece = first.claimed.sum() > 2 * first.expected.sum()
    if not (is_astray or is_piece or _has_moved_in(first.trail, before.views)):
        return first
    if (whole := joined_to(before.cloud.points, before.expected)).sum() == before.expected.sum():
        return first
    turn = motion_in_hand(lifted[whole], seen, views, pads)
    sighting = Sighting.of_cloud(views, lifted[whole] if turn is None else lifted[whole].moved(turn))
    return supposing(whole, turn) if sighting.decided and sighting.absent_share < HOLDING.shifted else first


def _has_moved_in(trail: Cloud, earlier: Sequence[View]) -> bool:
    """Whether much of it is where there was air. A neighbour that the object only adjoins has stayed put."""
    is_new = sight(earlier, trail.points, trail.tolerances / 2)[1]
    return bool(is_new.sum() > max(LIFTING.other_points, LIFTING.astray * len(trail)))


def _refitted(
    scene: PlanningScene,
    before: Before,
    attached: AttachedObject,
    carried: Cloud,
    held: Cloud,
    turn: Array | None,
    among_others: bool,
) -> AttachedObject:
    """`carried` has the points that were seen before the lift, and `held` those that are left or added after it."""
    tcp = scene.state.tcp_pose()
    floor = (tcp @ attached.base)[2, 3]
    if turn is None and attached.squeezed > HOLDING.deformed:  # it will spring back to the shape that it had
        return attached.refitted(carried, floor, tcp)
    if turn is None:
        deepest = floor - before.part.floor + float(scene.config.table.height_at(*before.tcp[:2, 3]))
        base = underside(held, floor, scene.views, deepest)
        if not among_others:  # it has feet, even if no camera shows them
            base = min(base, floor)
        return attached.refitted(held, base, tcp)
    seen = attached.refitted(held.moved(invert(turn)), floor, invert(turn) @ tcp)  # its box is fitted upright
    return replace(seen, lay=(invert(tcp) @ turn @ tcp)[:3, :3] @ seen.lay)


def _lies_among_others(seen: Cloud, carried: Cloud, before: Before) -> bool:
    """Whether anything is left near its place, lower than it now hangs."""
    is_near = np.linalg.norm(seen.points - before.tcp[:3, 3], axis=1) < LIFTING.nearby
    return bool(
        np.sum(is_near & (seen.points[:, 2] < carried.points[:, 2].min() - LIFTING.hanging)) > LIFTING.other_points
    )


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
