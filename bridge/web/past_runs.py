"""The records in a folder, and their reports. They hold verdicts, so they are for the operator alone."""

import contextlib
import hmac
import itertools
import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from bridge.errors import ArmbridgeError, RecordError
from bridge.record.journal import JOURNAL, Entry
from bridge.record.reader import parse_line

MAX_LISTED = 100
MAX_ENTRY = 1_000_000  # bytes read at each end of a journal


class PastRuns:
    def __init__(self, folder: Path, secret: str) -> None:
        self._folder, self._secret = folder, secret
        self._lock = threading.Lock()
        self._scratch = tempfile.TemporaryDirectory(prefix="armbridge-reports-")
        self._writers: dict[str, tuple[subprocess.Popen[bytes], Path]] = {}
        self._numbers = itertools.count()

    def listing(self, running: Path | None) -> list[dict[str, Any]]:
        """The newest first. What they say of themselves is not checked here: their reports do that."""
        found = []
        for journal in self._folder.glob(f"*/{JOURNAL}"):
            with contextlib.suppress(OSError):
                found.append((journal.stat().st_mtime, journal.parent))
        others = [(changed, run) for changed, run in sorted(found, reverse=True) if run.absolute() != running]
        return [self._describe(run, changed) for changed, run in others[:MAX_LISTED]]

    def ticket(self, name: str) -> str:
        """A link cannot send the operator's key, so it carries this, which opens one report and nothing else."""
        return hmac.new(self._secret.encode(), name.encode(errors="backslashreplace"), "sha256").hexdigest()

    def report(self, name: str) -> bytes | None:
        """None until it is written. Another process writes it, so that the arm's own has nothing to wait for."""
        with self._lock:
            if name not in self._writers:
                if all(writer.poll() is not None for writer, _ in self._writers.values()):
                    self._writers[name] = self._start_writing(name)
                return None
            writer, path = self._writers[name]
            if writer.poll() is None:
                return None
            del self._writers[name]  # the next reader gets the record as it is then
        said = writer.communicate()[1].decode(errors="replace").strip()
        if not path.exists():
            raise ArmbridgeError(said.rpartition("\n")[2])
        page = path.read_bytes()
        path.unlink()
        return page

    def close(self) -> None:
        with self._lock:
            for writer, _ in self._writers.values():
                writer.kill()
                writer.communicate()
        self._scratch.cleanup()

    def _start_writing(self, name: str) -> tuple[subprocess.Popen[bytes], Path]:
        path = Path(self._scratch.name, f"{next(self._numbers)}.html")
        run = (self._folder / name).absolute()
        command = [sys.executable, "-P", "-m", "bridge.cli", "report", str(run), "--out", str(path)]
        quiet = subprocess.DEVNULL  # stdin and stdout may be an MCP host's
        one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
        return subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=subprocess.PIPE, env=one_thread), path

    def _describe(self, run: Path, changed: float) -> dict[str, Any]:
        start, end = _ends_of(run / JOURNAL)
        metadata, name = start.get("metadata"), _as_text(run.name)
        return {
            "name": name,
            "time": changed,
            "instruction": _as_text(metadata.get("instruction") or "") if isinstance(metadata, dict) else "",
            "ending": _as_text(end.get("reason")) if end.get("kind") == "end" else "not closed",
            "report": f"report?{urlencode({'run': name, 'ticket': self.ticket(name)})}",
        }


def _ends_of(journal: Path) -> tuple[Entry, Entry]:
    """The first entry and the last. One that cannot be read is empty."""
    ends: list[Entry] = [{}, {}]
    with contextlib.suppress(OSError), journal.open("rb") as file:
        first = file.readline(MAX_ENTRY)
        file.seek(max(0, journal.stat().st_size - MAX_ENTRY))
        for index, line in enumerate((first, file.read().rstrip().rpartition(b"\n")[2])):
            with contextlib.suppress(RecordError):
                ends[index] = parse_line(line)
    return ends[0], ends[1]


def _as_text(value: object) -> str:
    return str(value)[:300].encode(errors="backslashreplace").decode()
