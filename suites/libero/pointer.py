"""The pointer agent. It measures the tools alone: `point_out` spares it all recognition and all reasoning.

It knows no task and no object. It meets the goals in turn, each with the tool for its kind.
"""

from typing import Any

from bridge import Cell
from bridge.geometry import UP

from .contract import PointOutResult

GOAL_TOOLS = ("place", "push", "slide", "swing", "turn")
TRIES = 3  # at each goal
VIEWING_HEIGHTS = (0.15, 0.25)  # metres above something that no camera sees


def pointer(cell: Cell, instruction: str) -> None:
    for goal in range(_told(cell, 0).goals or 0):
        for attempt in range(TRIES):
            if _is_done(cell):
                return
            if (told := _told(cell, goal)).met:
                break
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
    grasped: Any = cell.call("grasp", point=mark)
    if grasped.observation is None or not grasped.observation.robot.gripping:
        if grasped.code in ("too_wide", "no_grasp"):
            _act(cell, goal, "push", point=mark, to=told.position)
        return
    placed = _act(cell, goal, "place", position=told.position, up=told.up, yaw=told.yaw)
    if placed.status != "ok" and not _is_done(cell):
        cell.call("gripper", width=0.079)


def _slide(cell: Cell, goal: int, mark: str, attempt: int) -> None:
    _act(cell, goal, "slide", point=mark, delta=_told(cell, goal).delta)


def _swing(cell: Cell, goal: int, mark: str, attempt: int) -> None:
    _act(cell, goal, "swing", point=mark, angle=_told(cell, goal).angle)


def _turn(cell: Cell, goal: int, mark: str, attempt: int) -> None:
    _act(cell, goal, "turn", point=mark, angle=_told(cell, goal).angle)


_ACTIONS = {"put": _put, "slide": _slide, "swing": _swing, "turn": _turn}
