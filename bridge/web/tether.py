"""A motion that an operator started or approved lasts only while that operator's page is in touch."""

import contextlib
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from bridge.errors import RecordError
from bridge.gate.gate import Gate

PATIENCE = 0.8  # seconds without news after which a page says that it is out of touch
SILENCE = 1.5  # seconds after which the server counts a page as lost. A hidden tab still polls once a second.
STALL = 0.5  # seconds between two looks that mean that this process stood still, and that a page then gets to be heard
FAREWELL = 1.0  # seconds that a closing server waits for its pages to poll
POLL = 0.05


@dataclass(frozen=True)
class Tie:
    page: str
    stop: threading.Event
    is_running: Callable[[], bool]


class Tether:
    """Each open page has a random name, which it sends with every request."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._lock = threading.Lock()
        self._heard: dict[str, float] = {}
        self._ties: list[Tie] = []
        self._closed = threading.Event()
        threading.Thread(target=self._watch, name="armbridge-tether", daemon=True).start()

    def hear(self, page: str) -> None:
        with self._lock:
            self._heard[page] = time.monotonic()

    def forget(self, page: str) -> None:
        """The page says that it is closing."""
        with self._lock:
            self._heard.pop(page, None)

    def tie(self, tie: Tie) -> None:
        with self._lock:
            self._heard[tie.page] = time.monotonic()
            self._ties.append(tie)

    def close(self) -> None:
        """Stop what is tied, and let each page poll once more, so that it learns that this is no lost link."""
        self._closed.set()
        with self._lock:
            ties, self._ties = self._ties, []
        self._cut([tie for tie in ties if tie.is_running()])
        closed = time.monotonic()
        while time.monotonic() < closed + FAREWELL and any(heard < closed for heard in self._heard.copy().values()):
            time.sleep(POLL)

    def _watch(self) -> None:
        looked = deaf_until = time.monotonic()
        while not self._closed.wait(POLL):
            now = time.monotonic()
            if now - looked > STALL:
                deaf_until = now + STALL
            looked = now
            if now >= deaf_until:
                self._cut(self._take_lost(now))

    def _take_lost(self, now: float) -> list[Tie]:
        with self._lock:
            self._heard = {page: heard for page, heard in self._heard.items() if now - heard < SILENCE}
            running = [tie for tie in self._ties if tie.is_running()]
            self._ties = [tie for tie in running if tie.page in self._heard]
            return [tie for tie in running if tie.page not in self._heard]

    def _cut(self, ties: list[Tie]) -> None:
        for tie in ties:
            tie.stop.set()
        if ties and (call := self._gate.activity) is not None:
            with contextlib.suppress(RecordError):
                self._gate.annotate("page_lost", {"id": call.id})
