"""A candidate's five checks, in order. The first that it fails ends the trial."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from bridge.agent import Skill, load_skills
from bridge.contract import ToolSpec
from bridge.errors import ArmbridgeError
from bridge.evaluation.cluster import Cluster
from bridge.evaluation.isolation.supervision import skill_file
from bridge.evaluation.plan import Plan
from bridge.evaluation.promotion.contract import contract_problems
from bridge.evaluation.promotion.review import objections_to
from bridge.evaluation.results.comparison import Comparison, compare
from bridge.evaluation.results.statistics import chance_of_at_least
from bridge.evaluation.results.summary import FORMAT_VERSION, Results
from bridge.evaluation.suites import load_suite
from bridge.evaluation.sweep import Listener, run_sweep
from bridge.gate.running import known_tools
from bridge.record.output import replacing

DECISION = "decision.json"
SIGNIFICANCE = 0.05
FEWEST_HELD_OUT = 5  # with fewer pairs, winning them all is not significant
REPRODUCED = 2 / 3


class Citation(BaseModel):
    folder: str
    plan: str
    records: dict[str, str]  # each one's folder in the sweep, and its head


class Check(BaseModel):
    name: str
    passed: bool
    finding: str
    sweeps: list[Citation] = []
    comparison: Comparison | None = None  # first: with the candidate


class Decision(BaseModel):
    format: int = FORMAT_VERSION
    skill: str
    version: str
    sha256: str
    promoted: bool
    checks: list[Check]


@dataclass(frozen=True)
class Trial:
    """The plans' agent is run with the library's skills, with and without the candidate."""

    candidate: Skill
    library: Path
    own: Plan  # development scenes of the skill's own task
    held_out: Plan  # hidden scenes of that task
    others: Plan  # the tasks that must not get worse
    folder: Path
    cluster: Cluster
    reviewer: str | None = None
    tolerance: float = 0.0  # by how much another task's success rate may fall
    on_progress: Listener = lambda *_: None
    significance: float = SIGNIFICANCE

    def decide(self) -> Decision:
        """Run the checks, write the decision, and put the skill into the library if it passed them all."""
        if len(self.held_out.seeds) < FEWEST_HELD_OUT:
            raise ArmbridgeError(f"the paired test needs at least {FEWEST_HELD_OUT} held-out seeds")
        destination, checks = self._destination(), []
        for check in self._checks():
            checks.append(check)
            if not check.passed:
                break
        skill, promoted = self.candidate, checks[-1].passed
        decision = Decision(
            skill=skill.name, version=skill.version, sha256=skill.sha256, promoted=promoted, checks=checks
        )
        files = {self.folder / DECISION: decision.model_dump_json(indent=1)}
        if promoted:  # the very text that was tested, whatever has happened to the candidate's file since
            files[self.library / f"{skill.name}.{DECISION}"] = decision.model_dump_json(indent=1)
            files[destination] = skill_file(skill)
        for path, text in files.items():
            with replacing(path, path.suffix.lower()) as partial:
                partial.write_text(text, encoding="utf-8")
        return decision

    def _checks(self) -> Iterator[Check]:
        present, tools = load_skills(*library_files(self.library)), tools_of(self.own)
        without, with_it = tuple(present.values()), tuple((present | {self.candidate.name: self.candidate}).values())
        problems = list(contract_problems(self.candidate, tools, present.get(self.candidate.name)))
        yield Check(name="contract", passed=not problems, finding="; ".join(problems) or "it keeps to the contract")
        problems = objections_to(self.candidate, tools, self.reviewer, self._hidden())
        reviewers = " and ".join(filter(None, ["the built-in rules", self.reviewer]))
        yield Check(name="review", passed=not problems, finding="; ".join(problems) or f"no objection from {reviewers}")
        yield _reproduction(self._sweep("reproduction", self.own, with_it))
        yield _improvement(*self._pair("held-out", self.held_out, with_it, without), self.significance)
        yield _no_regression(*self._pair("regression", self.others, with_it, without), self.tolerance)

    def _pair(
        self, name: str, plan: Plan, with_it: Sequence[Skill], without: Sequence[Skill]
    ) -> tuple[Results, Results]:
        first = self._sweep(f"{name}-with", plan, with_it)
        seeds = tuple(dict.fromkeys(each.seed for each in first.episodes))  # a resumed sweep keeps its own draw
        return first, self._sweep(f"{name}-without", plan.changed(seeds=seeds, drawn=False), without)

    def _sweep(self, name: str, plan: Plan, skills: Sequence[Skill]) -> Results:
        plan = plan.changed(agent=plan.agent.model_copy(update={"skills": tuple(skills)}), hidden=self._hidden())
        results = run_sweep(plan, self.folder / name, self.cluster, self.on_progress, reports=False)
        if lost := [each for each in results.episodes if each.infrastructure]:
            raise ArmbridgeError(
                f"undecided, because the infrastructure failed {len(lost)} episodes ({lost[0].reason}). "
                f"To run those again, add --out {self.folder}"
            )
        return results

    def _hidden(self) -> tuple[Path, ...] | None:
        return None if self.own.hidden is None else (self.folder.resolve(), *self.own.hidden)

    def _destination(self) -> Path:
        """The file of the version that it replaces, or a new one."""
        if self.library.exists() and not self.library.is_dir():
            raise ArmbridgeError(f"the library {self.library} is not a folder")
        homes = {name: file for file in library_files(self.library) for name in load_skills(file, shipped=False)}
        path = homes.get(self.candidate.name, self.library / f"{self.candidate.name}.md")
        if self.candidate.name not in homes and path.exists():
            raise ArmbridgeError(f"{path} holds something else: give the candidate another name")
        return path


def tools_of(plan: Plan) -> dict[str, ToolSpec]:
    """Those that are open in the plan's first task."""
    instance = load_suite(plan.suite).task(plan.catalogue[0].name).instance(plan.seeds[0], "development")
    with contextlib.closing(instance.backend):
        tools = known_tools(instance.backend, instance.tools)
    return {name: tool.spec for name, tool in tools.items() if tool.spec.tier <= plan.tier}


