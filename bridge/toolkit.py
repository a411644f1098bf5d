"""What a tool of your own is written with, beside `bridge.contract`. docs/plugins.md has an example."""

from bridge.core.call import Call
from bridge.errors import CannotDo
from bridge.gate.context import Tool, ToolContext

__all__ = ["Call", "CannotDo", "Tool", "ToolContext"]
