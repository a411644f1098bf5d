import json
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from bridge.cli import eval_options as sweeps
from bridge.cli import options as shared
from bridge.errors import ArmbridgeError

DEFAULT_SEEDS, HARBOR_SEEDS = "1-10", "random:1"


def evaluate(
    suite: Annotated[
        str, typer.Argument(help="manipulation, lab, libero, workflows, a plug-in's name, or file.py:NAME.")
    ],
    agent: sweeps.AgentOption = "reference",
    seeds: Annotated[str | None, Option(help=f"Such as 1,2,5-9 or random:20. Default: {DEFAULT_SEEDS}.")] = None,
    task: Annotated[
        list[str] | None, Option("--task", "--tasks", help="Only these tasks or groups. Repeatable.")
    ] = None,
    split: Annotated[str, Option(help="The scenes: hidden, development or both.")] = "hidden",
    tier: shared.TierOption = "T2",
    max_calls: Annotated[int | None, Option(min=0, help="For each episode. Default: the task's.")] = None,
    max_seconds: Annotated[float | None, Option(min=0.1, help="On the wall, likewise.")] = None,
    max_cost: Annotated[float | None, Option(min=0, help="For each episode of a model. Needs --price.")] = None,
    against: Annotated[Path | None, Option(help="An earlier sweep: take its seeds, and compare in pairs.")] = None,
    skills: shared.SkillsOption = None,
    base_url: sweeps.BaseUrlOption = None,
    price: sweeps.PriceOption = None,
    env: sweeps.VariablesOption = None,
    hide: Annotated[list[Path] | None, Option(exists=True, help="A path that the agent must not read.")] = None,
    confine: Annotated[bool, Option(help="Have the kernel keep the agent from the sweep's files.")] = True,
    workers: sweeps.WorkersOption = None,
    scheduler: sweeps.SchedulerOption = None,
    out: sweeps.OutOption = None,
    reports: Annotated[bool, Option(help="Write each episode's HTML report.")] = True,
    list_tasks: Annotated[bool, Option("--list", help="Show the suite's tasks, and run nothing.")] = False,
    as_json: shared.JsonOption = False,
    fresh_agent: Annotated[str, Option(help="Who takes over where a task hands over, named as --agent.")] = "reference",
    harbor: Annotated[
        Path | None, Option(help=f"Write each episode as a Harbor task in this folder. Default seeds: {HARBOR_SEEDS}.")
    ] = None,
) -> None:
    """Score an agent on a suite of tasks. Exits 0 if every episode was judged, whatever the scores."""
    from bridge.agent import load_skills
    from bridge.evaluation.plan import load_plan, make_plan
    from bridge.evaluation.results.comparison import compare
    from bridge.evaluation.results.files import PAGE, load_results, write_page
    from bridge.evaluation.results.tables import comparison_table, tables_of
    from bridge.evaluation.suites import load_suite
    from bridge.evaluation.sweep import find_unfinished, run_sweep

    if list_tasks:
        return _list_tasks(suite, as_json)
    tasks = [name for given in task or () for name in given.replace(",", " ").split()]
    budget = {name: value for name, value in (("calls", max_calls), ("wall_seconds", max_seconds)) if value is not None}
    if harbor is not None:
        if (agent, fresh_agent) != ("reference", "reference") or against or out or skills:
            raise ArmbridgeError("--harbor runs no agent: drop --agent, --fresh-agent, --against, --out and --skills")
        return _export(
            harbor, as_json, suite, seeds or HARBOR_SEEDS, tasks=tasks, split=split, tier=tier, budget=budget
        )
    if max_cost is not None and price is None:
        raise ArmbridgeError("--max-cost needs the model's --price per million input and output tokens")
    earlier = (load_results(against), load_plan(against)) if against else None
    if seeds is None:
        seeds = ",".join(map(str, earlier[1].seeds)) if earlier else DEFAULT_SEEDS
    library = tuple(load_skills(*skills).values()) if skills else None
    choose = partial(sweeps.choose_agent, variables=env, base_url=base_url, price=price, max_cost=max_cost)
    plan = make_plan(
        suite,
        choose(agent, skills=library, fresh=None if fresh_agent == "reference" else choose(fresh_agent)),
        seeds,
        tasks=tasks,
        split=split,
        tier=tier,
        budget=budget,
        hide=[*(hide or ()), *([against] if against else [])],
        confine=confine,
    )
    if earlier and not {each[:3] for each in plan.episodes} & {each.key for each in earlier[0].episodes}:
        raise ArmbridgeError(f"{against} has no episode with the same task, split and seed as this sweep")
    folder = shared.record_folder(out or find_unfinished(plan, Path("runs")), f"eval-{plan.name}")
    if confine and plan.hidden is None:
        typer.echo("This system has no Landlock, so nothing keeps the agent from reading the sweep's files.", err=True)
    with (
        sweeps.resumable(folder),
        sweeps.open_cluster(workers, scheduler) as cluster,
        sweeps.episode_progress() as show,
    ):
        typer.echo(f"Sweep in {folder}", err=True)
        results = run_sweep(plan, folder, cluster, show, reports)
    comparison = compare(results, earlier[0], (plan, earlier[1])) if earlier else None
    own_tables = load_suite(plan.suite).tables
    more = own_tables(results) if own_tables else ()
    if comparison or more:
        write_page(results, folder, comparison, more)
    if as_json:
        paired = {"comparison": comparison.model_dump(mode="json")} if comparison else {}
        typer.echo(json.dumps(results.model_dump(mode="json") | paired))
    else:
        tables = [*tables_of(results), *more, *([comparison_table(comparison)] if comparison else [])]
        typer.echo("\n\n".join([*map(str, tables), f"Plan: {results.plan}\nPage: {folder / PAGE}"]))
    if lost := sum(episode.infrastructure for episode in results.episodes):
        raise ArmbridgeError(f"the infrastructure failed {lost} episodes. To run those again, add --out {folder}")


def _export(folder: Path, as_json: bool, suite: str, seeds: str, **chosen: Any) -> None:
    from bridge.evaluation.agents import read_agent
    from bridge.evaluation.harbor.export import export_harbor
    from bridge.evaluation.plan import make_plan

    plan = make_plan(suite, read_agent("idle"), seeds, **chosen)
    export_harbor(plan, folder, partial(typer.echo, err=True))
    names = [Path(episode.folder).name for episode in plan.episodes]
    typer.echo(json.dumps({"folder": str(folder), "tasks": names}) if as_json else f"{len(names)} tasks in {folder}")


def _list_tasks(suite: str, as_json: bool) -> None:
    from bridge.agent.redaction import one_line
    from bridge.evaluation.agents import read_agent
    from bridge.evaluation.plan import make_plan

    tasks = make_plan(suite, read_agent("idle"), "1").catalogue
    if as_json:
        typer.echo(json.dumps({"tasks": [task.model_dump(mode="json") for task in tasks]}))
    else:
        width = max(len(task.name) for task in tasks)
        typer.echo("\n".join(f"{task.name:<{width}}  {one_line(task.instruction, 116 - width)}" for task in tasks))
