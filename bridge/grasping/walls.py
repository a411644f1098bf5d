"""Thin walls that lean, as a flared bowl's do. Pads that meet one askew turn the whole object until it lies flat."""

import math

import numpy as np

from bridge.compiled import kernel
from bridge.geometry import Array

REACH = 0.035  # metres from a wall's edge within which its lean is measured: about a pad
THIN = 0.0045  # metres of spread across a wall, sensor noise included
SLENDER = 1.7  # how many times further it must spread along itself
LEANS = np.radians(np.arange(-75, 76, 1.5))
SLIGHT = np.radians(2.5)  # a lean that does no harm
MAX_WALLS, APART = 12, 0.02


def wall_leans(points: Array, frames: Array, places: Array, breadth: float) -> Array:
    """For each pinch, the turn about its y axis that lays the pads flat on the wall there; 0 if there is no wall.

    `frames` are N x 3 x 3 tool rotations and `places` the middles of the pinches, in the frame of `points`.
    """
    leans = np.zeros(len(places))
    if len(places):
        _fit_walls(points, frames, places, breadth, np.empty((len(points), 2)), leans)
    return leans


@kernel
def _fit_walls(points: Array, frames: Array, places: Array, breadth: float, section: Array, leans: Array) -> None:
    for row in range(len(places)):
        count, edge, frame = 0, 0, frames[row]
        for index in range(len(points)):
            x, y, z = points[index, 0] - places[row, 0], points[index, 1] - places[row, 1], points[index, 2]
            z -= places[row, 2]
            if abs(x * frame[0, 1] + y * frame[1, 1] + z * frame[2, 1]) < breadth / 2:
                section[count, 0] = x * frame[0, 0] + y * frame[1, 0] + z * frame[2, 0]
                section[count, 1] = x * frame[0, 2] + y * frame[1, 2] + z * frame[2, 2]
                if abs(section[count, 0]) < 1.5 * REACH:
                    edge = count if section[count, 1] < section[edge, 1] else edge
                    count += 1
        edge_x, edge_z, near, mean_x, mean_z = section[edge, 0], section[edge, 1], 0, 0.0, 0.0
        for index in range(count):
            x, z = section[index, 0], section[index, 1]
            if (x - edge_x) ** 2 + (z - edge_z) ** 2 < REACH**2:
                section[near, 0], section[near, 1], mean_x, mean_z = x, z, mean_x + x, mean_z + z
                near += 1
        if near < 20:
            continue
        # Fourth powers weigh the two faces, which the pads will meet, however unevenly the cameras saw them.
        thinnest, longest, best = 1e9, 0.0, 0.0
        for lean in LEANS:
            across, along, cos, sin = 0.0, 0.0, math.cos(lean), math.sin(lean)
            for index in range(near):
                x, z = section[index, 0] - mean_x / near, section[index, 1] - mean_z / near
                across, along = across + (x * cos - z * sin) ** 4, along + (x * sin + z * cos) ** 4
            if across < thinnest:
                thinnest, longest, best = across, along, lean
        if thinnest < near * THIN**4 and longest > SLENDER**4 * thinnest and abs(best) > SLIGHT:
            leans[row] = best


def spread_out(places: Array) -> list[int]:
    """The indices of some places that lie apart. The first ones are preferred."""
    chosen: list[int] = []
    free = np.ones(len(places), bool)
    while free.any() and len(chosen) < MAX_WALLS:
        chosen.append(int(np.argmax(free)))
        free &= np.linalg.norm(places - places[chosen[-1]], axis=1) > APART
    return chosen
