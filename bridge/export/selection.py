"""Which records go into a data set."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from bridge.errors import ArmbridgeError, RecordError
from bridge.record import verify
from bridge.record.reader import MALFORMED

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


def _episodes_of(sweep: Path) -> Iterator[tuple[Path, str]]:
    try:
        results = json.loads((sweep / RESULTS).read_bytes())
        if results["format"] != 1:
            raise ArmbridgeError(f"{sweep / RESULTS} has format {results['format']!r:.20}; this release reads 1")
        yield from ((sweep / each["record"], str(each["head"])) for each in results["episodes"] if each["record"])
    except OSError as error:
        raise ArmbridgeError(f"the sweep in {sweep} is unfinished: cannot read {RESULTS} ({error.strerror})") from error
    except MALFORMED as error:
        raise ArmbridgeError(f"{sweep / RESULTS} is damaged") from error
