"""Nothing moves unchecked or unguarded."""

import re

import numpy as np
import pytest

import bridge
from bridge.contract import ActionResult, Code, Request, ToolSpec
from bridge.core.motions import Motion
from bridge.motion.straight import straight_path
from bridge.motion.timing import time_path
from bridge.record import open_record, read_series
from bridge.replay import replay
from bridge.toolkit import Tool
from support.agents import example
from support.runs import SIDEWAYS, Midway, in_background, one_camera_sim
from support.scenes import BLUE, block, cell_with, mark, mark_top

ALONG_Y = {"jaw": (0, 1, 0), "approach": (0, 0, -1)}


def peak_force(sim):
    forces = [0.0]
    sim.physics.on_step = lambda model, data: forces.append(np.linalg.norm(sim.physics.force()))
    return forces


def test_a_motion_that_nobody_checked_is_refused():
    def plunge(context, request):
        scene, below = context.scene, context.state.tcp_pose()
        below[2, 3] = 0.02
        path = straight_path(scene.kinematics, context.state.joints(), below)
        context.executor.follow(Motion(time_path(path, scene.kinematics, scene.config.limits)))
        return ActionResult()

    with cell_with(block("crate", 0.45, 0, (0.08, 0.08, 0.05))) as (_, sim):
        cell = bridge.connect(sim, tools=[Tool(ToolSpec("plunge", "T0", "acts", Request, ActionResult), plunge)])
        result = cell.call("plunge")
        assert (result.status, result.code, sim.clock.now()) == ("refused", Code.COLLISION, 0)
        assert type(result.code) is str


@pytest.mark.parametrize(
    ("bodies", "config", "code"),
    [
        (
            (),
            {"keep_out": [{"name": "person", "centre": (0.5, 0.15, 0.08), "size": (0.2, 0.2, 0.16)}]},
            "out_of_bounds",
        ),
        ((), {"fixtures": [{"name": "post", "centre": (0.5, 0.15, 0.08), "size": (0.2, 0.2, 0.16)}]}, "collision"),
        ((block("bottle", 0.5, 0.07, (0.02, 0.02, 0.08)),), {}, "collision"),
    ],
)
def test_the_fingers_do_not_open_into_what_is_known(bodies, config, code):
    with cell_with(*bodies, config=config) as (cell, sim):
        cell.gripper(0)
        cell.move_to(position=(0.5, 0.005, 0.14), **ALONG_Y)
        refused = cell.call("gripper", width=0.085)
        assert (refused.status, refused.code, sim.gripper.state().width) == (
            "refused",
            code,
            pytest.approx(0, abs=1e-3),
        )
        assert "finger" in refused.message


@pytest.mark.parametrize(("before", "y", "after"), [(0, -0.005, 0.085), (0.085, 0.055, 0)])
def test_the_guard_covers_the_fingers(before, y, after):
    with cell_with(block("glass", 0.5, 0.03, (0.01, 0.01, 0.04), free=False, group=3)) as (cell, sim):
        cell.gripper(before)
        cell.move_to(position=(0.5, y, 0.07), **ALONG_Y)
        forces = peak_force(sim)
        result = cell.call("gripper", width=after, force=235)
        assert (result.status, result.code, result.contact) == ("failed", "contact", True)
        assert max(forces) < 100 and forces[-1] < 20


def test_an_impact_is_reported_with_its_peak_and_not_left_pressing():
    with cell_with(block("glass", 0.5, 0, (0.2, 0.2, 0.01), z=0.2, free=False, group=3)) as (cell, sim):
        forces = peak_force(sim)
        result = cell.call("move_to", position=(0.5, 0, 0.08), path="straight")
        assert result.code == "contact" and forces[-1] < 30
        assert float(re.search(r"force of (\d+) N", result.message)[1]) > 0.8 * max(forces)


def test_a_twist_trips_the_guard():
    with cell_with(block("bar", 0.5, 0, (0.05, 0.01, 0.03), free=False)) as (cell, sim):
        cell.move_to(position=(0.5, 0, 0.05), **ALONG_Y)
        joints = np.array(cell.gripper(0, force=235).observation.robot.joints)
        result = cell.call("move_joints", joints=joints + np.eye(6)[5] * 0.5, speed=0.2)
        assert result.code == "contact" and "torque" in result.message
        assert np.linalg.norm(sim.physics.wrench()[3:]) < 8


def test_a_side_load_ends_a_search_for_contact():
    ramp = block("ramp", 0.53, 0.0, (0.01, 0.15, 0.03), yaw=0.15, free=False, friction=0.01, priority=2)
    with cell_with(ramp) as (cell, sim):
        cell.gripper(0)
        cell.move_to(position=(0.505, -0.05, 0.06), **ALONG_Y)
        forces = peak_force(sim)
        assert cell.move_to(delta=(0, 0.15, 0), until_contact=12).contact
        assert max(forces) < 20


