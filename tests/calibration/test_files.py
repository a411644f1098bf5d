"""The calibration file, the capture, taught poses, printed boards and ROS transforms."""

import hashlib
import json
import re
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import bridge
from benchmarks import calibration_cells as cells
from bridge import ArmbridgeError
from bridge.board import HAND_BOARD, TABLE_BOARD
from bridge.calibration.capture import load_capture
from bridge.calibration.printing import describe_board, parse_board, print_board
from bridge.calibration.ros_export import static_transforms
from bridge.calibration.taught import read_poses
from bridge.calibration_file import Calibration, load_calibration
from bridge.config import CellConfig
from bridge.sim_backend import SimBackend

pytestmark = pytest.mark.xdist_group("calibration")
CAMERAS = cells.random_mountings(1)
CALIBRATION = Calibration(date="2026-01-02T03:04:05Z", cameras=CAMERAS)


def test_a_new_calibration_keeps_the_previous_one(tmp_path):
    path = tmp_path / "calibration.json"
    assert CALIBRATION.save(path) is None
    assert hashlib.sha256(path.read_bytes()).hexdigest() == CALIBRATION.hash
    kept = CALIBRATION.model_copy(update={"verdict": "fair"}).save(path)
    assert (load_calibration(kept).hash, load_calibration(path).verdict) == (CALIBRATION.hash, "fair")


def test_the_hash_is_in_the_record_and_the_uncertainty_in_marks(tmp_path):
    cameras = {name: camera.model_copy(update={"position_sigma": 0.002}) for name, camera in CAMERAS.items()}
    calibration = CALIBRATION.model_copy(update={"cameras": cameras})
    calibration.save(tmp_path / "calibration.json")
    backend = SimBackend("empty", mountings=CAMERAS, calibration=tmp_path / "calibration.json")
    with bridge.connect(backend, record=tmp_path / "run") as cell:
        assert cell.mark_point(cell.observe().id, "left", (320, 400)).uncertainty >= 0.005
    first = json.loads((tmp_path / "run" / "journal.jsonl").read_text().splitlines()[0])
    assert calibration.hash in json.dumps(first)


@pytest.mark.parametrize(
    ("change", "cause"), [({"serial": "other"}, "swapped for another"), ({"mount": "flange"}, "calibrated on the base")]
)
def test_a_calibration_for_other_cameras_is_refused(change, cause):
    with pytest.raises(ArmbridgeError, match=cause):
        CALIBRATION.apply(CellConfig(cameras={**CAMERAS, "left": CAMERAS["left"].model_copy(update=change)}))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 2', "has version 2"),
        ("armbridge-calibration", "other", "is not a calibration file"),
        ("{", "", "is not JSON"),
        ("1.0\n", "2.0\n", "not a rotation and a translation"),
        ('"position_sigma": 0.0', '"position_sigma": NaN', "cameras.left.position_sigma"),
    ],
)
def test_a_damaged_calibration_is_refused(tmp_path, old, new, cause):
    (path := tmp_path / "calibration.json").write_text(CALIBRATION.text().replace(old, new, 1))
    with pytest.raises(ArmbridgeError, match=cause):
        load_calibration(path)


