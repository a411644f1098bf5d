import numpy as np
import pytest

import bridge
from benchmarks.chores import run_trial
from bridge.motion.kinematics import Kinematics
from bridge.sim_backend.scenes.mjcf import body, geom
from bridge.steps.inserting import Socket
from bridge.suites.manipulation import SUITE
from support.scenes import BLUE, block, cell_with, mark, mark_top


@pytest.mark.parametrize(
    ("name", "seed"), [("place", 1), ("push", 1), ("swing", 1), ("wipe", 2), ("pour", 1), ("insert", 2)]
)
def test_a_generated_chore_is_truly_done(name, seed):
    outcome, right = run_trial(name, seed, "field")
    assert (outcome.result.status, right) == ("ok", True), outcome


@pytest.mark.parametrize(
    ("name", "seed"),
    [
        pytest.param("push", 710061, id="no camera sees the back of what is pushed"),
        pytest.param("swing", 710065, id="a lid needs a second grip for its last degrees"),
        pytest.param("swing", 710083, id="the arm lags as a swing ends"),
        pytest.param("insert", 57324971, id="noise feigns a tilt of a rod that hangs plumb"),
        pytest.param("insert", 57324969, id="the nearest way to the socket takes the wrist into the table"),
        pytest.param("wipe", 710014, id="friction changes sides at a corner"),
    ],
)
def test_a_hard_chore_is_truly_done(name, seed):
    outcome, right = run_trial(name, seed, "field")
    assert (outcome.result.status, right) == ("ok", True), outcome


def test_what_cannot_be_done_gets_its_code_and_nothing_moves():
    with cell_with(block("cube", 0.5, 0.1)) as (cell, sim):
        cube, before = mark_top(cell, sim, "cube").id, sim.data.qpos.copy()
        for tool, arguments, code in [
            ("pour", {"point": cube}, "not_holding"),
            ("place", {"position": (0.5, -0.1, 0), "up": (0, 0, 0)}, "bad_request"),
            ("push", {"point": "find-99-1", "to": (0.5, 0)}, "unknown_evidence"),
            ("swing", {"point": cube, "angle": 0}, "bad_request"),
            ("wipe", {"path": [(0.5, 0, 0), (0.5, 0, 0)]}, "bad_request"),
        ]:
            result = cell.call(tool, **arguments)
            assert (result.status, result.code) == ("refused", code), result.message
        assert sim.data.qpos == pytest.approx(before, abs=1e-4)


def test_a_fixed_handle_is_not_said_to_swing():
    knob = geom("cylinder", (0.01, 0.015), (-0.06, 0, 0.065), rgba=BLUE)
    chest = body("chest", [geom("box", (0.09, 0.09, 0.025), (0, 0, 0.025)), knob], (0.55, 0.1, 0), free=False)
    with cell_with(chest) as (cell, sim):
        forces = []
        sim.physics.on_step = lambda model, data: forces.append(np.linalg.norm(sim.physics.force()))
        result = cell.call("swing", point=mark(cell, (0.49, 0.1, 0.08)).id, angle=1.0)
        assert (result.status, result.code) == ("failed", "stuck"), result.message
        assert not result.observation.robot.gripping
        assert max(forces) < 60


def test_a_fixed_block_is_not_said_to_be_pushed():
    with cell_with(block("cube", 0.5, 0.1, free=False)) as (cell, sim):
        result = cell.call("push", point=mark_top(cell, sim, "cube").id, to=(0.5, -0.05))
        assert (result.status, result.code) == ("failed", "stuck"), result.message


def test_a_push_into_a_neighbour_is_refused():
    with cell_with(block("cube", 0.5, 0.1), block("other", 0.5, -0.02, rgba=BLUE)) as (cell, sim):
        result = cell.call("push", point=mark_top(cell, sim, "cube").id, to=(0.5, -0.15))
        assert (result.status, result.code) == ("refused", "collision")


