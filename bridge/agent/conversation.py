"""Several tasks in one run, and taking them up again from its record."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from bridge.agent.redaction import one_line
from bridge.client import Cell
from bridge.errors import ArmbridgeError, RecordError
from bridge.gate.gate import Gate
from bridge.record import Record, open_record, verify
from bridge.record.journal import Entry
from bridge.record.reader import reading

MAX_EXCHANGES, MAX_NOTES = 12, 10  # the newest, of each

AFRESH = "--no-restore would start the scene afresh"

# Given the answer to the task that has just been finished, it returns the next task, or None to end the run.
FollowUp = Callable[[str], str | None]


@dataclass
class Conversation:
    """The tasks before the present one, each with how it ended, and the notes that an earlier run left."""

    exchanges: list[tuple[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, task: str, outcome: str) -> None:
        self.exchanges = [*self.exchanges, (one_line(task, 500), one_line(outcome, 500))][-MAX_EXCHANGES:]

    def lines(self) -> list[str]:
        return [f"Task: {task}\n{outcome}" for task, outcome in self.exchanges]


def answered(answer: str) -> str:
    return f"You answered: {answer}" if answer else "You finished it."


def open_earlier(run: str | Path) -> Record:
    """A run to resume. It may have been cut short, but not damaged."""
    record, check = open_record(run), verify(run)
    if check.bad_entry is not None or (record.end is not None and not check.ok):
        raise RecordError(f"{run} is not whole, so it is not resumed: {check.message}")
    if not any(entry.get("topic") == "agent" for entry in record.entries):
        raise ArmbridgeError(f"{run} was not made by the planner loop, so it has no conversation to resume")
    return record


def read_conversation(run: str | Path) -> Conversation:
    """All that was asked and answered in a run of the planner loop, and in those that it resumed."""
    record, conversation, task = open_earlier(run), Conversation(), ""
    answers: list[str] = []
    with reading(record):
        began = max(entry["seq"] for entry in record.entries if entry.get("topic") == "agent")
        for entry in record.entries[began:]:
            if entry.get("topic") in ("agent", "task"):
                earlier, task, answers = entry["data"].get("earlier", {}), entry["data"]["instruction"], []
                conversation = Conversation(notes=[one_line(note, 500) for note in earlier.get("notes", ())])
                for asked, outcome in earlier.get("exchanges", ()):
                    conversation.add(asked, outcome)
            elif entry.get("topic") == "answer":
                answers.append(entry["data"]["answer"])
        done = [call.intent for call in record.calls if call.intent["seq"] > began and call.result.get("code") == "ok"]
        notes = [one_line(intent["arguments"]["text"], 500) for intent in done if intent["tool"] == "note"]
        conversation.notes = [*conversation.notes, *notes][-MAX_NOTES:]
        answers += [intent["arguments"].get("answer", "") for intent in done if intent["tool"] == "finish"]
        reason = record.end["reason"] if record.end else "cut short"
        conversation.add(task, answered(answers[-1]) if answers else f"The run ended before you finished: {reason}.")
    return conversation


def is_restorable(record: Record) -> bool:
    """Only a lockstep simulation comes to the same state again. Any other cell is taken as it is found."""
    return record.start["backend"].get("options", {}).get("realtime") is False


def restore(cell: Cell, record: Record) -> None:
    """Bring a new simulation to where the record's ended, by making its calls again. They enter the new record."""
    gate = cell.transport
    if not isinstance(gate, Gate) or open_record(gate.record).start["backend"] != record.start["backend"]:
        options = ", ".join(f"{name} {value}" for name, value in record.start["backend"]["options"].items())
        raise ArmbridgeError(f"{record.folder} ran in a simulation with {one_line(options)}: resume it with the same")
    with reading(record):
        outcomes = {call.intent["id"]: call.outcome for call in record.calls}
        for entry in record.entries:
            if entry.get("topic") in ("agent", "task"):
                gate.annotate("task", {"instruction": entry["data"]["instruction"]})
            elif entry["kind"] == "intent" and (outcome := outcomes[entry["id"]]) and entry["tool"] != "finish":
                _call_again(gate, entry, outcome)


def _call_again(gate: Gate, intent: Entry, outcome: Entry) -> None:
    before = outcome["result"]
    if outcome["phase"] in ("check", "aside", "approval") or ("stopped_at" in outcome and "series" not in outcome):
        gate.call("note", {"text": f"{intent['id']} moved nothing, and is not made again."})  # later ids stay the same
    elif "stopped_at" in outcome or outcome.get("interrupted"):
        raise ArmbridgeError(f"the simulation cannot be restored, for {intent['id']} was stopped midway. {AFRESH}")
    elif (again := gate.call(intent["tool"], intent["arguments"])).message != before["message"]:
        raise ArmbridgeError(f"the simulation cannot be restored. {AFRESH}. {intent['id']} now says: {again.message}")
