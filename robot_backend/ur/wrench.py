"""Keeping the wrench continuous, although the controller zeroes its sensor whenever the payload is set."""

from dataclasses import dataclass

import numpy as np

from bridge.geometry import GRAVITY, Array


@dataclass(frozen=True)
class Tare:
    """What to add to a reading. All arrays of force and torque are 2 x 3."""

    offset: Array  # in the tool's axes, since it turns with the sensor
    mass: float  # held, and compensated by the controller, so its weight is added back
    lever: Array  # from the flange to that mass, in the tool's axes

    @classmethod
    def such_that(cls, wrench: Array, reading: Array, rotation: Array, mass: float, lever: Array) -> "Tare":
        """The tare under which this reading, taken with the tool at this rotation, means this wrench."""
        return cls((wrench - reading - weight(mass, rotation @ lever)) @ rotation, mass, lever)

    def apply(self, reading: Array, rotation: Array) -> Array:
        return reading + self.offset @ rotation.T + weight(self.mass, rotation @ self.lever)

    def less(self, drift: Array, rotation: Array) -> "Tare":
        """The tare that also takes out this wrench, read with the tool at this rotation."""
        return Tare(self.offset - drift @ rotation, self.mass, self.lever)


def weight(mass: float, lever: Array) -> Array:
    return mass * GRAVITY * np.array([(0.0, 0.0, -1.0), (-lever[1], lever[0], 0.0)])
