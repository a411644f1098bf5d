"""Coloured points, each with the distance by which it may be off."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bridge.compiled import kernel
from bridge.geometry import Array, transform

COLUMN = 0.005
_SCRAMBLE = 0x1E3779B97F4A7C15  # an odd multiplier that spreads keys over a hash table


def voxel_keys(points: Array, size: float) -> Array:
    """One integer for each cube of this size, for two or three coordinates within 500 m of the origin."""
    index = np.floor(points / size).astype(np.int64) + 2**19
    return index @ (2**40, 2**20, 1)[: points.shape[1]]


def column_tops(points: Array, width: float = COLUMN) -> Array:
    """The index of the highest point in each vertical column."""
    order = np.argsort(-points[:, 2], kind="stable")
    return order[np.unique(voxel_keys(points[order, :2], width), return_index=True)[1]]


@kernel
def voxels_of(points: Array, size: float, offset: float) -> tuple[Array, Array]:
    """For each point the number of its cube, and for each cube its key, as `voxel_keys` has it. Hashes, not sorts."""
    bits = int(np.log2(len(points) + 1)) + 2
    slots, numbers = np.full(2**bits, -1, np.int32), np.empty(len(points), np.int64)
    keys, count = np.empty(len(points), np.int64), 0
    for index in range(len(points)):
        key = 0
        for axis in range(3):
            key = (key << 20) + int(np.floor((points[index, axis] + offset) / size)) + 2**19
        slot = (key * _SCRAMBLE >> (63 - bits)) & (len(slots) - 1)
        while slots[slot] >= 0 and keys[slots[slot]] != key:
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            slots[slot], keys[count] = count, key
            count += 1
        numbers[index] = slots[slot]
    return numbers, keys[:count]


@kernel
def _weighted_means(
    points: Array, colours: Array, tolerances: Array, rows: Array, count: int
) -> tuple[Array, Array, Array]:
    mean_points, mean_colours = np.zeros((count, 3)), np.zeros((count, 3))
    mean_tolerances, totals = np.zeros(count), np.zeros(count)
    for index in range(len(points)):
        totals[rows[index]] += 1 / tolerances[index] ** 2
    for index in range(len(points)):
        row = rows[index]
        weight = 1 / (tolerances[index] ** 2 * totals[row])
        mean_tolerances[row] += weight * tolerances[index]
        for axis in range(3):
            mean_points[row, axis] += weight * points[index, axis]
            mean_colours[row, axis] += weight * colours[index, axis]
    return mean_points, mean_colours, mean_tolerances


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
        rows = np.arange(len(self))[selection]  # `take` is several times as fast as indexing rows
        return Cloud(self.points.take(rows, 0), self.colours.take(rows, 0), self.tolerances[rows])

    def moved(self, pose: Array) -> "Cloud":
        return Cloud(transform(pose, self.points), self.colours, self.tolerances)

    def thinned(self, size: float) -> "Cloud":
        """One point a voxel: the mean, weighted towards the more exact points."""
        points, colours, tolerances = (
            np.ascontiguousarray(part, float) for part in (self.points, self.colours, self.tolerances)
        )
        voxels, keys = voxels_of(points, size, 0.0)
        ranks = np.empty_like(keys)
        ranks[np.argsort(keys)] = np.arange(len(keys))  # in the order of space, whichever camera came first
        return Cloud(*_weighted_means(points, colours, tolerances, ranks[voxels], len(keys)))
