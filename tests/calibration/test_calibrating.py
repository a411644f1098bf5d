"""A whole cell, from 20 mm and 3 degrees off to calibrated."""

from types import SimpleNamespace

import numpy as np
import pytest

import bridge
from benchmarks import calibration_cells as cells
from bridge import ArmbridgeError
from bridge.board import HAND_BOARD
from bridge.calibration import calibrate, check
from bridge.calibration.by_hand import collect_by_hand
from bridge.calibration.calibrating import _cameras_doubted, collect
from bridge.calibration.cameras import fit_cameras
from bridge.calibration.capture import load_capture, robot_of
from bridge.calibration.solving import bounds, solve
from bridge.config import Box, Table, ToolMount
from bridge.geometry import norm
from bridge.motion.robot import RobotVolume
from bridge.record import verify
from bridge.sim_backend import SimBackend
from bridge.sim_backend.scenes.calibration import calibration
from support.calibration import SEED, TABLE_ONLY, assert_accurate, with_images, wrist_cell

pytestmark = [pytest.mark.xdist_group("calibration"), pytest.mark.timeout(900)]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, true = tmp_path_factory.mktemp("calibration"), cells.random_mountings(SEED)
    wrong = {"table": Table(height=-0.01), "tool": ToolMount(point=(0.003, 0, 0.147), yaw=0.04)}
    with bridge.connect(cells.miscalibrated_cell(true, SEED, **wrong), record=folder / "run") as cell:
        start, before = cell.observe().robot.joints, check(cell)
        found = calibrate(cell, save_capture=folder / "capture")
        after, seen = check(cell, move=False), cell.observe()
        mark = cell.mark_point(seen.id, "wrist", seen.images["wrist"].project((0.45, 0.25, 0)))
        config = cell.config
    return SimpleNamespace(**locals(), capture=load_capture(folder / "capture"))


def test_the_cameras_are_found_within_their_stated_bounds(run):
    assert_accurate(run.found.cameras, run.true)
    stated = np.multiply([bounds(camera) for camera in run.found.cameras.values()], (1000, 180 / np.pi))
    assert (cells.errors(run.found.cameras, run.true) < stated).all()
    assert (run.found.verdict, run.found.notes) == ("good", ())
    assert run.found.cameras["left"].serial == run.true["left"].serial


def test_the_table_and_the_tool_point_are_found(run):
    assert abs(run.config.table.height_at(0.5, 0)) < 5e-4
    assert norm(np.subtract(run.config.tool.point, ToolMount().point)) < 7e-4
    assert abs(run.config.tool.yaw) < 0.005


def test_the_cell_fails_the_check_before_and_passes_after(run):
    assert not run.before.ok and run.before.poses == 1
    assert run.after.ok, run.after.message
    assert run.config.calibration_hash == run.found.hash
    assert norm(np.subtract(run.mark.position, (0.45, 0.25, 0))) < run.mark.uncertainty < 0.004


def test_the_arm_goes_back_in_time_and_the_record_is_whole(run):
    assert np.allclose(run.seen.robot.joints, run.start, atol=1e-3)
    assert run.capture.robot_seconds < 3 * 180
    assert verify(run.folder / "run").ok


def test_fixed_cameras_need_only_the_hand_board(run):
    fit = fit_cameras(cells.only(run.capture, ["left"], ["hand"]))
    assert_accurate(fit.cameras, {"left": run.true["left"]})


def first_part(run):
    return cells.only(run.capture.model_copy(update={"shots": run.capture.shots[:11]}), list(run.true), ["table"])


def test_the_table_board_alone_ties_in_fixed_cameras(run):
    fit = fit_cameras(first_part(run))
    assert_accurate(fit.cameras, run.true, 1, 0.1)
    assert "rests on one view" in fit.notes[0]


@pytest.mark.parametrize(
    ("pair", "since", "cause"),
    [
        (("left", "right"), 0, "'left' is where the cell has camera 'right': they were swapped"),
        (("left", "right"), 7, "was swapped"),
        (("left", "wrist"), 0, "swapped for the wrist camera"),
    ],
)
def test_swapped_cameras_are_refused(run, pair, since, cause):
    capture = first_part(run)
    images = [dict(shot.images) for shot in capture.shots]
    for own in images[since:]:
        own[pair[0]], own[pair[1]] = own[pair[1]], own[pair[0]]
    with pytest.raises(ArmbridgeError, match=cause):
        solve(with_images(capture, images))


def test_poses_keep_out_of_zones_and_above_the_table():
    zone = Box(name="lamp", centre=(0.5, 0.27, 0.5), size=(0.6, 0.1, 1.0))
    _, backend = wrist_cell(keep_out=[zone])
    with bridge.connect(backend) as cell:
        capture = collect(cell, boards=TABLE_ONLY)
    wall = np.mgrid[0.2:0.8:0.02, 0.22:0.23:1, 0:1:0.02].reshape(3, -1).T
    for robot in map(robot_of, capture.shots):
        assert RobotVolume(capture.config, [0.085]).gaps(np.array(robot.joints), wall).min() > 0
        assert robot.position[2] > 0.12
    assert len(capture.shots) > 10


def test_first_guesses_are_corrected_where_the_checks_search_ends_early():
    true = cells.random_mountings(4)  # that search leaves the wrist camera 2.4 degrees off
    with bridge.connect(cells.miscalibrated_cell(true, 4)) as cell, _cameras_doubted(cell):
        assert (cells.errors(cell.config.cameras, true) < (10, 1)).all()


def test_a_hand_board_that_the_gate_does_not_know_is_refused():
    true = {"left": cells.random_mountings(SEED)["left"]}
    scene = calibration(SEED, None, HAND_BOARD.model_copy(update={"square": 0.045}))
    backend = SimBackend(scene, mountings=true, config={"attachments": (), "cameras": true})
    backend.physics.joints[5] = backend.physics.set_point[5] = 3.4
    backend.physics.joints[1] = backend.physics.set_point[1] = -1.4
    with bridge.connect(backend) as cell, pytest.raises(ArmbridgeError, match="attachments:"):
        calibrate(cell)


def test_no_board_is_named_as_the_cause():
    true = {"wrist": cells.random_mountings(SEED)["wrist"]}
    cell = bridge.connect(SimBackend("empty", mountings=true))
    with cell, pytest.raises(ArmbridgeError, match="the table board was not seen"):
        calibrate(cell)


def test_poses_taught_by_hand(wrist_capture):
    true, backend = wrist_cell()
    goals, said = [shot.robot.joints for shot in wrist_capture[1].shots[:10]], []

    def guide(news):
        said.append(news)
        if goals:
            backend.physics.joints[:] = backend.physics.set_point[:] = goals.pop()
            return True
        return False

    with bridge.connect(backend) as cell:
        capture = collect_by_hand(cell, TABLE_ONLY, guide)
    assert said[-1] == "Shot 10 shows wrist: table board."
    assert_accurate(fit_cameras(capture).cameras, true)
