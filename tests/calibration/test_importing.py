"""Files laid out as easy_handeye2 and MoveIt's calibration write them, made from known camera poses."""

import json
from pathlib import Path

import numpy as np
import pytest
import yaml
from scipy.spatial.transform import Rotation

from bridge import ArmbridgeError
from bridge.calibration.imported.importing import import_calibration
from bridge.calibration.ros_export import static_transforms
from bridge.calibration_file import load_calibration
from bridge.cli import main
from bridge.config import ArmGeometry, CellConfig
from bridge.geometry import angle_between, invert, make_pose, norm
from bridge.robot_backend.cell_file import load_cell_file
from bridge.sim_backend.model import MOUNTINGS

GUESSED = CellConfig(cameras=MOUNTINGS)
OFF = make_pose(Rotation.from_rotvec((0.02, -0.03, 0.01)).as_matrix(), (0.01, -0.015, 0.005))
TRUE = {name: camera.pose @ OFF for name, camera in MOUNTINGS.items()}


def turned(*roll_pitch_yaw):
    return make_pose(Rotation.from_euler("xyz", roll_pitch_yaw, degrees=True).as_matrix())


# The joints' origins in ur_description and realsense2_description.
BASE, TOOL0_IN_FLANGE, OPTICAL_IN_COLOUR = turned(0, 0, 180), turned(90, 0, 90), turned(-90, 0, -90)


def message(pose):
    quaternion = Rotation.from_matrix(pose[:3, :3]).as_quat().tolist()
    return {
        "translation": dict(zip("xyz", pose[:3, 3].tolist(), strict=True)),
        "rotation": dict(zip("xyzw", quaternion, strict=True)),
    }


def easy_result(parent, child, pose, kind="eye_on_base"):
    frames = {"robot_base_frame": parent, "robot_effector_frame": parent, "tracking_base_frame": child}
    return yaml.safe_dump(
        {"parameters": {"name": "mine", "calibration_type": kind, **frames}, "transform": message(pose)}
    )


def launch_file(kind, parent, child, pose):
    numbers = [f"{value:.6g}" for part in message(pose).values() for value in part.values()]
    flags = ["--frame-id", "--child-frame-id", "--x", "--y", "--z", "--qx", "--qy", "--qz", "--qw"]
    words = [word for pair in zip(flags, [parent, child, *numbers], strict=True) for word in pair]
    line, publisher = " ".join(words), "static_transform_publisher"
    return {
        "py": f"def generate_launch_description():\n    return [Node(executable={publisher!r}, arguments={words})]\n",
        "xml": f'<!-- a -> b -->\n\n<launch><node pkg="tf2_ros" exec="{publisher}" args="\n{line}\n"/></launch>',
        "yaml": f'launch:\n  - node:\n      exec: {publisher}\n      args:\n        "\n        {line}\n        "\n',
        "ros1": f'<launch><node type="{publisher}" args="{" ".join(numbers)} {parent} {child}"/></launch>',
    }[kind]


def samples_file(tool, camera, seed=0, count=20, tilt=0.3, size=1.0, flipped=(), base=None):
    """The target's pose is seen with 0.5 mm and 0.3 degrees of noise, by a detector told `size` times its size."""
    random, rows = np.random.default_rng(seed), []
    target = make_pose(None, (0.5, 0, 0)) if camera == "wrist" else make_pose(None, (0, 0.06, 0.1))
    for number in range(1, count + 1):
        turn = Rotation.from_rotvec(random.normal(size=3) * (tilt, tilt, 0.5)).as_matrix()
        flange = make_pose(turn, random.normal((0.5, 0, 0.4), 0.06)) @ turned(180, 0, 0)
        seen = invert(flange @ TRUE[camera]) @ target if camera == "wrist" else invert(TRUE[camera]) @ flange @ target
        noise = Rotation.from_rotvec(random.normal(size=3) * np.radians(0.3) + (number in flipped) * 0.5).as_matrix()
        seen = make_pose(noise @ seen[:3, :3], (seen[:3, 3] + random.normal(size=3) * 5e-4) * size)
        flange = flange if base is None else base @ flange
        if tool == "moveit":
            rows.append({"effector_wrt_world": flange.ravel().tolist(), "object_wrt_sensor": seen.ravel().tolist()})
        else:
            rows.append({"robot": message(flange if camera == "wrist" else invert(flange)), "tracking": message(seen)})
    return yaml.safe_dump(rows if tool == "moveit" else {"parameters": {"name": ""}, "samples": rows})


@pytest.fixture
def take_in(tmp_path):
    def take_in(camera, text, **aliases):
        (tmp_path / "theirs").write_text(text)
        return import_calibration(GUESSED, {camera: tmp_path / "theirs"}, aliases)

    return take_in


