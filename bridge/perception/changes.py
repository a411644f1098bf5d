"""Has the cell changed since a motion was planned? An operator may take minutes to approve it."""

import numpy as np
from scipy.spatial import KDTree

from bridge.geometry import Array
from bridge.motion.robot import RobotVolume
from bridge.perception.world import World

# Metres from the robot. It also covers the short moves that follow a call's first path, such as a descent.
NEAR = 0.15
SLACK = 0.002  # metres, beyond the cameras' own tolerance
APART = 0.03  # metres from all that was known, at which a point is new even with no depth behind it
FEWEST_POINTS = 12  # about a square centimetre


def change_near(path: Array, robot: RobotVolume, before: World, after: World) -> Array | None:
    """A place near the robot, anywhere on a joint path, where a surface has come or gone. None if there is none."""
    now, then = after.latest.points, before.latest.points
    unheard_of = np.isinf(KDTree(before.cloud.points).query(now, distance_upper_bound=APART)[0])
    changed = np.vstack([now[unheard_of | _was_free(after, before)], then[_was_free(before, after)]])
    gaps = np.min([robot.gaps(joints, changed, 2 * NEAR) for joints in path], axis=0)
    return changed[np.argmin(gaps)] if np.count_nonzero(gaps < NEAR) >= FEWEST_POINTS else None


def _was_free(world: World, other: World) -> Array:
    """Which points a camera saw through at the other time. It is compared with itself, so calibration cancels."""
    points, others = world.latest.points, {view.name: view for view in other.views}
    found = np.zeros(len(points), bool)
    for view in world.views:
        if view.name in others:
            found |= view.sees_surface_at(points) & others[view.name].sees_through(points, np.full(len(points), SLACK))
    return found
