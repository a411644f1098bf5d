"""On the way to a grip, and between one grip and the next."""

import numpy as np
import pytest

from benchmarks.chores import run_trial
from bridge.errors import CannotDo
from bridge.geometry import UP
from bridge.sim_backend.model import FLANGE
from bridge.steps.regrasping import Placer
from support.scenes import BLUE, block, cell_with, mark_top


@pytest.fixture
def resting(monkeypatch):
    """`place` only sets the object down for a new grip, as `pour` does."""
    why = CannotDo("collision", "Another grip is needed.")
    monkeypatch.setattr(Placer, "place", lambda placer, spot, stance: placer.rest([UP], [], why))


def test_narrow_fingers_open_on_the_way_to_a_close_look():
    with cell_with(block("tile", 0.5, 0.1, (0.02, 0.02, 0.005)), sensors="field") as (cell, sim):
        cell.call("gripper", width=0.01)
        point, samples = mark_top(cell, sim, "tile").id, []
        sim.physics.on_step = lambda _, data: samples.append((data.site(FLANGE).xpos[2], sim.gripper.state().width))
        assert cell.grasp(point).holding == "yes"
        heights, widths = np.transpose(samples)
        assert widths[np.argmax(heights < 0.3)] > 0.04  # the look is from lower than that


def test_an_object_that_settles_beside_its_resting_place_is_found_there(resting):
    with cell_with(block("cube", 0.5, 0.15, (0.022, 0.022, 0.025))) as (cell, sim):
        cell.grasp(mark_top(cell, sim, "cube").id)
        nudged = []

        def knock(model, data):
            cube = data.joint("cube").qpos
            if not nudged and cube[2] < 0.026 and np.linalg.norm(data.site(FLANGE).xpos - cube[:3]) > 0.21:
                cube[1] += 0.012
                nudged.append(True)

        sim.physics.on_step = knock
        result = cell.call("place", position=(0.5, -0.1, 0))
        assert nudged and result.code == "ok", result.message
        assert result.position[:2] == pytest.approx(sim.data.body("cube").xpos[:2], abs=0.003)


def test_an_object_rests_beside_where_it_was_picked_if_that_place_is_taken(resting):
    with cell_with(block("cube", 0.5, 0.15), block("other", 0.5, -0.2, (0.01, 0.01, 0.015), rgba=BLUE)) as (cell, sim):
        cell.grasp(mark_top(cell, sim, "cube").id)
        cell.move_to(position=(0.5, 0, 0.25))
        sim.data.joint("other").qpos[:2] = 0.5, 0.172
        sim.clock.sleep(0.1)
        cell.observe()
        result = cell.call("place", position=(0.5, -0.1, 0))
        assert result.code == "ok", result.message
        assert 0.04 < np.linalg.norm(sim.data.body("cube").xpos[:2] - (0.5, 0.15)) < 0.08
        assert sim.data.body("other").xpos[:2] == pytest.approx((0.5, 0.172), abs=0.001)


def test_a_grasp_past_a_singularity_is_refused_with_advice_that_grasp_can_take():
    refusal = run_trial("dose", 34873233, "field")[0].result
    assert refusal.code == "unreachable" and "shoulder singularity" in refusal.message
    assert "another approach" in refusal.message and "path=" not in refusal.message
