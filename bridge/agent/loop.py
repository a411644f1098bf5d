"""The planner loop: a planner proposes one call, the gate decides, the world answers, the planner looks again."""

import contextlib
import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from bridge.agent.budget import AgentBudget, RunEnded, StopReason
from bridge.agent.checkers import Checker, Claim, Verdict, as_verdict
from bridge.agent.context import READ_SKILL, Context
from bridge.agent.conversation import Conversation, FollowUp, answered
from bridge.agent.lasting import LastingMemory
from bridge.agent.memory_tool import MEMORY, MemoryTool
from bridge.agent.offers import in_profile
from bridge.agent.planner import (
    MalformedReply,
    Planner,
    PlannerError,
    PlannerUnavailable,
    Proposal,
    Step,
    Usage,
    as_proposal,
)
from bridge.agent.presenter import View
from bridge.agent.redaction import one_line, redact
from bridge.agent.skills import Skill, load_skills, usable
from bridge.agent.watch import Watch
from bridge.client import Cell
from bridge.contract import Observation, Result
from bridge.errors import ArmbridgeError, CannotDo, RecordError

Listener = Callable[[str, Mapping[str, Any]], None]

MAX_CHARACTERS = 20_000
RECALLED = 5  # entries of lasting memory that are shown unasked
STUCK_AFTER = 4  # times in a row that the same call came to nothing


@dataclass(frozen=True)
class Outcome:
    """How a run ended. `finished` is the planner's word; only `verdict` says whether the task was done."""

    stop_reason: StopReason
    detail: str
    answer: str
    verdict: Verdict | None  # the checker's last, if there is one
    calls: int
    wall_seconds: float
    usage: Usage
    obligations: list[str]  # still open


def check_run(instruction: str, planner: Planner, budget: AgentBudget) -> None:
    """Refuse what can be refused before a cell is opened."""
    if budget.cost is not None and getattr(planner, "price", ()) is None:
        raise ArmbridgeError("a budget for cost needs the model's price per million input and output tokens")
    if not 0 < len(instruction.strip()) <= MAX_CHARACTERS:
        raise ArmbridgeError(f"the instruction must have 1 to {MAX_CHARACTERS:,} characters")


def run_agent(
    cell: Cell,
    instruction: str,
    planner: Planner,
    *,
    budget: AgentBudget | None = None,
    skills: Mapping[str, Skill] | None = None,
    checker: Checker | None = None,
    profile: str = "full",
    presentation: str | None = None,
    on_event: Listener | None = None,
    memory: LastingMemory | None = None,
    follow_up: FollowUp | None = None,
    earlier: Conversation | None = None,
) -> Outcome:
    """Let a planner work on a cell until it finishes or must stop, then close the cell with the stop reason.

    skills: by default the shipped ones; {} for none.
    presentation: "lean" or "full". By default lean for a model's endpoint, and full for any other callable.
    on_event: called with the topic and data of each annotation for the record, and of each "result".
    memory: what the planner may look up and add to, from one run to the next.
    follow_up: asked for another task each time one is finished. Each task has the budget's calls and time afresh.
    earlier: the conversation that this run goes on with, from `read_conversation`.
    """
    budget = budget or AgentBudget()
    check_run(instruction, planner, budget)
    skills = load_skills() if skills is None else skills
    presentation = presentation or str(getattr(planner, "presentation", "full"))
    listener = on_event or (lambda *_: None)
    lasting = None if memory is None else MemoryTool(memory, cell)
    run = _Run(cell, instruction, planner, budget, skills, checker, profile, presentation, listener, lasting, follow_up)
    run.context.conversation = replace(earlier or Conversation())
    return run.run()


