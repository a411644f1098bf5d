from bridge.contract import ActionResult
from bridge.contract.basic import WAIT, Wait
from bridge.gate.context import Tool, ToolContext
from bridge.steps.carrying import require_still_held


def wait(context: ToolContext, request: Wait) -> ActionResult:
    context.call.moved = True  # time passes, so a stop leaves this call failed, not refused
    context.sleep(request.seconds)
    require_still_held(context.executor, context.scene)
    return ActionResult(message=f"Waited {request.seconds:g} s.")


tool = Tool(WAIT, wait)
