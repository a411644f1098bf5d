"""How an object has turned between the pads. It turns about them, which keeps a half-seen fit from wandering."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from bridge.geometry import Array, make_pose
from bridge.grasping.signals import Sighting
from bridge.perception.cloud import Cloud
from bridge.perception.segmentation import SLENDER
from bridge.perception.view import View

SWINGS = np.radians([10, 20, 30, 42, 55, 70, 85])  # about the jaw, which only friction resists
ALIGNMENTS = np.radians([8, 16, 26, 38])  # about the other axes, as the pads come to lie flat
REACHES = np.repeat((0.012, 0.006, 0.004), 8)  # metres within which points are paired, narrowing as the fit improves
FEWEST_PAIRS, MAX_PAIRS = 30, 600
PINNED = 0.3  # the weight of the pads' place, as a share of all pairs'
MISSING = 0.02  # the share of its points seen through, from which an object may have turned far
LONG = 0.065  # metres from the pads. Noise can feign a small turn of a shorter object, which does no harm anyway.
ROD = 0.045  # metres across, at most
PLUMB = np.cos(np.radians(5))
BETTER = 0.8  # the share of its misfit that a motion must not exceed


def motion_in_hand(expected: Cloud, seen: Cloud, views: list[View], pads: Array) -> Array | None:
    """The motion in base_link that takes an object's `expected` points to where they are seen; None if none does.

    `pads` is the pose of the place between them.
    """
    unmoved = Sighting.of_cloud(views, expected, 0.002)
    is_missing = unmoved.absent_share >= MISSING
    pivot = pads[:3, 3]
    offsets = expected.points - pivot
    # Nothing turns a rod that hangs plumb, and with noisy cameras its few seen sides feign some degrees.
    hangs_plumb = pads[2, 2] < -PLUMB and np.linalg.norm(offsets[:, :2], axis=1).max() < ROD / 2
    is_long = np.linalg.norm(offsets, axis=1).max() > LONG and not hangs_plumb
    if not is_long and not is_missing:
        return None
    model, points = KDTree(offsets), seen.points - pivot
    if is_missing:
        points = points[np.linalg.norm(points, axis=1) < np.linalg.norm(model.data, axis=1).max() + REACHES[0]]
    else:
        points = points[model.query(points, distance_upper_bound=REACHES[0])[0] < REACHES[0]]
    if len(points := points[:: len(points) // MAX_PAIRS + 1]) < FEWEST_PAIRS:
        return None

    def misfit(turn: Array, shift: Array | float = 0.0, reach: float = REACHES[0]) -> float:
        gaps = model.query((points - shift) @ turn, distance_upper_bound=reach)[0]
        return float(np.mean(np.minimum(gaps, reach) ** 2))

    turn, shift = _fitted(model, points, min(_turns(pads[:3, :3]), key=misfit) if is_missing else np.eye(3))
    turn = _without_roll(turn, model.data)
    motion = make_pose(turn, pivot + shift - turn @ pivot)
    moved = Sighting.of_cloud(views, expected.moved(motion), 0.002)
    if moved.absent < unmoved.absent / 3 and moved.present > 1.2 * unmoved.present:
        return motion
    fits_better = misfit(turn, shift, REACHES[-1]) < BETTER * misfit(np.eye(3), 0.0, REACHES[-1])
    return motion if fits_better and moved.absent <= unmoved.absent / (1 if is_long else 3) else None


def _without_roll(turn: Array, points: Array) -> Array:
    """A rod's sides, which show once it is lifted, pass for its top rolled round. A true roll undoes itself anyway."""
    axes = np.linalg.eigh(np.cov(points.T))[1]
    _, width, length = np.ptp(points @ axes, axis=0)
    if width > min(ROD, length / SLENDER):
        return turn
    return Rotation.align_vectors(turn @ axes[:, 2], axes[:, 2])[0].as_matrix()


def _turns(axes: Array) -> Array:
    angles = zip(axes.T, (SWINGS, ALIGNMENTS, ALIGNMENTS), strict=True)
    vectors = np.vstack([np.outer(each, axis) for axis, each in angles])
    return Rotation.from_rotvec(np.vstack([np.zeros(3), vectors, -vectors])).as_matrix()


def _fitted(model: KDTree, points: Array, turn: Array) -> tuple[Array, Array]:
    """Iterative closest points, with the origin paired with itself."""
    shift = np.zeros(3)
    for reach in REACHES:
        gaps, nearest = model.query((points - shift) @ turn, distance_upper_bound=reach)
        if (paired := gaps < reach).sum() < FEWEST_PAIRS:
            break
        weights = np.append(np.ones(paired.sum()), PINNED * paired.sum())
        source, target = (np.vstack([each, np.zeros(3)]) for each in (model.data[nearest[paired]], points[paired]))
        start, end = (np.average(each, 0, weights) for each in (source, target))
        turn = Rotation.align_vectors(target - end, source - start, weights)[0].as_matrix()
        shift = end - turn @ start
    return turn, shift
