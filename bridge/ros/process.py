"""A private node in a process of its own, as `armbridge demo --ros` and the tests use."""

import contextlib
import json
import os
import secrets
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from bridge.errors import ArmbridgeError
from bridge.ros.network import DISCOVERY_RANGE, is_fast_dds
from bridge.ros.session import require_ros

CLOSE_TIMEOUT = 30.0


@contextlib.contextmanager
def node_process(target: str, options: Mapping[str, Any], record: str | Path) -> Iterator[dict[str, Any]]:
    """Serve `open_gate(target, record=record, **options)`, and yield the options that `connect("ros")` needs.

    The node has a namespace of its own and is seen on this machine alone. On leaving, its record is closed.
    """
    require_ros()
    namespace = f"armbridge_{secrets.token_hex(4)}"
    order = json.dumps([target, {**options, "record": record}, namespace], default=os.fspath)
    reading, writing = os.pipe()
    with open(reading) as report:  # noqa: PTH123
        try:
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, order, str(writing)],
                stdin=subprocess.PIPE,
                stdout=sys.__stderr__,  # the caller's output may be JSON
                pass_fds=[writing],
            )
        finally:
            os.close(writing)
        try:
            if (said := report.readline().strip()) != "ready":
                raise ArmbridgeError(said or f"the ROS node ended with status {child.wait()} before it was ready")
            yield {"namespace": namespace}
        finally:
            _end(child)


def _end(child: "subprocess.Popen[bytes]") -> None:
    try:
        child.communicate(timeout=CLOSE_TIMEOUT)  # closes its input, which is the sign to stop
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()


def _serve_parent(order: str, report_to: str) -> None:
    from bridge.ros.serving import serve, stop_on_signals
    from bridge.ros.settings import Settings

    def await_end_of_input() -> None:  # which also comes if the parent is killed
        os.read(sys.stdin.fileno(), 1)
        stopping.request("closed")

    target, options, namespace = json.loads(order)
    # Only Fast DDS can be bound. Any other is kept from announcing the node.
    os.environ[DISCOVERY_RANGE] = "LOCALHOST"
    network = "loopback" if is_fast_dds() else "auto"
    with open(int(report_to), "w", buffering=1) as report, stop_on_signals() as stopping:  # noqa: PTH123
        threading.Thread(target=await_end_of_input, daemon=True).start()
        try:
            with serve(Settings(), stopping, namespace=namespace, network=network, run=(target, options)):
                print("ready", file=report)
                stopping.wait()
        except ArmbridgeError as error:
            print(error, file=report)


if __name__ == "__main__":
    _serve_parent(*sys.argv[1:])
