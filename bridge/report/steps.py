"""A journal's lines as the report shows them: calls and asides, made of plain text and numbers.

A damaged record can hold anything, so each value is converted here, where a failure costs only its own line.
"""

import json
import math
from dataclasses import dataclass, field, replace
from typing import Any

from bridge.record import RecordedCall
from bridge.record.blobs import blob_in
from bridge.record.journal import Entry
from bridge.record.reader import MALFORMED
from bridge.record.salvage import Line

SHOWN_ELSEWHERE = {"id", "status", "code", "message", "based_on", "observation", "images", "robot", "time"}

Fields = list[tuple[str, str]]


@dataclass(frozen=True)
class Seen:
    """An observation. Its images are blobs' names, by camera."""

    id: str
    time: float
    colour: dict[str, str]
    depth: dict[str, str]
    robot: Entry


@dataclass(frozen=True)
class Step:
    """A call. One that has no result has no status."""

    line: int  # of its intent
    row: int
    id: str
    tool: str
    client: str
    arguments: Fields
    began: float  # seconds on the cell's clock
    ended: float
    last_line: int
    outcome: Entry | None = None
    status: str = ""
    code: str = ""
    phase: str = ""
    message: str = ""
    based_on: list[str] = field(default_factory=list)
    measured: Fields = field(default_factory=list)
    drawn: dict[str, str] = field(default_factory=dict)
    seen: list[Seen] = field(default_factory=list)


@dataclass(frozen=True)
class Aside:
    line: int
    summary: str
    details: Fields
    unreadable: bool = False


def timeline_of(lines: list[Line]) -> list[Step | Aside]:
    timeline = _Timeline()
    for line in lines:
        try:
            timeline.add(line)
        except MALFORMED:
            summary = f"Line {line.index + 1} {'cannot be read' if line.excerpt else 'is blank'}"
            timeline.items.append(Aside(line.index, summary, fields(line.excerpt or {}), unreadable=True))
    return timeline.items


def fields(values: Any) -> Fields:
    if isinstance(values, dict):
        return [(name, brief(value)) for name, value in values.items()]
    return [("", brief(values))]


def brief(value: Any) -> str:
    """Text as it is, and anything else as JSON with short numbers."""
    if isinstance(value, str):
        return value
    return json.dumps(json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 4)), ensure_ascii=False)


class _Timeline:
    def __init__(self) -> None:
        self.items: list[Step | Aside] = []
        self._rows = 0
        self._unanswered: dict[str, int] = {}  # places in `items`, by the call's id

    def add(self, line: Line) -> None:
        if (entry := line.entry) is None:
            raise ValueError("not an entry")
        if entry["kind"] == "intent":
            self._begin(line.index, entry)
        elif entry["kind"] == "result":
            if entry["id"] not in self._unanswered:
                lost = {"client": "a client that the record has lost", "arguments": {}, "tool": "a call"}
                self._begin(line.index, lost | entry)
            place = self._unanswered.pop(entry["id"])
            begun = self.items[place]
            assert isinstance(begun, Step)
            self.items[place] = _concluded(begun, line.index, entry)
        elif entry["kind"] == "annotation":
            self.items.append(Aside(line.index, f"{entry['topic']}: {brief(entry['data'])}", fields(entry["data"])))
        elif entry["kind"] == "repeat":
            said = f"{entry['client']} sent request {entry['request_id']} again and got the result of {entry['id']}"
            self.items.append(Aside(line.index, f"{said}. Nothing moved.", []))

    def _begin(self, line: int, intent: Entry) -> None:
        names, time = [str(intent[name]) for name in ("id", "tool", "client")], _seconds(intent["time"])
        step = Step(line, self._rows, names[0], names[1], names[2], fields(intent["arguments"]), time, time, line)
        self._unanswered[step.id] = len(self.items)
        self.items.append(step)
        self._rows += 1


def _concluded(step: Step, line: int, outcome: Entry) -> Step:
    result = outcome["result"]
    own = {name: value for name, value in result.items() if name not in SHOWN_ELSEWHERE and value not in (None, [])}
    drawn = {name: blob for name, value in own.items() if (blob := blob_in(value))}
    seen = [result] if outcome["phase"] == "aside" and result["images"] else RecordedCall({}, outcome).observations
    return replace(
        step,
        ended=_seconds(outcome["time"]),
        last_line=line,
        outcome=outcome,
        status=str(result["status"]),
        code=str(result["code"]),
        phase=outcome["phase"],
        message=str(result["message"]),
        based_on=[str(cited) for cited in result["based_on"]],
        measured=fields({name: value for name, value in own.items() if name not in drawn}),
        drawn=drawn,
        seen=[_seen(each) for each in seen],
    )


def _seen(observation: Entry) -> Seen:
    images = observation["images"].items()
    colour, depth = ({camera: str(image[kind]["blob"]) for camera, image in images} for kind in ("rgb", "depth"))
    return Seen(str(observation["id"]), _seconds(observation["time"]), colour, depth, dict(observation["robot"] or {}))


def _seconds(value: Any) -> float:
    if not math.isfinite(seconds := float(value)):
        raise ValueError("a time must be finite")
    return seconds
