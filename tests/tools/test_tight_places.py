import pytest

from bridge.sim_backend.scenes.mjcf import body, element, geom, open_box
from support.scenes import BLUE, GREY, block, cell_with, mark, mark_top


def test_an_object_falls_into_a_narrow_box_only_as_far_as_is_allowed():
    box = body("box", open_box(0.04, 0.04, 0.1, rgba=BLUE), (0.5, -0.15, 0), free=False)
    with cell_with(box, block("cube", 0.45, 0.15)) as (cell, sim):
        cell.grasp(mark_top(cell, sim, "cube").id)
        assert "`drop`" in cell.call("place", position=(0.5, -0.15, 0.03)).message
        assert "Allow a longer drop" in cell.call("place", position=(0.5, -0.15, 0.03), drop=0.01).message
        assert "Let go" in cell.place(position=(0.5, -0.15, 0.03), drop=0.15).message
        assert sim.data.body("cube").xpos == pytest.approx((0.5, -0.15, 0.025), abs=0.02)


def test_a_drawer_with_nothing_to_pinch_is_pushed_shut():
    rail = element("joint", name="rail", type="slide", axis=(0, 1, 0), range=(-0.04, 0), damping=20)
    drawer = element(
        "body", rail, geom("box", (0.1, 0.06, 0.04), rgba=GREY, mass=0.5), name="drawer", pos=(0.5, -0.15, 0.1)
    )
    with cell_with(drawer) as (cell, sim):
        shut = cell.slide(mark(cell, (0.5, -0.09, 0.1)).id, delta=(0, -0.06, 0), until_stop=True)
        assert shut.at_stop and sim.data.joint("rail").qpos[0] == pytest.approx(-0.04, abs=0.003)


def test_a_table_that_cameras_see_too_low_stays_where_it_is_filed():
    with cell_with(block("cube", 0.45, 0.15), config={"table": {"height": 0.01}, "table_cover": 0.01}) as (cell, _):
        assert "30 mm above the table" in mark(cell, (0.45, 0.15, 0.04)).message
