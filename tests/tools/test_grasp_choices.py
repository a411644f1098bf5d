"""Gripping at the mark, and running a previewed grasp."""

import numpy as np
import pytest

from bridge.sim_backend.scenes.mjcf import body, geom
from support.scenes import BLUE, block, cell_with, mark, mark_top


def where_it_grips(held, sim, name):
    """The tool point in the body's frame."""
    body = sim.data.body(name)
    return (held.observation.robot.position - body.xpos) @ body.xmat.reshape(3, 3)


def test_at_mark_grips_a_bar_by_its_end():
    with cell_with(block("bar", 0.5, 0, (0.012, 0.13, 0.012), mass=0.03), sensors="realistic") as (cell, sim):
        end = mark(cell, (0.5, 0.11, 0.024))
        assert abs(cell.grasp(end.id, preview=True).grasps[0].position[1]) < 0.05
        assert where_it_grips(cell.grasp(end.id, at_mark=True), sim, "bar")[1] == pytest.approx(0.11, abs=0.006)


def test_at_mark_refuses_a_place_that_is_too_wide_although_another_would_do():
    head, handle = geom("box", (0.06, 0.06, 0.015), rgba=BLUE), geom("box", (0.01, 0.05, 0.015), (0, 0.1, 0), rgba=BLUE)
    with cell_with(body("bat", [head, handle], (0.5, 0, 0.015))) as (cell, _):
        middle = mark(cell, (0.5, 0, 0.03))
        assert cell.call("grasp", point=middle.id, at_mark=True, preview=True).code in ("too_wide", "no_grasp")
        assert cell.grasp(mark(cell, (0.5, 0.09, 0.03)).id, at_mark=True, preview=True).width < 0.03


def test_a_previewed_grasp_runs_by_its_id():
    with cell_with(block("bar", 0.5, 0, (0.02, 0.03, 0.02), mass=0.05), sensors="realistic") as (cell, sim):
        before = cell.observe().robot.joints
        preview = cell.grasp(mark_top(cell, sim, "bar").id, preview=True)
        assert [each.id for each in preview.grasps] == [f"{preview.id}-{rank}" for rank in (1, 2, 3, 4)]
        assert cell.observe().robot.joints == pytest.approx(before, abs=1e-4) and preview.overlay is not None
        best = preview.grasps[0]
        other = next(each for each in preview.grasps if abs(np.dot(each.jaw, best.jaw)) < 0.5)
        assert cell.call("grasp", point=other.id, at_mark=True).code == "bad_request"
        held = cell.grasp(other.id)
        assert abs(np.dot(held.observation.robot.jaw, other.jaw)) > 0.999
        assert held.observation.robot.position[:2] == pytest.approx(other.position[:2], abs=0.001)
        assert held.width == pytest.approx(other.width, abs=0.006)
        assert cell.call("grasp", point=best.id).code == "stale_evidence"


def test_a_previewed_grasp_is_checked_against_the_scene_as_it_is_now():
    with cell_with(block("cube", 0.5, 0), block("other", 0.5, 0.3, (0.025,) * 3, rgba=BLUE)) as (cell, sim):
        preview = cell.grasp(mark_top(cell, sim, "cube").id, jaw=(0, 1, 0), preview=True)
        sim.data.joint("other").qpos[1] = 0.048
        cell.wait(0.1)
        result = cell.call("grasp", point=preview.id)
        assert result.code == "collision" and not result.attempts
        sim.data.joint("cube").qpos[0] += 0.015
        cell.wait(0.1)
        assert cell.call("grasp", point=preview.id).code == "stale_evidence"
