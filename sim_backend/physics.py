"""Stepping MuJoCo: joint servos that track a set point, the fingers' drive, and the true wrench."""

import threading
from collections.abc import Callable
from typing import Protocol

import mujoco
import numpy as np

from bridge.compiled import kernel
from bridge.errors import DeviceFault
from bridge.geometry import Array
from bridge.motion.trajectory import TICK

from .fingers import Fingers
from .robots import SimRobot
from .robots.drives import servo_name
from .robots.robot import subtree
from .scenes.scene import Scene
from .scenes.start import checked_start

SETTLING = 0.4  # seconds in which a scene's things come to rest before the run begins
INTEGRAL_GAIN = 25.0  # 1/s; takes out the sag under a load
MAX_SAG = 0.002  # radians
MAX_CHANGE = 30 * TICK**2  # 30 rad/s^2, as a change in the stride of one tick

StepHook = Callable[[mujoco.MjModel, mujoco.MjData], None]


class Plant(Protocol):
    """What the simulated ports need of a MuJoCo simulation. `Physics` is ours; a plug-in brings its own."""

    model: mujoco.MjModel
    data: mujoco.MjData
    lock: threading.RLock
    ticks: int
    joints: Array
    velocities: Array

    def step(self, set_point: Array | None = None) -> None: ...

    def force(self) -> Array: ...

    def wrench(self) -> Array: ...

    def force_on_links(self) -> Array: ...


class Physics:
    """The simulated hardware. Hold `lock` to read `data` from another thread than the one that steps."""

    def __init__(self, model: mujoco.MjModel, robot: SimRobot, scene: Scene, on_step: StepHook | None = None) -> None:
        self.model, self.robot = model, robot
        self.data = mujoco.MjData(model)
        self.lock = threading.RLock()
        self.fingers = Fingers(model, self.data, robot.fingers)
        self.on_step: StepHook | None = None
        self.watchers: list[Callable[[], None]] = []  # called after each step; unlike `on_step`, they change nothing
        self.ticks = 0
        first, count = model.joint(robot.joints[0]), len(robot.joints)
        self.joints = self.data.qpos[first.qposadr[0] :][:count]
        self._dofs = slice(first.dofadr[0], first.dofadr[0] + count)
        self.velocities = self.data.qvel[self._dofs]
        servo = model.actuator(servo_name(robot.joints[0])).id
        self._controls = self.data.ctrl[servo:][:count]
        base, hand = model.body_rootid[first.bodyid[0]], subtree(model, model.body(robot.mount).id)
        self._on_links = self.data.cfrc_ext[base : hand.start, 3:]
        self._on_hand = self.data.cfrc_ext[hand.start : hand.stop]
        # A product with ones is a sum that takes a third as long.
        self._each_link, self._each_of_hand = np.ones(len(self._on_links)), np.ones(len(self._on_hand))
        self._centre, self._flange = self.data.subtree_com[base], self.data.site(robot.flange).xpos
        _, stiffness, damping = -model.actuator_biasprm[servo:][:count, :3].T
        self._servo_state = np.vstack([damping / stiffness / TICK, np.zeros((2, count))])
        self._per_torque = 1 / (stiffness * TICK**2)
        self._change, self._inertial = np.zeros((2, model.nv))
        self._arm_change, self._arm_inertial = self._change[self._dofs], self._inertial[self._dofs]
        self.set_point = np.array(robot.home, float)
        robot.pose(self.data, robot.home, robot.fingers.gripper.max_width)
        with checked_start(scene, model, self.data, base, robot.layout.area):
            for _ in range(round(SETTLING / TICK)):
                self.step()
        self.data.time, self.ticks, self.on_step = 0.0, 0, on_step

    def step(self, set_point: Array | None = None) -> None:
        """One tick towards new joint positions, or holding the last."""
        with self.lock:
            previous = self.set_point
            if set_point is not None:
                self.set_point = np.array(set_point, float)
            # Speed and acceleration are fed forward, so that neither damping nor inertia makes the arm lag.
            if _servo(previous, self.set_point, self.joints, self._servo_state, self._arm_change, self._controls):
                mujoco.mj_mulM(self.model, self.data, self._inertial, self._change)
                self._controls += self._arm_inertial * self._per_torque
            self.fingers.step()
            before = self.data.time
            mujoco.mj_step(self.model, self.data)
            self.ticks += 1
            if self.data.time < before + TICK / 2:  # MuJoCo starts over when the state blows up
                raise DeviceFault("simulation_unstable", "The simulation blew up and was reset.", state_known=False)
        if self.on_step is not None:
            self.on_step(self.model, self.data)
        for watcher in self.watchers:
            watcher()

    def force(self) -> Array:
        """What the world exerts on the gripper: a wrist sensor's reading with the gripper itself compensated."""
        return self._on_hand[:, 3:].sum(0)

    def wrench(self) -> Array:
        return wrench_about(self._centre - self._flange, self._each_of_hand.dot(self._on_hand))

    def force_on_links(self) -> Array:
        """What the world exerts on the arm above the wrist sensor."""
        return self._each_link.dot(self._on_links)


@kernel
def _servo(previous: Array, set_point: Array, joints: Array, state: Array, change: Array, controls: Array) -> bool:
    """Sets the controls but for inertia, and the `change` in each joint's stride. True if there is any.

    The rows of `state` are the ticks by which a servo's damping makes it lag, its sag, and its last stride.
    """
    changes = False
    for joint in range(len(joints)):
        sag = state[1, joint] + INTEGRAL_GAIN * TICK * (previous[joint] - joints[joint])
        sag = min(max(sag, -MAX_SAG), MAX_SAG)
        stride = set_point[joint] - previous[joint]
        change[joint] = min(max(stride - state[2, joint], -MAX_CHANGE), MAX_CHANGE)
        changes |= change[joint] != 0
        state[1, joint], state[2, joint] = sag, stride
        controls[joint] = previous[joint] + sag + state[0, joint] * stride
    return changes


def wrench_about(lever: Array, external: Array) -> Array:
    """Force and torque about a point, from MuJoCo's torque and force about another that lies `lever` from it."""
    # In scalars, because the guard asks at every tick and np.cross takes as long as the step.
    u, v, w, x, y, z = external.tolist()
    a, b, c = lever.tolist()
    return np.array([x, y, z, u + b * z - c * y, v + c * x - a * z, w + a * y - b * x])
