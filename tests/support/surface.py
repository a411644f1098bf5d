"""The public surface as lines of text. A line changes only if a program could break; an addition adds lines."""

import ast
import inspect
import re
from importlib import import_module
from importlib.metadata import distribution
from pathlib import Path
from typing import get_args

import typer
from pydantic import BaseModel

from bridge.cli import build_app
from bridge.contract import BUILT_IN_TOOLS
from bridge.robot_backend.cell_file import CellFile
from bridge.ros.settings import Settings
from bridge.ros.transport import RosTransport
from bridge.web.bodies import API

INTERFACES = Path(__file__).parents[2] / "ros2_ws/src/bridge_interfaces"
LAUNCH = Path(__file__).parents[2] / "launch"

# The names in these modules' `__all__` are public. docs/architecture.md has the same list.
MODULES = [
    "bridge",
    "bridge.agent",
    "bridge.calibration",
    "bridge.config",
    "bridge.contract",
    "bridge.evaluation",
    "bridge.export",
    "bridge.policy",
    "bridge.ports",
    "bridge.record",
    "bridge.replay",
    "bridge.report",
    "bridge.robot_backend",
    "bridge.sim_backend",
    "bridge.sim_backend.lab",
    "bridge.sim_backend.robosuite",
    "bridge.sim_backend.tasks",
    "bridge.sim_backend.virtual_cell",
    "bridge.sim_backend.workflows",
    "bridge.suites.lab",
    "bridge.suites.lab.apparatus",
    "bridge.suites.libero",
    "bridge.suites.manipulation",
    "bridge.suites.robosuite",
    "bridge.suites.workflows",
    "bridge.toolkit",
    "bridge.web",
]

# Classes that users are handed and never build, with their public members; "*" is all that have no underscore.
HANDED_OUT = {
    "bridge.Cell": "*",
    "bridge.ToolError": "status code result",
    "bridge.agent.Briefing": "*",
    "bridge.agent.Claim": "*",
    "bridge.agent.Conversation": "",
    "bridge.agent.Outcome": "*",
    "bridge.agent.Skill": "*",
    "bridge.agent.Step": "*",
    "bridge.agent.offers.Offer": "*",
    "bridge.agent.presentation.Picture": "*",
    "bridge.calibration.Calibration": "cameras notes save verdict",
    "bridge.calibration.CameraCheck": "*",
    "bridge.calibration.Check": "cameras message ok",
    "bridge.contract.HoldSignals": "*",
    "bridge.contract.Image": "*",
    "bridge.contract.RobotState": "*",
    "bridge.evaluation.Attempt": "*",
    "bridge.evaluation.EpisodeResult": "*",
    "bridge.export.Exported": "*",
    "bridge.core.evidence.Mark": "id position normal uncertainty",
    "bridge.ports.ForceGuard": "",
    "bridge.ports.Trajectory": "at duration joints",
    "bridge.record.Record": "*",
    "bridge.record.RecordedCall": "*",
    "bridge.record.Verification": "*",
    "bridge.replay.Difference": "*",
    "bridge.replay.Replay": "*",
    "bridge.report.Failure": "*",
    "bridge.sim_backend.lab.Hidden": "choose draw shuffled unknown",
    "bridge.suites.lab.Hidden": "choose draw shuffled unknown",
    "bridge.suites.lab.apparatus.Bench": "add block data gear label model pose to_world",
    "bridge.toolkit.Call": "id tool client arguments path stop",
    "bridge.toolkit.ToolContext": "config current_observation mark now raise_if_stopped robot_state sleep use",
}
# Members and arguments that only Armbridge's own modules use.
INTERNAL = {
    "bridge.Budget": "check read",
    "bridge.agent.AgentBudget": "check_usage",
    "bridge.calibration.Board": "centre corners ids image marker_corners sheet_size",
    "bridge.config.Box": "covers",
    "bridge.connect": "lease planner",
    "bridge.contract.Request": "citations",
    "bridge.evaluation.EpisodeResult": "differences key",
    "bridge.replay.replay": "judged",
    "bridge.sim_backend.Scene": "invalid spec",
    "bridge.sim_backend.lab.LabBackend": "describe out_of_order",
    "bridge.sim_backend.robosuite.LiberoBackend": "name",
    "bridge.sim_backend.robosuite.RobosuiteBackend": "name",
    "bridge.sim_backend.virtual_cell.Console": "trace",
    "bridge.suites.lab.LabBackend": "describe out_of_order",
    "bridge.suites.libero.LiberoBackend": "name",
    "bridge.suites.robosuite.LiberoBackend": "name",
    "bridge.suites.robosuite.RobosuiteBackend": "name",
}
# Functions that hand their `**options` on.
OPTIONS_OF = {
    "bridge.connect": "bridge.gate.gate.Gate",
    "bridge.agent.load_planner": "bridge.agent.planners.endpoint.EndpointPlanner",
}


def surface():
    parts = (python_lines, tool_lines, command_lines, ros_lines, launch_lines, cell_file_lines, web_lines, plugin_lines)
    return {line for part in parts for line in part()}


def find(name):
    module, _, attribute = name.rpartition(".")
    return getattr(import_module(module), attribute)


def python_lines():
    exported = [f"{module}.{name}" for module in MODULES for name in import_module(module).__all__]
    public = [thing for thing in map(find, exported) if inspect.isclass(thing)]
    for name in exported:
        yield name
        if inspect.isfunction(thing := find(name)):
            yield from call_lines(name, thing)
        elif inspect.isclass(thing) and name not in HANDED_OUT:
            yield from class_lines(name, thing, public)
    for name, members in HANDED_OUT.items():
        label = name if name in exported else name.rpartition(".")[2]  # where the others live is not public
        yield from member_lines(label, find(name), None if members == "*" else members.split())
    for name, receiver in OPTIONS_OF.items():
        yield from (line for line in call_lines(name, find(receiver)) if "(..., " in line)


