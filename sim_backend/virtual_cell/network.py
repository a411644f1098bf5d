"""Listening ports on one loopback address, which can be cut or frozen together."""

import asyncio
import contextlib
import struct
from collections.abc import Awaitable, Callable, Mapping
from functools import partial

MAX_BACKLOG = 2_000_000  # bytes that a client may leave unread before it is dropped


class Connection:
    """Reading raises once the other side has gone, which ends the handler."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, flowing: asyncio.Event) -> None:
        self._reader, self._writer, self._flowing = reader, writer, flowing

    async def line(self) -> str:
        data = await self._reader.readuntil(b"\n")
        await self._flowing.wait()
        return data.decode(errors="replace").rstrip()

    async def exactly(self, size: int) -> bytes:
        data = await self._reader.readexactly(size)
        await self._flowing.wait()
        return data

    def send(self, data: bytes) -> None:
        if self._writer.transport.get_write_buffer_size() > MAX_BACKLOG:
            self.drop()
        elif self._flowing.is_set() and not self._writer.is_closing():
            self._writer.write(data)

    def drop(self) -> None:
        self._writer.transport.abort()


Handler = Callable[[Connection], Awaitable[None]]


class Network:
    def __init__(self, address: str, handlers: Mapping[int, Handler]) -> None:
        self._address, self._handlers = address, handlers
        self._servers: dict[int, asyncio.Server] = {}
        self._connections: dict[Connection, int] = {}
        self._flowing = asyncio.Event()

    async def open(self) -> None:
        """Listen, and let through whatever waited while the link was frozen."""
        self._flowing.set()
        for port in self._handlers:
            if port not in self._servers:
                self._servers[port] = await asyncio.start_server(partial(self._serve, port), self._address, port)

    def freeze(self) -> None:
        """Connections stay open, and nothing passes."""
        self._flowing.clear()

    def cut(self, only: int | None = None) -> None:
        """Connections are closed, and new ones refused, on every port or only one."""
        for port in [port for port in self._servers if only in (None, port)]:
            self._servers.pop(port).close()
        for connection, port in self._connections.items():
            if only in (None, port):
                connection.drop()

    async def _serve(self, port: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = Connection(reader, writer, self._flowing)
        self._connections[connection] = port
        endings = (OSError, EOFError, ValueError, struct.error, asyncio.LimitOverrunError, asyncio.CancelledError)
        try:
            with contextlib.suppress(*endings):
                await self._flowing.wait()
                await self._handlers[port](connection)
        finally:
            del self._connections[connection]
            writer.close()
