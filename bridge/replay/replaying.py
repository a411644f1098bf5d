"""Calls run again in the order in which they had the cell, under the ids that they had."""

import contextlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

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

if TYPE_CHECKING:
    from bridge.evaluation import Suite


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
    if check.bad_entry is not None:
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
        approved = {approval.get("id") for approval in approvals if approval.get("approved")}
        approver = (lambda call: call.id in approved) if record.start.get("supervised") else None
        self._context = ToolContext(backend, approver)
        self._same = self._turned_away = self._aside = 0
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
            message += f"; {self._turned_away} more never reached the cell"
        if self._aside:
            message += f"; {self._aside} observations that were taken during a motion are not compared"
        if self._record.end is None:
            message += "; then the run was cut short"
        elif not self._judged:
            message += "; the task's verdict is not judged again, which `armbridge rescore` does"
        return Replay(True, message, self._same)

    def _take(self, entry: Entry) -> Difference | None:
        comparison = Comparison(self._record.blobs)
        replayed: Entry = {}
        recorded = entry
        if entry["kind"] == "start":
            recorded = {"scene_hash": entry["backend"].get("scene_hash")}
            replayed = {"scene_hash": self._backend.describe().get("scene_hash")}
        elif entry["kind"] == "end" and self._judged:
            replayed = {"verdict": plain(verdict_of(self._backend))}
        elif entry["kind"] == "annotation" and entry["topic"] == "calibration":
            self._context.recalibrate(CellConfig.model_validate(self._context.config.model_dump() | entry["data"]))
        elif entry["kind"] == "result":
            replayed = self._call(entry, comparison)
        for field, detail in comparison.differences({key: recorded.get(key) for key in replayed}, replayed):
            return Difference(entry["seq"], entry.get("id") or entry["kind"], field, detail)
        self._same += entry["kind"] == "result" and bool(replayed)
        return None

    def _call(self, outcome: Entry, images: Comparison) -> Entry:
        """The result entry's fields as they are this time, or none for a call that the gate turned away."""
        intent, fields = self._intents[outcome["id"]], {}
        self._on_call(intent)
        if outcome["phase"] == "check":  # by the other clients, the wall clock, or arguments that JSON cannot hold
            self._turned_away += 1
        elif outcome["phase"] == ASIDE:  # at a moment of another call that cannot be found again
            self._context.observations.evidence.add_aside(intent["id"])
            self._aside += 1
        else:
            number, stop = int(intent["id"].rpartition("-")[2]), _RecordedStop(outcome.get("stopped_at"))
            call = Call(number, intent["id"], intent["tool"], intent["client"], intent["arguments"], stop)
            result = self._dispatch(call)
            fields = outcome_fields(call, result, self._context.now(), images)
            if "parameters" not in self._record.start:  # it was written before records held a time series
                fields.pop("series", None)
        self._context.observations.evidence.add_result(intent["id"])
        return fields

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