def test_a_capture_is_saved_exactly_and_a_lost_image_is_named(tmp_path, wrist_capture):
    capture = wrist_capture[1].model_copy(update={"shots": wrist_capture[1].shots[:2]})
    capture.save(tmp_path)
    assert np.array_equal(load_capture(tmp_path).shots[1].images["wrist"].depth, capture.shots[1].images["wrist"].depth)
    with pytest.raises(ArmbridgeError, match="cannot be saved"):
        capture.save(tmp_path)
    next((tmp_path / "images").iterdir()).unlink()
    with pytest.raises(ArmbridgeError, match="is missing"):
        load_capture(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "0.1 -1.5 1.25 -1 -1.5 0\n" * 8,
        "\ufeffpan,lift,elbow,wrist 1,wrist 2,wrist 3\r\n" + "0.1,-1.5,1.25,-1,-1.5,0\r\n\r\n" * 8,
        "0,1;-1,5;1,25;-1;-1,5;0 # a decimal comma\n" * 8,
        "elbow_joint shoulder_lift_joint shoulder_pan_joint wrist_1 wrist_2 wrist_3\n"
        + "1.25 -1.5 0.1 -1 -1.5 0\n" * 8,
        "name,Base,Shoulder,Elbow,Wrist 1,Wrist 2,Wrist 3\n" + "pose #3,0.1,-1.5,1.25,-1,-1.5,0\n" * 8,
        "n;elbow;lift;pan;wrist_1;wrist_2;wrist_3;note\n" + "7;1,25;-1,5;0,1;-1;-1,5;0;2 cm, tilted\n" * 8,
        '0.1,-1.5,1.25,-1,-1.5,0,"left, 20 deg"\n0.1,-1.5,1.25,-1,-1.5,0\n' * 4,
        "above 0.1 -1.5 1.25 -1 -1.5 0\n" * 8,
        "joint_names: [a_elbow_joint, a_shoulder_lift_joint, a_shoulder_pan_joint, a_wrist_1, a_wrist_2, a_wrist_3]\n"
        + "joint_values:\n"
        + "  - [1.25, -1.5, 0.1, -1, -1.5, 0]\n" * 8,
        json.dumps([[0.1, -1.5, 1.25, -1, -1.5, 0]] * 8, indent=1),
    ],
)
def test_taught_poses_are_read_as_people_write_them(tmp_path, text):
    (path := tmp_path / "poses.txt").write_text(text)
    assert read_poses(path).tolist() == [[0.1, -1.5, 1.25, -1, -1.5, 0]] * 8


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0 -90 90 -90 -90 0\n" * 8, "in radians"),
        ("0 0 0 0 0 0\n0 0 0 0 0\n", "line 2"),
        ("0 0 0 0 0 0\n", "too few"),
        ("#N/A,0,0,0,0,0\n", "line 1"),
        ("0.1,(1.5),(1.2),(1.0),(1.5),0\n", "line 1"),
        ("1,#N/A,0,0,0,0,0\n2,0,0,0,0,0,0\n", "line 2"),
        ("n,pan,lift,elbow,wrist 1,wrist 2,wrist 3\n1,,0,0,0,0,0\n", "line 2"),
        ("above,0.1,0,0,0,0,0\n" * 8 + "Total,0.8,0,0,0,0,0\n", "line 9: the row 'Total'"),
    ],
)
def test_bad_taught_poses_are_refused(tmp_path, text, cause):
    (path := tmp_path / "poses.txt").write_text(text)
    with pytest.raises(ArmbridgeError, match=cause):
        read_poses(path)


@pytest.mark.parametrize(("board", "paper", "width"), [(TABLE_BOARD, "A3", 420), (HAND_BOARD, "A4", 297)])
def test_a_board_is_printed_at_true_scale(tmp_path, board, paper, width):
    assert print_board(board, tmp_path / "board.pdf") == paper
    pdf = (tmp_path / "board.pdf").read_bytes()
    points, dots = float(re.search(rb"MediaBox \[ 0 0 ([\d.]+)", pdf)[1]), int(re.search(rb"/Width (\d+)", pdf)[1])
    assert points / 72 * 25.4 == pytest.approx(width, abs=0.1)
    square = round(board.square * 1000 * dots / (points / 72 * 25.4), 2)
    assert square.is_integer()
    corners, ids, _, _ = cv2.aruco.CharucoDetector(board._opencv()).detectBoard(board.image(96))
    assert np.allclose(corners.reshape(-1, 2), (board.corners()[ids.ravel(), :2] / board.square + 0.25) * 96, atol=0.6)


def test_a_board_is_described_on_the_command_line():
    board = parse_board("8x6, square=30mm, marker=22mm, dictionary=DICT_5x5_250, legacy=true", TABLE_BOARD)
    assert (board.columns, board.rows, board.square, board.dictionary, board.legacy) == (8, 6, 0.03, "5X5_250", True)
    assert parse_board(describe_board(board), HAND_BOARD) == board
    for text in ("square=30", "2x2", "dictionary=9X9_1", "20x20", "square=0mm,marker=1mm", "marker=60mm"):
        with pytest.raises(ArmbridgeError):
            parse_board(text, TABLE_BOARD)


def test_a_calibration_fits_a_camera_whose_name_differs_in_case_alone():
    config = CellConfig(cameras={name.capitalize(): camera for name, camera in CAMERAS.items()})
    assert list(CALIBRATION.apply(config).cameras) == ["Left", "Right", "Wrist"]


def test_ros_transforms_hold_the_poses():
    nodes = ElementTree.fromstring(static_transforms(CALIBRATION)).findall("node")
    for node, (name, camera) in zip(nodes, CAMERAS.items(), strict=True):
        *numbers, parent, child = node.get("args").split()[1::2]
        assert (parent, child) == ("tool0" if name == "wrist" else "base_link", f"{name}_optical_frame")
        assert np.allclose(np.array(numbers[:3], float), camera.pose[:3, 3], atol=1e-7)
        assert np.allclose(Rotation.from_quat(np.array(numbers[3:], float)).as_matrix(), camera.pose[:3, :3], atol=1e-6)
