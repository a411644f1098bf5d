"""A streamed policy as one tool call."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

from pydantic import Field, create_model

from bridge.contract import ActionResult, Request, Tier, ToolSpec
from bridge.contract.base import NUMERIC, Text, number
from bridge.errors import ArmbridgeError, CannotDo
from bridge.gate.context import Tool, ToolContext
from bridge.geometry import describe
from bridge.policy.limits import StreamLimits
from bridge.policy.rollout import ChunkPolicy, Rollout

MAX_RATE = 50  # actions a second
SLOWED = 0.8  # of the rate, below which the result says so


class StreamResult(ActionResult):
    steps: int | None = Field(None, description="How many periods of the policy's actions were played.")
    late: int | None = Field(None, description="How often the arm had to come to rest and wait for a chunk.")


def streaming_tool(
    name: str,
    description: str,
    policy: ChunkPolicy,
    *,
    rate: float = 20,
    cameras: Sequence[str] | None = None,
    instruction: str = "",
    limits: StreamLimits | None = None,
) -> Tool:
    """A T2 tool that streams a policy's actions, `rate` a second: the rate of the data that it learned from.

    cameras: those that it is shown. By default the policy's own `cameras` if it has that, and otherwise all.
    instruction: what it is told if the caller says nothing.
    """
    if not (isinstance(rate, int | float) and 1 <= rate <= MAX_RATE):
        raise ArmbridgeError(f"rate is {rate!r:.40}; it must be 1 to {MAX_RATE} actions a second")
    shown = getattr(policy, "cameras", None) if cameras is None else cameras

    def start(context: ToolContext, arguments: dict[str, Any], bounds: StreamLimits) -> Rollout:
        return Rollout(context, policy, arguments["instruction"] or instruction, rate, shown, bounds)

    words = (Text, Field("", description="Passed to the policy."))
    return rollout_tool(
        name, f"{description} A learned policy.", "T2", limits or StreamLimits(), start, instruction=words
    )


def rollout_tool(
    name: str,
    description: str,
    tier: Tier,
    limits: StreamLimits,
    start: Callable[[ToolContext, dict[str, Any], StreamLimits], Rollout],
    **fields: Any,
) -> Tool:
    seconds = Annotated[float, number(gt=0, le=limits.seconds), NUMERIC]
    request = create_model(
        name.title().replace("_", ""),
        __base__=Request,
        __doc__=description,
        seconds=(seconds, Field(limits.seconds, description="For how long it may run.")),
        **fields,
    )

    def run(context: ToolContext, given: Request) -> StreamResult:
        arguments = dict(given)
        rollout = start(context, arguments, limits.model_copy(update={"seconds": arguments["seconds"]}))
        try:
            rollout.run()
        except CannotDo as error:
            braked = f" The arm is at rest at {_where(context)}." if context.call.moved else ""
            raise CannotDo(error.code, f"{error}{braked}", steps=rollout.steps, late=rollout.late) from error
        how = f"ran for its {arguments['seconds']:g} s" if rollout.timed_out else "ended"
        waits = f" The arm had to wait for {rollout.late} late chunks." if rollout.late else ""
        if rollout.pace < SLOWED:
            waits += f" It was played at {rollout.pace:.0%} of its rate, for the limits or a busy computer."
        message = f"It {how}, after {rollout.steps} steps, at {_where(context)}.{waits} Look to see what it did."
        return StreamResult(steps=rollout.steps, late=rollout.late, message=message)

    return Tool(ToolSpec(name, tier, "acts", request, StreamResult), run)


def _where(context: ToolContext) -> str:
    return describe(context.state.tcp_pose()[:3, 3])
