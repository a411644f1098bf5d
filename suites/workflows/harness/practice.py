"""A cell whose kitchen can be replaced by a new one, so that one run holds many practice episodes."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field

from bridge.codes import Code
from bridge.config import CellConfig
from bridge.contract import ActionResult, Request, Result, ToolSpec
from bridge.contract.base import Name
from bridge.errors import CannotDo, did_you_mean
from bridge.evaluation import Split
from bridge.gate.context import Tool, ToolContext
from bridge.motion.wrench import WrenchTare
from bridge.ports import Arm, Cameras, Clock, Frame, Gripper

from ...manipulation.variants import judge
from ..control.steps import Chore, Recipe, prepare
from ..shared import stream


class Practise(Request):
    """Begin a practice task in a new kitchen, with the arm at home. The message has its steps."""

    task: Name = Field(description="The name of a practice task.")


class CheckPractice(Request):
    """Ask the verifier how the practice task stands. The held-out task has no such tool."""


class CheckPracticeResult(Result):
    stages_met: float | None = Field(None, description="The share, from 0 to 1.")


class PracticeCell:
    """It begins in a kitchen of the first recipe. Its clock runs on from one kitchen to the next."""

    def __init__(self, recipes: Sequence[Recipe], seed: int, split: Split) -> None:
        self._recipes, self._seed, self._split = {recipe.__name__: recipe for recipe in recipes}, seed, split
        self._drawn, self._earlier_seconds = 0, 0.0
        self.chore = self._draw(recipes[0])

    @property
    def tools(self) -> list[Tool]:
        return [
            Tool(ToolSpec("practise", "T0", "acts", Practise, ActionResult), self._practise),
            Tool(ToolSpec("check_practice", "T0", "plans", CheckPractice, CheckPracticeResult), self._check),
        ]

    def _draw(self, recipe: Recipe) -> Chore:
        self._drawn += 1
        return prepare(recipe, stream(self._seed, "practice", self._drawn, self._split), self._split)

    def _practise(self, context: ToolContext, request: Practise) -> ActionResult:
        if request.task not in self._recipes:
            choices = did_you_mean(request.task, self._recipes)
            raise CannotDo(Code.BAD_REQUEST, f"No practice task is called {request.task!r}; {choices}.")
        old, new = self.chore.backend, self._draw(self._recipes[request.task])
        self._earlier_seconds, self.chore = self.now(), new
        old.close()
        context.scene.detach(stays=False)
        context.state.finger_command, context.executor.tare = None, WrenchTare()
        context.recalibrate(self.config)
        return ActionResult(message=new.problem.instruction)

    def _check(self, context: ToolContext, request: CheckPractice) -> CheckPracticeResult:
        verdict = judge(self.chore.problem, self.chore.backend.model, self.chore.backend.data)
        return CheckPracticeResult(stages_met=verdict.score, message=f"{verdict.score:.0%} is done: {verdict.reason}.")

    # The ports. A run keeps hold of its cameras, so this object stands in for those, and for the clock.

    @property
    def config(self) -> CellConfig:
        return self.chore.backend.config

    @property
    def arm(self) -> Arm:
        return self.chore.backend.arm

    @property
    def gripper(self) -> Gripper:
        return self.chore.backend.gripper

    @property
    def cameras(self) -> Cameras:
        return self

    @property
    def clock(self) -> Clock:
        return self

    def capture(self, names: Sequence[str]) -> dict[str, Frame]:
        return self.chore.backend.cameras.capture(names)

    def now(self) -> float:
        return self._earlier_seconds + self.chore.backend.clock.now()

    def sleep(self, seconds: float) -> None:
        self.chore.backend.clock.sleep(seconds)

    def check_ready(self) -> None:
        self.chore.backend.check_ready()

    def describe(self) -> dict[str, Any]:
        return self.chore.backend.describe()

    def close(self) -> None:
        self.chore.backend.close()
