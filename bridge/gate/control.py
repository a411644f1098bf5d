"""Which client controls the arm."""

import threading
import time

from bridge.codes import Code
from bridge.errors import CannotDo

HEARTBEAT_TIMEOUT = 3.0  # seconds of silence after which a client that sends heartbeats counts as lost
STALL = 1.0  # seconds between two looks for lost clients that mean that this process stood still


class Control:
    """The first client to act takes control. It keeps it until it releases it or falls silent.

    A client that sends heartbeats is lost when they end. One that sends none, such as a command typed in a
    shell, keeps control for `lease` seconds after each call.
    """

    def __init__(self, lease: float) -> None:
        self._lease = lease
        self._lock = threading.RLock()
        self._holder: str | None = None
        self._expiry = 0.0
        self._beating: dict[str, float] = {}
        self._looked = time.monotonic()

    def take(self, client: str, at_work: str | None) -> None:
        """`at_work` is the client whose call is running: its lease cannot run out meanwhile."""
        with self._lock:
            now = time.monotonic()
            if self._holder is not None and self._holder != client:
                expiry = self._beating.get(self._holder, self._expiry)
                if at_work == self._holder or now < expiry:
                    raise CannotDo(
                        Code.FORBIDDEN,
                        f"Client {self._holder!r} controls the arm. Others may observe and stop. Control is "
                        f"free once it disconnects, or stays silent for {max(expiry - now, 1):.0f} s more.",
                    )
            self._holder = client
            self._expiry = now + self._lease

    def renew(self, client: str) -> None:
        with self._lock:
            if self._holder == client:
                self._expiry = time.monotonic() + self._lease

    def heartbeat(self, client: str) -> None:
        with self._lock:
            self._beating[client] = time.monotonic() + HEARTBEAT_TIMEOUT

    def lost_clients(self) -> list[str]:
        """Call it often. After a stall of our own, the heartbeats that came meanwhile get time to be heard."""
        with self._lock:
            now = time.monotonic()
            if now - self._looked > STALL:
                self._beating = {client: max(expiry, now + STALL) for client, expiry in self._beating.items()}
            self._looked = now
            return [client for client, expiry in self._beating.items() if expiry < now]

    def release(self, client: str) -> None:
        with self._lock:
            self._beating.pop(client, None)
            if self._holder == client:
                self._holder = None