class _Run:
    def __init__(
        self,
        cell: Cell,
        instruction: str,
        planner: Planner,
        budget: AgentBudget,
        skills: Mapping[str, Skill],
        checker: Checker | None,
        profile: str,
        presentation: str,
        on_event: Listener,
        lasting: MemoryTool | None,
        follow_up: FollowUp | None,
    ) -> None:
        self.cell, self.planner, self.budget = cell, planner, budget
        self.checker, self.on_event, self.lasting, self.follow_up = checker, on_event, lasting, follow_up
        self.tools = {**in_profile(cell.tools, profile), "finish": cell.tools["finish"]}
        self.withheld = set(cell.tools) - set(self.tools) - {"stop"}
        self.skills = usable(skills, self.tools)
        host_tools = [] if lasting is None else [lasting.offer]
        self.context = Context(instruction, cell.config, self.tools, self.skills, presentation, host_tools)
        self.watch = Watch(cell, budget, partial(self.report, "planner_fault"))
        self.usage = Usage()
        self.calls = self.malformed = self.rejections = 0
        self.calls_before, self.seconds_before = 0, 0.0  # the present task
        self.answer = ""
        self.told_to_finish = False
        self.reminded_of: list[str] = []
        self.verdict: Verdict | None = None

    def run(self) -> Outcome:
        ended = RunEnded("error", "the loop raised")
        try:
            self.report(
                "agent",
                instruction=self.context.instruction,
                planner=_name_of(self.planner),
                budget=asdict(self.budget),
                skills={name: {"version": s.version, "sha256": s.sha256} for name, s in self.skills.items()},
                **self.earlier(),
            )
            self.recall()
            while True:
                self.turn()
        except RunEnded as error:
            ended = error
        except KeyboardInterrupt:
            ended = RunEnded("interrupted", "the user interrupted the run")
        except ArmbridgeError as error:
            ended = RunEnded("error", one_line(error))
        finally:
            self.watch.close()
            if ended.reason != "finished":
                self.report_totals(ended)
            self.cell.close(ended.reason)
        return Outcome(
            ended.reason,
            str(ended),
            self.answer,
            self.verdict,
            self.calls,
            self.seconds_before + self.watch.elapsed,
            self.usage,
            self.context.memory.obligations(),
        )

    def turn(self) -> None:
        self.watch.check()
        self.budget.check_usage(self.usage)
        left = None if self.budget.calls is None else max(0, self.budget.calls - self.calls + self.calls_before)
        proposal = self.next_proposal(left)
        self.watch.check()
        if left == 0:
            if proposal is not None and proposal.tool == "finish":
                arguments = self.context.presenter.read("finish", proposal.arguments)[0]
                if self.finish(replace(proposal, arguments=arguments)):
                    return
            raise RunEnded("calls_exhausted", f"the budget of {self.budget.calls} calls is used up")
        self.calls += 1
        if proposal is not None:
            self.carry_out(proposal)

    def next_proposal(self, calls_left: int | None) -> Proposal | None:
        briefing = self.context.briefing(calls_left, self.budget.reply_seconds)
        try:
            proposal = self.watch.ask(lambda: as_proposal(self.planner(briefing)), briefing.timeout)
        except MalformedReply as error:
            self.usage += error.usage
            self.malformed += 1
            self.report("planner_fault", kind="malformed", message=one_line(error), usage=asdict(error.usage))
            if self.malformed > self.budget.retries:
                self.calls += 1
                raise RunEnded(
                    "malformed_output", f"{self.malformed} bad replies in a row: {one_line(error)}"
                ) from None
            self.context.add(Step(None, remark=f"Nothing was done: {one_line(error)}. Call exactly one tool."))
            return None
        except PlannerError as error:
            reason: StopReason = "planner_unavailable" if isinstance(error, PlannerUnavailable) else "planner_error"
            raise RunEnded(reason, one_line(error)) from None
        self.usage += proposal.usage
        self.malformed = 0
        proposal = replace(proposal, tool=redact(proposal.tool), arguments=redact(proposal.arguments))
        thought = one_line(proposal.thought, 2000)
        self.report("planner", tool=one_line(proposal.tool, 80), thought=thought, usage=asdict(proposal.usage))
        return proposal

    def carry_out(self, proposal: Proposal) -> None:
        if proposal.tool == READ_SKILL and self.skills:
            self.remark(proposal, self.context.open_skill(proposal.arguments.get("name")))
        elif proposal.tool == MEMORY and self.lasting is not None:
            self.use_memory(self.lasting, proposal)
        elif proposal.tool in self.withheld:
            self.remark(proposal, f"{proposal.tool} is not offered in this run. Use {', '.join(self.tools)}.")
        else:
            self.use_tool(proposal)
        if (setback := self.context.repeated_setback(STUCK_AFTER)) is not None:
            raise RunEnded("stuck", f"the same call came to nothing {STUCK_AFTER} times in a row: {one_line(setback)}")

    def use_tool(self, proposal: Proposal) -> None:
        try:
            arguments, view = self.context.presenter.read(proposal.tool, proposal.arguments)
            if view.of is not None:
                self.context.show_again(replace(proposal, arguments={**proposal.arguments, **arguments}), view)
                return
        except CannotDo as refusal:
            self.remark(proposal, str(refusal))
            return
        proposal, urgent = replace(proposal, arguments=arguments), self.context.memory.urgent()
        if proposal.tool != "finish":
            self.call(proposal, view)
        elif urgent and urgent != self.reminded_of:
            self.reminded_of = urgent
            self.remark(proposal, f"Not finished yet. {' '.join(urgent)} See to that, or call finish again.")
        else:
            self.finish(proposal)

    def call(self, proposal: Proposal, view: View | None = None) -> Result:
        result = self.cell.transport.call(proposal.tool, proposal.arguments)
        self.context.add(Step(proposal, result), view)
        self.on_event("result", {"id": result.id, "status": result.status, "message": result.message})
        if result.code == "stopped":
            self.watch.check()
            raise RunEnded("stopped", result.message)
        if result.code == "budget_exhausted":
            if self.told_to_finish:
                raise RunEnded("budget_exhausted", result.message)
            self.told_to_finish = True
        return result

    def remark(self, proposal: Proposal, text: str) -> None:
        self.context.add(Step(proposal, remark=text))
        self.report("host", tool=proposal.tool, message=text)

    def use_memory(self, lasting: MemoryTool, proposal: Proposal) -> None:
        message = lasting.call(proposal.arguments).message
        self.context.add(Step(proposal, remark=message))
        self.on_event(MEMORY, {"message": message})
        self.recall()  # so that what was deleted is no longer shown

    def recall(self) -> None:
        if self.lasting is not None:
            self.context.recalled = self.lasting.recall(self.context.instruction, RECALLED)

    def earlier(self) -> dict[str, Any]:
        conversation = self.context.conversation
        return {"earlier": asdict(conversation)} if conversation.exchanges else {}

    def next_task(self, follow_up: FollowUp) -> bool:
        """Ask for one. The time that this takes is not the planner's."""
        self.report("answer", answer=self.answer)
        self.watch.close()
        spent, instruction = self.watch.elapsed, follow_up(self.answer)
        self.watch = Watch(self.cell, self.budget, partial(self.report, "planner_fault"))
        self.seconds_before += spent
        if instruction is None:
            self.follow_up = None
            return False
        check_run(instruction, self.planner, self.budget)
        self.context.begin_task(instruction, answered(self.answer))
        self.calls_before, self.rejections, self.answer, self.verdict = self.calls, 0, "", None
        self.report("task", instruction=instruction, **self.earlier())
        self.recall()
        return True

    def finish(self, proposal: Proposal) -> bool:
        """End the run, unless the checker or the gate turns this call down. True if another task has begun instead."""
        self.answer = str(proposal.arguments.get("answer", ""))
        if self.checker is not None and (verdict := self.check(self.checker)).success is False:
            self.rejections += 1
            if self.rejections >= self.budget.checks:
                raise RunEnded("check_failed", f"the checker said no: {verdict.reason}")
            self.remark(proposal, f"The checker says that the task is not done: {verdict.reason}")
            return False
        if self.follow_up is not None and self.next_task(self.follow_up):
            return True
        ended = RunEnded("finished", "the planner called finish")
        self.report_totals(ended)  # nothing can be added after finish
        if self.call(proposal).status == "ok":
            raise ended
        return False

    def check(self, checker: Checker) -> Verdict:
        seen = self.cell.call("observe")
        self.context.add(Step(None, seen, "Looked, for the checker."))
        try:
            if seen.status != "ok" or not isinstance(seen, Observation):
                raise PlannerError(f"there is no observation. {seen.message}")
            claim = Claim(self.context.instruction, self.answer, seen)
            self.verdict = self.watch.ask(lambda: as_verdict(checker(claim)), math.inf)
        except PlannerError as error:
            self.verdict = Verdict(None, f"the check failed: {error}", getattr(error, "usage", Usage()))
        self.usage += self.verdict.usage
        self.report("checker", checker=_name_of(checker), observation=seen.id, **asdict(self.verdict))
        return self.verdict

    def report_totals(self, ended: RunEnded) -> None:
        obligations = self.context.memory.obligations()
        self.report("usage", calls=self.calls, detail=str(ended), obligations=obligations, **asdict(self.usage))

    def report(self, topic: str, **data: Any) -> None:
        data = redact(data)
        if annotate := getattr(self.cell.transport, "annotate", None):
            with contextlib.suppress(RecordError):  # the gate refuses to act while it cannot record, and says so
                annotate(topic, data)
        self.on_event(topic, data)


def _name_of(function: object) -> str:
    return str(getattr(function, "name", None) or getattr(function, "__name__", type(function).__name__))
