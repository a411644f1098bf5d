import json
import sys
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from bridge.cli import options as shared
from bridge.cli.cell_options import CellOptions
from bridge.cli.page_options import PageOptions
from bridge.cli.review_options import ReviewOptions, key_in
from bridge.errors import ArmbridgeError

if TYPE_CHECKING:
    from bridge.agent import Outcome
    from bridge.client import Cell

PLANNERS = "openai:MODEL, openai-responses:MODEL, anthropic:MODEL, module:callable or file.py:callable"


@shared.with_groups
def run(
    instruction: Annotated[str, typer.Argument(help="The task, in words.")],
    *,
    planner: Annotated[str | None, Option(envvar="ARMBRIDGE_PLANNER", help=f"{PLANNERS}.")] = None,
    base_url: Annotated[str | None, Option(help="The model's server, such as http://127.0.0.1:8080/v1.")] = None,
    key_variable: Annotated[str | None, Option(help="The environment variable with the key, if not the usual.")] = None,
    price: Annotated[tuple[float, float] | None, Option(help="Per million input and output tokens.")] = None,
    images: Annotated[bool, Option(help="Send images to the model.")] = True,
    extra: Annotated[str | None, Option(help='JSON to add to each request, such as {"temperature": 0}.')] = None,
    fallback: Annotated[str | None, Option(help="A second planner, for when the first cannot answer.")] = None,
    fallback_url: Annotated[str | None, Option(help="Its --base-url.")] = None,
    fallback_key_variable: Annotated[str | None, Option(help="Its --key-variable.")] = None,
    fallback_price: Annotated[tuple[float, float] | None, Option(help="Its --price.")] = None,
    checker: Annotated[str | None, Option(help="Who checks finish: person, model or module:callable.")] = None,
    max_calls: Annotated[int, Option(min=0, help="Replies of the planner.")] = 100,
    max_seconds: Annotated[float, Option(min=0, help="On the wall.")] = 1800,
    max_tokens: Annotated[int | None, Option(min=0, help="Input and output together.")] = None,
    max_cost: Annotated[float | None, Option(min=0, help="Needs --price.")] = None,
    reply_seconds: Annotated[float, Option(min=0.1, help="How long to wait for one reply.")] = 120,
    profile: shared.ProfileOption = "full",
    presentation: Annotated[str | None, Option(help=f"{shared.PRESENTATION} Default: lean for a model.")] = None,
    skills: shared.SkillsOption = None,
    memory: shared.MemoryOption = None,
    chat: Annotated[bool, Option("--chat", help="After each task, read another from the terminal.")] = False,
    resume: Annotated[Path | None, Option(help="An earlier run's record: go on with its conversation.")] = None,
    restore: Annotated[bool, Option(help="With --resume: bring a simulation to where that run left it.")] = True,
    cell: CellOptions,
    web: PageOptions,
    review: ReviewOptions,
    as_json: shared.JsonOption = False,
) -> None:
    """Let a planner do a task, one checked call at a time. Exits 0 if it finished and the checker, if any, agrees."""
    from bridge.agent import AgentBudget, FallbackPlanner, conversation, load_planner, load_skills, run_agent
    from bridge.agent.checkers import load_checker
    from bridge.agent.loop import check_run
    from bridge.agent.offers import check_profile
    from bridge.agent.planners.endpoint import EndpointPlanner
    from bridge.agent.presenter import check_presentation
    from bridge.agent.redaction import redact

    if planner is None:
        raise ArmbridgeError(f"name a planner with --planner or ARMBRIDGE_PLANNER: {PLANNERS}")
    budget = AgentBudget(
        calls=max_calls, wall_seconds=max_seconds, tokens=max_tokens, cost=max_cost, reply_seconds=reply_seconds
    )
    chosen = load_planner(planner, **_model_options(base_url, key_variable, price, images, extra))
    sees = isinstance(chosen, EndpointPlanner) and images
    if fallback is not None:
        options = _model_options(fallback_url, fallback_key_variable, fallback_price, images, None)
        chosen = FallbackPlanner(chosen, second := load_planner(fallback, **options))
        sees = sees and isinstance(second, EndpointPlanner)
    elif fallback_url or fallback_key_variable or fallback_price:
        raise ArmbridgeError("--fallback-url, --fallback-key-variable and --fallback-price need --fallback")
    check_run(instruction, chosen, budget)
    check_profile(profile, cell.tier)
    check_presentation(presentation or "lean")
    model = chosen if sees else None
    judge = None if checker is None else load_checker(checker, model)
    library = load_skills(*skills or ())
    lasting, reviewer, metadata = cell.memory(memory), review.model(), {"instruction": redact(instruction)}
    before = None if resume is None else conversation.open_earlier(resume)
    earlier = None if resume is None else conversation.read_conversation(resume)
    if before is not None:
        metadata["resumes"] = {"record": str(before.folder.resolve()), "head": before.entries[-1]["hash"]}
    page = web.page(reviewer is not None)
    with cell.open("run", page, reviewer=reviewer, metadata=metadata, quiet=True) as opened:
        if before is not None and restore and conversation.is_restorable(before):
            conversation.restore(opened, before)
        show = partial(_show_event, opened if cell.ros else None, as_json)
        outcome = run_agent(
            opened,
            instruction,
            chosen,
            budget=budget,
            skills=library,
            checker=judge,
            profile=profile,
            presentation=presentation,
            on_event=show,
            memory=lasting,
            follow_up=_ask_for_task if chat else None,
            earlier=earlier,
        )
    raise typer.Exit(0 if _show_outcome(outcome, opened, as_json) else 1)


