"""The upright box round an object, from its depth, its outlines, and the roundness of what is seen."""

from dataclasses import dataclass

import cv2
import numpy as np

from bridge.geometry import UP, Array, make_pose, rotation_about
from bridge.perception.silhouettes import Silhouettes

YAWS = np.radians(np.arange(360))
MAX_OUTSIDE = 0.25  # the share of points outside the outlines, from which the object has the table's own colour
RIM_VOTES = 4  # pixels of outline that must agree on a side
PIXEL = 0.0012  # metres from the middle of an outline's pixel to the middle of the bare one beside it
SLAB = 0.008  # metres of height that one circle is fitted to
MIN_ON_CIRCLE, ON_CIRCLE = 20, 0.7  # the number and the share of a slab's points
ROUND = 0.002  # metres by which they may lie off it
TELLING = 0.03  # metres: the middle of a longer stretch of a ray may be far from the surface
SECTORS, MIN_SECTORS = 24, 10
BEARINGS = np.arange(SECTORS) * 2 * np.pi / SECTORS


@dataclass(frozen=True)
class Trimming:
    """The furthest of many noisy samples of a flat face lies beyond it. The furthest on a tip does not."""

    strays: int  # that are always passed over
    layer: float  # metres behind the next, within which samples are of the same face
    few: int  # in that layer, up to which it is a tip
    share: float  # of the rest, that is passed over too

    def furthest(self, reaches: Array) -> Array:
        """For each column of samples."""
        ordered = -np.sort(-reaches, axis=0)
        in_layer = (ordered > ordered[self.strays] - self.layer).sum(0)
        ranks = self.strays + (self.share * np.maximum(0, in_layer - self.few)).astype(int)
        return ordered[ranks, np.arange(len(ranks))]


OF_POINTS, OF_RIM = Trimming(0, 0.004, 60, 0.12), Trimming(RIM_VOTES - 1, 0.003, 10, 0.25)


def measure(points: Array, floor: float, rim: Array, silhouettes: Silhouettes) -> tuple[Array, Array]:
    """The pose and the size of the smallest upright box round an object, down to the height `floor`.

    `points` are its smoothed surface, and `rim` its stretches of rays from `Silhouettes.rim_of`, all in base_link.
    """
    if (outside := silhouettes.is_empty(points)).mean() < MAX_OUTSIDE:
        points = points[~outside]
    arcs = _round_sides(points, rim, silhouettes)
    rotation = rotation_about(UP, _yaw(np.vstack([points, arcs]), rim))
    directions = np.vstack([rotation.T, -rotation.T])
    reaches = np.vstack([OF_POINTS.furthest(points @ directions.T), arcs @ directions.T]).max(0)
    if len(rim) >= 2 * RIM_VOTES:
        reaches = np.maximum(reaches, OF_RIM.furthest(_vouched(rim, directions)) + PIXEL)
    high, low = reaches[:3], -reaches[3:]
    low[2] = min(floor, high[2])
    return make_pose(rotation, rotation @ (low + high) / 2), high - low


def _yaw(points: Array, rim: Array) -> float:
    """Of the longer side of the least rectangle."""
    directions = np.column_stack([np.cos(YAWS), np.sin(YAWS), 0 * YAWS])
    reaches = (points[cv2.convexHull(points[:, :2].astype(np.float32), returnPoints=False)[:, 0]] @ directions.T).max(0)
    if len(rim) >= 2 * RIM_VOTES:
        reaches = np.maximum(reaches, np.partition(_vouched(rim, directions), -RIM_VOTES, axis=0)[-RIM_VOTES])
    lengths, widths = reaches.reshape(2, 2, -1).sum(0)
    best = int(np.argmin(lengths * widths))
    return float(YAWS[best] - np.pi / 2 * (widths[best] > lengths[best]))


def _vouched(rim: Array, directions: Array) -> Array:
    """How far each ray says that the object goes each way, which is no further than its nearer end."""
    return np.minimum(rim[:, 0] @ directions.T, rim[:, 1] @ directions.T)


def _round_sides(points: Array, rim: Array, silhouettes: Silhouettes) -> Array:
    """The unseen arcs of those level sections that are circles as far as they are seen, and fit every outline."""
    points = np.vstack([points, rim[np.linalg.norm(rim[:, 1] - rim[:, 0], axis=1) < TELLING].mean(1)])
    slabs, arcs = np.floor(points[:, 2] / SLAB), [np.empty((0, 3))]
    for slab in np.unique(slabs):
        own = points[slabs == slab]
        if (circle := _circle(own[:, :2])) is not None:
            centre, radius, is_seen = circle
            spokes = np.column_stack([np.cos(BEARINGS), np.sin(BEARINGS), np.zeros(SECTORS)])
            middle = np.array([*centre, np.median(own[:, 2])])
            if not silhouettes.is_empty(middle + (radius - ROUND / 2) * spokes).any():
                arcs.append(middle + radius * spokes[~is_seen])
    return np.vstack(arcs)


def _circle(places: Array) -> tuple[Array, float, Array] | None:
    """Its centre, its radius, and which sectors of it are seen. A handle may stand off it."""
    origin, is_on = places.mean(0), np.ones(len(places), bool)
    places = places - origin
    terms, squares = np.column_stack([2 * places, np.ones(len(places))]), np.square(places).sum(1)
    for limit in (4 * ROUND, 2 * ROUND, ROUND):
        if is_on.sum() < max(MIN_ON_CIRCLE, ON_CIRCLE * len(places)):
            return None
        centre = np.linalg.lstsq(terms[is_on], squares[is_on], rcond=None)[0][:2]
        radii = np.linalg.norm(places - centre, axis=1)
        radius = float(np.median(radii[is_on]))
        is_on = np.abs(radii - radius) < limit
    x, y = (places[is_on] - centre).T
    is_seen = np.isin(np.arange(SECTORS), np.rint(np.arctan2(y, x) / BEARINGS[1]) % SECTORS)
    return (origin + centre, radius, is_seen) if is_on.mean() > ON_CIRCLE and is_seen.sum() >= MIN_SECTORS else None
