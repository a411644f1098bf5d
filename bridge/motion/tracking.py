"""Making a stream follow a moving reference closely, and knowing where the arm would come to rest."""

import numpy as np

from bridge.geometry import Array
from bridge.motion.streaming import ACCELERATION, STREAM_PERIOD, chasing_velocity, largest
from bridge.motion.trajectory import TICK

GAIN = 15.0  # 1/s, on the distance from the reference
NEAR, SLOW = 1e-3, 0.1  # radians and rad/s, below which the follower goes straight to its target
LONGEST_BRAKING = 300  # periods


class Tracker:
    """A model of the backend's `StreamFollower`, which comes to rest on each target and so trails a moving one.

    Its targets therefore lead the reference by the braking distance. Joints are in radians.
    """

    def __init__(self, joints: Array, speed: float, joint_limits: Array) -> None:
        """`speed` is the follower's, in rad/s, and `joint_limits` is n x 2."""
        self.joints = self._reference = np.array(joints, dtype=float)
        self.velocity = np.zeros(len(joints))
        self._speed, self._limits = speed, joint_limits

    def target_for(self, reference: Array) -> Array:
        """The target that brings the set point to `reference` one period from now."""
        before, self._reference = self._reference, reference
        if np.array_equal(before, reference):
            return reference
        velocity = (reference - before) / STREAM_PERIOD + GAIN * (before - self.joints)
        lead = max(STREAM_PERIOD, min(largest(velocity), self._speed) / ACCELERATION) + STREAM_PERIOD / 2
        return (self.joints + velocity * lead).clip(*self._limits.T)

    def braking_path(self, target: Array, step: float, levers: Array) -> Array:
        """The rows of joints through which the set point would pass, if this target were the last.

        Between two the robot moves at most about `step` metres. `levers` are the arm's `Kinematics.levers`.
        """
        rows, velocity = [self.joints], self.velocity
        for _ in range(LONGEST_BRAKING):
            if largest(left := target - rows[-1]) < NEAR and largest(velocity) < SLOW:
                break
            velocity = chasing_velocity(left, velocity, self._speed, STREAM_PERIOD)
            rows.append(rows[-1] + velocity * STREAM_PERIOD)
        corners = np.array([*rows, target])
        legs = corners[1:] - corners[:-1]
        counts = np.maximum(np.ceil(np.linalg.norm(legs * levers, axis=1) / step), 1).astype(int)
        strides = np.repeat(legs / counts[:, None], counts, axis=0)  # as `densify`, for all legs at once
        return np.concatenate([corners[:1], strides]).cumsum(0)

    def advance(self, target: Array) -> None:
        """The target has been sent, and a period has passed."""
        for _ in range(round(STREAM_PERIOD / TICK)):
            self.velocity = chasing_velocity(target - self.joints, self.velocity, self._speed, TICK)
            self.joints = self.joints + self.velocity * TICK
