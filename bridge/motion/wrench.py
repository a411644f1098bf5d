"""Telling contact and weight from a force sensor's bias and drift. Wrenches are at the flange, in base_link's axes."""

import numpy as np

from bridge.geometry import GRAVITY, UP, Array, norm
from bridge.motion.follower import ForceGuard
from bridge.parameters import FEELING


class WrenchTare:
    """Follows what the sensor reads when nothing is touched.

    A reading that changes while a free hand stands still has drifted, and one that changes as it moves has met
    something. So the sensor is zeroed before each motion, unless the last one may have left the hand pressing.
    `mass` is always the attached object's in kilograms: 0 for none, and None until it has been weighed.
    """

    def __init__(self) -> None:
        self._empty: Array | None = None  # the force with an empty hand
        self._zero = np.zeros(6)  # the wrench that the present motion counts from
        self._start = np.zeros(6)
        self._free = True

    def mass(self, wrench: Array) -> float:
        """The kilograms that a reading shows, if the load hangs free."""
        return 0.0 if self._empty is None else float((self._empty - wrench[:3]) @ UP / GRAVITY)

    def zero(self, wrench: Array, mass: float | None) -> None:
        """A motion starts with this reading."""
        if self._empty is None:
            self.rest_free(wrench, 0.0)
        expected = self._expected(mass)
        untouched = norm(wrench[:3] - expected) < (FEELING.max_drift if self._free else FEELING.pressing)
        torque = wrench[3:] if untouched and self._free else self._zero[3:]
        self._start, self._zero = wrench, np.concatenate([wrench[:3] if untouched else expected, torque])
        if untouched:
            self._adopt(wrench, mass)

    @property
    def is_free(self) -> bool:
        """Whether the hand and its load touched nothing when they last came to rest."""
        return self._free

    @property
    def pressing(self) -> float:
        """Newtons with which the hand was pressed against something when the motion began."""
        return norm((self._start - self._zero)[:3])

    def guard(self, mass: float | None, force: float, torque: float, lever: float, swing: float = 0.0) -> ForceGuard:
        """The guard for these limits, with an allowance for the load, whose middle moves `swing` metres sideways."""
        load = FEELING.unweighed_mass * GRAVITY if mass is None else mass * FEELING.peak_acceleration
        moment = (FEELING.unweighed_mass if mass is None else mass) * GRAVITY * swing
        # An arm that starts pressed against something must be able to back off, but not to press on.
        twisting = norm((self._start - self._zero)[3:]) - lever * self.pressing
        return ForceGuard(
            self._zero[:3],
            max(force + load, self.pressing + 2 * FEELING.pressing),
            torque_baseline=self._zero[3:],
            torque_limit=max(torque + moment, twisting + 2 * FEELING.pressing_torque),
            lever=lever,
        )

    def rest_free(self, wrench: Array, mass: float | None) -> None:
        """This was read with the load known to hang free."""
        self._zero, self._free = wrench, True
        self._adopt(wrench, mass)

    def rest(self, wrench: Array, mass: float | None, cleared: bool) -> None:
        """A motion ends with this reading. `cleared`: it went some way, and was checked to touch nothing."""
        force, torque = (wrench - self._zero).reshape(2, 3)
        if cleared and norm((wrench - self._start)[:3]) < FEELING.pressing:  # no contact stays so even as the arm moves
            self.rest_free(wrench, mass)
        elif cleared:
            self._free = norm(force) < FEELING.max_drift
        else:
            self._free = norm(force) < FEELING.pressing / 2 and norm(torque) < FEELING.pressing_torque

    def _expected(self, mass: float | None) -> Array:
        assert self._empty is not None
        return self._empty - (mass or 0.0) * GRAVITY * UP

    def _adopt(self, wrench: Array, mass: float | None) -> None:
        if mass is not None:  # otherwise its weight would be lost in the zero
            self._empty = wrench[:3] + mass * GRAVITY * UP
