"""Tools as a model is offered them, over MCP and in the planner loop alike."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any

from bridge.contract import BUILT_IN_TOOLS, ToolSpec
from bridge.errors import ArmbridgeError

PROFILES: dict[str, tuple[str, ...] | None] = {"full": None, "minimal": ("observe", "mark_point", "move_to", "gripper")}
# Limits this wide tell a model nothing, and llama.cpp cannot build its grammar with them. The gate still holds them.
LOOSE_LIMITS = {"minimum": 1e6, "maximum": 1e6, "maxLength": 100, "maxItems": 30}
# The same in fewer words. The guidance names the frame and the units once for all tools.
BRIEFER = {
    ", in base_link's axes": "",
    " in base_link's axes": "",
    ", in metres in base_link": "",
    " in metres in base_link": "",
    "Metres in base_link; z is up.": "[x, y, z]",
    "Metres in base_link.": "[x, y, z].",
    " in base_link": "",
    "A mark's id. Give this or position.": "A mark.",
    "The same spot, in place of a mark.": "Or [x, y, z].",
    "down for a position, and into the surface for a mark, which is taken to be level or upright if it is within 25 "
    "degrees of that.": "into a mark's surface, else down.",
    "A fraction of the cell's speed limit, 0.01 to 1.": "0.01 to 1.",
    " Default: chosen for you.": "",
    "the viewing pose in which the run began": "the first viewing pose",
    "Ids of the results that this rests on.": "Ids of results.",
    "Where the fingers point. Default:": "Default:",
    "The line the fingers close along. Default:": "Default:",
    ", one for each joint, from the base outwards": ", from the base outwards",
    ", and 0.085 is a 2F-85's widest": "",
    ", that count as an end stop": ", at an end stop",
    " It does not judge the task: only a verifier does.": "",
    "(u, v): right and down from the top left of the image.": "[u, v]",
    "The camera whose image the pixel is in.": "The pixel's image.",
    " Every tool that acts also returns one, so there is no need to observe after it.": " Actions return one too.",
    " A mark does not follow its object: mark again after the object moves.": " Mark again after its object moves.",
    " The object goes onto the first surface at or below it.": " It goes on the surface below.",
    ": for a lying bottle, from its base to its neck. Default: [0, 0, 1].": ".",
    " Goes round obstacles, lowers until contact, releases, withdraws and checks": " Lowers, releases and checks",
    " Mark any visible part of it: the tool finds its shape, chooses a grip, approaches, closes, lifts, and checks "
    "that it is held. It opens the fingers itself, and goes round obstacles.": " It opens the fingers, chooses a grip, "
    "goes round obstacles, lifts, and checks the hold.",
}


@dataclass(frozen=True)
class Offer:
    """A tool's name, its description, and the JSON Schema of its arguments."""

    name: str
    description: str
    parameters: dict[str, Any]


def offer(spec: ToolSpec, without: Collection[str] = ()) -> Offer:
    schema = spec.request.model_json_schema()
    schema.pop("description", None)
    # Inherited arguments come first in a model, but matter least.
    names = sorted(schema["properties"], key=lambda name: name == "request_id")
    schema["properties"] = {name: schema["properties"][name] for name in names if name not in without}
    return Offer(spec.name, spec.description, _plain(schema))


def shortened(offered: Offer, said_once: Collection[str] = ()) -> Offer:
    """Without what a model need not be told, or is told twice. The gate still holds every limit.

    The arguments `said_once` are explained by `observe`.
    """
    fields = {name: _short_field(field) for name, field in offered.parameters["properties"].items()}
    if offered.name != "observe":
        fields |= {name: {"type": "string"} for name in said_once if name in fields}
    rest = {key: value for key, value in offered.parameters.items() if (key, value) != ("additionalProperties", False)}
    return Offer(offered.name, _briefer(offered.description), {**rest, "properties": fields})


def _briefer(text: str) -> str:
    return reduce(lambda shorter, pair: shorter.replace(*pair), BRIEFER.items(), text)


def _short_field(field: dict[str, Any]) -> dict[str, Any]:
    needless = {"minLength"} if field.get("minLength") == 1 else set()
    if field.get("default") in ("", []) or field.get("default") is False:
        needless.add("default")
    stated = {abs(float(number)) for number in re.findall(r"\d+(?:\.\d+)?", field.get("description", ""))}
    needless |= {limit for limit in ("minimum", "maximum") if limit in field and abs(field[limit]) in stated}
    if field.get("minItems") == field.get("maxItems") == 3:  # a vector in space
        needless |= {"minItems", "maxItems"}
    short = {key: value for key, value in field.items() if key not in needless}
    if "description" in short:
        short["description"] = _briefer(short["description"])
    return {**short, "items": _short_field(short["items"])} if isinstance(short.get("items"), dict) else short


def check_profile(profile: str, tier: str = "T2") -> None:
    if profile not in PROFILES:
        raise ArmbridgeError(f"profile is {profile!r}; it must be one of {', '.join(PROFILES)}")
    if above := [name for name in PROFILES[profile] or () if BUILT_IN_TOOLS[name].tier > tier]:
        raise ArmbridgeError(f"the {profile} profile needs {' and '.join(above)}, which the tier {tier} lacks")


def in_profile(tools: Mapping[str, ToolSpec], profile: str) -> dict[str, ToolSpec]:
    """A profile's tools in the contract's order, with plug-ins last."""
    check_profile(profile, max(spec.tier for spec in tools.values()))
    return {name: tools[name] for name in PROFILES[profile] or {**BUILT_IN_TOOLS, **tools} if name in tools}


def _plain(schema: dict[str, Any]) -> dict[str, Any]:
    """The subset of JSON Schema that every provider accepts: no tuples, and optional in place of nullable."""
    schema = {key: value for key, value in schema.items() if key != "title" and value is not None}
    choices = [choice for choice in schema.get("anyOf", []) if choice != {"type": "null"}]
    if len(choices) == 1:
        del schema["anyOf"]
        return _plain({**choices[0], **schema})
    if (parts := schema.pop("prefixItems", None)) is not None:
        schema["items"] = parts[0] if all(part == parts[0] for part in parts) else {"anyOf": parts}
    for key, value in list(schema.items()):
        if key in ("properties", "$defs"):
            schema[key] = {name: _plain(inner) for name, inner in value.items()}
        elif key == "anyOf":
            schema[key] = [_plain(inner) for inner in value]
        elif key == "items" and isinstance(value, dict):
            schema[key] = _plain(value)
        elif key in LOOSE_LIMITS and abs(value) >= LOOSE_LIMITS[key]:
            del schema[key]
    return schema
