"""An operator's recovery of the cell. Nothing else in the bridge ends a stop or powers the arm."""

import contextlib
import time
from collections.abc import Callable, Iterator

from bridge.errors import ArmbridgeError, DeviceFault

from .cell_file import CellFile
from .gripper import open_gripper
from .ur.dashboard import Dashboard
from .ur.faults import fault

PATIENCE = 45.0  # seconds for one step; powering on takes the longest
WORKING = ("NORMAL", "REDUCED")


def recover(file: CellFile, power_on: bool, activate_gripper: bool) -> Iterator[str]:
    """Yields what it is about to do. It raises unless the cell can act at the end."""
    with (
        contextlib.closing(Dashboard(file.robot.address)) as dashboard,
        contextlib.closing(open_gripper(file)) as gripper,
    ):
        if not dashboard.is_remote():
            raise fault("local_mode")
        yield from _end_stop(dashboard)
        if dashboard.state_of("robotmode") != "RUNNING":
            if not power_on:
                raise ArmbridgeError("the arm is off. Stand clear, and add --power-on: it twitches as its brakes open")
            yield from _power_on(dashboard)
        if activate_gripper:
            yield "Activating the gripper"
            gripper.activate()
        gripper.state()


def _end_stop(dashboard: Dashboard) -> Iterator[str]:
    safety = dashboard.state_of("safetystatus")
    if safety not in (*WORKING, "PROTECTIVE_STOP"):
        codes = {"EMERGENCY": "emergency_stop", "SAFEGUARD": "safeguard_stop", "ENABLING": "safeguard_stop"}
        raise fault(next((code for word, code in codes.items() if word in safety), "safety_fault"))
    if dashboard.ask("programState").startswith("PAUSED"):
        yield "Stopping the paused program, so that it cannot resume"
        dashboard.order("stop", "Stopped")
    if safety == "PROTECTIVE_STOP":
        yield "Unlocking the protective stop, which the controller allows 5 s after it began"
        _await("allow unlocking", lambda: dashboard.ask("unlock protective stop") == "Protective stop releasing")
        _await("leave its protective stop", lambda: dashboard.state_of("safetystatus") in WORKING)


def _power_on(dashboard: Dashboard) -> Iterator[str]:
    yield "Powering on and releasing the brakes"
    dashboard.ask("close safety popup")
    dashboard.order("power on", "Powering on")
    _await("power on", lambda: dashboard.state_of("robotmode") in ("IDLE", "RUNNING"))
    dashboard.order("brake release", "Brake releasing")
    _await("release the brakes", lambda: dashboard.state_of("robotmode") == "RUNNING")


def _await(what: str, done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not done():
        if time.monotonic() > deadline:
            raise DeviceFault(
                "controller_refused", f"The controller did not {what} in {PATIENCE:g} s. See the pendant."
            )
        time.sleep(0.2)
