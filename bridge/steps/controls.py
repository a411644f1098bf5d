"""Getting the fingers to a control on a panel, and away from it again."""

from dataclasses import dataclass

import numpy as np

from bridge.contract.bench import OnControl
from bridge.errors import CannotDo
from bridge.gate.context import ToolContext
from bridge.geometry import UP, Array, describe, frame_from_axes, make_pose, rotation_about, shifted, unit
from bridge.motion.blending import blend
from bridge.motion.goals import require_reachable, turned_towards
from bridge.motion.planner import travel_cost
from bridge.motion.shapes import PAD_TIP, finger_reach
from bridge.motion.straight import straight_path, straight_prefix
from bridge.motion.timing import SpeedZone
from bridge.steps.gripping import FULL_SPEED
from bridge.steps.moving import Move, timed, travel

LIGHT_GRIP = 20.0  # newtons
STANDOFF = 0.035  # metres back along the fingers at which the straight approach begins, and the retreat ends
ARRIVAL = SpeedZone(length=0.015, speed=0.1)
SQUARE = np.radians(25)  # depth noise can tilt a small face's normal this far from level or upright
QUARTER_TURNS = (0.0, np.pi / 2, np.pi / 4, -np.pi / 4)


@dataclass(frozen=True)
class Spot:
    """A point on a control, and the way that the fingers come at it."""

    position: Array
    approach: Array
    uncertainty: float


def locate(context: ToolContext, request: OnControl) -> Spot:
    """Refuses if the hand is full."""
    context.world()
    mark = None if request.point is None else context.mark(request.point)
    if context.held is not None and context.fingers().contact:
        raise CannotDo("already_holding", "The fingers hold something. Set it down first.")
    context.hold(None)
    approach = -UP
    if request.approach is not None:
        approach = unit(request.approach)
    elif mark is not None and mark.normal is not None and mark.normal[2] < np.cos(SQUARE):
        approach = -unit(mark.normal * (1, 1, abs(mark.normal[2]) > np.sin(SQUARE)))
    if mark is None:
        return Spot(np.array(request.position), approach, 0.001)
    return Spot(mark.position, approach, mark.uncertainty)


def require_allowed(context: ToolContext, force: float) -> None:
    if force > (most := context.config.limits.contact_force):
        raise CannotDo("out_of_bounds", f"force is {force:g} N; this cell allows at most {most:g} N.")


def rotations_towards(context: ToolContext, approach: Array) -> list[Array]:
    """Tool orientations for a control that does not mind the jaw's direction, the present one first."""
    nearest = turned_towards(context.tool_pose()[:3, :3], approach)
    return [rotation_about(approach, turn) @ nearest for turn in QUARTER_TURNS]


def tips_at(position: Array, rotation: Array, width: float) -> Array:
    """The tool pose that puts the ends of the fingers, this far apart, either side of a position."""
    rotation = frame_from_axes(rotation[:, 2], rotation[:, 0])
    return make_pose(rotation, position - (PAD_TIP + finger_reach(width)) * rotation[:, 2])


def plan_approach(context: ToolContext, pose: Array, opening: float, wind_up: float = 0.0) -> Array:
    """A clear path to a pose that ends along the fingers. `wind_up` is the turn of the wrist to leave room for."""
    start = context.joints()
    goals = require_reachable(context.config, context.kinematics, pose, start)
    goals.sort(key=lambda goal: _effort(start, goal, wind_up))
    travelling = context.checker([context.fingers().width, opening])
    near = travelling.with_hand(context.volume([opening], start))
    problems = []
    for goal in goals:
        try:
            back = shifted(context.kinematics.pose(goal), -STANDOFF * pose[:3, 2])
            way_out = straight_path(context.kinematics, goal, back)
            near.require_clear(way_out, "At the control")
            travelling.require_clear(way_out[-1], "Above the control")
            there = context.plan(travelling, [way_out[-1]])
            return blend([there, way_out[::-1]], near.travelling(start, goal), most=0.12)
        except CannotDo as problem:
            problems.append(problem)
    raise problems[0]


def _effort(start: Array, goal: Array, wind_up: float) -> tuple[bool, float]:
    """Turning the wrist over comes last. Keeping it near the middle of its range spares its cable."""
    winding = max(0.0, abs(goal[5] + wind_up / 2) - np.pi / 2)
    return bool(np.sin(goal[4]) * np.sin(start[4]) < 0), float(travel_cost(goal - start)) + 2 * winding


def first_approach(context: ToolContext, ways: list[tuple[Array, float]], wind_up: float = 0.0) -> tuple[Array, float]:
    """The path and the opening for the first (pose, opening) that the arm can get to."""
    problems = []
    for pose, opening in ways:
        try:
            return plan_approach(context, pose, opening, wind_up), opening
        except CannotDo as problem:
            problems.append(problem)
    cause = str(problems[0]).split(", with the tool")[0].rstrip(".")
    where = describe(ways[0][0][:3, 3])
    raise CannotDo(problems[0].code, f"The fingers cannot get to the control near {where}. {cause}.")


def approach(context: ToolContext, path: Array, opening: float) -> None:
    """Follow a planned approach while the fingers go to their opening."""
    context.call.phase = "approach"
    trajectory = timed(context, path, end=ARRIVAL)
    context.show(trajectory)
    late = abs(opening - context.fingers().width) / FULL_SPEED - (trajectory.duration - STANDOFF / ARRIVAL.speed)
    context.start_fingers(opening, LIGHT_GRIP, FULL_SPEED)
    if late > 0:
        context.sleep(late)
    Move(trajectory).run(context)
    context.await_fingers()


def line_to(context: ToolContext, pose: Array) -> Array:
    """As much of a line as is safe with the fingers in contact. It has at least the present joints."""
    checker = context.checker().touching()
    path = straight_prefix(context.kinematics, checker.start, pose)[0]
    return path[: max(1, checker.clear_length(path))]


def retreat(context: ToolContext) -> None:
    context.call.phase = "withdraw"
    tool = context.tool_pose()
    travel(context, line_to(context, shifted(tool, -(STANDOFF + 0.015) * tool[:3, 2])))
