"""What each tool means, on every backend and transport. It uses the contract alone, at points that suit the arm.

The tests share one run and follow each other, as starting a real cell anew for each would take too long.
"""

import numpy as np
import pytest

import bridge
from bridge.demo.program import BLUE, YELLOW, mark_colour
from bridge.motion.gripper import gripper_of
from bridge.record import open_record, verify
from bridge.sim_backend.robots import robot_of

DOWN = (0, 0, -1)


@pytest.fixture
def cell(rig):
    return rig[0]


@pytest.fixture
def at(cell):
    """Takes a point of a UR5e's work area to this arm's."""
    return robot_of(cell.config.arm_model or cell.config.arm).layout.area.place


def robot(cell):
    return cell.observe(cameras=[]).robot


def test_observe_gives_images_that_agree_with_the_table(cell, at):
    seen = cell.observe()
    assert set(seen.images) == set(cell.config.cameras)
    for image in seen.images.values():
        assert (image.rgb.shape, image.rgb.dtype) == ((480, 640, 3), np.uint8)
        assert (image.depth.shape, image.depth.dtype) == ((480, 640), np.float32)
        spots = at([(x, y, 0) for x in (0.4, 0.5, 0.6) for y in (0.05, 0.1, 0.15)])
        pixels = np.rint([image.project(spot) for spot in spots]).astype(int)
        points = image.pose[:3, 3] + image.depth[pixels[:, 1], pixels[:, 0], None] * image.rays(pixels)
        assert abs(np.median(points[:, 2])) < 0.004
    assert list(cell.observe(cameras=["wrist"]).images) == ["wrist"]


def test_solve_ik_moves_nothing_and_move_joints_goes_there(cell, at):
    before, goal = robot(cell).joints, at((0.47, 0.04, 0.38))
    joints = cell.solve_ik(goal, approach=DOWN).joints
    assert robot(cell).joints == pytest.approx(before, abs=1e-4)
    arrived = cell.move_joints(joints).observation.robot
    assert arrived.position == pytest.approx(goal, abs=5e-4)
    assert arrived.approach == pytest.approx(DOWN, abs=2e-3)


def test_move_to_takes_a_position_or_a_delta_and_previews_without_moving(cell, at):
    before, above = robot(cell).position, at((0.45, 0.0, 0.4))
    preview = cell.move_to(position=above, preview=True)
    assert preview.duration > 0
    assert preview.waypoints[-1] == pytest.approx(above, abs=1e-4)
    assert robot(cell).position == pytest.approx(before, abs=1e-4)
    moved = cell.move_to(position=above, approach=DOWN, jaw=(0.3, 1, 0))
    assert moved.position_error < 5e-4
    assert moved.rotation_error < np.radians(0.2)
    assert abs(np.dot(moved.observation.robot.jaw, (0.3, 1, 0))) == pytest.approx(np.hypot(0.3, 1), abs=1e-3)
    lower = cell.move_to(delta=(0, 0, -0.03), path="straight").observation.robot
    assert lower.position == pytest.approx(np.add(above, (0, 0, -0.03)), abs=1e-3)


def test_gripper_reports_its_width_and_no_contact_in_the_air(cell):
    result = cell.gripper(0.06)
    assert (result.width, result.contact) == (pytest.approx(0.06, abs=1.5e-3), False)
    widest = gripper_of(cell.config).max_width
    assert cell.gripper(widest).observation.robot.gripper_width == pytest.approx(widest, abs=1.5e-3)


def test_wait_lets_time_pass_and_stop_is_accepted_at_rest(cell):
    before = cell.observe(cameras=[]).time
    assert cell.wait(0.3).observation.time >= before + 0.3 - 1e-6
    assert cell.stop().status == "ok"


@pytest.mark.parametrize(
    ("name", "arguments", "code"),
    [
        ("fly", {}, "bad_request"),
        ("move_to", {"position": (0.5, float("nan"), 0.3)}, "bad_request"),
        ("move_to", {"position": (0.5, 0, 0.3), "hurry": True}, "bad_request"),
        ("move_to", {"position": (2, 0, 0.3)}, "unreachable"),
        ("move_to", {"position": (0.4, 0.1, -0.05)}, "collision"),
        ("move_joints", {"joints": (0, -90, 90, -90, -90, 0, 0)}, "out_of_bounds"),
        ("grasp", {"point": "mark-999"}, "unknown_evidence"),
        ("place", {"position": (0.5, 0.1, 0)}, "not_holding"),
    ],
)
def test_a_refusal_has_its_code_and_moves_nothing(cell, name, arguments, code):
    before = robot(cell).joints
    if "joints" in arguments:
        arguments = {"joints": arguments["joints"][: len(before)]}
    result = cell.call(name, **arguments)
    assert (result.status, result.code) == ("refused", code)
    assert robot(cell).joints == pytest.approx(before, abs=1e-4)


def test_only_the_newest_observation_can_be_marked(cell):
    old, new = cell.observe(), cell.observe()
    with pytest.raises(bridge.ToolError) as raised:
        cell.mark_point(old.id, "left", (320, 400))
    assert (raised.value.status, raised.value.code) == ("refused", "stale_evidence")
    spot = (0.5, 0.1, 0.2)
    views = [new.images[name].project(spot) for name in ("left", "right")]
    free = cell.mark_point(new.id, "left", views[0], second_camera="right", second_pixel=views[1])
    assert free.position == pytest.approx(spot, abs=1e-4)
    assert free.based_on == [new.id]


def test_a_repeated_request_moves_once(cell):
    first = cell.move_to(delta=(0, 0.02, 0), request_id="sideways")
    assert cell.move_to(delta=(0, 0.02, 0), request_id="sideways").id == first.id
    assert robot(cell).position == pytest.approx(first.observation.robot.position, abs=1e-4)


def test_until_contact_stops_on_the_table(cell, at):
    cell.move_to(position=(*at((0.62, 0.08)), 0.02))
    touched = cell.move_to(delta=(0, 0, -0.1), until_contact=8)
    assert touched.contact
    assert touched.observation.robot.position[2] == pytest.approx(0.005, abs=0.002)
    assert not cell.move_to(position=at((0.45, 0.0, 0.4))).contact


def test_grasp_place_note_and_finish_leave_a_chain_of_evidence(rig):
    cell, folder = rig
    seen = cell.observe()
    sponge, tray = mark_colour(cell, seen, YELLOW), mark_colour(cell, seen, BLUE)
    assert sponge.overlay.shape == (480, 640, 3)
    held = cell.grasp(sponge.id)
    assert (held.holding, held.signals.stall, held.observation.robot.gripping) == ("yes", "yes", True)
    assert cell.call("move_to", point=sponge.id, offset=(0, 0, 0.2)).code == "stale_evidence"
    assert cell.call("grasp", point=tray.id).code == "already_holding"
    placed = cell.place(tray.id)
    assert placed.contact
    assert not placed.observation.robot.gripping
    now = mark_colour(cell, placed.observation, YELLOW)
    assert now.position[:2] == pytest.approx(tray.position[:2], abs=0.02)
    noted = cell.note("It is in the tray.", based_on=[now.id])
    assert cell.finish("Done.", based_on=[placed.id, noted.id]).based_on == [placed.id, noted.id]
    assert cell.call("observe").status == "refused"
    assert verify(folder).ok
    assert open_record(folder).end["reason"] == "finished"
