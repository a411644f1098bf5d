"""Calls that the gate answered itself. Other clients and the wall clock decide some of those answers, so they cannot
be run again. Instead each must be an answer that the gate could have given at its place in the record."""

from collections.abc import Callable, Iterator
from math import inf
from typing import Any

from bridge.codes import Code
from bridge.contract import ToolSpec
from bridge.core.call import Call
from bridge.core.evidence import Evidence
from bridge.errors import CannotDo
from bridge.gate.arguments import MAX_CHARACTERS, MAX_ITEMS, parse_request
from bridge.gate.budget import Budget
from bridge.gate.checks import busy
from bridge.gate.latch import Latch
from bridge.gate.running import ASIDE
from bridge.record import Record
from bridge.record.journal import Entry

Answer = tuple[str, str, str | None]  # status, code, and the message where that can be had again


class GateAnswers:
    def __init__(self, record: Record, evidence: Evidence) -> None:
        self._record, self._evidence = record, evidence
        self._calls = record.calls
        self._was_latched = any(entry.get("topic") == "latch" for entry in record.entries)

    def running_at(self, outcome: Entry) -> list[str]:
        """The other call that may have had the cell, if any. One keeps it for a moment after its result is written."""
        earlier = [call for call in self._calls if call.intent["seq"] < outcome["seq"] and call.outcome is not outcome]
        admitted = [call for call in earlier if not call.outcome or call.outcome["phase"] not in ("check", ASIDE)]
        return [call.intent["id"] for call in admitted[-1:]]

    def possible(self, intent: Entry, outcome: Entry, spec: ToolSpec | None) -> Iterator[Answer]:
        """`spec` is None for a tool that this replay does not know."""
        if intent["id"].startswith("call-"):  # nor did the run; the message lists the tools that it did
            yield "refused", Code.BAD_REQUEST, None
        elif intent["tool"] == "stop":
            yield from (("ok", Code.OK, None), ("unknown", Code.TIMEOUT, None)) if self.running_at(outcome) else ()
        elif spec is None:
            codes = (Code.BAD_REQUEST, Code.FORBIDDEN, Code.BUSY, Code.BUDGET_EXHAUSTED, Code.UNKNOWN_EVIDENCE)
            yield from (("refused", code, None) for code in codes)
        else:
            yield from (("refused", code, message) for code, message in self._refusals(intent, outcome, spec))

    def _refusals(self, intent: Entry, outcome: Entry, spec: ToolSpec) -> Iterator[tuple[str, str | None]]:
        arguments, start = intent["arguments"], self._record.start
        yield from _refusal(lambda: self._evidence.check(parse_request(spec, arguments)))
        if _may_be_abridged(arguments) or (isinstance(arguments, dict) and "request_id" in arguments):
            yield Code.BAD_REQUEST, None
        if spec.tier > start["tier"] or any(call.intent["client"] != intent["client"] for call in self._calls):
            yield Code.FORBIDDEN, None
        if self._was_latched:
            (latch := Latch()).engage()
            yield from _refusal(latch.require_released)
        for running in self.running_at(outcome):
            yield Code.BUSY, str(busy(Call(0, running, "", "", None)))
        for name, limit in start["budget"].items():
            yield from _refusal(Budget.read({name: limit}).check, inf, inf, inf)


def _refusal(check: Callable[..., object], *arguments: Any) -> Iterator[tuple[str, str]]:
    try:
        check(*arguments)
    except CannotDo as refusal:
        yield refusal.code, str(refusal)


def _may_be_abridged(value: Any) -> bool:
    """Whether the record may hold less than was sent: malformed arguments are cut, and JSON has no NaN."""
    if isinstance(value, dict):
        return len(value) >= MAX_ITEMS or any(map(_may_be_abridged, [*value, *value.values()]))
    if isinstance(value, list):
        return len(value) >= MAX_ITEMS or any(map(_may_be_abridged, value))
    if isinstance(value, str):
        return len(value) >= MAX_CHARACTERS or value in ("nan", "inf", "-inf") or value[:1] == "<" or "\\" in value
    return False
