"""A learned policy as one tool call: bounded in steps, reach and time, and checked like any other motion."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, create_model

from bridge.agent.background import in_background
from bridge.agent.redaction import one_line
from bridge.codes import Code
from bridge.contract import ActionResult, Observation, Request, ToolSpec
from bridge.contract.base import Text, Vector
from bridge.contract.basic import MAX_GRIPPER_WIDTH
from bridge.core.state import FingerCommand
from bridge.errors import CannotDo
from bridge.gate.context import Tool, ToolContext
from bridge.geometry import Array, angle_between, describe, make_pose, norm, rotation_about
from bridge.steps.gripping import within_stroke
from bridge.steps.moving import carry_out, plan_contact, plan_line

STILL = 1e-4  # metres or radians below which a step is no motion
SAME_WIDTH = 0.002


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class PolicyAction(_Strict):
    """One step. The arm moves first, then the fingers."""

    delta: Vector = Field((0, 0, 0), description="Metres, in base_link's axes.")
    rotation: Vector = Field((0, 0, 0), description="A rotation vector about the tool point, in base_link's axes.")
    width: Annotated[float, Field(ge=0, le=MAX_GRIPPER_WIDTH)] | None = Field(
        None, description="The gap to go to, in metres."
    )
    done: bool = Field(False, description="The policy has finished once this step is made.")


class PolicyLimits(_Strict):
    """Set by whoever installs the policy. An agent cannot widen them."""

    steps: int = Field(30, ge=1, le=200)
    seconds: float = Field(30.0, gt=0, description="On the cell's clock, checked before each step.")
    step: float = Field(0.05, gt=0, description="Metres. A longer step is shortened.")
    step_turn: float = Field(0.3, gt=0, description="Radians. A larger turn is shortened.")
    reach: float = Field(0.3, gt=0, description="Metres from where the call began.")
    turn: float = Field(1.6, gt=0, description="Radians from how the call began.")
    speed: float = Field(0.5, ge=0.01, le=1)
    touch: float | None = Field(None, ge=1, description="Newtons. If set, steps go slowly and may touch things.")
    grip: float = Field(40.0, ge=20, le=235, description="Newtons.")
    reply_seconds: float = Field(10.0, gt=0, description="For one answer of the policy.")


class PolicyResult(ActionResult):
    steps: int | None = Field(None, description="How many of the policy's steps were made.")


# From an observation and the agent's instruction to one step, or to a chunk that runs before the next look.
Policy = Callable[[Observation, str], PolicyAction | Sequence[PolicyAction]]


def policy_tool(name: str, description: str, policy: Policy, *, limits: PolicyLimits | None = None) -> Tool:
    """A T2 tool that runs `policy`, which gets observations and has no other way to the cell."""
    bounds = limits or PolicyLimits()
    request = create_model(
        name.title().replace("_", ""),
        __base__=Request,
        __doc__=f"{description} A learned policy: at most {bounds.steps} steps, within {bounds.reach:g} m of here.",
        instruction=(Text, Field("", description="Passed to the policy.")),
    )

    def run(context: ToolContext, arguments: Request) -> PolicyResult:
        rollout = _Rollout(context, policy, bounds)
        try:
            rollout.run(dict(arguments)["instruction"])
        except CannotDo as error:
            error.fields["steps"] = rollout.steps
            raise
        here = describe(context.state.tcp_pose()[:3, 3])
        message = f"The policy ended after {rollout.steps} steps, at {here}. Look to see whether it did its job."
        return PolicyResult(steps=rollout.steps, message=message)

    return Tool(ToolSpec(name, "T2", "acts", request, PolicyResult), run)


class _Rollout:
    def __init__(self, context: ToolContext, policy: Policy, limits: PolicyLimits) -> None:
        self._context, self._policy, self._limits = context, policy, limits
        self._start = context.state.tcp_pose()
        self._width: float | None = None
        self.steps = 0

    def run(self, instruction: str) -> None:
        context, limits = self._context, self._limits
        deadline = context.now() + limits.seconds
        while True:
            for action in self._ask(context.current_observation(), instruction):
                self._context.raise_if_stopped()
                if self.steps >= limits.steps or context.now() >= deadline:
                    used = f"{limits.steps} steps" if self.steps >= limits.steps else f"{limits.seconds:g} s"
                    raise CannotDo(Code.POLICY_LIMIT, f"The policy was not done within its {used}. Look, then decide.")
                self._move(action)
                self._grip(action.width)
                self.steps += 1
                if action.done:
                    return

    def _ask(self, seen: Observation, instruction: str) -> Sequence[PolicyAction]:
        """In a thread of its own, so that a slow policy cannot hold up stop."""
        own = seen.model_copy(deep=True)  # the original goes into the record
        deadline = time.monotonic() + self._limits.reply_seconds
        answer = in_background(lambda: self._policy(own, instruction), "armbridge-policy")
        while not wait([answer], 0.01).done:
            self._context.raise_if_stopped()
            if time.monotonic() > deadline:
                raise CannotDo(Code.POLICY_ERROR, f"The policy gave no answer in {self._limits.reply_seconds:g} s.")
        if (error := answer.exception()) is not None:
            raise CannotDo(Code.POLICY_ERROR, f"The policy raised {type(error).__name__}: {one_line(error)}")
        reply = answer.result()
        actions = reply if isinstance(reply, Sequence) else [reply]
        if not actions or not all(isinstance(action, PolicyAction) for action in actions):
            raise CannotDo(Code.POLICY_ERROR, "The policy must return a PolicyAction, or a list of them.")
        return actions

    def _move(self, action: PolicyAction) -> None:
        context, limits = self._context, self._limits
        delta, turn = _shortened(action.delta, limits.step), _shortened(action.rotation, limits.step_turn)
        if max(norm(delta), norm(turn)) < STILL:
            return
        now = context.state.tcp_pose()
        rotation = rotation_about(turn, norm(turn)) if norm(turn) else np.eye(3)
        target = make_pose(rotation @ now[:3, :3], now[:3, 3] + delta)
        if norm(target[:3, 3] - self._start[:3, 3]) > limits.reach or angle_between(target, self._start) > limits.turn:
            raise CannotDo(
                Code.POLICY_LIMIT,
                f"The policy asked for {describe(target[:3, 3])}, beyond {limits.reach:g} m or {limits.turn:g} rad "
                "from where it began. Move nearer first.",
            )
        if limits.touch is None:
            plan = plan_line(context.scene, target, limits.speed)
        else:
            plan = plan_contact(context.scene, target, limits.touch, limits.speed)
        carry_out(context.executor, context.scene, plan, look=False)

    def _grip(self, width: float | None) -> None:
        context = self._context
        if width is None or (self._width is not None and abs(width - self._width) < SAME_WIDTH):
            return
        self._width = width
        scene = context.scene
        scene.refresh()
        command = FingerCommand(within_stroke(scene, width), self._limits.grip, scene.gripper.max_speed)
        context.executor.move_fingers(command)


def _shortened(vector: Vector, longest: float) -> Array:
    return np.array(vector) * (longest / max(norm(vector), longest))
