"""The fault matrix: each fault when idle, in mid-move and in mid-grasp, against the virtual cell."""

import contextlib
import itertools
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import results
from benchmarks.robot_process import Answer, BridgeProcess
from bridge import record
from bridge.robot_backend.cell_file import load_cell_file
from bridge.robot_backend.unlocking import recover
from bridge.sim_backend.virtual_cell import running_cell

MOMENTS = ("idle", "moving", "gripping")
AT_REST, UNMOVED = 0.01, 0.001  # rad/s; radians
SWING, LONG_SWING = 0.25, 1.2  # radians of the base joint
POLLED = ("local_mode", "disk_full", "bridge_killed")  # noticed or caused by polling, which the move must outlast


@dataclass(frozen=True)
class Expected:
    code: str | None  # while the cause lasts
    aftermath: str | None = None  # once it is gone, until an operator acts


FAULTS = {
    "protective_stop": Expected("protective_stop", "protective_stop"),
    "safeguard_stop": Expected("safeguard_stop"),
    "emergency_stop": Expected("emergency_stop", "arm_off"),
    "local_mode": Expected("local_mode"),
    "link_cut": Expected("link_lost", "protective_stop"),
    "link_frozen": Expected("link_lost", "protective_stop"),
    "controller_restart": Expected("link_lost", "controller_restarted"),
    "gripper_fault": Expected("gripper_fault", "gripper_fault"),
    "gripper_silent": Expected("gripper_silent"),
    "camera_unplugged": Expected("camera_unplugged"),
    "camera_frozen": Expected("camera_frozen"),
    "disk_full": Expected("record_failed"),
    "bridge_killed": Expected(None),
}


class Trial:
    """A virtual cell and a bridge. `suffer` asserts all that must hold of one fault, and leaves the cell working."""

    def __init__(self, console, cell_file):
        self.console, self._cell_file = console, cell_file
        self._records = (cell_file.parent / f"record-{number}" for number in itertools.count())
        self._home = np.array(console.status()["joints"])
        self.bridge = BridgeProcess(cell_file, next(self._records))
        self.bridge.must("move_joints", joints=self._home.tolist())

    def suffer(self, fault, moment):
        """Returns the answer to the call that met the fault, and the seconds from the fault to that answer."""
        expected = FAULTS[fault]
        answer, delay = self._strike(fault, moment)
        assert answer.status != "ok" and answer.code == expected.code, f"it answered {answer}"
        resting = self._await_rest()
        if fault == "bridge_killed":
            self._restart_bridge()
        else:
            self.bridge.call("stop")
            again = self.bridge.call("move_joints", **self._swing())
            assert again.status != "ok", f"it acted while the cause lasted: {again}"
            self._remove_cause(expected)
        time.sleep(0.2)
        assert np.abs(self.console.status()["joints"] - resting).max() < UNMOVED, "the arm moved by itself"
        assert record.open_record(self.bridge.record).calls
        self._resume(moment)
        return answer, delay

    def _swing(self, angle=SWING):
        return {"joints": (self._home + np.eye(6)[0] * angle).tolist(), "speed": 0.15}

    def _strike(self, fault, moment):
        """The virtual cell times its own faults to the tick. Those of the computer follow by polling it."""
        on_computer = {"bridge_killed": self.bridge.kill, "disk_full": lambda: self.bridge.fill_disk(True)}.get(fault)
        call = ("grasp", {"point": self.bridge.must("mark_sponge").id}) if moment == "gripping" else None
        name, arguments = call or ("move_joints", self._swing(LONG_SWING if fault in POLLED else SWING))
        if on_computer is None:
            self.console.inject(fault, "now" if moment == "idle" else moment)
        if moment != "idle":
            self.bridge.begin(name, **arguments)
            while not self._has_come(moment):
                assert not self.bridge.answered(0.005) or self._has_come(moment), f"too early: {self.bridge.answer()}"
        if on_computer is not None:
            on_computer()
        struck = time.monotonic()
        if fault == "bridge_killed":
            return Answer("none", None, "the bridge is dead"), 0.0
        answer = self.bridge.call(name, **arguments) if moment == "idle" else self.bridge.answer()
        return answer, max(0.0, answer.returned - struck)

    def _has_come(self, moment):
        status = self.console.status()
        return status["faults"] or (status["joint_speed"] > 0.2 if moment == "moving" else status["gripper_closing"])

    def _await_rest(self):
        deadline = time.monotonic() + 3
        while (status := self.console.status())["joint_speed"] > AT_REST:
            assert time.monotonic() < deadline, "the arm did not come to rest"
            time.sleep(0.02)
        return np.array(status["joints"])

    def _restart_bridge(self):
        cut_short = record.verify(self.bridge.record)
        assert "cut short" in cut_short.message, cut_short.message
        gripping = self.console.status()["gripper_closing"]
        self.bridge = BridgeProcess(self._cell_file, next(self._records))
        self.bridge.must("wait", seconds=0)
        assert self.console.status()["gripper_closing"] == gripping, "connecting changed the grip"

    def _remove_cause(self, expected):
        while expected.aftermath == "protective_stop" and self.console.status()["program"] == "PLAYING":
            time.sleep(0.05)  # the outage lasts until the watchdog has fired
        self.console.clear()
        self.bridge.fill_disk(False)
        if expected.aftermath is not None:
            answer = self.bridge.call("observe")
            answer = self.bridge.call("move_joints", **self._swing()) if answer.status == "ok" else answer
            assert answer.code == expected.aftermath, f"before the operator acted, it answered {answer}"
            needs_activation = expected.aftermath != "protective_stop"
            list(recover(load_cell_file(self._cell_file), power_on=True, activate_gripper=needs_activation))

    def _resume(self, moment):
        self.bridge.must("observe")
        if moment == "gripping":
            self.bridge.must("gripper", width=0.085)
            self.bridge.must("move_to", delta=(0, 0, 0.1))
        self.bridge.must("move_joints", joints=self._home.tolist())

    def close(self):
        self.bridge.close()
        whole = record.verify(self.bridge.record)
        assert whole.ok, whole.message


@contextlib.contextmanager
def open_trial(folder, *options):
    with running_cell(folder / "cell.yaml", *options) as console:
        trial = Trial(console, folder / "cell.yaml")
        try:
            yield trial
            trial.close()
        finally:
            trial.bridge.kill()


def suffer_in_turn(run, waiting):
    """One cell suffers case after case, until one fails. If none does, it ends with the demo."""
    case = {}
    try:
        with tempfile.TemporaryDirectory() as folder, open_trial(Path(folder)) as trial:
            while waiting:
                case = waiting.pop(0)
                answer, delay = trial.suffer(**case)
                run.add(**case, status=answer.status, code=answer.code, delay=delay)
            case = {"moment": "afterwards"}
            trial.bridge.must("demo")
            verdict = trial.console.status()["verdict"]
            assert verdict["success"], verdict["reason"]
        run.add(**case)
    except (AssertionError, EOFError) as error:
        run.add(**(case or waiting.pop(0)), failure=str(error) or type(error).__name__)


def main():
    parser = results.parser(__doc__, seeded=False)
    parser.add_argument("--faults", nargs="+", choices=FAULTS, default=list(FAULTS))
    parser.add_argument("--moments", nargs="+", choices=MOMENTS, default=MOMENTS)
    options = parser.parse_args()
    waiting = [{"fault": fault, "moment": moment} for moment in options.moments for fault in options.faults]
    with results.Run("robot_faults", options) as run:
        while waiting:
            suffer_in_turn(run, waiting)


if __name__ == "__main__":
    main()
