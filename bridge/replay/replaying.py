"""Calls run again in the order in which they had the cell, under the ids that they had."""

import contextlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bridge.config import CellConfig
from bridge.contract import Result
from bridge.core.call import Call
from bridge.core.stopping import Progress, StopSignal
from bridge.errors import ArmbridgeError, CannotDo
from bridge.gate.arguments import parse_request
from bridge.gate.context import Tool, ToolContext
from bridge.gate.recorder import outcome_fields
from bridge.gate.running import ASIDE, answer, known_tools, run_tool, verdict_of
from bridge.ports import Backend
from bridge.record import Record, open_record, verify
from bridge.record.journal import Entry, plain
from bridge.record.reader import reading
from bridge.replay.difference import Comparison, Difference
from bridge.replay.rebuilding import episode_of, rebuild
from bridge.replay.refusals import GateAnswers

if TYPE_CHECKING:
    from bridge.evaluation import Suite

NOT_THE_CALLS = (
    "kind",
    "seq",
    "wall_time",
    "prev",
    "hash",
    "stop_poll",
    "frames",
)  # a result entry's fields that are not compared


@dataclass(frozen=True)
class Replay:
    exact: bool
    message: str
    calls: int  # how many ran again with the same result
    difference: Difference | None = None


def replay(
    run: str | Path,
    backend: Backend | None = None,
    *,
    tools: Iterable[Tool] = (),
    suite: "Suite | None" = None,
    on_call: Callable[[Entry], None] = lambda intent: None,
    judged: bool = False,
) -> Replay:
    """Run a record again, and close the backend. Nothing is written.

    Give a fresh `backend` if the run's had a scene or an `on_step` of your own, the `tools` that it added, and
    for an episode of an evaluation its `suite`, unless that is installed. An episode's verdict is compared only
    if `judged` says that `backend` gives it, as in `rescore`: a task's verifier may run code that the agent submitted.
    """
    record = open_record(run)
    with reading(record):
        backend, own_tools = (backend, ()) if backend else rebuild(record, suite)
        with contextlib.closing(backend):
            offered = known_tools(backend, [*own_tools, *tools])
            outcome = _Replayer(record, backend, offered, on_call, judged or episode_of(record) is None).run()
    check = verify(run)
    if check.bad_entry is not None or (record.end is not None and not check.ok):
        found = "" if outcome.exact else f"{outcome.message}; "
        return Replay(False, f"{found}the record is not whole: {check.message}", outcome.calls, outcome.difference)
    return outcome


class _RecordedStop(StopSignal):
    """Raised once the call has got as far as it had when it noticed the stop, however often it asks."""

    def __init__(self, stopped_at: Entry | None) -> None:
        super().__init__()
        self._stopped_at = None if stopped_at is None else Progress(**stopped_at)

    @property
    def raised(self) -> bool:
        return self._stopped_at is not None and (
            (now := self.progress()) == self._stopped_at or now[:2] > self._stopped_at[:2]
        )


