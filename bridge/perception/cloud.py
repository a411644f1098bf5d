"""Coloured points, each with the distance by which it may be off."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bridge.compiled import kernel
from bridge.geometry import Array, transform
from bridge.motion.cells import cell_keys, stable_order
from bridge.motion.kernel_aids import plain

COLUMN = 0.005
MAX_CELLS = 2**22  # of a grid that is held whole


def voxel_keys(points: Array, size: float) -> Array:
    """One integer for each cube of this size, for two or three coordinates within 500 m of the origin."""
    index = np.floor(points / size).astype(np.int64) + 2**19
    return index @ (2**40, 2**20, 1)[: points.shape[1]]


def column_tops(points: Array, width: float = COLUMN) -> Array:
    """The index of the highest point in each vertical column."""
    columns, count = _cells(points, (width, width, np.inf))
    tops = highest_in(columns, count, points[:, 2])
    return tops[tops >= 0]


def highest_in(columns: Array, count: int, heights: Array) -> Array:
    """For each of so many numbered columns, the index of the first of its highest points, or -1 if it has none."""
    highest, tops = np.full(count, -np.inf), np.full(count, -1)
    np.maximum.at(highest, columns, heights)
    rows = np.flatnonzero(heights == highest.take(columns))[::-1]
    tops[columns[rows]] = rows
    return tops


def crowding(points: Array, size: float, origin: float) -> Array:
    """For each point, how many share its cube of this size, itself included."""
    cubes, count = _cells(points, size, origin)
    counts = np.zeros(count, np.int16)
    np.add.at(counts, cubes, np.int16(1))
    return counts.take(cubes)


def _cells(points: Array, size: ArrayLike, origin: float = 0.0) -> tuple[Array, int]:
    """Each point's cell, and the number of cells. Those of a vast grid are numbered without the empty ones."""
    keys, shape = cell_keys(points, size, origin)
    if (count := math.prod(shape.tolist())) > MAX_CELLS:
        return np.unique(keys, return_inverse=True)[1], len(keys)
    return keys, count


@kernel
def _merge_voxels(
    points: Array, colours: Array, tolerances: Array, keys: Array, order: Array, out: tuple[Array, Array, Array]
) -> int:
    """Fills in a mean for each run of like keys, and returns how many there are."""
    count, total, tolerance, x, y, z, red, green, blue = 0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    for place in range(len(order)):
        row = order[place]
        exactness = 1 / tolerances[row]
        weight = exactness * exactness
        total, tolerance = total + weight, tolerance + exactness
        x, y, z = x + weight * points[row, 0], y + weight * points[row, 1], z + weight * points[row, 2]
        red, green, blue = (
            red + weight * colours[row, 0],
            green + weight * colours[row, 1],
            blue + weight * colours[row, 2],
        )
        if place + 1 == len(order) or keys[order[place + 1]] != keys[row]:
            share = 1 / total
            out[0][count, 0], out[0][count, 1], out[0][count, 2] = x * share, y * share, z * share
            out[1][count, 0], out[1][count, 1], out[1][count, 2] = red * share, green * share, blue * share
            out[2][count] = tolerance * share
            count += 1
            total = tolerance = x = y = z = red = green = blue = 0.0
    return count


@dataclass(frozen=True)
class Cloud:
    points: Array
    colours: Array
    tolerances: Array

    @staticmethod
    def join(clouds: Sequence["Cloud"]) -> "Cloud":
        return Cloud(
            np.concatenate([np.empty((0, 3)), *(cloud.points for cloud in clouds)]),
            np.concatenate([np.empty((0, 3)), *(cloud.colours for cloud in clouds)]),
            np.concatenate([np.empty(0), *(cloud.tolerances for cloud in clouds)]),
        )

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, selection: Array) -> "Cloud":
        # `take` is several times as fast as indexing rows
        rows = np.arange(len(self))[selection]
        return Cloud(self.points.take(rows, 0), self.colours.take(rows, 0), self.tolerances[rows])

    def moved(self, pose: Array) -> "Cloud":
        return Cloud(transform(pose, self.points), self.colours, self.tolerances)

    def thinned(self, size: float) -> "Cloud":
        """One point a voxel: the mean, weighted towards the more exact points."""
        points, colours, tolerances = (plain(part) for part in (self.points, self.colours, self.tolerances))
        keys, means = (
            cell_keys(points, size)[0],
            (np.empty_like(points), np.empty_like(colours), np.empty_like(tolerances)),
        )
        # In the order of space, whichever camera came first.
        count = _merge_voxels(points, colours, tolerances, keys, stable_order(keys), means)
        return Cloud(*(part[:count] for part in means))
