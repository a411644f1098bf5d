"""Getting the fingers to a control on a panel, and away from it again."""

from dataclasses import dataclass

import numpy as np

from bridge.contract.base import Vector
from bridge.core.evidence import Mark
from bridge.core.executor import Executor
from bridge.core.motions import FINGERTIP_CONTACT
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import UP, Array, describe, frame_from_axes, make_pose, rotation_about, shifted, unit
from bridge.motion.collision import CollisionError
from bridge.motion.goals import require_reachable, turned_towards
from bridge.motion.gripper import GripperModel
from bridge.motion.kinematics import Kinematics
from bridge.motion.planner import travel_cost
from bridge.motion.straight import straight_path
from bridge.motion.timing import SpeedZone
from bridge.parameters import PINCHING
from bridge.steps.approaching import Approach
from bridge.steps.carrying import require_empty_hand
from bridge.steps.moving import clear_line, travel

ARRIVAL = SpeedZone(length=0.015, speed=0.1)
QUARTER_TURNS = (0.0, np.pi / 2, np.pi / 4, -np.pi / 4)
GIVEN_UNCERTAINTY = 0.001  # metres, of a position that the caller states


@dataclass(frozen=True)
class Spot:
    """A point on a control, and the unit direction in which the fingers come at it. Metres in base_link."""

    position: Array
    approach: Array
    uncertainty: float


def locate(scene: PlanningScene, where: Mark | Vector | None, approach: Vector | None) -> Spot:
    """Refuses if the hand is full."""
    scene.refresh()
    require_empty_hand(scene, "Set it down first.")
    way, normal = -UP, where.normal if isinstance(where, Mark) else None
    if approach is not None:
        way = unit(approach)
    elif normal is not None and normal[2] < np.cos(PINCHING.square):
        way = -unit(normal * (1, 1, abs(normal[2]) > np.sin(PINCHING.square)))
    if isinstance(where, Mark):
        return Spot(where.position, way, where.uncertainty)
    return Spot(np.array(where), way, GIVEN_UNCERTAINTY)


def rotations_towards(tcp: Array, approach: Array) -> list[Array]:
    """TCP rotations for a control that does not mind the jaw's direction, the one nearest to a pose first."""
    nearest = turned_towards(tcp[:3, :3], approach)
    return [rotation_about(approach, turn) @ nearest for turn in QUARTER_TURNS]


def tips_at(gripper: GripperModel, position: Array, rotation: Array, width: float) -> Array:
    """The TCP pose that puts the ends of the fingers, this many metres apart, either side of a position."""
    rotation = frame_from_axes(rotation[:, 2], rotation[:, 0])
    return make_pose(rotation, position - (gripper.pad_tip + gripper.reach(width)) * rotation[:, 2])


def plan_approach(scene: PlanningScene, pose: Array, opening: float, wind_up: float = 0.0) -> Approach:
    """A clear way to a TCP pose that ends along the fingers. `wind_up`: radians of wrist to leave room for."""
    start, kinematics = scene.state.joints(), scene.kinematics
    goals = require_reachable(scene.config, kinematics, pose, start)
    goals.sort(key=lambda goal: _effort(kinematics, start, goal, wind_up))
    return approach_to(scene, goals, opening)


def approach_to(scene: PlanningScene, goals: list[Array], opening: float) -> Approach:
    """A clear way to the first of these joint positions that has one, ending along the fingers."""
    start, kinematics = scene.state.joints(), scene.kinematics
    widths = [scene.state.fingers().width, opening]
    travelling = scene.checker(widths, empty_hand=True)
    near = travelling.with_hand(scene.volume([opening], start, empty_hand=True))
    problems = []
    for goal in goals:
        try:
            pose = kinematics.pose(goal)
            way_out = straight_path(kinematics, goal, shifted(pose, -PINCHING.standoff * pose[:3, 2]))
            near.require_clear(way_out, "At the control")
            travelling.require_clear(way_out[-1], "Above the control")
            return Approach(scene.plan(travelling, [way_out[-1]]), way_out[::-1], opening, ARRIVAL)
        except CannotDo as problem:
            problems.append(problem)
    raise problems[0]


def _effort(kinematics: Kinematics, start: Array, goal: Array, wind_up: float) -> tuple[bool, float]:
    """Another configuration comes last. Keeping the wrist near the middle of its range spares its cable."""
    same = kinematics.solve(kinematics.pose(goal), start)
    halfway = np.append(goal[:-1], goal[-1] + wind_up / 2)
    winding = max(0.0, float(kinematics.winding(halfway)) - np.pi / 2)
    return not np.allclose(same, goal, atol=0.1), float(travel_cost(goal - start)) + 2 * winding


def first_approach(scene: PlanningScene, ways: list[tuple[Array, float]], wind_up: float = 0.0) -> Approach:
    """The way to the first (TCP pose, opening) that the arm can get to."""
    problems = []
    for pose, opening in ways:
        try:
            return plan_approach(scene, pose, opening, wind_up)
        except CannotDo as problem:
            problems.append(problem)
    first, start = problems[0], f"The fingers cannot get to the control near {describe(ways[0][0][:3, 3])}"
    if isinstance(first, CollisionError):
        raise CannotDo(first.code, f"{start}: {first.collision.cause}.")
    raise CannotDo(first.code, f"{start}. {first}")


def retreat(executor: Executor, scene: PlanningScene) -> None:
    executor.enter("withdraw")
    tcp = scene.state.tcp_pose()
    travel(executor, scene, clear_line(scene, shifted(tcp, -PINCHING.retreat * tcp[:3, 2])), FINGERTIP_CONTACT)
