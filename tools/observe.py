from bridge.contract.basic import OBSERVE, Observe, ObserveResult
from bridge.gate.context import Tool, ToolContext


def observe(context: ToolContext, request: Observe) -> ObserveResult:
    seen = context.observations.look(request.cameras)
    cameras = ", ".join(seen.images) or "no camera"
    message = f"Observed with {cameras}. Pixels of {seen.id} can be marked until the next action."
    message += context.observations.warnings(again=True)
    return ObserveResult(time=seen.time, images=seen.images, robot=seen.robot, message=message)


tool = Tool(OBSERVE, observe)
