"""A sweep's tasks solved in each of LIBERO's suites, beside OpenETA's published figures."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from bridge.evaluation.results.statistics import share

from .checkout import SUITES

if TYPE_CHECKING:
    from bridge.evaluation import EpisodeResult
    from bridge.evaluation.results.summary import Results
    from bridge.evaluation.results.tables import Table

MAX_K = 5
LIBEROS_LIMIT = 30.0  # seconds: the 600 steps that its own evaluation gives a policy
FULL_SYSTEM = dict(zip(SUITES, ("8/100", "26/100", "21/100", "1/100", "-"), strict=True))
PUBLISHED = (
    "OpenETA's column is of episodes of its full system. Its light system, with GPT-5.6 Sol, is published for all 130 "
    "tasks together: Pass@1 92, Pass@5 117."
)


def tables_of(results: "Results") -> list["Table"]:
    """Pass@k is as OpenETA counts it: the tasks of which one of the first k judged episodes succeeded."""
    from bridge.evaluation.results.tables import Table

    tables = []
    for split in results.splits:
        judged = [each for each in results.episodes if each.split == split and not each.infrastructure]
        tries: dict[str, list[EpisodeResult]] = {}
        for episode in judged:
            tries.setdefault(episode.task, []).append(episode)
        if not tries:
            continue
        ks = sorted({1, min(MAX_K, *map(len, tries.values()))})
        groups = {suite: [each for name, each in tries.items() if name.startswith(f"{suite}-")] for suite in SUITES}
        lines = {suite: tasks for suite, tasks in groups.items() if tasks} | {"all": list(tries.values())}
        rows = [[name, *_cells(tasks, ks), FULL_SYSTEM.get(name, "see below")] for name, tasks in lines.items()]
        header = ["suite", "tasks", *(f"Pass@{k} (95%)" for k in ks), "episodes", "hold at the end", "in 600 steps"]
        title = f"LIBERO by suite, {split} scenes: {results.agent}"
        tables.append(Table(title, [*header, "OpenETA"], rows, list(_notes(judged)), []))
    return tables


def _cells(tasks: Sequence[Sequence["EpisodeResult"]], ks: Sequence[int]) -> list[str]:
    solved = [sum(any(each.success for each in tries[:k]) for tries in tasks) for k in ks]
    episodes = [each for tries in tasks for each in tries]
    passed = [each.details for each in episodes if each.success]
    counts = (
        len(passed),
        sum(each["holds"] for each in passed),
        sum(each["met_at"] <= LIBEROS_LIMIT for each in passed),
    )
    return [
        str(len(tasks)),
        *(f"{count}: {share(count, len(tasks)).percent()}" for count in solved),
        *(f"{count}/{len(episodes)}" for count in counts),
    ]


def _notes(episodes: Sequence["EpisodeResult"]) -> Iterator[str]:
    yield PUBLISHED
    compared, claimed, missed = (
        sum(each.details.get(key, 0) for each in episodes) for key in ("compared", "ok_but_unmet", "met_but_not_ok")
    )
    if compared:
        yield (
            f"Of {compared} calls that acted on a goal, {claimed} said ok where LIBERO's predicate did not hold, and "
            f"{missed} did not say ok where it held."
        )
    commits = sorted({each.details.get("libero") or "unknown (not a git clone)" for each in episodes})
    yield f"LIBERO's commit: {', '.join(commits)}"
