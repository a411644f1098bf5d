"""Writes the package bridge_interfaces from the contract: `python -m bridge.ros.generate`. It needs no ROS."""

import hashlib
import json
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from bridge.contract import BUILT_IN_TOOLS, RobotState, ToolSpec
from bridge.ros.layout import UNSET, Slot, carries_images, has_action, request_slots, result_slots, revisions, type_name

PACKAGE = Path(__file__).parents[2] / "ros2_ws" / "src" / "bridge_interfaces"
BANNER = "# Generated from bridge/contract by `python -m bridge.ros.generate`. Do not edit.\n"

CLIENT = Slot("client", "scalar", "string", "Who is calling. One client controls the arm at a time.", "ros")
PIXELS = "Fill the images' data. Leave it off in a terminal, which would print every byte."
FEEDBACK = (
    Slot("id", "scalar", "string", "The id that the result will have."),
    Slot("phase", "scalar", "string", "What the tool is doing: plan, approval, move and so on."),
    Slot("time", "scalar", "float64", "Seconds on the cell's clock since the run began."),
    Slot("robot", "message", "RobotState", members=result_slots(RobotState)),
)
CALL = f"""\
# Call any tool by name, plug-ins included. Whatever is sent reaches the gate and is recorded.

string tool
# A JSON object.
string arguments "{{}}"
# {CLIENT.description}
string client "{CLIENT.default}"
# {PIXELS}
bool with_pixels false
---
# The result as JSON. In it {{"blob": "2"}} stands for the image at index 2.
string result
sensor_msgs/Image[] images
"""
PRESENCE = """\
# heartbeat: the client is alive. After the first, three seconds of silence stop its call and free control.
# release: the client is leaving. Its call stops and control is free at once.

string client "ros"
---
"""
DESCRIBE = """\
# What is known about the cell, and the tools that are open in this run.

---
# The digest of the declarations in this package, by which the node notices an old build.
string DIGEST="{digest}"
# JSON: cameras, table, workspace, fixtures and limits.
string config
# JSON: a list with each tool's name, tier, effect and JSON Schemas.
string tools
"""


def interface_files(tools: Mapping[str, ToolSpec] = BUILT_IN_TOOLS) -> dict[str, str]:
    """The text of every .msg, .srv and .action file, by its path in the package."""
    files = {**_tool_files(tools), "srv/Describe.srv": DESCRIBE.format(digest=digest(tools))}
    return {path: f"{BANNER}{text}" for path, text in sorted(files.items())}


def digest(tools: Mapping[str, ToolSpec] = BUILT_IN_TOOLS) -> str:
    lines = (line for _, text in sorted(_tool_files(tools).items()) for line in text.splitlines())
    return hashlib.sha256("\n".join(line for line in lines if not line.startswith("#")).encode()).hexdigest()[:16]


def write(package: Path = PACKAGE, tools: Mapping[str, ToolSpec] = BUILT_IN_TOOLS) -> None:
    """Bring a package up to date. A file that is already right is not touched, so that it is not rebuilt."""
    wanted = {package / path: text for path, text in interface_files(tools).items()}
    for kind in ("msg", "srv", "action"):
        (package / kind).mkdir(parents=True, exist_ok=True)
        for obsolete in set((package / kind).iterdir()) - set(wanted):
            obsolete.unlink()
    for path, text in wanted.items():
        if not path.exists() or path.read_text() != text:
            path.write_text(text)


def _tool_files(tools: Mapping[str, ToolSpec]) -> dict[str, str]:
    files = {"srv/Call.srv": CALL, "srv/Presence.srv": PRESENCE, **dict(_nested_messages(FEEDBACK))}
    for spec in tools.values():
        for revision in revisions(spec):
            results = [slot for slot in result_slots(spec.result) if slot.revision <= revision]
            service = f"{_comment(spec.description)}\n{_request(spec, revision)}---\n{_result(results)}"
            files[f"srv/{type_name(spec.name, revision)}.srv"] = service
            if has_action(spec):
                files[f"action/{type_name(spec.name, revision)}.action"] = f"{service}---\n{_result(FEEDBACK)}"
            files.update(_nested_messages(results))
    return files


def _nested_messages(slots: Iterable[Slot]) -> Iterator[tuple[str, str]]:
    for slot in slots:
        if slot.members:
            key = "string name\n" if slot.kind == "named" else ""
            yield f"msg/{slot.type.removesuffix('[]')}.msg", f"\n{key}{_result(slot.members)}"
            yield from _nested_messages(slot.members)


def _request(spec: ToolSpec, revision: int) -> str:
    slots = [*(slot for slot in request_slots(spec.request) if slot.revision <= revision), CLIENT]
    if carries_images(result_slots(spec.result)):
        slots.append(Slot("with_pixels", "scalar", "bool", PIXELS, spec.effect == "reads"))
    text = "".join(_comment(slot.description) + _argument(slot) for slot in slots)
    if any(slot.type == "float64" and slot.default is None for slot in slots):
        text = f"# A number with this value was not given.\nfloat64 UNSET={UNSET:.1e}\n{text}"
    return text


def _argument(slot: Slot) -> str:
    if slot.boxed:
        return f"{slot.type}[<=1] {slot.name}\n"
    if slot.type == "float64" and slot.default is None:
        return f"float64 {slot.name} {UNSET:.1e}\n"
    spelled_out = slot.default not in (None, "", [], ()) and slot.kind != "points"
    return f"{slot.type} {slot.name}" + (f" {json.dumps(slot.default)}\n" if spelled_out else "\n")


def _result(slots: Iterable[Slot]) -> str:
    return "".join(
        f"{_comment(slot.description)}{slot.type} {slot.name}\n" + (f"bool has_{slot.name}\n" if slot.flagged else "")
        for slot in slots
    )


def _comment(text: str) -> str:
    # rosidl copies comments into IDL string literals, and mangles anything but ASCII on the way.
    plain = text.encode("ascii", "replace").decode().replace("\\", "/")
    return "".join(f"# {line}\n" for line in textwrap.wrap(plain, 110))


if __name__ == "__main__":
    write()
