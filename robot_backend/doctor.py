"""Checking a cell without moving anything or starting a program. Each finding says how to fix it."""

import contextlib
import re
import socket
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from bridge import connect, plugins
from bridge.errors import ArmbridgeError
from bridge.motion.kinematics import Kinematics
from bridge.robots.ur import SERIES, distance_between, series_name

from .backend import arm_settings, camera_bus, identify_arm, require_known_housing, within_ratings
from .cell_file import CellFile, load_cell_file
from .gripper import Robotiq, open_gripper
from .line_socket import reason
from .realsense.bus import UsbBus
from .realsense.cameras import RealSenseCameras
from .ur.arm import UrArm
from .ur.dashboard import TIMEOUT, Dashboard
from .ur.factory import PORT as PRIMARY_PORT
from .ur.faults import fault, link_lost
from .ur.messages import STOPPED
from .ur.models import ratings_of

PORTS = {29999: "Dashboard Server", 30001: "Primary Client", 30003: "Real-Time Client", 30004: "RTDE"}
OLDEST_POLYSCOPE = (5, 6)  # the first that says whether it is in remote control
GUESSED = 0.004  # metres of position_sigma above which a camera's pose is a guess
LEAST_DEPTH = 0.2  # share of an image's pixels

Level = Literal["ok", "warning", "problem", "skipped"]
Outcome = tuple[Level, str]


@dataclass(frozen=True)
class Finding:
    check: str
    level: Level
    message: str


def _finding(name: str, check: Callable[[], Outcome]) -> Finding:
    try:
        return Finding(name, *check())
    except ArmbridgeError as error:
        return Finding(name, "problem", str(error))


def examine_computer() -> Iterator[Finding]:
    """What can be said before there is a cell file."""
    serials = UsbBus().serials()
    if serials:
        yield Finding("cameras", "ok", f"RealSense serial numbers on this computer: {', '.join(serials)}.")
    else:
        yield Finding("cameras", "problem", "No camera is found outside recovery mode. Check cables and udev rules.")
    yield Finding("cell file", "skipped", "Fill in a copy of examples/cell.yaml, and name it with --cell.")


def examine(path: Path) -> Iterator[Finding]:
    file = load_cell_file(path)
    limits = f"speed {file.limits.speed:.0%}, force limit {file.limits.force:g} N"
    yield Finding("cell file", "ok", f"It is valid: {limits}, keep-out zones: {len(file.keep_out)}.")
    yield _finding("workspace", partial(_workspace, file))
    working = True
    for finding in (found for part in (_controller, _cameras) for found in part(file)):
        working &= finding.level != "problem" or finding.check in ("remote control", "safety")
        yield finding
    yield _finding("calibration", partial(_calibration, path, file, working))


def _workspace(file: CellFile) -> Outcome:
    config = file.model_copy(update={"calibration": None}).to_config()
    low, high, table = config.workspace.low[2], config.workspace.high[2], config.table.height
    if not low <= table < high:
        where = f"The workspace spans z = {low:g} to {high:g} m, and the table is at {table:g} m"
        return "warning", f"{where}, so what lies on it may be out of bounds. Correct `workspace`, or leave it out."
    return "ok", f"It reaches down to the table, at z = {table:g} m."


def _controller(file: CellFile) -> Iterator[Finding]:
    address = file.robot.address
    yield (network := _finding("network", partial(_network, address, file.robot.kinematics is None)))
    if network.level == "problem":
        yield Finding("arm and gripper", "skipped", "These checks need the network.")
        return
    nominal = file.model_copy(update={"calibration": None}).to_config()
    with (
        contextlib.closing(Dashboard(address, file.robot.timeout)) as dashboard,
        contextlib.closing(UrArm(arm_settings(file, nominal), Kinematics(), lambda: None)) as arm,
        contextlib.closing(open_gripper(file)) as gripper,
    ):
        yield _finding("controller", partial(_version_and_model, dashboard, file))
        yield _finding("remote control", partial(_remote_control, dashboard))
        yield _finding("safety", partial(_safety, arm))
        if isinstance(gripper, Robotiq):
            yield _finding("gripper", partial(_gripper, gripper))


