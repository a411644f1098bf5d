"""The robot's URDF. Its links are shaped as the gate sees them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from bridge.config import CellConfig
from bridge.geometry import UP, Array, frame_from_axes, make_pose, rotation_about, shifted, transform
from bridge.motion.gripper import gripper_of
from bridge.motion.kinematics import Kinematics
from bridge.motion.robot import arm_shapes
from bridge.motion.shapes import FINGER, FLANGE_FRAME, Shape, camera_shape, fixed_shape
from bridge.ros.frames import Frame
from bridge.ros_names import RosNames

SHARP = 0.0025  # metres: a box rounded by less is as good as the box around it
SEGMENTS = 16  # round a mesh's corner, which then lies within 4% of its radius of the shape


def link_shapes(config: CellConfig) -> dict[str, list[Shape]]:
    """Each link's shapes, in its own frame."""
    names, gripper = RosNames.of(config), gripper_of(config)
    links = (names.root, *names.links, names.flange, names.tool)  # as shapes number their frames
    cameras = [camera_shape(camera.pose) for camera in config.cameras.values() if camera.mount == "flange"]
    attachments = [fixed_shape(box, FLANGE_FRAME) for box in config.attachments]
    hand = (*attachments, *gripper.palm_shapes, *gripper.finger_shapes(gripper.max_width, gripper.max_width))
    shapes: dict[str, list[Shape]] = {name: [] for name in (*links, *names.fingers)}
    for shape in (*arm_shapes(Kinematics.of(config).model), *cameras, *(s for s in hand if s.name != FINGER)):
        shapes[links[shape.frame]].append(shape)
    fingers = [shape for shape in hand if shape.name == FINGER]
    halves = fingers[: len(fingers) // 2], fingers[len(fingers) // 2 :]
    for (name, side), half in zip(names.fingers.items(), halves, strict=True):
        shapes[name] = [replace(each, pose=shifted(each.pose, (-side * gripper.max_width / 2, 0, 0))) for each in half]
    return shapes


def primitives(shape: Shape) -> list[tuple[str, Sequence[float], Array]]:
    """A rounded box as kinds, sizes and poses: a capsule exactly, and any other as the box around it."""
    if shape.radius == 0 or np.count_nonzero(shape.half_size) > 1:
        return [("box", (2 * (shape.half_size + shape.radius)).tolist(), shape.pose)]
    ends = transform(shape.pose, [shape.half_size, -shape.half_size])
    spheres = [("sphere", [shape.radius], make_pose(None, end)) for end in ends]
    if not shape.half_size.any():
        return [spheres[0]]
    upright = shape.pose @ make_pose(frame_from_axes(shape.half_size, (1, 1, 1)))
    return [("cylinder", [2 * float(shape.half_size.max()), shape.radius], upright), *spheres]


def triangles(shape: Shape) -> Array:
    """A rounded box's surface in its own frame, N x 3 x 3, anticlockwise from outside."""
    angles = np.linspace(0, 2 * np.pi, SEGMENTS + 1)
    turn, dip = np.meshgrid(angles[:-1], angles[: SEGMENTS // 2 + 1])
    ball = np.column_stack([np.ravel(x) for x in (np.sin(dip) * np.cos(turn), np.sin(dip) * np.sin(turn), np.cos(dip))])
    corners = np.array(list(product((-1, 1), repeat=3))) * shape.half_size
    hull = ConvexHull(np.unique((corners[:, None] + shape.radius * ball).reshape(-1, 3).round(7), axis=0))
    faces = hull.points[hull.simplices]
    inward = np.linalg.det(faces) < 0
    faces[inward] = faces[inward, ::-1]
    return faces


def urdf(config: CellConfig, meshes: Path | None = None) -> str:
    """With a folder, rounded boxes are written to it as meshes. The box around one can stand out by centimetres."""
    names, kinematics, gripper = RosNames.of(config), Kinematics.of(config), gripper_of(config)
    robot = Element("robot", name="armbridge")
    for name, shapes in link_shapes(config).items():
        _add_link(robot, name, shapes, dark=name in (names.tool, *names.fingers), meshes=meshes)
    for index, joint in enumerate(kinematics.model.joints):
        frame = Frame((names.root, *names.links)[index], names.links[index], kinematics.nominal.origins[index])
        limits = (joint.lower, joint.upper, min(config.limits.joint_speed, joint.speed), joint.effort)
        _add_joint(robot, names.arm_joints[index], frame, "revolute", UP, limits)
    _add_joint(robot, f"{names.flange}_joint", Frame(names.links[-1], names.flange, kinematics.nominal.tip))
    _add_joint(robot, f"{names.tool}_joint", Frame(names.flange, names.tool, kinematics.tool_to_flange))
    for name, side in names.fingers.items():
        limits = (0, gripper.max_width / 2, gripper.max_speed / 2, gripper.max_force)
        _add_joint(robot, f"{name}_joint", Frame(names.tool, name, np.eye(4)), "prismatic", (side, 0, 0), limits)
    return tostring(robot, encoding="unicode")


def _add_link(robot: Element, name: str, shapes: Iterable[Shape], dark: bool, meshes: Path | None) -> None:
    link = SubElement(robot, "link", name=name)
    shade, colour = ("dark", "0.2 0.2 0.22 1") if dark else ("light", "0.72 0.78 0.84 1")
    for kind, attributes, pose in (geometry for shape in shapes for geometry in _geometries(shape, meshes)):
        for role in ("collision", "visual"):
            part = SubElement(link, role)
            _add_origin(part, pose)
            SubElement(SubElement(part, "geometry"), kind, attributes)
        SubElement(SubElement(part, "material", name=shade), "color", rgba=colour)


def _geometries(shape: Shape, meshes: Path | None) -> Iterator[tuple[str, dict[str, str], Array]]:
    for kind, sizes, pose in primitives(shape):
        if meshes is not None and kind == "box" and shape.radius > SHARP:
            path = meshes / f"{len(list(meshes.iterdir()))}.stl"
            _write_stl(path, triangles(shape))
            yield "mesh", {"filename": path.as_uri()}, pose
        elif kind == "box":
            yield kind, {"size": _words(sizes)}, pose
        else:
            names = ["radius"] if kind == "sphere" else ["length", "radius"]
            yield kind, dict(zip(names, _words(sizes).split(), strict=True)), pose


def _write_stl(path: Path, faces: Array) -> None:
    rows = np.zeros(len(faces), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    rows["corners"] = faces
    path.write_bytes(bytes(80) + len(faces).to_bytes(4, "little") + rows.tobytes())


def _add_joint(
    robot: Element, name: str, frame: Frame, kind: str = "fixed", axis: ArrayLike = UP, limits: Sequence[float] = ()
) -> None:
    joint = SubElement(robot, "joint", name=name, type=kind)
    SubElement(joint, "parent", link=frame.parent)
    SubElement(joint, "child", link=frame.name)
    _add_origin(joint, frame.pose)
    if limits:
        SubElement(joint, "axis", xyz=_words(axis))
        SubElement(
            joint, "limit", dict(zip(("lower", "upper", "velocity", "effort"), _words(limits).split(), strict=True))
        )


def _add_origin(parent: Element, pose: Array) -> None:
    # Taking the yaw out first keeps roll and pitch right where the pitch is a quarter turn.
    yaw = np.arctan2(pose[1, 0], pose[0, 0])
    rest = rotation_about(UP, -yaw) @ pose[:3, :3]
    angles = (np.arctan2(-rest[1, 2], rest[1, 1]), np.arctan2(-rest[2, 0], rest[0, 0]), yaw)
    SubElement(parent, "origin", xyz=_words(pose[:3, 3]), rpy=_words(angles))


def _words(numbers: ArrayLike) -> str:
    return " ".join(f"{round(number, 10) + 0.0:.11g}" for number in np.ravel(numbers).tolist())
