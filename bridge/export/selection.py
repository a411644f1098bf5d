"""Which records go into a data set."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bridge.errors import RecordError
from bridge.record import verify
from bridge.record.stored import load_stored

PLAN, RESULTS = "plan.json", "results.json"  # of a sweep


def whole_records(runs: Iterable[str | Path]) -> list[Path]:
    """The records named, and those of the sweeps named, once each. One that is not whole is refused."""
    found: dict[Path, Path] = {}
    for run in runs:
        folder = Path(run).expanduser()
        for record, head in _episodes_of(folder) if (folder / PLAN).exists() else [(folder, None)]:
            if not (check := verify(record, head=head)).ok:
                raise RecordError(f"{record} is not whole, so nothing was exported: {check.message}")
            found.setdefault(record.resolve(), record)
    return list(found.values())


def _episodes_of(sweep: Path) -> list[tuple[Path, str]]:
    def records(results: dict[str, Any]) -> list[tuple[Path, str]]:
        return [(sweep / each["record"], str(each["head"])) for each in results["episodes"] if each["record"]]

    return load_stored(sweep / RESULTS, 1, records, "is unfinished")
