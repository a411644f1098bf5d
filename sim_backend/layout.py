"""Where a cell has things for its arm: the home position, the work area, the cameras and the workspace."""

from dataclasses import dataclass
from itertools import cycle, product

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
STRAIGHTENING, STRAIGHTENING_PASSES = 0.3, 12  # a redundant arm's home is eased towards its joints' middles
ELBOW_UP, AGILE = 20.0, 10.0  # radians squared that a metre of the elbow's height, and singularity margin, are worth
TYPICAL_TCP, POSTURES = (0.55, 0.0, 0.3), 3  # shares of the reach at which so many postures are chosen
NEAREST_THING = 0.24  # so that a tray stands clear of the base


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
# In order of preference: as large as can be, then as near to the standard place.
AREAS = tuple(
    WorkArea(middle, scale)
    for scale in (1.0, 0.9, 0.8, 0.7, 0.6, 0.5)
    for middle in (0.5, 0.46, 0.55, 0.42, 0.6, 0.38, 0.65, 0.34, 0.7, 0.8, 0.9, 1.0)
    if middle - scale * HALF_SIZE[0] >= NEAREST_THING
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
    postures = list(seeds) if len(seeds) == 1 else _postures(checker, seeds)
    for area, posture in product(AREAS, postures):
        pose = make_pose(kinematics.pose(posture)[:3, :3].round(), area.place(HOME_TCP))
        home = kinematics.solve(pose, posture).round(7)
        if not np.isnan(home[0]) and checker.is_clear(home) and _works_in(area, checker, home):
            return Layout(home, area, wrist_camera, workspace)
    raise NoLayout


def _widened(corner: ArrayLike, scale: float) -> tuple[float, float, float]:
    return triple(np.round(np.multiply(corner, scale), 2))


def _works_in(area: WorkArea, checker: CollisionChecker, home: Array) -> bool:
    """Whether the arm can point down at the area's corners and edges, with the jaw along either side."""
    places = area.place([(MIDDLE + x * HALF_SIZE[0], y * HALF_SIZE[1]) for x, y in product((1, -1), (1, 0, -1))])
    turns = (DOWN, rotation_about(UP, np.pi / 2) @ DOWN)
    poses = (make_pose(turn, (*place, height)) for place, height, turn in product(places, HEIGHTS, turns))
    return all(any(map(checker.is_clear, solutions(checker.kinematics, pose, home))) for pose in poses)


def _postures(checker: CollisionChecker, seeds: Array) -> list[Array]:
    """The best few ways to point down: with the elbow up, far from singularities, and the joints near their middles."""
    kinematics = checker.kinematics
    pose = make_pose(DOWN, np.multiply(TYPICAL_TCP, kinematics.reach[1]))
    middle, found = kinematics.joint_limits.mean(1), {}
    for seed, target in zip(seeds, cycle((pose, pose @ HALF_TURN))):
        joints = kinematics.solve(target, seed)
        if np.isnan(joints[0]):
            continue
        for _ in range(STRAIGHTENING_PASSES):
            eased = kinematics.solve(target, joints + STRAIGHTENING * (middle - joints), like=joints)
            joints = joints if np.isnan(eased[0]) else eased
        if checker.is_clear(joints):
            elbow = kinematics.nominal.links(joints)[:-3, 2, 3].max()
            worth = ELBOW_UP * elbow + AGILE * kinematics.singularity_margins(joints).sum()
            found[round(float(((joints - middle) ** 2).sum() - worth), 1)] = joints
    return [found[cost] for cost in sorted(found)[:POSTURES]]
