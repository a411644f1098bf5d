"""LIBERO's 130 tasks as a suite. Their names need no clone of LIBERO; their instructions and scenes do."""

from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

from bridge import Budget
from bridge.errors import ArmbridgeError, import_extra
from bridge.evaluation import Attempt, Instance, Split, Suite, Task, Verdict
from bridge.record import Record
from bridge.toolkit import Tool

from .checkout import ADDRESS, SUITES, Checkout, Problem
from .contract import CHECK_TASK, POINT_OUT, CheckTaskResult
from .pointer import GOAL_TOOLS, pointer
from .tables import tables_of

if TYPE_CHECKING:
    from .backend import LiberoBackend

COUNTS = dict(zip(SUITES, (10, 10, 10, 10, 90), strict=True))
STARTS, DEVELOPMENT_STARTS = 50, range(40, 50)
BUDGET = Budget(calls=200, seconds=250, wall_seconds=3600)  # OpenETA allows 5,000 steps, at 20 a second


def _problems(checkout: Checkout) -> dict[str, Problem]:
    found = checkout.problems()
    if {suite: len(problems) for suite, problems in found.items()} != COUNTS:
        raise ArmbridgeError(f"{checkout.folder} does not list LIBERO's 130 tasks: clone {ADDRESS} again")
    return {f"{suite}-{number}": each for suite in SUITES for number, each in enumerate(found[suite])}


def _build(name: str, seed: int, split: Split) -> Instance:
    from .backend import LiberoBackend
    from .goals import TrueScene
    from .hints import point_out_tool

    if split == "development":  # never the hidden scene of the same seed: its furniture is drawn anew
        rounds = (seed // len(DEVELOPMENT_STARTS) + 1) % (2**32 // STARTS)
        seed = STARTS * rounds + DEVELOPMENT_STARTS[seed % len(DEVELOPMENT_STARTS)]
    backend = LiberoBackend(_problems(Checkout())[name].name, seed, robot="panda")
    hints = [point_out_tool(TrueScene(backend))]
    return Instance(backend, backend.instruction, tools=[check_task_tool(backend)], hints=hints)


def check_task_tool(backend: "LiberoBackend") -> Tool:
    def check_task(*_: object) -> CheckTaskResult:
        success = backend.verdict()["success"]
        return CheckTaskResult(success=success, message=f"The task is {'done' if success else 'not done yet'}.")

    return Tool(CHECK_TASK, check_task)


def _verify(attempt: Attempt) -> Verdict:
    found = attempt.backend.verdict()
    details = {key: found[key] for key in ("holds", "met_at", "libero")}
    return Verdict(success=found["success"], reason=found["reason"], details=details | compare_verdicts(attempt.record))


def compare_verdicts(record: Record) -> dict[str, int]:
    """How many calls that acted on a goal were followed by LIBERO's word on it, and how many said otherwise."""
    pairs = [
        (acted.result.get("status") == "ok", asked.result["met"])
        for acted, asked in pairwise(record.calls)
        if acted.intent["tool"] in GOAL_TOOLS and asked.intent["tool"] == POINT_OUT.name
        if acted.result.get("status") != "refused" and asked.result.get("met") is not None
    ]
    counts = {
        "compared": len(pairs),
        "ok_but_unmet": pairs.count((True, False)),
        "met_but_not_ok": pairs.count((False, True)),
    }
    return counts if pairs else {}


def _prepare() -> Suite:
    checkout = Checkout()
    problems = _problems(checkout)
    checkout.require_whole()
    for dependency in ("bddl", "easydict"):
        import_extra(dependency, "libero")
    tasks = [replace(task, instruction=problems[task.name].instruction) for task in SUITE.tasks]
    return replace(SUITE, tasks=tasks, private=[checkout.folder])


SUITE = Suite(
    "libero",
    [
        Task(name, f"Task {number} of {suite}.", partial(_build, name), _verify, pointer, BUDGET, group=suite)
        for suite, count in COUNTS.items()
        for number in range(count)
        for name in [f"{suite}-{number}"]
    ],
    "LIBERO as it is published: its Panda, starting states, instructions, cameras and success checks.",
    prepare=_prepare,
    reference_label="the pointer agent (told by true state)",
    tables=tables_of,
)