def library_files(library: Path) -> list[Path]:
    files = [*library.glob("*.[mM][dD]"), *library.glob("*/SKILL.md")]
    return sorted(file for file in files if file.stem.upper() != "README" and not file.name.startswith("."))


def _reproduction(results: Results) -> Check:
    passed, count = sum(each.success for each in results.episodes), len(results.episodes)
    finding = f"it succeeded on {passed} of its own {count} scenes, and needs two in three"
    return Check(name="reproduction", passed=passed / count >= REPRODUCED, finding=finding, sweeps=[_cite(results)])


def _improvement(with_it: Results, without: Results, significance: float) -> Check:
    pairs = (comparison := compare(with_it, without)).overall
    chance = chance_of_at_least(pairs.first_only, pairs.second_only)
    finding = (
        f"of {pairs.count} pairs it won {pairs.first_only} and lost {pairs.second_only}: "
        f"p = {chance:.2g}, and it needs under {significance:.2g}"
    )
    sweeps = [_cite(with_it), _cite(without)]
    return Check(name="held-out", passed=chance < significance, finding=finding, sweeps=sweeps, comparison=comparison)


def _no_regression(with_it: Results, without: Results, tolerance: float) -> Check:
    comparison = compare(with_it, without)
    worse = [
        f"{name} fell from {pairs.both + pairs.second_only} to {pairs.both + pairs.first_only} of {pairs.count}"
        for name, pairs in comparison.tasks.items()
        if -pairs.difference.value > tolerance
    ]
    finding = "; ".join(worse) or f"no other task got worse, in {comparison.overall.count} pairs"
    sweeps = [_cite(with_it), _cite(without)]
    return Check(name="no regression", passed=not worse, finding=finding, sweeps=sweeps, comparison=comparison)


def _cite(results: Results) -> Citation:
    records = {str(each.record): str(each.head) for each in results.episodes}
    return Citation(folder=results.folder, plan=results.plan, records=records)
