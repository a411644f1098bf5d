"""Forward and closed-form inverse kinematics of a UR arm, for one pose or a batch."""

import numpy as np
from numpy.typing import ArrayLike

from bridge.config import ArmGeometry, CellConfig, ToolMount
from bridge.geometry import UP, Array, invert, make_pose, rotation_about

JOINT_NAMES = tuple(
    f"{name}_joint" for name in ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")
)
# The elbow cannot pass half a turn: the forearm would meet the upper arm.
JOINT_LIMITS = np.array([2, 2, 1, 2, 2, 2]) * np.pi
NOMINAL = ArmGeometry()
# UR's `base`, where its Denavit-Hartenberg chain starts, is base_link turned half a turn.
BASE = np.diag([-1.0, -1.0, 1.0, 1.0])
WRIST_FLIP = 4.0  # radians: turning the wrist over is a last resort

Branch = tuple[int, int, int]  # signs for shoulder, elbow and wrist: the arm's configuration


def wrap(angles: Array) -> Array:
    return (angles + np.pi) % (2 * np.pi) - np.pi


def link_frames(joints: ArrayLike, arm: ArmGeometry = NOMINAL) -> Array:
    """The six Denavit-Hartenberg frames in base_link, (..., 6, 4, 4). The last is the flange."""
    theta = np.asarray(joints, dtype=float) + arm.theta
    cos, sin = np.cos(theta), np.sin(theta)
    cos_twist, sin_twist = np.cos(arm.alpha), np.sin(arm.alpha)
    frames = np.zeros((*theta.shape, 4, 4))
    frames[..., 0, :] = np.stack([cos, -sin * cos_twist, sin * sin_twist, cos * arm.a], axis=-1)
    frames[..., 1, :] = np.stack([sin, cos * cos_twist, -cos * sin_twist, sin * arm.a], axis=-1)
    frames[..., 2, 1:] = np.column_stack([sin_twist, cos_twist, arm.d])
    frames[..., 3, 3] = 1
    chain = BASE
    for link in range(6):
        chain = frames[..., link, :, :] = chain @ frames[..., link, :, :]
    return frames


def branch_of(joints: Array) -> Branch:
    _, lift, elbow, wrist_1, wrist_2, _ = joints
    a, d = NOMINAL.a, NOMINAL.d
    reach = a[1] * np.cos(lift) + a[2] * np.cos(lift + elbow) + d[4] * np.sin(lift + elbow + wrist_1)
    return (1 if reach <= 0 else -1, 1 if np.sin(elbow) >= 0 else -1, 1 if np.sin(wrist_2) >= 0 else -1)


def _solve_nominal(flanges: Array, branch: Branch) -> Array:
    """Joints in (-pi, pi] for flange poses (N, 4, 4). A row is NaN where the pose is out of reach."""
    shoulder, elbow, wrist = branch
    (d1, _, _, d4, d5, d6), (_, a2, a3, *_) = NOMINAL.d, NOMINAL.a
    x, y, z, position = np.moveaxis((BASE @ flanges)[:, :3], 2, 0)
    centre = position - d6 * z
    with np.errstate(invalid="ignore", divide="ignore"):
        # Joints 2 to 4 share one axis direction, and the wrist centre lies d4 along it.
        radius = np.hypot(centre[:, 0], centre[:, 1])
        q1 = np.arctan2(centre[:, 1], centre[:, 0]) + np.pi / 2 + shoulder * np.arccos(d4 / radius)
        axis = np.column_stack([np.sin(q1), -np.cos(q1), np.zeros_like(q1)])
        q5 = wrist * np.arccos(np.clip((z * axis).sum(1), -1, 1))
        q6 = np.arctan2(-wrist * (y * axis).sum(1), wrist * (x * axis).sum(1))
        # What is left is a planar arm of two links that reaches wrist 1.
        axis_5 = -np.sin(q6)[:, None] * x - np.cos(q6)[:, None] * y
        outward = np.column_stack([np.cos(q1), np.sin(q1), np.zeros_like(q1)])
        wrist_1 = centre - d5 * axis_5
        along, up = (wrist_1 * outward).sum(1), wrist_1[:, 2] - d1
        q3 = elbow * np.arccos((along**2 + up**2 - a2**2 - a3**2) / (2 * a2 * a3))
    q2 = np.arctan2(up, along) - np.arctan2(a3 * np.sin(q3), a2 + a3 * np.cos(q3))
    q4 = np.arctan2((axis_5 * outward).sum(1), -axis_5[:, 2]) - q2 - q3
    joints = wrap(np.column_stack([q1, q2, q3, q4, q5, q6]))
    joints[np.isnan(joints).any(1)] = np.nan
    return joints


