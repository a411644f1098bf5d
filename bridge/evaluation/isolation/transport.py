"""`bridge.connect("episode")`: the cell of the episode that this process is the agent of."""

import contextlib
import copy
import pkgutil
from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import ConfigDict, ValidationError

from bridge.config import CellConfig
from bridge.contract import ActionResult, Request, Result, ToolSpec
from bridge.contract.media import from_stored
from bridge.errors import ArmbridgeError
from bridge.evaluation.isolation.wire import RAW_IMAGES, ask


class _OtherResult(ActionResult):
    model_config = ConfigDict(extra="allow")


class EpisodeTransport:
    def __init__(self) -> None:
        card = ask({"op": "describe"})
        self.instruction: str = card["instruction"]
        self.budget: dict[str, Any] = card["budget"]
        self.config = CellConfig.model_validate(card["config"])
        self.tools = {tool["name"]: _spec_of(tool) for tool in card["tools"]}
        self.finished = False

    def call(self, name: str, arguments: object) -> Result:
        message = {"tool": name, "arguments": dict(arguments) if isinstance(arguments, Mapping) else arguments}
        # Only a tool's own model knows which of its fields are arrays.
        is_typed = isinstance(name, str) and name in self.tools and self.tools[name].result is not _OtherResult
        reply = ask(message | {RAW_IMAGES: True} if is_typed else message)
        reply = _with_arrays(reply, reply.pop(RAW_IMAGES, [])) if is_typed else reply
        self.finished |= name == "finish" and reply["status"] == "ok"
        with contextlib.suppress(KeyError, TypeError, ValidationError):
            return self.tools[name].result.model_validate(reply)
        return Result.model_validate(reply)

    def annotate(self, topic: str, data: Mapping[str, Any]) -> None:
        """Record a planner's thoughts or usage."""
        ask({"op": "annotate", "topic": topic, "data": dict(data)})

    def close(self, reason: str = "closed") -> None:
        """The episode goes on until `finish`, or until the agent's process ends."""
        with contextlib.suppress(ArmbridgeError):
            ask({"op": "leave", "reason": reason})


def _with_arrays(value: Any, images: list[bytearray]) -> Any:
    match value:
        case {"raw": int(index), "shape": list(shape), "dtype": str(kind)} if index < len(images):
            return from_stored(np.frombuffer(images[index], kind).reshape(shape))
        case dict():
            return {key: _with_arrays(item, images) for key, item in value.items()}
        case list():
            return [_with_arrays(item, images) for item in value]
    return value


def _spec_of(tool: dict[str, Any]) -> ToolSpec:
    """With the tool's own models where they can be imported here, and otherwise with its schema."""
    try:
        request, result = map(pkgutil.resolve_name, tool["models"])
    except (ImportError, AttributeError, ValueError):

        class Described(Request):
            @classmethod
            def model_json_schema(cls, *arguments: Any, **options: Any) -> dict[str, Any]:
                return copy.deepcopy(tool["parameters"])

        Described.__doc__ = tool["description"]
        request, result = Described, _OtherResult
    return ToolSpec(tool["name"], tool["tier"], tool["effect"], request, result)
