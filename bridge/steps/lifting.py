"""Lifting what the fingers have closed on, and finding out what came along."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import filterfalse, islice

import numpy as np
from scipy.spatial import KDTree

from bridge.contract import HoldSignals
from bridge.contract.skills import Signal
from bridge.errors import CannotDo
from bridge.gate.context import ToolContext
from bridge.geometry import UP, Array, invert, norm, shifted, transform
from bridge.grasping.attached import AttachedObject
from bridge.grasping.carried import as_now_seen, came_along, turn_in_fingers, underside
from bridge.grasping.signals import Sighting, depth_signal, weight_signal
from bridge.motion.blending import blend
from bridge.motion.collision import CollisionChecker
from bridge.motion.shapes import FINGER
from bridge.motion.straight import straight_path
from bridge.motion.timing import SpeedZone
from bridge.perception.segmentation import Part
from bridge.perception.view import View
from bridge.steps.gripping import close_on
from bridge.steps.moving import ARRIVED, timed

LIFT = 0.07
BRUSH = 0.006
MAX_WAYS = 2  # that are tried, if something is met overhead
LIFT_OFF = SpeedZone(length=0.01, speed=0.15)
WEIGHING = 0.04  # seconds
SETTLING, GIVE = 0.0006, 0.0009  # metres by which the fingers close while they lift, if it turns, or may slip
CREEP, WATCHING = 0.0004, 0.25  # metres of further closing, in so many seconds, that tell a slip
NEARBY = 0.2  # metres round the grip in which things may belong to the object


@dataclass(frozen=True)
class Lifted:
    signals: HoldSignals
    path: Array  # the way up
    source: Array  # where the points that came along had been
    left_behind: Array
    slipping: bool  # the fingers go on closing, as they do on a thing that they are squeezing out

    def left(self, point: Array) -> bool:
        """Whether the surface at a point stayed where it was."""
        taken, kept = (np.sum(np.linalg.norm(side - point, axis=1) < 0.008) for side in (self.source, self.left_behind))
        return bool(kept > 2 * taken + 2)


def pick_up(context: ToolContext, part: Part, force: float) -> Lifted:
    """Close, lift, and ask the fingers, the wrist and the cameras. The held shape is corrected on the way."""
    world, gripped_at = context.fuse(), context.tool_pose()
    before = world.cloud[np.linalg.norm(world.cloud.points - gripped_at[:3, 3], axis=1) < NEARBY]
    expected = KDTree(part.cloud.points).query(before.points, distance_upper_bound=1e-3)[0] < 1e-4
    standing = expected | (before.points[:, 2] > part.floor + before.tolerances)
    before, expected = before[standing], expected[standing]
    earlier_views, empty_hand = world.recent_views(), context.force(WEIGHING / 2)
    context.tare.set(empty_hand.mean(0))
    held = close_on(context, part, force)
    path = _lift(context, held)

    context.call.phase = "confirm"
    slipping = _is_slipping(context, held.width)
    loaded, fingers = context.force(WEIGHING), context.await_fingers()
    context.look()
    views, tool, joints = context.views(), context.tool_pose(), context.joints()
    slide = transform(gripped_at, held.cloud.points[0]) - part.cloud.points[0]
    after = transform(tool @ invert(gripped_at), before.points + slide)
    along = came_along(views, before, after, expected, part.floor)
    claimed = along if along.sum() >= 8 else expected
    bare = context.volume([fingers.width], joints, empty=True)
    world, source = context.fuse(bare), before[claimed]
    carried = replace(source, points=after[claimed])
    turn = turn_in_fingers(carried, world.latest, views)
    carried = carried if turn is None else carried.moved(turn)
    mass = context.tare.mass(loaded.mean(0))
    signals = HoldSignals(
        stall="yes" if fingers.contact else "no",
        weight=weight_signal(mass, empty_hand[:, 2], loaded[:, 2]),
        depth=_depth_signal(views, source.points, carried.points, bare.gaps(joints, carried.points)),
        width=fingers.width,
        mass=mass,
    )
    if fingers.contact:
        cloud, floor = as_now_seen(carried, world.latest, views, earlier_views), (tool @ held.base)[2, 3]
        settling = held.width - fingers.width > SETTLING
        if turn is None:
            held = AttachedObject.taken(cloud, underside(cloud, floor, views), tool, fingers.width, force)
        else:  # its box is fitted with the thing turned back upright
            held = AttachedObject.taken(cloud.moved(invert(turn)), floor, invert(turn) @ tool, fingers.width, force)
        held = replace(held, mass=max(mass, 0.0), confirmed=True, settling=settling)
        world.assume(before[expected & ~claimed])
        world.forget(held.contains(tool, world.cloud.points, 0.006))
        context.hold(held)
    return Lifted(signals, path, source.points, before.points[~claimed], slipping)


def _depth_signal(views: Sequence[View], source: Array, carried: Array, from_robot: Array) -> Signal:
    """The fingers themselves must not pass for the object, nor a tall thing's lower part for its top."""
    at_fingers = carried[(KDTree(source).query(carried)[0] > 0.008) & (from_robot > 0.005)]
    vacated = source[KDTree(carried).query(source)[0] > 0.008]
    return depth_signal(Sighting.of(views, at_fingers), Sighting.of(views, vacated))


