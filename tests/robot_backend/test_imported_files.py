"""What users have from ROS: ur_calibration's kinematics, and camera_info."""

import cv2
import numpy as np
import pytest
import yaml
from scipy.spatial.transform import Rotation

from bridge.errors import ArmbridgeError
from bridge.geometry import make_pose
from bridge.motion.kinematics import Kinematics
from bridge.robot_backend.realsense.camera_info import load_camera_info
from bridge.robot_backend.ur.kinematics_file import load_kinematics
from support.ros_files import UR5E_ORIGINS, camera_info, kinematics_file


@pytest.mark.parametrize("error", [0, 1e-9, 1e-6, 1e-3])
def test_a_kinematics_file_gives_the_flange_that_its_urdf_would(tmp_path, error):
    random = np.random.default_rng(0)
    origins = UR5E_ORIGINS + error * random.normal(size=(6, 6))
    origins[0] *= (0, 0, 1, 0, 0, 1)
    (path := tmp_path / "arm.yaml").write_text(kinematics_file(origins))
    arm = Kinematics(load_kinematics(path))
    for joints in random.uniform(-3, 3, (5, 6)):
        flange = np.diag([-1.0, -1, 1, 1])
        for origin, angle in zip(origins, joints, strict=True):
            turn = Rotation.from_euler("xyz", origin[3:]) * Rotation.from_euler("z", angle)
            flange = flange @ make_pose(turn.as_matrix(), origin[:3])
        np.testing.assert_allclose(arm.flange(joints), flange, atol=1e-6)


def test_a_kinematics_file_with_a_joint_missing_says_so(tmp_path):
    (path := tmp_path / "arm.yaml").write_text(kinematics_file().replace("forearm", "elbow"))
    with pytest.raises(ArmbridgeError, match=r"kinematics\.forearm is missing"):
        load_kinematics(path)


MATRIX, LENS = [600.0, 0, 322, 0, 605, 238, 0, 0, 1], [0.1, -0.2, 0.001, -0.002, 0.05]
ECHOED = {"header": {"frame_id": "c"}, "height": 480, "width": 640, "distortion_model": "plumb_bob"}


@pytest.mark.parametrize(
    "text",
    [
        camera_info(MATRIX, LENS),
        yaml.safe_dump({**ECHOED, "d": LENS, "k": MATRIX}) + "---\n",
        yaml.safe_dump({**ECHOED, "D": LENS, "K": MATRIX}),
    ],
    ids=["file", "echoed", "ros1"],
)
def test_camera_info_undistorts_as_opencv_projects(tmp_path, text):
    (path := tmp_path / "camera.yaml").write_text(text)
    lens = load_camera_info(path)
    ray = np.linalg.inv(lens.intrinsics) @ (50, 400, 1)
    raw = cv2.projectPoints(ray[None], np.zeros(3), np.zeros(3), np.reshape(MATRIX, (3, 3)), np.array(LENS))[0]
    np.testing.assert_allclose(lens.undistortion_map()[400, 50], raw.ravel(), atol=1e-3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (camera_info([0.0] * 9, LENS), "uncalibrated"),
        (camera_info(MATRIX, LENS[:3]), "plumb_bob takes 5"),
        (camera_info(MATRIX, LENS).replace("plumb_bob", "magic"), "distortion_model should be"),
    ],
    ids=range(3),
)
def test_camera_info_that_is_no_lens_is_refused(tmp_path, text, cause):
    (path := tmp_path / "camera.yaml").write_text(text)
    with pytest.raises(ArmbridgeError, match=cause):
        load_camera_info(path)
