"""Parting the whole fused cloud into objects, by gaps, by what stands on what, and by plain colours."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
from scipy.spatial import KDTree

from bridge.geometry import Array, norm
from bridge.perception.cloud import COLUMN, Cloud, column_tops
from bridge.perception.persistence import chromaticity
from bridge.perception.segmentation import LARGE_SUPPORT, LARGEST_OBJECT, SAME_COLOUR, Part, clusters, local_planes
from bridge.perception.silhouettes import Silhouettes
from bridge.perception.world import World

MIN_POINTS = 30  # about what a 10 mm cube shows
MAX_GAP = 0.02  # metres between two pieces of one object, where depth is missing
AIRBORNE = 0.015  # metres above the ground, from which a piece must hang on something
OVER_OR_UNDER = 0.3  # the share of a piece that must lie over or under another to be part of it
PLAIN_SUPPORT = 0.002  # square metres of level surface of one colour, on which another colour is another object
MIN_HEIGHT = 0.008  # metres: what stands out less from a surface is print or relief
PLAIN = 0.9  # the share of points that a few even colours must cover
EVEN_COLOUR = 0.045  # in chromaticity
MAX_COLOURS = 8
MIN_THICKNESS = 0.003  # metres of spread across a patch of colour, below which it is a label
FILLED = 0.8  # the share of its outline from above that a solid covers


def separate(world: World, silhouettes: Silhouettes) -> list[Part]:
    """Every object and fixture in the world model."""
    parts = []
    for cloud in _joined(pieces(world.cloud, MIN_POINTS // 3), world):
        if len(cloud) >= MIN_POINTS:
            whole = Part(cloud, _ground_round(cloud, world, silhouettes))
            parts += [each for part in _off_supports(whole) for each in _by_colour(part)]
    return parts


def pieces(cloud: Cloud, min_points: int = MIN_POINTS) -> list[Cloud]:
    """The connected surfaces, largest first."""
    return [cloud[rows] for rows in _groups(clusters(cloud.points), min_points)]


def divided(part: Part, labels: Array) -> list[Part]:
    """One part for each label. A point labelled -1 goes with the nearest other, and a part stands on any below it."""
    points, known = part.cloud.points, labels >= 0
    labels = labels.copy()
    labels[~known] = labels[known][KDTree(points[known]).query(points[~known])[1]]
    parts = []
    for rows in _groups(labels, 1):
        own, others = points[rows], np.delete(points, rows, axis=0)
        lowest = float(np.quantile(own[:, 2], 0.01))
        below = others[others[:, 2] < lowest + MIN_HEIGHT / 2]
        is_stacked = lowest > part.floor + AIRBORNE and len(below) > 0 and within_outline(own.mean(0)[None], below)[0]
        parts.append(Part(part.cloud[rows], lowest if is_stacked else part.floor))
    return parts


def outline_of(points: Array) -> Array:
    """The convex hull from above, in millimetres, as OpenCV takes it."""
    return cv2.convexHull((points[:, :2] * 1000).astype(np.float32))


def within_outline(places: Array, points: Array) -> Array:
    """Which places lie in the points' convex hull, seen from above."""
    corners = outline_of(points)[:, 0] / 1000
    edges, offsets = np.roll(corners, -1, axis=0) - corners, places[:, None, :2] - corners
    return np.min(edges[:, 0] * offsets[..., 1] - edges[:, 1] * offsets[..., 0], axis=1) >= 0


def _groups(labels: Array, min_points: int) -> list[Array]:
    sizes = np.bincount(labels + 1)[1:]
    return [np.flatnonzero(labels == each) for each in np.argsort(-sizes, kind="stable") if sizes[each] >= min_points]


def _colour(cloud: Cloud) -> Array:
    return np.median(chromaticity(cloud.colours), axis=0)


def _has_colour(cloud: Cloud, colour: Array, within: float = SAME_COLOUR) -> Array:
    return np.linalg.norm(chromaticity(cloud.colours) - colour, axis=1) < within


def _ground_round(cloud: Cloud, world: World, silhouettes: Silhouettes) -> float:
    corners = outline_of(cloud.points)[:, 0] / 1000
    outwards = corners - corners.mean(0)
    outwards /= np.linalg.norm(outwards, axis=1, keepdims=True).clip(1e-6)
    around = np.vstack([corners + gap * outwards for gap in (0.008, 0.012, 0.016)])
    heights = world.table.height_at(*around.T)
    # Where it shows no mat, what depth takes for one is a patch of noise.
    is_bare = np.mean(silhouettes.is_empty(np.column_stack([around, heights]))) > 0.5
    return float(np.mean(heights)) if is_bare else world.ground_height(around)


def _joined(found: list[Cloud], world: World) -> list[Cloud]:
    """Depth is missing at edges and on steep faces, so one object may be in several pieces."""
    wholes: list[Cloud] = []
    bounds: list[tuple[Array, Array]] = []
    for piece in found:
        low, high = piece.points[:, :2].min(0), piece.points[:, :2].max(0)
        for index, (its_low, its_high) in enumerate(bounds):
            is_near = (low < its_high + MAX_GAP).all() and (high > its_low - MAX_GAP).all()
            if is_near and (its_high - its_low).max() < LARGEST_OBJECT and _belongs(piece, wholes[index], world):
                wholes[index] = Cloud.join([wholes[index], piece])
                bounds[index] = np.minimum(low, its_low), np.maximum(high, its_high)
                break
        else:
            wholes.append(piece)
            bounds.append((low, high))
    return wholes


