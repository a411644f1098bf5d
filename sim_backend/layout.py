"""Where a cell has things for its arm: the home position, the work area, the cameras and the workspace."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from bridge.config import CameraCalibration, CellConfig, Workspace
from bridge.geometry import UP, Array, look_at, make_pose, rotation_about, triple
from bridge.motion.collision import CollisionChecker
from bridge.motion.goals import HALF_TURN, solutions
from bridge.motion.kinematics import Kinematics
from bridge.motion.robot import RobotVolume

# Lengths are a UR5e's cell's, in metres in base_link. `WorkArea` moves them to suit another arm.
MIDDLE, HALF_SIZE, REACH = 0.5, (0.16, 0.32), 0.85
HEIGHTS = (0.02, 0.16)  # between which the TCP must reach all of the work area
HOME_TCP = (0.45, 0.0, 0.42)  # out of the fixed cameras' way, with the wrist camera on the work area
DOWN = np.array([[0.0, -1, 0], [-1, 0, 0], [0, 0, -1]])  # the tool's axes at home
FIXED_CAMERAS = {"left": ((1.0, 0.42, 0.68), (0.48, 0.02, 0.15)), "right": ((1.0, -0.42, 0.68), (0.48, -0.02, 0.15))}
NEAREST_CAMERAS = 0.8  # the least scale of their distance: things are as large in any cell
CLEARANCE = 0.004  # metres that the arm keeps from itself and the table at home and in the work area
STRAIGHTENING, STRAIGHTENING_PASSES = 0.3, 15  # a redundant arm's home is eased towards its joints' middles
ELBOW_UP = 10.0  # radians squared that a metre of the links' mean height is worth


@dataclass(frozen=True)
class WorkArea:
    """Where on the table things lie: `middle` metres in front of the base, and `scale` times as spread as a UR5e's."""

    middle: float = MIDDLE
    scale: float = 1.0

    def place(self, points: ArrayLike) -> Array:
        """Points (..., 2) or (..., 3) in a UR5e's cell, moved to this one. Metres, in base_link."""
        points = np.array(points, dtype=float)
        if self != STANDARD_AREA:
            points *= self.scale
            points[..., 0] += self.middle - MIDDLE * self.scale
        return points


STANDARD_AREA = WorkArea()
# In order of preference: the standard one, further out for a long arm, then smaller for a short one.
AREAS = (
    STANDARD_AREA,
    *(WorkArea(middle) for middle in (0.55, 0.6, 0.65, 0.7, 0.8, 0.9)),
    *(WorkArea(*pair) for pair in ((0.45, 0.9), (0.42, 0.8), (0.38, 0.7), (0.34, 0.6), (0.3, 0.5))),
)


@dataclass(frozen=True)
class Layout:
    home: Array  # joints, in radians
    area: WorkArea
    wrist_camera: CameraCalibration
    workspace: Workspace

    @property
    def mountings(self) -> dict[str, CameraCalibration]:
        view = WorkArea(self.area.middle, max(self.area.scale, NEAREST_CAMERAS))
        fixed = {name: look_at(*view.place(ends)) for name, ends in FIXED_CAMERAS.items()}
        return {name: CameraCalibration(mount="base", pose=pose) for name, pose in fixed.items()} | {
            "wrist": self.wrist_camera
        }


STANDARD = Layout(
    np.array([-0.3007349, -1.6924457, 1.4602768, -1.3386274, -1.5707963, -0.3007349]),
    STANDARD_AREA,
    CameraCalibration(mount="flange", pose=look_at((0, -0.07, 0.045), (0, 0, 0.54), (0, -1, 0))),
    Workspace(),
)


class NoLayout(Exception):
    """The arm can work in none of `AREAS`."""


def lay_out(config: CellConfig, wrist_camera: CameraCalibration, seeds: Array) -> Layout:
    """The first of `AREAS` that the arm can work all over, from a home position near one of the rows of `seeds`."""
    kinematics = Kinematics.of(config)
    scale = max(1.0, kinematics.reach[1] / REACH)
    workspace = Workspace(low=_widened(Workspace().low, scale), high=_widened(Workspace().high, scale))
    config = config.model_copy(update={"cameras": {"wrist": wrist_camera}, "workspace": workspace})
    robot = RobotVolume(config, [np.inf])
    checker = CollisionChecker(config, robot, np.zeros((0, 3)), seeds[0]).keeping(CLEARANCE)
    for area in AREAS:
        for home in filter(checker.is_clear, _homes(kinematics, make_pose(DOWN, area.place(HOME_TCP)), seeds)[:4]):
            if all(any(map(checker.is_clear, solutions(kinematics, pose, home))) for pose in _corners(area)):
                return Layout(home, area, wrist_camera, workspace)
    raise NoLayout


def _widened(corner: ArrayLike, scale: float) -> tuple[float, float, float]:
    return triple(np.round(np.multiply(corner, scale), 2))


def _corners(area: WorkArea) -> list[Array]:
    """Poses that point down at the work area's corners and its near edge, with the jaw either way."""
    places = area.place([(MIDDLE + x * HALF_SIZE[0], y * HALF_SIZE[1]) for x, y in product((1, -1), (1, 0, -1))])
    turns = (DOWN, rotation_about(UP, np.pi / 2) @ DOWN)
    return [make_pose(turn, (*place, height)) for place, height, turn in product(places, HEIGHTS, turns)]


def _homes(kinematics: Kinematics, pose: Array, seeds: Array) -> list[Array]:
    """Different joints that reach a pose, best first: with the elbow up, and the joints near their middles."""
    middle, found = kinematics.joint_limits.mean(1), {}
    for seed, target in product(seeds, (pose, pose @ HALF_TURN) if len(seeds) > 1 else (pose,)):
        joints = kinematics.solve(target, seed)
        for _ in range(0 if np.isnan(joints[0]) or len(seeds) == 1 else STRAIGHTENING_PASSES):
            eased = kinematics.solve(target, joints + STRAIGHTENING * (middle - joints), like=joints)
            joints = joints if np.isnan(eased[0]) else eased
        if not np.isnan(joints[0]):
            height = kinematics.nominal.links(joints)[:, 2, 3].mean()
            found[round(float(((joints - middle) ** 2).sum() - ELBOW_UP * height), 1)] = joints.round(7)
    return [found[cost] for cost in sorted(found)]
