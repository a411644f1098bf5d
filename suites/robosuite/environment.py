"""Building a robosuite environment with its UR5e, and the two edits to its model: cameras and finger linkage."""

import math
import xml.etree.ElementTree as ET
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import mujoco
from scipy.spatial.transform import Rotation

from bridge.config import ArmGeometry, CameraCalibration, ToolMount
from bridge.geometry import UP, look_at, make_pose, rotation_about
from bridge.motion.trajectory import TICK
from bridge.sim_backend.fingers import FINGER_DAMPING, FINGER_STIFFNESS
from bridge.sim_backend.model import FAR, FIELD_OF_VIEW, IMAGE_SIZE, MOUNTINGS, NEAR
from bridge.sim_backend.scenes.mjcf import element

from .loading import load_robosuite

ARM, HAND = "robot0_", "gripper0_right_"
MOTOR, DRIVERS = f"{HAND}finger_1", (f"{HAND}finger_joint", f"{HAND}right_outer_knuckle_joint")
# robosuite's UR5e is up to 2.6 mm from UR's table. Its gripper has no coupling and is turned a quarter.
GEOMETRY = ArmGeometry(d=(0.163, 0.0, 0.0, 0.134, 0.1, 0.098), a=(0.0, -0.425, -0.392, 0.0, 0.0, 0.0))
TOOL = ToolMount(point=(0.0, 0.0, 0.1439), yaw=math.pi / 2)
HIDDEN_GROUP = 3
ROBOT = (ARM, HAND, "fixed_mount0_")  # how the names of its parts begin


@dataclass(frozen=True)
class Arena:
    """In base_link: the middle of the surface that objects stand on, and the left camera's offset from it."""

    middle: tuple[float, float, float]
    eye: tuple[float, float, float]

    def mountings(self) -> dict[str, CameraCalibration]:
        (x, y, z), (forward, aside, up) = self.middle, self.eye
        fixed = {
            name: CameraCalibration(
                mount="base", pose=look_at((x + forward, y + side * aside, z + up), (x, y, z + 0.1))
            )
            for name, side in (("left", 1), ("right", -1))
        }
        wrist = make_pose(rotation_about(UP, TOOL.yaw), (0, 0, TOOL.point[2] - ToolMount().point[2]))
        return {**fixed, "wrist": CameraCalibration(mount="flange", pose=wrist @ MOUNTINGS["wrist"].pose)}


def make_environment(
    stock: Any, robot: str, edit: Callable[[ET.Element], None], size: tuple[int, int] = IMAGE_SIZE, **options: Any
) -> Any:
    """An instance of an environment class, with no renderer of its own. `edit` changes its MJCF in place."""

    def edit_model_xml(environment: Any, xml: str) -> str:
        root = ET.fromstring(stock.edit_model_xml(environment, xml))
        edit(root)
        return ET.tostring(root, encoding="unicode")

    # A subclass takes its parent's place in robosuite's registry, so that is put back.
    registry = load_robosuite().environments.base.REGISTERED_ENVS
    edited = type(stock)(stock.__name__, (stock,), {"edit_model_xml": edit_model_xml})
    registry[stock.__name__] = stock
    environment = edited(robots=[robot], has_offscreen_renderer=False, use_camera_obs=False, **options)
    _prepare_rendering(environment.sim.model._model, size)
    return environment


def equip_ur5e(root: ET.Element, mountings: Mapping[str, CameraCalibration]) -> None:
    add_cameras(root, mountings)
    _close_linkage(root)


def find_named(root: ET.Element, tag: str, name: str) -> ET.Element:
    return next(found for found in root.iter(tag) if found.get("name") == name)


def add_cameras(root: ET.Element, mountings: Mapping[str, CameraCalibration]) -> None:
    for name, mounting in mountings.items():
        x, y, z, w = Rotation.from_matrix(mounting.pose[:3, :3] * (1, -1, -1)).as_quat()
        fovy = FIELD_OF_VIEW[mounting.mount]
        camera = element("camera", name=name, pos=mounting.pose[:3, 3], quat=(w, x, y, z), fovy=fovy)
        find_named(root, "body", ARM + ("base" if mounting.mount == "base" else "right_hand")).append(
            ET.fromstring(camera)
        )


def _close_linkage(root: ET.Element) -> None:
    """Keep the pads parallel, as a 2F-85's are. robosuite's hang on soft springs, and have no force control."""
    ratios = {"right_outer_knuckle_joint": 1}
    for side in ("left", "right"):
        ratios |= {f"{side}_inner_knuckle_joint": 1, f"{side}_inner_finger_joint": -1}
        pair = {"body1": f"{HAND}{side}_inner_knuckle", "body2": f"{HAND}{side}_inner_finger"}
        ET.SubElement(ET.SubElement(root, "contact"), "exclude", pair)
    for joint, ratio in ratios.items():
        stiff = {"solref": (2 * TICK, 1), "solimp": (0.995, 0.995, 0.001)}
        link = element("joint", joint1=HAND + joint, joint2=DRIVERS[0], polycoef=(0, ratio, 0, 0, 0), **stiff)
        ET.SubElement(root, "equality").append(ET.fromstring(link))
    for joint in (*ratios, "finger_joint"):
        find_named(root, "joint", HAND + joint).attrib.update(armature="0.01", limited="false")
    for spring in root.iterfind("tendon/fixed"):
        spring.attrib.update(stiffness="0", limited="false")
    drive = {"kp": str(FINGER_STIFFNESS), "kv": str(FINGER_DAMPING), "ctrllimited": "false", "forcerange": "-1 1"}
    find_named(root, "position", MOTOR).attrib.update(drive)
    find_named(root, "position", f"{HAND}finger_2").set("kp", "0")


def _prepare_rendering(model: mujoco.MjModel, size: tuple[int, int]) -> None:
    model.geom_group[model.geom_group == 0] = HIDDEN_GROUP  # robosuite's collision shapes
    model.vis.global_.offwidth, model.vis.global_.offheight = size
    model.vis.quality.offsamples = model.vis.quality.shadowsize = 0
    model.vis.map.znear, model.vis.map.zfar = NEAR / model.stat.extent, FAR / model.stat.extent
