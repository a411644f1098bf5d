"""A ROS node with a context and a spinning thread of its own, so that it leaves the host program's ROS alone."""

import contextlib
import logging
import threading
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from bridge.errors import ArmbridgeError
from bridge.ros.network import starting_node

log = logging.getLogger(__name__)

MAX_QUEUED_CALLS = 256


def require_ros() -> None:
    """Say what to do if ROS, or our interfaces, cannot be imported."""
    for module, remedy in (
        ("rclpy", "Source your ROS 2 Jazzy install or, if you have none, run `make ros` in the Armbridge checkout"),
        ("bridge_interfaces.srv", "Run `make ros` in the Armbridge checkout, or build ros2_ws and source its install"),
    ):
        try:
            import_module(module)
        except ImportError as error:
            raise ArmbridgeError(f"{module} cannot be imported ({str(error).splitlines()[0]}). {remedy}.") from error


def call_qos() -> Any:
    """For services. ROS's default queue keeps the last ten requests, so a burst could push a `stop` out of it."""
    from rclpy.qos import QoSProfile

    return QoSProfile(depth=MAX_QUEUED_CALLS)


class Session:
    """Callbacks run one at a time on the spinning thread, and must not block it."""

    def __init__(
        self,
        name: str,
        namespace: str = "",
        arguments: Sequence[str] = (),
        domain_id: int | None = None,
        network: str | None = None,
        **node: Any,
    ) -> None:
        require_ros()
        from rclpy.context import Context
        from rclpy.executors import SingleThreadedExecutor
        from rclpy.node import Node

        self._context = Context()
        try:
            with starting_node(network):
                self._context.init(list(arguments), domain_id=domain_id)
                self.node = Node(name, namespace=namespace, context=self._context, **node)
        except Exception as error:  # rclpy's errors share no base class
            self._context.try_shutdown()
            raise ArmbridgeError(f"ROS cannot start: {' '.join(str(error).split())}") from error
        self.executor = SingleThreadedExecutor(context=self._context)
        self.executor.add_node(self.node)
        self._closing = False
        self._thread = threading.Thread(target=self._spin, name="armbridge-ros", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        if self._closing:
            return
        self._closing = True
        self.executor.create_task(lambda: None)  # a wake alone does not end spin_once
        if self._thread.is_alive():
            self._thread.join()
        self.executor.shutdown()
        for waitable in list(self.node.waitables):  # destroy_node leaves action servers behind
            with contextlib.suppress(AttributeError):
                waitable.destroy()
        self.node.destroy_node()
        self._context.try_shutdown()

    def _spin(self) -> None:
        while not self._closing:
            try:
                self.executor.spin_once()
            except Exception:  # such as a reply to a client that has gone: stop must still be served
                log.exception("A ROS callback failed")
