"""The controller's motion generator: it turns servoj, movej and stopj into one set point a tick."""

import math

import numpy as np

from bridge.geometry import Array
from bridge.motion.trajectory import TICK
from bridge.robots.ur import JOINT_LIMITS

SPEED_TOLERANCE = 1.05  # times a joint's limit
MAX_ACCELERATION = 150.0  # rad/s^2; a servo target that leaps by 0.035 rad asks for this


class ImplausibleTarget(Exception):
    """A real controller answers this with a protective stop."""


class Drive:
    def __init__(self, position: Array, speeds: Array) -> None:
        """`speeds` are the joints' limits, in rad/s."""
        self.position, self._speeds = position.copy(), SPEED_TOLERANCE * speeds
        self.velocity = np.zeros(6)
        self.target: Array | None = None  # of the servo thread, which repeats it until it is ended
        self._stiffness = 0.0
        self._move: tuple[Array, float] | None = None
        self._acceleration = 1.0

    @property
    def idle(self) -> bool:
        return self.target is None and self._move is None and not self.velocity.any()

    def servo(self, target: Array, lookahead: float) -> None:
        self._check(target)
        self.target, self._move, self._stiffness = target, None, 2 / lookahead

    def move(self, goal: Array, speed: float, acceleration: float) -> None:
        self._check(goal)
        self.target, self._move, self._acceleration = None, (goal, speed), acceleration

    def brake(self, deceleration: float) -> None:
        self.target, self._move, self._acceleration = None, None, deceleration

    def step(self, scaling: float) -> Array:
        if self.target is not None:
            self.velocity = self._servo_velocity(self.target, scaling)
        elif self._move is not None:
            self.velocity = self._move_velocity(*self._move, scaling)
        elif (speed := np.abs(self.velocity).max()) > 0:
            self.velocity = self.velocity * max(0.0, 1 - self._acceleration * TICK / speed)
        self.position = self.position + self.velocity * TICK
        return self.position

    def _check(self, target: Array) -> None:
        if not (np.abs(target) <= JOINT_LIMITS).all():
            raise ImplausibleTarget("the target is beyond a joint's limit, or is not a number")

    def _servo_velocity(self, target: Array, scaling: float) -> Array:
        """A critically damped filter, which trails its target by the look-ahead time."""
        acceleration = self._stiffness * (self._stiffness * (target - self.position) - 2 * self.velocity)
        velocity = self.velocity + acceleration * TICK
        share = np.abs(velocity / self._speeds).max()
        if share > 1 or np.abs(acceleration).max() > MAX_ACCELERATION:
            raise ImplausibleTarget("the servo target jumped")
        return velocity * min(1.0, scaling / max(share, 1e-9))

    def _move_velocity(self, goal: Array, top_speed: float, scaling: float) -> Array:
        way = goal - self.position
        distance = np.abs(way).max()
        if distance < 1e-9:
            self._move = None
            return np.zeros(6)
        reachable = np.abs(self.velocity).max() + self._acceleration * TICK
        speed = min(reachable, top_speed * scaling, math.sqrt(2 * self._acceleration * distance), distance / TICK)
        return way * speed / distance
