import numpy as np
import pytest

from bridge.motion.follower import Follower, ForceGuard
from bridge.motion.streaming import ACCELERATION, StreamFollower
from bridge.motion.trajectory import TICK, Trajectory

NOTHING = np.zeros(6)
GUARD = ForceGuard(np.zeros(3), 30.0, torque_limit=3.0, lever=0.15)


def test_a_wild_target_is_reached_within_the_limits_and_not_passed():
    follower = StreamFollower(np.zeros(2), GUARD, speed=1.0)
    follower.aim(np.array([1.0, -0.5]))
    follower.close()
    rows = [follower.set_point]
    while not follower.done:
        rows.append(follower.step(NOTHING, False))
    rows = np.array(rows)
    assert np.abs(np.diff(rows, axis=0)).max() <= TICK * 1.0001
    assert np.abs(np.diff(rows, 2, axis=0)).max() <= ACCELERATION * TICK**2 * 1.0001
    assert rows[:, 0].max() < 1 + 1e-4
    assert rows[:, 1] == pytest.approx(-rows[:, 0] / 2)


@pytest.mark.parametrize(
    ("wrench", "stop", "ending"), [([40, 0, 0, 0, 0, 0], False, "overload"), (NOTHING, True, "stopped")]
)
def test_a_stream_brakes_and_then_ignores_its_targets(wrench, stop, ending):
    follower = StreamFollower(np.zeros(1), GUARD, speed=1.0)
    follower.aim(np.array([2.0]))
    for _ in range(100):
        follower.step(NOTHING, False)
    before = follower.set_point[0]
    while not follower.done:
        follower.step(np.array(wrench, float), stop)
    assert follower.end.ending == ending
    assert follower.set_point[0] - before < 0.04


@pytest.mark.parametrize(
    ("wrench", "ending"),
    [([0, 0, 0, 0, 0, 4], "overload"), ([25, 0, 0, 0, 25 * 0.15, 0], "finished"), ([20, 0, 0, 0, 8, 0], "overload")],
)
def test_torque_trips_the_guard_unless_a_force_at_the_fingers_explains_it(wrench, ending):
    follower = Follower(Trajectory(np.linspace([0.0], [0.01], 100)), GUARD)
    while not follower.done:
        follower.step(np.array(wrench, float), False)
    assert follower.end.ending == ending
