from bridge.contract import Result
from bridge.contract.basic import NOTE, Note
from bridge.gate.context import Tool, ToolContext


def note(context: ToolContext, request: Note) -> Result:
    """The text is already in the record, as the call's intent."""
    return Result(message="Noted.")


tool = Tool(NOTE, note)
