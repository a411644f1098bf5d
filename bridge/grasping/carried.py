"""Which points came along when the hand lifted.

One look before the lift can join two objects that touch, or miss a part behind another. A look after it
settles both: what came along has left its old place, and what did not is missing from its new one.
"""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from bridge.config import Table
from bridge.geometry import Array
from bridge.grasping.attached import outline_middle
from bridge.perception.cloud import Cloud, column_tops
from bridge.perception.segmentation import FEWEST_POINTS, LOW, cluster_sizes, clusters
from bridge.perception.thin_parts import SPACING, TableColours
from bridge.perception.view import View, sight

BESIDE = 0.1
VOTERS = 9
HIDDEN_JOIN = 0.05  # metres of an object that the hand may hide between two parts of it
HANDLE = 18  # points that may be all that depth shows of one
HEARSAY = 0.05  # metres: how far a hidden point takes its answer from points that can be seen
MISJUDGED = 0.005  # metres below its guessed base at which seeing an object disproves the guess
BENEATH = 0.04  # metres under an object that hide the air there from a camera above
FRINGE = 0.008  # metres round what depth shows, in which colour tells only of a low edge
LONG = 0.03  # metres; a shorter object has no thin part that matters
TRAILING_LINK, TRAILING_REACH = 0.008, 0.25  # metres


def came_along(views: Sequence[View], before: Cloud, after: Array, expected: Array, floor: float) -> Array:
    """For each point of `before`, which would be at `after` had it come along. `expected` is the first guess."""
    slack = np.minimum(before.tolerances, 0.002)
    left = sight(views, before.points, slack)[1]
    remains = np.any([_sees_above_floor(view, before.points, floor) for view in views], axis=0) & ~left
    arrived, missing = sight(views, after, slack)
    # A surface at the old place proves nothing if it may be the floor, or the lifted object's lower part.
    telling = before.points[:, 2] > floor + 2 * before.tolerances
    telling &= KDTree(after[expected]).query(before.points, distance_upper_bound=0.012)[0] > 0.01
    beside = KDTree(after[expected, :2]).query(before.points[:, :2], distance_upper_bound=0.012)[0]
    base = floor + np.median((after - before.points)[expected, 2])
    telling &= (beside > 0.01) | (before.points[:, 2] < base - 0.01)  # that lower part may never have been seen
    stayed = ~left & (missing | (telling & remains))
    moved = ~missing & (left | (expected & arrived & ~stayed))
    decided = moved | stayed
    if decided.sum() < VOTERS:
        return expected
    distances, nearest = KDTree(before.points[decided]).query(before.points, VOTERS)
    votes = moved[decided][nearest].mean(1) > 0.5
    return np.where(expected, votes | (distances[:, -1] > HEARSAY), votes & (distances[:, -1] < HEARSAY / 3))


def _sees_above_floor(view: View, points: Array, floor: float) -> Array:
    """A surface at each point, which this view can tell from the floor: a far camera cannot, for a pen's top."""
    tolerance = view.tolerance(np.linalg.norm(points - view.eye, axis=1))
    return view.sees_surface_at(points) & (points[:, 2] - floor > 1.5 * tolerance)


def thin_parts_taken(taken: Cloud, table: Table, before: Sequence[View], now: Sequence[View]) -> Cloud:
    """Where parts of a lifted object lay that depth missed: they adjoined its points, and now the table shows there."""
    points, middle = taken.points, taken.points.mean(0)
    if (height := points[:, 2].max() - table.height_at(*middle[:2])) > LOW or np.ptp(
        points[:, :2], axis=0
    ).max() < LONG:
        return Cloud.join([])
    shapes = TableColours(before, table, middle).low_shapes()
    shapes = shapes[column_tops(shapes.points * (1, 1, -1), SPACING)]
    tops = points[column_tops(points)]
    gaps, nearest = KDTree(tops[:, :2]).query(shapes.points[:, :2])
    is_rim = (gaps <= FRINGE) & (tops[nearest, 2] - shapes.points[:, 2] < 2 * FRINGE)
    if (has_gone := (gaps > FRINGE) | (is_rim & (gaps > SPACING))).any():
        has_gone[has_gone] = TableColours(now, table, middle).shows_table(shapes.points[has_gone])
    rim, shapes, gaps = shapes[has_gone & is_rim], shapes[has_gone & ~is_rim], gaps[has_gone & ~is_rim]
    labels = clusters(shapes.points * (1, 1, 0), FRINGE)
    # Close by, the object itself hides the table from every camera.
    adjoins, reaches_out = (np.isin(labels, labels[each]) for each in (gaps < 2 * FRINGE, gaps > FRINGE + height))
    return Cloud.join([rim, shapes[adjoins & reaches_out & (labels >= 0)]])


