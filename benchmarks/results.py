"""Fresh seeds, and the result file of a run.

A benchmark adds each case as it ends, failures included:

    parser = results.parser(__doc__, count=100)  # --count, --first-seed and --publish
    options = parser.parse_args()
    with results.Run("stacking", options) as run:
        for seed in results.seeds(options):
            run.add(seed=seed, failure=None, error=0.002)

The run then prints its tables; benchmarks/tables/__init__.py says how to write one. `python -m benchmarks stacking`
runs the published command with --publish, which writes benchmarks/results/stacking.jsonl. Any other run is a trial, and
writes under runs/benchmarks/. So does one on development seeds, or in a tree that is not a clean git checkout.

The file is JSON Lines: a header, one line for each case, and {"end": ...}. A run that was killed has no end.
"""

import argparse
import datetime
import json
import math
import os
import platform
import re
import secrets
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import psutil

FORMAT = 1
ROOT = Path(__file__).parents[1]
PUBLISHED = ROOT / "benchmarks/results"
TRIALS = ROOT / "runs/benchmarks"
FRESH_SEEDS = range(10_000_000, 100_000_000)  # every seed that was developed on, or that a test pins, is lower

Case = dict[str, Any]


def parser(description: str | None, count: int | None = None, seeded: bool = True) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    if count is not None:
        arguments.add_argument("--count", type=int, default=count, help=f"how many (default {count})")
    if seeded:
        fresh = secrets.choice(FRESH_SEEDS)
        arguments.add_argument("--first-seed", type=int, default=fresh, help="repeats a run (default: drawn afresh)")
    arguments.add_argument("--publish", action="store_true", help="replace the file in benchmarks/results")
    return arguments


def seeds(options: argparse.Namespace) -> range:
    return range(options.first_seed, options.first_seed + options.count)


@dataclass(frozen=True)
class Result:
    header: dict[str, Any]  # name, command, commit, dirty, date, machine, load_average, first_seed, and what Run got
    cases: list[Case]
    end: dict[str, Any]  # complete, wall_time and cpu_time in seconds, other_load in cores; empty if it was killed

    @property
    def complete(self) -> bool:
        return self.end.get("complete", False)


def load(path: Path) -> Result:
    *lines, _unfinished = path.read_text("utf-8").split("\n")
    header, *cases = map(json.loads, lines)
    if header.get("format") != FORMAT:
        raise ValueError(f"{path} has format {header.get('format')}; this release reads {FORMAT}")
    end = cases.pop()["end"] if cases and cases[-1].keys() == {"end"} else {}
    return Result(header, cases, end)


class Run:
    """Writes one result file. `facts` go into its header: a peer's version, a data set's commit."""

    def __init__(self, name: str, options: argparse.Namespace, **facts: Any) -> None:
        first_seed = getattr(options, "first_seed", None)
        changes = _git("status", "--porcelain", "--", ".", ":!benchmarks/results", ":!*.md")
        self._header = {
            "format": FORMAT,
            "name": name,
            "command": _command(first_seed),
            "commit": _git("rev-parse", "--short=7", "HEAD"),
            "dirty": changes != "",
            "date": datetime.date.today().isoformat(),
            "machine": _machine(),
            "load_average": os.getloadavg()[0],
            "first_seed": first_seed,
            **facts,
        }
        developed_on = first_seed is not None and first_seed < FRESH_SEEDS.start
        published = options.publish and not developed_on and changes == ""
        if options.publish and not published:
            why = "these are development seeds" if developed_on else "the tree is not a clean git checkout"
            print(f"This run is a trial and is not published: {why}.", flush=True)
        self.path = (PUBLISHED if published else TRIALS) / f"{name}.jsonl"
        self._begun = False

    def __enter__(self) -> Self:
        self._times_before = _times()
        self._handler = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        return self

    def add(self, **case: Any) -> None:
        """Store and print one case. Floats keep six digits; one that is not finite becomes None."""
        if not self._begun:  # a run that fails before its first case leaves the last file alone
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.write_text(_line(self._header), "utf-8")
            self._begun = True
        self._append(case)
        print(" ", _line(case)[:300].rstrip(), flush=True)

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        from benchmarks import tables

        signal.signal(signal.SIGTERM, self._handler)
        if not self._begun:
            return
        wall, own, everyone = (now - before for now, before in zip(_times(), self._times_before, strict=True))
        other_load = round(max(everyone - own, 0) / wall, 2)
        self._append({"end": {"complete": error is None, "wall_time": wall, "cpu_time": own, "other_load": other_load}})
        print(f"\n{tables.show(load(self.path))}\n\nEvery case is in {self.path}", flush=True)

    def _append(self, entry: dict[str, Any]) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.write(_line(entry))


def _line(entry: dict[str, Any]) -> str:
    return json.dumps(_plain(entry), separators=(",", ":"), ensure_ascii=False) + "\n"


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, str):  # a message may name files of this checkout, or of a scratch folder
        return re.sub(rf"{re.escape(str(ROOT))}/|{re.escape(tempfile.gettempdir())}/[^/\s]+/", "", value)
    if isinstance(value, float):
        return float(f"{value:.6g}") if math.isfinite(value) else None
    return value


def _command(first_seed: int | None) -> str:
    """The command that repeats this run. A data folder stands as the variable that holds it, or as its last name."""
    names = sorted(os.environ.keys() - {"PWD", "OLDPWD", "_"}, key=len, reverse=True)  # the shortest wins
    variables = {os.environ[name]: f"${name}" for name in names}
    module = getattr(sys.modules["__main__"].__spec__, "name", sys.argv[0])
    words = [
        variables.get(word, Path(word).name) if word.startswith("/") else shlex.quote(word)
        for word in [module, *sys.argv[1:]]
        if word != "--publish"
    ]
    if first_seed is not None and not any(word.startswith("--first-seed") for word in words):
        words += ["--first-seed", str(first_seed)]
    return " ".join(["python", "-m", *words])


def _git(*arguments: str) -> str | None:
    if not (ROOT / ".git").exists():
        return None
    return subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True, text=True, check=True).stdout.strip()


def _machine() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    processor = re.sub(r"\((R|TM)\)| CPU| Processor", "", named[1]) if named else platform.machine()
    return f"{psutil.cpu_count()} cores of {processor}"


def _times() -> tuple[float, float, float]:
    """Seconds: on the wall, of processor time in this process and its ended children, and of it in all processes."""
    everyone = psutil.cpu_times()
    return time.perf_counter(), sum(os.times()[:4]), everyone.user + everyone.nice + everyone.system
