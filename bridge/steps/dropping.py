"""Letting the attached object go above a spot that it or the hand cannot get down to, and seeing where it fell."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from bridge.codes import Code
from bridge.core.executor import Executor
from bridge.core.motions import NO_CONTACT, AllowedCollisions, ContactSearch
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import UP, Array, describe, make_pose, norm, rotation_about, shifted, transform, triple
from bridge.grasping.attached import AttachedObject, outline_middle, top_of
from bridge.grasping.orienting import Stance, stood
from bridge.motion.goals import solutions
from bridge.motion.planner import travel_cost
from bridge.motion.shapes import HELD
from bridge.motion.straight import straight_prefix
from bridge.parameters import DROPPING, PLACING
from bridge.perception.segmentation import FEWEST_POINTS, cluster_sizes, clusters
from bridge.perception.view import View, sight
from bridge.steps.landing import touch_force
from bridge.steps.moving import clear_line, execute, travel
from bridge.steps.placing import plan_landing
from bridge.steps.releasing import release

CELL = 0.003  # metres: the side of a cell of the height map
TURN_COST = 0.004  # metres of fall that a radian of the arm's travel is worth
HIDDEN_SHARE = 0.15
FINE_TURNS = np.radians(np.arange(-90, 90, 3))


@dataclass(frozen=True)
class Descent:
    """Joint positions on the vertical through the spot."""

    rows: Array  # down to where the hand, as it opens, has no more room
    clear: int  # how many of them the object's box is clear at, too
    opening: float
    fall: float  # metres that the object's base is then expected to be above the spot


@dataclass(frozen=True)
class Fallen:
    position: Array  # the middle of its outline, at the spot's height
    top: float
    fall: float  # metres above the spot at which its base was let go
    touched: bool


def is_half_seen(scene: PlanningScene, spot: Array) -> bool:
    """Whether much of the room that the hand needs above a spot is hidden, or outside every image."""
    around = np.mgrid[-0.12:0.12:7j, -0.12:0.12:7j, 0.06:0.12:2j].reshape(3, -1).T
    return bool(scene.world.unseen(spot + around).mean() > HIDDEN_SHARE)


def can_land(scene: PlanningScene, spot: Array, stance: Stance) -> bool:
    """Whether the object can be set down at a spot with the grip that it has."""
    before = scene.attached
    assert before is not None
    try:
        plan_landing(scene, scene.attach(stood(before, stance.up)), spot, stance)
    except CannotDo:
        return False
    finally:
        scene.attach(before)
    return True


def look_from_above(executor: Executor, scene: PlanningScene, spot: Array, stance: Stance) -> None:
    """Carry the object over the spot, where a camera on the wrist sees into a container. It may find no way."""
    assert scene.attached is not None
    attached, checker = stood(scene.attached, stance.up), scene.checker()
    for height in DROPPING.viewing_heights:
        for rotation in stance.tool_rotations(attached, scene.state.tcp_pose())[::3]:
            found = solutions(scene.kinematics, over(attached, rotation, spot, height), checker.start, either_jaw=False)
            if goals := [goal for goal in found[:1] if checker.padded(DROPPING.room).is_clear(goal)]:
                try:
                    path = scene.plan(checker, goals)
                except CannotDo:
                    break
                executor.enter("carry")
                travel(executor, scene, path)
                return scene.look()


def drop_at(executor: Executor, scene: PlanningScene, spot: Array, stance: Stance, most: float) -> Fallen:
    """Lower it until it touches or the hand has no room, and let go if that is at `most` so many metres up."""
    assert scene.attached is not None
    attached = scene.attach(stood(scene.attached, stance.up))
    way, descent = _plan(scene, attached, spot, stance, most)
    executor.enter("carry")
    travel(executor, scene, np.vstack([way, descent.rows[1 : descent.clear]]))
    last, allowed = descent.rows[descent.clear - 1 :], AllowedCollisions((HELD,), spot[2])
    return lower_and_release(executor, scene, spot, last, allowed, descent.opening, most)


def lower_and_release(
    executor: Executor,
    scene: PlanningScene,
    spot: Array,
    last: Array,
    allowed: AllowedCollisions,
    opening: float,
    most: float,
) -> Fallen:
    """Down the joint path `last` until the object touches. It is kept if it is then over `most` metres up."""
    attached = scene.attached
    assert attached is not None
    touched = False
    if len(last) > 1:
        executor.enter("land")
        touch = touch_force(attached)
        motion = scene.motion(last, allowed, ContactSearch(-UP, touch), tool_speed=PLACING.landing_speed)
        touched = execute(executor, scene, motion).ending == "contact"
    fall = max(0.0, float((scene.state.tcp_pose() @ attached.base)[2, 3] - spot[2]))
    if fall > most + DROPPING.room:
        message = f"The object met something {fall * 1000:.0f} mm above {describe(spot)}, and is still held. Look."
        raise CannotDo(Code.BLOCKED, message, contact=True)
    known = scene.world.cloud.points
    release(executor, scene, attached, opening)
    position, top = _find(executor, scene, attached, spot, known, touched)
    return Fallen(position, top, fall, touched)


def over(attached: AttachedObject, rotation: Array, spot: Array, height: float) -> Array:
    """The TCP's pose with the middle of the object's base so many metres above the spot."""
    return make_pose(rotation, spot + height * UP - rotation @ attached.base[:3, 3])


def _plan(
    scene: PlanningScene, attached: AttachedObject, spot: Array, stance: Stance, most: float
) -> tuple[Array, Descent]:
    """The way to the top of the descent that leaves the least fall."""
    start, carrying = scene.state.joints(), scene.checker()
    rotations = stance.tool_rotations(attached, scene.state.tcp_pose())
    rests = _RestingHeights(scene, attached, spot, most)
    if stance.yaw is None and stance.approach is None:  # a slot takes a long object at one heading only
        best = min((rotation_about(UP, turn) @ rotations[0] for turn in FINE_TURNS), key=rests.snugly)
        rotations = [*rotations, best, rotation_about(UP, np.pi) @ best]
    ranked, ways = [], 1 if len(rotations) > 1 else None
    for rotation in rotations:
        rest = rests.at(rotation)
        pose = over(attached, rotation, spot, 0.0)
        for joints in solutions(scene.kinematics, pose, start, either_jaw=False)[:ways]:
            for descent in _descents(scene, attached, spot, joints, most):
                cost = max(descent.fall, rest) + rest + TURN_COST * float(travel_cost(joints - start))
                ranked.append((cost + (attached.width - descent.opening) / 2, descent))
    ranked.sort(key=lambda each: each[0])
    for descent in [each for _, each in ranked if each.fall <= most][: PLACING.searches]:
        try:
            return scene.plan(carrying, [descent.rows[0]]), descent
        except CannotDo:
            continue
    if ranked and (least := min(descent.fall for _, descent in ranked)) > most:
        message = f"The hand has room to let go only from {least * 1000:.0f} mm above {describe(spot)}."
        raise CannotDo(Code.COLLISION, f"{message} Allow a longer drop, or choose a more open spot.")
    raise CannotDo(Code.COLLISION, f"There is no clear way down to {describe(spot)} from above. Choose another spot.")


def _descents(scene: PlanningScene, attached: AttachedObject, spot: Array, goal: Array, most: float) -> list[Descent]:
    """One for each opening of the fingers. `goal` has the joints at which the object would stand on the spot."""
    pose = scene.kinematics.pose(goal)
    rows = straight_prefix(scene.kinematics, goal, shifted(pose, (most + DROPPING.headroom) * UP))[0]
    heights, carrying = scene.kinematics.pose(rows)[:, 2, 3] - pose[2, 3], scene.checker()
    roomy = carrying.padded(DROPPING.room)
    free = [row for row in range(0, len(rows), 4) if roomy.is_clear(rows[row])]
    if not free:
        return []
    rows, heights, found = rows[free[0] :: -1], heights[free[0] :: -1], []
    clear = carrying.clear_length(rows)
    for spare in PLACING.releases[:2]:
        opening = min(attached.free_width + spare, scene.gripper.max_width)
        hand = scene.checker(support=spot[2]).with_hand(scene.volume([attached.width, opening], carrying.start))
        if count := hand.touching((HELD,)).padded(DROPPING.hand_room).clear_length(rows):
            searched = int(np.sum(heights[:clear] > heights[clear - 1] + PLACING.search_from))
            found.append(Descent(rows[:count], max(1, min(searched, count)), opening, float(heights[count - 1])))
    return found


class _RestingHeights:
    """How far above a spot the object would come to rest on what was seen, by a height map."""

    def __init__(self, scene: PlanningScene, attached: AttachedObject, spot: Array, most: float) -> None:
        self._attached, self._radius = attached, norm(attached.shape.half_size) + DROPPING.room
        points = scene.world.cloud.points - spot
        points = points[(np.abs(points[:, :2]).max(1) < self._radius) & (points[:, 2] < most + DROPPING.headroom)]
        self._map = np.zeros([int(2 * self._radius / CELL) + 1] * 2)
        np.maximum.at(self._map, self._cells(points), points[:, 2])
        self._widened = ndimage.maximum_filter(self._map, size=5)

    def at(self, rotation: Array, heights: Array | None = None) -> float:
        """With the TCP at this rotation."""
        points = transform(over(self._attached, rotation, np.zeros(3), 0.0), self._attached.cloud.points)
        under = (self._map if heights is None else heights)[self._cells(points)]
        return float(np.mean(under))

    def snugly(self, rotation: Array) -> float:
        """The same with a margin, which is least in the middle of a slot."""
        return self.at(rotation) + self.at(rotation, self._widened)

    def _cells(self, points: Array) -> tuple[Array, ...]:
        return tuple(((points[:, :2] + self._radius) / CELL).astype(int).clip(0, len(self._map) - 1).T)


def _find(
    executor: Executor, scene: PlanningScene, attached: AttachedObject, spot: Array, known: Array, touched: bool
) -> tuple[Array, float]:
    """The middle of what has come to the spot, and the height of its top. `known` was seen before."""
    executor.enter("confirm")
    earlier = scene.world.recent_views()
    executor.sleep(PLACING.settling)
    scene.look()
    if scene.attached is not None:
        message = "The fingers opened as far as there was room, and the object may still be between them. Look."
        raise CannotDo(Code.UNCONFIRMED, message, contact=touched)
    reach = 2 * norm(attached.shape.half_size)
    if len(points := _arrived(scene, spot, reach, known, earlier)) < DROPPING.fewest_points:  # the hand may hide it
        travel(executor, scene, clear_line(scene, shifted(scene.state.tcp_pose(), PLACING.withdrawal * UP), NO_CONTACT))
        scene.look()
        points = _arrived(scene, spot, reach, known, earlier)
    if len(points) < DROPPING.fewest_points:
        message = f"The object was let go above {describe(spot)}, but no camera sees it there. Move away and look."
        raise CannotDo(Code.UNCONFIRMED, message, contact=touched)
    middle, top = np.append(outline_middle(points), spot[2]), top_of(points)
    fields = {"position": triple(middle), "contact": touched}
    if (off := norm(middle - spot)) > max(DROPPING.off_centre, attached.shape.half_size.max()):
        raise CannotDo(Code.DISPLACED, f"The object fell, and lies {off * 1000:.0f} mm from the spot.", **fields)
    if top > spot[2] + reach + DROPPING.perched:
        message = f"The object was let go, and has caught on something: its top is at z = {top:.3f}. Look."
        raise CannotDo(Code.DISPLACED, message, **fields)
    return middle, top


def _arrived(scene: PlanningScene, spot: Array, reach: float, known: Array, earlier: Sequence[View]) -> Array:
    """The points within `reach` of the spot where the earlier views saw air."""
    seen = scene.world.latest
    seen = seen[(np.linalg.norm(seen.points[:, :2] - spot[:2], axis=1) < reach) & (seen.points[:, 2] > spot[2])]
    is_new = np.isinf(KDTree(known).query(seen.points, distance_upper_bound=2 * CELL)[0])
    points = seen.points[is_new & sight(earlier, seen.points, seen.tolerances)[1]]
    return points[cluster_sizes(clusters(points)) >= FEWEST_POINTS] if len(points) else points
