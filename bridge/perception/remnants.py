"""What is left in the model of a surface that has gone: the part of its place that no camera can see."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from bridge.geometry import Array
from bridge.perception.cloud import Cloud
from bridge.perception.persistence import COLOUR_CHANGE, chromaticity

LINK = 0.006  # metres between points of one surface
AROUND = 0.1  # metres from what has gone within which its remnants are looked for
FEWEST_GONE, SHORTEST_BORDER = 30, 8  # points
OUTWEIGHS = 4


def remnants(hidden: Cloud, gone: Cloud, seen: Cloud) -> Array:
    """Which hidden points are of patches that adjoin a surface of their colour that has gone, and none that is seen.

    A door that is open is not also shut in the corner that the hand hides.
    """
    found = np.zeros(len(hidden), bool)
    if len(gone) < FEWEST_GONE:
        return found
    low, high = gone.points.min(0) - AROUND, gone.points.max(0) + AROUND
    near = np.flatnonzero(_within(hidden.points, low, high))
    patches = hidden[near]
    if np.count_nonzero(torn := _adjoins(patches, gone)) < SHORTEST_BORDER:
        return found
    first, second = KDTree(patches.points, balanced_tree=False).query_pairs(LINK, output_type="ndarray").T
    alike = _is_alike(patches.colours[first], patches.colours[second])
    links = coo_array((np.ones(alike.sum(), bool), (first[alike], second[alike])), shape=(len(near), len(near)))
    labels = connected_components(links, directed=False)[1]
    held = _adjoins(patches, seen[_within(seen.points, low, high)]) | ~_within(patches.points, low + LINK, high - LINK)
    sizes, torn_border, held_border = (np.bincount(labels, weights) for weights in (None, torn, held))
    least = np.maximum(np.sqrt(sizes) + 1, OUTWEIGHS * held_border)
    found[near] = (torn_border >= least)[labels]
    return found


def _within(points: Array, low: Array, high: Array) -> Array:
    return np.all((points > low) & (points < high), axis=1)


def _is_alike(first: Array, second: Array) -> Array:
    return np.linalg.norm(chromaticity(first) - chromaticity(second), axis=1) < COLOUR_CHANGE


def _adjoins(cloud: Cloud, other: Cloud) -> Array:
    gaps, nearest = KDTree(other.points, balanced_tree=False).query(cloud.points, distance_upper_bound=LINK)
    close = np.isfinite(gaps)
    close[close] = _is_alike(cloud.colours[close], other.colours[nearest[close]])
    return close
