"""Poses and directions. Lengths are in metres and angles in radians.

A pose is a 4 x 4 matrix that takes points from a child frame into its parent frame, which is base_link unless
something else is said. The tool frame has its origin at the TCP, x along `jaw` and z along `approach`.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

GRAVITY = 9.81  # m/s^2
UP = np.array([0.0, 0.0, 1.0])


def norm(vector: ArrayLike) -> float:
    """A vector's length, in its own units."""
    return float(np.linalg.norm(np.asarray(vector, dtype=float)))


def unit(vector: ArrayLike) -> Array:
    """The vector of length 1 in the same direction and frame."""
    return np.asarray(vector, dtype=float) / norm(vector)


def triple(vector: ArrayLike) -> tuple[float, float, float]:
    """Three plain numbers, as the contract's models take them."""
    x, y, z = np.asarray(vector, dtype=float).tolist()
    return x, y, z


def describe(vector: ArrayLike, digits: int = 3) -> str:
    """A vector as it is written in a message."""
    return "(" + ", ".join(f"{round(x, digits) + 0.0:.{digits}f}" for x in np.ravel(vector).tolist()) + ")"


def make_pose(rotation: ArrayLike | None = None, position: ArrayLike = (0, 0, 0)) -> Array:
    """The pose of a child frame, from its axes (columns) and its origin in the parent frame."""
    pose = np.eye(4)
    if rotation is not None:
        pose[:3, :3] = rotation
    pose[:3, 3] = position
    return pose


def shifted(pose: Array, by: ArrayLike) -> Array:
    """The pose moved by a vector in its parent frame."""
    return make_pose(pose[:3, :3], pose[:3, 3] + np.asarray(by))


def invert(pose: Array) -> Array:
    """The parent frame's pose in the child frame."""
    return make_pose(pose[:3, :3].T, -pose[:3, :3].T @ pose[:3, 3])


def transform(pose: Array, points: ArrayLike) -> Array:
    """Points, (..., 3), from a pose's child frame into its parent frame."""
    return np.asarray(points) @ pose[:3, :3].T + pose[:3, 3]


def rotation_about(axis: ArrayLike, angle: float) -> Array:
    """The 3 x 3 rotation by `angle` radians, right-handed about an axis of any length."""
    x, y, z = unit(axis)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross


def angle_between(first: Array, second: Array) -> float:
    """Radians of the rotation that takes one pose's or rotation's axes to the other's, in the same frame."""
    return float(2 * np.arcsin(min(1.0, norm(first[:3, :3] - second[:3, :3]) / np.sqrt(8))))


def frame_from_axes(z_axis: ArrayLike, x_hint: ArrayLike) -> Array:
    """The rotation with the given z axis whose x axis is nearest to the hint, in the frame that those are in."""
    z = unit(z_axis)
    x = np.asarray(x_hint, dtype=float) - np.dot(np.asarray(x_hint), z) * z
    x = unit(x if norm(x) > 1e-9 else np.cross(z, np.eye(3)[np.argmin(np.abs(z))]))
    return np.column_stack([x, np.cross(z, x), z])


def look_at(eye: ArrayLike, target: ArrayLike, up: ArrayLike = UP) -> Array:
    """The pose of an optical frame (x right, y down, z forward) that looks at a target, in the points' frame."""
    forward = np.subtract(target, eye)
    return make_pose(frame_from_axes(forward, np.cross(forward, np.asarray(up))), eye)
