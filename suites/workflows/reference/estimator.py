"""A pose estimator for a part made of boxes that rests on the table. It is submitted as it stands.

Each patch of points above the table is fitted from every way that the part can lie. The fit that explains the
patch, and is itself borne out by it, wins.
"""

import itertools
from typing import Any

import numpy as np
from scipy import ndimage, optimize, spatial
from scipy.spatial.transform import Rotation

Array = Any
Boxes = tuple[Array, Array]  # centres and half sizes

SIGNS = np.array(list(itertools.product((-1, 1), repeat=3)))
LOW, HIGH = np.array([0.15, -0.45, 0.005]), np.array([0.85, 0.45, 0.12])
CELL, NOISE, YAWS = 0.004, 0.0015, 12


def estimate(images: dict[str, dict[str, Array]], part: list[dict[str, list[float]]]) -> Array:
    boxes = np.array([box["centre"] for box in part]), np.array([box["size"] for box in part]) / 2
    starts = _resting_poses(boxes)
    fits = [fit for patch in _patches(images) for fit in _fits(patch, starts, boxes)]
    refined = [(_refine(pose, patch, boxes), patch) for _, pose, patch in sorted(fits, key=lambda fit: fit[0])[:4]]
    return min(refined, key=lambda fit: _misfit(fit[0], fit[1], boxes))[0] if refined else np.eye(4)


def _patches(images: dict[str, dict[str, Array]]) -> list[Array]:
    clouds = []
    for image in images.values():
        rows, columns = np.nonzero(image["depth"])
        rays = np.column_stack([columns, rows, np.ones(len(rows))]) @ np.linalg.inv(image["intrinsics"]).T
        points = _moved(image["pose"], rays * image["depth"][rows, columns, None])
        clouds.append(points[((points > LOW) & (points < HIGH)).all(1)])
    points = np.vstack(clouds)
    cells = tuple(((points - LOW)[:, :2] / CELL).astype(int).T)
    counts = np.zeros(((HIGH - LOW)[:2] / CELL).astype(int) + 1, int)
    np.add.at(counts, cells, 1)
    labels = ndimage.label(counts > 2, np.ones((3, 3)))[0][cells]
    shuffle = np.random.default_rng(0).permutation
    return [
        shuffle(points[labels == label])[:2000]
        for label in range(1, labels.max(initial=0) + 1)
        if (labels == label).sum() > 150
    ]


def _resting_poses(boxes: Boxes) -> Array:
    """On each face of the convex hull that the centre of mass is near enough to lie over, at each of a few yaws."""
    centres, halves = boxes
    corners, middle = (
        (centres[:, None] + SIGNS * halves[:, None]).reshape(-1, 3),
        np.average(centres, 0, halves.prod(1)),
    )
    faces, poses = np.unique(spatial.ConvexHull(corners).equations.round(6), axis=0), []
    for *normal, offset in faces:
        below = middle - (middle @ normal + offset) * np.array(normal)
        if (faces[:, :3] @ below + faces[:, 3]).max() < 0.001:
            lying = Rotation.align_vectors([(0, 0, -1)], [normal])[0]
            for yaw in np.arange(YAWS) * 2 * np.pi / YAWS:
                turn = (Rotation.from_euler("z", yaw) * lying).as_matrix()
                poses.append(np.block([[turn, np.array([[*-(turn @ middle)[:2], -offset]]).T], [0, 0, 0, 1]]))
    return np.array(poses)


def _fits(patch: Array, starts: Array, boxes: Boxes) -> list[tuple[float, Array, Array]]:
    """Slide and turn all the starts at once, by Gauss-Newton steps, and keep the best few."""
    few, middle, poses = patch[:120], patch.mean(0) * (1, 1, 0), starts.copy()
    poses[:, :3, 3] += middle
    for _ in range(15):
        distance, outward = _distances(poses, few, boxes)
        swing = np.cross(few - middle, outward)[..., 2:]
        slopes = np.concatenate([outward[..., :2], swing / 0.03], axis=-1)
        steps = np.linalg.solve(
            slopes.swapaxes(1, 2) @ slopes + np.eye(3), slopes.swapaxes(1, 2) @ distance[..., None]
        )[..., 0]
        turns = Rotation.from_rotvec(steps * (0, 0, 1 / 0.03)).as_matrix()
        poses[:, :3, 3] -= middle
        poses[:, :3] = turns @ poses[:, :3]
        poses[:, :3, 3] += middle + steps * (1, 1, 0)
    best = np.argsort(np.abs(_distances(poses, few, boxes)[0]).mean(1))[:8]
    return [(_misfit(pose, patch, boxes), pose, patch) for pose in poses[best]]


def _refine(pose: Array, patch: Array, boxes: Boxes) -> Array:
    def nudged(change: Array) -> Array:
        turn = Rotation.from_rotvec(change[3:] / 0.03).as_matrix()
        return pose @ np.block([[turn, change[:3, None]], [0, 0, 0, 1]])

    def residuals(change: Array) -> Array:
        return _distances(nudged(change)[None], patch[:800], boxes)[0][0]

    return nudged(optimize.least_squares(residuals, np.zeros(6), loss="soft_l1", f_scale=NOISE, x_scale=NOISE).x)


def _misfit(pose: Array, patch: Array, boxes: Boxes) -> float:
    """How far the points are from the part, plus how far the part's outline from above is from the points."""
    centres, halves = boxes
    inner = _moved(pose, (centres[:, None] + 0.8 * SIGNS * halves[:, None]).reshape(-1, 3))
    unseen = spatial.KDTree(patch[:, :2]).query(inner[:, :2])[0]
    return float(np.minimum(np.abs(_distances(pose[None], patch[:400], boxes)[0]), 0.01).mean() + unseen.mean())


def _distances(poses: Array, points: Array, boxes: Boxes) -> tuple[Array, Array]:
    """For each pose and point: the signed distance to the nearest box, and the way out of that box."""
    centres, halves = boxes
    local = ((points - poses[:, None, :3, 3]) @ poses[:, :3, :3])[:, :, None] - centres
    excess = np.abs(local) - halves
    deepest = excess.max(-1, keepdims=True)
    way = np.where(deepest > 0, np.maximum(excess, 0), excess == deepest) * np.sign(local)
    length = np.maximum(np.linalg.norm(way, axis=-1, keepdims=True), 1e-12)
    distance = np.where(deepest > 0, length, deepest)
    nearest = distance.argmin(2)[:, :, None]
    outward = np.take_along_axis(way / length, nearest, 2)[:, :, 0] @ poses[:, :3, :3].swapaxes(1, 2)
    return np.take_along_axis(distance, nearest, 2)[:, :, 0, 0], outward


def _moved(pose: Array, points: Array) -> Array:
    return points @ pose[:3, :3].T + pose[:3, 3]
