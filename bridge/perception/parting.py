"""Telling apart objects that touch where colour does not: at a seam, at a sharp waist, or by convexity."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from bridge.geometry import Array
from bridge.perception.cloud import Cloud
from bridge.perception.view import View

LEAST_SIDE = 0.009  # metres of object on each side of a parting
ACROSS = np.column_stack([np.cos(np.arange(36) * np.pi / 36), np.sin(np.arange(36) * np.pi / 36), np.zeros(36)])

SEAM_CONTRAST = 0.12  # of the brightness round it
SEAM_WIDTH = 0.002  # metres either side of a seam's plane
SEAM_PIXELS, SEAM_SHARE, SEAM_SPAN = 8, 0.7, 0.6  # on one line: their number, share of all, and share of its length
PLAIN = 0.08  # the share of an object's pixels that may stand out; more is print

DETAIL, DETAILED = 10, 0.3  # levels of RGB between neighbouring points, and the share of points that differ so

SLICE, NOTCH = 0.002, 4  # metres, and slices from a waist at which the outline has widened
WIDENING = 1.55

CELL = 0.004  # metres, of the height map
ANCHORS, CHORD_STEPS = 12, np.linspace(0.1, 0.9, 9)[:, None, None, None]
NEAR_THE_MARK = 0.012
DISSENT = 0.2  # the share of anchors to which a point's chord may pass through air


def parting_plane(cloud: Cloud, views: Sequence[View]) -> tuple[Array, Array] | None:
    """A point on an upright plane between two objects in the cloud, and its normal, in base_link. None if it is one."""
    return _seam(cloud, views) or _waist(cloud.points)


def _seam(cloud: Cloud, views: Sequence[View]) -> tuple[Array, Array] | None:
    """A gap too fine for depth still shows as a hairline across a plain surface."""
    lines = np.vstack([np.empty((0, 3)), *(_hairlines(cloud, view) for view in views)])
    if len(lines) < SEAM_PIXELS:
        return None
    offsets = lines @ ACROSS.T
    on_line = np.abs(offsets - np.median(offsets, axis=0)) < SEAM_WIDTH
    lines = lines[on_line[:, np.argmax(on_line.sum(0))]]
    if len(lines) < max(SEAM_PIXELS, SEAM_SHARE * len(offsets)):
        return None
    middle, axes = lines.mean(0), np.linalg.eigh(np.cov(lines[:, :2].T))[1]
    across, along = ((cloud.points - middle)[:, :2] @ axes).T
    length = np.ptp(along[np.abs(across) < LEAST_SIDE / 2]) if (np.abs(across) < LEAST_SIDE / 2).any() else np.inf
    if min(across.max(), -across.min()) < LEAST_SIDE or np.ptp(lines[:, :2] @ axes[:, 1]) < SEAM_SPAN * length:
        return None
    return middle, np.append(axes[:, 0], 0)


def _hairlines(cloud: Cloud, view: View) -> Array:
    """The points of a plain, smooth surface whose pixels are much darker or brighter than those on either side."""
    rows, columns, depth, _ = view.locate(cloud.points[view.sees_surface_at(cloud.points)])
    if len(rows) < SEAM_PIXELS:
        return np.empty((0, 3))
    window = np.s_[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    grey = cv2.cvtColor(np.ascontiguousarray(view.image.rgb[window]), cv2.COLOR_RGB2GRAY)
    mask = np.zeros_like(grey)
    mask[rows - rows.min(), columns - columns.min()] = 1
    spacing = np.ones((2 * int(0.003 * view.image.intrinsics[0, 0] / depth.min()) + 1,) * 2, np.uint8)
    square = np.ones((5, 5), np.uint8)
    mask = cv2.erode(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, spacing), square, borderValue=(0,))
    around = cv2.medianBlur(grey, 5).astype(float)
    even = cv2.morphologyEx(around, cv2.MORPH_GRADIENT, square) < SEAM_CONTRAST / 2 * around
    ranges = view.smooth_depth[window]
    found = (mask > 0) & (np.abs(grey - around) > SEAM_CONTRAST * around + 2) & (ranges > 0)
    if found.sum() > PLAIN * mask.sum():
        return np.empty((0, 3))
    v, u = np.nonzero(found & even)
    return view.eye + ranges[v, u, None] * view.image.rays(np.column_stack([u + columns.min(), v + rows.min()]))


def _waist(points: Array) -> tuple[Array, Array] | None:
    """Round objects touch at a point, so their outline narrows and at once widens again. A handle or a bar is long."""
    sharpest, found = WIDENING, None
    for across, along in zip(ACROSS[::2], np.roll(ACROSS, 18, axis=0)[::2], strict=True):
        offsets, sideways = points @ across, points @ along
        slices = ((offsets - offsets.min()) / SLICE).astype(int)
        if slices.max() < 4 * NOTCH:
            continue
        low, high = np.full(slices.max() + 1, np.inf), np.full(slices.max() + 1, -np.inf)
        np.minimum.at(low, slices, sideways)
        np.maximum.at(high, slices, sideways)
        low, high = (
            np.minimum(low[1:], low[:-1]),
            np.maximum(high[1:], high[:-1]),
        )  # points are further apart than slices
        widths = np.maximum(high - low, 2 * SLICE)
        widening = np.minimum(widths[: -2 * NOTCH], widths[2 * NOTCH :]) / widths[NOTCH:-NOTCH]
        widening[
            ~np.isfinite(low[NOTCH:-NOTCH]) | (np.minimum(widths[: -2 * NOTCH], widths[2 * NOTCH :]) < 2 * LEAST_SIDE)
        ] = 0
        if widening.max() > sharpest:
            sharpest, at = widening.max(), int(np.argmax(widening)) + NOTCH
            place = (offsets.min() + (at + 1) * SLICE) * across + (low[at] + high[at]) / 2 * along
            found = np.append(place[:2], points[:, 2].mean()), across
    return found


def is_printed(cloud: Cloud) -> bool:
    """Whether the colour changes from point to point, as a label's does. Plain objects differ only where they meet."""
    nearest = KDTree(cloud.points).query(cloud.points, 2)[1][:, 1] if len(cloud) > 1 else np.zeros(len(cloud), int)
    return bool(np.mean(np.linalg.norm(cloud.colours - cloud.colours[nearest], axis=1) > DETAIL) > DETAILED)


