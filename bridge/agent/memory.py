"""Working memory. The host writes it from the gate's results, so a planner cannot talk anything into it."""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bridge.agent.presentation import observation_in
from bridge.agent.redaction import one_line
from bridge.contract import FindResult, MarkPointResult, PlaceResult, Result, SegmentResult
from bridge.contract.base import Vector
from bridge.geometry import describe

MAX_RECEIPTS, MAX_NOTES, MAX_LISTED, MAX_MARKS = 24, 10, 12, 500
# Objects have no names here. One picked up this near to where another was left is taken to be that one.
SAME_PLACE, SAME_HEIGHT, FALL_RADIUS = 0.04, 0.1, 0.15


@dataclass
class Taken:
    origin: Vector
    taken_by: str


@dataclass
class Moved(Taken):
    left_at: Vector
    left_by: str
    dropped: bool


class Memory:
    def __init__(self) -> None:
        self.receipts: deque[str] = deque(maxlen=MAX_RECEIPTS)
        self.notes: deque[str] = deque(maxlen=MAX_NOTES)
        self.held: Taken | None = None
        self.moved: list[Moved] = []
        self.unknown: str | None = None  # the call whose outcome nobody has looked at
        self._marks: dict[str, Vector] = {}

    def learn(self, tool: str, arguments: Mapping[str, Any], result: Result) -> None:
        if tool == "note" and result.status == "ok":
            self.notes.append(f"{result.id}: {one_line(arguments.get('text'), 500)}")
        elif tool != "observe" and result.status != "refused":
            basis = f" (from {', '.join(result.based_on[:3])})" if result.based_on else ""
            self.receipts.append(f"{result.id} {result.status}{basis}: {one_line(result.message, 160)}")
        self._marks = dict([*self._marks.items(), *_places_in(result).items()][-MAX_MARKS:])
        seen = observation_in(result)
        if result.status == "unknown":
            self.unknown = result.id
        elif seen is not None and seen.robot is not None:
            self.unknown = None
            if seen.robot.gripping and self.held is None:
                marked = (self._marks[cited] for cited in result.based_on if cited in self._marks)
                self._take(next(marked, seen.robot.position), result.id)
            elif self.held is not None and not seen.robot.gripping:
                placed = result.position if isinstance(result, PlaceResult) else None
                dropped = result.code == "dropped" or tool == "observe"
                self._leave(self.held, placed or seen.robot.position, result.id, dropped)

    def urgent(self) -> list[str]:
        """Obligations that a finished task should not leave open."""
        found = [f"The outcome of {self.unknown} is unknown. Observe."] if self.unknown else []
        if self.held is not None:
            found.append(f"The gripper holds what {self.held.taken_by} took from {describe(self.held.origin)}.")
        return found + [
            f"What {item.taken_by} took from {describe(item.origin)} was dropped during {item.left_by}."
            for item in self.moved[-MAX_LISTED:]
            if item.dropped
        ]

    def obligations(self) -> list[str]:
        """Those, and what was moved and not put back."""
        set_down = [item for item in self.moved if not item.dropped]
        found = self.urgent() + [
            f"What {item.taken_by} took from {describe(item.origin)} was left at {describe(item.left_at)} "
            f"by {item.left_by}."
            for item in set_down[-MAX_LISTED:]
        ]
        if len(set_down) > MAX_LISTED:
            found.append(f"{len(set_down) - MAX_LISTED} more things were moved before those.")
        return found

    def _take(self, position: Vector, call: str) -> None:
        for item in reversed(self.moved):  # the latest is the top of a stack
            radius = FALL_RADIUS if item.dropped else SAME_PLACE
            if math.dist(position[:2], item.left_at[:2]) < radius:
                self.moved.remove(item)
                self.held = Taken(item.origin, item.taken_by)
                return
        self.held = Taken(position, call)

    def _leave(self, item: Taken, position: Vector, call: str, dropped: bool) -> None:
        self.held = None
        beside, above = math.dist(position[:2], item.origin[:2]), abs(position[2] - item.origin[2])
        if dropped or beside >= SAME_PLACE or above >= SAME_HEIGHT:
            self.moved.append(Moved(item.origin, item.taken_by, position, call, dropped))


def _places_in(result: Result) -> dict[str, Vector]:
    """Where each mark or object is that a result gives an id to."""
    if isinstance(result, MarkPointResult) and result.position is not None:
        return {result.id: result.position} | {each.id: each.position for each in result.marks or ()}
    if isinstance(result, SegmentResult) and result.object is not None:
        return {result.object.id: result.object.top}
    return {each.id: each.top for each in result.objects} if isinstance(result, FindResult) else {}
