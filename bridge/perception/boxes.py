"""The upright box round an object, from its depth, its outlines, and the roundness of what is seen."""

import numpy as np

from bridge.geometry import UP, Array, make_pose, rotation_about
from bridge.perception.silhouettes import Silhouettes

YAWS = np.radians(np.arange(360))
MAX_OUTSIDE = 0.25  # the share of points outside the outlines, from which the object has the table's own colour
RIM_VOTES = 7  # pixels of outline that must agree on a side
HALF_PIXEL = 0.0007  # metres from the middle of an outline's pixel to its edge
SLAB = 0.008  # metres of height that one circle is fitted to
MIN_ON_CIRCLE, ON_CIRCLE = 20, 0.7  # the number and the share of a slab's points
ROUND = 0.002  # metres by which they may lie off it
SECTORS, MIN_SECTORS = 24, 10
BEARINGS = np.arange(SECTORS) * 2 * np.pi / SECTORS


def measure(points: Array, floor: float, rim: Array, silhouettes: Silhouettes) -> tuple[Array, Array]:
    """The pose and the size of the smallest upright box round an object, down to the height `floor`.

    `points` are its smoothed surface, and `rim` its stretches of rays from `Silhouettes.rim_of`, all in base_link.
    """
    if (outside := silhouettes.is_empty(points)).mean() < MAX_OUTSIDE:
        points = points[~outside]
    points = np.vstack([points, _round_sides(points, rim, silhouettes)])
    reaches = _reaches(points, rim, np.column_stack([np.cos(YAWS), np.sin(YAWS), 0 * YAWS])).reshape(4, -1)
    lengths, widths = reaches[:2] + reaches[2:]
    best = int(np.argmin(lengths * widths))
    yaw = YAWS[best] - np.pi / 2 * (widths[best] > lengths[best])
    rotation = rotation_about(UP, yaw)
    high, low = _reaches(points, rim, rotation.T), -_reaches(points, rim, -rotation.T)
    low[2] = min(floor, high[2])
    return make_pose(rotation, rotation @ (low + high) / 2), high - low


def _reaches(points: Array, rim: Array, directions: Array) -> Array:
    """How far the object surely goes each way. A ray vouches for no more than its nearer end."""
    reaches = (points @ directions.T).max(0)
    if len(rim) < RIM_VOTES:
        return reaches
    vouched = np.minimum(rim[:, 0] @ directions.T, rim[:, 1] @ directions.T)
    return np.maximum(reaches, np.partition(vouched, -RIM_VOTES, axis=0)[-RIM_VOTES] + HALF_PIXEL)


def _round_sides(points: Array, rim: Array, silhouettes: Silhouettes) -> Array:
    """The unseen arcs of those level sections that are circles as far as they are seen, and fit every outline."""
    points = np.vstack([points, rim.mean(1)])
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
        if is_on.sum() < MIN_ON_CIRCLE:
            return None
        centre = np.linalg.lstsq(terms[is_on], squares[is_on], rcond=None)[0][:2]
        radii = np.linalg.norm(places - centre, axis=1)
        radius = float(np.median(radii[is_on]))
        is_on = np.abs(radii - radius) < limit
    x, y = (places[is_on] - centre).T
    is_seen = np.isin(np.arange(SECTORS), np.rint(np.arctan2(y, x) / BEARINGS[1]) % SECTORS)
    return (origin + centre, radius, is_seen) if is_on.mean() > ON_CIRCLE and is_seen.sum() >= MIN_SECTORS else None
