"""Stepping a robosuite simulation, with its torque motors made to follow the bridge's set points."""

import threading
from typing import Any

import mujoco
import numpy as np

from bridge.errors import DeviceFault
from bridge.geometry import Array
from bridge.motion.kinematics import JOINT_NAMES
from bridge.motion.trajectory import TICK
from bridge.sim_backend.fingers import Fingers, robotiq_drive

from .environment import ARM, DRIVERS, HAND, MOTOR

BANDWIDTH = 60.0  # rad/s, critically damped
INTEGRAL_GAIN, MAX_SAG = 15.0, 0.002  # 1/s and radians; they take up friction and a load
MAX_ACCELERATION = 30.0
SETTLING = 0.5  # seconds; robosuite drops its objects from a little above the table


class RobosuitePlant:
    """robosuite's controllers take 20 actions a second. A trajectory needs a servo at every step."""

    def __init__(self, environment: Any) -> None:
        self.model, self.data = model, data = environment.sim.model._model, environment.sim.data._data
        self.lock = threading.RLock()
        first = model.joint(ARM + JOINT_NAMES[0])
        self._dofs = slice(first.dofadr[0], first.dofadr[0] + 6)
        self.joints: Array = data.qpos[first.qposadr[0] :][:6]
        self.velocities: Array = data.qvel[self._dofs]
        self._torques = data.ctrl[model.actuator(f"{ARM}torq_j1").id :][:6]
        self._flange = model.body(f"{ARM}right_hand").id
        hand = [index for index in range(model.nbody) if model.body(index).name.startswith(HAND)]
        self._on_hand = data.cfrc_ext[hand[0] : hand[-1] + 1]
        self._on_links = data.cfrc_ext[first.bodyid[0] : hand[0], 3:]
        data.qpos[first.qposadr[0] + 6 :][:6] = 0  # the fingers: open, and parallel
        mujoco.mj_forward(model, data)
        self.fingers = Fingers(model, data, robotiq_drive(MOTOR, DRIVERS))
        self._set_point = self.joints.copy()
        self._sag, self._speed = np.zeros((2, 6))
        self._wanted, self._inertial = np.zeros((2, model.nv))
        self.ticks = 0
        for _ in range(round(SETTLING / TICK)):
            self.step()
        self.ticks = 0

    def step(self, set_point: Array | None = None) -> None:
        with self.lock:
            self._servo(self._set_point if set_point is None else set_point)
            self.fingers.step()
            before = self.data.time
            mujoco.mj_step(self.model, self.data)
            self.ticks += 1
            if self.data.time < before:
                raise DeviceFault("simulation_unstable", "robosuite's simulation blew up.", state_known=False)

    def _servo(self, set_point: Array) -> None:
        """Computed torque, within the motors' own limits."""
        error, speed = self._set_point - self.joints, (set_point - self._set_point) / TICK
        self._sag = np.clip(self._sag + INTEGRAL_GAIN * TICK * error, -MAX_SAG, MAX_SAG)
        acceleration = np.clip((speed - self._speed) / TICK, -MAX_ACCELERATION, MAX_ACCELERATION)
        correction = BANDWIDTH**2 * (error + self._sag) + 2 * BANDWIDTH * (self._speed - self.velocities)
        self._wanted[self._dofs] = acceleration + correction
        mujoco.mj_mulM(self.model, self.data, self._inertial, self._wanted)
        self._torques[:] = (self._inertial + self.data.qfrc_bias)[self._dofs]
        self._set_point, self._speed = set_point, speed

    def force(self) -> Array:
        return self._on_hand[:, 3:].sum(0)

    def wrench(self) -> Array:
        about_centre, force = self._on_hand.sum(0).reshape(2, 3)
        centre = self.data.subtree_com[self.model.body_rootid[self._flange]]
        return np.concatenate([force, about_centre + np.cross(centre - self.data.xpos[self._flange], force)])

    def force_on_links(self) -> Array:
        return self._on_links.sum(0)
