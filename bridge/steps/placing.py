"""Finding room to set the attached object down, and a path there."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress, islice, product

import cv2
import numpy as np
from scipy.spatial import ConvexHull, KDTree

from bridge.codes import Code
from bridge.core.executor import Executor
from bridge.core.motions import AllowedCollisions
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import UP, Array, describe, invert, make_pose, norm, shifted, transform
from bridge.grasping.attached import AttachedObject
from bridge.grasping.orienting import Stance, stood
from bridge.motion.blending import blend
from bridge.motion.collision import CollisionChecker
from bridge.motion.goals import require_reachable, solutions
from bridge.motion.shapes import HELD
from bridge.motion.straight import cause_of, straight_prefix
from bridge.parameters import HOLDING, PLACING
from bridge.perception.segmentation import FEWEST_POINTS, cluster_sizes, clusters
from bridge.perception.world import LEAST_TOLERANCE, THIN
from bridge.steps.approaching import BLEND
from bridge.steps.carrying import measure_again
from bridge.steps.moving import travel

HIDDEN_FLOOR = 0.05  # metres
ABOVE_SPOT = 0.002  # metres: the pose that is checked for room
SPECK_HEIGHT = 2.0  # tolerances


@dataclass(frozen=True)
class Landing:
    path: Array  # to just above the spot
    to_hover: Array  # the same in two parts, for a stop between them
    descent: Array
    opening: float
    allowed: AllowedCollisions


class ObjectDoesNotFit(CannotDo):
    """No other grip would help."""


def surface_below(scene: PlanningScene, position: Array) -> Array:
    """The spot on the first surface at or below a position."""
    table = scene.config.table.height_at(*position[:2])
    if position[2] < table - 0.005:
        raise CannotDo(
            Code.OUT_OF_BOUNDS, f"{describe(position)} is under the table. Give a spot on or above a surface."
        )
    world = scene.world
    offsets = world.cloud.points - position
    column = world.cloud.points[(np.linalg.norm(offsets[:, :2], axis=1) < 0.008) & (offsets[:, 2] < 0.008), 2]
    top = float(np.median(column[column > column.max() - 0.006])) if len(column) >= 3 else table
    if top < table + THIN:
        top = world.ground_height(position[:2] + np.mgrid[-0.012:0.012:7j, -0.012:0.012:7j].reshape(2, -1).T)
        # A cupboard's floor may be seen only near its front.
        low = (np.linalg.norm(offsets[:, :2], axis=1) < HIDDEN_FLOOR) & (world.cloud.points[:, 2] < table + 1.5 * THIN)
        if top < table + THIN / 4 and low.sum() >= 30 and world.unseen(np.array([[*position[:2], table + THIN]]))[0]:
            top = float(np.median(world.cloud.points[low, 2]))
    tops = [box.centre[2] + box.size[2] / 2 for box in scene.config.fixtures if box.covers(*position[:2])]
    return np.array([*position[:2], max([top, *(z for z in tops if z < position[2] + 0.008)])])


def plan_landing(
    scene: PlanningScene, attached: AttachedObject, spot: Array, stance: Stance, may_rise: bool = True
) -> Landing:
    """With the object, which is `stood` already, turned about the vertical no more than it takes to fit."""
    # A look since the spot was chosen may have corrected the table's height.
    spot = np.append(spot[:2], max(spot[2], scene.config.table.height_at(*spot[:2])))
    _forget_specks(scene, spot, norm(attached.shape.half_size) + PLACING.withdrawal)
    start, rotations = scene.state.joints(), stance.tool_rotations(attached, scene.state.tcp_pose())
    if not rotations:
        raise CannotDo(Code.UNREACHABLE, "As the object is gripped, the fingers cannot point that way when it stands.")
    poses = [make_pose(each, spot + ABOVE_SPOT * UP - each @ attached.base[:3, 3]) for each in rotations]
    found = [solutions(scene.kinematics, pose, start, either_jaw=False) for pose in poses]
    goals = [choices[rank] for rank in (0, 1) for choices in found if rank < len(choices)]
    if not goals:
        require_reachable(scene.config, scene.kinematics, poses[0], start)
    carrying, low = scene.checker(), scene.checker(support=spot[2])
    if may_rise and (crest := _crest(scene, attached, low, goals[0], spot)) is not None:
        with suppress(CannotDo):
            return plan_landing(scene, attached, crest, stance, may_rise=False)
    for descent, opening in islice(_descents(scene, attached, goals, low, carrying), PLACING.searches):
        try:
            way = scene.plan(carrying, [descent[0]])
        except CannotDo:
            continue
        path = blend([way, descent], carrying.travelling(start, descent[-1]), most=BLEND)
        near = scene.kinematics.pose(descent[-1])[:3, 3]
        return Landing(path, way, descent, opening, AllowedCollisions((HELD,), spot[2], near))
    raise _no_room(scene, attached, spot, low, goals)


def _crest(
    scene: PlanningScene, attached: AttachedObject, low: CollisionChecker, goal: Array, spot: Array
) -> Array | None:
    """The spot as high as the ribs on both sides of it, if it lies in a groove, as between rollers or in a rack."""
    collision = low.first_collision(goal)
    if collision is None or collision.part != HELD:
        return None
    points = scene.world.cloud.points
    under = points[attached.contains(scene.kinematics.pose(goal), points, ABOVE_SPOT)]
    if not 0 < (top := under[:, 2].max(initial=-np.inf)) - spot[2] < PLACING.groove:
        return None
    ribs = (under[under[:, 2] > top - ABOVE_SPOT, :2] - spot[:2]).astype(np.float32)
    bears_it = cv2.pointPolygonTest(cv2.convexHull(1000 * ribs), (0, 0), False) > 0
    return np.append(spot[:2], top) if bears_it else None


def _forget_specks(scene: PlanningScene, spot: Array, radius: float) -> None:
    """A few points just above the surface are its noise. If they are not, the search for contact meets them."""
    cloud = scene.world.cloud
    near = np.linalg.norm(cloud.points - spot, axis=1) < radius
    heights = (cloud.points[:, 2] - spot[2]) / np.maximum(cloud.tolerances, LEAST_TOLERANCE)
    # A raised support is in the cloud too, and would count towards the size of a speck on it.
    proud = near & (heights > 1)
    for some in (near, proud):
        some[some] = cluster_sizes(clusters(cloud.points[some])) < FEWEST_POINTS
    if (specks := (near | proud) & (heights < SPECK_HEIGHT)).any():
        scene.world.forget(specks)


def _no_room(
    scene: PlanningScene, attached: AttachedObject, spot: Array, low: CollisionChecker, goals: Sequence[Array]
) -> CannotDo:
    """Blames the object only if it fits at no turn. If it does fit, the hand or the arm is what does not."""
    size = " x ".join(f"{side * 2000:.0f}" for side in attached.shape.half_size[:2])
    collisions = [low.first_collision(goal) for goal in goals]
    if None in collisions:
        message = f"There is no clear way to bring the object ({size} mm) down to {describe(spot)}"
        hindrance = _hindrance(scene, attached, low, goals[collisions.index(None)])
        return CannotDo(Code.COLLISION, f"{message}{hindrance}. Choose a more open spot.")
    if (of_the_robot := next((each for each in collisions if each and each.part != HELD), None)) is not None:
        where = f"The object ({size} mm) fits at {describe(spot)}, but as it is gripped,"
        advice = "Choose a more open spot, grasp it from another direction, or let it fall with `drop`."
    else:
        where = f"The object ({size} mm) does not fit at {describe(spot)}, however it is turned:"
        advice = "Choose a spot with more room. To let it fall into a tight container, give `drop`."
    collision = of_the_robot or collisions[0]
    assert collision is not None
    return (CannotDo if of_the_robot else ObjectDoesNotFit)(collision.code, f"{where} {collision.cause}. {advice}")


def _hindrance(scene: PlanningScene, attached: AttachedObject, low: CollisionChecker, goal: Array) -> str:
    """What the opening fingers or the way down would meet, at joints that are clear themselves."""
    opened = low.with_hand(scene.volume([attached.width, attached.width + PLACING.releases[-1]], low.start))
    if (collision := opened.first_collision(goal)) is not None:
        return f": as the fingers open, {collision.cause}"
    pose = scene.kinematics.pose(goal)
    for rise in (PLACING.hovers[0], -PLACING.leeways[-1]):
        way, cut_short = straight_prefix(scene.kinematics, goal, shifted(pose, rise * UP))
        if cut_short and rise < 0:
            return f": {cause_of(cut_short)}"
        if (collision := (opened if rise > 0 else scene.checker().touching()).first_collision(way)) is not None:
            return f": on the way down, {collision.cause}"
    return ": the arm finds no path to above it"


def _descents(
    scene: PlanningScene,
    attached: AttachedObject,
    goals: Sequence[Array],
    low: CollisionChecker,
    carrying: CollisionChecker,
) -> Iterator[tuple[Array, float]]:
    """Clear ways down, each with how far the fingers can open there. The roomiest come first."""
    widths = dict.fromkeys((attached.free_width, attached.width))  # it may not be as soft as it seemed

    def among(goals: Sequence[Array], unchecked: tuple[str, ...]) -> Iterator[tuple[Array, float]]:
        for width, leeway, release in product(widths, PLACING.leeways, PLACING.releases):
            opening = min(width + release, scene.gripper.max_width)
            opened = low.with_hand(scene.volume([attached.width, opening], low.start)).allowing(unchecked)
            descents = (_descent(scene, opened, carrying, goal, leeway) for goal in goals)
            yield from ((descent, opening) for descent in descents if descent is not None)

    yield from among(goals, ())
    # Its box has corners where a round or flared object has none, as a bowl on a plate shows.
    outline, obstacles = _outline(scene, attached), KDTree(low.seen)
    fits = (_fits(transform(pose, outline), obstacles) for pose in scene.kinematics.pose(goals))
    yield from among(list(islice(compress(goals, fits), PLACING.snug_goals)), (HELD,))


def _fits(outline: Array, obstacles: KDTree) -> bool:
    """Whether an object can come straight down until its points are these, in base_link."""
    rises = np.arange(0, PLACING.hovers[0], 2 * PLACING.snug)[:, None, None] * UP
    swept = (outline + rises).reshape(-1, 3)
    if obstacles.query(swept, distance_upper_bound=PLACING.snug)[0].min() <= PLACING.snug:
        return False
    # A side that no camera has seen has no points, and something could pass through it untouched.
    low = swept.min(0) + PLACING.groove * UP  # what reaches no higher may be the support's own ribs
    near = obstacles.data[((obstacles.data > low) & (obstacles.data < swept.max(0))).all(1)]
    if len(near) == 0:
        return True
    faces = ConvexHull(swept, qhull_options="QJ").equations
    return not ((near @ faces[:, :3].T + faces[:, 3]) < 0).all(1).any()


def _outline(scene: PlanningScene, attached: AttachedObject) -> Array:
    """In the tool frame: its seen points, and the sides that may hang unseen below them."""
    tool = scene.state.tcp_pose()
    points = attached.cloud.thinned(PLACING.snug).moved(tool).points
    hidden = scene.world.skirt(points, PLACING.snug, (tool @ attached.base)[2, 3] + PLACING.rounded_foot)
    return transform(invert(tool), np.vstack([points, hidden]))


def _descent(
    scene: PlanningScene, near: CollisionChecker, far: CollisionChecker, goal: Array, leeway: float
) -> Array | None:
    """The straight way down that ends where the search for contact begins."""
    if not near.is_clear(goal):
        return None
    pose = scene.kinematics.pose(goal)
    below, cut_short = straight_prefix(scene.kinematics, goal, shifted(pose, -leeway * UP))
    if cut_short or not far.touching().is_clear(below):
        return None
    rising = straight_prefix(scene.kinematics, goal, shifted(pose, PLACING.hovers[0] * UP))[0]
    heights = scene.kinematics.pose(rising)[:, 2, 3] - pose[2, 3] + ABOVE_SPOT
    for hover in PLACING.hovers:
        way = rising[(heights >= PLACING.search_from) & (heights <= hover + 0.003)]
        if len(way) > 1 and near.is_clear(way) and far.is_clear(way[-1]):
            return way[::-1]
    return None


def aim(
    executor: Executor, scene: PlanningScene, spot: Array, stance: Stance, landing: Landing
) -> tuple[AttachedObject, Landing]:
    """An object that is settling, or is held from the side and so sags, is measured again above the spot."""
    assert scene.attached is not None
    attached = stood(scene.attached, stance.up)
    is_long = attached.shape.half_size[:2].max() > PLACING.long / 2
    if not attached.confirmed or not (
        (attached.settling and is_long) or -attached.base[2, 2] < np.cos(PLACING.sideways)
    ):
        return attached, landing
    executor.enter("carry")
    travel(executor, scene, landing.to_hover)
    known = scene.world.cloud.points
    attached = stood(measure_again(scene, scene.attached, squared=stance.yaw is not None), stance.up)
    _forget_fringe_below(scene, attached, known)
    try:
        return attached, plan_landing(scene, attached, spot, stance)
    except CannotDo:  # it may land a little off, which the look after its release will tell
        if not scene.checker(support=spot[2]).is_clear(landing.descent):
            raise
        return attached, replace(landing, path=landing.descent)


def _forget_fringe_below(scene: PlanningScene, attached: AttachedObject, known: Array) -> None:
    """Points that appear under an object as it arrives over a spot that was clear are its own flying pixels."""
    points, base = scene.world.cloud.points, (scene.state.tcp_pose() @ attached.base)[:3, 3]
    radius = norm(attached.shape.half_size) + HOLDING.fringe
    below = (np.linalg.norm(points[:, :2] - base[:2], axis=1) < radius) & (points[:, 2] < base[2] + HOLDING.fringe)
    below[below] = np.isinf(KDTree(known).query(points[below], distance_upper_bound=HOLDING.fringe)[0])
    scene.world.forget(below)