def test_the_hand_is_slow_where_no_camera_has_seen():
    def fastest(blind):
        backend, speeds = example("backend.py:PaperCell")(), []
        frames, follow = backend.cameras.capture(["top"]), backend.arm.follow
        frames["top"].depth[:, :130] *= not blind  # as glass does to a real camera
        backend.cameras.capture = lambda names: frames
        with bridge.connect(backend) as cell:

            def spy(trajectory, *others):
                points = cell.transport._context.scene.kinematics.pose(trajectory.joints)[:, :3, 3]
                speeds.extend(np.linalg.norm(np.diff(points, axis=0), axis=1)[points[1:, 1] > 0.13] / 0.002)
                return follow(trajectory, *others)

            backend.arm.follow = spy
            cell.move_to(delta=(0, 0.35, -0.1), path="straight")
        return max(speeds)

    assert fastest(blind=True) < 0.26 < 0.7 < fastest(blind=False)


@pytest.mark.parametrize(("when", "drift"), [("plan", 4.5), ("plan", -8), ("land", 6)])
def test_drift_does_not_pass_for_a_landing(when, drift):
    with cell_with(block("card", 0.5, -0.15, (0.04, 0.025, 0.005), mass=0.03), sensors="realistic") as (cell, sim):
        cell.grasp(mark_top(cell, sim, "card").id)
        sensor, heights, begun = sim.arm._sensor, [], []
        error = sensor.error

        def drifting(tick):
            if cell.transport.activity.phase == when and not begun:
                begun.append(tick + 15 * (when == "land"))
            return error(tick) + np.eye(6)[2] * drift * bool(begun and tick >= begun[0])

        def watch(model, data):
            if cell.transport.activity.phase == "release":
                heights.append(data.body("card").xpos[2])

        sensor.error, sim.physics.on_step = drifting, watch
        cell.place(position=(0.5, 0.2, 0))
        assert begun and heights[0] < 0.0055


def test_a_handle_that_cannot_move_is_not_said_to_have():
    with cell_with(block("handle", 0.5, 0, (0.01, 0.05, 0.02), free=False, friction=0.2, priority=2)) as (cell, _):
        result = cell.call("slide", position=(0.5, 0, 0.04), delta=(0, 0.03, 0))
        assert (result.status, result.code) == ("failed", "slipped")


def test_a_block_is_not_pulled_from_under_a_plank():
    stack = (
        block("block", 0.5, 0.1, (0.02, 0.04, 0.02)),
        block("prop", 0.5, 0.24, rgba=(0.1, 0.7, 0.1, 1)),
        block("plank", 0.5, 0.19, (0.02, 0.07, 0.005), z=0.04, rgba=BLUE),
    )
    with cell_with(*stack, sensors="realistic") as (cell, _):
        result = cell.call("grasp", point=mark(cell, (0.5, 0.08, 0.04), "right").id)
        assert (result.status, result.code) == ("refused", "blocked") and "rests on" in result.message


def test_the_record_has_a_time_series_of_each_motion(tmp_path):
    with bridge.connect(one_camera_sim("empty"), record=tmp_path) as cell:
        moved = cell.move_to(**SIDEWAYS)
        cell.gripper(0.05)
        cell.observe()
    record = open_record(tmp_path)
    arm, fingers, nothing = (read_series(record, call.outcome) for call in record.calls)
    assert np.diff(arm["time"][:-1]) == pytest.approx(0.01) and arm["time"][-1] == moved.observation.time
    assert arm["joints"][-1] == pytest.approx(moved.observation.robot.joints, abs=1e-6)
    assert 0 < np.abs(arm["set_point"] - arm["joints"]).max() < 0.005
    assert fingers["width_command"] == pytest.approx(0.05) and (np.diff(fingers["width"]) < 1e-4).all()
    assert nothing is None


def test_others_may_observe_during_a_motion_and_cannot_mark_that():
    midway = Midway()
    with bridge.connect(one_camera_sim("empty", on_step=midway)) as cell:
        move = in_background(cell.move_to, **SIDEWAYS)
        assert midway.reached.wait(120)
        seen = cell.transport.call("observe", {}, client="other")
        midway.resume.set()
        assert (seen.status, seen.time, move.result(60).status) == ("ok", 0.1, "ok")
        assert cell.call("mark_point", observation=seen.id, camera="left", pixel=(320, 400)).code == "stale_evidence"


def test_a_stop_replays_however_often_it_is_polled(tmp_path):
    midway = Midway()
    sim = one_camera_sim("empty", on_step=midway)
    with bridge.connect(sim, record=tmp_path) as cell:
        midway.action = lambda: [cell.transport.activity.stop.is_set() for _ in range(7)] and cell.call("stop")
        assert cell.call("move_to", **SIDEWAYS).code == "stopped"
    assert replay(tmp_path).exact
