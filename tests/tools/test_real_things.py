from benchmarks import soft
from support.scenes import BLUE, block, cell_with, mark_top


def test_a_soft_block_is_set_down_and_left_there():
    assert soft.run_episode(1, "field").failure is None


def test_a_flat_box_is_stood_on_its_side_only_if_that_is_allowed():
    with cell_with(block("box", 0.5, 0.1, (0.05, 0.075, 0.018), mass=0.15)) as (cell, sim):
        box = mark_top(cell, sim, "box").id
        refusal = cell.call("grasp", point=box)
        assert (refusal.status, refusal.code) == ("refused", "too_wide")
        assert "neighbours" not in refusal.message
        assert cell.grasp(box, tip=True).tipped
        assert abs(sim.data.body("box").xmat[8]) < 0.2
        assert sim.data.body("box").xpos[2] > 0.08


def test_opening_fingers_keep_clear_of_what_stands_near():
    with cell_with(block("post", 0.5, 0.155, (0.03, 0.01, 0.06), rgba=BLUE)) as (cell, sim):
        cell.gripper(width=0)
        cell.move_to(position=(0.5, 0.08, 0.1), jaw=(0, 1, 0))
        before = sim.data.body("post").xpos.copy()
        assert cell.call("gripper", width=0.085).code == "collision"
        assert abs(sim.data.body("post").xpos - before).max() < 1e-4