def _is_slipping(context: ToolContext, closed_at: float) -> bool:
    lifted = context.await_fingers()
    if not lifted.contact or closed_at - lifted.width < GIVE:
        return False
    context.sleep(WATCHING)
    return lifted.width - context.await_fingers().width > CREEP


def put_back(context: ToolContext, lifted: Lifted) -> None:
    """Down the way it came up, or until it lands: it may have turned. The fingers stay closed."""
    with _until_contact():
        context.follow(timed(context, lifted.path[::-1], end=LIFT_OFF))


@contextmanager
def _until_contact() -> Iterator[None]:
    try:
        yield
    except CannotDo as error:
        if error.code != "contact":
            raise


def _lift(context: ToolContext, held: AttachedObject) -> Array:
    """Straight up; or, with something overhead, back out the way the hand came."""
    context.call.phase = "lift"
    # The object's box is a rough one. Its sides may brush what stood beside it, under the force guard.
    slim = replace(held.shape, half_size=np.maximum(held.shape.half_size - (BRUSH, BRUSH, 0), 0.001))
    overhead = context.checker(held=slim).touching((FINGER,))
    checkers = (overhead, overhead.touching())
    ways = (path for checker in checkers for path in _ways_up(context, checker) if checker.is_clear(path))
    met: list[Array] = []

    def passes_where_it_met(path: Array) -> bool:
        return bool(met) and bool(KDTree(context.kinematics.pose(path)[:, :3, 3]).query(met)[0].min() < BRUSH)

    for path in islice(filterfalse(passes_where_it_met, ways), MAX_WAYS):
        if (place := _follow_or_go_back(context, path)) is None:
            return path
        met.append(place)
    raise CannotDo("stuck", "There is no room to lift the object. The fingers have let go.", holding="no")


def _follow_or_go_back(context: ToolContext, path: Array) -> Array | None:
    """Where the tool was, if the object came free and the hand then met something that no camera had seen."""
    try:
        context.follow(timed(context, path, start=LIFT_OFF))
    except CannotDo as error:
        if error.code != "contact":
            raise
        gripped_at, met_at = context.kinematics.pose(path[0]), context.tool_pose()[:3, 3]
        came_free = norm(met_at - gripped_at[:3, 3]) > LIFT_OFF.length
        back = straight_path(context.kinematics, context.joints(), gripped_at)
        with _until_contact():
            context.follow(timed(context, back, tool_speed=0.05))
        if came_free and np.abs(context.joints() - path[0]).max() < ARRIVED:
            return met_at
        message = "The object does not lift: it is fixed, caught or too heavy. The fingers have let go."
        raise CannotDo("stuck", message, holding="no") from error
    return None


def _ways_up(context: ToolContext, checker: CollisionChecker) -> Iterator[Array]:
    pose = context.kinematics.pose(checker.start)
    for rise, back in ((LIFT, 0), (0.02, 0.06), (0.004, LIFT), (0, LIFT), (0.035, 0), (0, 0.035), (0.015, 0)):
        try:
            up = straight_path(context.kinematics, checker.start, shifted(pose, rise * UP))
            out = straight_path(context.kinematics, up[-1], shifted(pose, rise * UP - back * pose[:3, 2]))
        except CannotDo:
            continue
        yield blend([up, out], checker)
