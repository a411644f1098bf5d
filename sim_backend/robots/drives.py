"""What every simulated robot is given in place of its file's own actuators, so that all behave alike."""

from collections.abc import Sequence

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from bridge.geometry import Array
from bridge.motion.trajectory import TICK

BANDWIDTH = 75.0  # rad/s, critically damped: stiff, as an industrial arm's servos are
ARMATURE_PER_EFFORT = 0.01  # kg m^2 of a geared motor's reflected inertia, for each N m that it can give
MAX_ARMATURE = 3.0
PAD_TORSION = 0.003  # metres: silicone meets a thing in a patch, not a point, and so resists a twist
# A real arm gives under load, in its gears and tubes. Here that is one spring under the gripper.
MOUNT_STIFFNESS, MOUNT_DAMPING = 50_000.0, 250.0


def servo_name(joint: str) -> str:
    return joint.removesuffix("_joint")


def make_servo(actuator: mujoco.MjsActuator, stiffness: float, damping: float) -> None:
    actuator.gaintype, actuator.biastype = mujoco.mjtGain.mjGAIN_FIXED, mujoco.mjtBias.mjBIAS_AFFINE
    actuator.dyntype, actuator.gear[0], actuator.group = mujoco.mjtDyn.mjDYN_NONE, 1, 0
    actuator.gainprm[0] = stiffness
    actuator.biasprm[:3] = (0, -stiffness, -damping)
    actuator.ctrllimited, actuator.forcelimited = mujoco.mjtLimited.mjLIMITED_FALSE, mujoco.mjtLimited.mjLIMITED_TRUE


def armature(effort: ArrayLike) -> Array:
    """kg m^2, for motors that give so many newton metres."""
    return np.minimum(ARMATURE_PER_EFFORT * np.asarray(effort), MAX_ARMATURE)


def add_servo(spec: mujoco.MjSpec, joint: mujoco.MjsJoint, effort: float) -> None:
    """Its gains are set by `tune_servos`."""
    make_plain(joint, float(armature(effort)))
    servo = spec.add_actuator(name=servo_name(joint.name), target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    servo.forcerange = (-effort, effort)
    make_servo(servo, 1.0, 0.0)


def make_plain(joint: mujoco.MjsJoint, inertia: float) -> None:
    """Take away a joint's spring, friction and force limit, which a servo would have to make up for."""
    joint.armature, joint.frictionloss, joint.stiffness[0], joint.damping[0] = inertia, 0, 0, 0
    joint.actfrclimited, joint.actgravcomp = mujoco.mjtLimited.mjLIMITED_FALSE, False


def inertias(model: mujoco.MjModel, data: mujoco.MjData, dofs: Sequence[int]) -> Array:
    """The mass matrix of these degrees of freedom, at `data.qpos`."""
    for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_tendon, mujoco.mj_makeM):
        stage(model, data)
    rows = np.zeros((len(dofs), model.nv))
    for row, dof in zip(rows, dofs, strict=True):
        mujoco.mj_mulM(model, data, row, np.eye(1, model.nv, dof)[0])
    return rows[:, dofs]


def tune_servos(model: mujoco.MjModel, joints: Sequence[str], home: Array) -> None:
    data = mujoco.MjData(model)
    data.qpos[[model.joint(name).qposadr[0] for name in joints]] = home
    met = inertias(model, data, [model.joint(name).dofadr[0] for name in joints]).diagonal()
    for name, inertia in zip(joints, met, strict=True):
        servo = model.actuator(servo_name(name))
        servo.gainprm[0] = inertia * BANDWIDTH**2
        servo.biasprm[1:3] = (-servo.gainprm[0], -2 * inertia * BANDWIDTH)


def add_wrist_sensor(spec: mujoco.MjSpec, site: str) -> None:
    """It makes MuJoCo compute each body's external force, which the wrench is summed from."""
    spec.add_sensor(name="force", type=mujoco.mjtSensor.mjSENS_FORCE, objtype=mujoco.mjtObj.mjOBJ_SITE, objname=site)


def let_give(mount: mujoco.MjsBody) -> None:
    for axis in np.eye(3):
        give = mount.add_joint(type=mujoco.mjtJoint.mjJNT_SLIDE, axis=axis, limited=mujoco.mjtLimited.mjLIMITED_FALSE)
        make_plain(give, 0.0)
        give.ref = give.springref = 0
        give.stiffness[0], give.damping[0] = MOUNT_STIFFNESS, MOUNT_DAMPING


def couple(spec: mujoco.MjSpec, joint: str, leader: str, coefficients: ArrayLike) -> None:
    """Hold a joint at a polynomial of its leader, lowest power first. Both count from their references."""
    link = spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, objtype=mujoco.mjtObj.mjOBJ_JOINT, name1=joint, name2=leader)
    link.data[:5] = np.pad(np.asarray(coefficients, dtype=float), (0, 5 - np.size(coefficients)))
    link.active, link.solref, link.solimp = True, (2 * TICK, 1.0), (0.995, 0.995, 0.001, 0.5, 2.0)


def compensate_gravity(spec: mujoco.MjSpec) -> None:
    for link in spec.bodies[1:]:
        link.gravcomp = 1
