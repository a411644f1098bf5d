"""The servo process: one connection to the controller, and at most one program on it.

ur_rtde can freeze or crash its process, and its objects cannot be trusted after a link fault. So this process
ends at the first fault, and the bridge starts another. When the bridge goes, it brakes and ends its program.
"""

import contextlib
import gc
import os
import select
import signal
import time
from dataclasses import replace
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from bridge.errors import DeviceFault
from bridge.geometry import UP, Array, rotation_about
from bridge.motion.follower import ForceGuard, MotionEnd
from bridge.motion.streaming import STREAM_PERIOD, StreamFollower
from bridge.motion.trajectory import TICK, Trajectory

from .control import Control
from .dashboard import Dashboard
from .drift import DriftTracker
from .faults import driver_failed, fault
from .messages import PLAYING, RUNNING, STOPPED, LastWords, Sample, Settings, Status
from .motion import Motion
from .telemetry import Telemetry
from .wrench import Tare, weight

NICENESS = -10
IDLE_PAUSE = 0.02  # seconds
BRIDGE_SILENCE = 1.0  # seconds without a request after which a trajectory is stopped, or the time-out if that is longer
PAYLOAD_DELAY = 1.0  # seconds for which a new payload waits, unless a motion needs it, for the fingers to finish
LONGEST_STOP = 1.5  # seconds
AVERAGED = 10  # samples


