from math import degrees

from bridge.codes import Code
from bridge.contract.bench import TURN, Turn, TurnResult
from bridge.errors import CannotDo
from bridge.gate.context import Tool, ToolContext
from bridge.steps.controls import locate
from bridge.steps.turning import Turning, pinch_knob


def turn(context: ToolContext, request: Turn) -> TurnResult:
    executor, scene = context.executor, context.scene
    spot = locate(scene, context.mark(request.point) if request.point else request.position, request.approach)
    turning = Turning(request.torque, request.speed)
    try:
        with pinch_knob(executor, scene, spot, request.angle, request.torque) as pinch:
            turning.by(pinch, request.angle)
        message = _judge(turning, request)
    except CannotDo as error:
        if context.call.moved:
            error.fields.update(angle=turning.angle, torque=turning.torque, at_stop=turning.at_stop)
        raise
    return TurnResult(angle=turning.angle, torque=turning.torque, at_stop=turning.at_stop, message=message)


def _judge(turning: Turning, request: Turn) -> str:
    done = f"The fingers turned {turning.angle:.3f} rad ({degrees(turning.angle):.0f} degrees)"
    if turning.at_stop and not request.until_stop:
        advice = "The knob is at an end stop, or needs more torque."
        raise CannotDo(Code.BLOCKED, f"{done} and met {turning.torque:.2f} N m. {advice}")
    if request.until_stop and not turning.at_stop:
        raise CannotDo(Code.NO_CONTACT, f"{done} and met no end stop. Turn further.")
    ending = "to an end stop" if turning.at_stop else f"against at most {turning.torque:.2f} N m"
    return f"{done}, {ending}. Read the knob's pointer or its instrument."


tool = Tool(TURN, turn)
