"""A gripper's drive: it moves at a set speed until it arrives or stalls at a set force."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import mujoco

from bridge.config import GripperModel
from bridge.motion.trajectory import TICK
from bridge.ports import GripperState
from bridge.robots.robotiq import LINKAGE, MODEL_OPEN_ANGLE, ROBOTIQ_2F85, width_at

ARRIVED = 7e-4  # metres
STILL, LET_GO = 0.004, 0.05  # m/s: below the first the fingers have stopped; above the second they move again
STALL_TICKS = 10
CHATTER, CHATTER_TICKS = 1e-4, 150  # a hard grip on a stiff object can shake by under so many metres, for good
BRAKING = 0.06  # m/s^2 for each newton of force
FINGER_STIFFNESS, FINGER_DAMPING = 1500.0, 20.0  # the 2F-85's motor; any other has the same ratio
RESTING_FORCE = 60.0  # newtons


@dataclass(frozen=True)
class FingerDrive:
    """A position servo that closes the fingers as it pulls on the weighted sum of some joints."""

    motor: str
    joints: Mapping[str, float]  # with their weights
    width_and_lever: Callable[[float], tuple[float, float]]  # from that sum: metres, and metres closed per unit
    gripper: GripperModel
    stiffness: float


def robotiq_drive(motor: str, drivers: Sequence[str]) -> FingerDrive:
    def width_and_lever(closed: float) -> tuple[float, float]:
        return width_at(MODEL_OPEN_ANGLE - closed), 2 * LINKAGE.length * math.cos(MODEL_OPEN_ANGLE - closed)

    return FingerDrive(motor, dict.fromkeys(drivers, 0.5), width_and_lever, ROBOTIQ_2F85, FINGER_STIFFNESS)


class Fingers:
    """The gripper port. `step` runs before each physics step."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, drive: FingerDrive) -> None:
        self._drive, self._qpos = drive, data.qpos
        self._force_range, self._control = model.actuator(drive.motor).forcerange, data.actuator(drive.motor).ctrl
        self._drivers = [(int(model.joint(name).qposadr[0]), weight) for name, weight in drive.joints.items()]
        self._ramp = self._width = self._widest = drive.gripper.max_width
        self.command(self._widest, RESTING_FORCE, drive.gripper.max_speed)

    def command(self, width: float, force: float, speed: float) -> None:
        self._target, self._force, self._speed = width, force, speed
        self._still, self._hovering, self._hovered_at = 0, 0, self._width

    def state(self) -> GripperState:
        stopped = self._still >= STALL_TICKS
        contact = stopped and abs(self._width - self._target) > ARRIVED
        return GripperState(min(max(self._width, 0.0), self._widest), not stopped, contact)

    def step(self) -> None:
        qpos = self._qpos
        (first, first_weight), (second, second_weight) = self._drivers
        driver = qpos.item(first) * first_weight + qpos.item(second) * second_weight
        width, lever = self._drive.width_and_lever(driver)
        torque = self._force * lever
        self._force_range[0], self._force_range[1] = -torque, torque
        # The ramp leads the fingers by no more than it takes to reach the set force.
        lead = 1.2 * torque / self._drive.stiffness * lever
        goal = min(max(self._target if self._target > 0 else -lead, width - lead), width + lead)
        remaining = abs(self._target - self._ramp) + (lead if self._target == 0 else 0)
        longest = min(self._speed, math.sqrt(2 * BRAKING * self._force * remaining)) * TICK
        stride = min(max(goal - self._ramp, -longest), longest)
        self._ramp += stride
        pull = width - self._ramp - stride / TICK * FINGER_DAMPING / FINGER_STIFFNESS
        self._control[0] = driver + pull / lever
        speed = max(abs(width - self._width), abs(stride)) / TICK
        # Once stalled, a wobble of the load does not count as moving, but its loss does.
        self._still = self._still + 1 if speed < (STILL if self._still < STALL_TICKS else LET_GO) else 0
        self._hovering += 1
        if abs(width - self._hovered_at) > CHATTER:
            self._hovering, self._hovered_at = 0, width
        elif self._hovering == CHATTER_TICKS:
            self._still = max(self._still, STALL_TICKS)
        self._width = width
