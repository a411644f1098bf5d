"""Assembling the MuJoCo model: a scene's things, the table, the robot and the cameras."""

import warnings
from collections.abc import Callable, Mapping
from importlib.resources import files

import mujoco
import numpy as np

from bridge.config import CameraCalibration
from bridge.geometry import Array, transform
from bridge.motion.shapes import CAMERA_HOUSING

from .layout import MIDDLE, STANDARD
from .options import FAR, IMAGE_SIZE, NEAR, set_renderer, set_solver
from .robots import SimRobot
from .robots.drives import compensate_gravity, tune_servos
from .robots.robot import quaternion
from .robots.robotiq import HAND
from .scenes.scene import Scene

__all__ = ["ARM", "FAR", "FIELD_OF_VIEW", "FLANGE", "HAND", "HOME", "IMAGE_SIZE", "MOUNTINGS", "NEAR", "build_model"]

# Of the default cell, with its UR5e. Any other robot has its own in `SimRobot`.
ARM, FLANGE = "ur5e/", "ur5e/attachment_site"
HOME, MOUNTINGS = STANDARD.home, STANDARD.mountings

CELL = "cell/"
FIELD_OF_VIEW = {"base": 54.0, "flange": 58.0}  # vertical, in degrees
BEHIND_LENS = np.array([0, 0, 0.0025])  # the glass is left off a wrist camera, so that rays from the lens get out


def build_model(
    scene: Scene,
    mountings: Mapping[str, CameraCalibration],
    robot: SimRobot,
    adapt: Callable[[mujoco.MjSpec], None] | None = None,
) -> mujoco.MjModel:
    """`adapt` may change the whole before it is compiled."""
    spec = scene.spec()
    cell = mujoco.MjSpec.from_string(files(__package__).joinpath("cell.xml").read_text())
    table, further = cell.geom("table"), max(robot.layout.area.middle - MIDDLE, 0)
    table.pos[0], table.size[0] = table.pos[0] + further, table.size[0] + further
    for name, mounting in mountings.items():
        if mounting.mount == "base":
            _add_camera(cell.worldbody, name, mounting.pose, "base")
    # The robot's meshes are light, and each thread would keep the memory that it used.
    spec.compiler.usethread = bool(spec.meshes)
    set_solver(spec)
    set_renderer(spec)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # attaching warns of each setting that the scene keeps
            spec.attach(cell, prefix=CELL, frame=spec.worldbody.add_frame())
            robot.attach(spec)
            _equip_hand(spec, robot, scene, mountings)
            for name in mountings:
                spec.camera(CELL + name).name = name
            spec.geom(f"{CELL}table").name = "table"
            if adapt is not None:
                adapt(spec)
            model = spec.compile()
    except ValueError as error:
        raise scene.invalid(error) from error
    if not robot.servos_tuned:
        tune_servos(model, robot.joints, robot.home)
    return model


def _equip_hand(spec: mujoco.MjSpec, robot: SimRobot, scene: Scene, mountings: Mapping[str, CameraCalibration]) -> None:
    """Add the wrist cameras, and what the scene fixes to the gripper."""
    mount, flange = spec.body(robot.mount), robot.flange_in_mount
    for name, mounting in mountings.items():
        if mounting.mount == "flange":
            optical = flange @ mounting.pose
            _add_camera(mount, CELL + name, optical, "flange")
            mount.add_geom(
                type=mujoco.mjtGeom.mjGEOM_BOX,
                size=CAMERA_HOUSING.half_size - BEHIND_LENS,
                pos=transform(optical, CAMERA_HOUSING.pose[:3, 3] - BEHIND_LENS),
                quat=quaternion(optical[:3, :3] * (1, -1, -1)),
                mass=0.06,
                rgba=(0.7, 0.7, 0.72, 1),
                material="",  # else that of the hand's class, by its name before the prefix
                group=0,
                contype=1,
                conaffinity=1,
            )
    if scene.on_gripper is not None:
        things = mujoco.MjSpec.from_string(scene.on_gripper, assets=dict(scene.assets))
        compensate_gravity(things)
        prefix = f"{robot.mount.partition('/')[0]}/carried/"
        spec.attach(things, prefix=prefix, frame=mount.add_frame(pos=flange[:3, 3], quat=quaternion(flange)))


def _add_camera(parent: mujoco.MjsBody, name: str, optical: Array, mount: str) -> None:
    orientation = quaternion(optical[:3, :3] * (1, -1, -1))  # MuJoCo's cameras look along -z
    parent.add_camera(name=name, pos=optical[:3, 3], quat=orientation, fovy=FIELD_OF_VIEW[mount])
