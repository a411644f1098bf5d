"""Things that are part of furniture, or stand in it."""

from pytest import approx

import bridge
from bridge.sim_backend.scenes.mjcf import body, element, geom
from bridge.suites.manipulation import SUITE
from support.scenes import RED, cell_with

GREY = (0.5, 0.5, 0.52, 1)


def test_slide_takes_a_bar_on_two_posts_by_the_bar():
    runner = element("joint", name="drawer", type="slide", axis=(1, 0, 0), range=(0, 0.1), frictionloss=3)
    rods = [geom("box", (0.028, 0.004, 0.004), (-0.028, y, 0), rgba=RED) for y in (0.04, -0.04)]
    drawer = body("drawer", [runner, geom("box", (0.006, 0.044, 0.004), rgba=RED), *rods], (0.5, 0, 0.04), free=False)
    with cell_with(drawer) as (cell, sim):
        cell.slide(position=(0.5, 0, 0.044), delta=(0.01, 0, 0), jaw=(1, 0, 0))
        assert sim.data.joint("drawer").qpos[0] == approx(0.01, abs=0.002)


def test_a_handle_as_high_as_its_drawers_front_is_held_alone_and_the_drawer_shuts():
    sim = SUITE.task("stow_in_drawer").instance(seed=386146456, split="hidden").backend
    (travel,) = sim.model.jnt_qposadr[sim.model.body("blue drawer").jntadr]
    with bridge.connect(sim, quiet=True) as cell:
        cell.slide(position=(0.505, -0.173, 0.043), delta=(0.024, 0.118, 0))
        assert sim.data.qpos[travel] == approx(0.12, abs=0.002)
        assert cell.slide(position=(0.531, -0.047, 0.043), delta=(-0.027, -0.133, 0), until_stop=True).at_stop
        assert sim.data.qpos[travel] == approx(0, abs=0.002)


def test_a_frame_that_stops_a_finger_and_keeps_it_from_opening_is_no_end_stop():
    runner = element("joint", name="drawer", type="slide", axis=(0, 1, 0), range=(-0.14, 0), frictionloss=3)
    handle, front = geom("box", (0.01, 0.03, 0.016)), geom("box", (0.074, 0.004, 0.016), (0, -0.026, -0.005))
    sides = [geom("box", (0.004, 0.09, 0.02), (x, -0.12, 0)) for x in (-0.07, 0.07)]
    drawer = body("drawer", [runner, handle, front, *sides], (0.5, 0, 0.028), free=False)
    frame = body("frame", [geom("box", (0.09, 0.06, 0.004))], (0.5, -0.19, 0.056), free=False)
    with cell_with(drawer, frame, sensors="realistic") as (cell, sim):
        result = cell.call("slide", position=(0.5, 0, 0.044), delta=(0, -0.15, 0), jaw=(0, 1, 0), until_stop=True)
        assert sim.data.joint("drawer").qpos[0] > -0.1
        assert (result.code, result.at_stop) == ("blocked", False) and "no end stop" in result.message


def test_fingers_that_close_on_a_thing_on_a_shelf_hold_all_of_it_and_none_of_the_shelf():
    boards = [
        geom("box", (0.1, 0.2, 0.004), (0, 0, 0.04), rgba=GREY),
        geom("box", (0.004, 0.2, 0.06), (-0.1, 0, 0.06), rgba=GREY),
        geom("box", (0.1, 0.004, 0.06), (0, 0.2, 0.06), rgba=GREY),
    ]
    bar = geom("box", (0.05, 0.015, 0.03), (0, 0, 0.03), rgba=RED, mass=0.05)
    with cell_with(body("shelf", boards, (0.5, 0, 0), free=False), body("bar", [bar], (0.458, 0, 0.044))) as (cell, _):
        cell.move_to(position=(0.48, 0, 0.095))
        cell.gripper(0)
        assert sorted(2 * cell.transport._context.scene.attached.shape.half_size) == approx(
            [0.03, 0.06, 0.1], abs=0.015
        )
