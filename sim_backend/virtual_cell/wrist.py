"""What the controller knows about its tool: the tool point, the payload, and the force sensor's reading."""

import math

import cv2
import mujoco
import numpy as np

from bridge.geometry import GRAVITY, UP, Array, invert, make_pose
from bridge.motion.trajectory import TICK

from ..physics import Physics
from ..sensors import WrenchSensor

# Nobody says what a sensor reads beyond its rated range. This one takes a bad case, and stops rising.
SATURATION = 2.0  # times that range


def pose_matrix(vector: Array) -> Array:
    """From UR's six numbers: a position and a rotation vector."""
    return make_pose(cv2.Rodrigues(vector[3:])[0], vector[:3])


def pose_vector(pose: Array) -> Array:
    """A pose as UR's six numbers."""
    quaternion, turn = np.zeros(4), np.zeros(3)
    mujoco.mju_mat2Quat(quaternion, pose[:3, :3].ravel())
    mujoco.mju_quat2Vel(turn, quaternion, 1.0)
    return np.concatenate([pose[:3, 3], turn])


class Wrist:
    """It starts as a new arm does, with no tool point and no payload, so the gripper's weight shows as force."""

    def __init__(self, physics: Physics, sensor: WrenchSensor, base: Array, force_range: float) -> None:
        self._to_base, self._most_force = invert(base), SATURATION * force_range
        self._physics, self._sensor = physics, sensor
        flange, hand = physics.data.site(physics.robot.flange), physics.model.body(physics.robot.mount).id
        self._rotation, self._position = flange.xmat.reshape(3, 3), flange.xpos
        self.tool_mass = float(physics.model.body_subtreemass[hand])
        self.tool_centre = (physics.data.subtree_com[hand] - self._position) @ self._rotation
        self.drift_rate = 0.0  # N/s along the flange's z axis, beyond the sensor's own errors
        self.reset()

    def reset(self) -> None:
        self.set_tcp(np.zeros(6))
        self.set_payload(0.0, np.zeros(3))
        self._zero = np.zeros((2, 3))

    def set_tcp(self, offset: Array) -> None:
        self.tcp, self._tcp_matrix = offset, pose_matrix(offset)
        self.moved()

    def set_payload(self, mass: float, centre: Array) -> None:
        """As the script manual says, this zeroes the sensor too."""
        self.payload, self.payload_centre = mass, centre
        self._moment = mass * centre - self.tool_mass * self.tool_centre
        self.zero()

    def zero(self) -> None:
        self.moved()
        self._zero = self._uncorrected() @ self._rotation

    def step(self) -> None:
        self._zero[0, 2] -= self.drift_rate * TICK

    def moved(self) -> None:
        """Call after each physics step."""
        self._pose: Array | None = None
        self._load: Array | None = None

    def pose(self) -> Array:
        if self._pose is None:
            self._pose = pose_vector(self._to_base @ make_pose(self._rotation, self._position) @ self._tcp_matrix)
        return self._pose

    def wrench(self) -> Array:
        wrench = ((self._uncorrected() - self._zero @ self._rotation.T) @ self._to_base[:3, :3].T).ravel()
        wrench[:3] *= self._most_force / max(math.hypot(*wrench[:3].tolist()), self._most_force)
        return wrench

    def _uncorrected(self) -> Array:
        if self._load is None:
            x, y, _ = self._rotation @ self._moment
            wrong_payload = np.array([(self.payload - self.tool_mass) * UP, (y, -x, 0)]) * GRAVITY
            self._load = self._physics.wrench().reshape(2, 3) + wrong_payload
        return self._load + self._sensor.error(self._physics.ticks).reshape(2, 3)