@pytest.mark.parametrize(
    ("camera", "text"),
    [
        ("left", easy_result("base_link", "camera_color_optical_frame", TRUE["left"])),
        ("left", easy_result("ur5e_base", "left_color_frame", BASE @ TRUE["left"] @ invert(OPTICAL_IN_COLOUR))),
        ("Wrist", easy_result("a/flange", "d405_color_optical_frame", TOOL0_IN_FLANGE @ TRUE["wrist"], "eye_in_hand")),
        *(("wrist", launch_file(kind, "tool0", "color_optical_frame", TRUE["wrist"])) for kind in ("py", "xml")),
        *(("right", launch_file(kind, "world", "color_optical_frame", TRUE["right"])) for kind in ("yaml", "ros1")),
    ],
    ids=range(7),
)
def test_a_result_is_read_in_the_frames_that_it_names(take_in, camera, text):
    found = take_in(camera, text, world="base_link").cameras[camera.lower()]
    np.testing.assert_allclose(found.pose, TRUE[camera.lower()], atol=1e-5)


def test_our_own_export_comes_back_under_any_prefix(take_in):
    ours = take_in("wrist", launch_file("xml", "tool0", "color_optical_frame", TRUE["wrist"]))
    exported = static_transforms(ours, GUESSED.model_copy(update={"frame_prefix": "arm_"}))
    assert "--frame-id arm_tool0 --child-frame-id arm_wrist_optical_frame" in exported
    np.testing.assert_allclose(take_in("wrist", exported).cameras["wrist"].pose, TRUE["wrist"], atol=1e-5)


def test_on_a_ceiling_their_base_link_is_the_arms_own_and_ours_is_level(tmp_path):
    hanging = GUESSED.model_copy(update={"arm": ArmGeometry(mounting=(np.pi, 0, 0))})
    (path := tmp_path / "theirs").write_text(
        easy_result("base_link", "optical_frame", turned(180, 0, 0) @ TRUE["left"])
    )
    for _ in range(2):
        calibration = import_calibration(hanging, {"left": path}, {})
        np.testing.assert_allclose(calibration.cameras["left"].pose, TRUE["left"], atol=1e-6)
        path.write_text(static_transforms(calibration, hanging))


@pytest.mark.parametrize("tool", ["easy_handeye2", "moveit"])
@pytest.mark.parametrize("camera", ["left", "wrist"])
def test_samples_are_solved_despite_flips_and_a_wrong_target_size(take_in, tool, camera):
    calibration = take_in(camera, samples_file(tool, camera, size=1.04, flipped=(3, 11), base=BASE))
    found = calibration.cameras[camera]
    assert norm(found.pose[:3, 3] - TRUE[camera][:3, 3]) < 2.8 * found.position_sigma < 0.015
    assert angle_between(found.pose, TRUE[camera]) < 2.8 * found.rotation_sigma < np.radians(1)
    assert "left out: 3, 11." in calibration.notes[0] and "is 0.96" in calibration.notes[0]


@pytest.mark.parametrize(
    ("camera", "text", "cause"),
    [
        ("left", easy_result("base_link", "camera_link", TRUE["left"]), "not the colour lens"),
        ("left", easy_result("base_link", "camera_depth_optical_frame", TRUE["left"]), "not the colour lens"),
        ("left", easy_result("world", "color_optical_frame", TRUE["left"]), "add --frame world=base_link"),
        ("wrist", easy_result("robotiq_85_base_link", "color_optical_frame", TRUE["wrist"]), "does not say where"),
        ("wrist", easy_result("base_link", "color_optical_frame", TRUE["left"]), "the cell file to the flange"),
        ("right", easy_result("base_link", "color_optical_frame", TRUE["left"]), "for another camera"),
        ("top", "", "no camera 'top'"),
        ("left", "robot: {}", "neither a result nor the samples"),
        ("left", "<launch/>", "publishes 0 transforms"),
        ("left", samples_file("moveit", "left", count=4), "has 4 usable samples"),
        ("left", samples_file("moveit", "left", tilt=0), "one axis only"),
        ("left", samples_file("moveit", "wrist"), "another mount"),
    ],
    ids=range(12),
)
def test_what_cannot_be_placed_is_refused_with_its_cause(take_in, camera, text, cause):
    with pytest.raises(ArmbridgeError, match=cause):
        take_in(camera, text)


def test_the_command_adds_one_camera_after_another_and_connects_to_nothing(tmp_path, capsys):
    example = (Path(__file__).parents[2] / "examples" / "cell.yaml").read_text()
    text = example.replace("  address:", "  address: 127.0.0.2", 1)
    (cell := tmp_path / "cell.yaml").write_text(text.replace("\ncalibration:", "\ncalibration: calibration.json"))
    for camera in ("left", "right"):
        (file := tmp_path / f"{camera}.calib").write_text(easy_result("base_link", "color_optical_frame", TRUE[camera]))
        with pytest.raises(SystemExit) as ended:
            main(["calibrate", "--cell", str(cell), "--import", f"{camera}={file}", "--json"])
        assert not ended.value.code
        assert json.loads(capsys.readouterr().out)["hash"] == load_calibration(tmp_path / "calibration.json").hash
    cameras = load_cell_file(cell).to_config().cameras
    assert [cameras[name].position_sigma for name in ("left", "right", "wrist")] == [0.003, 0.003, 0.02]
    np.testing.assert_allclose(cameras["left"].pose, TRUE["left"], atol=1e-9)
