"""An object as the cameras have seen it: its box, its mask in each image, and whether it is still there."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np
from scipy.spatial import KDTree

from bridge.config import Table
from bridge.geometry import UP, Array, norm
from bridge.perception.boxes import measure
from bridge.perception.cloud import Cloud
from bridge.perception.persistence import COLOUR_CHANGE, chromaticity
from bridge.perception.segmentation import LINK, Part
from bridge.perception.silhouettes import Silhouettes
from bridge.perception.view import View, sight
from bridge.perception.world import VOXEL, World

WITNESSES = 600  # points of an object that are asked whether it has moved
GONE, MIN_GONE = 0.03, 4  # the share and the number of them that a camera must see through
MIN_VISIBLE = 8  # points that a camera must show, to count as seeing the object
NEIGHBOURS = 32  # points over which noise is averaged
SHARING, FEW = 4, 600  # up to so many points share a plane: one more for each so many that an object has


@dataclass(frozen=True, eq=False)
class SeenObject:
    """Geometry is in base_link, in metres."""

    part: Part
    views: Sequence[View] = field(repr=False)  # those in which it was found
    others: Sequence[Part] = field(default=(), repr=False)  # the objects that were found with it
    silhouettes: Silhouettes | None = field(default=None, repr=False)

    @cached_property
    def smooth_points(self) -> Array:
        return smoothed(self.part.cloud)

    @cached_property
    def _box(self) -> tuple[Array, Array]:
        silhouettes = self.silhouettes or Silhouettes(self.part.cloud, [], Table())
        rim = silhouettes.rim_of(self.part.cloud.points)
        return measure(self.smooth_points, self.part.floor, rim, silhouettes)

    @property
    def pose(self) -> Array:
        """Of the middle of its upright box, with x along the longer side."""
        return self._box[0]

    @property
    def size(self) -> Array:
        return self._box[1]

    @property
    def top(self) -> Array:
        return self.pose[:3, 3] + self.size[2] / 2 * UP

    def is_like(self, part: Part) -> bool:
        """Whether a part, which may be from an earlier look, has the same bounds."""
        own, its = self.part.cloud.points, part.cloud.points
        return bool(np.abs([own.min(0) - its.min(0), own.max(0) - its.max(0)]).max() < LINK)

    @cached_property
    def witnessed(self) -> "Witnessed":
        """What is kept for as long as its id lasts, which is not the images."""
        cloud = self.part.cloud
        some = cloud[np.arange(0, len(cloud), 1 + len(cloud) // WITNESSES)]
        present, absent = sight(self.views, some.points)
        witnesses = some[present if present.sum() >= MIN_VISIBLE else ~absent if not absent.all() else absent]
        low, high = cloud.points.min(0) - 2 * LINK, cloud.points.max(0) + 2 * LINK
        beside = [each.cloud.points for each in self.others if each is not self.part]
        neighbours = np.vstack([np.empty((0, 3)), *(each[((each > low) & (each < high)).all(1)] for each in beside)])
        nearest = int(np.argmin(np.linalg.norm(witnesses.points - self.top, axis=1)))
        return Witnessed(self.part, witnesses, neighbours, witnesses.points[nearest], witnesses.colours[nearest])


@dataclass(frozen=True)
class Witnessed:
    part: Part
    witnesses: Cloud  # points of it on which the cameras agreed
    neighbours: Array  # points of other objects close to it
    anchor: Array  # the point of its surface that is nearest to the middle of its top
    colour: Array  # there

    def sign_of_change(self, views: Sequence[View]) -> str | None:
        """What shows that it has moved or gone; None if nothing does, as when it is hidden."""
        points = self.witnesses.points
        for view in views:
            gone = view.sees_through(points, self.witnesses.tolerances / 2).sum()
            if gone > max(GONE * len(points), MIN_GONE):
                return f"the {view.name} camera now sees through {gone / len(points):.0%} of it"
            # An object too thin for depth to miss still takes its colour with it.
            if (shown := view.sees_surface_at(points)).sum() > max(len(points) / 4, MIN_VISIBLE):
                rows, columns, _, _ = view.locate(points[shown])
                change = chromaticity(view.image.rgb[rows, columns]) - chromaticity(self.witnesses.colours[shown])
                if norm(np.median(change, axis=0)) > COLOUR_CHANGE:
                    return f"the {view.name} camera now sees another colour there"
        return None

    def in_world(self, world: World) -> Part:
        """With what the cameras have seen of it since, as from closer up."""
        own, cloud = self.part.cloud.points, world.cloud
        cloud = cloud[((cloud.points > own.min(0) - LINK) & (cloud.points < own.max(0) + LINK)).all(1)]
        # A side that was hidden lies under what was seen.
        is_own = KDTree(own[:, :2]).query(cloud.points[:, :2])[0] < np.maximum(cloud.tolerances, 0.7 * VOXEL)
        is_own &= cloud.points[:, 2] > self.part.floor + 0.5 * cloud.tolerances
        is_own &= KDTree(own).query(cloud.points)[0] < KDTree(self.neighbours).query(cloud.points)[0]
        return Part(cloud[is_own], self.part.floor) if is_own.sum() >= MIN_VISIBLE else self.part


def smoothed(cloud: Cloud) -> Array:
    """Each point moved onto the plane of its neighbours. Their mean would eat into every edge."""
    points = cloud.points
    anchors = points[:: 1 + min(SHARING - 1, len(points) // FEW)]
    patches = points[KDTree(points).query(anchors, min(NEIGHBOURS, len(points)))[1]]
    middles = patches.mean(1)
    patches -= middles[:, None]
    normals = np.linalg.eigh(patches.transpose(0, 2, 1) @ patches)[1][:, :, 0]
    own = KDTree(anchors).query(points)[1]
    return points - normals[own] * np.einsum("ij,ij->i", points - middles[own], normals[own])[:, None]


def mask_in(view: View, cloud: Cloud) -> Array | None:
    """True at the pixels that show these points. None if the camera hardly sees them."""
    points = cloud.points[view.sees_surface_at(cloud.points)]
    if len(points) < MIN_VISIBLE:
        return None
    rows, columns, depth, _ = view.locate(points)
    mask = np.zeros(view.depth.shape, np.uint8)
    mask[rows, columns] = 1
    width = 2 * int(np.ceil(VOXEL * view.image.intrinsics[0, 0] / np.median(depth))) + 1
    return cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((width, width), np.uint8)) > 0


def innermost(mask: Array) -> tuple[float, float]:
    """The pixel (u, v) of a mask that is furthest from its outline."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    window = np.pad(mask[top : top + height, left : left + width], 1).view(np.uint8)
    row, column = np.unravel_index(cv2.distanceTransform(window, cv2.DIST_L2, 3).argmax(), window.shape)
    return float(left + column - 1), float(top + row - 1)