@pytest.mark.parametrize("degrees", [144, -200])
def test_a_rotation_goes_the_way_that_it_says(degrees):
    with cell_with() as (cell, _):
        before = cell.observe().robot
        after = cell.move_to(rotate=(0, 0, np.radians(degrees))).observation.robot
        assert np.degrees(before.joints[5] - after.joints[5]) == pytest.approx(degrees, abs=0.5)
        assert after.position == pytest.approx(before.position, abs=0.001)


def test_a_move_passes_its_waypoint_and_finds_its_way_home():
    with cell_with() as (cell, sim):
        start, path, kinematics = cell.observe().robot, [], Kinematics.of(sim.config)
        cell.move_to(position=(0.5, 0.2, 0.1))
        sim.physics.on_step = lambda model, data: path.append(kinematics.pose(sim.physics.joints)[:3, 3])
        cell.move_to(position=(0.5, -0.2, 0.1), via=[(0.5, 0, 0.3)])
        assert np.linalg.norm(np.subtract(path, (0.5, 0, 0.3)), axis=1).min() < 0.04
        assert cell.move_to(home=True).observation.robot.joints == pytest.approx(start.joints, abs=0.001)


def test_a_door_meets_its_frame_gently():
    task, forces = SUITE.task("shut_door"), []
    instance = task.instance(0, "hidden")
    physics = instance.backend.physics
    with bridge.connect(instance.backend, quiet=True) as cell:
        physics.on_step = lambda model, data: forces.append(np.linalg.norm(physics.force()))
        task.reference(cell, instance.instruction)
    assert 30 < max(forces) < 60


def test_a_yaw_counts_the_turn_that_closing_pads_give():
    with cell_with(block("cube", 0.5, 0.1, yaw=np.radians(5))) as (cell, sim):
        cell.grasp(mark_top(cell, sim, "cube").id, approach=(0, 0, -1), jaw=(1, 0, 0))
        cell.place(position=(0.5, -0.1, 0), yaw=np.radians(30))
        axes = sim.data.body("cube").xmat
        assert np.degrees(np.arctan2(axes[3], axes[0])) == pytest.approx(35, abs=1)


def test_a_pose_that_has_no_room_is_refused_with_what_is_in_the_way():
    posts = [block(f"post {y}", 0.5, y, (0.08, 0.01, 0.04), free=False, rgba=BLUE) for y in (-0.16, -0.04)]
    posts += [block(f"end {x}", x, -0.1, (0.01, 0.05, 0.04), free=False, rgba=BLUE) for x in (0.44, 0.56)]
    with cell_with(block("cube", 0.5, 0.2), *posts) as (cell, sim):
        cell.grasp(mark_top(cell, sim, "cube").id)
        result = cell.call("place", position=(0.5, -0.1, 0), approach=(1, 0, -0.05))
        assert result.status != "ok" and "would hit" in result.message, result.message


def test_a_depth_is_not_overstated_by_noise():
    socket = Socket(np.eye(4), depth=0.02, rim=0.025)
    assert socket.entered(-0.003) == pytest.approx(0.02)
    assert socket.entered(0.003) == pytest.approx(0.017)
    assert socket.entered(-0.007) == pytest.approx(0.023)
    assert socket.entered(0.0, landing=0.018) == pytest.approx(0.018)


def test_a_plug_that_droops_is_in_as_far_as_is_said():
    outcome, right = run_trial("insert", 12, "field")
    assert (outcome.result.status, right) == ("ok", True), outcome
    assert outcome.result.depth == pytest.approx(0.0188, abs=0.002)


def test_a_spot_that_the_table_has_since_been_measured_above_is_still_free(monkeypatch):
    monkeypatch.setattr("bridge.tools.place.surface_below", lambda scene, position: position - (0, 0, 0.0015))
    with cell_with(block("cube", 0.5, 0.1)) as (cell, sim):
        cell.grasp(mark_top(cell, sim, "cube").id)
        cell.place(position=(0.5, -0.1, 0))
        assert sim.data.body("cube").xpos == pytest.approx((0.5, -0.1, 0.02), abs=0.003)