def _network(address: str, needs_primary: bool) -> Outcome:
    closed, ports = {}, {port: service for port, service in PORTS.items() if needs_primary or port != PRIMARY_PORT}
    for port, service in ports.items():
        try:
            socket.create_connection((address, port), TIMEOUT).close()
        except OSError as error:
            closed[f"{port} ({service})"] = reason(error)
    if len(closed) == len(ports):
        advice = "A new controller also needs its interfaces enabled, and this computer's subnet allowed, under"
        return "problem", f"{link_lost(address, closed.popitem()[1])} {advice} Settings > Security."
    if closed:
        advice = "On the pendant, enable the service under Settings > Security > Services"
        return "problem", f"{address} answers, but not on port {', '.join(closed)}. {advice}."
    return "ok", f"{address} answers on ports {', '.join(map(str, ports))}."


def _version_and_model(dashboard: Dashboard, file: CellFile) -> Outcome:
    found = re.search(r"(\d+)\.(\d+)[\d.]*", dashboard.ask("PolyscopeVersion"))
    if found is None or (int(found[1]), int(found[2])) < OLDEST_POLYSCOPE:
        return "problem", f"PolyScope is {found[0] if found else 'of an unknown version'}. Update it to 5.6 or later."
    arm = identify_arm(file.robot)
    config = within_ratings(file.model_copy(update={"calibration": None}).to_config(arm))
    limits, ratings = config.limits, ratings_of(arm)
    shift = distance_between(arm, SERIES[series_name(arm) or ""].geometry) * 1000
    return "ok", (
        f"A {ratings.label} with PolyScope {found[0]}. Its factory calibration corrects the flange by up to "
        f"{shift:.1f} mm. Its force sensor is rated to {ratings.force_range:g} N; a move may press with "
        f"{limits.contact_force:g} N."
    )


def _remote_control(dashboard: Dashboard) -> Outcome:
    if not dashboard.is_remote():
        return "problem", f"{fault('local_mode')} It is first enabled under Settings > System > Remote Control."
    return "ok", "The controller is in Remote Control."


def _safety(arm: UrArm) -> Outcome:
    sample = arm.status().sample
    if (stop := sample.stop_in_force()) is not None:
        raise stop
    if sample.runtime_state != STOPPED:
        raise fault("program_running")
    if sample.speed_slider < 1:
        return "warning", f"The speed slider is at {sample.speed_slider:.0%}, which slows every move further."
    return "ok", "The arm is on, no stop is in force, and no program is running."


def _gripper(gripper: Robotiq) -> Outcome:
    fingers = gripper.state()
    holding = ", and holds something" if fingers.contact else ""
    return "ok", f"It is activated and open by {fingers.width * 1000:.0f} mm{holding}."


def _cameras(file: CellFile) -> Iterator[Finding]:
    """Each is left streaming while the next is tried, since they share the USB's bandwidth."""
    with contextlib.closing(RealSenseCameras(camera_bus(file), file.cameras)) as cameras:
        for name in file.cameras:
            yield _finding(f"camera {name}", partial(_camera, file, cameras, name))


def _camera(file: CellFile, cameras: RealSenseCameras, name: str) -> Outcome:
    stream = cameras.open(name)
    require_known_housing(file, name, stream.model)
    seen = float((cameras.capture([name])[name].depth > 0).mean())
    mode = "{} x {}".format(*stream.depth_size)
    facts = (
        f"{stream.model} on USB {stream.usb or 'of unknown speed'}, with depth at {mode} in {seen:.0%} of the image."
    )
    if stream.usb.startswith("2"):
        return "warning", f"{facts} USB 2 drops frames: use a USB 3 port and cable, and push the plug in quickly."
    if seen < LEAST_DEPTH:
        return "warning", f"{facts} Uncover it, aim it at the table, and keep it beyond its shortest range."
    return "ok", facts


def _calibration(path: Path, file: CellFile, devices_work: bool) -> Outcome:
    config, measured = file.to_config(), file.measured()
    if guessed := [name for name, camera in config.cameras.items() if camera.position_sigma > GUESSED]:
        advice = f"Run armbridge calibrate --cell {path}, and name its result under `calibration`"
        return "problem", f"The poses of {', '.join(guessed)} are only guesses. {advice}."
    if not devices_work:
        return "skipped", "This check needs the arm's state, the gripper and every camera."
    with connect("robot", cell=path) as cell:
        check = plugins.load("checks", "calibration")(cell)
    if not check.ok:
        return "problem", check.message
    if measured and measured.payload and (correction := measured.payload.correction(file.tool.mass)):
        return "warning", f"{check.message} {correction}"
    return "ok", check.message
