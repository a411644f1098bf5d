"""What the fingers hold is never forgotten, so the next move keeps it clear of a wall."""

import numpy as np
import pytest

import bridge
from bridge.grasping.carried import underside
from bridge.perception.cloud import Cloud
from bridge.sim_backend.scenes.mjcf import body, geom
from support.scenes import BLUE, RED, block, cell_with, mark

ROD = block("rod", 0.5, 0.2, (0.015, 0.015, 0.09), mass=0.05)
WALL = block("wall", 0.5, 0, (0.1, 0.01, 0.06), mass=0.3, rgba=BLUE)
TOP, BEYOND = (0.5, 0.2, 0.18), (0.5, -0.2, 0.2)


def wall_stands(sim):
    return sim.data.body("wall").xpos == pytest.approx((0.5, 0, 0.06), abs=1e-3)


def stop_when(cell, sim, condition):
    def hook(model, data):
        if condition():
            sim.physics.on_step = None
            cell.call("stop")

    sim.physics.on_step = hook


@pytest.mark.parametrize("eased", [False, True])
def test_a_new_run_finds_what_is_in_the_fingers(eased):
    with cell_with(ROD, WALL, sensors="realistic") as (cell, sim):
        width = cell.grasp(mark(cell, TOP).id).width
        if eased:
            assert "may still hold" in cell.gripper(width + 0.0001).message
        with bridge.connect(sim) as second:
            assert second.observe().robot.gripping != eased
            second.call("move_to", position=BEYOND)
            assert wall_stands(sim)
            assert eased or second.place(position=(0.6, -0.25, 0)).position == pytest.approx((0.6, -0.25, 0), abs=0.006)


def test_eased_fingers_may_still_hold():
    with cell_with(ROD, WALL) as (cell, sim):
        cell.gripper(cell.grasp(mark(cell, TOP).id).width + 0.0002)
        refused = cell.call("move_to", position=BEYOND, path="straight")
        assert refused.code == "ok" or "held object" in refused.message
        assert wall_stands(sim)


@pytest.mark.parametrize("width", [0.0305, 0.0299])
def test_a_stop_while_closing(width):
    with cell_with(ROD, WALL) as (cell, sim):
        point = mark(cell, TOP).id
        stop_when(cell, sim, lambda: sim.gripper.state().width < width)
        assert cell.call("grasp", point=point).holding == "unknown"
        cell.call("move_to", position=BEYOND)
        assert wall_stands(sim) and sim.data.body("rod").xmat[8] > 0.99


def test_a_stop_while_releasing_keeps_the_object():
    with cell_with(ROD, WALL) as (cell, sim):
        cell.grasp(mark(cell, TOP).id)
        stop_when(cell, sim, lambda: cell.transport.activity.phase == "release")
        assert cell.call("place", position=(0.5, 0.25, 0)).code == "stopped"
        cell.call("move_to", position=BEYOND)
        assert wall_stands(sim) and sim.data.body("rod").xmat[8] > 0.99


def test_a_stop_while_turning():
    with cell_with(ROD, WALL) as (cell, sim):
        stop_when(cell, sim, lambda: cell.transport.activity.phase == "turn")
        assert cell.call("turn", position=TOP, angle=1.0).code == "stopped"
        cell.move_to(position=BEYOND)
        assert wall_stands(sim) and sim.data.body("rod").xpos[1] < -0.15


def test_the_whole_of_a_two_coloured_part_is_kept_clear():
    halves = [
        geom("box", (0.015, 0.015, 0.045), (0, 0, z), rgba=rgba, mass=0.03) for z, rgba in ((0.045, BLUE), (0.135, RED))
    ]
    with cell_with(body("rod", halves, (0.5, 0.2, 0)), WALL, sensors="realistic") as (cell, sim):
        cell.move_to(position=(0.5, 0.2, 0.165))
        assert cell.gripper(0).contact
        cell.move_to(position=BEYOND)
        assert wall_stands(sim) and sim.data.body("rod").xpos[1] < -0.15


def test_an_unseen_object_is_something():
    with cell_with(block("rod", 0.5, 0.2, (0.015, 0.015, 0.03), group=3)) as (cell, _):
        cell.move_to(position=(0.5, 0.2, 0.05))
        assert cell.gripper(0).observation.robot.gripping
        assert cell.call("press", position=(0.5, 0, 0.02)).code == "already_holding"


def test_a_soft_object_is_let_go():
    slab = {"kind": "box", "size": (0.05, 0.01, 0.015), "mass": 0.01, "rgba": RED}
    foam = geom("box", (0.05, 0.02, 0.0148), (0, -0.01, 0), mass=0, contype=0, conaffinity=0, rgba=RED)
    spring = '<joint type="slide" axis="0 1 0" range="-.04 0" stiffness="500" damping="5" armature=".05"/>'
    parts = [geom(pos=(0, -0.02, 0), **slab), foam, f"<body>{spring}{geom(pos=(0, 0.02, 0), **slab)}</body>"]
    with cell_with(body("sponge", parts, (0.5, -0.15, 0.015)), sensors="realistic") as (cell, sim):
        assert cell.grasp(mark(cell, (0.5, -0.15, 0.03)).id).width < 0.025
        cell.place(position=(0.5, 0.2, 0))
        assert sim.data.body("sponge").xpos == pytest.approx(np.array([0.5, 0.2, 0.015]), abs=0.004)


