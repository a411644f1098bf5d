import math

from bridge.codes import Code
from bridge.contract.bench import DOSE, Dose, DoseResult
from bridge.errors import CannotDo
from bridge.gate.context import Tool, ToolContext
from bridge.parameters import TURNING
from bridge.steps.controls import locate
from bridge.steps.turning import Turning, pinch_knob

PAST_SHUT = 2 * TURNING.step  # how far beyond its start the tap is turned back, in case it slipped


def dose(context: ToolContext, request: Dose) -> DoseResult:
    executor, scene = context.executor, context.scene
    spot = locate(scene, context.mark(request.point) if request.point else request.position, request.approach)
    turning, shut = Turning(request.torque), False
    try:
        with pinch_knob(executor, scene, spot, request.angle, request.torque) as pinch:
            began = context.now()
            turning.by(pinch, request.angle)
            opened, jammed = turning.angle, turning.at_stop
            # A stop in the first step is the one that it is shut against, and turning back would open it.
            if not jammed or abs(opened) > TURNING.step + TURNING.done:
                context.sleep(0.0 if jammed else request.seconds)
                turning.by(pinch, -opened)
            if not turning.at_stop:
                turning.by(pinch, -math.copysign(PAST_SHUT, opened), TURNING.step / 2)
            seconds, shut = context.now() - began, turning.at_stop
    except CannotDo as error:
        if turning.angle == 0 or shut:
            raise
        message = f"{error} The tap may still be open: shut it with turn and until_stop."
        raise CannotDo(error.code, message, shut=False) from error
    if not shut:
        message = "The tap was turned back past its start and met no stop, so it may still be open. Look at it."
        raise CannotDo(Code.UNCONFIRMED, message, seconds=seconds, shut=False)
    if jammed:
        message = f"The tap met a stop within {abs(opened):.2f} rad. It may open the other way, or less far."
        raise CannotDo(Code.BLOCKED, message, seconds=seconds, shut=True)
    message = f"Opened by {opened:.2f} rad for {request.seconds:.2f} s, and shut against its stop. Read the amount."
    return DoseResult(seconds=seconds, shut=True, message=message)


tool = Tool(DOSE, dose)
