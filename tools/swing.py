import math

from bridge.codes import Code
from bridge.contract.chores import SWING, Swing, SwingResult
from bridge.errors import CannotDo
from bridge.gate.context import Tool, ToolContext
from bridge.geometry import describe, triple
from bridge.parameters import SWINGING
from bridge.steps.carrying import require_empty_hand
from bridge.steps.guiding import require_stream
from bridge.steps.handles import find_handle
from bridge.steps.moving import require_allowed
from bridge.steps.swinging import Swinging


def swing(context: ToolContext, request: Swing) -> SwingResult:
    executor, scene = context.executor, context.scene
    require_stream(executor, "swing")
    mark = context.mark(request.point)
    require_empty_hand(scene, "Set it down first.")
    require_allowed(scene, request.force)
    handle = find_handle(executor, scene, mark.on_surface)
    swinging = Swinging(abs(request.angle), math.copysign(1, request.angle), request.force, request.until_stop)
    try:
        swinging.run(executor, scene, handle)
        message = _judge(swinging, request)
    except CannotDo as error:
        if context.call.moved:
            error.fields = _measured(swinging) | error.fields
        raise
    return SwingResult.model_validate({**_measured(swinging), "message": message})


def _measured(swinging: Swinging) -> dict[str, object]:
    fields = {"angle": swinging.sense * swinging.angle, "at_stop": swinging.at_stop, "side_load": swinging.side_load}
    if (arc := swinging.arc) is None or swinging.angle < SWINGING.telling_angle:
        return {**fields}
    return {**fields, "hinge": triple(arc.centre), "axis": triple(swinging.sense * arc.axis)}


def _judge(swinging: Swinging, request: Swing) -> str:
    done, short = swinging.summary, swinging.goal - swinging.angle
    if request.until_stop:
        if not swinging.at_stop:
            raise CannotDo(Code.NO_CONTACT, f"{done} and met no end stop. Swing it further.")
    elif swinging.at_stop and short > SWINGING.tolerance:
        advice = "It is at its end stop, something is in its way, or it needs more force."
        raise CannotDo(Code.BLOCKED, f"{done} and met {request.force:g} N. {advice}")
    elif abs(short) > SWINGING.tolerance:
        raise CannotDo(Code.NOT_REACHED, f"{done}, as the cameras see it. Mark the handle again, and swing the rest.")
    where = f" The handle is now at {describe(swinging.arc.origin)}." if swinging.arc else ""
    return f"{done}{', to an end stop' if swinging.at_stop else ''}, and stayed there when it was let go.{where}"


tool = Tool(SWING, swing)
