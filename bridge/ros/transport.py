"""The transport behind `bridge.connect("ros")`."""

import atexit
import contextlib
import secrets
import threading
import time
from collections import deque
from typing import Any

from bridge.config import CellConfig
from bridge.contract import Observation, Result, ToolSpec
from bridge.errors import ArmbridgeError
from bridge.gate.arguments import recordable
from bridge.ros.envelope import Attachments, decode_tools, encode_arguments, known_spec
from bridge.ros.network import DISCOVERY_RANGE
from bridge.ros.session import Session, call_qos

HEARTBEAT_PERIOD = 0.5


class RosTransport:
    """A client of a running bridge node. While it lives it sends heartbeats; when it dies, its motion stops.

    namespace: the node's, as given to the launch file.
    client: the name in the record. Default: a new one.
    timeout: seconds to wait for the node to appear, and of silence after which it counts as lost.
    domain_id: instead of ROS_DOMAIN_ID.
    """

    def __init__(
        self,
        namespace: str = "",
        client: str | None = None,
        timeout: float = 20.0,
        domain_id: int | None = None,
        **others: Any,
    ) -> None:
        if others:
            raise ArmbridgeError(
                f"{', '.join(others)} cannot be set by a ROS client: give it to the node as it starts. "
                "A client takes namespace, client, timeout and domain_id"
            )
        if not isinstance(timeout, int | float) or not 0 < timeout < 1e6:
            raise ArmbridgeError(f"timeout is {timeout!r}; it must be a positive number of seconds")
        tag = secrets.token_hex(4)
        self.client = _ros_text(client or f"python-{tag}")
        self._timeout = timeout
        self._bridge = "/".join(filter(None, (namespace.strip("/"), "bridge")))
        self._session = Session(
            f"_bridge_client_{tag}", namespace, domain_id=domain_id, start_parameter_services=False, enable_rosout=False
        )
        self._closed = threading.Event()
        self._state_known = True
        try:
            self._connect()
        except BaseException:
            self._session.close()
            raise
        atexit.register(self.close)  # Python cannot end cleanly while a thread waits inside rclpy

    def call(self, name: str, arguments: object) -> Result:
        from bridge.ros.messages import image_array

        name = _ros_text(name)
        spec = self.tools.get(name) or known_spec(name)
        model = spec.result if spec else Result
        if self._closed.is_set():
            return model(status="refused", code="forbidden", message="This connection is closed. Connect again.")
        if not self._state_known and spec and spec.effect == "acts" and name != "stop":
            message = "An earlier call's outcome is unknown. Call observe, then go on."
            return model(status="refused", code="state_unknown", message=message)
        try:
            answer = self._ask("call", tool=name, arguments=encode_arguments(arguments), with_pixels=True)
        except BaseException:  # Ctrl-C stops the motion, as it does in an embedded run
            self._release()
            raise
        if answer is None:
            self._state_known = False
            message = f"The link to /{self._bridge} was lost before {name} answered. Observe before acting again."
            return model(status="unknown", code="link_lost", message=message)
        attachments = Attachments([image_array(image) for image in answer.images])
        result = model.model_validate_json(answer.result, context=attachments)
        self._state_known |= isinstance(result, Observation) and result.status == "ok"
        return result

    def close(self, reason: str = "closed") -> None:
        """Leave, and free control. The run is the node's: it goes on unless `finish` has ended it."""
        if not self._closed.is_set():
            atexit.unregister(self.close)
            self._pulse.cancel()
            self._release()
            self._closed.set()
            self._session.close()

    def _connect(self) -> None:
        from bridge_interfaces import srv

        node = self._session.node
        interfaces = {"call": srv.Call, "release": srv.Presence, "heartbeat": srv.Presence, "describe": srv.Describe}
        self._services = {
            name: node.create_client(kind, f"/{self._bridge}/{name}", qos_profile=call_qos())
            for name, kind in interfaces.items()
        }
        self._session.start()
        self._heard = time.monotonic()
        described = None
        while described is None:  # DDS may drop the first reply to a client that it has only just met
            if self._is_silent():
                raise ArmbridgeError(
                    f"no node /{self._bridge} answered within {self._timeout:g} s on ROS domain "
                    f"{node.context.get_domain_id()}. Start one with `armbridge serve`. For a node on another "
                    f"machine, start it with --network ros, and set {DISCOVERY_RANGE}=SUBNET here"
                )
            time.sleep(0.02)
            found = all(service.service_is_ready() for service in self._services.values())
            if found and self._ask("heartbeat", patience=1.0) is not None:
                described = self._ask("describe", patience=2.0)
        self.config: CellConfig = CellConfig.model_validate_json(described.config)
        self.tools: dict[str, ToolSpec] = decode_tools(described.tools)
        self._beats: deque[Any] = deque()
        self._pulse = node.create_timer(HEARTBEAT_PERIOD, self._send_heartbeat)

    def _send_heartbeat(self) -> None:
        self._beats.append(self._send("heartbeat"))
        self._beats[-1].add_done_callback(self._hear)
        if len(self._beats) > self._timeout / HEARTBEAT_PERIOD + 1:
            self._services["heartbeat"].remove_pending_request(self._beats.popleft())

    def _hear(self, _: object = None) -> None:
        self._heard = time.monotonic()

    def _release(self) -> None:
        if self._services["release"].service_is_ready():
            self._ask("release", patience=2.0)

    def _is_lost(self, service: str) -> bool:
        return self._is_silent() or not self._services[service].service_is_ready()

    def _is_silent(self) -> bool:
        return time.monotonic() - self._heard > self._timeout

    def _send(self, name: str, **fields: Any) -> Any:
        request = self._services[name].srv_type.Request(**fields)
        with contextlib.suppress(AttributeError):  # describe has no such field
            request.client = self.client
        return self._services[name].call_async(request)

    def _ask(self, name: str, patience: float = float("inf"), **fields: Any) -> Any:
        """The response, or None. A call may take as long as it likes while the node answers heartbeats."""
        began, answered = time.monotonic(), threading.Event()
        future = self._send(name, **fields)
        future.add_done_callback(lambda _: answered.set())
        while not answered.wait(0.1) and not future.done():
            waited = time.monotonic() - began
            if self._closed.is_set() or waited > patience or (waited > 1 and self._is_lost(name)):
                if answered.wait(0.5):  # a node that is closing answers just before it goes
                    break
                self._services[name].remove_pending_request(future)
                return None
        self._hear()
        return future.result()


def _ros_text(value: object) -> str:
    """A ROS string ends at its first NUL, which could turn one name into another."""
    return str(recordable(value)).replace("\0", "\\x00")
