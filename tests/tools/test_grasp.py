import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from benchmarks.pick_and_place import run_episode
from bridge.sim_backend import truth
from bridge.sim_backend.scenes.mjcf import body, geom
from support.scenes import BLUE, GREY, block, cell_with, mark, mark_top


@pytest.mark.parametrize(
    ("layout", "seed"),
    [
        ("alone", 3),
        ("alone", 4),
        ("alone", 8),
        ("clutter", 60),
        ("wall", 6),
        ("shelf", 25),
        ("shelf", 200043),
        ("shelf", 200022),
    ],
)
def test_generated_things_are_picked_and_placed(layout, seed):
    assert run_episode(layout, seed, "realistic").failure is None


def test_a_grip_that_goes_on_closing_is_put_back_and_taken_again():
    with cell_with(block("bar", 0.5, 0, (0.02, 0.05, 0.02), mass=0.1)) as (cell, sim):
        size, lifts = sim.model.geom_size[sim.model.body("bar").geomadr[0]], []

        def give_way(model, data):
            lifts.append(data.body("bar").xpos[2] > 0.022)
            if lifts[-1] and size[0] > 0.0175:
                size[0] -= 6e-6

        sim.physics.on_step = give_way
        held = cell.grasp(mark_top(cell, sim, "bar").id)
        assert (held.holding, held.attempts, np.count_nonzero(np.diff(lifts))) == ("yes", 2, 3)


@pytest.mark.parametrize("seed", [5, 15, 24])
def test_a_label_is_not_taken_for_the_object(seed):
    assert run_episode("alone", seed, "realistic", printed=True).failure is None


def test_a_flared_bowl_is_gripped_along_its_wall_and_stays_level():
    staves = [
        geom("box", (0.002, 0.011, 0.027), (0.05 * np.cos(a), 0.05 * np.sin(a), 0.027), quat=lean, rgba=BLUE)
        for a in np.arange(16) * np.pi / 8
        for lean in [Rotation.from_euler("ZY", (a, 0.4)).as_quat()[[3, 0, 1, 2]]]
    ]
    bowl = body("bowl", [geom("cylinder", (0.041, 0.002), (0, 0, 0.002), rgba=BLUE), *staves], (0.5, 0.15, 0))
    with cell_with(bowl, sensors="realistic") as (cell, sim):
        cell.grasp(mark(cell, (0.45, 0.15, 0.03)).id)
        assert sim.data.body("bowl").xmat[8] > np.cos(np.radians(6))
        cell.place(position=(0.5, -0.2, 0))
        assert sim.data.body("bowl").xpos[:2] == pytest.approx((0.5, -0.2), abs=0.005)


def test_a_heavy_slippery_thing_is_weighed_and_carried():
    slippery = {"mass": 1.5, "friction": 0.4, "priority": 2, "solref": (0.004, 1)}
    with cell_with(block("bar", 0.5, 0.1, (0.02, 0.04, 0.03), **slippery), sensors="realistic") as (cell, sim):
        held = cell.grasp(mark_top(cell, sim, "bar").id)
        assert (held.signals.weight, held.signals.depth) == ("yes", "yes")
        assert held.signals.mass == pytest.approx(1.5, abs=0.05)
        assert held.width == pytest.approx(0.04, abs=0.001)
        assert cell.move_to(position=(0.4, -0.3, 0.3)).position_error < 5e-4


@pytest.mark.parametrize(("half", "yaw"), [((0.06, 0.08, 0.03), 0.5), ((0.05, 0.05, 0.025), 0.0)])
def test_too_wide_is_refused_with_the_width(half, yaw):
    with cell_with(block("crate", 0.5, 0, half, yaw=yaw)) as (cell, sim):
        result = cell.call("grasp", point=mark_top(cell, sim, "crate").id)
        assert (result.status, result.code, sim.clock.now()) == ("refused", "too_wide", 0)
        assert result.width == pytest.approx(2 * half[0], abs=0.005)


def test_the_bare_table_is_no_object():
    with cell_with() as (cell, _):
        result = cell.call("grasp", point=mark(cell, (0.5, 0, 0)).id)
        assert (result.status, result.code, result.holding) == ("refused", "no_object", "no")


def test_a_thing_fixed_to_the_table_is_never_said_to_be_held():
    with cell_with(block("post", 0.5, 0, free=False)) as (cell, sim):
        result = cell.call("grasp", point=mark_top(cell, sim, "post").id)
        assert (result.status, result.holding) == ("failed", "no")
        assert cell.move_to(delta=(0, 0, 0.1)).status == "ok"


