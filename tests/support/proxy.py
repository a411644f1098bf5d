"""A TCP proxy on loopback whose link can stall, drop and come back."""

import contextlib
import select
import socket
import threading


class Proxy:
    def __init__(self, port):
        self._port = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._flowing, self._dropping, self._ends = threading.Event(), False, set()
        self._flowing.set()
        threading.Thread(target=self._accept, daemon=True).start()

    def stall(self):
        """Bytes wait, as behind a paused server or a silent network, and arrive after `restore`."""
        self._flowing.clear()

    def drop(self):
        self._dropping = True
        for end in self._ends.copy():
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def restore(self):
        self._dropping = False
        self._flowing.set()

    def close(self):
        self.drop()
        self._flowing.set()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._relay, args=(self._listener.accept()[0],), daemon=True).start()

    def _relay(self, near):
        with contextlib.suppress(OSError), near, socket.create_connection(("127.0.0.1", self._port)) as far:
            self._ends.add(near)
            while not self._dropping:
                source = select.select([near, far], [], [])[0][0]
                if not (data := source.recv(1 << 20)):
                    break
                self._flowing.wait()
                (far if source is near else near).sendall(data)
        self._ends.discard(near)
