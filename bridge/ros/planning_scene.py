"""What MoveIt is told: the robot's semantics, and the obstacles that a `CollisionChecker` knows, as boxes."""

from itertools import combinations
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from bridge.config import CellConfig
from bridge.geometry import Array, frame_from_axes, make_pose, unit
from bridge.motion.collision import BEYOND, CollisionChecker
from bridge.motion.kinematics import Kinematics
from bridge.motion.shapes import FINGER, HELD, Shape, box_between, fixed_shape
from bridge.ros_names import RosNames

GROUP = "arm"
COLUMN = 0.015  # metres: the side of the upright boxes that stand for what the cameras see
SLAB = np.array([2.0, 2.0, 0.05])  # half of the box whose top is the table


def standing(names: RosNames) -> tuple[str, ...]:
    """The base and the shoulder only turn on the spot, and the gate does not check them against the world either."""
    return names.root, names.links[0]


def hand(names: RosNames) -> tuple[str, ...]:
    """The last link and all that is on it."""
    return names.links[-1], names.flange, names.tool, *names.fingers


def srdf(config: CellConfig) -> str:
    """The arm is the planning group. Two links may touch unless the gate checks that pair."""
    names, robot = RosNames.of(config), Element("robot", name="armbridge")
    SubElement(SubElement(robot, "group", name=GROUP), "chain", base_link=names.root, tip_link=names.tool)
    place = {name: index for index, name in enumerate((names.root, *names.links))}
    place |= dict.fromkeys(hand(names), len(names.links))
    can_hit = [0, *(joint.can_hit for joint in Kinematics.of(config).model.joints)]
    for first, second in combinations(place, 2):
        if place[first] >= can_hit[place[second]]:
            SubElement(robot, "disable_collisions", link1=first, link2=second, reason="Adjacent")
    return tostring(robot, encoding="unicode")


def obstacles(checker: CollisionChecker) -> dict[str, list[Shape]]:
    config = checker.config
    normal = unit((-config.table.slope[0], -config.table.slope[1], 1))
    slab = make_pose(frame_from_axes(normal, (1, 0, 0)), (0, 0, config.table.height) - SLAB[2] * normal)
    groups = {
        "table": [Shape("table", 0, slab, SLAB)],
        "fixtures": [fixed_shape(box) for box in config.fixtures],
        "keep_out": [fixed_shape(box) for box in config.keep_out],
        "seen": _columns(checker.seen),
    }
    return {name: shapes for name, shapes in groups.items() if shapes}


def tcp_bounds(checker: CollisionChecker) -> Shape:
    """The cell's workspace, grown as the gate grows it to hold a start that lies outside."""
    here, space = checker.kinematics.pose(checker.start)[:3, 3], checker.config.workspace
    return box_between("workspace", 0, np.minimum(space.low, here - BEYOND), np.maximum(space.high, here + BEYOND))


def held_shapes(checker: CollisionChecker) -> list[Shape]:
    """In the tool's frame."""
    return [shape for shape in checker.robot.shapes if shape.name == HELD]


def finger_width(checker: CollisionChecker) -> float:
    """The widest that the fingers are during the motion."""
    pad = next(shape for shape in checker.robot.shapes if shape.name == FINGER)
    return float(2 * (abs(pad.pose[0, 3]) + pad.half_size[0] - checker.robot.gripper.pad_thickness))


def _columns(points: Array) -> list[Shape]:
    """The tight box around each unbroken upright run of occupied cells: far fewer than there are points."""
    if len(points) == 0:
        return []
    cells = np.floor(points / COLUMN).astype(int)
    order = np.lexsort(cells.T[::-1])
    steps = np.diff(cells[order], axis=0)
    starts = np.flatnonzero(np.r_[True, steps[:, :2].any(1) | (steps[:, 2] > 1)])
    lows, highs = np.minimum.reduceat(points[order], starts), np.maximum.reduceat(points[order], starts)
    return [
        Shape("seen", 0, make_pose(None, (low + high) / 2), (high - low) / 2 + 5e-4)
        for low, high in zip(lows, highs, strict=True)
    ]
