"""The heading of an object's level edges, from colour alone. A level line's image gives it at any distance."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from bridge.geometry import Array
from bridge.perception.view import View

STEP = np.radians(0.25)
IN_VIEW = 0.2  # the share of an object's points that a camera must show
LOST_PIXELS = 6  # round an object, that depth may have missed
CONTRASTS = 40, 80  # Canny's thresholds
BINS, BLUR = 2, 0.7  # to a pixel; and the pixels by which a straight edge wanders
SMOOTHING, UPRIGHT = 2.0, np.radians(12)  # pixels, before the direction of an edge is read; and its doubt
STRAIGHT = 1.15  # times better than at most headings that the edges must line up


def heading_of(direction: Array) -> float:
    """Radians about the vertical, from x."""
    return float(np.arctan2(direction[1], direction[0]))


def edge_heading(points: Array, views: Sequence[View], near: float, within: float) -> float | None:
    """The heading, `within` so many radians of another, along and across which the edges of a set of points run.

    Each camera's last view of them counts. None if they have no straight edges there.
    """
    headings, scores = near + np.arange(-within, within, STEP), 0.0
    showing = {view.name: view for view in views if view.sees_surface_at(points).mean() > IN_VIEW}
    for view in showing.values():
        if len(rays := _edge_rays(points, view)):
            focal = view.image.intrinsics[0, 0]
            scores += np.array(
                [_in_line(rays, each, focal) + _in_line(rays, each + np.pi / 2, focal) for each in headings]
            )
    best = int(np.argmax(scores))
    is_peak = 0 < best < len(headings) - 1 and np.max(scores) > STRAIGHT * np.median(scores)
    return float(headings[best]) if is_peak else None


def _edge_rays(points: Array, view: View) -> Array:
    rows, columns, _, inside = view.locate(points)
    mask = np.zeros(view.depth.shape, np.uint8)
    cv2.fillConvexPoly(mask, cv2.convexHull(np.column_stack([columns, rows])[inside].astype(np.int32)), 1)
    mask = cv2.dilate(mask, np.ones((2 * LOST_PIXELS + 1,) * 2, np.uint8))
    rows, columns = np.nonzero(cv2.Canny(view.image.rgb, *CONTRASTS, L2gradient=True) * mask)
    rays = view.image.rays(np.column_stack([columns, rows])) if len(rows) else np.empty((0, 3))
    return rays[~_may_be_upright(view, rays, rows, columns)]


def _may_be_upright(view: View, rays: Array, rows: Array, columns: Array) -> Array:
    """An upright edge looks just like a level one that points at the camera."""
    axes = view.image.pose[:3, :3]
    local = rays @ axes
    across, down = (axes[2, :2] - axes[2, 2] * local[:, :2] / local[:, 2:]).T  # the vertical, in the image
    smooth = cv2.GaussianBlur(view.image.rgb.astype(np.float32), (0, 0), SMOOTHING)
    u, v = (cv2.Sobel(smooth, cv2.CV_32F, *order)[rows, columns] for order in ((1, 0), (0, 1)))
    along = np.square(u * across[:, None] + v * down[:, None]).sum(1)
    return along < np.sin(UPRIGHT) ** 2 * (u**2 + v**2).sum(1) * (across**2 + down**2)


def _in_line(rays: Array, heading: float, focal: float) -> float:
    """How many pairs of rays lie in one plane with a level line of this heading."""
    places = BINS * focal * np.arctan2(rays[:, 1] * np.cos(heading) - rays[:, 0] * np.sin(heading), -rays[:, 2])
    bins, shares = np.divmod(places - places.min() + 4 * BINS, 1)
    counts = np.bincount(np.append(bins, bins + 1).astype(int), np.append(1 - shares, shares))
    return float(np.square(gaussian_filter1d(np.pad(counts, (0, 4 * BINS)), BINS * BLUR)).sum())
