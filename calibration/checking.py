"""Does the calibration still hold? No board is needed: the arm and the table are the targets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from bridge import Cell
from bridge.config import CameraCalibration, CellConfig
from bridge.contract import Observation
from bridge.geometry import UP, Array, make_pose, norm, rotation_about

from .alignment import COARSE, FINE, Alignment
from .capture import robot_of
from .mover import Mover
from .poses import solve_flanges
from .scan import Scan, scans_of
from .table_check import table_problem

# Between what a good calibration leaves and the 5 mm or 0.5 degrees that must be noticed.
SHIFT_LIMIT, TURN_LIMIT = 0.003, np.radians(0.28)
NOTICED = (0.005, np.radians(0.5))
CONFIDENCE = 3.0  # standard deviations
BUMP = (0.02, np.radians(2))  # the prior on a camera's error
GRIPPER_PLAY = np.array([0.0004] * 3 + [np.radians(0.1)] * 3)
MAX_MISSED, ENOUGH_SAMPLES = 0.2, 40
TILT, SPEED = np.radians(25), 0.5

Status = Literal["ok", "partly seen", "moved", "lost"]


@dataclass(frozen=True)
class CameraCheck:
    """`shift` (metres) and `turn` (radians) are how far the camera seems to be from its calibration."""

    status: Status
    shift: float
    turn: float
    message: str


@dataclass(frozen=True)
class Check:
    ok: bool
    message: str
    cameras: dict[str, CameraCheck]
    poses: int  # how many poses of the arm it rests on


def check(cell: Cell, *, move: bool = True) -> Check:
    """Look, and if nothing is wrong, tilt the tool three ways, look again and go back. It never moves with a load."""
    first = cell.observe()
    still = judge(cell.config, [first])
    if not move or not still.ok or robot_of(first).gripping:
        return still
    mover = Mover(cell, SPEED, first)
    for goal in _tilts(mover):
        mover.try_move(goal)
    shots = mover.shots.copy()
    is_back = mover.go_back()
    found = judge(cell.config, shots) if len(shots) > 1 else still
    return found if is_back else replace(found, message=f"{found.message} The way back is blocked: {mover.refusal}")


def check_without_moving(cell: Cell) -> Check:
    return check(cell, move=False)


def _tilts(mover: Mover) -> Array:
    """A tilted wrist camera shows its error about every axis against the table. Lower, fixed cameras see more."""
    tool = mover.kinematics.pose(mover.start)
    table = mover.config.table.height_at(*tool[:2, 3])
    poses = []
    for azimuth, height in ((0.0, 0.34), (2.1, 0.28), (4.2, 0.34)):
        tilt = rotation_about(rotation_about(UP, azimuth)[:, 0], TILT)
        poses.append(make_pose(tilt @ tool[:3, :3], (*tool[:2, 3], table + height * mover.scale)))
    return solve_flanges(mover, np.array(poses) @ np.linalg.inv(mover.kinematics.tool_to_flange), mover.start)


def align(config: CellConfig, shots: Sequence[Sequence[Scan]]) -> Alignment:
    """Search nearby first: a wide search in clutter could lead a sound camera astray."""
    alignment = Alignment(config, shots, BUMP, GRIPPER_PLAY)
    alignment.converge(FINE)
    astray = [name for name in config.cameras if not fits(alignment, name)]
    for name in astray:
        own = [[scan] for scan in alignment.scans if scan.camera == name][:1]
        wide = Alignment(config, own, (0.1, 0.2), GRIPPER_PLAY)
        wide.converge(COARSE)
        alignment.state[alignment.columns[name]] = wide.state[wide.columns[name]]
    if astray:
        alignment.converge(FINE)
    return alignment


def fits(alignment: Alignment, name: str) -> bool:
    """Whether the camera, where the alignment has it, sees the arm or the table, and does not see through them."""
    robot = alignment.fit(name)
    heights = _heights(alignment, name)
    on_table, under = (np.abs(heights) < 0.015).sum(), ((heights < -0.015) & (heights > -0.15)).sum()
    if robot.samples >= ENOUGH_SAMPLES and robot.missed > MAX_MISSED:
        return False
    if robot.samples >= ENOUGH_SAMPLES and robot.met > 0.5:
        return True
    return bool(on_table > max(5 * ENOUGH_SAMPLES, under))


def _heights(alignment: Alignment, name: str) -> Array:
    scans = [scan for scan in alignment.scans if scan.camera == name]
    return np.concatenate([np.empty(0), *(heights[near] for heights, near in map(alignment.heights, scans))])


def judge(config: CellConfig, observations: Sequence[Observation]) -> Check:
    if not config.cameras:
        return Check(False, "The cell has no camera, so there is nothing to compare.", {}, len(observations))
    alignment = align(config, scans_of(config, observations))
    cameras = {name: _judge_camera(alignment, name, observations[0]) for name in config.cameras}
    problems = [camera.message for camera in cameras.values() if camera.status in ("moved", "lost")]
    tied = (config.cameras[name].mount == "flange" or alignment.fit(name).samples >= ENOUGH_SAMPLES for name in cameras)
    if not problems and not any(tied):
        problems = ["No camera sees the arm, so nothing ties the cameras to it: bring the gripper into view."]
    if not problems and (problem := table_problem(alignment)):
        problems = [problem]
    if problems:
        return Check(False, " ".join([*problems, "Run armbridge calibrate."]), cameras, len(observations))
    shift, turn = np.max([(0, 0), *((camera.shift, camera.turn) for camera in cameras.values())], axis=0)
    message = f"The cameras agree with the arm, the table and each other within {_amount(shift, turn)}."
    caveats = [camera.message for camera in cameras.values() if camera.status == "partly seen"]
    return Check(True, " ".join([message, *caveats]), cameras, len(observations))


def _judge_camera(alignment: Alignment, name: str, shot: Observation) -> CameraCheck:
    columns = alignment.columns[name]
    error, covariance = alignment.state[columns], alignment.covariance[columns, columns]
    shift, turn = norm(error[:3]), norm(error[3:])
    if not fits(alignment, name):
        return CameraCheck("lost", shift, turn, _why_lost(alignment.config, name, shot))
    parts = ((error[:3], covariance[:3, :3]), (error[3:], covariance[3:, 3:]))
    for (part, spread), limit in zip(parts, (SHIFT_LIMIT, TURN_LIMIT), strict=True):
        if _clear_size(part, spread) > limit:
            return CameraCheck("moved", shift, turn, f"Camera {name!r} is off by about {_amount(shift, turn)}.")
    if any(
        CONFIDENCE**2 * np.linalg.norm(spread, 2) > most**2 for (_, spread), most in zip(parts, NOTICED, strict=True)
    ):
        message = f"Camera {name!r} sees too little of the arm to rule out every small bump."
        return CameraCheck("partly seen", shift, turn, message)
    return CameraCheck("ok", shift, turn, f"Camera {name!r} is within {_amount(shift, turn)}.")


def _clear_size(error: Array, covariance: Array) -> float:
    """The size of an error along the best measured axes, as many of them as leave it beyond doubt."""
    variances, axes = np.linalg.eigh(covariance)
    squares = np.cumsum((error @ axes) ** 2)
    along = np.cumsum((error @ axes) ** 2 * variances) / np.maximum(squares, 1e-18)
    return float(np.sqrt(squares[squares > CONFIDENCE**2 * along].max(initial=0)))


def _why_lost(config: CellConfig, name: str, shot: Observation) -> str:
    if (shot.images[name].depth > 0).mean() < 0.02:
        return f"Camera {name!r} gives almost no depth: is it covered?"
    for other, camera in config.cameras.items():
        if other != name and _fits_as(config, name, camera, shot):
            return f"Camera {name!r} sees what {other!r} should: it was swapped for that one."
    return f"Camera {name!r} does not see the arm and the table where they should be: it was moved far, or swapped."


def _fits_as(config: CellConfig, name: str, camera: CameraCalibration, shot: Observation) -> bool:
    supposed = config.model_copy(update={"cameras": {name: camera}})
    alignment = Alignment(supposed, [[Scan(supposed, shot, name)]], BUMP, GRIPPER_PLAY)
    alignment.converge(FINE)
    robot = alignment.fit(name)
    return robot.samples >= ENOUGH_SAMPLES and robot.met > 0.6


def _amount(shift: float, turn: float) -> str:
    return f"{shift * 1000:.1f} mm and {np.degrees(turn):.2f} degrees"
