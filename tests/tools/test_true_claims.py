"""`grasp` and `place` say ok only of the whole marked object, clear of the table or at its spot."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from bridge.grasping.in_hand import _without_roll
from bridge.sim_backend import truth
from bridge.sim_backend.scenes.mjcf import body, geom
from support.scenes import BLUE, RED, block, cell_with, mark

FIRM = {"priority": 2, "solref": (0.004, 1), "friction": 0.7}


def test_a_blade_that_depth_misses_counts_for_the_middle():
    handle = geom("box", (0.011, 0.045, 0.01), (0, 0, 0.01), rgba=RED, mass=0.05)
    blade = geom("box", (0.002, 0.05, 0.001), (0, 0.095, 0.001), rgba=BLUE, mass=0.002)
    with cell_with(body("awl", [handle, blade], (0.5, 0.1, 0), yaw=1.2), sensors="field") as (cell, sim):
        held = cell.grasp(mark(cell, (0.5, 0.1, 0.02)).id)
        assert max(held.in_hand.size) == pytest.approx(0.19, abs=0.012)
        cell.place(position=(0.5, -0.2, 0))
        assert truth.middle_of(sim.model, sim.data, "awl")[:2] == pytest.approx((0.5, -0.2), abs=0.008)


def test_a_bottle_that_is_marked_on_its_cap_ends_clear_of_the_table():
    cap = geom("box", (0.02, 0.015, 0.025), (0, 0.125, 0.025), rgba=RED, mass=0.01, **FIRM)
    rest = geom("box", (0.025, 0.11, 0.025), (0, 0, 0.025), rgba=BLUE, mass=0.9, **FIRM)
    with cell_with(body("bottle", [cap, rest], (0.5, 0, 0))) as (cell, sim):
        held = cell.grasp(mark(cell, (0.5, 0.125, 0.05)).id)
        assert truth.touching(sim.model, sim.data, "bottle") == {truth.ROBOT}
        assert held.signals.mass == pytest.approx(0.91, abs=0.05)


def test_a_marked_thing_that_tumbles_off_is_not_held_because_its_neighbour_is():
    def tumble(model, data):
        if data.body("bar").xpos[2] > 0.03 and data.body("tip").xpos[0] < 0.55:
            data.joint("tip").qpos[:3] = (0.6, 0.06, 0.015)

    bar, tip = block("bar", 0.5, 0, (0.015, 0.06, 0.015)), block("tip", 0.5, 0.075, (0.015,) * 3)
    with cell_with(bar, tip, on_step=tumble) as (cell, sim):
        result = cell.call("grasp", point=mark(cell, (0.5, 0.078, 0.03)).id)
        assert (result.status == "ok") == (truth.ROBOT in truth.touching(sim.model, sim.data, "tip"))
        assert truth.ROBOT not in truth.touching(sim.model, sim.data, "bar")


@pytest.mark.parametrize(("size", "kept"), [((0.14, 0.018, 0.012), 0.0), ((0.14, 0.1, 0.012), 0.3)])
def test_a_rod_is_never_taken_to_have_rolled(size, kept):
    points = np.mgrid[-0.5:0.5:20j, -0.5:0.5:5j, -0.5:0.5:3j].reshape(3, -1).T * size
    swing, roll = Rotation.from_rotvec((0, 0.2, 0)), Rotation.from_rotvec((0.3, 0, 0))
    expected = swing * Rotation.from_rotvec((kept, 0, 0))
    assert _without_roll((swing * roll).as_matrix(), points) == pytest.approx(expected.as_matrix(), abs=1e-6)
