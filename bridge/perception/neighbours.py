"""Which points lie within a short distance of each other. On a grid, which for that is many times as fast as a tree."""

import numpy as np

from bridge.compiled import kernel
from bridge.geometry import Array
from bridge.motion.cells import cell_keys, stable_order


def nearest_within(points: Array, others: Array, reach: float) -> Array:
    """For each point (N x 3), the index of the nearest of the others, or -1 if none is nearer than `reach`."""
    nearest = np.full(len(points), -1)
    if len(points) and len(others):
        keys, shape = cell_keys(np.vstack([points, others]), reach)
        (ours, order), (theirs, their_order) = (
            _sorted(points, keys[: len(points)]),
            _sorted(others, keys[len(points) :]),
        )
        _find_nearest(*ours, *theirs, _columns(shape), np.zeros(9, np.int64), float(reach), nearest)
        nearest[order] = np.where(nearest < 0, -1, their_order[nearest])
    return nearest


def connected(points: Array, link: float, traits: Array | None = None, unlike: float = np.inf) -> Array:
    """A label for each point (N x 3 or N x 2), shared by those that steps of at most `link` join. They count from 0.

    A step between two points whose `traits` (N x K) are `unlike` or more apart does not count.
    """
    points = points if points.shape[1] == 3 else np.column_stack([points, np.zeros(len(points))])
    keys, shape = cell_keys(points, link)
    ours, order = _sorted(points, keys)
    traits = np.empty((len(points), 0)) if traits is None else traits.take(order, 0)
    roots, firsts = np.arange(len(points)), np.full(len(points), len(points))
    _join(*ours, traits, _columns(shape)[4:], np.zeros(5, np.int64), float(link), float(unlike), roots)
    np.minimum.at(firsts, roots, order)
    labels, is_first = np.empty_like(order), np.zeros(len(points), bool)
    labels[order] = firsts[roots]
    is_first[labels] = True
    return (np.cumsum(is_first) - 1)[labels]


def _sorted(points: Array, keys: Array) -> tuple[tuple[Array, Array], Array]:
    order = stable_order(keys)
    return (np.asarray(points, float).take(order, 0), keys[order]), order


def _columns(shape: Array) -> Array:
    """From a cell's key to those of the nine cells round it at its height, in rising order."""
    return np.array([(x * shape[1] + y) * shape[2] for x in (-1, 0, 1) for y in (-1, 0, 1)])


@kernel
def _find_nearest(
    points: Array,
    keys: Array,
    others: Array,
    their_keys: Array,
    columns: Array,
    starts: Array,
    reach: float,
    out: Array,
) -> None:
    """Both sets are sorted by key, so where each neighbouring column `starts` among the others only ever moves on."""
    for point in range(len(points)):
        least = reach * reach
        for column in range(len(columns)):
            level, other = keys[point] + columns[column], starts[column]
            while other < len(others) and their_keys[other] < level - 1:
                other += 1
            starts[column] = other
            while other < len(others) and their_keys[other] <= level + 1:
                x, y = points[point, 0] - others[other, 0], points[point, 1] - others[other, 1]
                z = points[point, 2] - others[other, 2]
                if x * x + y * y + z * z < least:
                    least, out[point] = x * x + y * y + z * z, other
                other += 1


@kernel
def _join(
    points: Array, keys: Array, traits: Array, columns: Array, starts: Array, link: float, unlike: float, roots: Array
) -> None:
    """Union-find, over the pairs that `_find_nearest`'s walk meets. A root is the first point of its set."""
    for point in range(len(points)):
        root = point
        while roots[root] != root:
            roots[root] = root = roots[roots[root]]
        for column in range(len(columns)):
            level, other = keys[point] + columns[column], starts[column]
            while other < len(points) and (other <= point or keys[other] < level - 1):
                other += 1
            starts[column] = other
            for other in range(starts[column], len(points)):
                if keys[other] > level + 1:
                    break
                if roots[other] == root:
                    continue
                x, y = points[point, 0] - points[other, 0], points[point, 1] - points[other, 1]
                z, difference = points[point, 2] - points[other, 2], 0.0
                if x * x + y * y + z * z <= link * link:
                    for trait in range(traits.shape[1]):
                        apart = traits[point, trait] - traits[other, trait]
                        difference += apart * apart
                    if difference < unlike * unlike:
                        theirs = other
                        while roots[theirs] != theirs:
                            roots[theirs] = theirs = roots[roots[theirs]]
                        roots[root] = roots[theirs] = roots[other] = root = min(root, theirs)
    for point in range(len(points)):
        roots[point] = roots[roots[point]]
