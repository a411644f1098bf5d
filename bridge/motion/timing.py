"""The fastest timing of a path within the limits, smoothed so that acceleration never steps."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import map_coordinates

from bridge.compiled import kernel
from bridge.config import Limits
from bridge.geometry import Array
from bridge.motion.blending import arc_lengths
from bridge.motion.kinematics import Kinematics
from bridge.motion.trajectory import TICK, Trajectory

SMOOTHING = 0.04  # seconds over which acceleration ramps; it bounds jerk
SPACING = 0.005  # radians between the samples that are timed
CORNERING_SHARE = 0.9  # of the acceleration limit that a bend may use
FEWEST_SAMPLES = 12
TOLERATED_EXCESS = 1.0005  # times a limit
OVERSTRETCH = 1.015  # a stretched trajectory is slowed by this much more, so that one pass nearly always does


@dataclass(frozen=True)
class SpeedZone:
    """A stretch at one end of a path, in metres, on which the TCP keeps under a speed, in m/s."""

    length: float
    speed: float


NOWHERE = SpeedZone(0.0, math.inf)


def time_path(
    path: Array,
    kinematics: Kinematics,
    limits: Limits,
    speed: float = 1.0,
    tool_speed: float = math.inf,
    start: SpeedZone = NOWHERE,
    end: SpeedZone = NOWHERE,
    caps: Array | None = None,
    gentleness: float = 1.0,
) -> Trajectory:
    """Time dense rows of joints, in radians, within the cell's limits and the arm's own.

    `speed` is a fraction of those limits. `tool_speed` caps the TCP, in m/s, and `caps` do so row by row.
    `gentleness` is a further fraction of the acceleration alone.
    """
    lengths = arc_lengths(path)
    if lengths[-1] < 1e-9:
        return Trajectory(path[[0, -1]])
    speed *= limits.speed
    along = np.linspace(0, lengths[-1], max(FEWEST_SAMPLES, int(lengths[-1] / SPACING)))
    step = along[1]
    rows = np.column_stack([np.interp(along, lengths, joint) for joint in path.T])
    slope = np.gradient(rows, step, axis=0)
    bend = np.gradient(slope, step, axis=0)
    some = np.unique(np.append(np.arange(0, len(rows), 3), len(rows) - 1))
    tool_velocity = np.gradient(kinematics.pose(rows[some])[:, :3, 3], along[some], axis=0)
    tool_slope = np.interp(along, along[some], np.linalg.norm(tool_velocity, axis=1))
    travelled = np.cumsum(tool_slope) * step
    tool_limit = np.full(len(rows), min(limits.tool_speed * speed, tool_speed))
    for stretch, distance in ((start, travelled), (end, travelled[-1] - travelled)):
        tool_limit = np.where(distance < stretch.length, np.minimum(tool_limit, stretch.speed), tool_limit)
    if caps is not None:
        tool_limit = np.minimum(tool_limit, caps[np.searchsorted(lengths, along).clip(max=len(path) - 1)])
    acceleration = min(limits.joint_acceleration, kinematics.model.acceleration) * speed * gentleness
    joint_speeds = np.minimum(limits.joint_speed, kinematics.joint_speeds) * speed
    with np.errstate(divide="ignore"):
        ceiling = np.minimum.reduce(
            [
                (joint_speeds / np.abs(slope)).min(1) ** 2,
                (tool_limit / tool_slope) ** 2,
                CORNERING_SHARE * acceleration / np.abs(bend).max(1),
            ]
        )
    ceiling[[0, -1]] = 0
    _accelerate(ceiling, slope, bend, acceleration, step)
    backwards = ceiling[::-1].copy()
    _accelerate(backwards, -slope[::-1], bend[::-1].copy(), acceleration, step)
    samples = _sample(np.sqrt(backwards[::-1]), along)
    joints = _smooth(np.column_stack([np.interp(samples, along, joint) for joint in rows.T]))
    return _within(joints, joint_speeds, acceleration)


@kernel
def _accelerate(squared_speed: Array, slope: Array, bend: Array, limit: float, step: float) -> None:
    """Lower each squared path speed to what can be reached from the one before."""
    for row in range(len(squared_speed) - 1):
        most = 1e9
        for joint in range(slope.shape[1]):
            if abs(slope[row, joint]) > 1e-9:
                cornering = bend[row, joint] * squared_speed[row] / slope[row, joint]
                most = min(most, limit / abs(slope[row, joint]) - cornering)
        squared_speed[row + 1] = min(squared_speed[row + 1], squared_speed[row] + 2 * step * max(most, 0.0))


def _sample(speeds: Array, along: Array) -> Array:
    """The distance along the path at each tick, with constant acceleration between samples."""
    spans = 2 * np.diff(along) / (speeds[:-1] + speeds[1:])
    times = np.concatenate([[0.0], np.cumsum(spans)])
    ticks = np.minimum(np.arange(math.ceil(times[-1] / TICK) + 1) * TICK, times[-1])
    row = np.minimum(np.searchsorted(times, ticks, side="right") - 1, len(spans) - 1)
    since = ticks - times[row]
    return along[row] + since * (speeds[row] + since * np.diff(speeds)[row] / spans[row] / 2)


def _smooth(joints: Array) -> Array:
    """A moving average, which can raise neither speed nor acceleration."""
    width = round(SMOOTHING / TICK)
    padded = np.pad(joints, ((width - 1, width - 1), (0, 0)), mode="edge")
    return np.column_stack([np.convolve(joint, np.full(width, 1 / width), "valid") for joint in padded.T])


def _within(joints: Array, speed: Array, acceleration: float) -> Trajectory:
    """Stretch time by what sampling left over the limits, which is a few per cent at most."""
    excess = max(
        (np.abs(np.diff(joints, axis=0)) / TICK / speed).max(),
        math.sqrt(np.abs(np.diff(joints, 2, axis=0)).max() / TICK**2 / acceleration),
    )
    if excess <= TOLERATED_EXCESS:
        return Trajectory(joints)
    stretched = np.linspace(0, len(joints) - 1, math.ceil((len(joints) - 1) * excess * OVERSTRETCH) + 1)
    # A cubic spline that is mirrored at its ends is at rest there. scipy.interpolate takes 0.2 s to import.
    resampled = np.column_stack([map_coordinates(joint, [stretched], mode="mirror") for joint in joints.T])
    resampled[[0, -1]] = joints[[0, -1]]
    return _within(resampled, speed, acceleration)
