"""What `eval`, `rescore`, `promote` and `improve` share: the agent, the cluster, and showing progress."""

import contextlib
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from bridge.errors import ArmbridgeError

if TYPE_CHECKING:
    from bridge.evaluation.agents import Agent
    from bridge.evaluation.cluster import Cluster
    from bridge.evaluation.results.episodes import EpisodeResult
    from bridge.evaluation.sweep import Listener

AGENTS = "reference, idle, claim, openai:MODEL, anthropic:MODEL, file.py, file.py:name, module:name, or a command."

AgentOption = Annotated[str, Option("--agent", help=AGENTS)]
WorkersOption = Annotated[int | None, Option("--workers", help="Local workers. Default: one for each core.")]
SchedulerOption = Annotated[str | None, Option("--scheduler", help="A running Dask scheduler's address.")]
OutOption = Annotated[Path | None, Option("--out", help="A new folder, or one to resume. Default: under runs/.")]
VariablesOption = Annotated[list[str] | None, Option("--env", help="A variable to pass on to the agent. Repeatable.")]
BaseUrlOption = Annotated[str | None, Option("--base-url", help="The model's server, if it is your own.")]
PriceOption = Annotated[tuple[float, float] | None, Option("--price", help="Per million input and output tokens.")]
HeldOutOption = Annotated[str, Option("--held-out", help="Seeds for the paired test, on hidden scenes.")]
RegressionSeedsOption = Annotated[str, Option("--regression-seeds", help="For each task that must not get worse.")]
ToleranceOption = Annotated[float, Option("--tolerance", help="By how much one's success rate may fall, from 0 to 1.")]
ReviewerOption = Annotated[
    str | None, Option("--reviewer", help="Beside the rules: openai:MODEL, anthropic:MODEL or file.py:name.")
]


def require_tolerance(tolerance: float) -> None:
    if not 0 <= tolerance < 1:
        raise ArmbridgeError("--tolerance must be at least 0 and under 1")


def choose_agent(
    given: str, variables: Sequence[str] | None, base_url: str | None, price: tuple[float, float] | None, **fields: Any
) -> "Agent":
    from bridge.agent import load_planner
    from bridge.agent.redaction import redact
    from bridge.evaluation.agents import read_agent

    if any(name not in os.environ for name in variables or ()):  # not quoted, in case it is a key itself
        raise ArmbridgeError("--env takes the name of a variable that is set, without a value")
    if redact([given, base_url]) != [given, base_url]:
        raise ArmbridgeError("a key in --agent or --base-url would be stored with the results: pass it with --env")
    options = {name: value for name, value in {"base_url": base_url, "price": price and list(price)}.items() if value}
    agent = read_agent(given, options=options, variables=tuple(variables or ()), **fields)
    if agent.kind == "model":
        load_planner(agent.target[0], **options)  # to refuse a missing key now
    return agent


@contextlib.contextmanager
def open_cluster(workers: int | None, scheduler: str | None) -> Iterator["Cluster"]:
    from bridge.evaluation.cluster import Cluster

    with contextlib.closing(Cluster(workers, scheduler)) as cluster:
        yield cluster


@contextlib.contextmanager
def resumable(folder: Path) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        typer.echo(f"Interrupted. To go on, repeat the command with --out {folder}", err=True)
        sys.exit(130)


@contextlib.contextmanager
def episode_progress() -> Iterator["Listener"]:
    """A line for each episode, and on a terminal a bar below them."""
    from rich import progress
    from rich.console import Console

    from bridge.agent.redaction import one_line

    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
    with progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("episodes", total=None)

        def show(done: int, total: int, result: "EpisodeResult | None") -> None:
            bar.update(task, completed=done, total=total)
            if result is None:
                console.print(f"{total} episodes" + (f", of which {done} are done already" if done else ""))
            else:
                said = "passed" if result.success else f"failed ({result.stage}): {one_line(result.reason, 200)}"
                console.print(f"[{done}/{total}] {result.task}, {result.split} seed {result.seed}: {said}")

        yield show
