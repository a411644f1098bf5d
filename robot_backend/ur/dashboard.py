"""The controller's dashboard server. ur_rtde's client for it could block the bridge, so this one is used."""

from bridge.errors import DeviceFault

from ..line_socket import LineSocket, read_line, reason
from .faults import link_lost

PORT = 29999
TIMEOUT = 2.0  # seconds


class Dashboard:
    def __init__(self, address: str, link_timeout: float = 0.0) -> None:
        self._address = address
        self._socket = LineSocket(address, PORT, max(TIMEOUT, link_timeout), greets=True)

    def ask(self, command: str) -> str:
        try:
            with self._socket.exchange(command) as answer:
                return read_line(answer)
        except OSError as error:
            raise link_lost(self._address, reason(error)) from error

    def order(self, command: str, expected: str) -> None:
        if not (answer := self.ask(command)).startswith(expected):
            raise DeviceFault("controller_refused", f"The controller refused {command!r}: {answer!r}.")

    def is_remote(self) -> bool:
        return self.ask("is in remote control") == "true"

    def state_of(self, what: str) -> str:
        """`robotmode` or `safetystatus`, without the label."""
        return self.ask(what).rpartition(" ")[2]

    def close(self) -> None:
        self._socket.close()