def convex_body(cloud: Cloud, point: Array) -> Array:
    """Which points are on one convex body with a point of the cloud: the chords between them pass through no air.

    Air is what lies above the cloud's height map.
    """
    points, slack = cloud.points, float(np.median(cloud.tolerances))
    origin = points[:, :2].min(0) - 2 * CELL
    cells = ((points[:, :2] - origin) / CELL).astype(int)
    heights = np.full(cells.max(0) + 3, -np.inf)
    np.maximum.at(heights, tuple(cells.T), points[:, 2])
    heights = np.where(np.isfinite(heights), heights, ndimage.grey_closing(heights, 3))
    filled, column = np.unique(cells @ (heights.shape[1], 1), return_inverse=True)
    rows, columns = np.divmod(filled, heights.shape[1])
    tops = np.column_stack([origin + (np.column_stack([rows, columns]) + 0.5) * CELL, heights[rows, columns]])

    def seen_from(anchors: Array) -> Array:
        anchors = anchors[:: max(1, len(anchors) // ANCHORS)]
        chords = anchors[:, None] + CHORD_STEPS * (tops - anchors[:, None])
        x, y = np.moveaxis(((chords[..., :2] - origin) / CELL).astype(int), -1, 0)
        return (chords[..., 2] > roof[x, y] + slack).any(0).mean(0) <= DISSENT

    roof = np.maximum(heights, np.maximum(np.roll(heights, 1, 0), np.roll(heights, 1, 1)))
    distances = np.linalg.norm(tops[:, :2] - point[:2], axis=1)
    body = distances <= max(NEAR_THE_MARK, distances.min())
    body &= np.abs(tops[:, 2] - tops[np.argmin(distances), 2]) < 2 * NEAR_THE_MARK
    for _ in range(2):
        body = grown if (grown := seen_from(tops[body])).any() else body
    return body[column]
