"""Holding a motion back until the operator has answered."""

import threading

from bridge.core.call import Call

POLL = 0.02  # seconds


class Approvals:
    """An `Approver`. The gate runs one call at a time, so at most one waits."""

    def __init__(self, every_motion: bool = True) -> None:
        self.every_motion = every_motion  # or only those that a reviewing model passes on
        self.waiting: Call | None = None
        self._answer: bool | None = None
        self._closed = False
        self._changed = threading.Condition()

    def __call__(self, call: Call) -> bool:
        with self._changed:
            self.waiting, self._answer = call, None
            try:
                while self._answer is None and not self._closed and not call.stop.is_set():
                    self._changed.wait(POLL)
                return self._answer is True
            finally:
                self.waiting = None

    def answer(self, call_id: str, approve: bool) -> bool:
        """False if that call is not the one waiting: a late click must not approve the next motion."""
        with self._changed:
            if self.waiting is None or self.waiting.id != call_id or self._answer is not None:
                return False
            self._answer = approve
            self._changed.notify()
            return True

    def close(self) -> None:
        """Nobody is watching any more, so every motion is denied."""
        self._closed = True
