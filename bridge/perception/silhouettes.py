"""What colour adds to depth on a plain table: objects' true outlines, and objects too flat for depth to show.

A stereo camera loses several pixels at every edge, and any face that it sees at a slant. Its colour image does not.
"""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np
from scipy.spatial import KDTree

from bridge.config import Table
from bridge.geometry import Array
from bridge.perception.cloud import Cloud
from bridge.perception.view import View, plane_of
from bridge.perception.world import REACH, THIN, VOXEL

STRIDE = 8  # pixels between samples of the table's colour
PLAIN_TABLE, MIN_SAMPLES = 0.6, 200  # the share and the number of them that must have one colour
MIN_CONTRAST, MAX_CONTRAST = 12, 40  # of 255: a table that varies by more is not plain
SHADE = 0.2  # the least share of the light that a shadow leaves
LOST_EDGE = 0.014  # metres across the line of sight, that depth may lose at an outline
STEEPEST = 2.5  # depth gained for each step towards an outline
DOUBT = 0.004  # metres along its ray by which a place on an outline may be off, beyond the gap that was bridged
STEPS = np.linspace(-1, 1.6, 14)  # of that doubt: a rounded edge falls away behind what was seen of it
NEIGHBOURS = 32  # points that give the slope of a surface
GRAZING = 10.0  # depth gained for each step across a face that is too slanted for depth
CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


class Backdrop:
    """Where one image shows bare table. That is nowhere, if the table has a pattern."""

    def __init__(self, view: View, table: Table) -> None:
        self.view = view
        (fx, _, cx), (_, fy, cy), _ = view.image.intrinsics
        rows, columns = view.depth.shape
        self._steps = (np.arange(columns) - cx) / fx, (np.arange(rows) - cy) / fy
        plane = plane_of(table)
        normal, self._eye_height = plane[:3] @ view.image.pose[:3, :3], plane[:3] @ view.eye - plane[3]
        across, down = (normal[axis] * self._steps[axis] for axis in (0, 1))
        self._descent = across.astype(np.float32) + (down + normal[2]).astype(np.float32)[:, None]
        self._heights = np.float32(self._eye_height) + view.smooth_depth * self._descent
        self.is_level = np.abs(self._heights) < THIN
        self._is_plain, self.is_shade = self._compared()
        is_raised = ((self._heights > 2 * THIN) & (view.smooth_depth > 0)).view(np.uint8)
        self.is_bare = self._is_plain & (cv2.erode(is_raised, CROSS, iterations=2) == 0)
        self._surely_bare = cv2.erode(self.is_bare.view(np.uint8), CROSS) > 0

    def shows_bare(self, points: Array) -> Array:
        """True for points in base_link that it sees the table behind."""
        rows, columns, _, inside = self.view.locate(points)
        return inside & self._surely_bare[rows, columns]

    def rays(self, rows: Array, columns: Array) -> Array:
        """In base_link, a metre deep."""
        local = np.column_stack([self._steps[0][columns], self._steps[1][rows], np.ones(len(rows))])
        return local @ self.view.image.pose[:3, :3].T

    def table_depths(self, rows: Array, columns: Array) -> Array:
        """At which these pixels' rays meet the table."""
        return -self._eye_height / np.minimum(self._descent[rows, columns], -1e-6)

    def outline(self) -> tuple[Array, Array]:
        """The rows and columns at which something raised ends, with bare table beyond."""
        beside_bare = cv2.dilate(self.is_bare.view(np.uint8), CROSS) > 0
        rows, columns = np.nonzero(beside_bare & ~self._is_plain & ~self.is_level)
        return rows, columns

    def flat_patches(self, shaded: bool = False) -> Cloud:
        """What lies at the table's height and has another colour; or, if `shaded`, has its colour dimmed."""
        is_flat = (self.is_level & ~self.is_bare & (self.is_shade == shaded)).view(np.uint8) * self.is_bare.any()
        labels = cv2.connectedComponents(cv2.morphologyEx(is_flat, cv2.MORPH_OPEN, CROSS))[1]
        rows, columns = np.nonzero(labels)
        labels = labels[rows, columns]
        # One pixel's height is mostly noise.
        heights = np.bincount(labels, self._heights[rows, columns])[labels] / np.bincount(labels)[labels]
        depths = (heights.clip(0.0005) - self._eye_height) / self._descent[rows, columns]
        points = self.view.eye + depths[:, None] * self.rays(rows, columns)
        found = Cloud(points, self.view.image.rgb[rows, columns].astype(float), self.view.tolerance(depths))
        return found[np.linalg.norm(points, axis=1) < REACH]

    def _compared(self) -> tuple[Array, Array]:
        """Which pixels have the table's colour, and which have it dimmed."""
        rgb, nowhere = self.view.image.rgb, np.zeros(self.is_level.shape, bool)
        samples, level = rgb[::STRIDE, ::STRIDE].astype(float), self.is_level[::STRIDE, ::STRIDE]
        if level.sum() < MIN_SAMPLES:
            return nowhere, nowhere
        u, v = np.meshgrid(*(steps[::STRIDE] for steps in self._steps))
        lighting = np.dstack([np.ones_like(u), u, v, u * u, u * v, v * v])
        expected, limit = np.broadcast_to(np.median(samples[level], axis=0), samples.shape), float(MAX_CONTRAST)
        for _ in range(3):
            plain = level & (np.abs(samples - expected).max(2) < limit)
            if plain.sum() < PLAIN_TABLE * level.sum():
                return nowhere, nowhere
            expected = lighting @ np.linalg.lstsq(lighting[plain], samples[plain], rcond=None)[0]
            limit = max(MIN_CONTRAST, 4 * float(np.median(np.abs(samples - expected).max(2)[level])))
            if limit > MAX_CONTRAST:
                return nowhere, nowhere
        table = cv2.resize(expected.clip(1, 255).round().astype(np.uint8), rgb.shape[1::-1])
        is_bare = cv2.inRange(cv2.absdiff(rgb, table), np.zeros(3), np.full(3, limit, float)) > 0
        others = self.is_level & ~is_bare
        light = rgb[others].sum(1) / table[others].sum(1)
        is_shade, is_tinted = nowhere, np.abs(rgb[others] - light[:, None] * table[others]).max(1) > limit
        is_shade[others] = (light > SHADE) & (light < 1) & ~is_tinted
        return is_bare, is_shade