def test_a_thing_that_vanishes_is_never_said_to_be_held():
    def snatch(model, data):
        if data.time > 0.3:
            data.joint("cube").qpos[:3] = (0.8, 0.6, 0.02)

    with cell_with(block("cube", 0.5, 0), on_step=snatch) as (cell, sim):
        result = cell.call("grasp", point=mark_top(cell, sim, "cube").id)
        assert (result.status, result.holding) == ("failed", "no")


def test_a_collision_on_the_way_is_reported_and_not_tried_again():
    glass = block("glass", 0.5, 0, (0.2, 0.2, 0.01), z=0.2, free=False, group=3)
    with cell_with(glass, block("cube", 0.5, 0), config={"limits": {"speed": 0.25}}) as (cell, sim):
        cube = mark_top(cell, sim, "cube").id
        assert cell.call("grasp", point=cube, approach=(0, 0, -1), jaw=(0, 0, 1)).code == "bad_request"
        result = cell.call("grasp", point=cube)
        assert (result.status, result.code, result.attempts) == ("failed", "contact", 1)


@pytest.mark.parametrize("lower", [{"rgba": BLUE}, {"half": (0.035, 0.035, 0.02)}])
def test_the_top_of_a_stack_comes_alone(lower):
    with cell_with(block("lower", 0.5, 0, **lower), block("upper", 0.5, 0, z=0.04)) as (cell, sim):
        cell.grasp(mark_top(cell, sim, "upper").id)
        assert sim.data.body("lower").xpos == pytest.approx((0.5, 0, 0.02), abs=0.001)
        assert truth.touching(sim.model, sim.data, "upper") == {truth.ROBOT}


def test_the_callers_directions_are_used():
    with cell_with(block("post", 0.55, 0, (0.02, 0.02, 0.07), mass=0.2, rgba=GREY)) as (cell, sim):
        robot = cell.grasp(mark_top(cell, sim, "post").id, approach=(1, 0, 0), jaw=(0, 1, 0)).observation.robot
        assert robot.approach == pytest.approx((1, 0, 0), abs=0.01)
        cell.place(position=(0.6, 0.2, 0))
        assert sim.data.body("post").xpos == pytest.approx((0.6, 0.2, 0.07), abs=0.003)


@pytest.mark.parametrize(("shift", "code"), [((0.2, 0, 0), "dropped"), ((0, 0, -0.015), "slipped")])
def test_a_drop_or_a_slip_is_reported_by_its_move(shift, code):
    with cell_with(block("post", 0.5, 0, (0.02, 0.02, 0.04), mass=0.1), sensors="realistic") as (cell, sim):
        cell.grasp(mark_top(cell, sim, "post").id)
        cell.move_to(position=(0.5, 0.1, 0.2))
        when = sim.physics.ticks + 100

        def tug(model, data):
            if sim.physics.ticks == when:
                data.joint("post").qpos[:3] += shift

        sim.physics.on_step = tug
        result = cell.call("move_to", position=(0.5, -0.1, 0.2))
        assert (result.status, result.code) == ("failed", code)
        assert cell.call("place", position=(0.45, -0.25, 0)).code == ("ok" if code == "slipped" else "not_holding")


def test_a_pick_from_the_basic_tools():
    with cell_with(block("cube", 0.5, 0, mass=0.3), sensors="realistic") as (cell, sim):
        cell.move_to(point=mark_top(cell, sim, "cube").id, offset=(0, 0, -0.015))
        closed = cell.gripper(0)
        assert (closed.contact, closed.width) == (True, pytest.approx(0.04, abs=0.001))
        cell.move_to(delta=(0, 0, 0.1))
        cell.move_to(position=(0.45, 0.2, 0.05))
        assert cell.move_to(delta=(0, 0, -0.1), until_contact=5).contact
        cell.gripper(0.085)
        cell.move_to(delta=(0, 0, 0.1))
        assert np.linalg.norm(sim.data.body("cube").xpos - (0.45, 0.2, 0.02)) < 0.004


def test_an_object_is_set_on_the_ribs_beside_a_spot_that_lies_in_a_groove():
    ribs = [block(f"rib{y}", 0.5, y / 1000, (0.05, 0.003, 0.0025), 0.02, free=False) for y in (-175, -125)]
    rack = block("rack", 0.5, -0.15, (0.05, 0.06, 0.01), free=False, rgba=GREY)
    with cell_with(block("slab", 0.5, 0.15, (0.03, 0.035, 0.015), mass=0.1), rack, *ribs) as (cell, sim):
        cell.grasp(mark_top(cell, sim, "slab").id)
        cell.place(position=(0.5, -0.15, 0.02))
        assert sim.data.body("slab").xpos == pytest.approx((0.5, -0.15, 0.04), abs=0.003)
