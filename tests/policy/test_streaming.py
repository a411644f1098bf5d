"""Streamed policies, on an arm that is exactly where its set point is, and once in the simulation."""

import itertools
import threading

import numpy as np
import pyarrow.parquet as parquet
import pytest
from scipy.spatial import KDTree

import bridge
from bridge.config import Box
from bridge.export import write_lerobot
from bridge.motion.kinematics import Kinematics
from bridge.motion.streaming import ACCELERATION
from bridge.policy import StreamLimits, Twist, streaming_tool, teleop_tool
from bridge.ports import TICK, ArmState
from bridge.record import open_record, read_series
from bridge.replay import replay
from support.agents import paper_cell
from support.paper import streaming_paper
from support.runs import one_camera_sim

TCP = Kinematics().pose


def turning(speed=0.3, rate=20, count=10, joint=0, width=0.085):
    """A policy that turns one joint steadily, in rad/s."""

    def policy(seen, instruction):
        chunk = np.tile([*seen.robot.joints, width], (count, 1))
        chunk[:, joint] += speed * np.arange(1, count + 1) / rate
        return chunk

    return policy


def in_turn(*policies):
    left = iter(policies)
    return lambda seen, instruction: next(left, lambda *_: None)(seen, instruction)


def roll_out(policy, backend=None, rate=20, approver=None, **limits):
    """The result, and the joints at each tick, which must be smooth and end at rest."""
    backend = backend or streaming_paper()
    tool = streaming_tool("learned", "Turns.", policy, rate=rate, cameras=(), limits=StreamLimits(**limits))
    start = backend.arm.joints
    with bridge.connect(backend, tools=[tool], approver=approver) as cell:
        result = cell.call("learned")
    passed = np.array([start, start, *backend.arm.passed, backend.arm.joints])
    assert (
        np.abs(np.diff(passed, 2, axis=0)).max() / TICK**2 <= (2.02 if result.code == "contact" else 1.1) * ACCELERATION
    )
    return result, passed


def running_by_itself():
    """A cell whose clock moves between any two readings, as a real one does."""
    backend, readings = streaming_paper(), itertools.count()
    backend.clock.now = lambda: backend.clock.time + 1e-6 * next(readings)
    return backend


@pytest.mark.parametrize("rate", [10, 50])
def test_chunks_are_played_at_their_rate_with_no_rest_between_them(rate):
    asked = []
    result, passed = roll_out(turning(rate=rate), rate=rate, seconds=1.5, approver=lambda c: not asked.append(c.path))
    assert (result.status, result.late, len(asked)) == ("ok", 0, 1) and len(asked[0]) > 2
    assert result.steps == pytest.approx(1.5 * rate, rel=0.05) and "of its rate" not in result.message
    assert np.diff(passed[100:700, 0]) / TICK == pytest.approx(0.3, abs=0.05)


def test_fast_actions_keep_their_path_and_lose_their_speed():
    result, passed = roll_out(in_turn(turning(speed=3, count=3)))
    assert result.status == "ok" and passed[-1] - passed[0] == pytest.approx([0.45, 0, 0, 0, 0, 0], abs=1e-5)
    assert np.linalg.norm(np.diff(TCP(passed[::5])[:, :3, 3], axis=0), axis=1).max() / (5 * TICK) < 0.27
    assert "% of its rate" in result.message


def test_the_fingers_move_between_two_stretches_of_the_arm():
    def policy(seen, instruction):
        chunk = turning()(seen, instruction)
        chunk[:, -1] = [0.084, 0.09, 0.083] + [0.03] * 7
        return chunk

    backend, commands = streaming_paper(), []
    backend.gripper.command = lambda width, force, speed: commands.append((width, force, backend.arm.joints[0]))
    result, passed = roll_out(in_turn(policy), backend)
    assert result.status == "ok" and commands == [(0.03, 40, pytest.approx(passed[0, 0] + 0.06, abs=1e-5))]
    assert passed[-1, 0] - passed[0, 0] == pytest.approx(0.15, abs=1e-5)


@pytest.mark.parametrize(
    ("bad", "code", "words"),
    [
        (turning(speed=20), "policy_limit", "jump of 1 rad in shoulder_pan_joint"),
        (turning(width=1), "policy_limit", "a width of 1 m"),
        (turning(count=200), "policy_limit", "beyond 0.8 m"),
        (turning(speed=np.nan), "policy_error", "not finite"),
        (lambda *_: [0.1, 0, 0], "policy_error", "6 joint angles and a width"),
        (lambda *_: 1 / 0, "policy_error", "ZeroDivisionError"),
    ],
)
def test_a_wild_chunk_moves_nothing_or_brakes_the_arm(bad, code, words):
    result, passed = roll_out(bad)
    assert (result.status, result.code, np.ptp(passed, axis=0).max()) == ("refused", code, 0)
    result, passed = roll_out(in_turn(turning(), bad))
    assert (result.status, result.code, result.steps) == ("failed", code, 5) and words in result.message
    assert 0.075 < passed[-1, 0] - passed[0, 0] < 0.1


