from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from bridge.cli import eval_options as sweeps
from bridge.cli import options as shared
from bridge.errors import ArmbridgeError


def promote(
    skill: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="The candidate's file.")],
    library: Annotated[Path, Option(help="The folder of shared skills that it would enter.")],
    suite: Annotated[str, Option(help="The suite that holds its task.")],
    task: Annotated[str, Option(help="The task that it was written for.")],
    agent: sweeps.AgentOption,
    seeds: Annotated[str, Option(help="The development scenes that it was written on.")] = "1-3",
    held_out: sweeps.HeldOutOption = "random:20",
    regression_suite: Annotated[str | None, Option(help="What must not get worse. Default: the other tasks.")] = None,
    regression_seeds: sweeps.RegressionSeedsOption = "random:5",
    tolerance: sweeps.ToleranceOption = 0.0,
    reviewer: sweeps.ReviewerOption = None,
    tier: shared.TierOption = "T2",
    base_url: sweeps.BaseUrlOption = None,
    price: sweeps.PriceOption = None,
    env: sweeps.VariablesOption = None,
    workers: sweeps.WorkersOption = None,
    scheduler: sweeps.SchedulerOption = None,
    out: sweeps.OutOption = None,
    as_json: shared.JsonOption = False,
) -> None:
    """Test a candidate skill, and put it into the library if it earns its place. Exits 0 if it did."""
    from bridge.agent import load_skills
    from bridge.evaluation.plan import make_plan
    from bridge.evaluation.promotion.trial import DECISION, Trial
    from bridge.evaluation.suites import load_suite, locate_suite
    from bridge.text import printable

    sweeps.require_tolerance(tolerance)
    (candidate,) = load_skills(skill, shipped=False).values()
    chosen = sweeps.choose_agent(agent, env, base_url, price)
    own = make_plan(suite, chosen, seeds, tasks=[task], split="development", tier=tier, hide=[skill])
    others = [each.name for each in load_suite(locate_suite(regression_suite or suite)).tasks if each.name != task]
    if not others:
        raise ArmbridgeError("there is no other task that could get worse: name some with --regression-suite")
    paired = make_plan(suite, chosen, held_out, tasks=[task], tier=tier)
    regression = make_plan(regression_suite or suite, chosen, regression_seeds, tasks=others, tier=tier)
    folder = shared.record_folder(out, f"promote-{candidate.name}")
    with (
        sweeps.resumable(folder),
        sweeps.open_cluster(workers, scheduler) as cluster,
        sweeps.episode_progress() as show,
    ):
        decision = Trial(
            candidate, library, own, paired, regression, folder, cluster, reviewer, tolerance, show
        ).decide()
    lines = [f"{'passed' if check.passed else 'FAILED'}  {check.name:<14}{check.finding}" for check in decision.checks]
    lines.append(f"{candidate.name} is {f'now in {library}' if decision.promoted else 'not promoted'}.")
    lines.append(f"The decision, with the records that it rests on: {folder / DECISION}")
    typer.echo(decision.model_dump_json() if as_json else "\n".join(map(printable, lines)))
    raise typer.Exit(0 if decision.promoted else 1)
