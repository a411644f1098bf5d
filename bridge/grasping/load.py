"""What the wrist's reading says of a load, and the grip and the acceleration that suit it."""

from dataclasses import replace

import numpy as np

from bridge.geometry import GRAVITY, UP, Array, norm
from bridge.grasping.attached import AttachedObject
from bridge.parameters import FEELING, HOLDING, LIFTING, PLACING
from bridge.perception.cloud import COLUMN, column_tops
from bridge.perception.segmentation import Part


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


def first_force(part: Part, overlap: float) -> float:
    """The newtons with which to close, `overlap` metres over an object that has not been weighed."""
    if overlap > HOLDING.slight_bite or part.cloud.points[:, 2].max() > part.floor + 1.5 * HOLDING.slight_bite:
        return HOLDING.force
    while part.larger is not None:
        part = part.larger
    heights = part.cloud.points[column_tops(part.cloud.points), 2] - part.floor
    heaviest = HOLDING.densest * COLUMN**2 * heights.sum()
    return float(np.clip(HOLDING.force_per_kilogram * heaviest, HOLDING.light_force, HOLDING.force))


def light_force(attached: AttachedObject) -> float | None:
    """The newtons that are enough for an object too light to feel its twist; None for any other, or a soft one."""
    if attached.mass is None or attached.mass > FEELING.lightest_mass or attached.squeezed:
        return None
    twist = attached.mass * GRAVITY * norm(attached.shape.pose[:3, 3])
    return max(HOLDING.light_force, force_for(replace(attached, twist=twist)))


def force_after_slip(attached: AttachedObject) -> float:
    """Newtons. What is heavy slid for want of friction; what is small and light was squeezed out."""
    if attached.squeezed:
        return attached.force
    # A long object may have been weighed with one end still down.
    if attached.shape.half_size.max() < PLACING.long / 2 and (enough := light_force(attached)) is not None:
        return enough
    return max(LIFTING.firmer * max(attached.force, HOLDING.force), force_for(attached))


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
