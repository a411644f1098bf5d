"""A sweep's plan: catalogue, seeds, budgets and code, frozen by hash before the first episode."""

import hashlib
import itertools
import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self, get_args

from pydantic import BaseModel, ConfigDict

from bridge.contract import Tier
from bridge.errors import ArmbridgeError
from bridge.evaluation import freezing
from bridge.evaluation.agents import Agent
from bridge.evaluation.isolation.confinement import can_confine
from bridge.evaluation.seeds import read_seeds
from bridge.evaluation.suites import load_suite, locate_suite
from bridge.evaluation.task import Artifact, Split, Task
from bridge.gate.budget import Budget
from bridge.record.journal import canonical
from bridge.record.output import replacing
from bridge.record.signing import key_in_environment
from bridge.record.stored import load_stored

FORMAT_VERSION = 1
PLAN = "plan.json"
MAX_EPISODES = 100_000
SPLITS: dict[str, tuple[Split, ...]] = {
    "hidden": ("hidden",),
    "development": ("development",),
    "both": ("development", "hidden"),
}


class Listing(BaseModel):
    """A task in the catalogue, with the budget that applies."""

    name: str
    group: str
    instruction: str
    budget: Budget
    artifacts: tuple[Artifact, ...]


class Episode(NamedTuple):
    task: str
    split: Split
    seed: int
    folder: str  # an agent can list folders, so the name tells neither seed nor split


class Plan(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format: int = FORMAT_VERSION
    name: str
    suite: str  # as `locate_suite` gives it
    catalogue: tuple[Listing, ...]
    seeds: tuple[int, ...]
    drawn: bool  # the seeds were drawn at random
    splits: tuple[Split, ...]
    tier: Tier
    agent: Agent
    hidden: tuple[Path, ...] | None  # from the agent, beside the sweep's own folder; None: not confined
    code: str
    files: dict[str, str]
    software: dict[str, str]

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(canonical(self.model_dump(mode="json"))).hexdigest()

    @cached_property
    def episodes(self) -> list[Episode]:
        """Seed by seed, so that a part of a sweep says something about every task."""
        order = enumerate(itertools.product(self.seeds, self.splits), 1)
        return [
            Episode(task.name, split, seed, f"episodes/{task.name}-{number:03d}")
            for (number, (seed, split)), task in itertools.product(order, self.catalogue)
        ]

    def changed(self, **fields: Any) -> Self:
        """Unlike `model_copy`, this does not take over the cached hash and episodes."""
        return type(self)(**{name: getattr(self, name) for name in Plan.model_fields} | fields)

    def differences(self, other: Self) -> list[str]:
        """In words. Two draws of as many random seeds count as the same request."""
        same_draw = self.drawn and other.drawn and len(self.seeds) == len(other.seeds)
        ignored = {"files", "drawn", "seeds" if same_draw else ""}
        fields = [name for name in Plan.model_fields if getattr(self, name) != getattr(other, name)]
        files = [file for file in self.files if other.files.get(file, self.files[file]) != self.files[file]]
        words = {"code": "Armbridge's code", "catalogue": "tasks or budgets", "hidden": "hidden paths"}
        return [words.get(name, name) for name in fields if name not in ignored] + files

    def require_unchanged(self) -> None:
        now = {"code": freezing.own_code(), "files": freezing.hash_files(self.files), "software": freezing.software()}
        if changed := self.differences(self.changed(**now)):
            raise ArmbridgeError(f"changed since the sweep was frozen: {', '.join(changed)}")

    def save(self, folder: Path) -> None:
        with replacing(folder / PLAN, ".json") as partial:
            partial.write_text(json.dumps({"sha256": self.sha256, **self.model_dump(mode="json")}, indent=1))


def load_plan(folder: Path) -> Plan:
    frozen, plan = load_stored(
        folder / PLAN, FORMAT_VERSION, lambda fields: (fields.pop("sha256"), Plan(**fields)), "is not a sweep"
    )
    if plan.sha256 != frozen:
        raise ArmbridgeError(f"{folder / PLAN} was edited: it no longer matches its hash")
    return plan


def make_plan(
    suite: str,
    agent: Agent,
    seeds: str,
    *,
    tasks: Sequence[str] = (),
    split: str = "hidden",
    tier: str = "T2",
    budget: Mapping[str, Any] | None = None,
    hide: Sequence[Path] = (),
    confine: bool = True,
) -> Plan:
    """`tasks`: names of tasks or groups; by default all. `budget`: fields to replace in every task's."""
    for option, given, choices in (("split", split, SPLITS), ("tier", tier, get_args(Tier))):
        if given not in choices:
            raise ArmbridgeError(f"{option} is {given!r:.40}; it must be one of {', '.join(choices)}")
    numbers, drawn = read_seeds(seeds)
    found = load_suite(reference := locate_suite(suite))
    found = found.prepare() if found.prepare else found
    chosen = list({task.name: task for name in tasks for task in found.select(name)}.values()) or found.tasks
    if agent.kind == "reference" and found.reference_label:
        agent = agent.model_copy(update={"label": found.reference_label})
    if len(chosen) * len(numbers) * len(SPLITS[split]) > MAX_EPISODES:
        raise ArmbridgeError(f"a sweep may have at most {MAX_EPISODES:,} episodes")
    if agent.kind == "reference" and (lacking := [task.name for task in chosen if task.reference is None]):
        raise ArmbridgeError(f"there is no reference solution for {', '.join(lacking)}: name an agent with --agent")
    secrets = [
        *hide,
        *found.private,
        *filter(None, [key_in_environment()]),
    ]  # with the key, an agent could sign a forgery
    return Plan(
        name=found.name,
        suite=reference,
        catalogue=tuple(_listing(task, budget or {}) for task in chosen),
        seeds=numbers,
        drawn=drawn,
        splits=SPLITS[split],
        tier=tier,
        agent=agent,
        hidden=tuple(path.expanduser().resolve() for path in secrets) if confine and can_confine() else None,
        code=freezing.own_code(),
        files=freezing.hash_files([*freezing.suite_files(reference), *freezing.agent_files(agent)]),
        software=freezing.software(),
    )


def _listing(task: Task, changes: Mapping[str, Any]) -> Listing:
    return Listing(
        name=task.name,
        group=task.group or task.name,
        instruction=task.instruction,
        budget=Budget.read({**task.budget.model_dump(), **changes}),
        artifacts=tuple(task.artifacts),
    )
