"""Which calls went wrong, and whether a later call made that good."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from bridge.record import RecordedCall

LOST_HOLD = ("dropped", "slipped")
SAME_PLACE = 0.08  # metres between two targets that count as one
_OBJECT_MAY_BE_ELSEWHERE = (*LOST_HOLD, "no_object", "stale_evidence", "missed", "wrong_object")
_QUESTIONS = ("solve_ik", "note")
_MOVES = ("move_to", "move_joints")
_NOT_PROGRESS = ("stop", "wait", "gripper", *_MOVES)

Position = Sequence[float]


class Standing(Enum):
    MADE_GOOD = "a later call did what this one could not"
    PASSED_OVER = "the caller went on to something else, and may have been right to"
    OPEN = "nothing came of it"


@dataclass(frozen=True)
class Attempt:
    """A finished call, with what is known of its aim. Positions are in metres in base_link."""

    call: RecordedCall
    tool: str
    status: str
    code: str
    phase: str
    target: Position | None
    tcp: Position | None  # after the call

    @property
    def arguments(self) -> object:
        return self.call.intent.get("arguments")

    @property
    def is_preview(self) -> bool:
        return isinstance(self.arguments, dict) and self.arguments.get("preview") is True

    @property
    def moved(self) -> bool:
        acted = self.status in ("failed", "unknown") or self.call.result.get("observation") is not None
        return acted and not self.is_preview and self.tool not in ("stop", "wait")

    @property
    def took_hold(self) -> bool:
        closed_on_something = self.tool == "gripper" and bool(self.call.result.get("contact"))
        return self.status == "ok" and (self.tool == "grasp" or closed_on_something)


def attempts_of(calls: list[RecordedCall]) -> list[Attempt]:
    attempts, tcp = [], None
    places: dict[str, Position] = {}
    for call in calls:
        if call.outcome is None:
            continue
        result, target = call.result, _target_of(call, places, tcp)
        tcp = ((result.get("observation") or result).get("robot") or {}).get("position", tcp)
        places |= _places_found(call)
        outcome = result.get("status", "ok"), result.get("code", "ok"), call.outcome["phase"]
        attempts.append(Attempt(call, call.intent["tool"], *outcome, target, tcp))
    return attempts


def standing_of(setback: Attempt, later: list[Attempt]) -> Standing:
    done = [each for each in later if each.status == "ok" and not each.is_preview]
    if setback.code in LOST_HOLD and any(each.took_hold for each in done):
        return Standing.MADE_GOOD
    if setback.code in LOST_HOLD:
        return Standing.OPEN
    if _was_corrected(setback, later):
        return Standing.MADE_GOOD
    if setback.is_preview or setback.tool in _QUESTIONS or setback.code == "busy":
        answered = any(each.tool == setback.tool and each.status == "ok" for each in later)
        return Standing.MADE_GOOD if answered or any(each.moved for each in done) else Standing.PASSED_OVER
    if setback.tool == "grasp" and setback.code != "already_holding":
        holds = [each.target for each in done if each.took_hold]
        return _by_place(None if setback.code in _OBJECT_MAY_BE_ELSEWHERE else setback.target, holds)
    if setback.tool == "place":
        return Standing.MADE_GOOD if any(each.tool in ("place", "insert") for each in done) else Standing.OPEN
    if any(each.took_hold or (each.moved and each.tool not in _NOT_PROGRESS) for each in done):
        return Standing.MADE_GOOD if _is_a_means(setback, done) else Standing.PASSED_OVER
    if setback.tool in _MOVES:
        return _by_place(setback.target, [each.tcp for each in done if each.tool in _MOVES])
    if any(each.tool == setback.tool for each in done):  # but the next mark may be on another object
        return Standing.PASSED_OVER if setback.tool == "mark_point" else Standing.MADE_GOOD
    return Standing.PASSED_OVER if any(each.tool in _MOVES for each in done) else Standing.OPEN


def _was_corrected(setback: Attempt, later: list[Attempt]) -> bool:
    """A refusal changes nothing, so a second try that got further takes its place, however that ends."""
    if setback.status != "refused":
        return False
    if setback.call.intent["id"].startswith("call-"):  # no tool has that name, so which was meant is unknown
        return any(each.moved for each in later)
    again = [each for each in later if each.tool == setback.tool and each.is_preview == setback.is_preview]
    if setback.code == "bad_request" and any(each.arguments != setback.arguments for each in again):
        return True
    if setback.phase == "check":
        return any(each.phase != "check" for each in again)
    anywhere = setback.code in _OBJECT_MAY_BE_ELSEWHERE
    return any(each.moved and (anywhere or _is_same_place(setback.target, each.target)) for each in again)


def _is_a_means(setback: Attempt, done: list[Attempt]) -> bool:
    """Looking and moving serve the skills that follow. A skill is made good only by doing it again."""
    is_skill = setback.phase != "check" and setback.tool not in (*_NOT_PROGRESS, "observe", "mark_point", "grasp")
    return not is_skill or any(each.tool == setback.tool for each in done)


def _by_place(target: Position | None, reached: list[Position | None]) -> Standing:
    if any(_is_same_place(target, each) for each in reached):
        return Standing.MADE_GOOD
    return Standing.PASSED_OVER if reached else Standing.OPEN


def _is_same_place(one: Position | None, other: Position | None) -> bool:
    """Where either is unknown, the caller has the benefit of the doubt."""
    return one is None or other is None or math.dist(one, other) <= SAME_PLACE


def _places_found(call: RecordedCall) -> dict[str, Position]:
    result = call.result
    if call.intent["tool"] == "mark_point":
        return {call.intent["id"]: result["position"]} if result.get("position") else {}
    found = result.get("objects") if call.intent["tool"] == "find" else [result.get("object")]
    return {
        each["id"]: each["centre"] for each in found or () if isinstance(each, dict) and {"id", "centre"} <= {*each}
    }


def _target_of(call: RecordedCall, places: dict[str, Position], tcp: Position | None) -> Position | None:
    assert call.outcome is not None
    if call.outcome["phase"] == "check" or call.intent["tool"] not in ("grasp", "place", "move_to"):
        return None  # the arguments may be anything
    arguments = call.intent.get("arguments") or {}
    base = arguments.get("position") or places.get(arguments.get("point", ""))
    shifts = [arguments[name] for name in ("delta", "offset") if arguments.get(name)]
    base = tcp if arguments.get("delta") else base
    return None if base is None else [sum(parts) for parts in zip(base, *shifts, strict=True)]