def _ask_for_task(answer: str) -> str | None:
    from bridge.agent.redaction import one_line

    said = f"{'answer':<12} {one_line(answer, 2000)}\n" if answer else ""
    typer.echo(f"{said}Next task, or nothing to end: ", err=True, nl=False)
    return sys.stdin.readline().strip() or None


def _model_options(
    base_url: str | None, key_variable: str | None, price: tuple[float, float] | None, images: bool, extra: str | None
) -> dict[str, Any]:
    key = key_in(key_variable)
    try:
        fields = None if extra is None else json.loads(extra)
    except (ValueError, RecursionError) as error:
        raise ArmbridgeError(f"--extra is not JSON: {error}") from error
    if not isinstance(fields, dict | None):
        raise ArmbridgeError('--extra must be a JSON object, such as {"temperature": 0}')
    options = {"base_url": base_url, "api_key": key, "price": price, "images": images and None, "extra": fields}
    return {name: value for name, value in options.items() if value is not None}


def _show_event(remote: "Cell | None", to_stderr: bool, topic: str, data: Mapping[str, Any]) -> None:
    from bridge.agent.redaction import one_line

    if remote is not None and topic in ("agent", "checker", "usage"):  # only a run's own host can annotate it
        remote.call("note", text=f"{topic}: {json.dumps(data, ensure_ascii=False)}"[:20_000])
    if topic == "result":
        label, text = data["id"], f"{data['status']}: {data['message']}"
    elif topic == "checker":
        label, text = topic, f"{_said(data['success'])}: {data['reason']}"
    else:
        label, text = topic.removesuffix("_fault"), data.get("thought") or data.get("message", "")
    if text:
        typer.echo(f"{label:<12} {one_line(text, 400)}", err=to_stderr)


def _show_outcome(outcome: "Outcome", cell: "Cell", as_json: bool) -> bool:
    """Print how the run ended, and return whether it went well."""
    from bridge.agent.redaction import one_line
    from bridge.gate.gate import Gate
    from bridge.record import open_record

    gate = cell.transport if isinstance(cell.transport, Gate) else None
    truth = (open_record(gate.record).end or {}).get("verdict") if gate else None
    where = {"record": str(gate.record), "head": gate.head} if gate else {}
    usage, verdict = outcome.usage, outcome.verdict
    cost = "" if usage.cost is None else f", cost {usage.cost:.4g}"
    lines = {
        "Stop reason": f"{outcome.stop_reason} ({outcome.detail})",
        "Answer": outcome.answer,
        "Checker": verdict and f"{_said(verdict.success)}: {verdict.reason}",
        "Scene's task": truth and f"{_said(truth['success'])}: {truth['reason']}",
        "Used": f"{outcome.calls} calls, {outcome.wall_seconds:.1f} s, {usage.tokens:,} tokens{cost}",
        **{name.title(): value for name, value in where.items()},
    }
    if as_json:
        typer.echo(json.dumps({**asdict(outcome), "scene_verdict": truth, **where}))
    else:
        typer.echo("".join(f"\n{name + ':':<14}{one_line(text, 2000)}" for name, text in lines.items() if text))
    return outcome.stop_reason == "finished" and (verdict is None or verdict.success is True)


def _said(success: bool | None) -> str:
    return "unsure" if success is None else "done" if success else "not done"
