from itertools import product

import mujoco
import numpy as np
import pytest
from scipy.spatial import KDTree

from benchmarks.laboratory import play
from bridge.sim_backend.model import FLANGE
from bridge.sim_backend.scenes.mjcf import body, element, geom, open_box
from bridge.steps.placing import _fits
from support.scenes import BLUE, RED, block, cell_with, mark, mark_top


def test_it_stacks_gently_within_three_millimetres():
    with cell_with(block("base", 0.55, -0.15, rgba=BLUE), block("cube", 0.45, 0.15, yaw=0.4)) as (cell, sim):
        base = mark_top(cell, sim, "base")
        cell.grasp(mark_top(cell, sim, "cube").id)
        forces = []
        sim.physics.on_step = lambda model, data: forces.append(sim.physics.force()[2])
        cell.place(base.id)
        assert sim.data.body("cube").xpos == pytest.approx((0.55, -0.15, 0.06), abs=0.003)
        assert max(forces) < 30


def test_a_sprung_pan_that_gives_way_is_a_surface_too():
    spring = element("joint", type="slide", axis=(0, 0, 1), stiffness=280, damping=20)
    pan = element(
        "body", spring, geom("box", (0.05, 0.05, 0.003), mass=0.3), name="pan", pos=(0.55, -0.15, 0.06), gravcomp=1
    )
    with cell_with(pan, block("cube", 0.45, 0.15)) as (cell, sim):
        cell.grasp(mark_top(cell, sim, "cube").id)
        assert cell.call("place", position=(0.55, -0.15, 0.063)).contact
        assert not cell.observe().robot.gripping
        assert sim.data.body("cube").xpos - sim.data.body("pan").xpos == pytest.approx((0, 0, 0.023), abs=0.003)


def test_an_object_that_ends_higher_than_it_seemed_to_is_lowered_until_it_lands():
    with cell_with(block("post", 0.45, 0.15, (0.02, 0.02, 0.05))) as (cell, sim):
        cell.grasp(mark_top(cell, sim, "post").id)
        post = sim.model.geom(sim.model.body("post").geomadr[0])
        # As if its lower 4 cm had been a neighbour in a heap.
        post.size[2], post.pos[2], post.sameframe = 0.03, 0.02, 0
        placed = cell.place(position=(0.5, -0.15, 0))
        assert placed.contact and placed.position == pytest.approx((0.5, -0.15, 0), abs=0.003)
        assert sim.data.geom(post.id).xpos == pytest.approx((0.5, -0.15, 0.03), abs=0.003)


def test_it_turns_a_thing_to_fit_its_container():
    slot = body("slot", open_box(0.075, 0.05, 0.025, rgba=BLUE), (0.5, -0.2, 0), free=False)
    with cell_with(slot, block("bar", 0.5, 0.15, (0.015, 0.06, 0.02))) as (cell, sim):
        cell.grasp(mark_top(cell, sim, "bar").id)
        cell.place(position=(0.5, -0.2, 0.1))
        assert sim.data.body("bar").xpos == pytest.approx((0.5, -0.2, 0.024), abs=0.003)


def test_a_round_thing_goes_where_its_box_would_not():
    around = [(0.5 + 0.046 * np.cos(a), -0.2 + 0.046 * np.sin(a), a) for a in np.arange(12) * np.pi / 6]
    ring = [block(f"{a}", x, y, (0.003, 0.012, 0.01), yaw=a, free=False, rgba=BLUE) for x, y, a in around]
    can = body("can", [geom("cylinder", (0.034, 0.04), (0, 0, 0.04), rgba=RED)], (0.5, 0.15, 0))
    with cell_with(can, *ring) as (cell, sim):
        cell.grasp(mark(cell, (0.5, 0.15, 0.08)).id)
        cell.place(position=(0.5, -0.2, 0))
        assert sim.data.body("can").xpos == pytest.approx((0.5, -0.2, 0), abs=0.003)


