"""Following a rail or a hinge that is not known: go along the best guess, give way across it, and fit the way gone."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bridge.codes import Code
from bridge.core.executor import Executor
from bridge.errors import CannotDo
from bridge.geometry import Array, frame_from_axes, make_pose, norm, rotation_about, transform, unit
from bridge.motion.admittance import Admittance
from bridge.parameters import GUIDING
from bridge.ports import STREAM_PERIOD

STRAIGHT = 1e-3  # per metre: the doubt in a rail's curvature
NO_BEND = np.zeros(3)
ARRIVED = 2e-5  # metres
CRAWL = 0.05  # the least share of its speed that the hand keeps under load
CATCHING_UP = 1.5  # per second: how fast the hand turns to where a new fit says that the handle points
EASY_TORQUE = 0.6  # newton metres at the grip, from which the hand gives way by turning
TURNING_DAMPING = 15.0  # N m s/rad: stable with pads 80 mm apart and 60 ms of delay

Ending = Literal["arrived", "stop", "jammed", "asked"]


def require_stream(executor: Executor, tool: str) -> None:
    if not executor.can_stream:
        message = f"{tool} needs an arm that takes streamed set points, and this backend only follows trajectories."
        raise CannotDo(Code.UNSUPPORTED, f"{message} Use move_to with until_contact.")


@dataclass(frozen=True)
class Arc:
    """A circle or a line, in metres in base_link."""

    origin: Array
    tangent: Array  # the unit direction there
    curvature: Array  # towards the centre, and one over the radius long

    @property
    def radius(self) -> float:
        return 1 / max(norm(self.curvature), 1e-9)

    @property
    def centre(self) -> Array:
        return self.origin + self.curvature * self.radius**2

    @property
    def axis(self) -> Array:
        """Going along turns right-handed about it."""
        normal = np.cross(self.tangent, self.curvature)
        return unit(normal) if norm(normal) > 1e-12 else frame_from_axes(self.tangent, (1, 0, 0))[:, 0]

    def angle_at(self, point: Array) -> float:
        """Radians from the origin, from a quarter turn back to three quarters on."""
        offset = (point - self.origin) / self.radius
        angle = np.arctan2(offset @ self.tangent, 1 - offset @ self.curvature * self.radius)
        return float(angle + 2 * np.pi * (angle < -np.pi / 2))

    def motion(self, angle: float) -> Array:
        """The rigid motion that goes this many radians along."""
        rotation = rotation_about(self.axis, angle)
        return make_pose(rotation, self.centre - rotation @ self.centre)


class ArcFit:
    """Least squares, with a first guess as the prior.

    With z along the guess, a circle through the origin is where x and y are each linear in z and the squared
    distance. That holds for a line too, and for any length of arc.
    """

    def __init__(self, origin: Array, direction: Array, curvature_doubt: float, curvature: Array = NO_BEND) -> None:
        self._origin, self._axes = origin, frame_from_axes(direction, (1, 0, 0))
        doubts = np.array([GUIDING.scatter, GUIDING.direction_doubt, curvature_doubt])
        self._normal, self._moments = np.diag((GUIDING.scatter / doubts) ** 2), np.zeros((3, 2))
        self._moments[2] = self._normal[2, 2] * (bend := curvature @ self._axes[:, :2])
        self.arc = Arc(origin, direction, self._axes[:, :2] @ bend)

    def add(self, point: Array) -> None:
        local = (point - self._origin) @ self._axes
        terms = np.array([1.0, local[2], local @ local / 2])
        self._normal += np.outer(terms, terms)
        self._moments += np.outer(terms, local[:2])
        offset, slope, bend = np.linalg.solve(self._normal, self._moments)
        tangent = unit((*slope, 1.0))
        curvature = np.append(bend, 0.0) - tangent * (tangent[:2] @ bend)
        self.arc = Arc(self._origin + self._axes[:, :2] @ offset, self._axes @ tangent, self._axes @ curvature)


class GuidedMove:
    """A controller for `Executor.stream` that takes a pinched handle along its guide. Newtons, metres and seconds.

    grip: where the pads hold the handle, in the tool frame. zero: the wrench with nothing touched.
    curvature, doubt: the first guess at the guide's bend, and one standard deviation of that, per metre.
    flange: where the wrench is given, in the tool frame. With it, a hand that turns also gives way to torque.
    """

    def __init__(
        self,
        tcp: Array,
        grip: Array,
        way: Array,
        zero: Array,
        limit: float,
        doubt: float = STRAIGHT,
        curvature: Array = NO_BEND,
        flange: Array | None = None,
    ) -> None:
        self._flange, self._zero_torque, self._torque, self._given = flange, zero[3:], np.zeros(3), np.eye(3)
        self._grip, self._zero, self._limit, self._first = grip, zero[:3], limit, tcp[:3, :3]
        self.start = self.point = self._fitted = transform(tcp, grip)
        self._fit, self._turns = ArcFit(self.start, way, doubt, curvature), doubt > STRAIGHT
        self._felt, self._speed, self._turned = np.zeros(3), 0.0, np.zeros(3)
        self._borne, self._stalled = 0.0, 0.0
        self.angle = self.distance = self.side_load = 0.0
        self.ending: Ending = "arrived"

    @property
    def arc(self) -> Arc:
        return self._fit.arc

    @property
    def tangent(self) -> Array:
        return rotation_about(self.arc.axis, self.angle) @ self.arc.tangent

    def controller(
        self, left: Callable[[], float | None], fastest: Callable[[], float], sense: float = 1.0
    ) -> Callable[[Array, Array], Array | None]:
        """`left` gives the metres still to go, or None to end as "asked". A `sense` of -1 goes back."""
        self._speed = self._borne = self._stalled = 0.0

        def control(pose: Array, wrench: Array) -> Array | None:
            self._sense(pose, wrench, learning=sense > 0)
            way, remaining = sense * self.tangent, left()
            admittance, against = Admittance(way), -float(self._felt @ way)
            side = norm(admittance.strain(self._felt))
            self.side_load = max(self.side_load, side)
            if (ending := self._ending(remaining, against, side)) is not None:
                self.ending = ending
                return None
            assert remaining is not None
            step = self._next_speed(remaining, fastest(), against, side) * STREAM_PERIOD
            rotation = self._rotation(sense * step)
            point = self.point + step * way + admittance.velocity(self._felt) * STREAM_PERIOD
            return make_pose(rotation, point - rotation @ self._grip)

        return control

    def _sense(self, pose: Array, wrench: Array, learning: bool) -> None:
        self._felt += GUIDING.smoothing * (wrench[:3] - self._zero - self._felt)
        self.point = transform(pose, self._grip)
        if self._flange is not None:
            lever = pose[:3, :3] @ (self._grip - self._flange)
            torque = wrench[3:] - self._zero_torque - np.cross(lever, wrench[:3] - self._zero)
            self._torque += GUIDING.smoothing * (torque - self._torque)
        self._stalled += STREAM_PERIOD
        if norm(self.point - self._fitted) > GUIDING.spacing:
            self._fitted, self._stalled = self.point, 0.0
            if learning:
                self._fit.add(self.point)
        self.angle = self.arc.angle_at(self.point)
        self.distance = self.angle * self.arc.radius

    def _ending(self, remaining: float | None, against: float, side: float) -> Ending | None:
        # A force that comes of being askew goes as the hand gives way. An end stop's stays.
        self._borne = self._borne + STREAM_PERIOD if against >= self._limit else 0.0
        if remaining is None:
            return "asked"
        if remaining < ARRIVED:
            return "arrived"
        if self._borne > GUIDING.dwell or against > 1.5 * self._limit + GUIDING.easy_load:
            return "stop"
        if side > GUIDING.side_load or self._stalled > GUIDING.stalled:
            return "stop" if against > self._limit / 2 and against > side else "jammed"
        return None

    def _next_speed(self, remaining: float, fastest: float, against: float, side: float) -> float:
        known = GUIDING.creep + GUIDING.speed_per_metre * abs(self.distance)
        ease = np.interp(side, (GUIDING.easy_load, GUIDING.hard_load), (1, CRAWL))
        ease *= np.interp(against / self._limit, (0.6, 1.0, 1.15), (1, 2 * CRAWL, 0))
        wanted = min(float(ease) * min(known, fastest), np.sqrt(GUIDING.braking * remaining))
        self._speed = min(wanted, self._speed + GUIDING.acceleration * STREAM_PERIOD, remaining / STREAM_PERIOD)
        return self._speed

    def _rotation(self, step: float) -> Array:
        """The hand turns with the handle. A first fit is rough, so it is caught up with gently."""
        if not self._turns:
            return self._first
        axis = self.arc.axis
        self._turned += axis * step / self.arc.radius + CATCHING_UP * STREAM_PERIOD * (axis * self.angle - self._turned)
        if (strain := norm(self._torque) - EASY_TORQUE) > 0:  # a wide grip lets the handle turn about no wrong axis
            self._given = rotation_about(self._torque, strain / TURNING_DAMPING * STREAM_PERIOD) @ self._given
        angle = norm(self._turned)
        return self._given @ (rotation_about(self._turned, angle) @ self._first if angle > 1e-9 else self._first)
