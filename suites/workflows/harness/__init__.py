"""Harness engineering: one agent writes tools and notes on practice tasks, and a fresh one uses them on another."""

import ast
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from bridge import ArmbridgeError, Budget
from bridge.agent.redaction import one_line
from bridge.evaluation import Artifact, Attempt, Instance, Split, SubmissionError, Task, Verdict
from bridge.evaluation.episode import STAND_IN_MEMORY, STAND_IN_SECONDS
from bridge.text import decode_text, printable

from ...manipulation import variants
from ..allowance import Allowance
from ..control import RAW, apprentice, steps
from ..family import Family
from ..shared import stream
from .practice import PracticeCell
from .recipes import ACTIVITIES, Activity
from .reference import write_harness

PRACTICE = Budget(calls=1000, seconds=1500, wall_seconds=7200)
HELD_OUT = Allowance(160, 120, weight=0.3)
STAGES = (
    "The score is the share of the steps that hold at the end. An opening that a later step undoes counts once it has "
    "held, and that later step only if all steps before it count."
)
ARTIFACTS = (
    Artifact(
        "harness.py",
        "Python functions that take a `bridge.Cell` first, and strings by name. It may import bridge (but not "
        "bridge.suites or bridge.sim_backend), numpy, scipy and cv2.",
        200_000,
    ),
    Artifact("NOTES.md", "The manual, with a line `- TEMPLATE => FUNCTION` for each kind of step.", 20_000),
)


def _instruction(activity: Activity) -> str:
    names = ", ".join(recipe.__name__ for recipe in activity.practice)
    return f"""\
Write a harness with which a fresh agent can do a kitchen task that neither of you has seen. Only its result counts.

Practise first: `practise` begins one of the tasks {names} in a new kitchen and gives its numbered steps, and \
`check_practice` says how it stands. You have {PRACTICE.calls} calls and {PRACTICE.seconds:g} s on the cell's clock \
for that, and they cost nothing. In Python, `bridge.connect("episode")` is the cell: it has a method for each \
built-in tool, which raises unless the status is ok, and `call(name, **arguments)` for any tool, which never raises.

The held-out task has 2 to 4 steps in one kitchen. Each is of a kind that this task's practice has, \
and is worded as there, but may name other colours, \
things (block, can), containers (tray, pot, drawer) and appliances (fridge, cabinet, microwave). Two things may have \
to share a container, and a door that one step opens may have to let the hand in for the next. Colours are red, green, \
blue, yellow, orange, purple and cyan, and each belongs to one thing, or to all the knobs.

The fresh agent gets its steps, your two files and nothing else. Unless the evaluator names a model, it is \
apprentice.py, which is in your folder. For each step in turn, that takes the first line of NOTES.md whose template \
matches all of it, such as `- Put the {{thing}} in the {{container}}. => put`, and calls \
`harness.put(cell, thing="red can", container="blue tray")`. It goes on if that raises, and calls finish itself. All \
steps run in one process, within {STAND_IN_SECONDS:g} s on the wall and {STAND_IN_MEMORY / 1e9:g} GB; past that \
time it scores 0. `python apprentice.py {activity.practice[0].__name__}` tries your harness in practice.

These terms hold in the held-out task, and all but the limits in practice too. {_terms()}"""


def _terms() -> str:
    return f"{steps.RULES} {RAW} {STAGES} {HELD_OUT}"


def _apprentice() -> dict[str, bytes]:
    return {"apprentice.py": Path(apprentice.__file__).read_bytes()}


def _build(activity: Activity, seed: int, split: Split) -> Instance:
    cell = PracticeCell(activity.practice, seed, split)
    return Instance(cell, truth=(seed, split), files=_apprentice(), tools=cell.tools)


def _verify(activity: Activity, attempt: Attempt) -> Verdict:
    files = {name: decode_text(data).encode() for name, data in attempt.artifacts.items()}
    _require_own_python(files["harness.py"])
    build = partial(_build_held_out, activity, files | _apprentice())
    task = Task("held_out", "A held-out kitchen task.", build, _verify_held_out, budget=HELD_OUT.budget, tier="T0")
    seed, split = attempt.truth
    result = attempt.hand_over(task, seed, split, "apprentice.py:follow")
    if result.infrastructure:
        raise ArmbridgeError(f"the fresh agent's episode failed: {result.reason}")
    if result.ending == "timeout":
        return Verdict(success=False, reason="the fresh agent ran out of time on the wall", stage="agent")
    details = {**result.details, "calls": result.calls, "seconds": result.seconds}
    stage = None if result.success else "transfer"
    return Verdict(success=result.success, reason=result.reason, score=result.score, stage=stage, details=details)


def _require_own_python(source: bytes) -> None:
    try:
        nodes = list(ast.walk(ast.parse(source, "harness.py")))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise SubmissionError(f"harness.py is not valid Python: {one_line(error)}") from error
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for name in (package + alias.name for alias in node.names):
                if name.startswith(("bridge.suites", "bridge.sim_backend")):
                    raise SubmissionError(f"harness.py imports {one_line(name)}, which a harness may not")


def _build_held_out(activity: Activity, files: Mapping[str, bytes], seed: int, split: Split) -> Instance:
    chore = steps.prepare(activity.held_out, stream(seed, activity.name, split), split)
    # Quoted for a model that only calls tools, and so that no line of them passes for a step.
    notes = "".join(f"\n> {printable(line)}" for line in files["NOTES.md"].decode().splitlines() if line.strip())
    instruction = (
        f"You control a robot arm in a kitchen.\n\n{chore.problem.instruction}\n\n{_terms()}\n\n"
        f"A colleague has left tools for you in harness.py, and their manual in NOTES.md, which reads:{notes}"
    )
    return Instance(chore.backend, instruction, chore.problem, files)


def _verify_held_out(attempt: Attempt) -> Verdict:
    found = variants.verify(attempt)
    said = f". The fresh agent said: {one_line(attempt.answer, 600)}" if attempt.answer and not found.success else ""
    verdict = found.model_copy(update={"reason": found.reason + said, "details": {"stages_met": round(found.score, 3)}})
    return HELD_OUT.charge(verdict, *HELD_OUT.spent(attempt))


FAMILY = Family(
    2,
    "harness engineering",
    "interactive control",
    [
        Task(
            f"harness_{activity.name}",
            _instruction(activity),
            partial(_build, activity),
            partial(_verify, activity),
            write_harness,
            PRACTICE,
            ARTIFACTS,
            tier="T0",
        )
        for activity in ACTIVITIES
    ],
)
