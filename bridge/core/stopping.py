"""How a call learns that it must stop."""

import math
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

POLL = 0.005  # seconds


class Progress(NamedTuple):
    """How far a call has got. In lockstep nothing else can differ between two moments, so a stop can be replayed."""

    time: float  # on the cell's clock
    steps: int  # looks and commands
    phase: str


class StopSignal(threading.Event):
    """Set by the gate, or through the caller's own `cancel`, which the gate never touches."""

    def __init__(self, cancel: threading.Event | None = None) -> None:
        super().__init__()
        self._cancel = cancel
        self.progress: Callable[[], Progress] = lambda: Progress(0.0, 0, "check")
        self.noticed_at: Progress | None = None

    @property
    def raised(self) -> bool:
        """As `is_set`, for onlookers: the call has not noticed it thereby."""
        return super().is_set() or (self._cancel is not None and self._cancel.is_set())

    def is_set(self) -> bool:
        if self.noticed_at is None and self.raised:
            self.noticed_at = self.progress()
        return self.noticed_at is not None

    def wait(self, timeout: float | None = None) -> bool:
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while not self.raised and (left := deadline - time.monotonic()) > 0:
            super().wait(min(left, POLL))
        return self.is_set()
