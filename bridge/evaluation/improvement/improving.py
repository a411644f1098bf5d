"""The loop of `armbridge improve`. Each step is stored before the next, so it goes on after a kill."""

import contextlib
import hashlib
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from bridge.agent import Briefing, MalformedReply, Planner, PlannerUnavailable, Proposal, Skill, load_skills
from bridge.agent.planner import as_proposal
from bridge.agent.redaction import one_line
from bridge.errors import ArmbridgeError
from bridge.evaluation.cluster import Cluster
from bridge.evaluation.improvement import writing
from bridge.evaluation.improvement.ledger import LEDGER, Attempt, Ledger
from bridge.evaluation.plan import Plan
from bridge.evaluation.promotion.trial import DECISION, SIGNIFICANCE, Decision, Trial, library_files, tools_of
from bridge.evaluation.results.episodes import EpisodeResult
from bridge.evaluation.results.files import RESULTS, load_results
from bridge.evaluation.sweep import Listener, run_sweep
from bridge.record.output import locked_folder

WAITS = (2.0, 10.0, 60.0)  # seconds before each new try of a writer that is unavailable


class _BudgetSpent(Exception):
    pass


@dataclass
class Improvement:
    """The three plans have one agent. `survey` and `held_out` have the tasks to improve, and `regression` all."""

    survey: Plan  # development scenes
    held_out: Plan
    regression: Plan
    writer: Planner
    library: Path
    folder: Path
    cluster: Cluster
    attempts: int = 3
    max_seconds: float | None = None
    max_tokens: int | None = None
    reviewer: str | None = None
    tolerance: float = 0.0
    on_progress: Listener = lambda *_: None
    _counted_until: float = field(init=False, default_factory=time.monotonic)
    _ledger: Ledger = field(init=False)

    @property
    def significance(self) -> float:
        """Each attempt's share, so that trying again and again cannot pass a skill that does nothing."""
        return SIGNIFICANCE / self.attempts

    def run(self) -> Ledger:
        if 0.5 ** len(self.held_out.seeds) >= self.significance:
            raise ArmbridgeError(f"with {self.attempts} attempts, so few held-out seeds can never prove a skill")
        if len(self.regression.catalogue) < 2:
            raise ArmbridgeError("the suite needs a second task, to show that a skill does no harm")
        if self.library.exists() and not self.library.is_dir():
            raise ArmbridgeError(f"the library {self.library} is not a folder")
        with self._claim() as self._ledger:
            self.cluster.start(len(self.held_out.episodes))  # or the small survey would set the number of workers
            try:
                self._ledger.ended = self._improve()
            except _BudgetSpent as spent:
                self._ledger.ended = str(spent)
            self._ledger.save(self.folder)
        return self._ledger

    def _improve(self) -> str:
        attempts = self._ledger.attempts
        while True:
            if attempts and attempts[-1].promoted is None:
                self._decide(attempts[-1], f"attempt-{len(attempts)}")
            elif len(attempts) >= self.attempts:
                return f"all {self.attempts} attempts are made"
            elif (attempt := self._write()) is None:
                return "no development scene fails"
            else:
                attempts.append(attempt)
            self._spend(0)

    def _write(self) -> Attempt | None:
        """A candidate for the failing task that has had the fewest attempts, and then has the most failures."""
        skills, tried = load_skills(*library_files(self.library)), self._ledger.attempts
        sweep, episodes = self._survey(skills)
        if not (failed := [each.task for each in episodes if not each.success]):
            return None
        task = min(failed, key=lambda name: (sum(each.task == name for each in tried), -failed.count(name)))
        shown = writing.evidence_for([each for each in episodes if each.task == task])
        read = {f"{sweep.name}/{each.record}": str(each.head) for each in shown}
        refused = []
        for number, earlier in enumerate(tried, 1):
            if earlier.task == task and not earlier.promoted:
                own, failure = self._failure_on_own_scene(number)
                told = [earlier.skill.text if earlier.skill else "", earlier.finding]
                refused.append("\n".join(told + [writing.transcript(self.folder / own, each) for each in failure]))
                read |= {f"{own}/{each.record}": str(each.head) for each in failure}
        attempt = Attempt(task=task, read=read)
        try:
            reply = self._ask(writing.briefing(sweep, shown, tools_of(_only(self.survey, task)), skills, refused))
            self._ledger.tokens += reply.usage.tokens
            attempt.skill = writing.skill_from(reply, skills)
        except MalformedReply as error:
            self._ledger.tokens += error.usage.tokens
            attempt.promoted, attempt.finding = False, f"writer: {one_line(error)}"
        return attempt

    def _failure_on_own_scene(self, attempt: int) -> tuple[str, list[EpisodeResult]]:
        """The sweep in which a candidate met its development scenes, and the first that it failed, if any."""
        sweep = f"attempt-{attempt}/reproduction"
        episodes = load_results(self.folder / sweep).episodes if (self.folder / sweep / RESULTS).exists() else ()
        return sweep, [each for each in episodes if not each.success][:1]

    def _survey(self, skills: Mapping[str, Skill]) -> tuple[Path, list[EpisodeResult]]:
        """It is run again only when the skills have changed."""
        which = hashlib.sha256(repr(sorted((each.sha256, each.version) for each in skills.values())).encode())
        plan, folder = self.survey, self.folder / f"survey-{which.hexdigest()[:8]}"
        plan = plan.changed(agent=plan.agent.model_copy(update={"skills": tuple(skills.values())}))
        episodes = run_sweep(plan, folder, self.cluster, self._on_episode, reports=False).episodes
        if lost := [each for each in episodes if each.infrastructure]:
            raise ArmbridgeError(
                f"the infrastructure failed {len(lost)} episodes ({lost[0].reason}). To go on, add --out {self.folder}"
            )
        return folder, list(episodes)

    def _ask(self, briefing: Briefing) -> Proposal:
        waits, briefing = iter(WAITS), replace(briefing, timeout=self.survey.agent.reply_seconds or briefing.timeout)
        while True:
            self._spend(0)
            try:
                return as_proposal(self.writer(briefing))
            except PlannerUnavailable as error:
                if (wait := next(waits, None)) is None:
                    advice = f"To go on, add --out {self.folder}"
                    raise ArmbridgeError(f"the writer is unavailable ({error}). {advice}") from None
                time.sleep(min(error.retry_after or wait, WAITS[-1]))
            except ArmbridgeError:
                raise
            except Exception as error:
                raise ArmbridgeError(f"the writer raised {type(error).__name__}: {one_line(error)}") from error

    def _decide(self, attempt: Attempt, name: str) -> None:
        skill, task, file = attempt.skill, attempt.task, self.folder / name / DECISION
        assert skill is not None
        if file.exists() and load_skills(*library_files(self.library)).get(skill.name) == skill:
            decision = Decision.model_validate_json(file.read_bytes())  # it was killed just after the promotion
        else:
            others = self.regression.changed(catalogue=tuple(e for e in self.regression.catalogue if e.name != task))
            decision = Trial(
                skill,
                self.library,
                _only(self.survey, task),
                _only(self.held_out, task),
                others,
                file.parent,
                self.cluster,
                self.reviewer,
                self.tolerance,
                self._on_episode,
                self.significance,
            ).decide()
        check = next(c for c in decision.checks if c.name == "held-out") if decision.promoted else decision.checks[-1]
        attempt.promoted, attempt.finding = decision.promoted, f"{check.name}: {check.finding}"
        attempt.decision = f"{name}/{DECISION}"

    def _on_episode(self, done: int, total: int, result: EpisodeResult | None) -> None:
        self.on_progress(done, total, result)
        self._spend((result and result.tokens) or 0)

    def _spend(self, tokens: int) -> None:
        """Store the ledger, and end the work if the budget is used up."""
        ledger, now = self._ledger, time.monotonic()
        ledger.tokens, ledger.seconds = ledger.tokens + tokens, ledger.seconds + now - self._counted_until
        self._counted_until = now
        ledger.save(self.folder)
        if self.max_seconds is not None and ledger.seconds >= self.max_seconds:
            raise _BudgetSpent(f"the budget of {self.max_seconds:g} s is used up")
        if self.max_tokens is not None and ledger.tokens >= self.max_tokens:
            raise _BudgetSpent(f"the budget of {self.max_tokens:,} tokens is used up")

    @contextlib.contextmanager
    def _claim(self) -> Iterator[Ledger]:
        request: dict[str, object] = {
            "suite": self.survey.suite,
            "tasks": [each.name for each in self.survey.catalogue],
            "agent": self.survey.agent.label,
            "library": str(self.library.resolve()),
            "attempts": self.attempts,
        }
        with contextlib.ExitStack() as held:
            try:
                self.folder.mkdir(parents=True, exist_ok=True)
                held.enter_context(locked_folder(self.folder, wait=False))
                contents = {path.name for path in self.folder.iterdir() if not path.name.startswith(".")}
            except BlockingIOError as error:
                raise ArmbridgeError(f"another command is at work in {self.folder}") from error
            except OSError as error:
                raise ArmbridgeError(f"cannot work in {self.folder}: {error.strerror}") from error
            if contents and LEDGER not in contents:
                raise ArmbridgeError(f"{self.folder} is not empty and was not made by this command: name a new folder")
            ledger = Ledger.load(self.folder) if contents else Ledger(request=request)
            if changed := [name for name in request if ledger.request.get(name) != request[name]]:
                raise ArmbridgeError(f"{self.folder} was begun with other {', '.join(changed)}: name a new folder")
            ledger.save(self.folder)
            yield ledger


def _only(plan: Plan, task: str) -> Plan:
    return plan.changed(catalogue=tuple(each for each in plan.catalogue if each.name == task))
