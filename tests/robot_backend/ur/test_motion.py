from types import SimpleNamespace

import numpy as np
import pytest

from bridge.errors import DeviceFault
from bridge.geometry import rotation_about
from bridge.motion.follower import ForceGuard
from bridge.motion.trajectory import TICK, Trajectory
from bridge.robot_backend.ur.drift import DriftTracker
from bridge.robot_backend.ur.motion import LOOKAHEAD, MAX_CATCH_UP, Motion
from bridge.robot_backend.ur.wrench import Tare
from bridge.sim_backend.virtual_cell.drive import MAX_ACCELERATION, Drive

STEP = 0.002  # radians a tick
RAMP = Trajectory(np.outer(np.arange(400), np.full(6, STEP)))
SPEEDS = np.full(6, np.pi)
GUARD = ForceGuard(np.zeros(3), 30.0)


def sample(uptime, joints, scaling=1.0):
    return SimpleNamespace(uptime=uptime, joints=joints, commanded=joints, speed_scaling=scaling, at_rest=True)


def targets(gaps, scaling=1.0):
    """What is sent to an arm that follows perfectly, when its packages come these many ticks apart."""
    sent = [RAMP.joints[0]]
    motion = Motion.along(RAMP, GUARD, sample(0.0, sent[0]), SPEEDS)
    for uptime in np.cumsum(gaps) * TICK:
        sent.append(motion.step(sample(uptime, sent[-1], scaling), np.zeros(6)))
    return np.array(sent)


def test_on_time_the_targets_are_the_trajectory():
    np.testing.assert_allclose(targets([1] * 399), RAMP.joints, atol=1e-9)


def test_late_ticks_never_make_a_jump_and_the_motion_still_arrives():
    random = np.random.default_rng(0)
    sent = targets(np.where(random.random(3000) < 0.02, random.integers(2, 100, 3000), 1))
    assert np.diff(sent, axis=0).min() >= 0 and np.diff(sent, axis=0).max() <= MAX_CATCH_UP * STEP + 1e-9
    np.testing.assert_allclose(sent[-1], RAMP.joints[-1])


def test_after_a_stall_the_motion_picks_up_gently():
    assert np.diff(targets([1] * 50 + [100, 1])[-3:, 0]).max() < 0.25 * STEP


def on_the_virtual_drive(trajectory, guard, missed=0.0, delay=2, stiffness=0.0, wall=0.0):
    """Packages are `delay` cycles old, and some get no target. Beyond `wall` the first joint meets a spring, in N/rad.

    Returns the motion's end, and the first joint's speed and the true force in each cycle.
    """
    drive, random = Drive(trajectory.joints[0], SPEEDS), np.random.default_rng(0)
    motion, places = Motion.along(trajectory, guard, sample(0.0, drive.position), SPEEDS), [drive.position] * delay

    def force(joints):
        return stiffness * max(joints[0] - wall, 0.0)

    while motion.end is None:
        seen = sample((len(places) - delay + 1) * TICK, places[-delay])
        seen.at_rest = np.abs(drive.velocity).max() < 0.01
        if random.random() >= missed:
            drive.servo(motion.step(seen, -force(seen.joints) * np.eye(6)[0]), LOOKAHEAD)
        places.append(drive.step(1.0))
    return motion.end, np.diff(places, axis=0)[:, 0] / TICK, [force(place) for place in places]


def test_missed_cycles_neither_slow_the_arm_nor_shake_it():
    _, speeds, _ = on_the_virtual_drive(RAMP, GUARD, missed=0.13)
    cruising = speeds[80:380] / (STEP / TICK)
    assert cruising.mean() == pytest.approx(1, abs=0.005) and cruising.std() < 0.02 and cruising.max() < 1.03


