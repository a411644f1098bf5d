"""Sorting points into the cells of a grid."""

import math

import numpy as np
from numpy.typing import ArrayLike

from bridge.compiled import kernel
from bridge.geometry import Array
from bridge.motion.kernel_aids import plain

OCTREE_BITS = 13  # along each axis; cells that lie further out are merged with the last


def cell_keys(points: Array, size: ArrayLike, origin: ArrayLike = 0.0, z_order: bool = False) -> tuple[Array, Array]:
    """The number of each point's cell, and how many cells the grid has along each axis.

    Points are N x 3. `size` and `origin` are in their unit, for all axes or for each. The grid has an empty cell on
    every side, and is numbered as a C array is, or along the Z-order curve.
    """
    frame = np.empty((2, 3))
    frame[0], frame[1] = origin, size
    keys, shape = np.empty(len(points), np.int64), np.ones(3, np.int64)
    if len(points):
        _number_cells(plain(points), frame, z_order, keys, shape)
    return keys, shape


def stable_order(keys: Array) -> Array:
    """A stable argsort of integers that are not negative. Plain sorting is vectorised, and several times as fast."""
    bits = len(keys).bit_length()
    if keys.max(initial=0) >> (63 - bits):
        return np.argsort(keys, kind="stable")
    packed = keys << bits
    packed |= np.arange(len(keys))
    packed.sort()
    packed &= (1 << bits) - 1
    return packed


@kernel
def _number_cells(points: Array, frame: Array, z_order: bool, keys: Array, shape: Array) -> None:
    for point in range(len(points)):
        keys[point] = 0
    for axis in range(3):
        origin, size, low, high = frame[0, axis], frame[1, axis], math.inf, -math.inf
        for point in range(len(points)):
            value = points[point, axis]
            low, high = value if value < low else low, value if value > high else high
        first = math.floor((low - origin) / size) - 1
        shape[axis] = count = math.floor((high - origin) / size) + 2 - first
        for point in range(len(points)):
            cell = math.floor((points[point, axis] - origin) / size) - first
            if z_order:  # two zeros go between its bits
                cell = cell if 0 <= cell < 2**OCTREE_BITS else 2**OCTREE_BITS - 1
                cell = (cell | cell << 16) & 0xFF0000FF
                cell = (cell | cell << 8) & 0xF00F00F00F
                cell = (cell | cell << 4) & 0xC30C30C30C3
                keys[point] = keys[point] << 1 | (cell | cell << 2) & 0x249249249249
            else:
                keys[point] = keys[point] * count + cell
