import numpy as np
import pytest

from bridge.config import Limits
from bridge.motion.collision import densify
from bridge.motion.follower import BRAKING, Follower, ForceGuard
from bridge.motion.kinematics import Kinematics
from bridge.motion.timing import SMOOTHING, time_path
from bridge.motion.trajectory import TICK
from bridge.sim_backend.model import HOME

LIMITS = Limits()
NO_FORCE = np.zeros(3)


def wrist_turn(angle):
    return time_path(
        densify([HOME, HOME + np.array([0, 0, 0, 0, 0, angle])], 0.002, Kinematics().levers), Kinematics(), LIMITS
    )


@pytest.mark.parametrize("seed", range(8))
def test_a_path_with_corners_keeps_within_the_limits(seed):
    waypoints = HOME + np.random.default_rng(seed).uniform(-0.8, 0.8, (4, 6))
    joints = time_path(
        densify(waypoints, 0.002, Kinematics().levers), Kinematics(), LIMITS, speed=1 / (1 + seed % 2)
    ).joints
    speeds = np.diff(joints, axis=0) / TICK * (1 + seed % 2)
    assert joints[[0, -1]] == pytest.approx(waypoints[[0, -1]])
    assert np.abs(speeds).max() <= LIMITS.joint_speed * 1.001
    assert np.abs(np.diff(speeds, axis=0)).max() / TICK <= LIMITS.joint_acceleration * 1.01
    assert np.abs(speeds[[0, -1]]).max() < 0.01
    tool = np.diff(Kinematics().pose(joints)[:, :3, 3], axis=0) / TICK * (1 + seed % 2)
    assert np.linalg.norm(tool, axis=1).max() <= LIMITS.tool_speed * 1.02


def test_one_joint_takes_the_closed_form_time_plus_the_smoothing():
    fastest = 3 / LIMITS.joint_speed + LIMITS.joint_speed / LIMITS.joint_acceleration
    assert wrist_turn(3).duration == pytest.approx(fastest + SMOOTHING, abs=0.01)


def test_a_stop_brakes_along_the_path():
    follower, angles = Follower(wrist_turn(3), ForceGuard(NO_FORCE, 30)), []
    while not follower.done:
        angles.append(follower.step(NO_FORCE, stop=len(angles) >= 250)[5])
    assert follower.end.ending == "stopped"
    assert (len(angles) - 250) * TICK == pytest.approx(np.pi / BRAKING, abs=0.01)
    assert np.abs(np.diff(angles, 2)).max() / TICK**2 <= BRAKING * 1.05


@pytest.mark.parametrize(
    ("force", "ending"), [((0, 0, 6), "contact"), ((0, 0, -6), "finished"), ((40, 0, 0), "overload")]
)
def test_the_guard_tells_the_sought_contact_from_an_overload(force, ending):
    bias = np.array([2.0, -1.0, 3.0])
    follower = Follower(wrist_turn(0.2), ForceGuard(bias, 30, np.array([0, 0, -1.0]), 5))
    while not follower.done:
        follower.step(bias + force, stop=False)
    assert follower.end.ending == ending
