"""The servo loop's logic, shared by all backends: the next set point, the force guard and braking."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from bridge.geometry import Array
from bridge.motion.trajectory import TICK, Trajectory

BRAKING = 20.0  # rad/s^2 on the fastest joint
FORCE_SMOOTHING = 0.35  # share of each new force sample; steadies the guard at the cost of two ticks
TRACE_TICKS = 5  # between the samples of a motion that are kept

Ending = Literal["finished", "stopped", "contact", "overload"]


@dataclass(frozen=True)
class ForceGuard:
    """When the wrench ends a motion. Newtons and newton metres at the flange, in base_link's axes.

    They count from `baseline` and `torque_baseline`, the readings with nothing touched. More than `limit` in any
    direction is an overload, and so is more than `torque_limit` beyond what that force would exert at the end of
    `lever` metres. `touch` against `direction`, or `side_touch` in any, is the contact that the move is looking for.
    """

    baseline: Array
    limit: float
    direction: Array | None = None
    touch: float = 0.0
    side_touch: float = math.inf
    torque_baseline: Array = field(default_factory=lambda: np.zeros(3))
    torque_limit: float = math.inf
    lever: float = 0.0


@dataclass(frozen=True)
class MotionEnd:
    ending: Ending
    force: float = 0.0  # newtons that met a search for contact, or else the most that was felt
    torque: float = 0.0  # newton metres, if they tripped it
    # Rows of seconds since the start, set point, measured joints and wrench; NaN for what the backend did not give.
    trace: Array | None = field(default=None, compare=False, repr=False)


class GuardMonitor:
    """Applies a guard to a wrench, tick by tick, and keeps the motion's trace."""

    def __init__(self, guard: ForceGuard) -> None:
        self._guard = guard
        self._zero = np.concatenate([guard.baseline, guard.torque_baseline])
        self._direction = None if guard.direction is None else guard.direction.tolist()
        self._felt = np.zeros(6)
        self._ticks = 0
        self._trace: list[Array] = []
        self.end = MotionEnd("finished")

    @property
    def tripped(self) -> bool:
        return self.end.ending != "finished"

    def watch(self, wrench: Array, stop: bool) -> None:
        """`wrench` has six numbers, or only the force's three from a sensor that has no more."""
        if self.end.ending in ("stopped", "contact"):
            return
        axes, guard = len(wrench), self._guard
        self._felt[:axes] += FORCE_SMOOTHING * (wrench - self._zero[:axes] - self._felt[:axes])
        x, y, z, *twist = self._felt.tolist()
        force, torque, way = math.hypot(x, y, z), math.hypot(*twist), self._direction
        if self.tripped:  # an impact goes on building while the arm brakes
            self.end = replace(self.end, force=max(self.end.force, force))
        elif stop:
            self.end = MotionEnd("stopped")
        elif way is not None and (against := -(x * way[0] + y * way[1] + z * way[2])) >= guard.touch:
            self.end = MotionEnd("contact", against)
        elif force >= guard.side_touch:
            self.end = MotionEnd("contact", force)
        elif force > guard.limit:
            self.end = MotionEnd("overload", force)
        elif torque > guard.torque_limit + guard.lever * force:
            self.end = MotionEnd("overload", force, torque)
        elif force > self.end.force:
            self.end = MotionEnd("finished", force)

    def trace(self, set_point: Array, joints: Array | None, wrench: Array) -> None:
        """Call once a tick."""
        if self._ticks % TRACE_TICKS == 0:
            measured = np.full(len(set_point), np.nan) if joints is None else joints
            unsensed = np.full(6 - len(wrench), np.nan)
            self._trace.append(np.concatenate([[self._ticks * TICK], set_point, measured, wrench, unsensed]))
        self._ticks += 1

    def outcome(self) -> MotionEnd:
        return replace(self.end, trace=np.array(self._trace)) if self._trace else self.end


class Follower:
    """Walks along a trajectory. It brakes along the same path, which is known to be clear."""

    end: MotionEnd

    def __init__(self, trajectory: Trajectory, guard: ForceGuard) -> None:
        self._trajectory = trajectory
        self._monitor = GuardMonitor(guard)
        self._time = 0.0
        self._rate = 1.0
        self._slowing = 0.0
        self._previous: Array = trajectory.joints[0]
        self.set_point: Array = trajectory.joints[0]
        self.end = self._monitor.end

    @property
    def done(self) -> bool:
        return self._rate <= 0 or self._time >= self._trajectory.duration

    def step(self, force: Array, stop: bool, scaling: float = 1.0, joints: Array | None = None) -> Array:
        """Advance exactly one tick, however late it is, so that a late tick never makes the arm jump.

        `force` is the whole wrench, or its first three numbers. `scaling` is the controller's own speed scaling, such
        as the speed slider's. `joints` are the measured ones, for the record.
        """
        monitor = self._monitor
        monitor.trace(self.set_point, joints, force)
        monitor.watch(force, stop)
        if monitor.tripped and not self._slowing:
            self._slowing = BRAKING / max(float(np.abs(self.set_point - self._previous).max()) / TICK, 1e-6)
        self._rate = max(0.0, self._rate - self._slowing * TICK)
        self._time += TICK * self._rate * scaling
        self._previous, self.set_point = self.set_point, self._trajectory.at(self._time)
        self.end = monitor.outcome() if self.done else monitor.end
        return self.set_point