class Servo:
    def __init__(self, settings: Settings, mass: float, earlier: Status | None) -> None:
        self._settings = settings
        self._telemetry = Telemetry(settings)
        self._sample = self._telemetry.next()
        self._control: Control | None = None
        self._in_control = False
        self._motion: Motion | None = None
        self._end: MotionEnd | None = None
        self._drift = DriftTracker()
        self._unanswered: str | None = None  # the last request
        self._due = 0.0  # the controller's time before which a streamed set point is not answered
        self._mass, self._mass_told = mass, 0.0
        self._lever = rotation_about(UP, -settings.tool_yaw) @ settings.tool_point
        self._heard = time.monotonic()
        self._abandoned = self.leaving = False
        self._sensor_is_new = False
        if earlier is not None and earlier.sample.robot_mode == RUNNING and earlier.sample.uptime < self._sample.uptime:
            self._tare = earlier.tare
        else:
            self._tare_afresh()

    def serve(self, requests: Connection, answers: Connection) -> None:
        answers.send(self._status())
        while self._motion is not None or not self.leaving:
            pause = IDLE_PAUSE if self._motion is None else 0.0
            asked = not self.leaving and select.select([requests], [], [], pause)[0]
            self._cycle()
            if self._motion is not None:
                self._steer(self._motion)
            else:
                self._tend_sensor()
            try:
                if asked:
                    self._take(*requests.recv())
                self._answer(answers)
            except (EOFError, OSError):
                self.leaving = True
        if self._control is not None:
            self._update_payload()
            self._control.end_program()

    def halt(self, cause: DeviceFault) -> DeviceFault:
        """End the program, so that it cannot resume by itself, and wait for rest. Returns the best known cause."""
        if self._control is None:
            return cause
        if cause.code != "program_stopped":  # then whatever runs now is someone else's
            with contextlib.suppress(DeviceFault):
                Dashboard(self._settings.address).ask("stop")
        deadline = time.monotonic() + LONGEST_STOP
        while not (sample := self._telemetry.next()).at_rest:
            if time.monotonic() > deadline:
                return DeviceFault(cause.code, f"{cause} The arm is not confirmed at rest.", state_known=False)
        return sample.stop_in_force() or cause

    # Requests.

    def status(self) -> None:
        """Every request is answered with the status."""

    def take_control(self) -> None:
        if self._sample.runtime_state != STOPPED:  # ur_rtde would stop it without asking
            raise fault("program_running")
        wrench = self._mean_wrench()
        self._control = Control(self._settings)
        self._control.set_tool()
        self._set_payload(wrench)
        self._in_control = True

    def carry(self, mass: float) -> None:
        self._mass, self._mass_told = mass, time.monotonic()

    def follow(self, trajectory: Trajectory, guard: ForceGuard) -> None:
        self._update_payload()
        self._motion, self._end = Motion.along(trajectory, guard, self._cycle(), self._settings.joint_speeds), None

    def stream(self, guard: ForceGuard, speed: float) -> None:
        self._update_payload()
        speed = min(speed, self._settings.joint_speeds.min())
        self._motion, self._end = Motion.streamed(guard, speed, self._cycle()), None
        self._due = self._sample.uptime

    def aim(self, joints: Array) -> None:
        if joints.shape != self._sample.joints.shape or not np.isfinite(joints).all():
            raise DeviceFault("bad_trajectory", "A streamed set point is not six numbers. The arm was stopped.")
        self._due = max(self._due + STREAM_PERIOD, self._sample.uptime)
        if (stream := self._stream) is not None:
            stream.aim(joints)

    def close_stream(self) -> None:
        if (stream := self._stream) is not None:
            stream.close()

    def outcome(self) -> None:
        """This request's status has the last motion's trace."""

    def stop(self) -> None:
        if self._motion is not None:
            self._motion.stop = True

    # The loop's parts.

    @property
    def _stream(self) -> StreamFollower | None:
        follower = self._motion and self._motion.follower
        return follower if isinstance(follower, StreamFollower) else None

    def _cycle(self) -> Sample:
        self._sample = sample = self._telemetry.next()
        self._sensor_is_new |= sample.robot_mode != RUNNING  # it loses its zero with its power
        if self._control is not None:
            if (stop := sample.stop_in_force()) is not None:
                raise stop
            if self._in_control and sample.runtime_state != PLAYING:
                raise fault("program_stopped")
            if self._motion is None:
                self._control.feed_watchdog()
        return sample

    def _steer(self, motion: Motion) -> None:
        assert self._control is not None
        silent = time.monotonic() - self._heard > max(BRIDGE_SILENCE, self._settings.timeout)
        self._abandoned |= silent and not motion.stop and self._stream is None  # a silent stream rests by itself
        motion.stop |= self.leaving or self._abandoned
        self._control.servo(motion.step(self._sample, self._wrench(self._sample).ravel()))
        if motion.end is not None:
            self._motion, self._end = None, motion.end
            self._drift.interrupt()
            self._control.end_servo()
            if self._abandoned:
                raise fault("bridge_stalled")
            self._cycle()

    def _tend_sensor(self) -> None:
        sample = self._sample
        if self._sensor_is_new and sample.robot_mode == RUNNING:
            self._tare_afresh()
        elif time.monotonic() - self._mass_told > PAYLOAD_DELAY:
            self._update_payload()
        pressing = self._end is not None and self._end.ending in ("contact", "overload")
        if pressing or self._mass or not sample.at_rest:  # then a slow change may be true: creep, or a filling cup
            self._drift.interrupt()
        elif (drift := self._drift.drift(self._sample.uptime, self._wrench(self._sample))) is not None:
            self._tare = self._tare.less(drift, sample.tool_rotation)

    def _take(self, name: str, arguments: tuple[Any, ...]) -> None:
        getattr(self, name)(*arguments)
        self._unanswered = name

    def _answer(self, answers: Connection) -> None:
        name = self._unanswered
        early = name == "aim" and self._motion is not None and self._sample.uptime < self._due - TICK / 2
        if name is not None and not early:
            self._unanswered = None
            answers.send(self._status(with_trace=name == "outcome"))
            self._heard = time.monotonic()

    def _status(self, with_trace: bool = False) -> Status:
        end = self._end if with_trace or self._end is None else replace(self._end, trace=None)
        tripped = self._motion.tripped if self._motion else end is not None and end.ending != "finished"
        wrench, stream = self._wrench(self._sample).ravel(), self._stream
        return Status(
            self._sample, stream.mean_wrench(wrench) if stream else wrench, self._tare, self._in_control, tripped, end
        )

    def _wrench(self, sample: Sample) -> Array:
        return self._tare.apply(sample.reading, sample.tool_rotation)

    def _mean_sample(self) -> Sample:
        reading = np.mean([self._cycle().reading for _ in range(AVERAGED)], axis=0)
        return replace(self._sample, reading=reading)

    def _mean_wrench(self) -> Array:
        return self._wrench(self._mean_sample())

    def _retare(self, wrench: Array) -> None:
        sample = self._mean_sample()
        self._drift.interrupt()
        self._tare = Tare.such_that(wrench, sample.reading, sample.tool_rotation, self._mass, self._lever)

    def _tare_afresh(self) -> None:
        self._sensor_is_new = False
        self._retare(weight(self._mass, self._sample.tool_rotation @ self._lever))

    def _update_payload(self) -> None:
        if self._in_control and self._mass != self._tare.mass:
            self._set_payload(self._mean_wrench())

    def _set_payload(self, wrench: Array) -> None:
        assert self._control is not None
        self._control.set_payload(self._mass)
        for _ in range(AVERAGED):  # until the zeroing has surely reached the readings
            self._cycle()
        self._retare(wrench)


def _run(requests: Connection, answers: Connection, opening: tuple[Any, ...]) -> None:
    servo = Servo(*opening)
    signal.signal(signal.SIGUSR1, lambda *_: servo.stop())
    signal.signal(signal.SIGTERM, lambda *_: setattr(servo, "leaving", True))
    gc.freeze()  # or a collection walks every module's objects, for several cycles
    try:
        servo.serve(requests, answers)
    except DeviceFault as cause:
        raise (servo.halt(cause) if cause.state_known else cause) from None
    os._exit(0)


def main() -> None:
    requests, answers = Connection(0, writable=False), Connection(os.dup(1), readable=False)
    os.dup2(2, 1)  # ur_rtde prints
    with contextlib.suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, 0, NICENESS)
    try:
        _run(requests, answers, requests.recv())
    except Exception as error:
        cause = error if isinstance(error, DeviceFault) else driver_failed(str(error))
        with contextlib.suppress(OSError):
            answers.send(LastWords(cause.code, str(cause), cause.state_known))
        os._exit(1)  # at once: ur_rtde would reconnect, and its destructors can block


if __name__ == "__main__":
    main()