@pytest.mark.parametrize("delay", [1, 3])
@pytest.mark.parametrize(("touch", "speed"), [(5, 0.015), (20, 0.04), (50, 0.05)])
def test_a_search_allows_for_the_links_delay_and_reports_the_true_peak(touch, speed, delay):
    """At half a metre from the base, against 20 N/mm."""
    search = Trajectory(np.outer(np.arange(600), np.eye(6)[0] * speed / 0.5 * TICK))
    guard = ForceGuard(np.zeros(3), touch + 30, np.eye(3)[0], touch)
    end, _, forces = on_the_virtual_drive(search, guard, 0.13, delay, stiffness=20_000 * 0.5, wall=0.01)
    assert end.ending == "contact" and touch <= forces[-1] <= max(forces) < 1.3 * touch + 2
    assert end.force == pytest.approx(max(forces), rel=0.05)


def test_a_contact_while_the_arm_is_still_catching_up_with_the_last_set_point_counts():
    search = Trajectory(np.outer(np.arange(100), np.eye(6)[0] * 0.1 * TICK))
    guard = ForceGuard(np.zeros(3), 40, np.eye(3)[0], 10)
    end, _, _ = on_the_virtual_drive(search, guard, stiffness=10_000, wall=search.joints[-1, 0] - 0.002)
    assert end.ending == "contact"


def test_ten_minutes_of_drift_are_taken_out_and_a_load_is_not():
    tracker, random, zero = DriftTracker(), np.random.default_rng(0), np.zeros((2, 3))
    for time in np.arange(0, 600, 0.02):
        pushing = 4 / 300 * time + (3.0 if time > 201 else 0.0)
        reading = random.normal(size=(2, 3)) * [[0.3], [0.01]] + [[0, 0, pushing], [0, 0, 0]]
        if (drift := tracker.drift(time, reading - zero)) is not None:
            zero += drift
    assert pushing - zero[0, 2] == pytest.approx(3.0, abs=0.3)


def test_the_speed_slider_slows_the_trajectory():
    np.testing.assert_allclose(targets([1] * 100, scaling=0.25)[-1], RAMP.joints[25], atol=1e-9)


def test_a_slider_at_zero_ends_the_motion():
    with pytest.raises(DeviceFault, match="speed slider"):
        targets([1] * 2000, scaling=0.0)


def test_an_arm_that_does_not_follow_ends_the_motion():
    motion = Motion.along(RAMP, GUARD, sample(0.0, RAMP.joints[0]), SPEEDS)
    with pytest.raises(DeviceFault, match="keep up"):
        for tick in range(400):
            motion.step(sample(tick * TICK, RAMP.joints[0]), np.zeros(6))


@pytest.mark.parametrize(("row", "value"), [(0, 0.1), (200, 100.0), (200, np.nan)])
def test_a_trajectory_with_a_jump_is_never_begun(row, value):
    joints = RAMP.joints.copy()
    joints[row, 2] = value
    with pytest.raises(DeviceFault, match="Nothing was sent"):
        Motion.along(Trajectory(joints), GUARD, sample(0.0, RAMP.joints[0]), SPEEDS)


def test_a_held_weight_keeps_pointing_down_while_the_offset_turns_with_the_tool():
    lever, wrench = np.array([0.0, 0.0, 0.2]), np.array([[1.0, 0, -9.81], [0, 0, 0]])
    tare = Tare.such_that(wrench, np.zeros((2, 3)), np.eye(3), 1.0, lever)
    turned = tare.apply(np.zeros((2, 3)), rotation_about((0, 1, 0), np.pi / 2))
    np.testing.assert_allclose(turned, [[0, 0, -10.81], np.cross((0.2, 0, 0), (0, 0, -9.81))], atol=1e-9)


def test_at_full_speed_two_late_targets_that_arrive_together_are_no_leap():
    fast = Trajectory(np.outer(np.arange(400), np.full(6, 3.0 * TICK)))
    sent = [fast.joints[0]]
    motion = Motion.along(fast, GUARD, sample(0.0, sent[0]), SPEEDS)
    for uptime in np.cumsum([1, 1, 4, 4, 4]) * TICK:
        sent.append(motion.step(sample(uptime, sent[-1]), np.zeros(6)))
    assert 0 < (sent[-1] - sent[-3]).max() < MAX_ACCELERATION * (LOOKAHEAD / 2) ** 2
