from bridge.contract import Result
from bridge.contract.basic import FINISH, Finish
from bridge.gate.context import Tool, ToolContext


def finish(context: ToolContext, request: Finish) -> Result:
    """The gate closes the record after this result."""
    still_holding = " The gripper still holds something." if context.scene.attached else ""
    return Result(message=f"The run is closed. Only a verifier can say whether the task was done.{still_holding}")


tool = Tool(FINISH, finish)