def trail_of(held: Array, seen: Cloud, level: float) -> Cloud:
    """The other surfaces that join a lifted object's points, if they lead below a height. It may still rest on them."""
    seen = seen[np.linalg.norm(seen.points[:, :2] - held[:, :2].mean(0), axis=1) < TRAILING_REACH]
    is_other = np.isinf(KDTree(held).query(seen.points, distance_upper_bound=TRAILING_LINK / 2)[0])
    if (is_low := is_other & (seen.points[:, 2] < level)).sum() >= FEWEST_POINTS:
        labels = clusters(seen.points, TRAILING_LINK)
        is_other &= np.isin(labels, labels[~is_other & (labels >= 0)])
    return seen[is_other & ((is_other & is_low).sum() >= FEWEST_POINTS)]


def joined_to(points: Array, chosen: Array) -> Array:
    """Which points are on one surface with the chosen ones."""
    labels = clusters(points, TRAILING_LINK)
    return chosen | np.isin(labels, labels[chosen & (labels >= 0)])


def as_now_seen(
    carried: Cloud, seen: Cloud, views: Sequence[View], earlier: Sequence[View], guessed: bool = False
) -> Cloud:
    """Drop what is not there after all, and add what now hangs beside it where there was only air.

    A shape that was `guessed` also takes in what adjoins it where the earlier views were blocked.
    """
    gaps = KDTree(carried.points).query(seen.points, distance_upper_bound=BESIDE)[0]
    seen, gaps = seen[gaps < BESIDE], gaps[gaps < BESIDE]
    new = np.any([view.sees_through(seen.points, seen.tolerances) for view in earlier[-4:]], axis=0) | (gaps < 0.003)
    if guessed:
        new |= ~sight(earlier, seen.points)[0]
    others = seen.points[~new & (gaps > 0.02)]
    standing = KDTree(others[sight(earlier, others)[0]])
    seen, gaps = seen[new], gaps[new]
    labels = clusters(seen.points, 0.01)
    joined = np.isin(labels, labels[(gaps < 0.02) & (labels >= 0)]) & (cluster_sizes(labels) > 10)
    # What is apart from it, and adjoins a surface that has stayed, is a neighbour that has risen, as on a sprung pan.
    adjoins = np.isfinite(standing.query(seen.points, distance_upper_bound=TRAILING_LINK)[0])
    is_apart = np.bincount(labels + 1, adjoins)[labels + 1] >= FEWEST_POINTS
    is_near = np.isin(labels, labels[(gaps < HIDDEN_JOIN) & (labels >= 0)]) & (cluster_sizes(labels) >= HANDLE)
    joined |= is_near & ~is_apart
    gone = np.any([view.sees_through(carried.points) for view in views], axis=0)
    cloud = Cloud.join([carried[~gone], seen[joined]])
    if len(cloud) < 8:
        return carried
    # A few stray points would stretch its outline, and so shift where it is set down.
    cloud = cloud.thinned(0.003)
    labels = clusters(cloud.points, 0.016)  # a long link, to keep a half-seen handle
    sizes = cluster_sizes(labels)
    from_body = KDTree(cloud.points[sizes == sizes.max()]).query(cloud.points, distance_upper_bound=HIDDEN_JOIN)[0]
    return cloud[(sizes >= min(0.04 * sizes.max(), HANDLE)) & np.isin(labels, labels[from_body < HIDDEN_JOIN])]


def underside(cloud: Cloud, guess: float, views: Sequence[View], deepest: float | None = None) -> float:
    """The height of a lifted object's base: the guess, unless it is seen to reach lower or air is seen above that.

    If it does reach lower, what it seemed to stand on was part of it. It then ends at seen air, or at `deepest`.
    """
    lowest = float(np.quantile(cloud.points[:, 2], 0.01))
    if deepest is not None and deepest < lowest < guess - MISJUDGED:
        air = _highest_air(cloud, deepest - BENEATH, lowest, views)
        return deepest if air is None else max(air, deepest)
    air = _highest_air(cloud, guess, lowest, views)
    return min(guess, lowest) if air is None else air


def _highest_air(cloud: Cloud, low: float, high: float, views: Sequence[View]) -> float | None:
    heights = np.arange(low, high - 0.002, 0.002)
    column = np.column_stack([np.tile(outline_middle(cloud.points), (len(heights), 1)), heights])
    air = sight(views, column, np.full(len(heights), 0.001))[1]
    return float(heights[air].max()) if air.any() else None
