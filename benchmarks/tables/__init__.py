"""The manual's tables, as pure functions of the result files. `python -m benchmarks.tables` rewrites the pages.

Each module here imports nothing slow, and holds the published commands and the tables of a benchmark or a topic:

    COMMANDS = {"stacking": "stacking $YCB --count 100"}  # by result name; $YCB is read from the environment

    @table("stacking")  # the results that it is given; one that was cut off may lack any kind of case
    def towers(result: Result) -> str:
        return grid(["Stood", "Interval"], [[share(stood, len(result.cases)), interval(stood, len(result.cases))]])

A page marks the place with the function's name:

    <!-- figures: towers -->
    This is replaced by the table, and by a caption with the command, commit and machine.
    <!-- end -->

Within a line, as in `stood <!-- figures: towers_stood -->9 of 10<!-- end --> times`, there is no caption.
A place keeps the text that it has until all its result files exist.
"""

import importlib
import math
import pkgutil
import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from benchmarks import results
from benchmarks.results import Case, Result

Table = Callable[..., str]
PLACE = re.compile(r"(<!-- figures: (\w+) -->)(\n?).*?(<!-- end -->)", re.DOTALL)
PAGES = [results.ROOT / "README.md", *sorted(results.ROOT.glob("docs/*.md"))]
ALONE = 0.1  # cores of other work, below which a run had the machine to itself

_TABLES: dict[str, tuple[Table, tuple[str, ...]]] = {}


def table(*names: str) -> Callable[[Table], Table]:
    def register(function: Table) -> Table:
        if function.__name__ in _TABLES:
            raise ValueError(f"two tables are named {function.__name__}")
        _TABLES[function.__name__] = function, names
        return function

    return register


@cache
def _modules() -> list[ModuleType]:
    names = [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]
    return [importlib.import_module(f"{__name__}.{name}") for name in names]


def commands() -> dict[str, str]:
    return {name: line for module in _modules() for name, line in getattr(module, "COMMANDS", {}).items()}


def published() -> dict[str, Result]:
    return {path.stem: results.load(path) for path in sorted(results.PUBLISHED.glob("*.jsonl"))}


def rewrite(page: str, known: dict[str, Result]) -> str:
    """A page's text, with each marked place filled from the results."""
    _modules()

    def fill(place: re.Match[str]) -> str:
        opening, name, newline, closing = place.groups()
        function, names = _TABLES[name]
        if not known.keys() >= set(names):
            return place[0]
        given = [known[name] for name in names]
        if not newline:
            return opening + function(*given) + closing
        return f"{opening}\n" + "\n\n".join([function(*given), *map(caption, given)]) + f"\n{closing}"

    return PLACE.sub(fill, page)


def show(result: Result) -> str:
    """Every table that a run has a part in."""
    _modules()
    name = result.header["name"]
    known = published() | {name: result}
    mine = [(function, names) for function, names in _TABLES.values() if name in names and known.keys() >= set(names)]
    return "\n\n".join([*(function(*map(known.get, names)) for function, names in mine), caption(result)])


def caption(result: Result) -> str:
    header, load = result.header, result.end.get("other_load")
    text = f"at commit {header['commit']}{' with changes' if header['dirty'] else ''}, on {header['machine']}"
    if load is None:
        text += f", at a load average of {header['load_average']:.1f}."
    else:
        text += ", with no other work." if load < ALONE else f", with other work on {load:.1f} of them."
    if not result.complete:
        text += f" The run was cut off after {len(result.cases):,} cases."
    return f"`{header['command']}`,\n{paragraph(text)}"


def paragraph(text: str) -> str:
    return textwrap.fill(text, 120, break_long_words=False, break_on_hyphens=False)


def grid(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Sequence[object]) -> str:
        return "| " + " | ".join(" ".join(str(cell).split()).replace("|", r"\|") for cell in cells) + " |"

    return "\n".join([line(heads), "|---" * len(heads) + "|", *map(line, rows)])


def where(cases: Iterable[Case], **fields: object) -> list[Case]:
    """The cases with these values. A field that a case lacks counts as None."""
    return [case for case in cases if all(case.get(key) == value for key, value in fields.items())]


def groups(cases: Iterable[Case], key: str) -> dict[Any, list[Case]]:
    grouped = defaultdict(list)
    for case in cases:
        grouped[case.get(key)].append(case)
    return dict(grouped)


def column(cases: Iterable[Case], key: str) -> list[Any]:
    """A field's values, from the cases that have one."""
    return [case[key] for case in cases if case.get(key) is not None]


def share(successes: int, total: int) -> str:
    return f"{successes:,} of {total:,}"


def share_of(outcomes: Sequence[bool]) -> str:
    return share(sum(outcomes), len(outcomes))


def interval(successes: int, total: int) -> str:
    """The 95% Wilson interval. scipy's takes a second to import."""
    if not total:
        return ""
    z = 1.959964
    middle, half = successes + z * z / 2, z * math.sqrt(successes * (total - successes) / total + z * z / 4)
    return " to ".join(f"{abs(end) / (total + z * z):.1%}" for end in (middle - half, middle + half))


def percentile(values: Sequence[float], percent: float, scale: float = 1, unit: str = "") -> str:
    """A percentile, scaled, to two digits or a whole number. Empty if there are no values."""
    return number(float(np.percentile(values, percent)) * scale, unit) if len(values) else ""


def number(value: float, unit: str = "") -> str:
    decimals = max(0, 1 - math.floor(math.log10(abs(value)))) if value else 0
    return f"{value:,.{decimals}f}{unit if unit in ('', '°', '%') else ' ' + unit}"


def tally(names: Iterable[object]) -> str:
    """Each name with how often it comes, the commonest first."""
    return ", ".join(f"{count} {name}" for name, count in Counter(names).most_common()) or "none"
