"""Reading what can be read of a damaged journal. Nothing here is checked: `verify` says how far to trust it."""

from dataclasses import dataclass
from pathlib import Path

from bridge.errors import RecordError
from bridge.record.journal import Entry, hash_of
from bridge.record.reader import check_format, check_shape, parse_line, read_lines

EXCERPT = 2000  # bytes of a line that are kept to show


@dataclass(frozen=True)
class Line:
    index: int  # from 0, as an entry's place is counted
    entry: Entry | None  # None if the line is not an entry
    excerpt: str


def salvage(folder: Path) -> list[Line]:
    """Every line of a journal. Raises only if there is no journal, or it is a later release's."""
    lines = [
        Line(index, _entry_in(line), line[:EXCERPT].decode(errors="backslashreplace").strip())
        for index, line in enumerate(read_lines(folder))
    ]
    if lines and (start := lines[0].entry) and start["kind"] == "start" and _is_as_written(start):
        check_format(start)
    return lines


def _entry_in(line: bytes) -> Entry | None:
    try:
        return check_shape(parse_line(line))
    except RecordError:
        return None


def _is_as_written(entry: Entry) -> bool:
    try:
        return entry.get("hash") == hash_of(entry)
    except (ValueError, RecursionError):
        return False
