"""The servo loop's logic for streamed set points, shared by the backends that take them."""

import math
from collections import deque

import numpy as np

from bridge.geometry import Array
from bridge.motion.follower import BRAKING, ForceGuard, GuardMonitor, MotionEnd
from bridge.motion.trajectory import TICK

STREAM_PERIOD = 0.01  # seconds between set points
ACCELERATION = 10.0  # rad/s^2 on the fastest joint
ARRIVED = 1e-6  # radians


class StreamFollower:
    """Chases the newest target, and never passes it by more than it needs to brake.

    So a target that comes late leaves the arm at rest on the last one, which was checked.
    """

    def __init__(self, joints: Array, guard: ForceGuard, speed: float) -> None:
        """`joints` is the present set point in radians, and `speed` the most for any joint in rad/s."""
        self._monitor, self._speed = GuardMonitor(guard), speed
        self._target = self.set_point = np.array(joints, dtype=float)
        self._velocity = np.zeros(len(joints))
        self._closing = False
        self._wrenches: deque[Array] = deque(maxlen=round(STREAM_PERIOD / TICK))

    @property
    def tripped(self) -> bool:
        """The guard or a stop has ended the stream. Targets are ignored from then on."""
        return self._monitor.tripped

    @property
    def done(self) -> bool:
        arrived = self._closing and np.abs(self._target - self.set_point).max() < ARRIVED
        return bool((self.tripped and not self._velocity.any()) or arrived)

    @property
    def end(self) -> MotionEnd:
        return self._monitor.outcome()

    def mean_wrench(self, newest: Array) -> Array:
        """Over one period, up to the `newest` reading. One tick in five would alias a sliding contact's chatter."""
        return sum(list(self._wrenches)[1:], newest) / max(len(self._wrenches), 1)

    def aim(self, joints: Array) -> None:
        self._target = np.array(joints, dtype=float)

    def close(self) -> None:
        """No more targets will come: be done on reaching the last."""
        self._closing = True

    def step(self, wrench: Array, stop: bool, scaling: float = 1.0, joints: Array | None = None) -> Array:
        """Advance one tick. The arguments are as for `Follower.step`."""
        self._monitor.trace(self.set_point, joints, wrench)
        self._monitor.watch(wrench, stop)
        self._wrenches.append(wrench)
        if self.tripped:
            self._velocity -= _limited(self._velocity, BRAKING * TICK)
        else:
            self._velocity = chasing_velocity(
                self._target - self.set_point, self._velocity, self._speed * scaling, TICK
            )
        self.set_point = self.set_point + self._velocity * TICK
        return self.set_point


def chasing_velocity(left: Array, velocity: Array, speed: float, seconds: float) -> Array:
    """The velocity so many seconds later, with `left` radians to go and no joint faster than `speed` rad/s."""
    can_stop = math.sqrt(ACCELERATION * largest(left))  # braking at half the limit
    wanted = _limited(left / STREAM_PERIOD, min(speed, can_stop))
    return velocity + _limited(wanted - velocity, ACCELERATION * seconds)


def _limited(vector: Array, most: float) -> Array:
    """In the same direction, with no part over `most`."""
    size = largest(vector)
    return vector if size <= most else vector * (most / size)


def largest(vector: Array) -> float:
    """Of its parts' magnitudes. For a few joints this is several times as fast as numpy's."""
    return float(max(map(abs, vector.tolist())))
