"""Forward and inverse kinematics of any arm with its tool, for one pose or a batch."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from bridge.config import CellConfig, ToolMount
from bridge.geometry import UP, Array, invert, make_pose, rotation_about
from bridge.motion.solvers import Solver, solver_for
from bridge.robots import ur
from bridge.robots.arm import ArmGeometry, ArmModel
from bridge.robots.chain import Chain

NOMINAL = ArmGeometry()
JOINT_NAMES, JOINT_LIMITS, BASE = ur.JOINT_NAMES, ur.JOINT_LIMITS, ur.BASE
LONGEST_STEP = 1.0  # radians
_DAMPING = np.diag(np.repeat([0.03, 0.1], 3) ** 2)  # metres, and radians, for each radian of a joint
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])  # the axes of a cross product


class Kinematics:
    """Poses are the tool frame's, 4 x 4 in base_link, in metres. Joints are in radians, in the chain's order."""

    def __init__(self, arm: ArmGeometry | ArmModel = NOMINAL, tool: ToolMount | None = None) -> None:
        """`arm` is a model, or a UR's Denavit-Hartenberg parameters."""
        tool = tool or ToolMount()
        self.model, self.nominal, self._chain, self.joint_limits, self._solver = _prepare(arm)
        self.is_calibrated = self._chain is not self.nominal  # the flange is not quite where `nominal` puts it
        self.joint_names = tuple(joint.name for joint in self.model.joints)
        self.joint_speeds = np.array([joint.speed for joint in self.model.joints])  # rad/s
        self.levers = np.array([joint.lever for joint in self.model.joints])  # metres swept per radian
        self.reach = self.model.reach  # metres from the base between which it works
        self.singularities = self._solver.singularities
        self.tool_to_flange = make_pose(rotation_about(UP, tool.yaw), tool.point)
        self._flange_to_tool = invert(self.tool_to_flange)

    @staticmethod
    def of(config: CellConfig) -> "Kinematics":
        return _shared(config.arm_model or config.arm, config.tool)

    def flange(self, joints: ArrayLike) -> Array:
        """The flange's pose, for one row of joints or many."""
        return self._chain.flange(joints)

    def pose(self, joints: ArrayLike) -> Array:
        """The tool's pose, for one row of joints or many."""
        return self.flange(joints) @ self.tool_to_flange

    def pose_and_jacobian(self, joints: Array) -> tuple[Array, Array]:
        """For N rows of joints: the tool's poses, and its velocity and spin in base_link for each joint (N x 6 x n)."""
        links = self._chain.links(joints)
        poses = links[:, -1] @ (self._chain.tip @ self.tool_to_flange)
        axes, arms = links[..., :3, 2], poses[:, None, :3, 3] - links[..., :3, 3]
        velocities = axes[..., _NEXT] * arms[..., _LAST] - axes[..., _LAST] * arms[..., _NEXT]
        return poses, np.concatenate([velocities, axes], axis=2).transpose(0, 2, 1)

    def steps_for(self, joints: Array, jacobian: Array, shifts: Array) -> Array:
        """Steps from some joints that, to first order, shift the tool by vectors (N x 3, base_link) without turning it.

        They are damped near a singularity, and cut to `LONGEST_STEP` and to the joint limits.
        """
        steps = shifts @ np.linalg.solve(jacobian @ jacobian.T + _DAMPING, jacobian)[:3]
        steps /= np.maximum(np.abs(steps).max(1, keepdims=True) / LONGEST_STEP, 1)
        return np.minimum(np.maximum(joints + steps, self.joint_limits[:, 0]), self.joint_limits[:, 1]) - joints

    def solve(self, poses: Array, near: Array, like: Array | None = None) -> Array:
        """Joints for one pose or a batch, in the configuration of the joints `like`, or else of `near`.

        They are within the joint limits, and as close to `near` as that allows. NaN means out of reach.
        """
        near = np.asarray(near, dtype=float)
        joints = self._solver.solve(self._flanges(poses), near, near if like is None else like)
        return joints.reshape(*np.shape(poses)[:-2], len(near))

    def alternatives(self, poses: Array, near: Array) -> tuple[Array, Array]:
        """The k ways to reach each of N poses: joints (k, N, n), NaN where there are none, and penalties (k, N).

        `near`'s configuration comes first. A penalty is in radians of travel: it is 0 for that configuration,
        and more for a wrist that is turned over, or for a redundant arm close to a joint limit.
        """
        return self._solver.alternatives(self._flanges(poses), np.asarray(near, dtype=float))

    def follow(self, poses: Array, start: Array) -> Array:
        """`start`, then joints for each of a dense run of poses, with no whole turns between rows.

        Rows are NaN from where the path leaves the arm's reach. They may pass the joint limits, or jump.
        """
        start = np.asarray(start, dtype=float)
        return np.unwrap(np.vstack([start, self._solver.follow(self._flanges(poses), start)]), axis=0)

    def singularity_margins(self, joints: Array) -> Array:
        """For each of `singularities`, about the sine of the angle to it: (..., len(singularities))."""
        return self._solver.margins(joints)

    def same_configuration(self, first: Array, second: Array) -> bool:
        """Whether shoulder, elbow and wrist are on the same sides in two rows. True for an arm without such sides."""
        return self._solver.same_configuration(first, second)

    def with_elbow_of(self, like: Array, rows: Array) -> Array:
        """Rows of joints, with the elbow bent to the side that it is in `like`, if this arm has two such sides."""
        return self._solver.with_elbow_of(like, rows).clip(*self.joint_limits.T)

    def winding(self, joints: Array) -> Array:
        """Radians between the last joint and the middle of its range, for one row or many."""
        return np.abs(joints[..., -1] - self.joint_limits[-1].mean())

    def past_limits(self, joints: Array) -> Array:
        """Which angles lie outside their joints' ranges, for one row or many."""
        return (joints < self.joint_limits[:, 0]) | (joints > self.joint_limits[:, 1])

    def _flanges(self, poses: Array) -> Array:
        return np.reshape(poses, (-1, 4, 4)) @ self._flange_to_tool


@lru_cache(maxsize=32)
def _shared(arm: ArmGeometry | ArmModel, tool: ToolMount) -> Kinematics:
    return Kinematics(arm, tool)


@lru_cache(maxsize=32)
def _prepare(arm: ArmGeometry | ArmModel) -> tuple[ArmModel, Chain, Chain, Array, Solver]:
    """The model, its nominal and its true chain, its limits (n x 2) and its solver."""
    model = arm if isinstance(arm, ArmModel) else ur.ur_model(arm)
    chain = nominal = Chain.of(model)
    if isinstance(arm, ArmGeometry):
        true = ur.dh_chain(arm)
        if not (np.array_equal(true.origins, nominal.origins) and np.array_equal(true.tip, nominal.tip)):
            chain = true
    limits = np.array([(joint.lower, joint.upper) for joint in model.joints])
    return model, nominal, chain, limits, solver_for(nominal, chain, limits)
