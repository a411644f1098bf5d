"""Joint paths along which the tool point keeps to a straight line."""

import numpy as np
from scipy.spatial.transform import Rotation

from bridge.errors import CannotDo
from bridge.geometry import Array, angle_between, describe, norm
from bridge.motion.kinematics import Kinematics

STEP = 0.002  # metres between rows
TURN_STEP = 0.01  # radians between rows
NEAR_SINGULAR = 0.08  # the sine of an angle of about 4.6 degrees
ALONG_SINGULAR = 0.003  # by which a line that starts nearer than that may come nearer still
JUMP = 0.15  # radians between rows that mean a change of configuration
AT_LIMIT = 0.01  # radians: a joint this near its limit is why a line ends
MAX_ROWS = 2000


def interpolate(start: Array, end: Array, shares: Array) -> Array:
    """Poses at these shares of the way from one pose to another, in the frame that the two are in."""
    turn = Rotation.from_matrix(start[:3, :3].T @ end[:3, :3]).as_rotvec()
    poses = np.tile(np.eye(4), (len(shares), 1, 1))
    poses[:, :3, :3] = start[:3, :3] @ Rotation.from_rotvec(shares[:, None] * turn).as_matrix()
    poses[:, :3, 3] = start[:3, 3] + shares[:, None] * (end[:3, 3] - start[:3, 3])
    return poses


def straight_prefix(kinematics: Kinematics, start: Array, pose: Array) -> tuple[Array, CannotDo | None]:
    """Rows of joints for as much as the arm can follow of the line to a tool pose in base_link, and why no more."""
    origin = kinematics.pose(start)
    length = norm(pose[:3, 3] - origin[:3, 3])
    count = min(MAX_ROWS, max(2, int(length / STEP), int(angle_between(origin, pose) / TURN_STEP)))
    poses = interpolate(origin, pose, np.arange(1, count + 1) / count)
    path = kinematics.follow(poses, start)
    margins = kinematics.singularity_margins(path)
    # A start near a singularity may still move away from it.
    singular = margins < np.minimum(NEAR_SINGULAR, margins[0] - ALONG_SINGULAR)
    jumps = np.abs(np.diff(path, axis=0, prepend=path[:1])).max(1) > JUMP
    past_limit = kinematics.past_limits(path)
    bad = np.isnan(path[:, 0]) | singular.any(1) | jumps | past_limit.any(1)
    if not bad.any():
        return path, None
    row = int(np.argmax(bad))
    if np.isnan(path[row, 0]):  # a numerical search stops at a limit, where a closed form passes it
        past_limit[row] = np.abs(path[row - 1, :, None] - kinematics.joint_limits).min(1) < AT_LIMIT
    if np.isnan(path[row, 0]) and not past_limit[row].any():
        problem = "leaves the arm's reach"
    elif past_limit[row].any():
        problem = f"takes {kinematics.joint_names[int(np.argmax(past_limit[row]))]} past its limit"
    else:
        problem = f"meets the {kinematics.singularities[int(np.argmin(margins[row]))]} singularity"
    where = describe(poses[max(row - 1, 0), :3, 3])
    advice = "Use path='free', or another line."
    return path[: max(row, 1)], CannotDo("unreachable", f"The straight line {problem} at {where}. {advice}")


def cause_of(cut_short: CannotDo) -> str:
    """Why `straight_prefix` ended, as a clause, for a line that the caller of a tool did not choose."""
    return str(cut_short).partition(". Use path")[0].replace("The straight line", "the way")


def straight_path(kinematics: Kinematics, start: Array, pose: Array) -> Array:
    """Rows of joints, in radians, for the whole line to a tool pose in base_link, or a refusal.

    Collisions are not checked here.
    """
    path, problem = straight_prefix(kinematics, start, pose)
    if problem is not None:
        raise problem
    return path
