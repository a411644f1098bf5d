"""Setting the held object down: finding room for it, and landing it by touch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress, islice, product

import numpy as np
from scipy.spatial import KDTree

from bridge.errors import CannotDo
from bridge.gate.context import ToolContext
from bridge.geometry import UP, Array, describe, invert, make_pose, norm, rotation_about, shifted, transform
from bridge.grasping.attached import AttachedObject
from bridge.motion.blending import blend
from bridge.motion.collision import CollisionChecker
from bridge.motion.goals import require_reachable, solutions, turned_towards
from bridge.motion.shapes import HELD, MAX_WIDTH
from bridge.motion.straight import straight_prefix
from bridge.motion.timing import SpeedZone
from bridge.perception.world import THIN
from bridge.steps.carrying import measure_again
from bridge.steps.moving import Move, timed, travel

TURNS = np.radians([0, *(sign * angle for angle in range(15, 180, 15) for sign in (1, -1)), 180])
HOVERS = (0.06, 0.025, 0.012)
SEARCH_FROM, SEARCH_TO = 0.007, 0.025  # metres above and below the expected landing
LEEWAYS = (0.005, 0.0025)  # how far down that search must have room to go, or it could end in the air
LANDING_SPEED = 0.035
DESCENT = SpeedZone(length=0.012, speed=0.15)
MAX_SEARCHES, MAX_SNUG_GOALS = 3, 8
SNUG = 0.004  # metres between the object's own points and others, where its box does not fit
ROUNDED_FOOT = 0.012  # metres above its base, below which a side that no camera sees may turn inwards
LONG = 0.09  # metres: a small turn in the fingers hardly moves the middle of a shorter thing
SIDEWAYS = np.radians(15)  # between the fingers and the object's vertical
RELEASES = (0.016, 0.008, 0.004)  # how much wider than the object the fingers open, if there is room


@dataclass(frozen=True)
class Landing:
    path: Array  # to just above the spot
    to_hover: Array  # the same in two parts, for a stop between them
    descent: Array
    opening: float


def surface_below(context: ToolContext, position: Array) -> Array:
    """The spot on the first surface at or below a position."""
    table = context.config.table.height_at(*position[:2])
    if position[2] < table - 0.005:
        raise CannotDo("out_of_bounds", f"{describe(position)} is under the table. Give a spot on or above a surface.")
    world = context.fuse()
    offsets = world.cloud.points - position
    column = world.cloud.points[(np.linalg.norm(offsets[:, :2], axis=1) < 0.008) & (offsets[:, 2] < 0.008), 2]
    top = float(np.median(column[column > column.max() - 0.006])) if len(column) >= 3 else table
    if top < table + THIN:
        top = world.ground_height(position[:2] + np.mgrid[-0.012:0.012:7j, -0.012:0.012:7j].reshape(2, -1).T)
    tops = [box.centre[2] + box.size[2] / 2 for box in context.config.fixtures if box.covers(*position[:2])]
    return np.array([*position[:2], max([top, *(z for z in tops if z < position[2] + 0.008)])])


def plan_landing(context: ToolContext, held: AttachedObject, spot: Array) -> Landing:
    """With the object upright, and turned about the vertical no more than it takes to fit."""
    start = context.joints()
    upright = turned_towards((context.tool_pose() @ held.base)[:3, :3], UP)
    poses = [make_pose(rotation_about(UP, turn) @ upright, spot + 0.002 * UP) @ invert(held.base) for turn in TURNS]
    found = [solutions(context.kinematics, pose, start, either_jaw=False) for pose in poses]
    goals = [choices[rank] for rank in (0, 1) for choices in found if rank < len(choices)]
    if not goals:
        require_reachable(context.config, context.kinematics, poses[0], start)
    carrying, low = context.checker(), context.checker(floor=spot[2])
    for descent, opening in islice(_descents(context, held, goals, low, carrying), MAX_SEARCHES):
        try:
            way = context.plan(carrying, [descent[0]])
        except CannotDo:
            continue
        path = blend([way, descent], carrying.travelling(start, descent[-1]), most=0.12)
        return Landing(path, way, descent, opening)
    size = " x ".join(f"{side * 2000:.0f}" for side in held.shape.half_size[:2])
    try:
        low.require_clear(goals[0], "There")
    except CannotDo as error:
        cause = str(error).split(", with the tool")[0]
        raise CannotDo(
            error.code,
            f"The object ({size} mm) does not fit at {describe(spot)}, however it is turned. "
            f"{cause}. Choose a spot with more room. To drop it into a tight container, move above that and open the "
            "gripper.",
        ) from error
    raise CannotDo(
        "collision",
        f"There is no clear way to bring the object ({size} mm) down to {describe(spot)}. Choose a more open spot.",
    )


def _descents(
    context: ToolContext,
    held: AttachedObject,
    goals: Sequence[Array],
    low: CollisionChecker,
    carrying: CollisionChecker,
) -> Iterator[tuple[Array, float]]:
    """Clear ways down, each with how far the fingers can open there. The roomiest come first."""

    def among(goals: Sequence[Array], unchecked: tuple[str, ...]) -> Iterator[tuple[Array, float]]:
        for leeway, release in product(LEEWAYS, RELEASES):
            opening = min(held.width + release, MAX_WIDTH)
            opened = low.with_hand(context.volume([held.width, opening], low.start)).allowing(unchecked)
            descents = (_descent(context, opened, carrying, goal, leeway) for goal in goals)
            yield from ((descent, opening) for descent in descents if descent is not None)

    yield from among(goals, ())
    # Its box has corners where a round or flared thing has none, as a bowl on a plate shows.
    outline, obstacles = _outline(context, held), KDTree(low.seen)
    rises = np.arange(0, HOVERS[0], 2 * SNUG)[:, None, None] * UP
    swept = ((transform(pose, outline) + rises).reshape(-1, 3) for pose in context.kinematics.pose(goals))
    fits = (obstacles.query(points, distance_upper_bound=SNUG)[0].min() > SNUG for points in swept)
    yield from among(list(islice(compress(goals, fits), MAX_SNUG_GOALS)), (HELD,))


def _outline(context: ToolContext, held: AttachedObject) -> Array:
    """In the tool frame: its seen points, and the sides that may hang unseen below them."""
    tool = context.tool_pose()
    points = held.cloud.thinned(SNUG).moved(tool).points
    hidden = context.fuse().skirt(points, SNUG, (tool @ held.base)[2, 3] + ROUNDED_FOOT)
    return transform(invert(tool), np.vstack([points, hidden]))


def _descent(
    context: ToolContext, near: CollisionChecker, far: CollisionChecker, goal: Array, leeway: float
) -> Array | None:
    """The straight way down that ends where the search for contact begins."""
    if not near.is_clear(goal):
        return None
    pose = context.kinematics.pose(goal)
    if not far.touching().is_clear(straight_prefix(context.kinematics, goal, shifted(pose, -leeway * UP))[0]):
        return None
    rising = straight_prefix(context.kinematics, goal, shifted(pose, HOVERS[0] * UP))[0]
    heights = context.kinematics.pose(rising)[:, 2, 3] - pose[2, 3] + 0.002
    for hover in HOVERS:
        way = rising[(heights >= SEARCH_FROM) & (heights <= hover + 0.003)]
        if len(way) > 1 and near.is_clear(way) and far.is_clear(way[-1]):
            return way[::-1]
    return None


def aim(context: ToolContext, held: AttachedObject, spot: Array) -> tuple[AttachedObject, Landing]:
    """A thing that is settling, or was taken from the side and so sags, is measured again above the spot."""
    landing = plan_landing(context, held, spot)
    is_long = held.shape.half_size[:2].max() > LONG / 2
    if not held.confirmed or not ((held.settling and is_long) or -held.base[2, 2] < np.cos(SIDEWAYS)):
        return held, landing
    context.call.phase = "carry"
    travel(context, landing.to_hover)
    held = measure_again(context, held)
    try:
        return held, plan_landing(context, held, spot)
    except CannotDo:  # it may land a little off, which the look after its release will tell
        if not context.checker(floor=spot[2]).is_clear(landing.descent):
            raise
        return held, replace(landing, path=landing.descent)


def land(context: ToolContext, held: AttachedObject, landing: Landing) -> None:
    context.call.phase = "carry"
    try:
        Move(timed(context, landing.path, end=DESCENT)).run(context)
    except CannotDo as error:
        # The object reached lower than it seemed to, and has landed early.
        short = context.tool_pose()[:3, 3] - context.kinematics.pose(landing.path[-1])[:3, 3]
        if error.code != "contact" or norm(short[:2]) > 0.002 or short[2] > DESCENT.length:
            raise
        return
    context.call.phase = "land"
    unseen = held.unseen_height
    seen_part = replace(held.shape, pose=shifted(held.shape.pose, unseen * held.base[:3, 2]))
    below = shifted(context.tool_pose(), -(SEARCH_FROM + SEARCH_TO + unseen) * UP)
    path = straight_prefix(context.kinematics, context.joints(), below)[0]
    path = path[: max(1, context.checker(held=seen_part).touching().clear_length(path))]
    touch = 2.5 + 2 * (held.mass if held.mass is not None else 0.5)
    if Move(timed(context, path, tool_speed=LANDING_SPEED), -UP, touch).run(context).ending != "contact":
        travel(context, path[::-1], tool_speed=0.1)
        raise CannotDo(
            "no_contact",
            "The object met no surface as far down as the hand could go, so it is still held. Choose another spot.",
            contact=False,
        )
