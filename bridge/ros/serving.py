"""One run behind the ROS node and the operator's page, from opening the backend to closing the record."""

import contextlib
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bridge.client import Cell
from bridge.errors import ArmbridgeError
from bridge.gate.gate import Gate
from bridge.gate.opening import open_gate
from bridge.ros.moveit import MoveItPlanner
from bridge.ros.network import wants_loopback
from bridge.ros.session import Session
from bridge.ros.settings import Settings


class Stopping:
    """Why the server should end, once it should. It takes no lock, so a signal handler may set it."""

    reason: str | None = None

    def request(self, reason: str) -> None:
        self.reason = self.reason or reason

    def wait(self, until: Callable[[], bool] = lambda: False) -> None:
        while self.reason is None and not until():
            time.sleep(0.05)


@dataclass(frozen=True)
class Served:
    gate: Gate
    node: str | None  # its full name, or None for the page alone
    page: str | None  # the operator's link


@contextlib.contextmanager
def stop_on_signals() -> Iterator[Stopping]:
    """A second Ctrl-C, as launch passes on, cannot cut the closing of the record short."""
    stopping = Stopping()
    numbers = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]
    earlier = {number: signal.signal(number, lambda *_: stopping.request("interrupted")) for number in numbers}
    try:
        yield stopping
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


@contextlib.contextmanager
def serve(
    settings: Settings,
    stopping: Stopping,
    *,
    namespace: str = "",
    ros_arguments: Sequence[str] = (),
    ros: bool = False,
    network: str = "auto",
    token: str | None = None,
    run: tuple[str, dict[str, Any]] | None = None,
) -> Iterator[Served]:
    """Serve until the block is left. `run` is a target and options for `open_gate`, in place of the settings'.

    With the page there is a node only if it is asked for: by `ros`, or by a setting that only a node has.
    """
    wants_loopback(network)  # a mistake in it is told before anything starts
    asked = ros or namespace or ros_arguments or settings.planner == "moveit"
    with contextlib.ExitStack() as stack:
        page_alone = (settings.web or settings.supervised) and not asked
        session = None if page_alone else Session("bridge", namespace, ros_arguments, network=network)
        if session is not None:
            stack.callback(session.close)
            settings = settings.declared_on(session.node)
        page = _operator_page(settings, token)
        _await_cell_file(settings, stopping)
        target, options = run or settings.run()
        planner = stack.enter_context(contextlib.closing(MoveItPlanner())) if settings.planner == "moveit" else None
        gate = open_gate(target, approver=page.approver if page else None, planner=planner, **options)
        stack.callback(lambda: gate.close(stopping.reason or "error"))
        if planner is not None:
            planner.start(gate.config, session.node.get_namespace() if session else namespace, network)
        if page is not None:
            stack.enter_context(page.serve(Cell(gate)))
        if session is not None:
            from bridge.ros.node import attached

            stack.enter_context(attached(session, gate, settings, lambda: stopping.reason or "error"))
        yield Served(gate, session.node.get_fully_qualified_name() if session else None, page.url if page else None)


def _operator_page(settings: Settings, token: str | None) -> Any:
    if not (settings.web or settings.supervised):
        return None
    from bridge.web import OperatorPage

    return OperatorPage(host=settings.web_host, port=settings.web_port, token=token, supervised=settings.supervised)


def _await_cell_file(settings: Settings, stopping: Stopping) -> None:
    deadline = time.monotonic() + settings.cell_wait
    stopping.wait(lambda: not settings.cell or Path(settings.cell).exists() or time.monotonic() >= deadline)
    if stopping.reason is not None:
        raise ArmbridgeError("stopped before the cell was opened")
