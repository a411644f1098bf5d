"""Stepping a robosuite simulation, with its torque motors made to follow the bridge's set points."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import mujoco
import numpy as np

from bridge.errors import DeviceFault
from bridge.geometry import Array
from bridge.motion.trajectory import TICK
from bridge.sim_backend.fingers import RESTING_FORCE, FingerDrive, Fingers
from bridge.sim_backend.physics import wrench_about

from .environment import ARM, HAND

BANDWIDTH = 60.0  # rad/s, critically damped
INTEGRAL_GAIN, MAX_SAG = 15.0, 0.002  # 1/s and radians; they take up friction and a load
MAX_ACCELERATION = 30.0
SETTLING = 0.5  # seconds; robosuite drops its objects from a little above the table


class RobosuitePlant:
    """robosuite's controllers take 20 actions a second. A trajectory needs a servo at every step."""

    def __init__(self, environment: Any, joints: Sequence[str], drive: FingerDrive) -> None:
        """`joints` are the arm's, by MuJoCo's names. The state that the environment holds is the start."""
        self.model, self.data = model, data = environment.sim.model._model, environment.sim.data._data
        self.lock = threading.RLock()
        self.on_step: Callable[[], None] | None = None
        first, count = model.joint(joints[0]), len(joints)
        self._dofs = slice(first.dofadr[0], first.dofadr[0] + count)
        self.joints: Array = data.qpos[first.qposadr[0] :][:count]
        self.velocities: Array = data.qvel[self._dofs]
        self._torques = data.ctrl[model.actuator(f"{ARM}torq_j1").id :][:count]
        flange = model.body(f"{ARM}right_hand").id
        self._lever_from, self._lever_to = data.subtree_com[model.body_rootid[flange]], data.xpos[flange]
        hand = [index for index in range(model.nbody) if model.body(index).name.startswith(HAND)]
        self._on_hand = data.cfrc_ext[hand[0] : hand[-1] + 1]
        self._on_links = data.cfrc_ext[first.bodyid[0] : hand[0], 3:]
        mujoco.mj_forward(model, data)
        self.fingers = Fingers(model, data, drive)
        self.fingers.command(
            drive.gripper.max_width, min(RESTING_FORCE, drive.gripper.max_force), drive.gripper.max_speed
        )
        self._set_point = self.joints.copy()
        self._sag, self._speed = np.zeros((2, count))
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
            if self.on_step is not None:
                self.on_step()

    def _servo(self, set_point: Array) -> None:
        """Computed torque, within the motors' own limits."""
        error, speed = self._set_point - self.joints, (set_point - self._set_point) / TICK
        self._sag = np.minimum(np.maximum(self._sag + INTEGRAL_GAIN * TICK * error, -MAX_SAG), MAX_SAG)
        acceleration = np.minimum(np.maximum((speed - self._speed) / TICK, -MAX_ACCELERATION), MAX_ACCELERATION)
        correction = BANDWIDTH**2 * (error + self._sag) + 2 * BANDWIDTH * (self._speed - self.velocities)
        self._wanted[self._dofs] = acceleration + correction
        mujoco.mj_mulM(self.model, self.data, self._inertial, self._wanted)
        self._torques[:] = (self._inertial + self.data.qfrc_bias)[self._dofs]
        self._set_point, self._speed = set_point, speed

    def force(self) -> Array:
        return self._on_hand[:, 3:].sum(0)

    def wrench(self) -> Array:
        return wrench_about(self._lever_from - self._lever_to, self._on_hand.sum(0))

    def force_on_links(self) -> Array:
        return self._on_links.sum(0)
