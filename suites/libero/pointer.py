"""The pointer agent. It measures the tools alone: `point_out` spares it all recognition and all reasoning.

It knows no task and no object. It meets the goals in turn, each with the tool for its kind.
"""

from typing import Any

import numpy as np

from bridge import Cell
from bridge.geometry import UP, Array, unit

from .contract import PointOutResult

GOAL_TOOLS = ("place", "push", "wipe", "slide", "swing", "turn")
TRIES = 3  # at each goal
WIDE_OPEN = 0.085
DROP = 0.2  # metres that an object may fall
LOOKING_DOWN, PEERING = 0.6, (0.18, 0.25, 0.33)  # into an opening: a slope, and metres back from the spot
VIEWING_HEIGHTS = (0.15, 0.25)  # metres above something that no camera sees


def pointer(cell: Cell, instruction: str) -> None:
    for goal in range(_told(cell, 0).goals or 0):
        for attempt in range(TRIES):
            if _is_done(cell):
                return
            if (told := _told(cell, goal)).met:
                break
            if attempt:  # a new view, and room for the arm
                cell.call("move_to", home=True)
                told = _told(cell, goal)
            if (mark := _mark(cell, goal, told)) is not None:
                _ACTIONS[str(told.action)](cell, goal, mark, attempt)


def _is_done(cell: Cell) -> bool:
    return bool(getattr(cell.call("check_task"), "success", False))


def _told(cell: Cell, goal: int) -> PointOutResult:
    told = cell.call("point_out", goal=goal)
    return told if isinstance(told, PointOutResult) else PointOutResult()


def _mark(cell: Cell, goal: int, told: PointOutResult) -> str | None:
    for height in VIEWING_HEIGHTS:
        if told.look_at is not None:
            cell.call("move_to", position=told.look_at + height * UP, approach=-UP)
            told = _told(cell, goal)
    marked = cell.call("mark_point", observation=told.seen_in, camera=told.camera, pixel=told.pixel)
    return marked.id if marked.status == "ok" else None


def _act(cell: Cell, goal: int, tool: str, **arguments: Any) -> Any:
    """The tool's verdict and then LIBERO's both go into the record, to be compared."""
    result = cell.call(tool, **arguments)
    _told(cell, goal)
    return result


def _put(cell: Cell, goal: int, mark: str, attempt: int) -> None:
    told = _told(cell, goal)
    if told.entry is not None or attempt:  # no camera sees under a roof from afar, nor all that is at the table's side
        way = unit((told.entry or (0, np.sign(np.array(told.position)[1]), 0)) - LOOKING_DOWN * UP)
        for back in PEERING:
            if cell.call("move_to", position=np.array(told.position) - back * way, approach=way).status == "ok":
                cell.call("move_to", home=True)
                break
    approach = told.grip or (-UP if told.up is not None or attempt == 1 else None)
    jaw = np.cross(told.up, UP) if told.up is not None and attempt != 1 else None  # the axis that it tips about
    grasped: Any = cell.call("grasp", point=mark, at_mark=told.grip is not None, approach=approach, jaw=jaw)
    if grasped.status == "ok" or _is_gripping(grasped):
        stance = {"up": told.up, "yaw": told.yaw} if attempt < TRIES - 1 or told.entry else {}  # at last, anyhow
        _act(cell, goal, "place", position=told.position, drop=DROP, **stance)
    elif grasped.code == "too_wide":
        _push(cell, goal, mark, np.array(told.position))
    if not _is_done(cell) and _is_gripping(cell.call("observe")):
        if (spot := getattr(grasped.observation, "robot", None)) is not None:  # back where it was
            cell.call("place", position=spot.position, drop=DROP)
        cell.call("gripper", width=WIDE_OPEN)


def _is_gripping(result: Any) -> bool:
    robot = getattr(getattr(result, "observation", result), "robot", None)
    return robot is not None and robot.gripping


def _push(cell: Cell, goal: int, mark: str, to: Array) -> None:
    """With no room behind it, or beside its way, it is drawn along by fingertips that press on its middle."""
    if _act(cell, goal, "push", point=mark, to=to).status != "refused":
        return
    if (found := getattr(cell.call("segment", point=mark), "object", None)) is not None:
        _act(cell, goal, "wipe", path=[found.centre, (*to[:2], found.centre[2])], approach=-UP)


def _slide(cell: Cell, goal: int, mark: str, attempt: int) -> None:
    told = _told(cell, goal)
    _act(cell, goal, "slide", point=mark, delta=told.delta, until_stop=told.to_stop)


def _swing(cell: Cell, goal: int, mark: str, attempt: int) -> None:
    told = _told(cell, goal)
    _act(cell, goal, "swing", point=mark, angle=told.angle, until_stop=told.to_stop)


def _turn(cell: Cell, goal: int, mark: str, attempt: int) -> None:
    told = _told(cell, goal)
    _act(cell, goal, "turn", point=mark, angle=told.angle, until_stop=told.to_stop)


_ACTIONS = {"put": _put, "slide": _slide, "swing": _swing, "turn": _turn}
