"""What a Dask worker does. The sweep's folder is the only state, so any process may die at any moment."""

import contextlib
import fcntl
import gc
import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from bridge.agent.redaction import one_line
from bridge.errors import ArmbridgeError, RecordError
from bridge.evaluation.episode import Setting, launcher_for, run_isolated
from bridge.evaluation.freezing import suite_files
from bridge.evaluation.isolation.launcher import AgentCannotLoad
from bridge.evaluation.judging import INFRASTRUCTURE
from bridge.evaluation.plan import PLAN, Episode, Plan, load_plan
from bridge.evaluation.results.episodes import EpisodeResult, read_result
from bridge.evaluation.suites import load_suite
from bridge.evaluation.task import Suite
from bridge.lazy import collector_paused
from bridge.record.blobs import keep_recent_images
from bridge.report import write_report

REPORT = "report.html"
RECENT_IMAGES = 48  # the agent and the report read them again; each is under 1 MB

_first_seen: dict[str, str] = {}  # the hash of each suite's file that this process has loaded


def play(folder: Path, plan_hash: str, index: int, reports: bool) -> EpisodeResult:
    """Run an episode unless it has been. An `ArmbridgeError` from here ends the sweep."""
    keep_quiet()
    keep_recent_images(RECENT_IMAGES)
    plan = _plan_in(folder, plan_hash)
    plan.require_unchanged()
    _require_fresh(plan)
    episode = plan.episodes[index]
    record = folder / episode.folder
    with locked(folder / "locks" / record.name, wait=True):  # a killed sweep's worker may still be at it
        if (result := finished_result(folder, episode)) is None:
            try:
                _set_aside(folder, record)
                launcher_for(plan.agent, plan.suite)  # it starts up while the suite loads here
                run_isolated(setting_of(folder, plan, episode), plan.agent, plan.suite, record)
                result = read_result(record, episode.folder)
            except AgentCannotLoad:
                raise
            except Exception as error:
                return not_played(episode, error)
        if reports and not (record / REPORT).exists():
            with contextlib.suppress(ArmbridgeError):  # the result stands without it
                write_report(record)
    return result


def keep_quiet() -> None:
    """A local worker shares the sweep's stdout, which is for the results."""
    os.dup2(2, 1)


def finished_result(folder: Path, episode: Episode) -> EpisodeResult | None:
    """None if the episode has to be run: it never ended, or the infrastructure failed it."""
    try:
        result = read_result(folder / episode.folder, episode.folder)
    except RecordError:
        return None
    return None if result.infrastructure or result.ending == "interrupted" else result


def not_played(episode: Episode, error: Exception) -> EpisodeResult:
    return EpisodeResult(
        task=episode.task,
        seed=episode.seed,
        split=episode.split,
        reason=one_line(error if isinstance(error, ArmbridgeError) else f"{type(error).__name__}: {error}"),
        stage=INFRASTRUCTURE,
        infrastructure=True,
    )


def setting_of(folder: Path, plan: Plan, episode: Episode, suite: str | None = None) -> Setting:
    task = _suite_of(suite or plan.suite, plan.sha256).task(episode.task)
    budget = next(listing.budget for listing in plan.catalogue if listing.name == episode.task)
    hidden = None if plan.hidden is None else (folder, *plan.hidden)
    return Setting(task, episode.seed, episode.split, plan.tier, budget, hidden, plan.sha256)


@contextlib.contextmanager
def locked(path: Path, wait: bool) -> Iterator[None]:
    """The system lets go of it when its holder dies. Without `wait`, raises `BlockingIOError` if it is held."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield


def _set_aside(folder: Path, record: Path) -> None:
    """A record is never overwritten, so what an earlier try left stays to be seen."""
    if record.exists():
        (folder / "abandoned").mkdir(exist_ok=True)
        record.rename(folder / "abandoned" / f"{record.name}-{os.urandom(4).hex()}")


def _require_fresh(plan: Plan) -> None:
    """A worker may outlive a sweep, and Python does not load a module twice."""
    for file in map(str, suite_files(plan.suite)):
        if file in plan.files and _first_seen.setdefault(file, plan.files[file]) != plan.files[file]:
            raise ArmbridgeError(f"a worker has loaded an earlier version of {file}: restart the workers")


@lru_cache(maxsize=8)
def _plan_in(folder: Path, plan_hash: str) -> Plan:
    if not (folder / PLAN).exists():
        raise ArmbridgeError(f"a worker cannot see {folder}: put --out on a file system that all workers share")
    if (plan := load_plan(folder)).sha256 != plan_hash:
        raise ArmbridgeError(f"a worker sees another sweep in {folder}")
    return plan


@lru_cache(maxsize=8)
def _suite_of(reference: str, plan_hash: str) -> Suite:
    with collector_paused():
        suite = load_suite(reference)
        gc.freeze()  # what has been imported stays, and each full collection would take a fifth of an episode
    return suite
