"""Whether the table is where the configuration says, by the depth of cameras that have been aligned."""

import numpy as np

from bridge.geometry import Array, transform
from bridge.motion.robot import RobotVolume

from .alignment import Alignment

LIMIT = 0.006  # metres
NEARBY = 0.1  # metres: within this the lowest wide surface is the table, and the rest lies on it
LAYER = 0.02  # metres of height that one surface's points spread over
LEAST_POINTS = 1000
LEAST_SHARE = 0.25  # of the widest surface's points, that the table must have
ROBOT_PADDING = 0.03  # metres


def table_problem(alignment: Alignment) -> str | None:
    """None only if the table was seen where it should be."""
    heights = _heights_of_the_unknown(alignment)
    widest, most = _widest_layer(heights)
    if most < LEAST_POINTS:
        return "No camera sees enough of the table to check it: aim one at it, or clear it."
    nearby = heights[np.abs(heights) < NEARBY]
    offset = widest
    if _widest_layer(nearby)[1] >= max(LEAST_POINTS, LEAST_SHARE * most):
        offset = float(np.median(nearby[nearby < np.percentile(nearby, 5) + 0.005]))
    if abs(offset) <= LIMIT:
        return None
    advice = " Correct table.height in the cell file." if abs(offset) >= NEARBY else ""
    return f"The table is {abs(offset) * 1000:.0f} mm {'higher' if offset > 0 else 'lower'} than configured.{advice}"


def _heights_of_the_unknown(alignment: Alignment) -> Array:
    """Metres above the configured table, of the points within reach that are not the robot's."""
    found = [np.empty(0)]
    for scan in alignment.scans:
        heights, near = alignment.heights(scan)
        joints, points = np.array(scan.robot.joints), transform(alignment.pose(scan), scan.points)
        volume = RobotVolume(alignment.config, [scan.robot.gripper_width], at=joints)
        found.append(heights[near & (volume.gaps(joints, points, 2 * ROBOT_PADDING) > ROBOT_PADDING)])
    return np.concatenate(found)


def _widest_layer(heights: Array) -> tuple[float, int]:
    """The height at which most points lie, and how many do."""
    if not len(heights):
        return 0.0, 0
    ordered = np.sort(heights)
    counts = np.searchsorted(ordered, ordered + LAYER) - np.arange(len(ordered))
    first = int(np.argmax(counts))
    return float(ordered[first + counts[first] // 2]), int(counts[first])