def _belongs(piece: Cloud, whole: Cloud, world: World) -> bool:
    some = piece.points[:: 1 + len(piece) // 200]
    if np.mean(KDTree(whole.points[:, :2]).query(some[:, :2])[0] < COLUMN) > OVER_OR_UNDER:
        return True
    is_alike = norm(_colour(piece) - _colour(whole)) < SAME_COLOUR
    if is_alike and within_outline(some, whole.points).all():
        return True  # the bottom of a mug
    is_airborne = np.min(some[:, 2] - world.table.height_at(*some[:, :2].T)) > AIRBORNE
    is_scrap = len(piece) < len(whole) / 10
    return bool(is_airborne and is_scrap and KDTree(whole.points).query(some)[0].min() < MAX_GAP)


def _level_patches(cloud: Cloud) -> Iterator[Cloud]:
    """Those that could bear another object, largest first."""
    tops, min_points = cloud[column_tops(cloud.points)], round(PLAIN_SUPPORT / COLUMN**2)
    if len(tops) >= min_points:
        level = tops[np.abs(local_planes(tops.points, tops.points, 10)[0][:, 2]) > 0.95]
        for rows in _groups(clusters(level.points * (1, 1, 3), 2.2 * COLUMN), min_points):
            yield level[rows]


def _off_supports(part: Part) -> list[Part]:
    """A tray, a shelf or a bench, and each object that stands on it."""
    cloud = part.cloud
    for patch in _level_patches(cloud):
        height, colour = float(np.median(patch.points[:, 2])), _colour(patch)
        is_large = len(patch) * COLUMN**2 > LARGE_SUPPORT
        is_plain = _has_colour(patch, colour, EVEN_COLOUR).mean() > PLAIN
        above = cloud.points[:, 2] > height + np.maximum(0.7 * cloud.tolerances, 0.002)
        taken, loads = np.zeros(len(cloud), bool), []
        # First whatever has another colour, since that may touch the walls of a tray.
        for allowed in [above & ~_has_colour(cloud, colour)] * bool(is_plain) + [above] * is_large:
            choices = np.flatnonzero(allowed & ~taken)
            for rows in _groups(clusters(cloud.points[choices]), MIN_POINTS):
                if _stands_on(cloud.points[choices[rows]], patch.points, height):
                    loads.append(choices[rows])
                    taken[loads[-1]] = True
        if loads:
            rest, labels = _settled(cloud, loads, above & ~taken, patch.points)
            stacks = [Part(cloud[labels == index], height) for index in range(len(loads))]
            return [each for stack in (Part(rest, part.floor), *stacks) for each in _off_supports(stack)]
    return [part]


def _settled(cloud: Cloud, loads: list[Array], loose: Array, patch: Array) -> tuple[Cloud, Array]:
    """The support, and each point's load or -1. Print in the support's colour goes back to the load that bears it."""
    labels = np.full(len(cloud), -1)
    for index, rows in enumerate(loads):
        labels[rows] = index
    choices = np.flatnonzero(loose)
    for rows in _groups(clusters(cloud.points[choices]), 1):
        own = cloud.points[choices[rows]]
        if not _surrounds(own, patch):
            gaps, nearest = KDTree(cloud.points[labels >= 0]).query(own)
            if gaps.min() < MAX_GAP / 3:
                labels[choices[rows]] = labels[labels >= 0][nearest]
    return cloud[labels < 0], labels


def _surrounds(points: Array, patch: Array) -> bool:
    return bool(within_outline(patch[:: 1 + len(patch) // 200], points).mean() > 0.5)


def _stands_on(points: Array, patch: Array, height: float) -> bool:
    """Not so the walls round it, nor a shelf above it."""
    rises = points[:, 2].max() > height + MIN_HEIGHT and points[:, 2].min() < height + 2 * AIRBORNE
    return bool(rises and within_outline(points.mean(0)[None], patch)[0] and not _surrounds(points, patch))


def _by_colour(part: Part) -> list[Part]:
    """Solids of plain colours that touch. Anything printed or hollow stays whole.

    They may as well be one object of several colours, so each has the whole as its `larger`.
    """
    cloud = part.cloud
    shades, left = chromaticity(cloud.colours), np.ones(len(cloud), bool)
    colours: list[Array] = []
    while left.sum() > (1 - PLAIN) * len(cloud) / 4 and len(colours) < MAX_COLOURS:
        bins = (shades[left, :2] / EVEN_COLOUR).astype(int) @ (1, 100)
        commonest = np.median(shades[left][bins == np.bincount(bins).argmax()], axis=0)
        colours.append(np.flatnonzero(left & (np.linalg.norm(shades - commonest, axis=1) < EVEN_COLOUR)))
        left &= np.linalg.norm(shades - commonest, axis=1) >= SAME_COLOUR
    if len(colours) < 2:
        return [part]
    labels, count = np.full(len(cloud), -1), 0
    for choices in colours:
        for rows in _groups(clusters(cloud.points[choices]), 2 * MIN_POINTS):
            if _is_solid(cloud.points[choices[rows]], cloud.points):
                labels[choices[rows]], count = count, count + 1
    if count < 2 or np.mean(labels >= 0) <= PLAIN:
        return [part]
    return [replace(each, larger=part) for each in divided(part, labels)]


def _is_solid(own: Array, all_points: Array) -> bool:
    if np.linalg.eigvalsh(np.cov(own.T))[0] < MIN_THICKNESS**2:
        return False
    low, high = own[:, :2].min(0), own[:, :2].max(0)
    grid = np.stack(np.meshgrid(*np.linspace(low, high, 12).T), axis=-1).reshape(-1, 2)
    inside = grid[within_outline(grid, own)]
    upper = all_points[all_points[:, 2] > np.median(own[:, 2])]
    return len(inside) > 0 and np.mean(KDTree(upper[:, :2]).query(inside)[0] < COLUMN) > FILLED
