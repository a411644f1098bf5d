import mujoco
import numpy as np
import pytest

import bridge
from bridge.config import CellConfig
from bridge.demo.running import run_demo
from bridge.geometry import make_pose
from bridge.motion.goals import solutions
from bridge.motion.kinematics import Kinematics
from bridge.replay import replay
from bridge.sim_backend.robots import NAMES, load_robot
from support.arm_files import urdf


@pytest.mark.parametrize("name", NAMES)
def test_kinematics_agree_with_mujoco_and_solve_every_pose_that_joints_give(name):
    robot = load_robot(name)
    kinematics, model = Kinematics.of(CellConfig(cameras={}, **robot.config())), robot.spec().compile()
    data, limits = mujoco.MjData(model), kinematics.joint_limits.clip(-3, 3)
    for joints in np.random.default_rng(0).uniform(limits[:, 0] + 0.1, limits[:, 1] - 0.1, (50, len(limits))):
        robot.pose(data, joints, 0.0)
        mujoco.mj_kinematics(model, data)
        site = data.site(robot.flange)
        assert kinematics.flange(joints) == pytest.approx(make_pose(site.xmat.reshape(3, 3), site.xpos), abs=1e-5)
        pose = kinematics.pose(joints)
        found = kinematics.solve(pose, joints + 0.05, like=joints)
        assert kinematics.pose(found) == pytest.approx(pose, abs=1e-5)


def test_a_redundant_arm_reaches_a_pose_far_from_where_it_is():
    robot = load_robot("panda")
    kinematics = Kinematics.of(CellConfig(cameras={}, **robot.config()))
    pose = kinematics.pose((2.0, 0.9, -0.5, -1.2, 1.5, 2.5, -1.0))
    assert kinematics.pose(next(iter(solutions(kinematics, pose, robot.home)))) == pytest.approx(pose, abs=1e-5)


@pytest.mark.parametrize("form", ["urdf", "mjcf"])
def test_a_users_arm_runs_the_demo_from_its_file(tmp_path, form):
    path = tmp_path / "arm.urdf"
    path.write_text(urdf())
    if form == "mjcf":
        spec = mujoco.MjSpec.from_string(urdf().replace('<mimic joint="left_joint"/>', ""))
        (path := tmp_path / "arm.xml").write_text(spec.to_xml())
    outcome = run_demo("sim", {"robot": path, "seed": 2}, tmp_path / "run", animate=False)
    assert outcome.success, outcome.reason
    assert load_robot(path).gripper.max_width == pytest.approx(0.09, abs=1e-3)
    if form == "urdf":
        assert replay(tmp_path / "run").exact


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (urdf(hand=False), "has no hand"),
        (urdf().replace('<box size="0.12 0.04 0.06"/>', '<mesh filename="package://ours/palm.stl"/>'), "palm.stl"),
        (urdf().replace('"link1_joint" type="revolute"', '"link1_joint" type="planar"'), "'link1_joint' is planar"),
        (urdf().replace('"link3_joint" type="revolute"', '"link3_joint" type="prismatic"'), "is a slide joint"),
        (urdf().replace("</robot>", "<xacro:hand/></robot>"), "Run xacro"),
        (urdf().replace('upper="0.045"', 'upper="0.004"'), "open by less than 20 mm"),
        (urdf()[:300], "is not XML"),
        ("<sdf/>", "neither MJCF nor URDF"),
        ("<mujoco><worldbody><geom size='1'/></worldbody></mujoco>", "has no joints"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_a_file_that_cannot_be_used_gets_one_line_with_the_cause(tmp_path, text, cause):
    (path := tmp_path / "arm.urdf").write_text(text)
    with pytest.raises(bridge.ArmbridgeError, match=cause) as raised:
        bridge.connect("sim", robot=path)
    assert str(path) in str(raised.value)
    assert "\n" not in str(raised.value)


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(bridge.ArmbridgeError, match="ur5e, ur3e, ur10e, panda"):
        bridge.connect("sim", robot="ur16")
