from support.scenes import block, cell_with, mark_top


def test_an_object_below_the_workspace_is_refused_for_that_and_not_for_its_neighbours():
    config = {"workspace": {"low": (-0.6, -0.9, 0.1)}}
    with cell_with(block("cube", 0.5, 0.1, (0.02, 0.02, 0.02)), config=config) as (cell, sim):
        refusal = cell.call("grasp", point=mark_top(cell, sim, "cube").id)
    assert refusal.code == "out_of_bounds"
    assert "leave the workspace" in refusal.message and "neighbours" not in refusal.message
