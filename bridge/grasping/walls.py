"""Thin walls that lean, as a flared bowl's do. Pads that meet one askew turn the whole object until it lies flat."""

import numpy as np

from bridge.geometry import Array, frame_from_axes
from bridge.perception.cloud import voxel_keys
from bridge.perception.segmentation import local_planes

NEIGHBOURS = 120  # points, which cover about a pad
THIN = 0.0028  # metres of spread across a wall, sensor noise included
LEANS = np.radians([8, 65])  # less does no harm, and more is a floor or a lid
MAX_WALLS, APART = 10, 0.02


def wall_normals(points: Array, places: Array) -> Array:
    """The normal of the thin wall at each place; zero where the points there are not one."""
    if len(points) < NEIGHBOURS or len(places) == 0:
        return np.zeros_like(places)
    _, first, spot = np.unique(voxel_keys(places, 0.006), return_index=True, return_inverse=True)
    normals, variances = local_planes(points, places[first], NEIGHBOURS)
    is_wall = (variances[:, 0] < THIN**2) & (variances[:, 1] > 4 * variances[:, 0])
    return (normals * is_wall[:, None])[spot]


def lean_against(frames: Array, normals: Array) -> Array:
    """The angle by which each wall leans along the fingers; zero if there is none that matters."""
    lean = np.arcsin(np.abs(np.einsum("ni,ni->n", frames[:, :, 2], normals)).clip(0, 1))
    return np.where((lean > LEANS[0]) & (lean < LEANS[1]), lean, 0.0)


def along_walls(places: Array, normals: Array) -> list[tuple[Array, Array]]:
    """Tool rotations that follow the wall down, each with its place. The first places are preferred."""
    chosen: list[tuple[Array, Array]] = []
    for place, normal in zip(places, normals, strict=True):
        if all(np.linalg.norm(place - other) > APART for _, other in chosen):
            chosen.append((frame_from_axes(normal * normal[2] - (0, 0, 1), normal), place))
        if len(chosen) == MAX_WALLS:
            break
    return chosen
