"""The reference controller, which is submitted as it is.

Feedback on the trunk asks for a wrench, which the standing feet share. Swinging feet step to where they will catch
the trunk. One set of gains serves all five motions.
"""

import importlib
from functools import cache
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from bridge.geometry import Array

MASS, INERTIA, GRAVITY = 12.1, np.array([0.1, 0.35, 0.38]), np.array([0, 0, 9.81])
GAINS = {
    "position": 19.0,
    "height": 60.0,
    "velocity": 15.0,
    "integral": 100.0,
    "angle": 41.0,
    "spin": 7.5,
    "angle_integral": 115.0,
    "pull": 0.6,
    "step_velocity": 0.13,
    "step_position": 0.95,
    "step_acceleration": 0.027,
    "step_integral": 0.65,
    "most_behind": 0.042,
    "catch_rate": 0.48,
    "lead": 0.76,
    "speed_ahead": 0.96,
    "smoothing": 0.74,
    "catch_tilt": 0.52,
}


class Controller:
    def __init__(self, robot: Any, motion: dict[str, Array], gains: dict[str, float]) -> None:
        self.robot, self.gains, self.contacts = robot, gains, motion["contacts"]
        qpos = motion["qpos"]
        self.positions, self.feet, self.joints = qpos[:, :3], motion["feet"], qpos[:, 7:].reshape(-1, 4, 3)
        turns = Rotation.from_quat(qpos[:, [4, 5, 6, 3]])
        self.axes = turns.as_matrix()
        self.spins = (turns[1:] * turns[:-1].inv()).as_rotvec() / robot.PERIOD
        self.velocities = np.gradient(self.positions, robot.PERIOD, axis=0)
        self.accelerations = np.gradient(self.velocities, robot.PERIOD, axis=0)
        self.joint_speeds = np.diff(self.joints, axis=0) / robot.PERIOD
        self.sums, self.drift, self.shifts = np.zeros((2, 3)), np.zeros(3), np.zeros((4, 3))

    def __call__(self, seen: dict[str, Any]) -> Array:
        robot, gains, frame = self.robot, self.gains, seen["frame"]
        if frame == 0:
            self.sums[:], self.drift[:], self.shifts[:] = 0, 0, 0
        axes, joints = Rotation.from_quat(seen["orientation"][[1, 2, 3, 0]]).as_matrix(), seen["joints"].reshape(4, 3)
        tilt = Rotation.from_matrix(self.axes[frame] @ axes.T).as_rotvec()
        missed = self.positions[frame] - seen["position"]
        behind = np.clip(missed, -gains["most_behind"], gains["most_behind"])  # it makes up for the rest later
        self.drift += gains["smoothing"] * (self.velocities[frame] - seen["velocity"] - self.drift)
        self.sums += robot.PERIOD * np.array([behind * (0.2, 0.2, 1), tilt])
        local, standing = robot.feet_in_trunk(joints), self.contacts[frame]
        levers = local @ axes.T

        stiffness = np.array([gains["position"], gains["position"], gains["height"]])
        push = self.accelerations[frame] + stiffness * behind + gains["velocity"] * self.drift
        twist = gains["angle"] * tilt + gains["spin"] * (self.spins[frame] - axes @ seen["spin"])
        force = MASS * (GRAVITY + push + gains["integral"] * self.sums[0])
        torque = axes @ (INERTIA * ((twist + gains["angle_integral"] * self.sums[1]) @ axes))
        forces = _share(force, torque, levers, standing) @ axes
        moved = robot.feet_in_trunk(joints + 1e-4 * np.eye(3)[:, None]) - local
        torques = -np.einsum("jli,li->lj", moved, forces) / 1e-4

        wanted = gains["step_position"] * behind + gains["step_velocity"] * self.drift
        wanted += gains["step_acceleration"] * self.accelerations[frame] + gains["step_integral"] * self.sums[0]
        catch = -(wanted + missed - behind) * (1, 1, 0)
        self.shifts[~standing] += gains["catch_rate"] * (catch - self.shifts[~standing])
        self.shifts[standing] = (seen["position"] + levers - self.feet[frame])[standing] * (1, 1, 0)
        trunk = seen["position"] + gains["pull"] * standing[:, None] * behind
        relative = self.feet[frame] + self.shifts - trunk
        level = np.where(standing, 1 - gains["pull"], gains["catch_tilt"])[:, None]
        targets = robot.joints_for((relative + level * np.cross(tilt, relative)) @ self.axes[frame])
        later = self.joint_speeds[min(frame + 1, len(self.joint_speeds) - 1)]
        lag = gains["lead"] * robot.PERIOD * self.joint_speeds[frame]
        lag += gains["speed_ahead"] * robot.DAMPING / robot.STIFFNESS * later
        return (targets + lag + torques / robot.STIFFNESS).ravel()


def _share(force: Array, torque: Array, levers: Array, standing: Array) -> Array:
    """Each foot's force from the ground, by least squares, and then kept from pulling or slipping."""
    turning = np.cross(levers[:, None], np.eye(3)).reshape(12, 3).T
    effect = np.vstack([np.tile(np.eye(3), 4), 5 * turning]) * np.repeat(standing, 3)
    forces = np.linalg.solve(effect.T @ effect + 1e-3 * np.eye(12), effect.T @ np.r_[force, 5 * torque]).reshape(4, 3)
    forces[:, 2] = np.maximum(forces[:, 2], 0)
    forces[:, :2] = np.clip(forces[:, :2], -0.5 * forces[:, 2:], 0.5 * forces[:, 2:])
    return forces


@cache
def _controller() -> Controller:
    return Controller(importlib.import_module("quadruped"), dict(np.load("motion.npz")), GAINS)


def act(observation: dict[str, Any]) -> Array:
    return _controller()(observation)
