"""What is left in the model of a surface that has gone: the part of its place that no camera can see."""

import numpy as np

from bridge.geometry import Array
from bridge.perception.cloud import Cloud
from bridge.perception.neighbours import connected, nearest_within
from bridge.perception.persistence import COLOUR_CHANGE, chromaticity

LINK = 0.006  # metres between points of one surface
AROUND = 0.1  # metres from what has gone within which its remnants are looked for
FEWEST_GONE = 60  # points of one surface
GONE_PER_HIDDEN, TORN_PER_HELD = 2, 4


def remnants(hidden: Cloud, gone: Cloud, seen: Cloud) -> Array:
    """Which hidden points are the lesser part of a surface of one colour whose greater part has gone.

    A door that is open is not also shut in the corner that the hand hides. A patch stays if it also adjoins
    enough of its colour that is still seen.
    """
    found = np.zeros(len(hidden), bool)
    if len(gone) < FEWEST_GONE or len(hidden) == 0:
        return found
    surfaces = _patches(gone)
    extents = np.bincount(surfaces)[surfaces]
    gone, extents = gone[extents >= FEWEST_GONE], extents[extents >= FEWEST_GONE]
    if len(gone) == 0:
        return found
    low, high = gone.points.min(0) - AROUND, gone.points.max(0) + AROUND
    near = np.flatnonzero(_within(hidden.points, low, high))
    remains = hidden[near]
    torn, torn_from = _adjoins(remains, gone)
    if not torn.any():
        return found
    labels = _patches(remains)
    held = _adjoins(remains, seen[_within(seen.points, low, high)])[0]
    held |= ~_within(remains.points, low + LINK, high - LINK)
    sizes, torn_border, held_border = (np.bincount(labels, weights) for weights in (None, torn, held))
    lost = np.zeros(len(sizes))
    np.maximum.at(lost, labels[torn], extents[torn_from[torn]])
    is_torn_off = torn_border >= np.maximum(np.sqrt(sizes), TORN_PER_HELD * held_border)
    found[near] = (is_torn_off & (lost >= GONE_PER_HIDDEN * sizes))[labels]
    return found


def _patches(cloud: Cloud) -> Array:
    """A label for each point: that of its connected patch of one colour."""
    return connected(cloud.points, LINK, chromaticity(cloud.colours), COLOUR_CHANGE)


def _within(points: Array, low: Array, high: Array) -> Array:
    x, y, z = ((points[:, axis] > low[axis]) & (points[:, axis] < high[axis]) for axis in range(3))
    return x & y & z


def _is_alike(hues: Array, others: Array) -> Array:
    return np.einsum("ij,ij->i", hues - others, hues - others) < COLOUR_CHANGE**2


def _adjoins(cloud: Cloud, other: Cloud) -> tuple[Array, Array]:
    """Which points have a neighbour of their colour in the other cloud, and its index."""
    nearest = nearest_within(cloud.points, other.points, LINK)
    close = nearest >= 0
    close[close] = _is_alike(chromaticity(cloud.colours[close]), chromaticity(other.colours[nearest[close]]))
    return close, nearest