def test_a_late_chunk_leaves_the_arm_at_rest_on_the_last_action():
    over = threading.Event()
    result, passed = roll_out(in_turn(turning(), lambda *_: over.wait(120)), running_by_itself())
    over.set()
    assert (result.status, result.code, result.steps, result.late) == ("failed", "policy_late", 10, 1)
    assert passed[:, 0].max() - passed[0, 0] == pytest.approx(0.15, abs=1e-3)


def test_a_chunk_that_is_a_little_late_is_counted_and_goes_on_from_where_the_arm_waits():
    backend, calls, resting = running_by_itself(), [], threading.Event()
    sleep = backend.clock.sleep
    backend.clock.sleep = lambda seconds: (sleep(seconds), backend.clock.time > 0.7 and resting.set())

    def policy(seen, instruction):
        calls.append(seen.robot.joints[0])
        if len(calls) == 1:
            return turning()(seen, "")
        return second if len(calls) == 2 and resting.wait(120) else None

    second = np.tile([*backend.arm.joints, 0.085], (10, 1))
    second[:, 0] += 0.015 * np.arange(6, 16)
    result, passed = roll_out(policy, backend, late=500, seconds=600)
    assert result.status == "ok" and result.late >= 1 and "had to wait" in result.message
    assert passed[-1, 0] == pytest.approx(second[-1, 0], abs=1e-5) and np.diff(passed[:, 0]).min() > -1e-4


def test_at_full_speed_the_arm_brakes_short_of_a_keep_out_zone():
    backend = streaming_paper()
    zone = Box(name="door", centre=(0.4, 0.5, 0.5), size=(1, 0.2, 1))
    backend.config = backend.config.model_copy(update={"keep_out": (zone,)})
    result, passed = roll_out(turning(speed=2, count=12), backend, tool_speed=1, reach=2)
    assert (result.status, result.code) == ("failed", "out_of_bounds") and "'door'" in result.message
    assert 0.25 < TCP(passed)[:, 1, 3].max() < 0.37 and np.diff(passed[:, 0]).max() / TICK > 1.5


def test_the_guard_and_stop_end_a_stream():
    backend = streaming_paper()
    arm = backend.arm
    arm.state = lambda: ArmState(arm.joints, np.zeros(6), np.array([60.0 * (len(arm.passed) > 100), 0, 0, 0, 0, 0]))
    assert roll_out(turning(), backend)[0].code == "contact" and len(arm.passed) < 130
    stops = []
    tool = streaming_tool("learned", "Turns.", in_turn(turning(), lambda *_: stops.append(cell.stop())))
    with bridge.connect(streaming_paper(), tools=[tool]) as cell:
        assert cell.call("learned").code == "stopped"
    with paper_cell(tools=[tool]) as cell:
        assert cell.call("learned").code == "unsupported"


def test_a_twist_and_a_leader_arm_drive_the_stream():
    backend = streaming_paper()
    start = backend.arm.joints
    twists = iter([Twist((0, 0, -0.1))] * 4 + [Twist(width=0.02)])
    poses = iter([[*start + 1, 0.02]] + [[*start, 0.02]] * 12)
    tools = [teleop_tool("mouse", lambda: next(twists, None)), teleop_tool("leader", lambda: next(poses, None))]
    with bridge.connect(backend, tools=tools, tier="T0") as cell:
        robot = cell.call("mouse").observation.robot
        assert robot.position - TCP(start)[:3, 3] == pytest.approx([0, 0, -0.024], abs=1e-4)
        assert robot.gripper_width == 0.02 and "The leader is" in cell.call("leader").message
        assert cell.call("leader").observation.robot.joints == pytest.approx(start, abs=1e-4)


def test_exported_actions_repeat_the_motion_within_2_mm_and_that_run_replays(tmp_path):
    with bridge.connect(one_camera_sim(), record=tmp_path / "shown", metadata={"instruction": "Wave."}) as cell:
        cell.move_to(delta=(0.03, 0.06, -0.04), path="straight")
        cell.move_to(delta=(-0.04, 0, 0), rotate=(0, 0, 0.2))
    write_lerobot([tmp_path / "shown"], tmp_path / "set", width=32, include_failed=True)
    actions = parquet.read_table(tmp_path / "set/data/chunk-000/file-000.parquet")["action"].to_pylist()

    def tool():
        return streaming_tool("again", "Waves.", in_turn(lambda *_: actions), cameras=())

    with bridge.connect(one_camera_sim(), record=tmp_path / "again", tools=[tool()]) as cell:
        assert cell.call("again").status == "ok"
    paths = []
    for record in map(open_record, (tmp_path / "shown", tmp_path / "again")):
        points = TCP(np.vstack([read_series(record, call.outcome)["joints"] for call in record.calls]))[:, :3, 3]
        paths.append(np.linspace(points[:-1], points[1:], 20).reshape(-1, 3))
    assert max(KDTree(one).query(other)[0].max() for one, other in (paths, paths[::-1])) < 0.002
    assert replay(tmp_path / "again", tools=[tool()]).exact
