"""Fitting a logged free motion whose start is not known."""

import math
from collections.abc import Hashable

from ..hidden import Hidden


def ringing(hidden: Hidden, key: Hashable, seconds: float, natural: float, decay: float, spread: float) -> float:
    """One damped mode. `natural` is in radians a second, `decay` in 1/s, and `spread` is more than its amplitude."""
    angle = seconds * math.sqrt(max(natural**2 - decay**2, 0.0))
    even, odd = (hidden.unknown((key, part), 0.0, spread) for part in ("cos", "sin"))
    return math.exp(-decay * seconds) * (even * math.cos(angle) + odd * math.sin(angle))
