"""Setting the six-axis guard for each motion, from the cell's limits, the load and the sensor's own noise."""

from dataclasses import replace

import numpy as np

from bridge.core.motions import ContactSearch
from bridge.core.scene import PlanningScene
from bridge.geometry import Array, norm, transform
from bridge.motion.follower import ForceGuard, MotionEnd
from bridge.motion.wrench import WrenchTare
from bridge.parameters import FEELING

FINGERTIPS = 0.02  # metres beyond the TCP
ANY_SIDE = 1.5  # noise in any direction is this much more than in one


def load_of(scene: PlanningScene) -> float | None:
    """The attached object's kilograms: 0 for none, and None until it has been weighed."""
    return 0.0 if scene.attached is None else scene.attached.mass


def guard_for(scene: PlanningScene, tare: WrenchTare, allowance: float, rows: Array | None = None) -> ForceGuard:
    """For a motion along these joint positions that means to meet `allowance` newtons."""
    limits, mount, swing = scene.config.limits, scene.kinematics.tool_to_flange, 0.0
    if rows is not None and scene.attached is not None:
        offsets = scene.kinematics.flange(rows)[:, :2, :3] @ transform(mount, scene.attached.shape.pose[:3, 3])
        swing = float(np.linalg.norm(offsets - offsets[0], axis=1).max())
    return tare.guard(load_of(scene), limits.force + allowance, limits.torque, norm(mount[:3, 3]) + FINGERTIPS, swing)


def search_guard(
    scene: PlanningScene, tare: WrenchTare, search: ContactSearch, rows: Array, samples: Array
) -> ForceGuard:
    """`samples` are wrenches read just now, at rest: a touch must stand out from their noise."""
    noise = FEELING.noise_multiple * float(np.sqrt(samples[:, :3].var(0).mean()))
    touch = max(search.force, noise) if search.force > 0 else search.force
    guard = replace(guard_for(scene, tare, touch, rows), direction=search.direction, touch=touch)
    if not search.any_direction:
        return guard
    # A hand that starts pressed on a surface may slide along it.
    sliding = tare.pressing + 2 * FEELING.pressing if tare.pressing else 0.0
    return replace(guard, side_touch=max(touch, ANY_SIDE * noise, sliding))


def describe_overload(end: MotionEnd) -> str:
    if end.torque:
        return f"An unexpected torque of {end.torque:.1f} N m, with a force of {end.force:.0f} N,"
    return f"An unexpected force of {end.force:.0f} N"
