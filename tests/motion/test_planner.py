import numpy as np
import pytest

from bridge.config import CellConfig
from bridge.geometry import make_pose, rotation_about, shifted
from bridge.motion.collision import TRAVEL_MARGIN, CollisionChecker
from bridge.motion.goals import clear_goals
from bridge.motion.kinematics import Kinematics
from bridge.motion.planner import plan_free
from bridge.motion.robot import RobotVolume
from bridge.motion.shapes import Shape
from bridge.sim_backend.model import HOME

CONFIG, ARM = CellConfig(cameras={}), Kinematics()
ROBOT = RobotVolume(CONFIG, [0.04])
DOWN = ARM.pose(HOME)[:3, :3]


def joints_at(position):
    return ARM.solve(make_pose(DOWN, position), HOME)


def board(centre, half_size, rotation=None):
    return Shape("board", 0, make_pose(rotation, centre), np.array(half_size))


def least_gap(path, boards):
    """From the robot to points all over the boards."""
    grid = np.mgrid[-1:1:15j, -1:1:15j, -1:1:15j].reshape(3, -1).T
    points = np.vstack([(grid * each.half_size) @ each.pose[:3, :3].T + each.pose[:3, 3] for each in boards])
    return min(ROBOT.gaps(row, points, 0.1).min() for row in path[::4])


def test_a_detour_over_a_leaning_wall_keeps_the_margin_and_the_tool_pointing_down():
    start, goal = joints_at((0.5, -0.3, 0.08)), joints_at((0.5, 0.3, 0.08))
    wall = [board((0.6, 0, 0.1), (0.2, 0.005, 0.15), rotation_about((1, 0, 0), 0.3))]
    path = plan_free(CollisionChecker(CONFIG, ROBOT, np.empty((0, 3)), start, wall), start, [goal])
    assert path[[0, -1]] == pytest.approx(np.array([start, goal]))
    assert TRAVEL_MARGIN - 0.004 < least_gap(path, wall) < 0.1
    assert ARM.pose(path)[:, 2, 2].max() < -np.cos(np.radians(25))


def test_a_way_between_shelves_is_found_and_is_the_same_each_time():
    level = rotation_about((0, 1, 0), -np.pi / 2) @ DOWN
    start = joints_at((0.6, 0, 0.48))
    shelves = [board((0.72, 0, height), (0.15, 0.4, 0.01)) for height in (0.1, 0.4)]
    checker = CollisionChecker(CONFIG, ROBOT, np.empty((0, 3)), start, shelves)
    goal = clear_goals(checker, make_pose(level, (0.72, 0, 0.25)), start)[0]
    assert not checker.is_line_clear(np.array([start, goal]), 0.01)
    path = plan_free(checker, start, [goal])
    assert path[-1] == pytest.approx(goal) and least_gap(path, shelves) > 0.005
    assert np.array_equal(path, plan_free(checker, start, [goal]))


def test_a_step_shifts_the_tool_without_turning_it():
    (pose,), (jacobian,) = ARM.pose_and_jacobian(HOME[None])
    shift = np.array([0.01, -0.01, 0.01])
    (step,) = ARM.steps_for(HOME, jacobian, shift[None])
    assert ARM.pose(HOME + step) == pytest.approx(shifted(pose, shift), abs=0.001)
