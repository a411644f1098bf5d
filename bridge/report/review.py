"""All that a report says of a run, from as much of its record as can be read."""

import contextlib
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from bridge.errors import RecordError
from bridge.record import Record, Verification, verify
from bridge.record.journal import Entry
from bridge.record.reader import MALFORMED
from bridge.record.salvage import salvage
from bridge.report.failure import Failure, find_failure
from bridge.report.steps import Aside, Step, timeline_of


@dataclass(frozen=True)
class Review:
    record: Record  # the entries that can be read, which may be none
    check: Verification
    timeline: list[Step | Aside]
    failure: Failure | None

    @property
    def steps(self) -> list[Step]:
        return [item for item in self.timeline if isinstance(item, Step)]

    @property
    def start(self) -> Entry:
        """Empty if it is lost."""
        return next((entry for entry in self.record.entries if entry["kind"] == "start"), {})

    @property
    def end(self) -> Entry:
        """Empty if the run was never closed."""
        return next((entry for entry in self.record.entries if entry["kind"] == "end"), {})

    @property
    def began(self) -> str:
        with contextlib.suppress(*MALFORMED, OSError):
            return datetime.fromtimestamp(self.start["wall_time"], UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
        return "date unknown"


def review_run(run: str | Path, *, head: str | None = None, public_key: str | Path | None = None) -> Review:
    folder = Path(run).expanduser()
    lines = salvage(folder)
    check = verify(folder, head=head, public_key=public_key)
    record, failure = Record(folder, [line.entry for line in lines if line.entry]), None
    if len(record.entries) >= len(lines) - 1:  # with more lost than a torn line, blame would be a guess
        with contextlib.suppress(RecordError):
            failure = find_failure(record)
    return Review(record, check, timeline_of(lines), failure)
