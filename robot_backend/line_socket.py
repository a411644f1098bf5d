"""A TCP connection that speaks lines of text, as the dashboard and the gripper do."""

import contextlib
import socket
from collections.abc import Iterator
from io import BufferedReader
from threading import Lock

LONGEST_LINE = 65_536  # bytes


class LineSocket:
    """It connects on first use, and again after any error, so a late answer is never taken for the next one."""

    def __init__(self, address: str, port: int, timeout: float, greets: bool = False) -> None:
        self._peer, self._timeout, self._greets = (address, port), timeout, greets
        self._link: tuple[socket.socket, BufferedReader] | None = None
        self._lock = Lock()
        self.accepted = False  # whether the last attempt to connect succeeded

    @contextlib.contextmanager
    def exchange(self, request: str) -> Iterator[BufferedReader]:
        """Send a request, and read all of its answer inside the block. Raises `OSError`."""
        with self._lock:
            try:
                yield self._send(request.encode() + b"\n")
            except BaseException:
                self._disconnect()
                raise

    def close(self) -> None:
        with self._lock:
            self._disconnect()

    def _send(self, request: bytes) -> BufferedReader:
        """Returns once the answer has begun. A connection that the peer closed while it lay idle is made anew."""
        reused = self._link is not None
        try:
            link, reader = self._link or self._connect()
            link.sendall(request)
            if not reader.peek(1):
                raise ConnectionResetError("the connection was closed")
        except ConnectionError:
            if not reused:
                raise
            self._disconnect()
            return self._send(request)
        return reader

    def _connect(self) -> tuple[socket.socket, BufferedReader]:
        self.accepted = False
        link = socket.create_connection(self._peer, self._timeout)
        self.accepted = True
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._link = link, link.makefile("rb")
        if self._greets:
            read_line(self._link[1])
        return self._link

    def _disconnect(self) -> None:
        for part in self._link or ():
            part.close()
        self._link = None


def read_line(reader: BufferedReader) -> str:
    line = reader.readline(LONGEST_LINE)
    if not line.endswith(b"\n"):
        raise ConnectionResetError("the connection was closed")
    return line.decode(errors="replace").strip()


def reason(error: OSError) -> str:
    return "no answer in time" if isinstance(error, TimeoutError) else (error.strerror or str(error)).lower()
