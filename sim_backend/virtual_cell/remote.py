"""Starting a virtual cell from Python, and talking to one that runs."""

import contextlib
import json
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bridge.errors import ArmbridgeError

from .cell_file import address_in, make_way_for
from .protocol import CONSOLE_PORT

START_TIMEOUT, ANSWER_TIMEOUT = 120.0, 30.0  # seconds


class Console:
    """The operator's side of the running virtual cell that wrote a cell file."""

    def __init__(self, cell_file: str | Path) -> None:
        self._address = address_in(Path(cell_file).expanduser())

    @property
    def address(self) -> str:
        """Where its devices listen."""
        return self._address

    def status(self) -> dict[str, Any]:
        """The true state of the devices, and under `verdict` what the scene's judge says."""
        return self._ask(do="status")

    def inject(self, fault: str, when: str = "now", camera: str | None = None) -> dict[str, Any]:
        """Cause a fault now, once the arm is next moving, or once the fingers are next closing."""
        return self._ask(do="inject", fault=fault, when=when, camera=camera)

    def clear(self) -> dict[str, Any]:
        """Remove the causes. A protective stop, an unpowered arm and a gripper's fault still need the operator."""
        return self._ask(do="clear")

    def trace(self) -> list[list[float]]:
        """A row for each servo cycle since the last call: `time.monotonic()`, six targets, six joint speeds."""
        return self._ask(do="trace")["rows"]

    def _ask(self, **request: object) -> dict[str, Any]:
        try:
            with socket.create_connection((self.address, CONSOLE_PORT), ANSWER_TIMEOUT) as link:
                link.sendall(json.dumps(request).encode() + b"\n")
                answer = json.loads(link.makefile("rb").readline())
        except (OSError, ValueError) as error:
            raise ArmbridgeError(f"no virtual cell answers at {self.address} ({error})") from error
        if "error" in answer:
            raise ArmbridgeError(answer["error"])
        return {key: value for key, value in answer.items() if key not in ("protocol", "bytes")}


@contextlib.contextmanager
def running_cell(cell_file: str | Path, *options: str) -> Iterator[Console]:
    """Run `armbridge virtual-cell` with these options in another process, which never outlives this one."""
    cell_file = Path(cell_file).expanduser()
    command = [sys.executable, "-m", "bridge.cli", "virtual-cell", "--write-cell", str(cell_file), *options]
    make_way_for(cell_file)
    with subprocess.Popen([*command, "--until-eof"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + START_TIMEOUT
            while not cell_file.exists():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise ArmbridgeError("the virtual cell did not start")
                time.sleep(0.05)
            yield Console(cell_file)
        finally:
            process.terminate()
