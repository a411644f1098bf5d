"""One call at a time: who has the cell, who waits for it, and who is turned away."""

import threading
import time

from bridge.core.call import Call

PATIENCE = 5.0  # seconds that a call waits for the one before it
CLOSING_PATIENCE = 60.0  # closing without the last call's result would leave the record broken


class CallQueue:
    """Calls are let in under `lock`. Stopping them needs no lock, so it never waits for a disk."""

    def __init__(self) -> None:
        self.lock = threading.Condition()
        self.running: Call | None = None
        self.present: set[Call] = set()  # from arrival to answer, whether waiting or running

    def interrupt(self, client: str | None = None) -> None:
        """Stop a client's calls, or everyone's, also those that have not begun."""
        for call in tuple(self.present):
            if client in (None, call.client):
                call.stop.set()

    def enclosing(self) -> Call | None:
        """The call that this thread is inside, as a simulator's hook or a signal handler is."""
        return next((call for call in tuple(self.present) if call.thread == threading.get_ident()), None)

    def wait_for_turn(self, call: Call) -> None:
        """With `lock` held, wait for what is worth waiting for. A motion is not: the caller is told `busy`."""
        deadline = time.monotonic() + PATIENCE
        while (self._is_sent_again(call) and not call.stop.raised) or (
            self._is_next_soon(call) and time.monotonic() < deadline
        ):
            self.lock.wait(0.05)

    def await_rest(self) -> None:
        with self.lock:
            self.lock.wait_for(lambda: self.running is None, CLOSING_PATIENCE)

    def leave(self, call: Call) -> None:
        with self.lock:
            if self.running is call:
                self.running = None
            self.present.discard(call)
            self.lock.notify_all()

    def _is_sent_again(self, call: Call) -> bool:
        first = self.running
        return first is not None and call.request_id is not None and call.request_id == first.request_id

    def _is_next_soon(self, call: Call) -> bool:
        if call.tool == "stop":
            return self.running is not None
        stopping = any(other.tool == "stop" for other in tuple(self.present))
        return stopping or (self.running is not None and not self.running.acts)
