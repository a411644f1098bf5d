"""Pushing the held object down into a socket, and feeling round for the opening."""

from dataclasses import dataclass

import numpy as np

from bridge.errors import CannotDo
from bridge.gate.context import ToolContext
from bridge.geometry import UP, Array, describe, invert, make_pose, norm, rotation_about, shifted
from bridge.grasping.attached import AttachedObject
from bridge.motion.goals import turned_towards
from bridge.motion.shapes import PAD_TIP, finger_reach
from bridge.motion.timing import SpeedZone
from bridge.steps.controls import line_to
from bridge.steps.moving import Move, contact_speed, free_path, timed, travel

HOVER, CLEAR_OF_RIM = 0.02, 0.005  # metres above the rim: where free travel ends, and where the push begins
SEATED = 0.004  # the base may stop this far above where it is home, which is as well as its end is known
OVERSHOOT = 0.008
RIM_WIDTH = 0.006
DOWN = -0.9  # the upward part of an approach below which the fingertips come down on the rim
SHALLOWEST = 0.006
TURNS = np.radians([0, 90, -90, 180])
PECK = 0.002  # metres that the object is raised between pushes
# A sunflower's seeds: 1.4 mm apart, out to 5.5 mm.
SEARCH = [0.0008 * np.sqrt(index) * np.array([np.cos(2.4 * index), np.sin(2.4 * index), 0]) for index in range(48)]


@dataclass(frozen=True)
class Socket:
    home: Array  # where the middle of the object's base belongs
    rim: float  # the height of its mouth


def find_socket(context: ToolContext, held: AttachedObject, spot: Array, depth: float) -> Socket:
    home = spot - depth * UP
    if home[2] < context.config.table.height_at(*home[:2]) - 0.005:
        raise CannotDo("out_of_bounds", f"The object's base would end at {describe(home)}, under the table.")
    points = context.fuse().cloud.points
    near = np.linalg.norm(points[:, :2] - spot[:2], axis=1) < norm(held.shape.half_size[:2]) + RIM_WIDTH
    heights = points[near & (points[:, 2] < spot[2] + 2 * held.shape.half_size[2]), 2]
    rim = max(spot[2], float(np.quantile(heights, 0.9))) if len(heights) else spot[2]
    if rim - home[2] < SHALLOWEST:
        message = f"No rim is seen round {describe(spot)}. Mark the socket's floor, give a depth, or use place."
        raise CannotDo("no_object", message)
    free = float(held.base[2, 3] - PAD_TIP - finger_reach(held.width))
    if context.tool_pose()[2, 2] < DOWN and rim - home[2] > free + SEATED:
        raise CannotDo(
            "collision",
            f"The socket is {(rim - home[2]) * 1000:.0f} mm deep, but the object reaches only {free * 1000:.0f} mm "
            "beyond the fingertips. Insert it that far, and then press on its top.",
        )
    return Socket(home, rim)


def base_of(context: ToolContext, held: AttachedObject) -> Array:
    return (context.tool_pose() @ held.base)[:3, 3]


def carry_over(context: ToolContext, held: AttachedObject, socket: Socket) -> None:
    """Upright, and turned by quarters if the arm needs that: a square peg keeps its alignment."""
    upright = turned_towards((context.tool_pose() @ held.base)[:3, :3], UP)
    over, checker, problems = (*socket.home[:2], socket.rim + HOVER), context.checker(), []
    for turn in TURNS:
        try:
            pose = make_pose(rotation_about(UP, turn) @ upright, over) @ invert(held.base)
            path = free_path(context, checker, pose)
        except CannotDo as problem:
            problems.append(problem)
            continue
        context.call.phase = "carry"
        return travel(context, path, end=SpeedZone(0.012, 0.15))
    raise problems[0]


def push_home(context: ToolContext, held: AttachedObject, socket: Socket, force: float) -> int:
    """Returns the number of pushes that it took. If it fails, the object is still held."""
    context.call.phase = "insert"
    height = socket.rim + CLEAR_OF_RIM
    for attempt, offset in enumerate(SEARCH, 1):
        _move_base(context, held, np.array([*socket.home[:2], height]) + offset)
        down = line_to(context, _with_base_at(context, held, socket.home + offset - OVERSHOOT * UP))
        end = Move(timed(context, down, tool_speed=contact_speed(force)), -UP, force).run(context)
        reached = base_of(context, held)
        if end.ending == "contact" and reached[2] < socket.home[2] + min(SEATED, (socket.rim - socket.home[2]) / 2):
            return attempt
        if end.ending == "contact" and reached[2] < socket.rim - 2 * SEATED:
            short = f"{(reached[2] - socket.home[2]) * 1000:.0f} mm short"
            message = f"The object entered the socket but stopped {short}. It is still held. It may need more force."
            raise CannotDo("jammed", message, attempts=attempt, depth=socket.rim - float(reached[2]))
        height = max(socket.rim, reached[2]) + PECK
        _move_base(context, held, np.array([*reached[:2], height]))
        if end.ending != "contact":
            message = f"The object met no floor by {describe(reached)}, so it was not released. Give a greater depth."
            raise CannotDo("no_contact", message, attempts=attempt)
    raise CannotDo(
        "blocked",
        f"In {len(SEARCH)} pushes round {describe(socket.home)} the object never went home: the last stopped "
        f"{(reached[2] - socket.home[2]) * 1000:.0f} mm short. It is still held. Check that the socket is empty "
        "and wide enough, and mark it from close by.",
        attempts=len(SEARCH),
    )


def _with_base_at(context: ToolContext, held: AttachedObject, position: Array) -> Array:
    return shifted(context.tool_pose(), position - base_of(context, held))


def _move_base(context: ToolContext, held: AttachedObject, position: Array) -> None:
    travel(context, line_to(context, _with_base_at(context, held, position)), tool_speed=0.1)
