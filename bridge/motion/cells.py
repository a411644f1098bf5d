"""Sorting points into the cells of a grid."""

import numpy as np
from numpy.typing import ArrayLike

from bridge.compiled import inlined, kernel
from bridge.geometry import Array
from bridge.motion.kernel_aids import least, most, plain

OCTREE_BITS = 13  # along each axis; cells that lie further out are merged with the last
_LAST_CELL = 2**OCTREE_BITS - 1


def cell_keys(points: Array, size: ArrayLike, origin: ArrayLike = 0.0, z_order: bool = False) -> tuple[Array, Array]:
    """The number of each point's cell, and how many cells the grid has along each axis.

    Points are N x 3. `size` and `origin` are in their unit, for all axes or for each. The grid has an empty cell on
    every side, and is numbered as a C array is, or along the Z-order curve.
    """
    frame = np.empty((2, 3))
    frame[0], frame[1] = origin, size
    keys, shape = np.empty(len(points), np.int64), np.ones(3, np.int64)
    if len(points):
        scratch, flat = np.empty((3, len(keys)), np.int32), plain(points).reshape(3 * len(keys))
        _number_cells(flat, tuple(frame.ravel().tolist()), z_order, scratch, keys, shape)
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


@inlined
def _spread(cell: int) -> int:
    """With two zeros between its bits."""
    cell = least(cell, _LAST_CELL)
    cell = (cell | cell << 16) & 0xFF0000FF
    cell = (cell | cell << 8) & 0xF00F00F00F
    cell = (cell | cell << 4) & 0xC30C30C30C3
    return (cell | cell << 2) & 0x249249249249


@kernel
def _number_cells(
    points: Array, frame: tuple[float, ...], z_order: bool, cells: Array, keys: Array, shape: Array
) -> None:
    """`points` are flattened and `cells` is scratch, 3 x N, so that each loop becomes vector instructions."""
    for point in range(len(keys)):
        cells[0, point] = np.int32(np.floor((points[3 * point] - frame[0]) / frame[3]))
        cells[1, point] = np.int32(np.floor((points[3 * point + 1] - frame[1]) / frame[4]))
        cells[2, point] = np.int32(np.floor((points[3 * point + 2] - frame[2]) / frame[5]))
    for axis in range(3):
        low = high = cells[axis, 0]
        for point in range(len(keys)):
            low, high = least(cells[axis, point], low), most(cells[axis, point], high)
        for point in range(len(keys)):
            cells[axis, point] -= low - 1
        shape[axis] = high + 3 - low
    depth, height = shape[1], shape[2]
    for point in range(len(keys) if z_order else 0):
        keys[point] = _spread(cells[0, point]) << 2 | _spread(cells[1, point]) << 1 | _spread(cells[2, point])
    for point in range(0 if z_order else len(keys)):
        keys[point] = (cells[0, point] * depth + cells[1, point]) * height + cells[2, point]