class Silhouettes:
    """Of everything in a cloud, in all the views that it came from."""

    def __init__(self, cloud: Cloud, views: Sequence[View], table: Table) -> None:
        self._cloud, self._backdrops = cloud, [Backdrop(view, table) for view in views]

    def flat(self, shaded: bool = False) -> Cloud:
        """The surfaces that only colour shows. Not a gleam, since another camera sees bare table there.

        With `shaded`, those that may as well be shadows.
        """
        found = Cloud.join([each.flat_patches(shaded) for each in self._backdrops]).thinned(VOXEL)
        return found[~self.is_empty(found.points)]

    def rim_of(self, points: Array) -> Array:
        """N x 2 x 3: the ends of stretches of rays, each of which touches the surface that these points are on."""
        nearest = self._rims[:, :3]
        near = np.flatnonzero(((nearest >= points.min(0)) & (nearest <= points.max(0))).all(1))
        own = near[KDTree(points).query(nearest[near])[0] == 0]
        return self._rims[own, 3:].reshape(-1, 2, 3)

    def is_empty(self, points: Array) -> Array:
        """True for points in base_link that some camera sees the bare table behind."""
        return np.any([np.zeros(len(points), bool), *(each.shows_bare(points) for each in self._backdrops)], axis=0)

    @cached_property
    def _rims(self) -> Array:
        """Each row has a point of the cloud, and the ends of the stretch of a ray on which its surface ends."""
        return np.vstack([np.empty((0, 9)), *map(self._rim_in, self._backdrops)])

    def _rim_in(self, backdrop: Backdrop) -> Array:
        view, (rows, columns) = backdrop.view, backdrop.outline()
        shown = self._cloud.points[view.sees_surface_at(self._cloud.points)]
        if len(shown) < NEIGHBOURS or len(rows) == 0:
            return np.empty((0, 9))
        v, u, depths, _ = view.locate(shown)
        gaps, nearest = KDTree(np.column_stack([v, u])).query(np.column_stack([rows, columns]))
        gaps *= depths[nearest] / view.image.intrinsics[0, 0]
        is_near = gaps < LOST_EDGE
        rays, gaps, last = backdrop.rays(rows[is_near], columns[is_near]), gaps[is_near], shown[nearest[is_near]]
        # The surface goes on as it was last seen to, until it meets the outline's ray.
        edge, own = np.unique(nearest[is_near], return_inverse=True)
        patches = shown[KDTree(shown, balanced_tree=False).query(shown[edge], NEIGHBOURS)[1]]
        middles = patches.mean(1)
        patches -= middles[:, None]
        middles, normals = middles[own], np.linalg.eigh(patches.transpose(0, 2, 1) @ patches)[1][own, :, 0]
        slants = np.einsum("ij,ij->i", normals, rays)
        depths = np.einsum("ij,ij->i", normals, middles - view.eye) / np.where(slants == 0, 1e-9, slants)
        before, leeway = view.locate(last)[2], STEEPEST * gaps.clip(VOXEL / 2, LOST_EDGE / STEEPEST)
        depths = depths.clip(before - leeway, before + leeway)
        # A wide gap may be a face that is seen almost edge on, and ends far behind.
        behind = np.maximum(0, STEPS[:, None]) / STEPS[-1] * GRAZING * np.maximum(0, gaps - VOXEL / 3)
        depths = depths + STEPS[:, None] * (DOUBT + gaps) + behind
        tried = view.eye + np.minimum(depths, backdrop.table_depths(rows[is_near], columns[is_near]))[..., None] * rays
        is_possible = ~self.is_empty(tried.reshape(-1, 3)).reshape(tried.shape[:2])
        ends = is_possible.argmax(0), len(STEPS) - 1 - is_possible[::-1].argmax(0)
        return np.hstack([last, *(tried[end, np.arange(len(rays))] for end in ends)])[is_possible.any(0)]
