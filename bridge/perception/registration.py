"""How a known set of points has moved, when it has moved a little."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from bridge.geometry import Array, invert, make_pose, transform

REACHES = (0.012, 0.006, 0.004)  # metres within which points are paired, narrowing as the fit improves
ROUNDS = 12
FEWEST_PAIRS, MAX_PAIRS = 30, 800


def icp(expected: Array, seen: Array) -> Array:
    """The rigid motion that takes `expected` onto what is `seen` near it; none if too little is seen.

    Iterative closest points, on one thread: parallel sums vary in their last digits, and a record must replay exactly.
    """
    model = KDTree(expected)
    seen = seen[model.query(seen, distance_upper_bound=REACHES[0])[0] < REACHES[0]]
    seen = seen[:: len(seen) // MAX_PAIRS + 1]
    back = np.eye(4)
    for reach in np.repeat(REACHES, ROUNDS):
        gaps, nearest = model.query(transform(back, seen), distance_upper_bound=reach)
        if (paired := gaps < reach).sum() < FEWEST_PAIRS:
            break
        source, target = seen[paired], expected[nearest[paired]]
        turn = Rotation.align_vectors(target - target.mean(0), source - source.mean(0))[0].as_matrix()
        back = make_pose(turn, target.mean(0) - turn @ source.mean(0))
    return invert(back)
