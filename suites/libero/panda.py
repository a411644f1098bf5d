"""LIBERO as it is published: its Panda and its two cameras, at one of its stored starting states."""

import statistics
import xml.etree.ElementTree as ET
from functools import cache
from itertools import pairwise
from typing import Any

import mujoco
import numpy as np

from bridge.config import CameraCalibration, CellConfig, Limits, Table, Workspace
from bridge.errors import ArmbridgeError
from bridge.geometry import UP, Array, invert, make_pose, transform
from bridge.motion.kinematics import Kinematics
from bridge.motion.trajectory import TICK
from bridge.robots.shapes import GRIPPER
from bridge.sim_backend.fingers import FINGER_DAMPING, FINGER_STIFFNESS, FingerDrive
from bridge.sim_backend.robots.arm import measure_arm
from bridge.sim_backend.robots.drives import MOUNT_DAMPING, MOUNT_STIFFNESS
from bridge.sim_backend.robots.fitting import fit_shapes, placed, surface
from bridge.sim_backend.robots.hand import geoms_of, measure_hand
from bridge.sim_backend.robots.refitting import ROBOTIQ_LEVER, SLIDE_ARMATURE
from bridge.sim_backend.robots.tree import find_tree
from bridge.sim_backend.scenes.mjcf import element
from bridge.sim_backend.truth import pose_of

from ..robosuite.backend import Rig
from ..robosuite.environment import ARM, HAND, HIDDEN_GROUP, find_named
from ..robosuite.loading import load_robosuite
from ..robosuite.plant import RobosuitePlant
from .assets import lighten
from .checkout import Checkout, Problem
from .loading import make_libero
from .starts import read_starts

IMAGE_SIZE = (512, 512)
CAMERAS = {"agentview": "agentview", "wrist": f"{ARM}eye_in_hand"}  # ours, and LIBERO's
JOINTS = tuple(f"{ARM}joint{number}" for number in range(1, 8))
SPEEDS = dict(zip(JOINTS, (2.175,) * 4 + (2.61,) * 3, strict=True))  # rad/s, Franka's limits
FINGERS, MOTORS = ([f"{HAND}{kind}finger_joint{side}" for side in (1, 2)] for kind in ("", "gripper_"))
GRIP = 12.0  # newtons. LIBERO's fingers press with 0.5 N for each millimetre between them, up to 20 N
LEVER = 2.0  # metres of width for each that one finger slides
GAIN = (LEVER / ROBOTIQ_LEVER) ** 2  # on the 2F-85's motor, for the same stiffness at the pads
GIVE = tuple(f"{HAND}give_{axis}" for axis in "xyz")
LIMITS = Limits(joint_acceleration=6.0)
PALM_SLICES = (-np.inf, -0.065, -0.045, np.inf)  # metres along the fingers: it tapers towards them
FINGERTIP_INERTIA = "1e-6 1e-6 1e-6"  # robosuite's 0.01 kg m^2 gives 10 g the air drag of a 2.4 m cube
FREEING_STEPS, DRAWN_GROUP, PROBE_HEIGHT = 20, 1, 0.3
TABLE_PROBES = np.mgrid[0.35:0.75:9j, -0.3:0.3:9j].reshape(2, -1).T  # (x, y) in base_link


def panda_rig(checkout: Checkout, problem: Problem, seed: int) -> Rig:
    """The seed picks a starting state, counting round, and places the furniture, which no stored state holds."""
    checkout.require([problem.starts])
    starts = read_starts(problem.starts)
    environment = make_libero(checkout, problem, seed, "Panda", _edit, size=IMAGE_SIZE, initialization_noise=None)
    model, data = environment.sim.model._model, environment.sim.data._data
    if starts.shape[1] != 1 + model.nq + model.nv - 2 * len(GIVE):
        raise ArmbridgeError(f"the starting states in {problem.starts} are of another scene: clone LIBERO again")
    positions = starts[seed % len(starts), 1 : 1 + model.nq - len(GIVE)]
    data.qpos[:] = np.insert(positions, len(JOINTS), np.zeros(len(GIVE)))
    _free_sunken_objects(model, data)
    robot = _measured()
    assert robot.gripper_model is not None
    closed = robot.gripper_model.max_width - LEVER * model.joint(FINGERS[0]).range[1]
    drive = FingerDrive(
        MOTORS[0],
        dict(zip(FINGERS, (-0.5, 0.5), strict=True)),
        lambda pull: (closed - LEVER * pull, LEVER),
        robot.gripper_model,
        GAIN * FINGER_STIFFNESS,
    )
    plant = RobosuitePlant(environment, JOINTS, drive)
    mujoco.mj_forward(model, data)
    base = base_pose(data)
    mounts: dict[str, Any] = {"base": base, "flange": base @ Kinematics.of(robot).flange(plant.joints)}
    cameras = {}
    for name, mount in zip(CAMERAS, mounts, strict=True):
        optical = make_pose(data.camera(name).xmat.reshape(3, 3) * (1, -1, -1), data.camera(name).xpos)
        cameras[name] = CameraCalibration.model_validate({"mount": mount, "pose": invert(mounts[mount]) @ optical})
    height, drawn = (_table_height(model, data, group) for group in (HIDDEN_GROUP, DRAWN_GROUP))
    height = drawn if height is None else height  # a floor is one geom
    assert height is not None and drawn is not None
    known = {
        "cameras": cameras,
        "table": Table(height=height),
        "table_cover": round(max(height - drawn, 0.0), 4),  # two of LIBERO's tables are drawn below their solid top
        "workspace": Workspace(low=(0.0, -0.9, height - 0.1)),
    }
    return Rig(environment, plant, robot.model_copy(update=known), coarse=())


