from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from bridge.cli import eval_options as sweeps
from bridge.cli import options as shared
from bridge.errors import ArmbridgeError


def improve(
    suite: Annotated[str, typer.Argument(help="An installed suite's name, or file.py:NAME.")],
    agent: sweeps.AgentOption,
    library: Annotated[Path, Option(help="The folder of shared skills that promoted ones enter.")],
    writer: Annotated[str | None, Option(help="Who writes the skills, named as a planner. Default: the agent.")] = None,
    task: Annotated[list[str] | None, Option(help="Improve only this task. Repeatable.")] = None,
    attempts: Annotated[int, Option(min=1, max=100, help="How many candidates may be written.")] = 3,
    max_seconds: Annotated[float, Option(min=0, help="On the wall, over all resumptions.")] = 14_400,
    max_tokens: Annotated[int | None, Option(min=0, help="The writer's and the agent's together.")] = None,
    seeds: Annotated[str, Option(help="The development scenes whose failures are read.")] = "1-3",
    held_out: sweeps.HeldOutOption = "random:20",
    regression_seeds: sweeps.RegressionSeedsOption = "random:5",
    tolerance: sweeps.ToleranceOption = 0.0,
    reviewer: sweeps.ReviewerOption = None,
    tier: shared.TierOption = "T2",
    base_url: sweeps.BaseUrlOption = None,
    price: sweeps.PriceOption = None,
    reply_seconds: Annotated[float | None, Option(help="How long to wait for one reply. Default: 120.")] = None,
    env: sweeps.VariablesOption = None,
    workers: sweeps.WorkersOption = None,
    scheduler: sweeps.SchedulerOption = None,
    out: sweeps.OutOption = None,
    as_json: shared.JsonOption = False,
) -> None:
    """Have a model write skills from an agent's failures, and promote those that help. Exits 0 if one did."""
    from bridge.agent import load_planner
    from bridge.evaluation.improvement.improving import Improvement
    from bridge.evaluation.improvement.ledger import LEDGER
    from bridge.evaluation.plan import make_plan
    from bridge.text import printable

    sweeps.require_tolerance(tolerance)
    if not max_seconds >= 0:
        raise ArmbridgeError("--max-seconds must be a number")
    if reply_seconds is not None and not 0 < reply_seconds <= 86_400:
        raise ArmbridgeError("--reply-seconds must be above 0 and at most 86400")
    chosen = sweeps.choose_agent(agent, env, base_url, price, reply_seconds=reply_seconds)
    if chosen.kind in ("reference", "idle", "claim"):
        raise ArmbridgeError(f"the agent {chosen.kind} reads no skills, so none could improve it")
    if writer is None and chosen.kind != "model":
        raise ArmbridgeError("this agent is not a model, so name one to write the skills with --writer")
    author = load_planner(chosen.target[0], **chosen.options) if writer is None else load_planner(writer)
    folder = shared.record_folder(out, "improve").resolve()
    plans = (
        make_plan(suite, chosen, seeds, tasks=task or (), split="development", tier=tier, hide=[folder]),
        make_plan(suite, chosen, held_out, tasks=task or (), tier=tier),
        make_plan(suite, chosen, regression_seeds, tier=tier),
    )
    typer.echo(f"Working in {folder}", err=True)
    with (
        sweeps.resumable(folder),
        sweeps.open_cluster(workers, scheduler) as cluster,
        sweeps.episode_progress() as show,
    ):
        ledger = Improvement(
            *plans, author, library, folder, cluster, attempts, max_seconds, max_tokens, reviewer, tolerance, show
        ).run()
    said = {True: "promoted", False: "not promoted", None: "undecided"}
    lines = [
        f"{number}. {each.task}, {each.skill.name if each.skill else 'no skill'}: {said[each.promoted]}. {each.finding}"
        for number, each in enumerate(ledger.attempts, 1)
    ]
    lines.append(f"Stopped after {ledger.seconds:.0f} s and {ledger.tokens:,} tokens: {ledger.ended}.")
    lines.append(f"Every attempt, with its records and its decision: {folder / LEDGER}")
    typer.echo(ledger.model_dump_json() if as_json else "\n".join(map(printable, lines)))
    raise typer.Exit(0 if any(each.promoted for each in ledger.attempts) else 1)
