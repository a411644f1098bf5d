"""What is too flat for depth to show: an object's blade or floor, or a thing of its own such as a mat or a card."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.spatial import KDTree

from bridge.geometry import Array, norm
from bridge.perception.cloud import Cloud
from bridge.perception.persistence import chromaticity
from bridge.perception.segmentation import SAME_COLOUR, Part
from bridge.perception.separation import AIRBORNE, MAX_COLOURS, MIN_POINTS, pieces, within_outline
from bridge.perception.world import THIN, World

FRINGE = 0.008  # metres round an object's foot, which looks flat
ADJOINING = 0.012  # metres between a flat piece and what it may continue
LOW = 0.018  # metres: what is higher, and lies within a flat piece, stands on it


def with_flat(parts: Sequence[Part], flat: Cloud, world: World) -> list[Part]:
    """The parts with the flat pieces that continue them, and the other pieces as parts of their own."""
    parts, loose = list(parts), []
    if len(world.cloud) and len(flat):
        gaps = KDTree(world.cloud.points[:, :2]).query(flat.points[:, :2], distance_upper_bound=FRINGE)[0]
        clear = flat[gaps > FRINGE]
    else:
        clear = flat
    for piece in _of_one_colour(flat):
        if len(clear) == 0 or np.sum(KDTree(clear.points).query(piece.points)[0] == 0) < MIN_POINTS / 6:
            continue
        owners = [index for index, part in enumerate(parts) if _continues(piece, part)]
        if not owners:
            loose.append(piece)
            continue
        # Two ends that stand just clear of the table, as a fork's do, are joined by it.
        first, *others = sorted(owners, key=lambda index: -len(parts[index].cloud))
        ends = [index for index in others if _height(parts[index]) < LOW]
        parts[first] = Part(Cloud.join([piece, *(parts[index].cloud for index in (first, *ends))]), parts[first].floor)
        parts = [part for index, part in enumerate(parts) if index not in ends]
    own = pieces(Cloud.join(loose), MIN_POINTS)
    return parts + [Part(each, float(world.table.height_at(*each.points[:, :2].mean(0)))) for each in own]


def _of_one_colour(flat: Cloud) -> Iterator[Cloud]:
    for _ in range(MAX_COLOURS):
        if len(flat) == 0:
            return
        shades = chromaticity(flat.colours)
        bins = (shades[:, :2] / SAME_COLOUR).astype(int) @ (1, 100)
        commonest = np.median(shades[bins == np.bincount(bins).argmax()], axis=0)
        is_alike = np.linalg.norm(shades - commonest, axis=1) < 1.5 * SAME_COLOUR
        yield from pieces(flat[is_alike], MIN_POINTS // 3)
        flat = flat[~is_alike]


def _height(part: Part) -> float:
    return float(part.cloud.points[:, 2].max() - part.floor)


def _continues(piece: Cloud, part: Part) -> bool:
    points, level = part.cloud.points, float(np.median(piece.points[:, 2]))
    low, high = piece.points.min(0) - ADJOINING, piece.points.max(0) + ADJOINING + (0, 0, AIRBORNE)
    near = part.cloud[((points > low) & (points < high)).all(1)]
    if part.floor > level + THIN or len(near) == 0:
        return False
    if _share_within(piece.points, points) > 0.8:
        return True  # the middle of a plate
    if _height(part) > LOW and _share_within(points, piece.points) > 0.4:
        return False
    is_beside = KDTree(piece.points[:, :2]).query(near.points[:, :2])[0] < ADJOINING
    if not is_beside.any():
        return False
    colours = (np.median(chromaticity(each), axis=0) for each in (piece.colours, near.colours[is_beside]))
    return norm(np.subtract(*colours)) < SAME_COLOUR


def _share_within(places: Array, points: Array) -> float:
    return float(within_outline(places[:: 1 + len(places) // 200], points).mean())
