"""The tools that the page offers its operator, described so that it can build a form for each."""

from typing import Any

from bridge.contract import ToolSpec
from bridge.contract.base import Cites
from bridge.gate.gate import Gate
from bridge.motion.gripper import gripper_of
from bridge.motion.kinematics import Kinematics

NOT_OFFERED = ("stop", "finish", "mark_point")  # the first and last have controls of their own; the run is its host's


def offers(gate: Gate) -> dict[str, Any]:
    """The tools, the arm's joints by name, and the fingers' widest opening in metres."""
    return {
        "tools": {name: _describe(spec) for name, spec in gate.tools.items() if name not in NOT_OFFERED},
        "joints": list(Kinematics.of(gate.config).joint_names),
        "opening": gripper_of(gate.config).max_width,
    }


def _describe(spec: ToolSpec) -> dict[str, Any]:
    schema = spec.request.model_json_schema()
    arguments = {}
    for name, field in spec.request.model_fields.items():
        described = schema["properties"].get(name, {})
        plain = next((each for each in described.get("anyOf", ()) if each.get("type") != "null"), {}) | described
        cites = next((each.kind for each in field.metadata if isinstance(each, Cites)), None)
        kept = {key: plain[key] for key in ("type", "enum", "default", "description") if key in plain}
        arguments[name] = kept | {"required": field.is_required(), "cites": cites}
    del arguments["request_id"]
    return {"description": spec.description, "acts": spec.effect == "acts", "arguments": arguments}
