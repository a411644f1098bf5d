"""A timed joint motion, as every backend receives it."""

from dataclasses import dataclass

import numpy as np

from bridge.geometry import Array

TICK = 0.002  # seconds between samples: an e-Series UR's control period


@dataclass(frozen=True)
class Trajectory:
    """Joint positions in radians, one row a tick, from rest to rest."""

    joints: Array

    @property
    def duration(self) -> float:
        """Seconds."""
        return (len(self.joints) - 1) * TICK

    def at(self, time: float) -> Array:
        """The joints so many seconds after the start."""
        place = min(max(time / TICK, 0.0), len(self.joints) - 1.0)
        before = int(place)
        after = min(before + 1, len(self.joints) - 1)
        return self.joints[before] + (place - before) * (self.joints[after] - self.joints[before])

    def thinned(self, count: int) -> Array:
        """At most `count` rows, evenly spread in time, with both ends."""
        rows = np.linspace(0, len(self.joints) - 1, min(count, len(self.joints)))
        return self.joints[np.rint(rows).astype(int)]
