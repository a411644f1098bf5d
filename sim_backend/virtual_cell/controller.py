"""A UR arm's control box: power, safety state, the running program and its watchdog."""

import logging
import math
from collections.abc import Iterator
from enum import IntEnum
from typing import Any

import numpy as np

from bridge.geometry import Array, norm
from bridge.motion.trajectory import TICK
from bridge.robots.ur import SERIES

from ..physics import Physics
from ..sensors import WrenchSensor
from .drive import Drive, ImplausibleTarget
from .wrist import Wrist

log = logging.getLogger(__name__)

VERSION = (5, 21, 3, 0)
# This arm's factory calibration: its encoders' zeros are off, which moves the tool by about 2 mm.
ZEROS = (0.0015, -0.002, 0.001, 0.0015, -0.001, 0.002)
PAYLOADS = {"ur3e": 3.0, "ur5e": 5.0, "ur10e": 12.5}  # kilograms
FORCE_RANGES = {"ur3e": 30.0, "ur5e": 50.0, "ur10e": 100.0}  # newtons
STOPPING = 15.0  # rad/s^2
LINK_FORCE_LIMIT, TOOL_FORCE_LIMIT = 150.0, 250.0  # newtons that cause a protective stop
UPTIME = 600.0  # seconds that the control box has been on when the cell starts


class Mode(IntEnum):
    POWER_OFF = 3
    IDLE = 5
    RUNNING = 7


class Safety(IntEnum):
    NORMAL = 1
    PROTECTIVE_STOP = 3
    SAFEGUARD_STOP = 5
    ROBOT_EMERGENCY_STOP = 7


class Runtime(IntEnum):
    STOPPED = 1
    PLAYING = 2
    PAUSED = 4


SAFETY_BITS = {
    Safety.NORMAL: 1,
    Safety.PROTECTIVE_STOP: 1 << 2 | 1 << 10,
    Safety.SAFEGUARD_STOP: 1 << 4 | 1 << 10,
    Safety.ROBOT_EMERGENCY_STOP: 1 << 6 | 1 << 7 | 1 << 10,
}


class Controller:
    def __init__(self, physics: Physics, sensor: WrenchSensor, base: Array) -> None:
        """`base` is the pose of the controller's own frame in MuJoCo's world."""
        self.model = physics.robot.name
        self.geometry = SERIES[self.model].geometry.model_copy(update={"theta": ZEROS})
        self._physics = physics
        self._zeros = np.array(ZEROS)
        self.wrist = Wrist(physics, sensor, base, FORCE_RANGES[self.model])
        self.drive = Drive(physics.set_point - self._zeros, np.array(SERIES[self.model].speeds))
        self.time = UPTIME
        self.mode, self.safety, self.runtime = Mode.RUNNING, Safety.NORMAL, Runtime.STOPPED
        self.remote = True
        self.speed_slider = 1.0
        self.stopped_at, self.stop_cause = -math.inf, ""
        self.registers: dict[str, Any] = {}
        self._written_at: dict[str, float] = {}
        self._program: Iterator[None] | None = None
        self._watchdog: tuple[str, float] | None = None

    @property
    def joints(self) -> Array:
        return self._physics.joints - self._zeros

    @property
    def velocities(self) -> Array:
        return self._physics.velocities

    @property
    def speed_scaling(self) -> float:
        return float(self.runtime == Runtime.PLAYING)

    def write(self, inputs: dict[str, Any]) -> None:
        self.registers.update(inputs)
        self._written_at.update(dict.fromkeys(inputs, self.time))
        if inputs.get("speed_slider_mask") and 0 <= inputs.get("speed_slider_fraction", -1) <= 1:
            self.speed_slider = inputs["speed_slider_fraction"]

    def play(self, program: Iterator[None]) -> None:
        """Run a program in place of the last, if the arm's state allows it."""
        if self.remote and self.mode == Mode.RUNNING and self.safety == Safety.NORMAL:
            self.stop_program()
            self._program, self.runtime = program, Runtime.PLAYING

    def stop_program(self) -> None:
        self._program, self._watchdog, self.runtime = None, None, Runtime.STOPPED
        self.drive.brake(STOPPING)

    def watch(self, register: str, period: float) -> None:
        self._watchdog = register, period

    def halt(self, safety: Safety, cause: str) -> None:
        """A safety stop. It pauses the program; an emergency stop also cuts the power."""
        log.info("%s: %s", safety.name.replace("_", " ").capitalize(), cause)
        self.safety, self.stopped_at, self.stop_cause = safety, self.time, cause
        self.drive.brake(STOPPING)
        if safety == Safety.ROBOT_EMERGENCY_STOP:
            self.mode = Mode.POWER_OFF
        if self.runtime == Runtime.PLAYING:
            self.runtime = Runtime.PAUSED

    def release(self, safety: Safety) -> None:
        """End a safety stop. After a safeguard stop, a paused program goes on by itself."""
        if self.safety == safety:
            self.safety = Safety.NORMAL
            if safety == Safety.SAFEGUARD_STOP and self.runtime == Runtime.PAUSED:
                self.runtime = Runtime.PLAYING

    def reboot(self) -> None:
        self.stop_program()
        self.wrist.reset()
        self.registers.clear()
        self.time, self.stopped_at, self.mode, self.safety = 0.0, -math.inf, Mode.POWER_OFF, Safety.NORMAL

    def step(self) -> Array | None:
        """One control cycle. Returns the joints' new set point, or None if they stay where they are."""
        self.time += TICK
        try:
            if self.runtime == Runtime.PLAYING:
                self._run_program()
            return None if self.drive.idle else self._drive()
        except ImplausibleTarget as error:
            self.halt(Safety.PROTECTIVE_STOP, str(error))
            return self._drive()

    def _run_program(self) -> None:
        assert self._program is not None
        if self._watchdog is not None and self.time - self._written_at[self._watchdog[0]] > self._watchdog[1]:
            self.stop_program()
            self.halt(Safety.PROTECTIVE_STOP, "the RTDE watchdog was not fed")
            return
        try:
            next(self._program)
        except StopIteration:
            self.stop_program()

    def _drive(self) -> Array:
        physics = self._physics
        hit = norm(physics.force_on_links()) > LINK_FORCE_LIMIT or norm(physics.force()) > TOOL_FORCE_LIMIT
        if hit and self.safety == Safety.NORMAL:
            self.halt(Safety.PROTECTIVE_STOP, "the arm hit something")
        return self.drive.step(self.speed_slider) + self._zeros
