"""Tasks and suites. The entry point group `armbridge.suites` holds `Suite` objects."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

from bridge.client import Cell
from bridge.contract import Tier
from bridge.errors import ArmbridgeError
from bridge.gate.budget import Budget
from bridge.gate.context import Tool
from bridge.ports import Backend, Judged
from bridge.record import Record

Split = Literal["development", "hidden"]
Solver = Callable[[Cell, str], object]

MAX_LISTED = 60  # tasks in one message
_PLAIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")


class Verdict(BaseModel):
    """A verifier's finding. It goes into the record's last entry, and never to the agent."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    success: bool
    reason: str
    score: float = Field(0.0, ge=0, le=1, description="Partial credit. Default: 1 for a success, else 0.")
    stage: str | None = Field(None, description="Where it failed. Default: read from the record.")
    details: dict[str, JsonValue] = {}

    @model_validator(mode="before")
    @classmethod
    def _score_follows_success(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("score") is None:
            return {**given, "score": float(bool(given.get("success")))}
        return given


@dataclass(frozen=True)
class Artifact:
    """A file that the agent leaves in its working folder before it calls `finish`."""

    name: str
    description: str
    max_bytes: int = 1_000_000

    def __post_init__(self) -> None:
        _require_plain("an artifact", self.name)


@dataclass(frozen=True)
class Instance:
    """One draw of a task. The agent gets `instruction`, `files` and the tools' results, and nothing else."""

    backend: Backend
    instruction: str | None = None  # default: the task's
    truth: Any = None  # hidden parameters, for the verifier
    files: Mapping[str, bytes] = field(default_factory=dict)  # put into the agent's working folder
    tools: Sequence[Tool] = ()  # offered beside the installed ones
    hints: Sequence[Tool] = ()  # offered to the task's reference alone, so they may tell the true state


def _nothing_to_load(function: str, **limits: Any) -> Callable[..., Any]:
    raise ArmbridgeError(f"{function} cannot be run: this attempt was not made in an episode")


def nobody_to_hand_over_to(task: "Task", seed: int, split: Split, stand_in: str) -> Any:
    raise ArmbridgeError(f"{task.name} cannot be handed over: this attempt was not made in an episode")


@dataclass(frozen=True)
class Attempt:
    """What a verifier gets when the run ends. The backend is still open, as the agent left it."""

    backend: Any  # the very object that `Task.build` made
    truth: Any
    finished: bool  # the agent called `finish`
    answer: str
    based_on: tuple[str, ...]  # the ids that `finish` cited
    record: Record  # every entry but the last
    artifacts: Mapping[str, bytes]  # all of the task's, or the verifier is not called
    # From "file.py:name" among the artifacts to a function that runs it in an isolated process.
    # It takes the limits `seconds` (a call), `total_seconds` (all calls) and `memory` (bytes).
    load: Callable[..., Any] = field(default=_nothing_to_load)
    # Once: (task, seed, split, stand_in) has a fresh agent play another task, and gives its `EpisodeResult`.
    # Unless the user named one, that is the program `stand_in`: "file.py:name" among the other task's files.
    hand_over: Callable[["Task", int, Split, str], Any] = field(default=nobody_to_hand_over_to)


def backend_verdict(attempt: Attempt) -> Verdict:
    """The default verifier: ask the backend, which for a simulated cell asks `Scene.judge`."""
    found = attempt.backend.verdict() if isinstance(attempt.backend, Judged) else None
    if found is None:
        raise ArmbridgeError("the task has no verifier, and its backend gives no verdict")
    known = {key: value for key, value in found.items() if key in Verdict.model_fields}
    others = {key: value for key, value in found.items() if key not in known}
    return Verdict.model_validate({"details": others, **known})


@dataclass(frozen=True)
class Task:
    """What is asked, where, within what, and how it is judged.

    build: from a seed and a split to a backend, or to an `Instance` where there is more to say. The same
        arguments must give the same instance, and the two splits different ones.
    verify: runs on the host, once, however the run ends. It must depend on the attempt alone.
    reference: solves the task in the agent's process with the public contract. If it returns without
        calling `finish`, that is called for it, with its result as the answer if that is a string.
    group: tasks are averaged within a group first, then across groups. Default: its own.
        Groups named "A / one" and "A / two" are averaged into A before that.
    tier: the highest that is open, whatever a sweep asks for.
    """

    name: str
    instruction: str
    build: Callable[[int, Split], Backend | Instance]
    verify: Callable[[Attempt], Verdict] = backend_verdict
    reference: Solver | None = None
    budget: Budget = field(default_factory=lambda: Budget(calls=200, seconds=900, wall_seconds=900))
    artifacts: Sequence[Artifact] = ()
    group: str | None = None
    tier: Tier = "T2"

    def __post_init__(self) -> None:
        _require_plain("a task", self.name)
        if self.tier not in get_args(Tier):
            raise ArmbridgeError(f"task {self.name} has tier {self.tier!r}: use one of {', '.join(get_args(Tier))}")
        object.__setattr__(self, "budget", Budget.read(self.budget))

    def instance(self, seed: int, split: Split) -> Instance:
        """The instance for a seed, with its instruction filled in."""
        built = self.build(seed, split)
        if not isinstance(built, Instance):
            built = Instance(built)
        if not isinstance(built.backend, Backend):
            raise ArmbridgeError(f"task {self.name} built a {type(built.backend).__name__}, not a backend")
        return replace(built, instruction=built.instruction or self.instruction)


@dataclass(frozen=True)
class Suite:
    """A catalogue of tasks.

    prepare: for a suite that needs the user's own files. It runs before a sweep, and gives the same tasks with
        what those files add, or raises an `ArmbridgeError` that says what is missing.
    private: paths that no agent may read.
    reference_label: what results call the reference agent, as they must if it gets hints.
    tables: from a sweep's `Results` to more tables for the terminal and the page.
    """

    name: str
    tasks: Sequence[Task]
    description: str = ""
    prepare: "Callable[[], Suite] | None" = None
    private: Sequence[Path] = ()
    reference_label: str | None = None
    tables: Callable[[Any], Sequence[Any]] | None = None

    def __post_init__(self) -> None:
        _require_plain("a suite", self.name)
        names = [task.name.lower() for task in self.tasks]
        if not names or len(set(names)) < len(names):
            raise ArmbridgeError(f"suite {self.name} needs at least one task, and a different name for each")

    def task(self, name: str) -> Task:
        for task in self.tasks:
            if task.name == name:
                return task
        names = ", ".join(task.name for task in self.tasks[:MAX_LISTED])
        more = f" and {len(self.tasks) - MAX_LISTED} more, which --list shows" * (len(self.tasks) > MAX_LISTED)
        raise ArmbridgeError(f"{name!r} is not a task of {self.name}: {names}{more}")

    def select(self, name: str) -> list[Task]:
        """The task of this name, or else all those of this group."""
        named = [task for task in self.tasks if task.name == name]
        return named or [task for task in self.tasks if task.group == name] or [self.task(name)]


def _require_plain(what: str, name: object) -> None:
    """Names become file names."""
    if not isinstance(name, str) or not _PLAIN_NAME.fullmatch(name):
        raise ArmbridgeError(f"{what} cannot be called {name!r}: use up to 64 letters, digits, '_', '-' and '.'")
