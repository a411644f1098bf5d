"""A sweep's figures, from its episodes."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from pydantic import BaseModel

from bridge.evaluation.plan import Plan
from bridge.evaluation.results.episodes import EpisodeResult
from bridge.evaluation.results.statistics import Estimate, mean, pass_at, share, weighted_sum
from bridge.evaluation.task import Split

FORMAT_VERSION = 1
KS = (1, 2, 3, 5, 10, 20, 50, 100)


class Cost(BaseModel):
    """Totals. Tokens and money are None unless the agent reported them."""

    calls: int
    seconds: float
    wall_seconds: float
    tokens: int | None
    cost: float | None


class Figures(BaseModel):
    """For one task, or averaged over tasks. The estimates are None where no episode was judged."""

    episodes: int  # judged: those that the infrastructure failed are not among them
    successes: int
    infrastructure: int
    success: Estimate | None = None
    score: Estimate | None = None
    pass_at: dict[int, Estimate] = {}
    stages: dict[str, int]
    cost: Cost


class SplitFigures(BaseModel):
    tasks: dict[str, Figures]
    groups: dict[str, Estimate]  # scores
    macro: Figures  # tasks count alike within a group, and so do groups
    index: float | None  # the macro score, out of 100
    worst_case: float  # macro success, were each infrastructure failure the agent's


class Results(BaseModel):
    format: int = FORMAT_VERSION
    suite: str
    agent: str
    tier: str
    plan: str  # its hash, which every record holds too
    confined: bool
    folder: str
    splits: dict[Split, SplitFigures]
    gap: Estimate | None  # macro success on development scenes, minus that on hidden ones
    task_gaps: dict[str, Estimate]
    episodes: list[EpisodeResult]


def summarise(plan: Plan, episodes: Sequence[EpisodeResult], folder: Path) -> Results:
    groups = {task.name: task.group for task in plan.catalogue}
    order = {name: place for place, name in enumerate(groups)}
    episodes = sorted(episodes, key=lambda each: (order[each.task], each.split, each.seed))
    splits = {split: _of_split([each for each in episodes if each.split == split], groups) for split in plan.splits}
    gaps = {
        name: weighted_sum(pair, (1, -1))
        for name in groups
        if len(pair := [rate for figures in splits.values() if (rate := figures.tasks[name].success)]) == 2
    }
    return Results(
        suite=plan.name,
        agent=plan.agent.label,
        tier=plan.tier,
        plan=plan.sha256,
        confined=plan.hidden is not None,
        folder=str(folder),
        splits=splits,
        gap=_macro(gaps, groups) if gaps else None,
        task_gaps=gaps,
        episodes=episodes,
    )


def _of_split(episodes: Sequence[EpisodeResult], groups: Mapping[str, str]) -> SplitFigures:
    tasks = {name: _of_task([each for each in episodes if each.task == name]) for name in groups}
    judged = {name: figures for name, figures in tasks.items() if figures.episodes}

    def by_task(pick: Callable[[Figures], Estimate | None]) -> dict[str, Estimate]:
        return {name: found for name, figures in judged.items() if (found := pick(figures))}

    macro, scores = _counts(episodes), by_task(lambda each: each.score)
    if judged:
        macro.success, macro.score = _macro(by_task(lambda each: each.success), groups), _macro(scores, groups)
        for k in min((each.pass_at for each in judged.values()), key=len):
            macro.pass_at[k] = _macro({name: each.pass_at[k] for name, each in judged.items()}, groups)
    strict = {name: share(each.successes, each.episodes + each.infrastructure or 1) for name, each in tasks.items()}
    return SplitFigures(
        tasks=tasks,
        groups=_by_group(scores, groups),
        macro=macro,
        index=None if macro.score is None else 100 * macro.score.value,
        worst_case=_macro(strict, groups).value,
    )


def _of_task(episodes: Sequence[EpisodeResult]) -> Figures:
    figures = _counts(episodes)
    if count := figures.episodes:
        figures.success = share(figures.successes, count)
        figures.score = share(math.fsum(each.score for each in episodes if not each.infrastructure), count)
        figures.pass_at = {k: pass_at(k, figures.successes, count) for k in KS if k <= count}
    return figures


def _counts(episodes: Sequence[EpisodeResult]) -> Figures:
    judged = [each for each in episodes if not each.infrastructure]
    tokens = [each.tokens for each in episodes if each.tokens is not None]
    money = [each.cost for each in episodes if each.cost is not None]
    return Figures(
        episodes=len(judged),
        successes=sum(each.success for each in judged),
        infrastructure=len(episodes) - len(judged),
        stages=dict(Counter(each.stage for each in judged if each.stage).most_common()),
        cost=Cost(
            calls=sum(each.calls for each in episodes),
            seconds=math.fsum(each.seconds for each in episodes),
            wall_seconds=math.fsum(each.wall_seconds for each in episodes),
            tokens=sum(tokens) if tokens else None,
            cost=math.fsum(money) if money else None,
        ),
    )


def _by_group(estimates: Mapping[str, Estimate], groups: Mapping[str, str]) -> dict[str, Estimate]:
    present = dict.fromkeys(groups[name] for name in estimates)
    return {group: mean([each for name, each in estimates.items() if groups[name] == group]) for group in present}


def _macro(estimates: Mapping[str, Estimate], groups: Mapping[str, str]) -> Estimate:
    """Groups named "A / one" and "A / two" count alike within A, which counts once."""
    by_group = _by_group(estimates, groups)
    return mean(list(_by_group(by_group, {group: group.partition(" / ")[0] for group in by_group}).values()))
