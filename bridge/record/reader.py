"""Opening a record, whether its run was closed or cut short."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bridge.errors import RecordError
from bridge.record.blobs import BlobStore
from bridge.record.journal import BLOBS, FORMAT_VERSION, JOURNAL, Entry

LONGEST_LINE = 100_000_000  # bytes; images are kept apart, so an entry has some kilobytes
MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)
_REQUIRED: dict[str, dict[str, Any]] = {
    "intent": {"id": str, "tool": str, "client": str, "arguments": object, "time": int | float},
    "result": {"id": str, "result": dict, "looks": list, "issued": list, "phase": str, "time": int | float},
    "annotation": {"topic": str, "data": dict},
    "end": {"reason": str, "verdict": dict | None},
}


@dataclass(frozen=True)
class RecordedCall:
    """An intent, and the entry with its result if the call ever ended."""

    intent: Entry
    outcome: Entry | None

    @property
    def result(self) -> Entry:
        """Empty if the call never ended."""
        return self.outcome["result"] if self.outcome else {}

    @property
    def observations(self) -> list[Entry]:
        """Every observation that the call took, oldest first, whether or not the caller was shown it."""
        if self.outcome is None:
            return []
        taken = {seen["id"]: seen for seen in [*self.outcome["looks"], self.result.get("observation") or self.result]}
        return [taken[issued] for issued in self.outcome["issued"]]


@dataclass(frozen=True)
class Record:
    """A run's entries as they were written. Opening does not check them; `verify` does."""

    folder: Path
    entries: list[Entry]

    @property
    def blobs(self) -> BlobStore:
        """Pass as `context` to a result's `model_validate` to load its images."""
        return BlobStore(self.folder / BLOBS)

    @property
    def start(self) -> Entry:
        return self.entries[0]

    @property
    def end(self) -> Entry | None:
        return self.entries[-1] if self.entries[-1].get("kind") == "end" else None

    @property
    def calls(self) -> list[RecordedCall]:
        outcomes = {entry["id"]: entry for entry in self.entries if entry.get("kind") == "result"}
        intents = (entry for entry in self.entries if entry.get("kind") == "intent")
        return [RecordedCall(intent, outcomes.get(intent["id"])) for intent in intents]


@contextlib.contextmanager
def reading(record: Record) -> Iterator[None]:
    """Around code that trusts the entries' shape: one that was edited out of shape gives a clear error."""
    try:
        yield
    except MALFORMED as error:
        problem = " ".join(repr(error).split())[:200]
        raise RecordError(f"{record.folder} has a malformed entry ({problem})") from error


def read_lines(folder: Path) -> Iterator[bytes]:
    """The journal's lines. What a crash left of the last has no line ending."""
    try:
        with (folder / JOURNAL).open("rb") as file:
            while line := file.readline(LONGEST_LINE + 1):
                if len(line) > LONGEST_LINE:
                    raise RecordError(
                        f"{folder} is not a record: {JOURNAL} has a line of over {LONGEST_LINE // 10**6} MB"
                    )
                yield line
    except OSError as error:
        raise RecordError(f"{folder} is not a record: cannot read {JOURNAL} ({error.strerror})") from error


def parse_line(line: bytes) -> Entry:
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError):
        entry = None
    if not isinstance(entry, dict):
        raise RecordError("it is not a JSON object")
    return entry


def check_shape(entry: Entry) -> Entry:
    """Kinds and fields that this release does not know are left alone."""
    for name, kind in ({"kind": str, "seq": int} | _REQUIRED.get(str(entry.get("kind")), {})).items():
        if name not in entry or not isinstance(entry[name], kind):
            raise RecordError(f"its {name} is missing or malformed")
    return entry


def check_format(start: Entry) -> None:
    if start.get("kind") != "start":
        raise RecordError("the journal does not begin with a start entry")
    if start.get("format") != FORMAT_VERSION:
        raise RecordError(f"the record has format {start.get('format')!r}; this release reads {FORMAT_VERSION}")


def open_record(run: str | Path) -> Record:
    folder = Path(run).expanduser()
    entries = []
    for index, line in enumerate(read_lines(folder)):
        if not line.endswith(b"\n"):
            break
        try:
            entry = parse_line(line)
            if index == 0:
                check_format(entry)  # first, because a later format's entries may have another shape
            entries.append(check_shape(entry))
        except RecordError as error:
            raise RecordError(f"{folder}: entry {index} cannot be read: {error}") from error
    if not entries:
        raise RecordError(f"{folder} is not a record: {JOURNAL} has no entries")
    return Record(folder, entries)


def ids_within(result: Entry) -> dict[str, Entry]:
    """The objects, marks and grasps that a result lists under ids of their own."""
    lists = (value for value in result.values() if isinstance(value, list))
    items = (item for each in lists for item in each if isinstance(item, dict))
    return {item["id"]: item for item in items if isinstance(item.get("id"), str)}
