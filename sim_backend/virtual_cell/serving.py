"""Running a virtual cell until it is told to end."""

import asyncio
import contextlib
import os
import random
import selectors
import signal
import sys
from collections.abc import Callable
from functools import partial

from bridge.errors import ArmbridgeError
from bridge.geometry import Array

from ..backend import SimBackend
from .cell import VirtualCell
from .console import serve_console
from .network import Network
from .protocol import CONSOLE_PORT

NICENESS = -10
ADDRESS_TRIES = 5
PARTING = 0.02  # seconds for the connections' handlers to end

OnReady = Callable[[VirtualCell, str], None]


def serve(simulation: SimBackend, foot: Array, address: str | None, on_ready: OnReady, until_eof: bool) -> None:
    simulation.cameras.capture(list(simulation.config.cameras))  # the first frames compile shaders and kernels
    with contextlib.suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, 0, NICENESS)
    # select() wakes to the microsecond; the default, epoll, only to the millisecond.
    with asyncio.Runner(loop_factory=lambda: asyncio.SelectorEventLoop(selectors.SelectSelector())) as runner:
        runner.run(_serve(simulation, foot, address, on_ready, until_eof))


async def _serve(simulation: SimBackend, foot: Array, address: str | None, on_ready: OnReady, until_eof: bool) -> None:
    cell, console, address = await _listen(simulation, foot, address)
    running, loop = asyncio.create_task(cell.run()), asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, running.cancel)
    if until_eof:
        loop.add_reader(sys.stdin, lambda: os.read(sys.stdin.fileno(), 4096) or running.cancel())
    try:
        on_ready(cell, address)
        with contextlib.suppress(asyncio.CancelledError):
            await running
    finally:
        for _ in range(2):  # a client that reconnects at once may have been accepted meanwhile
            console.cut()
            cell.network.cut()
            await asyncio.sleep(PARTING)


async def _listen(simulation: SimBackend, foot: Array, chosen: str | None) -> tuple[VirtualCell, Network, str]:
    """The ports are fixed, so each cell takes a loopback address of its own."""
    drawn = [".".join(map(str, (127, *random.choices(range(1, 255), k=3)))) for _ in range(ADDRESS_TRIES)]
    for address in [chosen] if chosen else [*drawn, "127.0.0.1"]:
        cell = VirtualCell(simulation, foot, address)
        console = Network(address, {CONSOLE_PORT: partial(serve_console, cell)})
        try:
            await console.open()
            await cell.network.open()
            return cell, console, address
        except OSError as error:
            problem = error.strerror
            console.cut()
            cell.network.cut()
    raise ArmbridgeError(f"the virtual cell cannot listen ({problem}): choose another --address")
