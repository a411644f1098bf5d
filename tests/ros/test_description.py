"""The URDF, as MuJoCo's own URDF reader understands it, against the gate's kinematics and shapes."""

from urllib.parse import urlparse
from xml.etree import ElementTree

import mujoco
import numpy as np
import pytest
import trimesh

from bridge.config import ArmGeometry, Box, CellConfig, ToolMount
from bridge.motion.gripper import gripper_of
from bridge.motion.kinematics import Kinematics
from bridge.motion.robot import RobotVolume
from bridge.ros import description
from bridge.ros.frames import fixed_frames, moving_frames
from bridge.ros_names import RosNames, ros_name
from bridge.sim_backend.model import MOUNTINGS

LAMP = Box(name="lamp", centre=(0, -0.1, 0.04), size=(0.04, 0.06, 0.03))
CONFIG = CellConfig(cameras=MOUNTINGS, tool=ToolMount(point=(0.001, 0, 0.16), yaw=0.3), attachments=(LAMP,))
JOINTS = np.random.default_rng(0).uniform(-3, 3, (5, 6))


def posed(joints, width):
    spec = mujoco.MjSpec.from_string(description.urdf(CONFIG))
    spec.compiler.fusestatic = False
    model = spec.compile()
    data = mujoco.MjData(model)
    for name, value in zip(RosNames.of(CONFIG).joints, [*joints, width / 2, width / 2], strict=True):
        data.joint(name).qpos = value
    mujoco.mj_kinematics(model, data)
    return data


def in_base_link(config, joints, width):
    poses = {"base_link": np.eye(4)}
    frames = [*moving_frames(config, joints, width), *fixed_frames(config)]
    for frame in frames * 2:  # a finger comes before its parent
        if frame.parent in poses:
            poses[frame.name] = poses[frame.parent] @ frame.pose
    return poses


@pytest.mark.parametrize("joints", JOINTS)
def test_the_urdf_the_frames_and_the_kinematics_agree(joints):
    data, poses = posed(joints, 0.03), in_base_link(CONFIG, joints, 0.03)
    assert poses["tool_point"] == pytest.approx(Kinematics(tool=CONFIG.tool).pose(joints))
    for link in description.link_shapes(CONFIG):
        assert data.body(link).xpos == pytest.approx(poses[link][:3, 3], abs=1e-6)
        assert data.body(link).xmat == pytest.approx(poses[link][:3, :3].ravel(), abs=1e-6)


def test_the_urdf_has_the_gates_shapes():
    data, volume = posed(JOINTS[0], 0.085), RobotVolume(CONFIG, [0.085])
    centres = volume.placed(JOINTS[0])[:, [3, 7, 11]]
    assert np.linalg.norm(centres[:, None] - data.geom_xpos, axis=2).min(1).max() < 1e-6
    assert volume.gaps(JOINTS[0], data.geom_xpos).max() < 1e-6


def test_a_rounded_box_is_written_as_a_mesh_of_its_own_volume(tmp_path):
    (shape,) = gripper_of(CONFIG).palm_shapes
    robot = ElementTree.fromstring(description.urdf(CONFIG, tmp_path))
    mesh = trimesh.load(urlparse(robot.find("link[@name='tool_point']//mesh").get("filename")).path)
    (a, b, c), r = 2 * shape.half_size, shape.radius
    steiner = a * b * c + 2 * r * (a * b + b * c + a * c) + np.pi * r**2 * (a + b + c) + 4 / 3 * np.pi * r**3
    assert mesh.is_watertight and 0.99 * steiner < mesh.volume < steiner
    assert mesh.bounds[1] == pytest.approx(shape.half_size + r, abs=1e-6)
    assert "<mesh" not in description.urdf(CONFIG)


def test_the_tools_frame_follows_a_factory_calibration():
    arm = ArmGeometry(theta=(0.002, 0, 0, 0, 0, 0), d=(0.164, 0, 0, 0.133, 0.1, 0.099))
    poses = in_base_link(CONFIG.model_copy(update={"arm": arm}), JOINTS[0], 0.0)
    assert poses["tool_point"] == pytest.approx(Kinematics(arm, CONFIG.tool).pose(JOINTS[0]))


@pytest.mark.parametrize(("camera", "name"), [("left", "left"), ("top down-2", "top_down_2"), ("3d", "camera_3d")])
def test_any_cameras_name_can_be_a_topic(camera, name):
    assert ros_name(camera) == name