def base_pose(data: mujoco.MjData) -> Array:
    """base_link in LIBERO's world."""
    return pose_of(data, f"{ARM}link0")


def _edit(root: ET.Element) -> None:
    for ours, theirs in CAMERAS.items():
        find_named(root, "camera", theirs).set("name", ours)
    _couple_fingers(root)
    spring = {"type": "slide", "stiffness": MOUNT_STIFFNESS, "damping": MOUNT_DAMPING}
    for name, axis in zip(
        GIVE, np.eye(3), strict=True
    ):  # LIBERO's controller gives way; a servo needs a wrist that does
        find_named(root, "body", f"{HAND}right_gripper").append(
            ET.fromstring(element("joint", name=name, axis=axis, **spring))
        )
    lighten(root)


def _couple_fingers(root: ET.Element) -> None:
    """One force-limited drive for both. LIBERO's take only "open" and "close", and the port takes a width."""
    stiff = {"solref": (2 * TICK, 1), "solimp": (0.995, 0.995, 0.001)}
    link = element("joint", joint1=FINGERS[1], joint2=FINGERS[0], polycoef=(0, -1, 0, 0, 0), **stiff)
    ET.SubElement(root, "equality").append(ET.fromstring(link))
    for finger in FINGERS:
        find_named(root, "joint", finger).attrib.update(limited="false", armature=str(SLIDE_ARMATURE))
        for inertial in find_named(root, "body", f"{finger}_tip").iterfind("inertial"):
            inertial.set("diaginertia", FINGERTIP_INERTIA)
    gains = {"kp": str(GAIN * FINGER_STIFFNESS), "kv": str(GAIN * FINGER_DAMPING)}
    find_named(root, "position", MOTORS[0]).attrib.update(gains, gear="-1", ctrllimited="false")
    find_named(root, "position", MOTORS[1]).set("kp", "0")


@cache
def _measured() -> CellConfig:
    """robosuite's Panda and its hand, in a cell without cameras."""
    robosuite = load_robosuite()
    world, panda = robosuite.models.MujocoWorldBase(), robosuite.models.robots.Panda()
    panda.add_gripper(robosuite.models.grippers.PandaGripper(idn="0_right"))
    world.merge(panda)
    lighten(root := ET.fromstring(world.get_xml()))
    model = mujoco.MjModel.from_xml_string(ET.tostring(root, encoding="unicode"))
    model.geom_group[model.geom_group == 0] = HIDDEN_GROUP
    model.opt.disableflags = mujoco.mjtDisableBit.mjDSBL_CONTACT
    tree = find_tree(model)
    hand = measure_hand(model, tree, "panda hand")
    arm = measure_arm(model, tree, hand, SPEEDS, "panda")
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    surfaces = {geom: surface(model, geom, 0.002) for geom in geoms_of(model, [tree.palm])}
    points = transform(invert(hand.tool), placed(data, surfaces, surfaces))
    slices = (
        points[(points[:, 2] > low - 0.001) & (points[:, 2] < high + 0.001)] for low, high in pairwise(PALM_SLICES)
    )
    palm = tuple(shape for each in slices for shape in fit_shapes(GRIPPER, each, depth=0))
    gripper = hand.model.model_copy(update={"min_force": GRIP, "max_force": GRIP, "palm": palm})
    return CellConfig(cameras={}, arm_model=arm.model, gripper_model=gripper, tool=arm.tool, limits=LIMITS)


def _table_height(model: mujoco.MjModel, data: mujoco.MjData, group: int) -> float | None:
    """In base_link: the level at which most rays from above meet the room's geoms of a group. None if none does."""
    base, geom, levels = base_pose(data)[:3, 3], np.zeros(1, np.int32), []
    groups = (np.arange(mujoco.mjNGROUP) == group).astype(np.uint8)
    for x, y in TABLE_PROBES:
        length = mujoco.mj_ray(model, data, np.add(base, (x, y, PROBE_HEIGHT)), -UP, groups, True, -1, geom, None)
        if length >= 0 and model.body_weldid[model.geom_bodyid[geom[0]]] == 0:
            levels.append(round(PROBE_HEIGHT - length, 4))
    return statistics.mode(levels) if levels else None


def _free_sunken_objects(model: mujoco.MjModel, data: mujoco.MjData) -> None:
    """Some stored states have objects up to 3 cm in the table, which would throw them 70 cm up. Here they only rise."""
    robot = data.qpos[: len(JOINTS) + len(GIVE) + len(FINGERS)].copy()
    for _ in range(FREEING_STEPS):
        mujoco.mj_step(model, data)
        data.qpos[: len(robot)], data.qvel[:] = robot, 0
