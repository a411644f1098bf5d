"""Typed requests into a tool's arguments, and results into typed responses."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from bridge_interfaces import msg
from pydantic import BaseModel
from pydantic_core import to_json

from bridge.contract import Request
from bridge.ros.envelope import decode_arguments
from bridge.ros.layout import UNSET, Slot, request_slots, result_slots
from bridge.ros.messages import image_message, point


def arguments_of(message: Any, model: type[Request]) -> dict[str, Any]:
    """What the caller gave, unchecked: judging it is the gate's job."""
    arguments = {}
    for slot in _present(request_slots(model), message):
        value = getattr(message, slot.name)
        if slot.type == "float64":
            given = value != UNSET
        else:
            given = isinstance(value, int) or len(value) > 0 or bool(slot.default)
        if given:
            arguments[slot.name] = _argument(slot, value)
    return arguments


def fill(message: Any, model: BaseModel, with_pixels: bool = False) -> Any:
    """Copy a result, or a model inside one, into its message."""
    return _fill(message, model, result_slots(type(model)), with_pixels)


def _argument(slot: Slot, value: Any) -> Any:
    if slot.boxed:
        return value[0]
    if slot.kind == "points":
        return [[item.x, item.y, item.z] for item in value]
    if slot.kind == "json":
        return decode_arguments(value)
    return list(value) if slot.kind == "array" else value


def _fill(message: Any, model: BaseModel, slots: Iterable[Slot], with_pixels: bool) -> Any:
    for slot in _present(slots, message):
        if (value := getattr(model, slot.name)) is not None:
            setattr(message, slot.name, _field(slot, value, with_pixels))
            if slot.flagged:
                setattr(message, f"has_{slot.name}", True)
    return message


def _field(slot: Slot, value: Any, with_pixels: bool) -> Any:
    element = slot.type.removesuffix("[]")

    def nested(model: BaseModel, **key: str) -> Any:
        return _fill(getattr(msg, element)(**key), model, slot.members, with_pixels)

    # rclpy takes Python's own numbers only, and aborts the process on an int in a float's place.
    plain = {"float64": float, "int64": int, "bool": bool}.get(element, _text)
    match slot.kind:
        case "scalar":
            return plain(value)
        case "array":
            return [plain(item) for item in value]
        case "matrix":
            return np.asarray(value, dtype=float).ravel().tolist()
        case "points":
            return [point(item) for item in value]
        case "image":
            return image_message(value, with_pixels)
        case "message":
            return nested(value)
        case "messages":
            return [nested(item) for item in value]
        case "named":
            return [nested(item, name=name) for name, item in value.items()]
        case "json":
            return to_json(value).decode()


def _text(value: Any) -> str:
    """A ROS string ends at its first NUL, and must be UTF-8."""
    return str(value).replace("\0", "\\x00").encode(errors="backslashreplace").decode()


def _present(slots: Iterable[Slot], message: Any) -> list[Slot]:
    """An earlier revision lacks some fields. So may an old build, of which the node warns as it starts."""
    return [slot for slot in slots if hasattr(message, slot.name)]
