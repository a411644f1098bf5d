import numpy as np
import pytest

from bridge.core.call import Call
from bridge.gate.context import ToolContext
from bridge.perception.segmentation import segment
from bridge.sim_backend import Scene, SimBackend
from bridge.sim_backend.scenes.mjcf import body, document, open_box
from support.scenes import BLUE, RED, block


@pytest.fixture
def look_at():
    backends = []

    def start(*bodies):
        backends.append(SimBackend(Scene("test", document(bodies)), sensors="realistic"))
        context = ToolContext(backends[-1])
        context.begin(Call(1, "test-1", "test", "local", {}))
        return context, backends[-1]

    yield start
    for backend in backends:
        backend.close()


def world_of(context):
    context.scene.refresh()
    return context.scene.world


def near(points, position, radius=0.04):
    return int((np.linalg.norm(points - position, axis=1) < radius).sum())


def test_the_table_and_the_robot_are_left_out(look_at):
    assert len(world_of(look_at()[0]).cloud) < 10


def test_a_hidden_thing_is_remembered_and_a_moved_one_forgotten(look_at):
    context, sim = look_at(block("cube", 0.5, 0.1), block("screen", 0.5, -0.5, (0.07, 0.07, 0.05), rgba=BLUE))
    assert near(world_of(context).cloud.points, (0.5, 0.1, 0.02)) > 200
    sim.data.joint("screen").qpos[:3] = (0.5, 0.1, 0.11)
    context.scene.look()
    assert near(context.scene.world.cloud.points, (0.5, 0.1, 0.04), 0.012) > 20
    sim.data.joint("screen").qpos[:3], sim.data.joint("cube").qpos[:3] = (0.5, -0.5, 0.05), (0.5, -0.2, 0.02)
    context.scene.look()
    assert near(context.scene.world.cloud.points, (0.5, 0.1, 0.02)) == 0


def test_a_pole_is_taken_to_go_on_above_the_images(look_at):
    context, _ = look_at(block("pole", 0.7, 0.1, (0.015, 0.015, 0.45), free=False))
    assert world_of(context).cloud.points[:, 2].max() < 0.7
    assert near(world_of(context).obstacles().points, (0.7, 0.1, 0.85)) > 0


def test_a_thing_is_told_from_the_tray_of_its_own_colour(look_at):
    tray = body("tray", open_box(0.1, 0.08, 0.03, 0.01, rgba=RED), (0.5, 0, 0), free=False)
    context, _ = look_at(tray, block("cube", 0.5, 0, z=0.01))
    part = segment(world_of(context), np.array([0.5, 0, 0.05]), np.multiply(RED[:3], 200))
    assert part.floor == pytest.approx(0.01, abs=0.002)
    assert np.ptp(part.cloud.points[:, :2], axis=0) == pytest.approx(0.04, abs=0.012)
    assert part.centre_of_mass == pytest.approx((0.5, 0, 0.03), abs=0.004)


def test_a_shelf_seen_from_above_has_an_underside(look_at):
    context, _ = look_at(block("shelf", 0.55, 0, (0.1, 0.12, 0.01), z=0.18, free=False))
    assert near(world_of(context).cloud.points, (0.55, 0, 0.178), 0.012) == 0
    assert near(world_of(context).obstacles().points, (0.55, 0, 0.178), 0.012) > 0


def test_the_hidden_corner_of_a_door_goes_with_the_door(look_at):
    door = block("door", 0.5, 0, (0.1, 0.1, 0.003), rgba=BLUE)
    context, sim = look_at(door, block("screen", 0.5, -0.6, (0.05, 0.05, 0.004)))
    sim.data.joint("door").qpos[2] = 0.033
    assert near(world_of(context).cloud.points, (0.57, 0.07, 0.036), 0.01) > 10
    sim.data.joint("door").qpos[:3], sim.data.joint("screen").qpos[:3] = (0.5, 0.6, 0.03), (0.575, 0.07, 0.055)
    context.scene.look()
    assert near(context.scene.world.cloud.points, (0.57, 0.07, 0.036), 0.01) == 0


def test_what_no_camera_sees_is_unseen(look_at):
    context, _ = look_at(block("box", 0.5, 0, (0.05, 0.05, 0.05)))
    inside, top, above, behind_the_arm = (0.5, 0, 0.03), (0.5, 0, 0.1), (0.5, 0, 0.2), (-0.5, 0, 0.9)
    assert world_of(context).unseen(np.array([inside, top, above, behind_the_arm])).tolist() == [
        True,
        False,
        False,
        True,
    ]
