"""Points in an octree of bounding spheres, which is how the distance queries take what the cameras have seen."""

import math
from typing import NamedTuple

import numpy as np

from bridge.compiled import kernel
from bridge.geometry import Array
from bridge.motion.cells import cell_keys, stable_order

LEAF = 0.0125  # metres


class Octree(NamedTuple):
    """Nodes are in depth-first order, so a search needs no stack, and each node's points lie together."""

    points: Array
    spheres: Array  # centre and radius
    after: Array  # the first node that is not below this one
    first_point: Array  # of each node, and last the number of points


def make_octree(points: Array) -> tuple[Octree, Array]:
    """The octree of points (N x 3, metres), and for each of its points the index that it had."""
    keys = cell_keys(points, LEAF, z_order=True)[0]
    order = stable_order(keys)
    points, levels = np.asarray(points, float).take(order, 0), math.ceil(int(keys.max(initial=0)).bit_length() / 3) + 1
    room = levels * len(points) + 1  # most of it is never touched
    spheres, (after, first_point) = np.empty((room, 4)), np.empty((2, room), np.int64)
    boxes, opened = np.zeros((levels + 1, 6)), np.empty(levels, np.int64)
    count = _build(points, keys[order], boxes, opened, spheres, after, first_point)
    return Octree(points, spheres[:count].copy(), after[:count].copy(), first_point[: count + 1].copy()), order


def subset(tree: Octree, kept: Array) -> Octree:
    """The octree of the points that a mask keeps."""
    rows = np.flatnonzero(kept)
    return tree._replace(points=tree.points.take(rows, 0), first_point=np.searchsorted(rows, tree.first_point))


@kernel
def _build(
    points: Array, keys: Array, boxes: Array, opened: Array, spheres: Array, after: Array, first_point: Array
) -> int:
    """Returns the number of nodes. Each level, from the leaves up, has one node open, and a box round its points."""
    count = 0
    for point in range(len(points) + 1):
        ended = len(opened)  # the levels whose nodes end before this point
        if 0 < point < len(points):
            ended = 0
            while (keys[point] ^ keys[point - 1]) >> 3 * ended:
                ended += 1
        for level in range(ended if point else 0):
            node, squared = opened[level], 0.0
            for axis in range(3):
                low, high = boxes[level, axis], boxes[level, 3 + axis]
                spheres[node, axis] = (low + high) / 2
                squared += (high - low) * (high - low)
                boxes[level + 1, axis] = min(boxes[level + 1, axis], low)
                boxes[level + 1, 3 + axis] = max(boxes[level + 1, 3 + axis], high)
            spheres[node, 3], after[node] = math.sqrt(squared) / 2, count
        if point == len(points):
            break
        for level in range(ended - 1, -1, -1):
            opened[level], first_point[count] = count, point
            count += 1
            for axis in range(3):
                boxes[level, axis] = boxes[level, 3 + axis] = points[point, axis]
        for axis in range(3):
            boxes[0, axis] = min(boxes[0, axis], points[point, axis])
            boxes[0, 3 + axis] = max(boxes[0, 3 + axis], points[point, axis])
    first_point[count] = len(points)
    return count
