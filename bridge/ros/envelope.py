"""The JSON that the services `call` and `describe` carry.

Arguments arrive as they were meant, malformed ones too, so that the gate answers and records them exactly as it
would in the caller's own process.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from pydantic import ConfigDict

from bridge import plugins
from bridge.contract import BUILT_IN_TOOLS, ActionResult, Request, Result, ToolSpec
from bridge.geometry import Array

OPAQUE = "$python"  # {"$python": "bytes"} stands for a value that JSON cannot hold
ARRAY = "$numpy"  # {"$numpy": [1, 2]} stands for an array
MAX_DEPTH = 12
MAX_ITEMS = 100_000
MAX_CHARACTERS = 4_000_000
# The first release's. Users' tools may have had the name of any later one before we did.
FIRST_TOOLS = frozenset(
    "observe solve_ik move_joints gripper wait stop note finish mark_point move_to grasp place "  # noqa: SIM905
    "press turn slide insert dose".split()
)


@dataclass
class Attachments:
    """An `ImageStore` that keeps images beside the JSON, raw, and names each by its index."""

    images: list[Array] = field(default_factory=list)

    def put_image(self, pixels: Array) -> str:
        self.images.append(pixels)
        return str(len(self.images) - 1)

    def get_image(self, name: str) -> Array:
        return self.images[int(name)]


def encode_arguments(arguments: object) -> str:
    budget = MAX_ITEMS

    def plain(value: object, depth: int) -> Any:
        nonlocal budget
        budget -= 1
        if isinstance(value, np.ndarray) and value.dtype.kind in "iuf" and value.size <= budget:
            budget -= value.size
            return {ARRAY: value.tolist()}
        if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and value.size <= budget):
            value = value.tolist()
        if value is None or isinstance(value, bool | float):
            return value
        if isinstance(value, str):
            return value[: MAX_CHARACTERS // 10]
        if isinstance(value, int):
            return max(-(10**400), min(value, 10**400))  # json refuses to write many more digits
        if isinstance(value, Real | Decimal):
            return float(value)
        if isinstance(value, Mapping) and depth < MAX_DEPTH and len(value) <= budget:
            return {str(key): plain(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list | tuple | range | set | frozenset) and depth < MAX_DEPTH and len(value) <= budget:
            return [plain(item, depth + 1) for item in value]
        return {OPAQUE: type(value).__name__}

    return json.dumps(plain(arguments, 0))


def decode_arguments(text: str) -> object:
    """Text that is not JSON, or is too long, stays text: the gate refuses and records it."""
    try:
        return json.loads(text, object_hook=_restore) if len(text) <= MAX_CHARACTERS else text
    except (ValueError, RecursionError):
        return text


def encode_tools(specs: Iterable[ToolSpec]) -> str:
    return json.dumps(
        [
            {
                "name": spec.name,
                "tier": spec.tier,
                "effect": spec.effect,
                "built_in": spec is BUILT_IN_TOOLS.get(spec.name),
                "description": spec.description,
                "request": spec.request.model_json_schema(),
                "result": spec.result.model_json_schema(),
            }
            for spec in specs
        ]
    )


def decode_tools(text: str) -> dict[str, ToolSpec]:
    return {tool["name"]: _spec_of(tool) for tool in json.loads(text)}


def known_spec(name: str) -> ToolSpec | None:
    """A tool that is installed on this side as well, or built in."""
    if name in FIRST_TOOLS:
        return BUILT_IN_TOOLS[name]
    return plugins.load("tools", name).spec if name in plugins.available("tools") else None


def _spec_of(tool: dict[str, Any]) -> ToolSpec:
    """The node's tool may be a user's that has the name of a built-in one."""
    name = tool["name"]
    if name in FIRST_TOOLS or (tool.get("built_in") and name in BUILT_IN_TOOLS):
        return BUILT_IN_TOOLS[name]
    installed = known_spec(name)
    return _stand_in(tool) if installed is None or installed is BUILT_IN_TOOLS.get(name) else installed


def _restore(members: dict[str, Any]) -> object:
    if members.keys() == {ARRAY}:
        return np.array(members[ARRAY])
    name = members.get(OPAQUE)
    return type(name, (), {})() if len(members) == 1 and isinstance(name, str) and name.isidentifier() else members


def _stand_in(tool: dict[str, Any]) -> ToolSpec:
    """A tool that only the node has. Its models take any field, and show the node's own schemas."""

    def model(base: type[Any], schema: dict[str, Any]) -> Any:
        members = {
            "__doc__": tool["description"],
            "__module__": __name__,
            "model_config": ConfigDict(extra="allow"),
            "model_json_schema": classmethod(lambda *_, **__: schema),
        }
        return type(schema.get("title", tool["name"]), (base,), members)

    result = ActionResult if "Observation" in tool["result"].get("$defs", {}) and tool["effect"] == "acts" else Result
    request = model(Request, tool["request"])
    return ToolSpec(tool["name"], tool["tier"], tool["effect"], request, model(result, tool["result"]))
