"""MotionBenchMaker's UR5 problems and robot as VAMP's source holds them, and MuJoCo as a judge of paths among them."""

import tarfile
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import mujoco
import numpy as np
import yaml
from scipy.spatial.transform import Rotation

from bridge.config import CellConfig, Table, ToolMount, Workspace
from bridge.geometry import UP, frame_from_axes, invert, make_pose
from bridge.motion.collision import densify
from bridge.motion.kinematics import Kinematics
from bridge.motion.robot import RobotVolume
from bridge.motion.shapes import Shape
from bridge.robots import ur
from bridge.robots.arm import ArmModel, Joint
from bridge.robots.shapes import StoredShape, to_rows

URDF, PROBLEMS = "resources/ur5/ur5_spherized.urdf", "resources/ur5/problems.tar.bz2"
CAN_HIT = (0, 1, 2, 3, 4, 4)  # the pairs of links that the robot's SRDF leaves to be checked
JUDGED_STEP = 0.001  # metres


@dataclass(frozen=True)
class Problem:
    scene: str
    number: int
    start: np.ndarray
    goal: np.ndarray
    obstacles: list[tuple[str, np.ndarray, np.ndarray]]  # "box" or "cylinder", its pose, and its half sizes

    def solids(self):
        """As in VAMP, a cylinder becomes the capsule round it, or the box round it where it is gripped from above."""
        return [
            Shape(kind, 0, pose, half)
            if kind == "box" or self.scene == "box"
            else Shape(kind, 0, pose, half * UP, half[0])
            for kind, pose, half in self.obstacles
        ]


def read_problems(source: Path, numbers: range):
    with tarfile.open(source / PROBLEMS) as archive:
        files = {member.name: archive.extractfile(member).read() for member in archive if member.isfile()}
    for name in sorted(name for name in files if "/scene" in name and int(name[-9:-5]) in numbers):
        scene, request = (
            yaml.load(files[name.replace("/scene", kind)], yaml.CSafeLoader) for kind in ("/scene", "/request")
        )
        state, wanted = request["start_state"]["joint_state"], request["goal_constraints"][0]["joint_constraints"]
        ends = (
            dict(zip(state["name"], state["position"], strict=True)),
            {each["joint_name"]: each["position"] for each in wanted},
        )
        start, goal = (np.array([end[joint] for joint in ur.JOINT_NAMES], float) for end in ends)
        obstacles = [_obstacle(each) for each in scene["world"]["collision_objects"]]
        yield Problem(name.split("/")[1].removesuffix("_ur5"), int(name[-9:-5]), start, goal, obstacles)


def _obstacle(entry):
    (primitive,), (place,) = entry["primitives"], entry["primitive_poses"]
    pose, sizes = np.eye(4), primitive["dimensions"]
    for each in filter(None, (entry.get("pose"), place)):
        pose = pose @ make_pose(Rotation.from_quat(each["orientation"]).as_matrix(), each["position"])
    half = np.divide(sizes, 2) if primitive["type"] == "box" else np.array([sizes[1], sizes[1], sizes[0] / 2])
    return primitive["type"], pose, half


def read_robot(source: Path):
    """The cell and the robot's volume: a UR5 on its pedestal with an open Robotiq hand, as VAMP's 40 spheres."""
    tree = ElementTree.parse(source / URDF).getroot()
    places, turning = {"offset_link": (0, np.eye(4))}, []  # each URDF link's frame, in one of the chain's links
    for joint in tree.findall("joint"):
        frame, pose = places[joint.find("parent").get("link")]
        pose = pose @ _origin(joint)
        if joint.get("type") == "revolute":
            about_z = make_pose(frame_from_axes(_numbers(joint.find("axis").get("xyz")), (1, 0, 0)))
            turning.append((joint, pose @ about_z))
            frame, pose = len(turning), invert(about_z)
        places[joint.find("child").get("link")] = frame, pose
    spheres = [[] for _ in range(7)]
    for link in tree.findall("link"):
        frame, pose = places[link.get("name")]
        for each in link.findall("collision"):
            radius = float(each.find("geometry/sphere").get("radius"))
            spheres[frame].append(
                StoredShape.of(Shape(link.get("name"), frame, pose @ _origin(each), np.zeros(3), radius))
            )
    joints = [
        Joint(
            name=joint.get("name"),
            link=joint.find("child").get("link"),
            origin=to_rows(origin),
            **{name: joint.find("limit").get(name) for name in ("lower", "upper", "effort")},
            speed=np.pi,
            lever=ur.SERIES["ur5e"].levers[index],
            shapes=spheres[index + 1],
            can_hit=CAN_HIT[index],
        )
        for index, (joint, origin) in enumerate(turning)
    ]
    flange, reach = to_rows(places["tool0"][1]), ur.SERIES["ur5e"].reach
    arm = ArmModel(name="ur5", joints=joints, base_shapes=spheres[0], flange=flange, reach=reach, acceleration=14)
    anywhere = Workspace(low=(-5, -5, -5), high=(5, 5, 5))
    config = CellConfig(cameras={}, arm_model=arm, table=Table(height=-5), workspace=anywhere, tool=ToolMount())
    volume = RobotVolume.without_hand(Kinematics.of(config))
    # One sphere lies on the shoulder's axis, and so is always 2 mm from the base's.
    volume.pairs[[shape.frame == 2 and np.hypot(*shape.pose[:2, 3]) < 1e-6 for shape in volume.shapes]] = 0
    return config, volume


def _numbers(text):
    return np.array(text.split(), float)


def _origin(element):
    origin = element.find("origin")
    return make_pose(
        Rotation.from_euler("xyz", _numbers(origin.get("rpy", "0 0 0"))).as_matrix(), _numbers(origin.get("xyz"))
    )


class Judge:
    """One problem in MuJoCo, which reads the URDF itself, does its own kinematics and has true cylinders."""

    def __init__(self, source: Path, problem: Problem) -> None:
        spec = mujoco.MjSpec.from_string((source / URDF).read_text("utf-8"))
        spec.compiler.boundmass = spec.compiler.boundinertia = 0.001
        spec.compiler.fusestatic = False
        spec.add_exclude(bodyname1="base_link", bodyname2="shoulder_link")
        for kind, pose, half in problem.obstacles:
            turn = np.roll(Rotation.from_matrix(pose[:3, :3]).as_quat(), 1)
            size = half if kind == "box" else (half[0], half[2], 0)
            spec.worldbody.add_geom(
                type=getattr(mujoco.mjtGeom, f"mjGEOM_{kind.upper()}"), size=size, pos=pose[:3, 3], quat=turn
            )
        self._model = spec.compile()
        self._data = mujoco.MjData(self._model)

    def is_clear(self, waypoints) -> bool:
        """Whether a path keeps within the joint limits and touches nothing, at every millimetre."""
        rows = densify(np.atleast_2d(waypoints), JUDGED_STEP, np.array(ur.SERIES["ur5e"].levers))
        for self._data.qpos[:] in rows:
            mujoco.mj_kinematics(self._model, self._data)
            mujoco.mj_collision(self._model, self._data)
            if self._data.ncon:
                return False
        low, high = self._model.jnt_range.T
        return bool(((rows >= low - 1e-9) & (rows <= high + 1e-9)).all())
