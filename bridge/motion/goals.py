"""From a wanted tool pose to the joints to go to."""

import numpy as np

from bridge.config import CellConfig
from bridge.contract.base import Vector
from bridge.errors import CannotDo
from bridge.geometry import Array, angle_between, describe, frame_from_axes, make_pose, norm, rotation_about, unit
from bridge.motion.collision import CollisionChecker
from bridge.motion.kinematics import Kinematics

HALF_TURN = np.diag([-1.0, -1.0, 1.0, 1.0])  # about `approach`; it swaps the fingers and changes no grip
WINDING_COST = 0.5  # for each radian by which the last joint is more than half a turn from its middle
SKEW_JAW = np.radians(45)  # a jaw that is further than this from square to the approach is a mistake


def turned_towards(rotation: Array, approach: Array) -> Array:
    """The rotation after the shortest turn that points its z axis along `approach`, a unit vector in its frame."""
    axis = np.cross(rotation[:, 2], approach)
    angle = float(np.arctan2(norm(axis), rotation[:, 2] @ approach))
    return rotation_about(axis if norm(axis) > 1e-9 else rotation[:, 0], angle) @ rotation


def target_pose(now: Array, position: Array, approach: Vector | None, jaw: Vector | None) -> Array:
    """A tool pose in base_link: what a request left out is as it is now, and `jaw` takes its nearer sign."""
    rotation = now[:3, :3] if approach is None else turned_towards(now[:3, :3], unit(approach))
    if jaw is not None:
        if abs(unit(jaw) @ rotation[:, 2]) > np.sin(SKEW_JAW):
            raise CannotDo(
                "bad_request",
                f"jaw {describe(jaw, 2)} must be at right angles to approach {describe(rotation[:, 2], 2)}.",
            )
        rotation = frame_from_axes(rotation[:, 2], np.copysign(1, unit(jaw) @ rotation[:, 0] + 1e-6) * unit(jaw))
    return make_pose(rotation, position)


def rotation_error(pose: Array, target: Array) -> float:
    """Radians between two tool poses in one frame, whichever way round the fingers are."""
    return min(angle_between(pose, target), angle_between(pose, target @ HALF_TURN))


def solutions(kinematics: Kinematics, pose: Array, near: Array, either_jaw: bool = True) -> list[Array]:
    """Joints in radians that reach a tool pose in base_link with the shoulder and elbow as they are, nearest first."""
    poses = np.array([pose, pose @ HALF_TURN] if either_jaw else [pose])
    ways, penalties = kinematics.alternatives(poses, near)
    joints = ways.reshape(-1, len(near))
    # The last term unwinds the wrist at near ties, which spares its cable.
    wound = np.maximum(0, kinematics.winding(joints) - np.pi)
    costs = np.linalg.norm(joints - near, axis=1) + penalties.ravel() + WINDING_COST * wound
    return list(joints[np.argsort(costs, kind="stable")[: np.isfinite(costs).sum()]])


def require_reachable(config: CellConfig, kinematics: Kinematics, pose: Array, near: Array) -> list[Array]:
    """`solutions` for a tool pose in base_link, or a refusal that says why there are none."""
    position, (nearest, furthest) = pose[:3, 3], kinematics.reach
    found = solutions(kinematics, pose, near)
    below = config.table.height_at(*position[:2]) - position[2]
    if below > 0 and (found or norm(position[:2]) < furthest):
        raise CannotDo(
            "collision" if position[2] >= config.workspace.low[2] else "out_of_bounds",
            f"The target {describe(position)} is {below * 1000:.0f} mm under the table. Raise it.",
        )
    if not found:
        raise CannotDo(
            "unreachable",
            f"The arm cannot reach {describe(position)}, {norm(position):.2f} m from its base, with approach "
            f"{describe(pose[:3, 2], 2)}. It works from about {nearest:g} to {furthest:g} m: choose another target "
            "or approach.",
        )
    return found


def clear_goals(checker: CollisionChecker, pose: Array, near: Array) -> list[Array]:
    """Joints at which the tool is at `pose`, in base_link, and touches nothing, nearest first. Refuses if none do."""
    found = require_reachable(checker.config, checker.kinematics, pose, near)
    clear = [joints for joints in found if checker.is_clear(joints)]
    if not clear:
        checker.require_clear(found[0], "At the target")
    return clear
