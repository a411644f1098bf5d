from bridge.contract import ActionResult
from bridge.contract.basic import STOP, Stop
from bridge.gate.context import Tool, ToolContext
from bridge.geometry import describe


def stop(context: ToolContext, request: Stop) -> ActionResult:
    """By now the gate has interrupted the running call and waited for it, and ports return only at rest."""
    return ActionResult(message=f"The arm is at rest, with the tool at {describe(context.state.tcp_pose()[:3, 3])}.")


tool = Tool(STOP, stop)
