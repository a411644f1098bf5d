"""Computing a sweep's scores again from its records, and checking them against those that it published."""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from bridge import plugins
from bridge.agent.redaction import one_line
from bridge.errors import ArmbridgeError
from bridge.evaluation.cluster import Cluster
from bridge.evaluation.isolation.confinement import can_confine
from bridge.evaluation.isolation.submission import SubmissionError
from bridge.evaluation.judging import HANDED_OVER, JudgedBackend
from bridge.evaluation.plan import Episode, Plan, load_plan
from bridge.evaluation.results.episodes import EpisodeResult, read_result
from bridge.evaluation.results.files import load_results
from bridge.evaluation.results.summary import FORMAT_VERSION, Results, summarise
from bridge.evaluation.suites import locate_suite
from bridge.evaluation.task import Artifact, Split, Task
from bridge.evaluation.worker import keep_quiet, setting_of
from bridge.record import Record, open_record, verify
from bridge.replay import Replay, replay

DIAGNOSIS = ("stage",)  # no score rests on it, and another release may blame a failure on another call


class Rescoring(BaseModel):
    format: int = FORMAT_VERSION
    equal: bool
    episodes: int  # whose records were read
    replayed: int  # of those, how many ran again under their verifier
    problems: list[str]
    changed: str | None  # in the code, since the sweep was frozen


def rescore(
    folder: Path,
    cluster: Cluster | None,
    suite: str | None = None,
    on_progress: Callable[[int, int], None] = lambda *_: None,
) -> Rescoring:
    """With a cluster, each episode is also built and run again from its record, and judged anew."""
    folder = folder.expanduser().resolve()
    plan, published = load_plan(folder), load_results(folder)
    if cluster is not None and suite is None and plan.suite not in plugins.available("suites"):
        # A sweep can come from anyone, so it does not get to say what code runs here.
        raise ArmbridgeError(f"the sweep's suite is not installed. If you trust it, add --suite {one_line(plan.suite)}")
    changed = _what_changed(plan)
    whole, problems = _read_records(folder, plan, published, DIAGNOSIS if changed else ())
    if cluster is not None:
        pieces = [(folder, episode, locate_suite(suite or plan.suite)) for episode in whole]
        for count, (place, outcome) in enumerate(cluster.run(_replay, pieces), 1):
            if outcome is not None:
                problems.append(f"{whole[place].folder}: {one_line(outcome, 600)}")
            on_progress(count, len(pieces))
    return Rescoring(
        equal=not problems,
        episodes=len(whole),
        replayed=0 if cluster is None else len(whole),
        problems=sorted(problems),
        changed=changed,
    )


def _read_records(
    folder: Path, plan: Plan, published: Results, may_differ: Collection[str]
) -> tuple[list[Episode], list[str]]:
    """The judged episodes whose records bear their results out, and what is wrong with the others."""
    listed = {each.key: each for each in published.episodes}
    whole, problems = [], []
    for episode in plan.episodes:
        if (claimed := listed.get(episode[:3])) is None:
            problems.append(f"{episode.folder}: it is in the plan, and not in the results")
        elif problem := _check_record(folder, plan, episode, claimed, may_differ):
            problems.append(f"{episode.folder}: {problem}")
        elif not claimed.infrastructure:
            whole.append(episode)
    kept = [listed[episode[:3]] for episode in plan.episodes if episode[:3] in listed]
    if summarise(plan, kept, Path(published.folder)) != published:
        problems.append("the summary does not follow from the episodes")
    return whole, problems


def _check_record(
    folder: Path, plan: Plan, episode: Episode, claimed: EpisodeResult, may_differ: Collection[str]
) -> str | None:
    record = folder / episode.folder
    try:
        result = read_result(record, episode.folder)
    except ArmbridgeError as error:
        return None if claimed.infrastructure else str(error)
    if claimed.infrastructure and result.infrastructure:
        return None
    if not (check := verify(record, head=claimed.head)).ok:
        return check.message
    if open_record(record).start["metadata"]["episode"].get("plan") != plan.sha256:
        return "its record belongs to another plan"
    differing = [name for name, value in result if value != getattr(claimed, name) and name not in may_differ]
    return f"its record gives another {', '.join(differing)}" if differing else None


def _replay(folder: Path, episode: Episode, suite: str) -> str | None:
    keep_quiet()
    setting = setting_of(folder, load_plan(folder), episode, suite)
    hidden = (folder,) if can_confine() else None
    outcome = _judge_again(folder / episode.folder, hidden, setting.task, episode.seed, episode.split)
    return None if outcome.exact else outcome.message


def _judge_again(folder: Path, hidden: tuple[Path, ...] | None, task: Task, seed: int, split: Split) -> Replay:
    record, instance = open_record(folder), task.instance(seed, split)
    hand_over = partial(_replay_fresh_agent, folder / HANDED_OVER, hidden)
    judge = JudgedBackend(task, instance, partial(_stored_artifact, record), hidden, hand_over)
    judge.record = record.folder
    hints = instance.hints if record.start["metadata"]["episode"].get("hinted") else ()
    return replay(record.folder, judge, tools=[*instance.tools, *hints], judged=True)


def _replay_fresh_agent(
    folder: Path, hidden: tuple[Path, ...] | None, task: Task, seed: int, split: Split, stand_in: str
) -> EpisodeResult:
    """It may have been a model, so its calls are run again and it is not."""
    if not (outcome := _judge_again(folder, hidden, task, seed, split)).exact:
        raise ArmbridgeError(f"the fresh agent's record does not replay: {outcome.message}")
    return read_result(folder)


def _stored_artifact(record: Record, wanted: Artifact) -> bytes:
    verdict = (record.end or {})["verdict"]
    if wanted.name not in verdict["artifacts"]:
        raise SubmissionError(verdict["reason"])
    return record.blobs.get(verdict["artifacts"][wanted.name]["blob"])


def _what_changed(plan: Plan) -> str | None:
    try:
        plan.require_unchanged()
    except ArmbridgeError as error:
        return str(error)
    return None
