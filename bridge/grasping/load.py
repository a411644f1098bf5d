"""What the wrist's reading says of a load, and the grip and the acceleration that suit it."""

import numpy as np

from bridge.geometry import GRAVITY, UP, Array
from bridge.grasping.attached import AttachedObject
from bridge.parameters import FEELING, HOLDING


def felt_centre(wrench: Array, flange: Array) -> Array | None:
    """The (x, y) in base_link of the centre of mass of a load that adds this wrench. None if it is too light to tell.

    `flange` is the position in metres at which the wrench is given.
    """
    weight = -wrench[2]
    if weight < FEELING.lightest_mass * GRAVITY:
        return None
    return flange[:2] + np.array([wrench[4], -wrench[3]]) / weight


def twist_of(mass: float, centre: Array | None, pads: Array) -> float:
    """Newton metres about the jaw, for kilograms that hang at an (x, y), and the pose between the pads in base_link."""
    if centre is None:
        return 0.0
    return abs(float(np.cross((*(centre - pads[:2, 3]), 0), mass * GRAVITY * UP) @ pads[:3, 0]))


def force_for(attached: AttachedObject) -> float:
    """The newtons of grip with which it may be moved at full speed."""
    at_full_speed = HOLDING.margin * (1 + FEELING.peak_acceleration / GRAVITY) * _least_force(attached)
    return max(HOLDING.force_per_kilogram * (attached.mass or 0.0), at_full_speed)


def acceleration_share(attached: AttachedObject | None) -> float:
    """The share of the arm's acceleration that the grip bears."""
    if attached is None or not attached.mass:
        return 1.0
    spare = attached.force / (HOLDING.margin * _least_force(attached)) - 1
    return float(np.clip(spare * GRAVITY / FEELING.peak_acceleration, HOLDING.gentlest, 1.0))


def _least_force(attached: AttachedObject) -> float:
    """At rest. Sliding and turning draw on the same friction."""
    pull = np.hypot((attached.mass or 0.0) * GRAVITY, attached.twist / HOLDING.contact_radius)
    return float(pull / (2 * HOLDING.friction))
