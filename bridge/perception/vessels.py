"""The mouth of an open vessel, from the points of its rim."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from bridge.geometry import Array
from bridge.perception.cloud import Cloud
from bridge.perception.segmentation import FEWEST_POINTS, cluster_sizes, clusters, segment
from bridge.perception.world import THIN, World

RIM = 0.008  # metres below a vessel's top that are its rim, if the points are as exact as that
NARROWEST = 0.008  # metres of radius
STRAYS = 3  # points that may lie in a mouth
GRID = 40  # places across an outline at which a circle is tried
AROUND = 0.2  # metres from a mark within which a vessel's wall is looked for
BRIDGES = (0.01, 0.02)  # metres: gaps in a thin wall, which a stereo camera sees only in patches
ON_THE_WALL = 0.015
ENCLOSED = 8  # of twelve bearings from a mouth's centre, in which there must be rim


@dataclass(frozen=True)
class Mouth:
    """Metres, in the frame of the points, whose z is up."""

    centre: Array  # at the rim's height
    radius: float  # of the largest empty circle in it
    rim: Array  # N x 3
    outline: Array  # of the whole vessel, N x 2


def rim_of(cloud: Cloud, floor: float) -> Array:
    top = float(np.quantile(cloud.points[:, 2], 0.98))
    band = min(max(RIM, 2 * float(np.median(cloud.tolerances))), (top - floor) / 2)
    return cloud.points[cloud.points[:, 2] >= top - max(band, 0.0)]


def mouth_of(cloud: Cloud, floor: float) -> Mouth | None:
    """None if the top of these points is no ring. A handle or a spout does not shift the mouth."""
    rim = rim_of(cloud, floor)
    if len(rim) < FEWEST_POINTS:
        return None
    hull = cv2.convexHull((rim[:, :2] * 1000).astype(np.float32))
    places = np.stack(np.meshgrid(*np.linspace(rim.min(0), rim.max(0), GRID).T[:2]), axis=-1).reshape(-1, 2)
    within = np.array([cv2.pointPolygonTest(hull, tuple(place * 1000), True) for place in places]) / 1000
    radii = np.minimum(within, KDTree(rim[:, :2]).query(places, STRAYS + 1)[0][:, -1])
    if (radius := float(radii.max())) < NARROWEST:
        return None
    centre = places[radii > 0.97 * radius].mean(0)
    if len(np.unique(np.arctan2(*(rim[:, :2] - centre).T) // (np.pi / 6))) < ENCLOSED:
        return None
    outline = cv2.convexHull((cloud.points[:, :2] * 1000).astype(np.float32))[:, 0] / 1000
    return Mouth(np.array([*centre, np.quantile(rim[:, 2], 0.9)]), radius, rim, outline)


def find_mouth(world: World, position: Array) -> Mouth | None:
    """Of the vessel that a position in base_link lies on or in."""
    for cloud, floor in _vessels(world, position):
        if (mouth := mouth_of(cloud, floor)) is not None:
            outline = (mouth.outline * 1000).astype(np.float32)
            if cv2.pointPolygonTest(outline, tuple(position[:2] * 1000), True) > -1000 * ON_THE_WALL:
                return mouth
    return None


def _vessels(world: World, position: Array) -> Iterator[tuple[Cloud, float]]:
    """What is joined to the position; then, since a thin floor is lost in the table, each wall near it."""
    if (part := segment(world, position)) is not None:
        yield (part.larger or part).cloud, part.floor
    table = float(world.table.height_at(*position[:2]))
    near = world.cloud[np.linalg.norm(world.cloud.points[:, :2] - position[:2], axis=1) < AROUND]
    near = near[near.points[:, 2] > table + THIN]
    distances = np.linalg.norm(near.points - position, axis=1)
    for link in BRIDGES:
        labels = clusters(near.points, link)
        walls = np.unique(labels[cluster_sizes(labels) >= 3 * FEWEST_POINTS])
        for label in sorted(walls, key=lambda label: distances[labels == label].min()):
            yield near[labels == label], table
