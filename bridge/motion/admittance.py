"""Admittance: the TCP moves with the force that it feels, as a body in thick oil would."""

from dataclasses import dataclass, field

import numpy as np

from bridge.geometry import Array, norm
from bridge.parameters import YIELDING


@dataclass(frozen=True)
class Admittance:
    """Vectors are in base_link's axes."""

    stiff: Array | None = None  # a unit direction along which it does not give way
    force: Array = field(default_factory=lambda: np.zeros(3))  # newtons that the world is to exert on the hand
    damping: float = YIELDING.damping  # N s/m
    max_speed: float = YIELDING.stream_speed  # m/s

    def strain(self, felt: Array) -> Array:
        """The newtons of a felt force that it gives way to."""
        strain = felt[:3] - self.force
        return strain if self.stiff is None else strain - (strain @ self.stiff) * self.stiff

    def velocity(self, felt: Array) -> Array:
        """In m/s."""
        velocity = self.strain(felt) / self.damping
        return velocity * min(1.0, self.max_speed / max(norm(velocity), 1e-12))