def test_a_loose_object_that_stood_still_is_gripped_again_where_it_stands():
    with cell_with(ROD) as (cell, sim):
        cell.move_to(position=(0.5, 0.2, 0.172), approach=(0, 0, -1), jaw=(1, 0, 0))
        cell.gripper(0.032)
        cell.call("move_to", delta=(0, 0, -0.012), until_contact=10)
        assert cell.place(position=(0.55, -0.2, 0)).position == pytest.approx((0.55, -0.2, 0), abs=0.002)
        assert sim.data.body("rod").xpos == pytest.approx((0.55, -0.2, 0.09), abs=0.002)


@pytest.mark.parametrize(("height", "jammed"), [(0.165, True), (0.2, False)])
def test_open_fingers_that_feel_their_way_sideways_may_jam_what_is_between_them(height, jammed):
    with cell_with(ROD) as (cell, _):
        cell.move_to(position=(0.5, 0.2, 0.22), approach=(0, 0, -1), jaw=(1, 0, 0))
        cell.gripper(0.036)
        cell.call("move_to", position=(0.5, 0.2, height), until_contact=10)
        assert cell.transport._context.scene.attached is None
        cell.call("move_to", delta=(0.02, 0, 0), until_contact=10)
        assert (cell.transport._context.scene.attached is not None) == jammed


@pytest.mark.parametrize("lowered", [False, True])
def test_fingers_that_open_in_the_air_say_that_the_object_fell(lowered):
    with cell_with(block("cube", 0.5, 0.2, (0.02, 0.02, 0.02))) as (cell, _):
        cell.grasp(mark(cell, (0.5, 0.2, 0.04)).id)
        if lowered:
            cell.move_to(delta=(0, 0, -0.1), until_contact=8)
        assert ("let go 70 mm up, and fell" in cell.gripper(0.085).message) != lowered


def test_a_lifted_object_that_reaches_below_its_guessed_base_is_taken_to_reach_the_table():
    points = np.random.default_rng(0).uniform((0.48, 0.18, 0.1), (0.52, 0.22, 0.16), (500, 3))
    cloud = Cloud(points, np.zeros_like(points), np.full(500, 0.002))
    assert underside(cloud, 0.13, [], deepest=0.07) == 0.07
    assert underside(cloud, 0.09, [], deepest=0.07) == 0.09


@pytest.mark.parametrize(("slid", "held"), [((0, 0.1, 0), True), ((0.2, 0, 0), False)])
def test_a_loose_object_that_has_moved_is_forgotten_only_if_it_has_left_the_fingers(slid, held):
    with cell_with(block("bar", 0.5, 0.15, (0.014, 0.06, 0.02))) as (cell, sim):
        cell.move_to(position=(0.5, 0.2, 0.1), approach=(0, 0, -1), jaw=(1, 0, 0))
        cell.move_to(position=(0.5, 0.2, 0.025), path="straight")
        cell.gripper(cell.gripper(0).width + 0.0015)
        scene = cell.transport._context.scene
        before = scene.attached
        sim.data.joint(sim.model.body("bar").jntadr[0]).qpos[:3] += slid
        cell.observe()
        cell.wait(0.1)
        assert before.loose and scene.attached is not before and (scene.attached is not None) == held


def test_an_object_that_is_let_go_on_a_support_which_it_hides_is_not_said_to_fall():
    pedestal = block("pedestal", 0.5, 0.2, (0.012, 0.012, 0.03), free=False, rgba=BLUE)
    with cell_with(pedestal, block("cube", 0.5, 0.2, z=0.06)) as (cell, _):
        cell.move_to(position=(0.5, 0.2, 0.16))
        cell.move_to(position=(0.5, 0.2, 0.09), path="straight")
        cell.gripper(0)
        assert "fell" not in cell.gripper(0.085).message


def test_an_object_that_falls_as_the_grip_is_eased_is_reported_as_dropped():
    with cell_with(block("cube", 0.5, 0.2, mass=0.03)) as (cell, sim):
        cell.grasp(mark(cell, (0.5, 0.2, 0.04)).id)
        command = sim.gripper.command

        def lose_it(*arguments):
            sim.data.qpos[sim.model.jnt_qposadr[sim.model.body("cube").jntadr[0]] :][:3] = (0.4, 0.35, 0.02)
            command(*arguments)

        sim.gripper.command = lose_it
        assert cell.call("place", position=(0.5, -0.1, 0)).code == "dropped"
