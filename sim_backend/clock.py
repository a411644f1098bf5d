"""Simulated time: in lockstep it passes only inside tools; in real time it keeps up with the wall."""

import contextlib
import threading
import time
from collections.abc import Iterator

from bridge.errors import DeviceFault
from bridge.geometry import Array
from bridge.motion.trajectory import TICK

from .physics import Plant

MAX_LAG = 0.05  # seconds behind the wall beyond which time is dropped rather than caught up


class SimClock:
    def __init__(self, physics: Plant, realtime: bool) -> None:
        self._physics = physics
        self._realtime = realtime
        self._due = time.monotonic()
        self._drivers = 0
        self._closed = threading.Event()
        self._idler: threading.Thread | None = None
        if realtime:
            self._idler = threading.Thread(target=self._idle, name="armbridge-sim-time", daemon=True)
            self._idler.start()

    def now(self) -> float:
        return self._physics.ticks * TICK

    def sleep(self, seconds: float) -> None:
        with self.driving():
            for _ in range(round(seconds / TICK)):
                self.tick()

    @contextlib.contextmanager
    def driving(self) -> Iterator[None]:
        """While inside, time passes only by this thread's ticks."""
        self._drivers += 1
        try:
            yield
        finally:
            self._drivers -= 1

    def tick(self, set_point: Array | None = None) -> None:
        self._physics.step(set_point)
        if self._realtime:
            self._due = max(self._due + TICK, time.monotonic() - MAX_LAG)
            time.sleep(max(0.0, self._due - time.monotonic()))

    def close(self) -> None:
        self._closed.set()
        if self._idler is not None:
            self._idler.join()

    def _idle(self) -> None:
        with contextlib.suppress(DeviceFault):
            while not self._closed.is_set():
                if self._drivers:
                    time.sleep(TICK)
                else:
                    self.tick()
