"""What runs in the agent's process, for each kind of agent."""

import inspect
import os
import runpy
import signal
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bridge.agent import AgentBudget, Planner, load_planner, run_agent
from bridge.agent.loading import load_callable
from bridge.client import Cell
from bridge.errors import ArmbridgeError
from bridge.evaluation.agents import Agent
from bridge.evaluation.isolation.launcher import Job
from bridge.evaluation.isolation.submission import serve_function
from bridge.evaluation.isolation.transport import EpisodeTransport
from bridge.evaluation.task import Solver, Suite


def idle(cell: Cell, instruction: str) -> None:
    """Does nothing."""


def claim(cell: Cell, instruction: str) -> None:
    """Looks, and says that the task is done."""
    cell.finish("Done: the task succeeded.", based_on=[cell.observe().id])


def solve(solver: Solver, cell: Cell, instruction: str) -> None:
    """A solver need not call `finish`. If it has, the gate turns this one away, and nothing is recorded."""
    answer = solver(cell, instruction)
    cell.call("finish", answer=answer if isinstance(answer, str) else "")


def prepare(job: Job, suite: Suite | None) -> Callable[[], object]:
    """Load the job's code. An `ArmbridgeError` from here means that no episode could work."""
    if (agent := job.agent) is None:
        return partial(serve_function, str(job.function), job.scratch.socket)
    match agent.kind:
        case "command":
            return partial(_become, agent.target)
        case "script":
            return partial(_run_script, agent.target)
        case "model":
            return partial(_plan, load_planner(agent.target[0], **agent.options), agent)
        case "callable":
            sys.path += [str(agent.folder)] if agent.folder else []
            return _by_signature(load_callable(agent.target[0]), agent)
        case "reference":
            assert suite is not None
            if (reference := suite.task(str(job.task)).reference) is None:
                raise ArmbridgeError(f"task {job.task} has no reference solution")
            return partial(_solve, reference)
    return partial(_solve, idle if agent.kind == "idle" else claim)


def _by_signature(function: Callable[..., object], agent: Agent) -> Callable[[], object]:
    """A program takes (cell, instruction) or (cell), and a planner takes a briefing."""
    parameters = inspect.signature(function).parameters.values()
    needed = [each.name for each in parameters if each.default is each.empty or each.name == "instruction"]
    if len(needed) == 2:
        return partial(_solve, function)
    if needed == ["cell"]:
        return partial(_solve, lambda cell, _: function(cell))
    if len(needed) == 1:
        return partial(_plan, function, agent)  # type: ignore[arg-type]
    raise ArmbridgeError(f"{agent.label} must take (cell, instruction) as a program, or (briefing) as a planner")


def _solve(solver: Solver) -> None:
    transport = EpisodeTransport()
    solve(solver, Cell(transport), transport.instruction)


def _plan(planner: Planner, agent: Agent) -> None:
    transport = EpisodeTransport()
    patience = agent.reply_seconds or AgentBudget.reply_seconds
    budget = AgentBudget(
        calls=transport.budget["calls"], wall_seconds=None, cost=agent.max_cost, reply_seconds=patience
    )
    skills = None if agent.skills is None else {skill.name: skill for skill in agent.skills}
    outcome = run_agent(Cell(transport), transport.instruction, planner, budget=budget, skills=skills)
    print(f"{outcome.stop_reason}: {outcome.detail}")
    sys.exit(outcome.stop_reason in ("planner_error", "error"))


def _run_script(words: tuple[str, ...]) -> None:
    sys.argv = list(words)
    sys.path.insert(0, str(Path(words[0]).parent))
    runpy.run_path(words[0], run_name="__main__")


def _become(words: tuple[str, ...]) -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and a shell's pipes need it
    os.execv(words[0], words)
