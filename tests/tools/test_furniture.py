"""Things that are part of furniture, or stand in it."""

from pytest import approx

from bridge.sim_backend.scenes.mjcf import body, element, geom
from support.scenes import RED, cell_with

GREY = (0.5, 0.5, 0.52, 1)


def test_slide_takes_a_bar_on_two_posts_by_the_bar():
    runner = element("joint", name="drawer", type="slide", axis=(1, 0, 0), range=(0, 0.1), frictionloss=3)
    rods = [geom("box", (0.028, 0.004, 0.004), (-0.028, y, 0), rgba=RED) for y in (0.04, -0.04)]
    drawer = body("drawer", [runner, geom("box", (0.006, 0.044, 0.004), rgba=RED), *rods], (0.5, 0, 0.04), free=False)
    with cell_with(drawer) as (cell, sim):
        cell.slide(position=(0.5, 0, 0.044), delta=(0.01, 0, 0), jaw=(1, 0, 0))
        assert sim.data.joint("drawer").qpos[0] == approx(0.01, abs=0.002)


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
