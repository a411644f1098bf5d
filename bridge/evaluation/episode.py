"""One episode: an instance behind a gate, an agent in front of it, and the verifier at the end."""

import contextlib
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from bridge.agent.redaction import one_line, redact
from bridge.client import Cell
from bridge.contract import Tier
from bridge.errors import ArmbridgeError, ToolError
from bridge.evaluation.agents import Agent
from bridge.evaluation.isolation.launcher import Job, Launcher, Scratch, idle_launcher, scratch_folder
from bridge.evaluation.isolation.roles import solve
from bridge.evaluation.isolation.supervision import supervise
from bridge.evaluation.judging import HANDED_OVER, JudgedBackend, collect
from bridge.evaluation.results.episodes import EpisodeResult, read_result
from bridge.evaluation.task import Instance, Solver, Split, Task
from bridge.gate.budget import Budget
from bridge.gate.gate import Gate

AGENT_LOG = "agent.log"
LONGEST_EPISODE = 3600.0  # seconds on the wall, where a task's budget names none
STAND_IN_SECONDS, STAND_IN_MEMORY = 240.0, 1_000_000_000  # on the wall, and bytes: it runs submitted code


@dataclass(frozen=True)
class Setting:
    """All that decides an episode, but for the agent."""

    task: Task
    seed: int
    split: Split
    tier: Tier
    budget: Budget
    hidden: tuple[Path, ...] | None = None  # what the agent and its submitted code cannot read
    plan: str | None = None  # the sweep's hash
    hinted: bool = False  # the agent is the task's reference, and gets the instance's hints


@dataclass(frozen=True)
class Stage:
    gate: Gate
    judge: JudgedBackend
    scratch: Scratch
    instruction: str


def run_episode(
    task: Task,
    seed: int,
    split: Split = "hidden",
    solver: Solver | None = None,
    *,
    tier: Tier = "T2",
    record: str | Path | None = None,
) -> EpisodeResult:
    """Play one episode in this process, with no isolation: for developing and testing a task.

    solver: by default the task's reference. A `ToolError` from it ends the episode; other exceptions pass through.
    """
    if (solver := solver or task.reference) is None:
        raise ArmbridgeError(f"task {task.name} has no reference solution: give a solver")
    with tempfile.TemporaryDirectory(prefix="armbridge-") as spare:
        folder = Path(record or spare).absolute()
        setting = Setting(task, seed, split, tier, task.budget, hinted=solver is task.reference)
        with open_stage(setting, folder) as stage:
            try:
                with contextlib.chdir(stage.scratch.work):
                    solve(solver, Cell(stage.gate), stage.instruction)
            except ToolError as error:
                _close(stage, "crashed", f"ToolError: {error}")
            _close(stage, "exited", "")
        return read_result(folder)


def launcher_for(agent: Agent, suite: str, memory: int | None = None) -> Launcher:
    """Only the reference agent's fork server loads the suite."""
    return idle_launcher(suite if agent.kind == "reference" else "", one_thread=memory is not None)


def run_isolated(setting: Setting, agent: Agent, suite: str, folder: Path, memory: int | None = None) -> None:
    """Play one episode with the agent in another process, which may allocate `memory` bytes.

    `suite` is where the reference agent finds its solver.
    """
    is_reference = agent.kind == "reference"
    launcher = launcher_for(agent, suite, memory)
    launcher.await_ready()
    with open_stage(replace(setting, hinted=is_reference), folder, agent.fresh) as stage:
        card = {
            "instruction": stage.instruction,
            "budget": setting.budget.model_dump() | {"wall_seconds": setting.budget.wall_seconds or LONGEST_EPISODE},
            "artifacts": [vars(artifact) for artifact in setting.task.artifacts],
        }
        task = setting.task.name if is_reference else None
        job = Job(scratch=stage.scratch, hidden=setting.hidden, agent=agent, task=task, memory=memory)
        ending = supervise(launcher, job, stage.gate, card, lambda: stage.judge.judging)
        _close(stage, ending.reason, ending.detail)
    if ending.output:
        (folder / AGENT_LOG).write_text(redact(ending.output.decode(errors="replace")), encoding="utf-8")


@contextlib.contextmanager
def open_stage(setting: Setting, folder: Path, fresh: Agent | None = None) -> Iterator[Stage]:
    """If the block does not end the run, the record says that it was interrupted."""
    task = setting.task
    with scratch_folder() as scratch:
        instance = task.instance(setting.seed, setting.split)
        judge = judged(setting, instance, scratch.work, folder, fresh)
        instruction = with_contract(str(instance.instruction), task)
        episode = {"task": task.name, "seed": setting.seed, "split": setting.split, "plan": setting.plan}
        hints = instance.hints if setting.hinted else ()
        episode |= {"hinted": True} if hints else {}
        tier = min(setting.tier, task.tier)
        options: dict[str, Any] = {"tier": tier, "budget": setting.budget, "tools": [*instance.tools, *hints]}
        try:
            for name, data in instance.files.items():
                (scratch.work / name).parent.mkdir(parents=True, exist_ok=True)
                (scratch.work / name).write_bytes(data)
            metadata = {"instruction": instruction, "episode": episode}
            gate = Gate(judge, record=folder, metadata=metadata, quiet=True, **options)
        except BaseException:
            instance.backend.close()
            raise
        judge.record = gate.record
        try:
            yield Stage(gate, judge, scratch, instruction)
        finally:
            gate.close("interrupted")


def judged(
    setting: Setting, instance: Instance, workspace: Path, folder: Path, fresh: Agent | None = None
) -> JudgedBackend:
    """The instance's backend under its verifier, which takes the artifacts from `workspace`. `folder` is the record."""
    hand_over = partial(_hand_over, setting, fresh, folder / HANDED_OVER)
    return JudgedBackend(setting.task, instance, partial(collect, workspace), setting.hidden, hand_over)


def _hand_over(
    setting: Setting, fresh: Agent | None, folder: Path, task: Task, seed: int, split: Split, stand_in: str
) -> EpisodeResult:
    budget, memory = task.budget, None
    if fresh is None:
        fresh = Agent(label=stand_in, kind="callable", target=(stand_in,))
        budget, memory = budget.model_copy(update={"wall_seconds": STAND_IN_SECONDS}), STAND_IN_MEMORY
    # It is to work with what it was handed, and not with a built-in suite's references.
    suites = find_spec("bridge.suites")
    references = map(Path, (suites and suites.submodule_search_locations) or ())
    hidden = None if setting.hidden is None else (*setting.hidden, *references)
    handed = replace(setting, task=task, seed=seed, split=split, budget=budget, hidden=hidden)
    run_isolated(handed, fresh, "", folder, memory)
    return read_result(folder)


def _close(stage: Stage, reason: str, detail: str) -> None:
    if detail and not stage.judge.judging:
        with contextlib.suppress(ArmbridgeError):  # a finish that was on its way has just closed the run
            stage.gate.annotate("ending", {"reason": reason, "detail": one_line(detail, 500)})
    stage.gate.close(reason)


def with_contract(instruction: str, task: Task) -> str:
    if not task.artifacts:
        return instruction
    lines = [f"- {each.name} (up to {each.max_bytes:,} bytes): {each.description}" for each in task.artifacts]
    return "\n".join([instruction, "", "Leave these files in your working folder, then call finish:", *lines])
