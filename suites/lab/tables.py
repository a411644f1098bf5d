"""Results in EmbodiedLab's tables: by tier, by level, by dimension and by stage of failure."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import get_args

from bridge.evaluation.results.episodes import EpisodeResult
from bridge.text import printable

from .evidence import Stage
from .experiment import Dimension, Level
from .experiments import EXPERIMENTS

Player = tuple[str, str]  # an agent, and its tier
THIRTY = {name: kind for name, kind in EXPERIMENTS.items() if kind.level is not None}


def tables(runs: Mapping[Player, Sequence[EpisodeResult]]) -> str:
    """Markdown. Only the thirty count, each alike however often it ran, and no failure of the infrastructure does."""
    counted = {
        player: [one for one in runs[player] if one.task in THIRTY and not one.infrastructure]
        for player in sorted(runs)
    }

    def table(title: str, columns: Sequence[str], cells: Callable[[Sequence[EpisodeResult]], Iterable[str]]) -> str:
        rows = [("Agent", "Tier", *columns), ("---",) * (len(columns) + 2)]
        rows += [(_plain(agent), _plain(tier), *cells(episodes)) for (agent, tier), episodes in counted.items()]
        return "\n".join([f"## {title}", "", *(f"| {' | '.join(row)} |" for row in rows)])

    def by(axis: str, values: Sequence[str]) -> str:
        def cells(episodes: Sequence[EpisodeResult]) -> Iterable[str]:
            for value in values:
                yield _mean([one for one in episodes if getattr(THIRTY[one.task], axis) == value], "success")

        return table(f"Success by {axis}", values, cells)

    return "\n\n".join(
        [
            table("By tier", ("Experiments", "Runs", "Success", "Process score"), _overall),
            by("level", get_args(Level)),
            by("dimension", get_args(Dimension)),
            table("Failures by stage", (*get_args(Stage), "other"), _stages),
        ]
    )


def _overall(episodes: Sequence[EpisodeResult]) -> Iterable[str]:
    tasks = {one.task for one in episodes}
    return str(len(tasks)), str(len(episodes)), _mean(episodes, "success"), _mean(episodes, "score")


def _mean(episodes: Sequence[EpisodeResult], figure: str) -> str:
    by_task = defaultdict(list)
    for one in episodes:
        by_task[one.task].append(float(getattr(one, figure)))
    return f"{fmean(map(fmean, by_task.values())):.1%}" if by_task else "not run"


def _stages(episodes: Sequence[EpisodeResult]) -> Iterable[str]:
    stages = get_args(Stage)
    counts = Counter(one.stage if one.stage in stages else "other" for one in episodes if not one.success)
    return (f"{counts[one]} ({counts[one] / counts.total():.0%})" if counts[one] else "0" for one in (*stages, "other"))


def _plain(text: str) -> str:
    return "".join(f"\\{one}" if one in "\\|`*_<>[]&" else one for one in printable(" ".join(text.split())))
