from dataclasses import replace

import mujoco
import numpy as np
import pytest

from support.scenes import block, cell_with, mark

TOP = np.array([0.5, 0.1, 0.04])
CUBE = block("cube", 0.5, 0.1, (0.04, 0.04, 0.02))


def alter_depth(sim, change, cameras=("left", "right", "wrist")):
    capture = sim.cameras.capture
    sim.cameras.capture = lambda names: {
        name: replace(frame, depth=change(frame.depth)) if name in cameras else frame
        for name, frame in capture(names).items()
    }


def turn(sim, name, axis, degrees):
    """About an axis of base_link."""
    local = np.divide(axis, np.linalg.norm(axis)) @ sim.data.camera(name).xmat.reshape(3, 3)
    mujoco.mju_quatIntegrate(sim.model.camera(name).quat, local, np.radians(degrees))


def try_mark(cell, camera):
    seen = cell.observe()
    return cell.call("mark_point", observation=seen.id, camera=camera, pixel=seen.images[camera].project(TOP))


def test_field_cameras_are_corrected_and_say_how_well():
    with cell_with(CUBE, sensors="field", seed=3) as (cell, _):
        seen, inside = cell.observe(), []
        places = np.random.default_rng(0).uniform((0.35, -0.2, 0), (0.6, -0.02, 0), (20, 3))
        for camera, image in seen.images.items():
            marks = [cell.mark_point(seen.id, camera, image.project(place)) for place in places]
            assert abs(np.mean([found.position[2] for found in marks])) < 0.002
            assert max(found.uncertainty for found in marks) < 0.01
            inside += [abs(found.position[2]) < found.uncertainty for found in marks]
        assert np.mean(inside) > 0.9 and "left out" not in seen.message


def test_the_arm_tells_short_depth_from_a_high_table():
    with cell_with(CUBE, sensors="realistic") as (cell, sim):
        alter_depth(sim, lambda depth: depth * np.float32(0.99))
        assert mark(cell, TOP).position == pytest.approx(TOP, abs=0.003)
    with cell_with(CUBE, sensors="realistic", config={"table": {"height": -0.007}}) as (cell, _):
        assert mark(cell, TOP).position == pytest.approx(TOP, abs=0.003)
        assert "at table height" in mark(cell, (0.5, -0.1, 0)).message
        assert cell.call("move_to", position=(0.5, -0.1, 0.002), preview=True).status == "refused"


def test_a_turn_of_one_degree_is_noticed_and_so_is_its_undoing():
    with cell_with(CUBE, sensors="field", seed=2) as (cell, sim):
        cell.observe()
        for camera, axis in (("left", (0, 0, 1)), ("right", (1, 1, 0)), ("wrist", (0, 0, 1)), ("wrist", (1, 0, 0))):
            turn(sim, camera, axis, 1)
            refused = try_mark(cell, camera)
            assert refused.code == "stale_evidence" and "turned by about" in refused.message
            turn(sim, camera, axis, -1)
            assert try_mark(cell, camera).status == "ok"


def test_depth_that_tilts_the_table_is_not_taken_for_a_turn():
    across = np.linspace(-0.012, 0.012, 640, dtype=np.float32)
    with cell_with(CUBE, sensors="realistic") as (cell, sim):
        alter_depth(sim, lambda depth: depth * (1 + across), ("left", "right"))  # the arm's outline tells for these
        seen = cell.observe()
        assert "left out" not in seen.message
        for camera, image in seen.images.items():
            assert abs(cell.mark_point(seen.id, camera, image.project((0.4, -0.2, 0))).position[2]) < 0.002


@pytest.mark.parametrize("has_turned", [False, True])
def test_a_wrist_camera_that_only_the_table_spoke_against_is_used_again_once_the_table_lies_level(has_turned):
    warp = np.linspace(-0.025, 0.025, 640, dtype=np.float32)
    with cell_with(CUBE, sensors="realistic") as (cell, sim):
        cell.observe()
        if has_turned:
            turn(sim, "wrist", (1, 0, 0), 2)
        else:
            alter_depth(sim, lambda depth: depth * (1 + warp), ["wrist"])
        assert "wrist camera is left out" in cell.gripper(width=0.06).message  # a width for which it has no landmarks
        warp[:] = 0
        cell.gripper(width=0.04)
        assert try_mark(cell, "wrist").status == ("refused" if has_turned else "ok")


def test_an_error_that_was_not_there_when_the_camera_was_measured_widens_its_uncertainty():
    with cell_with(CUBE) as (cell, sim):
        cell.move_to(position=(0.5, -0.1, 0.15))
        alter_depth(sim, lambda depth: depth + np.float32(0.003) * (depth > 0), ["wrist"])
        found = mark(cell, (0.5, -0.15, 0), "wrist")
        assert abs(found.position[2]) < found.uncertainty < 0.008


@pytest.mark.parametrize("degrees", [1, 2])
def test_a_camera_that_moved_before_the_run_is_left_out_until_it_is_put_back(degrees):
    with cell_with(CUBE, sensors="realistic") as (cell, sim):
        turn(sim, "left", (0, 1, 0), degrees)
        moved = cell.move_to(delta=(0, 0, -0.02))
        assert "The left camera is left out: it has moved" in moved.message and "right" not in moved.message
        assert try_mark(cell, "right").position == pytest.approx(TOP, abs=0.004)
        turn(sim, "left", (0, 1, 0), -degrees)
        assert try_mark(cell, "left").position == pytest.approx(TOP, abs=0.004)


def test_a_board_that_covers_the_wrist_cameras_view_is_not_the_table():
    with cell_with(block("board", 0.5, 0, (0.25, 0.3, 0.002)), sensors="realistic") as (cell, _):
        assert mark(cell, (0.5, 0, 0.004), "wrist").position[2] == pytest.approx(0.004, abs=0.0015)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (np.zeros_like, "is empty"),
        (lambda depth: np.full_like(depth, 65.535), "is saturated"),
        (lambda depth: depth * 1000, "looks like millimetres"),
        (lambda depth: depth / 2, "0.50 times the true distance"),
    ],
)
def test_impossible_depth_is_refused_with_its_cause(change, cause):
    with cell_with(CUBE) as (cell, sim):
        alter_depth(sim, change)
        marked, moved = try_mark(cell, "left"), cell.call("move_to", delta=(0, 0, -0.02))
        assert (marked.code, moved.status, moved.code) == ("no_depth", "refused", "camera_fault")
        assert cause in marked.message and cause in moved.message
