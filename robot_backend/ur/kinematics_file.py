"""An arm's factory calibration as `ur_calibration` saves it: the origin of each joint, as in a URDF."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel

from bridge.config import ArmGeometry
from bridge.errors import ArmbridgeError
from bridge.geometry import UP, Array, invert, make_pose, norm, rotation_about

from ..quantities import Number
from ..yaml_text import read_yaml

X, Y = np.eye(3)[:2]
PARALLEL = 1e-7  # radians between two axes. A calibrated arm's are a thousand times further from it.


class _Origin(BaseModel):
    x: Number
    y: Number
    z: Number
    roll: Number
    pitch: Number
    yaw: Number

    def pose(self) -> Array:
        rotation = rotation_about(UP, self.yaw) @ rotation_about(Y, self.pitch) @ rotation_about(X, self.roll)
        return make_pose(rotation, (self.x, self.y, self.z))


class _Joints(BaseModel):
    shoulder: _Origin
    upper_arm: _Origin
    forearm: _Origin
    wrist_1: _Origin
    wrist_2: _Origin
    wrist_3: _Origin


class _File(BaseModel):
    kinematics: _Joints


def load_kinematics(path: Path) -> ArmGeometry:
    """The same arm as Denavit-Hartenberg parameters, which is how its controller gives it."""
    origins = [origin.pose() for _, origin in read_yaml(path, "kinematics file", _File).kinematics]
    if not np.allclose([*origins[0][:2, 2], *origins[0][:2, 3]], 0, atol=1e-6):
        raise ArmbridgeError(f"kinematics file {path}: the shoulder does not turn about the base's z axis")
    rows, joint = [], origins[0]  # each joint's frame, in the Denavit-Hartenberg frame that shares its z axis
    for origin in (*origins[1:], None):
        row = _last_link(joint) if origin is None else _link_to(joint @ origin)
        rows.append(row)
        if origin is not None:
            joint = invert(_link_pose(*row)) @ joint @ origin
    theta, d, a, alpha = np.transpose(rows).tolist()
    return ArmGeometry(theta=theta, d=d, a=a, alpha=alpha)


def _link_to(joint: Array) -> tuple[float, float, float, float]:
    """theta, d, a and alpha of the common normal from the z axis to this joint's."""
    x_axis, _, axis, point = joint[:3].T
    normal = np.cross(UP, axis)
    parallel = norm(normal) < PARALLEL
    if parallel:
        normal = point * (1, 1, 0)
    normal = normal * np.copysign(1, normal @ x_axis) / max(norm(normal), 1e-300)
    along = 0.0 if parallel else -(point[:2] @ axis[:2]) / (axis[:2] @ axis[:2])
    twist = np.arctan2(np.cross(UP, axis) @ normal, axis[2])
    return np.arctan2(normal[1], normal[0]), point[2] + along * axis[2], point @ normal, twist


def _last_link(flange: Array) -> tuple[float, float, float, float]:
    return np.arctan2(flange[1, 0], flange[0, 0]), flange[2, 3], 0.0, 0.0


def _link_pose(theta: float, d: float, a: float, alpha: float) -> Array:
    return make_pose(rotation_about(UP, theta), (0, 0, d)) @ make_pose(rotation_about(X, alpha), (a, 0, 0))