class Kinematics:
    """One arm with its tool. Poses are the tool frame's, in base_link."""

    joint_names = JOINT_NAMES
    joint_limits = np.column_stack([-JOINT_LIMITS, JOINT_LIMITS])  # radians: lowest and highest, a row a joint
    reach = (0.25, 0.85)  # metres from the base between which it works

    @classmethod
    def of(cls, config: CellConfig) -> "Kinematics":
        return cls(config.arm, config.tool)

    def __init__(self, arm: ArmGeometry = NOMINAL, tool: ToolMount | None = None) -> None:
        tool = tool or ToolMount()
        self.arm = arm
        self.tool_to_flange = make_pose(rotation_about(UP, tool.yaw), tool.point)
        self._flange_to_tool = invert(self.tool_to_flange)

    def flange(self, joints: ArrayLike) -> Array:
        return link_frames(joints, self.arm)[..., 5, :, :]

    def pose(self, joints: ArrayLike) -> Array:
        return self.flange(joints) @ self.tool_to_flange

    def solve(self, poses: Array, near: Array, branch: Branch | None = None) -> Array:
        """Joints for one pose or a batch, in `near`'s configuration unless another is given.

        Each angle is the turn nearest to `near` within the joint limits. NaN means out of reach.
        """
        branch = branch or branch_of(near)
        flanges = np.reshape(poses, (-1, 4, 4)) @ self._flange_to_tool
        joints = _solve_nominal(flanges, branch)
        if self.arm != NOMINAL:
            joints = self._refine(joints, flanges, branch)
        joints = near + wrap(joints - near)
        joints -= 2 * np.pi * np.sign(joints) * (np.abs(joints) > JOINT_LIMITS)
        return joints.reshape(*np.shape(poses)[:-2], 6)

    def alternatives(self, poses: Array, near: Array) -> tuple[Array, Array]:
        """The k ways to reach each of N poses: joints (k, N, n), NaN where there are none, and penalties (k, N).

        A penalty is in radians of travel. It is 0 for `near`'s configuration, which comes first.
        """
        poses = np.reshape(poses, (-1, 4, 4))
        shoulder, elbow, wrist = branch_of(near)
        joints = np.array([self.solve(poses, near, (shoulder, elbow, side)) for side in (wrist, -wrist)])
        return joints, np.repeat([[0.0], [WRIST_FLIP]], len(poses), axis=1)

    def winding(self, joints: Array) -> Array:
        """Radians between the last joint and the middle of its range, for one row or many."""
        return np.abs(joints[..., -1] - self.joint_limits[-1].mean())

    def _refine(self, joints: Array, flanges: Array, branch: Branch) -> Array:
        """A calibrated arm has no closed form: aim the nominal one off by the error that is left."""
        for _ in range(8):
            lost = np.isnan(joints[:, :1])
            guess = np.where(lost, 0.0, joints)
            aim = flanges @ np.linalg.inv(self.flange(guess)) @ link_frames(guess)[:, 5]
            joints = np.where(lost, np.nan, _solve_nominal(aim, branch))
        joints[np.abs(self.flange(joints) - flanges).max((1, 2)) > 1e-5] = np.nan
        return joints