def test_a_tilted_hand_sets_the_thing_down_upright():
    with cell_with(block("post", 0.5, 0, (0.015, 0.015, 0.05))) as (cell, sim):
        cell.grasp(mark_top(cell, sim, "post").id)
        cell.move_to(position=(0.5, 0.1, 0.25), approach=(0.5, 0.3, -1))
        cell.place(position=(0.5, 0.2, 0))
        assert sim.data.body("post").xmat[8] > np.cos(np.radians(1))


def test_a_spot_without_room_is_refused_and_the_thing_stays_held():
    with cell_with(block("other", 0.5, -0.2, rgba=BLUE), block("cube", 0.5, 0.15)) as (cell, sim):
        cell.grasp(mark_top(cell, sim, "cube").id)
        result = cell.call("place", position=(0.5, -0.17, 0))
        assert (result.status, result.code) == ("refused", "collision")
        assert cell.observe().robot.gripping


def test_a_thing_that_falls_off_is_not_said_to_be_placed():
    peg = block("peg", 0.5, -0.2, (0.012, 0.012, 0.03), free=False, rgba=BLUE)
    with cell_with(peg, block("cube", 0.5, 0.15)) as (cell, sim):
        spot = mark(cell, (0.5, -0.2, 0.06))
        cell.grasp(mark_top(cell, sim, "cube").id)

        def blow(model, data):
            data.body("cube").xfrc_applied[0] = 1.0

        sim.physics.on_step = blow
        result = cell.call("place", point=spot.id)
        assert (result.status, result.code) == ("failed", "displaced")


@pytest.mark.parametrize("sensors", ["ideal", "realistic"])
@pytest.mark.parametrize(("nudge", "turn", "regrasps"), [(0.002, 0.15, 0), (0.011, 0, 1)])
def test_a_thing_may_settle_on_release_and_is_brought_back_if_it_leaves_the_spot(sensors, nudge, turn, regrasps):
    with cell_with(block("bar", 0.5, 0.15, (0.015, 0.05, 0.02)), sensors=sensors) as (cell, sim):
        cell.grasp(mark_top(cell, sim, "bar").id)
        nudged = []

        def knock(model, data):
            bar = data.joint("bar").qpos
            if not nudged and bar[2] < 0.021 and data.site(FLANGE).xpos[2] > 0.24:
                bar[0] += nudge
                mujoco.mju_quatIntegrate(bar[3:], np.array([0, 0, turn]), 1)
                nudged.append(True)

        sim.physics.on_step = knock
        result = cell.call("place", position=(0.5, -0.1, 0))
        assert nudged and (result.code, result.regrasps) == ("ok", regrasps)
        assert result.position[:2] == pytest.approx(sim.data.body("bar").xpos[:2], abs=0.003)
        assert result.position[:2] == pytest.approx((0.5, -0.1), abs=0.005)


@pytest.mark.parametrize("offset", [(0, 0.022), (0, -0.022), (0.022, 0), (-0.022, 0)])
def test_a_side_that_no_camera_saw_is_not_set_down_through_a_neighbour(offset):
    neighbour = block("neighbour", 0.5 + offset[0], -0.1 + offset[1], (0.01, 0.01, 0.015))
    with cell_with(block("cube", 0.5, 0.15), neighbour) as (cell, sim):
        cell.grasp(mark_top(cell, sim, "cube").id)
        result = cell.call("place", position=(0.5, -0.1, 0))
        assert (result.status, result.code) == ("refused", "collision") and "does not fit" in result.message


def test_a_low_stud_under_the_middle_of_an_unseen_base_is_part_of_the_support():
    corners = np.array(list(product((-0.02, 0.02), (-0.02, 0.02), (0.002, 0.042))))
    assert _fits(corners, KDTree([(0, 0, 0.005)])) and not _fits(corners, KDTree([(0, 0, 0.015)]))


@pytest.mark.parametrize("seed", [43457004, 43457005])
def test_specks_that_a_bar_left_on_its_cradle_do_not_turn_it_askew(seed):
    assert play("ideal", (seed, "torsion_centroid"))["failure"] is None
