"""What `mcp` and `run` share: choosing the cell, and opening it with the operator's page beside it."""

import contextlib
import signal
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer
from typer import Option

from bridge.cli import options as shared
from bridge.errors import ArmbridgeError

if TYPE_CHECKING:
    from bridge.agent import LastingMemory, Planner
    from bridge.client import Cell
    from bridge.web import OperatorPage

SIMULATION = ("scene", "robot", "seed", "sensors", "viewer", "calibration")
SET_ON_THE_NODE = ("cell", "backend", "tool", "tier", "record", "record_frames")


@dataclass(frozen=True)
class CellOptions:
    scene: shared.SceneOption = "sponge"
    robot: shared.RobotOption = "ur5e"
    seed: shared.SeedOption = 1
    sensors: shared.SensorsOption = "ideal"
    viewer: shared.ViewerOption = False
    calibration: shared.CalibrationOption = None
    cell: shared.CellOption = None
    backend: Annotated[str | None, Option(help="A plug-in backend: its name, module:class or file.py:class.")] = None
    ros: Annotated[bool, Option("--ros", help="Use a running ROS 2 bridge node, which keeps the record.")] = False
    namespace: Annotated[str, Option(help="With --ros: the node's namespace.")] = ""
    tool: shared.ToolsOption = None
    tier: shared.TierOption = "T2"
    record: shared.RecordOption = None
    record_frames: shared.FramesOption = 0

    def check(self, page: "OperatorPage | None") -> None:
        """Refuse options that would be ignored: the user may think that the arm is simulated, or supervised."""
        if self.namespace and not self.ros:
            raise ArmbridgeError("--namespace needs --ros")
        if self.ros:
            where = "--ros: set it where the node is started"
            misplaced = self._given(*SIMULATION, *SET_ON_THE_NODE) + (["--web or --supervised"] if page else [])
        else:
            where = "a backend other than the simulation"
            misplaced = self._given(*SIMULATION) if self.cell or self.backend not in (None, "sim") else []
        if misplaced:
            raise ArmbridgeError(f"{misplaced[0]} cannot be used with {where}")
        if self.cell and self.backend == "sim":
            raise ArmbridgeError("--cell drives a robot, so it cannot be used with --backend sim")

    def memory(self, path: Path | None) -> "LastingMemory | None":
        from bridge.agent import LastingMemory

        if path is not None and self.ros:
            raise ArmbridgeError("--memory cannot be used with --ros: entries cite the record, which the node keeps")
        return None if path is None else LastingMemory(path)

    @contextlib.contextmanager
    def open(
        self,
        label: str,
        page: "OperatorPage | None",
        terminal: TextIO | None = None,
        reviewer: "Planner | None" = None,
        **run: Any,
    ) -> Iterator["Cell"]:
        """The page's link is shown on `terminal`, or else on stderr. `run` has more options for the gate."""
        from bridge.agent import ModelReviewer
        from bridge.agent.loading import load_tool
        from bridge.client import Cell, connect
        from bridge.gate.opening import open_gate

        self.check(page)
        if self.ros and reviewer is not None:
            raise ArmbridgeError("--reviewer cannot be used with --ros: only a cell in this process asks for approval")
        _interrupt_on_signals()
        if self.ros:
            with connect("ros", namespace=self.namespace) as remote:
                yield remote
            return
        tools = [load_tool(reference) for reference in self.tool or ()]
        target, options = self._target()
        options |= {"record": shared.record_folder(self.record, label), "tier": self.tier, **run}
        options["record_frames"] = self.record_frames
        person = page.approver if page else None
        review = ModelReviewer(reviewer, person, always_ask=bool(page and page.supervised)) if reviewer else None
        gate = open_gate(target, tools=tools, approver=review or person, **options)
        # The cell is closed before the page as well as after it, so that the arm stops while the button still works.
        with Cell(gate) as cell, page.serve(cell) if page else contextlib.nullcontext(), cell:
            if review is not None:
                review.watch(cell)
            typer.echo(f"Recording in {gate.record}", err=True)
            if page is not None:
                typer.echo(f"Operator's page (keep this link from the agent): {page.url}", terminal, err=True)
            yield cell

    def _given(self, *names: str) -> list[str]:
        given = (name for name in names if (getattr(self, name) or None) != (getattr(CellOptions, name) or None))
        return [f"--{name.replace('_', '-')}" for name in given]

    def _target(self) -> tuple[Any, dict[str, Any]]:
        from bridge.agent.loading import build_object

        options = {"cell": self.cell} if self.cell else {}
        if self.backend in (None, "sim"):
            return ("robot", options) if self.cell else ("sim", {name: getattr(self, name) for name in SIMULATION})
        if self.backend and ":" in self.backend:
            return build_object(self.backend, **options), {}
        return self.backend, options


def _interrupt_on_signals() -> None:
    """A host ends its server with SIGTERM. That must stop the arm and close the record, as Ctrl-C does."""
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]

    def interrupt(number: int, frame: object) -> None:
        for each in numbers:
            signal.signal(each, signal.SIG_IGN)  # a second one would cut the braking short
        raise KeyboardInterrupt

    for number in numbers:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, interrupt)
