"""Options that several commands share."""

import inspect
import time
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from bridge.errors import ArmbridgeError

RunArgument = Annotated[Path, Argument(metavar="RUN", help="A record's folder.")]
SceneOption = Annotated[
    str, Option("--scene", help="A built-in scene's name, an MJCF file, a mesh file, or a folder of meshes.")
]
RobotOption = Annotated[
    str, Option("--robot", help="The simulated robot: ur5e, ur3e, ur10e, panda, or an MJCF or URDF file.")
]
SeedOption = Annotated[int, Option("--seed", min=0, help="Draws the scene and the sensors' errors.")]
SensorsOption = Annotated[str, Option("--sensors", help="Simulated sensors: ideal, realistic or field.")]
ViewerOption = Annotated[bool, Option("--viewer", help="Open MuJoCo's viewer, and simulate in real time.")]
CalibrationOption = Annotated[Path | None, Option("--calibration", help="A calibration file for the simulated cell.")]
CellOption = Annotated[Path | None, Option("--cell", help="A cell file: drive that robot, not the simulation.")]
RecordOption = Annotated[Path | None, Option("--record", help="A new folder for the record. Default: under runs/.")]
FramesOption = Annotated[
    float, Option("--record-frames", help="Also record this many colour frames a second of motion, for a data set.")
]
TierOption = Annotated[str, Option("--tier", help="The tools to open: T0, T1 or T2.")]
JsonOption = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]
ToolsOption = Annotated[
    list[str] | None, Option("--tool", help="Add a tool or a policy: module:name or file.py:name. Repeatable.")
]
ProfileOption = Annotated[
    str, Option("--profile", help="full, or minimal: only observe, mark_point, move_to and gripper.")
]
PRESENTATION = "lean: a short tool list, and one picture after an action. full: whole schemas, and every camera."
MemoryOption = Annotated[
    Path | None, Option("--memory", help="A .json file, made if need be, in which the agent keeps notes between runs.")
]
SkillsOption = Annotated[
    list[Path] | None, Option("--skills", help="A skill file, or a folder of them, to add. Repeatable.")
]


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Lets commands share a group of options: a parameter that is a dataclass is shown to typer as its fields."""
    parameters = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {each.name: each.annotation for each in parameters if is_dataclass(each.annotation)}
    flat = [
        option.replace(kind=option.KEYWORD_ONLY)
        for each in parameters
        for option in (inspect.signature(groups[each.name]).parameters.values() if each.name in groups else [each])
    ]

    @wraps(command)
    def regrouped(**values: Any) -> None:
        built = {name: group(*(values.pop(field.name) for field in fields(group))) for name, group in groups.items()}
        command(**built, **values)

    regrouped.__dict__["__signature__"] = inspect.Signature(flat)
    regrouped.__annotations__ = {option.name: option.annotation for option in flat}
    return regrouped


def choose_backend(cell: Path | None, **simulation: Any) -> tuple[str, dict[str, Any]]:
    """The target and options for `connect`: the robot if there is a cell file, else the simulation."""
    if cell is not None and simulation.get("robot", "ur5e") != "ur5e":
        raise ArmbridgeError("--robot chooses the simulated arm. A physical one is the cell file's")
    return ("sim", simulation) if cell is None else ("robot", {"cell": cell})


def record_folder(chosen: Path | None, label: str, runs: Path = Path("runs")) -> Path:
    """The user's folder, or a new one under `runs`."""
    if chosen is not None:
        return chosen.expanduser()  # an MCP host starts the command without a shell
    stem = f"{label}-{time.strftime('%Y%m%d-%H%M%S')}"
    names = (stem if count == 1 else f"{stem}-{count}" for count in range(1, 10_000))
    return next(folder for name in names if not (folder := runs / name).exists())