class _Replayer:
    def __init__(
        self, record: Record, backend: Backend, tools: dict[str, Tool], on_call: Callable[[Entry], None], judged: bool
    ) -> None:
        self._record, self._backend, self._tools, self._on_call = record, backend, tools, on_call
        self._intents = {call.intent["id"]: call.intent for call in record.calls}
        approvals = (entry["data"] for entry in record.entries if entry.get("topic") == "approval")
        answers = {approval.get("id"): approval for approval in approvals}
        approver = partial(_answer_again, answers) if record.start.get("supervised") else None
        self._context = ToolContext(backend, approver)
        self._answers = GateAnswers(record, self._context.observations.evidence)
        self._same = self._turned_away = self._unworded = self._aside = self._annotations = 0
        self._judged = judged

    def run(self) -> Replay:
        for entry in self._record.entries:
            if entry.get("interrupted"):
                message = f"{self._same} calls replay exactly; then {entry['id']} was interrupted, as by Ctrl-C"
                return Replay(False, f"{message}, at a moment that cannot be found again", self._same)
            if (difference := self._take(entry)) is not None:
                return Replay(False, f"{difference}{self._likely_cause()}", self._same, difference)
        message = f"{self._same} calls replay exactly"
        if self._turned_away:
            message += f"; {self._turned_away} more never reached the cell, and the gate's answers fit"
        if self._unworded:
            message += f"; the wording of {self._unworded} of those is not compared"
        if self._annotations:
            message += f"; {self._annotations} annotations are the host's word, and are not compared"
        if self._aside:
            message += f"; {self._aside} observations that were taken during a motion are not compared"
        if self._record.end is None:
            message += "; then the run was cut short"
        elif not self._judged:
            message += "; the task's verdict is not judged again, which `armbridge rescore` does"
        return Replay(True, message, self._same)

    def _take(self, entry: Entry) -> Difference | None:
        comparison = Comparison(self._record.blobs)
        if entry["kind"] == "start":
            recorded, replayed = self._start(entry)
        elif entry["kind"] == "end":
            recorded, replayed = self._end(entry)
        elif entry["kind"] == "result":
            recorded, replayed = self._call(entry, comparison)
        else:
            self._note(entry)
            return None
        for field, detail in comparison.differences(recorded, replayed):
            return Difference(entry["seq"], entry.get("id") or entry["kind"], field, detail)
        self._same += entry["kind"] == "result" and entry["phase"] not in ("check", ASIDE)
        return None

    def _note(self, entry: Entry) -> None:
        if entry["kind"] == "annotation" and entry["topic"] == "calibration":
            self._context.recalibrate(CellConfig.model_validate(self._context.config.model_dump() | entry["data"]))
        elif entry["kind"] == "annotation" and entry["topic"] != "approval":
            self._annotations += 1

    def _start(self, start: Entry) -> tuple[Entry, Entry]:
        recorded = {"scene_hash": start["backend"].get("scene_hash"), "config": start["config"]}
        config = self._backend.config.model_dump(mode="json")
        return recorded, _only({"scene_hash": self._backend.describe().get("scene_hash"), "config": config}, recorded)

    def _end(self, end: Entry) -> tuple[Entry, Entry]:
        replayed: Entry = {"resources": {"calls": len(self._intents), "seconds": self._context.now()}}
        recorded = _only(end, replayed)
        if self._judged:
            recorded["verdict"], replayed["verdict"] = end["verdict"], plain(verdict_of(self._backend))
        return recorded, replayed

    def _call(self, outcome: Entry, images: Comparison) -> tuple[Entry, Entry]:
        """The result entry's fields as they were recorded, and as they are this time."""
        intent, evidence = self._intents[outcome["id"]], self._context.observations.evidence
        self._on_call(intent)
        number, stop = int(intent["id"].rpartition("-")[2]), _RecordedStop(outcome.get("stopped_at"))
        call = Call(number, intent["id"], intent["tool"], intent["client"], intent["arguments"], stop)
        recorded = {key: value for key, value in outcome.items() if key not in NOT_THE_CALLS}
        if outcome["phase"] == "check":  # its time is that of whatever else was running
            self._turned_away += 1
            replayed = outcome_fields(call, self._turn_away(intent, outcome), outcome["time"], images)
        elif outcome["phase"] == ASIDE and call.tool == "observe" and self._answers.running_at(outcome):
            evidence.add_aside(call.id)  # at a moment of another call that cannot be found again
            self._aside += 1
            replayed = recorded
        else:
            recorded["began"], began = intent["time"], self._context.now()
            replayed = outcome_fields(call, self._dispatch(call), self._context.now(), images) | {"began": began}
        if "parameters" not in self._record.start:  # it was written before records held a time series
            replayed.pop("series", None)
        evidence.add_result(call.id)
        return recorded, replayed

    def _turn_away(self, intent: Entry, outcome: Entry) -> Result:
        """The recorded answer if the gate could have given it, or else the nearest that it could."""
        tool = None if intent["id"].startswith("call-") else self._tools.get(intent["tool"])
        said = tuple(outcome["result"].get(key) for key in ("status", "code", "message"))
        possible = [
            (status, str(code), said[2] if message is None else message, message is not None)
            for status, code, message in self._answers.possible(intent, outcome, tool.spec if tool else None)
        ]
        admitted = ("ok", "ok", "The gate had no cause to turn this call away.", True)
        status, code, message, worded = min(
            possible or [admitted], key=lambda each: (each[:3] != said, each[1] != said[1], not each[3])
        )
        self._unworded += not worded
        return answer(tool, id=intent["id"], status=status, code=code, message=message)

    def _dispatch(self, call: Call) -> Result:
        if call.tool not in self._tools:
            raise ArmbridgeError(f"{call.id} needs the tool {call.tool!r}, which is not installed. Add it with --tool")
        tool = self._tools[call.tool]
        call.acts = tool.spec.effect == "acts"
        try:
            request = parse_request(tool.spec, call.arguments)
            call.based_on = self._context.observations.evidence.check(request)
        except CannotDo as refusal:
            return answer(tool, id=call.id, status="refused", code=refusal.code, message=str(refusal))
        return run_tool(self._context, call, tool, request)

    def _likely_cause(self) -> str:
        start = self._record.start
        now = self._backend.describe()
        if start["backend"].get("scene_hash") != now.get("scene_hash"):
            return ". The scene has changed since the run"
        if start["backend"].get("hooked") and not now.get("hooked"):
            return ". The run had an on_step hook, which may have changed the world"
        if start.get("planner"):
            return f". The run planned with {start['planner']}, and the replay with the built-in planner"
        return ""


def _answer_again(answers: dict[str, Entry], call: Call) -> bool:
    if "message" in (given := answers.get(call.id, {})):
        raise CannotDo(given["code"], given["message"])
    return bool(given.get("approved"))


def _only(values: Any, like: Any) -> Any:
    """`values` without the keys that `like` lacks, such as the settings that a later release added."""
    if isinstance(values, dict) and isinstance(like, dict):
        return {key: _only(value, like[key]) for key, value in values.items() if key in like}
    return values
