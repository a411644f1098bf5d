"""What is too flat for depth to show: an object's blade or floor, or an object of its own such as a mat or a card."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from scipy.spatial import KDTree

from bridge.geometry import Array, norm
from bridge.perception.cloud import Cloud
from bridge.perception.persistence import chromaticity
from bridge.perception.segmentation import SAME_COLOUR, SLENDER, Part
from bridge.perception.separation import AIRBORNE, MAX_COLOURS, MIN_POINTS, pieces, within_outline
from bridge.perception.silhouettes import Silhouettes
from bridge.perception.world import THIN, World

FRINGE = 0.008  # metres round an object's foot, which looks flat
ADJOINING = 0.012  # metres between a flat piece and what it may continue
LOW = 0.018  # metres: what is higher, and lies within a flat piece, stands on it
HANDLE, BLADE = 0.045, 0.09  # metres: the most that a tool's handle is thick, and that its blade is wide
BLIND = 0.02  # metres of a shaft that may be too high to look flat, and too thin for depth


def with_flat(parts: Sequence[Part], flat: Cloud, world: World) -> list[Part]:
    """The parts with the flat pieces that continue them, and the other pieces as parts of their own."""
    parts, loose = list(parts), []
    if len(world.cloud) and len(flat):
        gaps = KDTree(world.cloud.points[:, :2]).query(flat.points[:, :2], distance_upper_bound=FRINGE)[0]
        clear = flat[gaps > FRINGE]
    else:
        clear = flat
    for piece in _of_one_colour(flat):
        is_fringe = len(clear) == 0 or np.sum(KDTree(clear.points).query(piece.points)[0] == 0) < MIN_POINTS / 6
        # Of a low object depth shows only scraps, and what lies round those is its own.
        takers = (index for index, part in enumerate(parts) if not is_fringe or _height(part) < LOW)
        owners = [index for index in takers if _continues(piece, parts[index])]
        if not owners:
            loose += [piece] * (not is_fringe)
            continue
        # Two ends that stand just clear of the table, as a fork's do, are joined by it.
        first, *others = sorted(owners, key=lambda index: -len(parts[index].cloud))
        ends = [index for index in others if _height(parts[index]) < LOW]
        parts[first] = Part(Cloud.join([piece, *(parts[index].cloud for index in (first, *ends))]), parts[first].floor)
        parts = [part for index, part in enumerate(parts) if index not in ends]
    own = pieces(Cloud.join(loose), MIN_POINTS)
    return parts + [Part(each, float(world.table.height_at(*each.points[:, :2].mean(0)))) for each in own]


def with_blades(parts: Sequence[Part], silhouettes: Silhouettes) -> list[Part]:
    """A handle with the shaft or blade that goes on from its end, in any colour. Steel looks like a shadow."""
    parts = list(parts)
    if not any(map(_may_be_handle, parts)):
        return parts
    greys = [Part(each, np.nan) for each in pieces(silhouettes.flat(shaded=True), MIN_POINTS // 3)]
    for handle in sorted(filter(_may_be_handle, parts), key=lambda part: -len(part.cloud)):
        whole = handle
        while any(each is whole for each in parts):
            blades = (each for each in parts + greys if each is not whole and not _height(each) > LOW)
            if (blade := next((each for each in blades if _goes_on(each.cloud.points, whole)), None)) is None:
                break
            longer = Part(Cloud.join([whole.cloud, blade.cloud]), whole.floor)
            parts = [longer if each is whole else each for each in parts if each is not blade]
            whole, greys = longer, [each for each in greys if each is not blade]
    return parts


def _axis(points: Array) -> tuple[Array, Array, float, float]:
    """Seen from above: the middle, the unit direction, the length and the width of the least rectangle round them."""
    middle, (first, second), degrees = cv2.minAreaRect((points[:, :2] * 1000).astype(np.float32))
    angle = np.radians(degrees + 90 * (second > first))
    direction = np.array([np.cos(angle), np.sin(angle)])
    return np.divide(middle, 1000), direction, max(first, second) / 1000, min(first, second) / 1000


def _may_be_handle(part: Part) -> bool:
    length, width = _axis(part.cloud.points)[2:]
    return _height(part) < HANDLE and width < HANDLE and length > SLENDER * width and part.larger is None


def _goes_on(points: Array, handle: Part) -> bool:
    """In line with it, from one of its ends, and further than its own shadow would."""
    middle, direction, length, width = _axis(handle.cloud.points)
    along, aside = ((points[:, :2] - middle) @ np.array([direction, (-direction[1], direction[0])]).T).T
    along = along * np.sign(along[np.argmax(np.abs(along))]) - length / 2
    if along.max() < max(ADJOINING, _height(handle)) or along.min() > BLIND:
        return False
    beyond = aside[along > 0]
    return bool(abs(beyond.max() + beyond.min()) < max(width, 2 * FRINGE) and np.ptp(beyond) < min(BLADE, along.max()))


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
    is_broader = _axis(piece.points)[3] > _axis(points)[3] + 2 * FRINGE  # unlike a blade, and its handle's fringe
    if _height(part) > LOW and is_broader and _share_within(points, piece.points) > 0.4:
        return False
    is_beside = KDTree(piece.points[:, :2]).query(near.points[:, :2])[0] < ADJOINING
    if not is_beside.any():
        return False
    colours = (np.median(chromaticity(each), axis=0) for each in (piece.colours, near.colours[is_beside]))
    return norm(np.subtract(*colours)) < SAME_COLOUR


def _share_within(places: Array, points: Array) -> float:
    return float(within_outline(places[:: 1 + len(places) // 200], points).mean())
