import mujoco
import numpy as np
import pytest

from bridge.config import ArmGeometry, ToolMount
from bridge.geometry import make_pose
from bridge.motion.kinematics import NOMINAL, Kinematics
from bridge.motion.robot import RobotVolume
from bridge.sim_backend import SimBackend
from bridge.sim_backend.model import FLANGE

POSITIONS = np.random.default_rng(0).uniform(-3, 3, (200, 6))


@pytest.fixture(scope="module")
def sim():
    backend = SimBackend("empty")
    yield backend
    backend.close()


def test_forward_kinematics_agree_with_mujoco(sim):
    data = mujoco.MjData(sim.model)
    for joints in POSITIONS[:20]:
        data.qpos[:6] = joints
        mujoco.mj_kinematics(sim.model, data)
        site = data.site(FLANGE)
        assert Kinematics().flange(joints) == pytest.approx(make_pose(site.xmat.reshape(3, 3), site.xpos), abs=1e-6)


def test_inverse_kinematics_return_the_joints_in_every_configuration():
    kinematics = Kinematics(tool=ToolMount(point=(0.01, 0, 0.2), yaw=0.4))
    for joints in POSITIONS:
        assert kinematics.solve(kinematics.pose(joints), joints) == pytest.approx(joints, abs=1e-6)


def calibrated_arm():
    errors = np.random.default_rng(1).normal(0, 1e-3, (4, 6))
    fields = ("theta", "d", "a", "alpha")
    return ArmGeometry(
        **{name: tuple(getattr(NOMINAL, name) + error) for name, error in zip(fields, errors, strict=True)}
    )


def test_a_factory_calibration_is_honoured():
    arm = calibrated_arm()
    joints = np.array([0.3, -1.4, 1.5, -1.6, -1.5, 0.2])
    pose = Kinematics(arm).pose(joints)
    assert np.abs(Kinematics().solve(pose, joints) - joints).max() > 1e-3
    assert Kinematics(arm).solve(pose, joints + 0.1) == pytest.approx(joints, abs=1e-6)


@pytest.mark.parametrize("straight", [2, 4], ids=["elbow", "wrist"])
def test_a_calibrated_arm_reaches_its_singular_poses(straight):
    arm = Kinematics(calibrated_arm())
    positions = np.random.default_rng(0).uniform(-2.5, 2.5, (20, 6))
    positions[:, straight] = 0
    for joints, pose in zip(positions, arm.pose(positions), strict=True):
        assert arm.pose(arm.solve(pose, joints)) == pytest.approx(pose, abs=1e-4)


def test_out_of_reach_is_nan():
    assert np.isnan(Kinematics().solve(make_pose(None, (1.5, 0, 0.3)), POSITIONS[0])).all()


@pytest.mark.parametrize("width", [0.085, 0.04, 0.0])
def test_the_collision_shapes_enclose_the_robots_meshes(sim, width):
    sim.gripper.command(width, 60, 0.15)
    sim.clock.sleep(0.7)
    volume, model = RobotVolume(sim.config, [width]), sim.model
    for index in np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_MESH):
        mesh = model.geom_dataid[index]
        vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
        placed = vertices @ sim.data.geom_xmat[index].reshape(3, 3).T + sim.data.geom_xpos[index]
        assert volume.gaps(sim.arm.state().joints, placed).max() < 0.001, model.mesh(mesh).name
