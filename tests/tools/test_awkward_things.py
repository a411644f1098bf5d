"""Long, light and misleading things."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.household import KINDS, write_thing
from bridge.grasping.attached import AttachedObject
from bridge.grasping.load import first_force, force_after_slip
from bridge.perception.cloud import Cloud
from bridge.perception.segmentation import Part
from bridge.sim_backend import truth
from bridge.sim_backend.scenes.mjcf import body, geom
from bridge.sim_backend.scenes.scanned.files import find_sources
from bridge.sim_backend.scenes.scanned.objects import load_object
from support.scenes import BLUE, RED, cell_with, mark


def slab(length, width, height):
    points = np.mgrid[-length / 2 : length / 2 : 0.002, -width / 2 : width / 2 : 0.002, height : height + 1].reshape(
        3, -1
    )
    return Part(Cloud(points.T, np.zeros_like(points.T), np.full(points.shape[1], 0.002)), 0.0)


@pytest.mark.parametrize(
    ("size", "overlap", "force"),
    [((0.1, 0.012, 0.006), 0.005, 30), ((0.12, 0.07, 0.01), 0.008, 80), ((0.012, 0.012, 0.08), 0.012, 80)],
)
def test_only_a_small_low_thing_is_first_gripped_gently(size, overlap, force):
    assert first_force(slab(*size), overlap) == force


@pytest.mark.parametrize(("length", "mass", "force"), [(0.04, 0.02, 30), (0.04, 0.4, 160), (0.25, 0.0, 160)])
def test_after_a_slip_only_a_small_light_thing_is_gripped_more_gently(length, mass, force):
    held = AttachedObject.taken(slab(length, 0.03, 0.02).cloud, 0.0, np.eye(4), 0.03, 80.0)
    assert force_after_slip(replace(held, mass=mass)) == force


def test_a_foot_that_passed_for_a_support_is_set_down_gently():
    foot = geom("box", (0.07, 0.07, 0.02), (0, 0, 0.02), rgba=BLUE, mass=0.2)
    post = geom("box", (0.015, 0.015, 0.05), (0, 0, 0.09), rgba=RED, mass=0.1)
    with cell_with(body("stand", [foot, post], (0.5, 0.15, 0))) as (cell, sim):
        held = cell.grasp(mark(cell, (0.5, 0.15, 0.14)).id)
        assert held.in_hand.size[2] == pytest.approx(0.14, abs=0.008)
        forces = []
        sim.physics.on_step = lambda model, data: forces.append(sim.physics.force()[2])
        cell.place(position=(0.5, -0.2, 0))
        assert max(forces) < 30


def test_a_ball_that_is_rolling_off_is_not_said_to_be_placed():
    with cell_with(body("ball", [geom("sphere", (0.03,), rgba=RED, mass=0.1)], (0.5, 0.15, 0.03))) as (cell, sim):
        cell.grasp(mark(cell, (0.5, 0.15, 0.06)).id)
        rolling = []

        def roll(model, data):
            if cell.transport.activity.phase == "withdraw" and truth.ROBOT not in truth.touching(model, data, "ball"):
                if not rolling:
                    data.joint("ball").qpos[0] += 0.003
                rolling.append(True)
            if rolling:
                data.joint("ball").qpos[0] += 0.012 * model.opt.timestep

        sim.physics.on_step = roll
        result = cell.call("place", position=(0.5, -0.2, 0))
        assert (result.code, "still rolling" in result.message) == ("displaced", True)


def test_generated_household_things_load_with_their_paint_and_mass(tmp_path):
    for seed in (0, 5, 12):
        write_thing(tmp_path, len(KINDS) + seed)
    items = [load_object(source) for source in find_sources(tmp_path)]
    assert [item.name.rstrip("0123456789") for item in items] == ["carton", "plate", "screwdriver"]
    assert all(item.looks[0].texture and 0.02 < item.stated_mass < 1.2 for item in items)