def call_lines(name, function):
    """What must be given on one line, so that a new required argument is a break; each option on its own."""
    required, internal = [], ("self", *INTERNAL.get(name, "").split())
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name not in internal]
    for place, each in enumerate(parameters, 1):
        by_keyword = each.kind is each.KEYWORD_ONLY
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield f"{name}({'*' if each.kind is each.VAR_POSITIONAL else '**'}...)"
        elif each.default is each.empty:
            required.append(f"{each.name}=" if by_keyword else each.name)
        else:
            yield f"{name}({'...,' if by_keyword else f'#{place}'} {each.name}={literal(each.default)})"
    yield f"{name}({', '.join(required)})"


def class_lines(name, cls, public):
    yield from (f"{name} extends {base.__name__}" for base in cls.__bases__ if base in public)
    if issubclass(cls, BaseModel):
        if required := sorted(field for field, about in cls.model_fields.items() if about.is_required()):
            yield f"{name}({', '.join(f'{field}=' for field in required)})"
    elif inspect.isfunction(cls.__init__) and not getattr(cls, "_is_protocol", False):
        yield from call_lines(name, cls.__init__)
    yield from member_lines(name, cls)


def member_lines(name, cls, only=None):
    """A class's own members: those that it inherits from a public class are listed there."""
    fields = cls.model_fields if issubclass(cls, BaseModel) else getattr(cls, "__dataclass_fields__", {})
    members = {**dict.fromkeys(inspect.get_annotations(cls)), **vars(cls)}
    if only is not None:
        assigned = getattr(getattr(cls.__init__, "__code__", None), "co_names", ())
        inherited = {each for base in cls.__mro__ for each in inspect.get_annotations(base)}
        members = {
            each: getattr(cls, each, None) for each in only if hasattr(cls, each) or each in {*assigned, *inherited}
        }
    for member, value in members.items():
        if member.startswith(("_", "model_")) or member in INTERNAL.get(name, "").split():
            continue
        if inspect.isfunction(value) and member not in fields:
            yield from call_lines(f"{name}.{member}", value)
        else:
            yield f"{name}.{member}"


def literal(value):
    plain = value is None or isinstance(value, int | float | str) or value in ((), [])
    return repr(value) if plain else "..."


def tool_lines():
    for spec in BUILT_IN_TOOLS.values():
        fields = spec.request.model_fields
        required = ", ".join(sorted(name for name, field in fields.items() if field.is_required()))
        yield f"tool {spec.name}({required}) -> {spec.result.__name__}, {spec.tier}, {spec.effect}"
        for name, field in fields.items():
            if not field.is_required():
                yield f"tool {spec.name}(..., {name}={literal(field.default)})"


def command_lines(app=None):
    for name, command in typer.main.get_command(app or build_app()).commands.items():
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        options = [each for each in command.params if each not in arguments and not each.hidden]
        required = [f"<{each.name}>" for each in arguments if each.required]
        yield " ".join(["armbridge", name, *required, *sorted(each.opts[0] for each in options if each.required)])
        yield from (f"armbridge {name} #{n} [{each.name}]" for n, each in enumerate(arguments, 1) if not each.required)
        for option in options:
            values = "" if option.is_flag else " VALUE" * option.nargs
            yield from (f"armbridge {name} [{flag}{values}]" for flag in (*option.opts, *option.secondary_opts))
            if option.envvar:
                yield f"armbridge {name} reads {option.envvar}"


def ros_lines():
    """One line for each interface. Its type's hash covers all its fields, so even a new field breaks a client."""
    for file in sorted(INTERFACES.glob("*/*.*")):
        if file.suffix in (".msg", ".srv", ".action"):
            lines = [
                line.split() for line in file.read_text().splitlines() if not re.match(r"#|$|string DIGEST=", line)
            ]
            yield f"ros {file.parent.name}/{file.stem}: {'; '.join(' '.join(words[:2]) for words in lines)}"
    yield from (f"ros parameter {name}" for name in Settings.model_fields)
    yield from (line for line in call_lines("ros client", RosTransport) if "(#" in line)


def launch_lines():
    """Read from the text, because launch is not on PyPI. The other files all include node.launch.py."""
    for file in sorted(LAUNCH.glob("*.launch.py")):
        for call in ast.walk(ast.parse(file.read_text())):
            if isinstance(call, ast.Call) and getattr(call.func, "id", "") == "DeclareLaunchArgument":
                yield f"ros launch {file.name} {call.args[0].value}:="


def cell_file_lines(kind=CellFile, place="cell file "):
    if inspect.isclass(kind) and issubclass(kind, BaseModel):
        for name, field in kind.model_fields.items():
            yield f"{place}{name}"
            yield from cell_file_lines(field.annotation, f"{place}{name}.")
    for inner in get_args(kind):
        yield from cell_file_lines(inner, place)


def web_lines():
    for name, (method, body) in API.items():
        fields = {} if body is None else body.model_fields
        yield f"web {method} /api/{name}({', '.join(field for field in fields if fields[field].is_required())})"
        yield from (f"web {method} /api/{name}(..., {field})" for field in fields if not fields[field].is_required())


def plugin_lines():
    for entry in distribution("armbridge").entry_points:
        if entry.group in ("armbridge.backends", "armbridge.scenes", "armbridge.suites", "armbridge.transports"):
            yield f"{entry.group}: {entry.name}"
