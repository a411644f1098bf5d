"""From a wanted tool pose to the joints to go to."""

import numpy as np

from bridge.config import CellConfig
from bridge.contract.base import Vector
from bridge.errors import CannotDo
from bridge.geometry import Array, angle_between, describe, frame_from_axes, make_pose, norm, rotation_about, unit
from bridge.motion.collision import CollisionChecker
from bridge.motion.kinematics import Kinematics, branch_of

HALF_TURN = np.diag([-1.0, -1.0, 1.0, 1.0])  # about `approach`; it swaps the fingers and changes no grip
WRIST_FLIP_COST = 4.0  # radians: turning the wrist over is a last resort


def turned_towards(rotation: Array, approach: Array) -> Array:
    """The rotation after the shortest turn that points its z axis along `approach`."""
    axis = np.cross(rotation[:, 2], approach)
    angle = float(np.arctan2(norm(axis), rotation[:, 2] @ approach))
    return rotation_about(axis if norm(axis) > 1e-9 else rotation[:, 0], angle) @ rotation


def target_pose(now: Array, position: Array, approach: Vector | None, jaw: Vector | None) -> Array:
    """Fill in what a request left out from the present pose, and take the nearer sign of `jaw`."""
    rotation = now[:3, :3] if approach is None else turned_towards(now[:3, :3], unit(approach))
    if jaw is not None:
        if abs(unit(jaw) @ rotation[:, 2]) > np.sin(np.radians(45)):
            raise CannotDo(
                "bad_request",
                f"jaw {describe(jaw, 2)} must be at right angles to approach {describe(rotation[:, 2], 2)}.",
            )
        rotation = frame_from_axes(rotation[:, 2], np.copysign(1, unit(jaw) @ rotation[:, 0] + 1e-6) * unit(jaw))
    return make_pose(rotation, position)


def rotation_error(pose: Array, target: Array) -> float:
    return min(angle_between(pose, target), angle_between(pose, target @ HALF_TURN))


def solutions(kinematics: Kinematics, pose: Array, near: Array, either_jaw: bool = True) -> list[Array]:
    """Joints that reach a pose with the shoulder and elbow as they are, nearest first."""
    poses = np.array([pose, pose @ HALF_TURN] if either_jaw else [pose])
    shoulder, elbow, wrist = branch_of(near)
    found = []
    for side in (wrist, -wrist):
        for joints in kinematics.solve(poses, near, (shoulder, elbow, side)):
            if not np.isnan(joints[0]):
                # The last term unwinds the wrist at near ties, which spares its cable.
                cost = norm(joints - near) + WRIST_FLIP_COST * (side != wrist) + 0.5 * max(0, abs(joints[5]) - np.pi)
                found.append((cost, joints))
    return [joints for _, joints in sorted(found, key=lambda pair: pair[0])]


def require_reachable(config: CellConfig, kinematics: Kinematics, pose: Array, near: Array) -> list[Array]:
    position = pose[:3, 3]
    found = solutions(kinematics, pose, near)
    below = config.table.height_at(*position[:2]) - position[2]
    if below > 0 and (found or norm(position[:2]) < 0.85):
        raise CannotDo(
            "collision" if position[2] >= config.workspace.low[2] else "out_of_bounds",
            f"The target {describe(position)} is {below * 1000:.0f} mm under the table. Raise it.",
        )
    if not found:
        raise CannotDo(
            "unreachable",
            f"The arm cannot reach {describe(position)}, {norm(position):.2f} m from its base, with approach "
            f"{describe(pose[:3, 2], 2)}. It works from about 0.25 to 0.85 m: choose another target or approach.",
        )
    return found


def clear_goals(checker: CollisionChecker, pose: Array, near: Array) -> list[Array]:
    """Joints at which the tool is at `pose` and nothing is touched, nearest first. Refuses if there are none."""
    found = require_reachable(checker.config, checker.kinematics, pose, near)
    clear = [joints for joints in found if checker.is_clear(joints)]
    if not clear:
        checker.require_clear(found[0], "At the target")
    return clear
