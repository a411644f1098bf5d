"""Files laid out as ur_calibration and camera_calibration write them."""

import numpy as np
import yaml

QUARTER = np.pi / 2
# x, y, z, roll, pitch and yaw of each joint, from UR's published lengths.
UR5E_ORIGINS = np.array(
    [
        (0, 0, 0.1625, 0, 0, 0),
        (0, 0, 0, QUARTER, 0, 0),
        (-0.425, 0, 0, 0, 0, 0),
        (-0.3922, 0, 0.1333, 0, 0, 0),
        (0, -0.0997, 0, QUARTER, 0, 0),
        (0, 0.0996, 0, QUARTER, np.pi, np.pi),
    ]
)


def kinematics_file(origins=UR5E_ORIGINS):
    joints, keys = (
        ("shoulder", "upper_arm", "forearm", "wrist_1", "wrist_2", "wrist_3"),
        ("x", "y", "z", "roll", "pitch", "yaw"),
    )
    content = {joint: dict(zip(keys, row, strict=True)) for joint, row in zip(joints, origins.tolist(), strict=True)}
    return yaml.safe_dump({"kinematics": {**content, "hash": "calib_1"}}, sort_keys=False)


def camera_info(matrix, distortion):
    content = {
        "image_width": 640,
        "image_height": 480,
        "camera_name": "narrow_stereo",
        "camera_matrix": {"rows": 3, "cols": 3, "data": matrix},
        "distortion_model": "plumb_bob",
        "distortion_coefficients": {"rows": 1, "cols": len(distortion), "data": distortion},
    }
    return yaml.safe_dump(content, sort_keys=False, default_flow_style=None)
