"""The tools as services and actions. Each call runs on a thread of its own, so `stop` always gets through."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from bridge_interfaces import action, srv
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

from bridge.contract import BUILT_IN_TOOLS, Result, ToolSpec
from bridge.errors import ArmbridgeError
from bridge.gate.gate import Gate
from bridge.ros.convert import arguments_of, fill
from bridge.ros.envelope import FIRST_TOOLS, Attachments, decode_arguments, encode_tools
from bridge.ros.generate import CLIENT, digest
from bridge.ros.layout import has_action, revisions, service_name, type_name
from bridge.ros.messages import image_message
from bridge.ros.session import Session, call_qos

log = logging.getLogger(__name__)

T = TypeVar("T")

FEEDBACK_PERIOD = 0.05
DELIVERY_TIME = 2.0  # DDS drops what it has not delivered when a node goes, and rclpy cannot ask whether it has
RESULT_LIFETIME = 60  # seconds for which an action's result, with its images, can still be fetched


class Services:
    def __init__(self, session: Session, gate: Gate) -> None:
        self._node, self._executor, self._gate = session.node, session.executor, gate
        self._group = ReentrantCallbackGroup()
        self._cancels: dict[bytes, threading.Event] = {}
        self._begun = self.answered = 0  # calls
        if digest() != srv.Describe.Response.DIGEST:
            log.warning("bridge_interfaces was built from another contract, and may lack tools or fields. Rebuild it.")
        # Tools above the run's tier are offered too: the gate then says why it refuses them.
        for spec in BUILT_IN_TOOLS.values():
            if spec.name not in FIRST_TOOLS and gate.tools.get(spec.name, spec) is not spec:
                continue  # a user's tool has the name, and our types would not fit it
            for revision in revisions(spec):
                kind, name = type_name(spec.name, revision), service_name(spec.name, revision)
                if interface := getattr(srv, kind, None):
                    self._offer(interface, name, partial(self._typed_call, spec))
                if has_action(spec) and (interface := getattr(action, kind, None)):
                    self._offer_action(interface, name, spec)
        self._offer(srv.Call, "call", self._json_call)
        self._offer(srv.Presence, "heartbeat", partial(self._presence, gate.heartbeat))
        self._offer(srv.Presence, "release", partial(self._presence, gate.release))
        self._offer(srv.Describe, "describe", self._describe)

    def drain(self, answered: int) -> None:
        """Let every call beyond the first so many send its result."""
        if self._begun == answered:
            return
        deadline = time.monotonic() + 5
        while self.answered < self._begun and time.monotonic() < deadline:
            time.sleep(0.05)
        time.sleep(DELIVERY_TIME)

    def _offer(self, interface: Any, name: str, callback: Callable[..., Any]) -> None:
        self._node.create_service(interface, f"~/{name}", callback, qos_profile=call_qos(), callback_group=self._group)

    def _offer_action(self, interface: Any, name: str, spec: ToolSpec) -> None:
        ActionServer(
            self._node,
            interface,
            f"~/{name}",
            partial(self._pursue, interface, spec),
            callback_group=self._group,
            handle_accepted_callback=self._accept,
            cancel_callback=self._cancel,
            result_timeout=RESULT_LIFETIME,
        )

    def _describe(self, _: Any, response: Any) -> Any:
        response.config = self._gate.config.model_dump_json()
        response.tools = encode_tools(self._gate.tools.values())
        return response

    def _presence(self, report: Callable[[str], None], request: Any, response: Any) -> Any:
        report(_client(request))
        return response

    async def _typed_call(self, spec: ToolSpec, request: Any, response: Any) -> Any:
        arguments = arguments_of(request, spec.request)
        call = partial(self._gate.call, spec.name, arguments, client=_client(request))
        with_pixels = getattr(request, "with_pixels", False)
        return await self._on_thread(call, lambda result: fill(response, result, with_pixels))

    async def _json_call(self, request: Any, response: Any) -> Any:
        def respond(result: Result) -> Any:
            attachments = Attachments()
            response.result = result.model_dump_json(context=attachments)
            response.images = [image_message(pixels, request.with_pixels) for pixels in attachments.images]
            return response

        return await self._on_thread(
            lambda: self._gate.call(request.tool, decode_arguments(request.arguments), client=_client(request)), respond
        )

    def _accept(self, goal: Any) -> None:
        self._cancels[bytes(goal.goal_id.uuid)] = threading.Event()
        goal.execute()

    def _cancel(self, goal: Any) -> Any:
        if cancel := self._cancels.get(bytes(goal.goal_id.uuid)):
            cancel.set()
        return CancelResponse.ACCEPT

    async def _pursue(self, interface: Any, spec: ToolSpec, goal: Any) -> Any:
        request, cancel = goal.request, self._cancels[bytes(goal.goal_id.uuid)]

        def call_with_feedback() -> Result:
            ended = threading.Event()
            reporter = threading.Thread(target=self._report, args=(interface, goal, threading.get_ident(), ended))
            reporter.start()
            try:
                arguments = arguments_of(request, spec.request)
                return self._gate.call(spec.name, arguments, client=_client(request), cancel=cancel)
            finally:
                ended.set()
                reporter.join()

        result = await self._on_thread(call_with_feedback, lambda result: result)
        del self._cancels[bytes(goal.goal_id.uuid)]
        if result.status == "ok":
            goal.succeed()
        elif goal.is_cancel_requested:
            goal.canceled()
        else:
            goal.abort()
        return fill(interface.Result(), result, getattr(request, "with_pixels", False))

    def _report(self, interface: Any, goal: Any, worker: int, ended: threading.Event) -> None:
        while not ended.wait(FEEDBACK_PERIOD):
            call = self._gate.activity
            if call is not None and call.thread == worker:
                with contextlib.suppress(ArmbridgeError):  # a device's fault is the result's to report
                    now = self._gate.peek([])
                    assert now.robot is not None
                    feedback = interface.Feedback(id=call.id, phase=call.phase, time=float(now.time))
                    fill(feedback.robot, now.robot)
                    goal.publish_feedback(feedback)

    async def _on_thread(self, call: Callable[[], Result], respond: Callable[[Result], T]) -> T:
        """`respond` runs on the call's thread too: the spinning one must stay free to hear `stop`."""
        answer = Future(executor=self._executor)

        def work() -> None:
            try:
                result = call()
            except Exception as error:  # a caller that is never answered would wait for ever
                log.exception("The gate raised")
                result = Result(status="unknown", code="internal_error", message=f"The gate raised {error!r}.")
            try:
                answer.set_result(respond(result))
            except Exception as error:
                answer.set_exception(error)
            self._executor.wake()

        self._begun += 1
        threading.Thread(target=work, name="armbridge-call", daemon=True).start()
        try:
            return await answer
        finally:
            self.answered += 1


def _client(request: Any) -> str:
    # The gate shortens a long name for its record, and heartbeats must name the same client as calls.
    return request.client[:128] or CLIENT.default
