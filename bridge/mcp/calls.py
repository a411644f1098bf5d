"""A host's call on its way to the cell: on a thread of its own, and stopped when nobody can be waiting for it."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

import anyio

from bridge.client import Transport
from bridge.contract import Result
from bridge.gate.gate import Gate

T = TypeVar("T")
POLL = 0.05  # seconds
REMOTE_STOPS, REMOTE_PATIENCE = 3, 0.5  # a stop can overtake the call that it is meant for


async def on_own_thread(work: Callable[[], T]) -> T:
    """In a pool, calls that wait would take every thread and keep `stop` out. The thread is joined at exit."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="armbridge-mcp-call", daemon=False).start()
    return await asyncio.wrap_future(future)


class HostCall:
    def __init__(self, transport: Transport, name: str, arguments: dict[str, Any], client: str, acts: bool) -> None:
        self._transport, self._name, self._arguments, self._client = transport, name, arguments, client
        self._acts = acts
        self._cancel, self._ended = threading.Event(), threading.Event()
        self._thread: int | None = None
        self._overdue: float | None = None

    def run(self) -> Result:
        self._thread = threading.get_ident()
        try:
            if isinstance(self._transport, Gate):
                result = self._transport.call(self._name, self._arguments, client=self._client, cancel=self._cancel)
            else:
                result = self._transport.call(self._name, self._arguments)
        finally:
            self._ended.set()
        if self._overdue is None or result.code != "stopped":
            return result
        why = f"It ran past this server's --deadline of {self._overdue:g} s. Go on in shorter or faster steps."
        return result.model_copy(update={"message": f"{result.message} {why}"})

    def abort(self) -> None:
        """Stop the call, if it has not ended."""
        if not (self._ended.is_set() or self._cancel.is_set()):
            self._cancel.set()
            if self._acts and not isinstance(self._transport, Gate):
                threading.Thread(target=self._stop_remote, name="armbridge-mcp-stop").start()

    async def abort_after(self, seconds: float) -> None:
        """Some hosts give up on a call without a word. Time that the call asks for by `seconds` comes on top."""
        while isinstance(self._transport, Gate) and not self._has_moved(self._transport):
            await anyio.sleep(POLL)  # planning and the operator's approval do not count
        asked = self._arguments.get("seconds")
        await anyio.sleep(seconds + (asked if isinstance(asked, int | float) and 0 < asked < 1e6 else 0))
        self._overdue = seconds
        self.abort()

    def _has_moved(self, gate: Gate) -> bool:
        running = gate.activity
        return running is not None and running.thread == self._thread and running.moved

    def _stop_remote(self) -> None:
        for _ in range(REMOTE_STOPS):
            self._transport.call("stop", {})
            if self._ended.wait(REMOTE_PATIENCE):
                return
