"""What colour against a plain table adds to depth: parts as thin as a blade, and where an outline truly ends."""

from collections.abc import Sequence

import cv2
import numpy as np

from bridge.config import Table
from bridge.geometry import UP, Array
from bridge.perception.cloud import Cloud
from bridge.perception.depth_kernels import FILLED
from bridge.perception.view import View

SPACING, REACH = 0.003, 0.27  # metres
HEIGHTS = np.array([0.002, 0.006, 0.011, 0.017])  # above the table; depth shows what is higher
MIN_CONTRAST, MAX_CONTRAST = 14, 40  # of 255: a table that varies by more is not plain
LEVEL = 0.012  # metres along a ray within which a surface is at a place, and not before or behind it
SAMPLE_SPACING, MIN_SAMPLES = 0.015, 100
TOLERANCE = 0.004
CAMOUFLAGED = 0.3  # the share of an object's points with the table's colour, from which colour says nothing of it


class TableColours:
    """The colour of the table round a point, in the newest of these views from each camera that shows it as plain."""

    def __init__(self, views: Sequence[View], table: Table, around: Array) -> None:
        self._table, self._around = table, around[:2]
        self._plain: list[tuple[View, Array, float]] = []
        samples = self._ground(SAMPLE_SPACING)
        for view in {view.name: view for view in views if view.fault is None}.values():
            level = samples[np.abs(view.depth_beyond(samples)[0]) < LEVEL]
            if len(level) >= MIN_SAMPLES:
                colours = view.image.rgb[view.locate(level)[:2]].astype(float)
                usual = np.median(colours, axis=0)
                limit = max(MIN_CONTRAST, 4 * float(np.median(np.abs(colours - usual).max(1))))
                self._plain += [(view, usual, limit)] * (limit <= MAX_CONTRAST)

    def shows_table(self, points: Array, margin: int = 0) -> Array:
        """True for points in base_link that a camera sees the bare table behind, also `margin` pixels to each side."""
        is_bare = np.zeros(len(points), bool)
        for view, usual, limit in self._plain:
            asked = np.flatnonzero(~is_bare)
            some, (height, width) = points.take(asked, 0), view.image.depth.shape
            rows, columns, _, bare = view.locate(some)
            bare &= ~(view.depth_beyond(some, FILLED)[0] <= -LEVEL)
            low, high = np.ceil(usual - limit).clip(0, 255), np.floor(usual + limit).clip(0, 255)
            is_plain = cv2.inRange(view.image.rgb, low, high)
            for down, across in {(0, 0), (margin, 0), (-margin, 0), (0, margin), (0, -margin)}:
                pixels = (rows + down).clip(0, height - 1) * width + (columns + across).clip(0, width - 1)
                bare &= is_plain.take(pixels) > 0
            is_bare[asked] = bare
        return is_bare

    def trimmed(self, cloud: Cloud) -> Cloud:
        """An object's points, less those outside its silhouette. Depth strews them there, and cannot take them back."""
        is_outside = self.shows_table(cloud.points, margin=1)
        return cloud if is_outside.mean() > CAMOUFLAGED else cloud[~is_outside]

    def low_shapes(self) -> Cloud:
        """Places just above the table where a camera shows another colour, and none shows the table or air."""
        points = (self._ground(SPACING) + HEIGHTS[:, None, None] * UP).reshape(-1, 3)
        points = points[~self.shows_table(points)] if self._plain else points[:0]
        colours, is_air = np.full((len(points), 3), np.nan), np.zeros(len(points), bool)
        for view, _, _ in self._plain:
            shown = view.depth_beyond(points, FILLED)[0] > -LEVEL
            colours[shown] = view.image.rgb[view.locate(points[shown])[:2]]
            is_air |= view.sees_through(points)
        return Cloud(points, colours, np.full(len(points), TOLERANCE))[~is_air & ~np.isnan(colours[:, 0])]

    def _ground(self, spacing: float) -> Array:
        places = self._around + np.mgrid[-REACH:REACH:spacing, -REACH:REACH:spacing].reshape(2, -1).T
        return np.column_stack([places, self._table.height_at(*places.T)])
