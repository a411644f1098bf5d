"""How the contract's models lie in ROS messages. The generator and the converters both follow this."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel

from bridge.contract import ToolSpec
from bridge.contract.base import Since

# A ROS number cannot be absent, and a forgotten gripper width must not mean "closed". NaN would not do as
# the default: a NaN that a program computed has to reach the gate and be refused.
UNSET = -1e30
SCALARS = {"number": "float64", "integer": "int64", "boolean": "bool", "string": "string"}

Kind = Literal["scalar", "array", "matrix", "points", "image", "message", "messages", "named", "json"]
Schema = dict[str, Any]


@dataclass(frozen=True)
class Slot:
    """One field of a model, as a field of a message."""

    name: str
    kind: Kind
    type: str
    description: str = ""
    default: Any = None
    nullable: bool = False
    members: tuple["Slot", ...] = ()
    revision: int = 1  # the first that has it

    @property
    def flagged(self) -> bool:
        """In a result, `has_<name>` says whether it is there. Other fields are empty when they are not."""
        return self.nullable and self.kind in ("scalar", "message") and self.type != "string"

    @property
    def boxed(self) -> bool:
        """In a request, a list of at most one value, because the type has no spare value to mean "not given"."""
        return self.kind == "scalar" and self.default is None and self.type in ("bool", "int64")


def type_name(tool: str, revision: int = 1) -> str:
    return tool.title().replace("_", "") + (f"V{revision}" if revision > 1 else "")


def service_name(tool: str, revision: int = 1) -> str:
    return f"v{revision}/{tool}" if revision > 1 else tool


def revisions(spec: ToolSpec) -> list[int]:
    return sorted({slot.revision for slot in (*request_slots(spec.request), *result_slots(spec.result))})


def has_action(spec: ToolSpec) -> bool:
    return spec.effect == "acts" and spec.name != "stop"


@cache
def result_slots(model: type[BaseModel]) -> tuple[Slot, ...]:
    schema = model.model_json_schema()
    fields = model.model_fields.items()
    since = {name: each.revision for name, field in fields for each in field.metadata if isinstance(each, Since)}
    return tuple(replace(slot, revision=since.get(slot.name, 1)) for slot in _members(schema, schema.get("$defs", {})))


@cache
def request_slots(model: type[BaseModel]) -> tuple[Slot, ...]:
    """Arguments stay flat, so that they can be typed. One with more structure is JSON text."""
    slots = sorted(result_slots(model), key=lambda slot: slot.name == "request_id")
    return tuple(slot if slot.kind in ("scalar", "array", "points") else _as_json(slot) for slot in slots)


def carries_images(slots: tuple[Slot, ...]) -> bool:
    return any(slot.kind == "image" or carries_images(slot.members) for slot in slots)


def _members(schema: Schema, definitions: Schema) -> tuple[Slot, ...]:
    return tuple(_slot(name, field, definitions) for name, field in schema.get("properties", {}).items())


def _slot(name: str, field: Schema, definitions: Schema) -> Slot:
    options = field.get("anyOf", [field])
    shapes = [option for option in options if option.get("type") != "null"]
    shape = shapes[0] if len(shapes) == 1 else {}
    description = field.get("description") or shape.get("description", "")
    if "enum" in shape:
        description = f"One of {', '.join(map(str, shape['enum']))}. {description}".strip()
    slot = Slot(name, "json", "string", description, field.get("default"), len(shapes) < len(options))
    return _typed(slot, shape, definitions)


def _typed(slot: Slot, shape: Schema, definitions: Schema) -> Slot:
    def nested(kind: Kind, reference: Schema, pattern: str) -> Slot:
        model = reference["$ref"].rpartition("/")[2]
        return replace(slot, kind=kind, type=pattern.format(model), members=_members(definitions[model], definitions))

    item, values = _item_of(shape), shape.get("additionalProperties")
    if shape.get("type") in SCALARS:
        return replace(slot, kind="scalar", type=SCALARS[shape["type"]])
    if shape.get("format") in ("colour", "depth"):
        return replace(slot, kind="image", type="sensor_msgs/Image")
    if "$ref" in shape:
        return nested("message", shape, "{}")
    if "$ref" in item:
        return nested("messages", item, "{}[]")
    if isinstance(values, dict) and "$ref" in values:
        return nested("named", values, "Named{}[]")
    if item.get("type") in SCALARS:
        return replace(slot, kind="array", type=f"{SCALARS[item['type']]}[]")
    if _item_of(item).get("type") == "number":
        if "prefixItems" in item and len(item["prefixItems"]) == 3:
            return replace(slot, kind="points", type="geometry_msgs/Point[]")
        if "maxItems" in item and shape.get("minItems", -1) == shape.get("maxItems"):
            return replace(slot, kind="matrix", type="float64[]", description=f"{slot.description} Row by row.")
    return _as_json(slot)


def _item_of(shape: Schema) -> Schema:
    """The schema that all of an array's items share, or an empty one."""
    items = shape.get("prefixItems") or [shape.get("items") or {}]
    return items[0] if all(item.get("type") == items[0].get("type") for item in items) else {}


def _as_json(slot: Slot) -> Slot:
    return Slot(
        slot.name,
        "json",
        "string",
        f"{slot.description} As JSON.".strip(),
        nullable=slot.nullable,
        revision=slot.revision,
    )
