"""One call's way through the gate: read, recorded, checked, run and answered."""

import threading
from collections.abc import Callable, Iterable, Mapping

from bridge.codes import Code
from bridge.contract import Request, Result
from bridge.contract.basic import Observe
from bridge.core.call import Call
from bridge.core.stopping import StopSignal
from bridge.errors import CannotDo, RecordError, did_you_mean
from bridge.gate.arguments import parse_request, recordable
from bridge.gate.checks import Checks, busy
from bridge.gate.context import Tool, ToolContext
from bridge.gate.queue import CallQueue
from bridge.gate.recorder import Recorder
from bridge.gate.running import answer, observe_aside, run_tool


class Dispatcher:
    def __init__(
        self,
        tools: Mapping[str, Tool],
        context: ToolContext,
        checks: Checks,
        queue: CallQueue,
        recorder: Recorder,
        on_finish: Callable[[], None],
    ) -> None:
        self._tools, self._context, self._checks = tools, context, checks
        self._queue, self._recorder, self._on_finish = queue, recorder, on_finish
        self.closed: str | None = None  # why calls are no longer let in

    def handle(self, name: str, arguments: object, client: str, cancel: threading.Event | None) -> Result:
        tool = self._tools.get(name) if isinstance(name, str) else None
        call = Call(0, "", str(recordable(name)), str(recordable(client)), recordable(arguments), StopSignal(cancel))
        call.acts = tool is not None and tool.spec.effect == "acts"
        if call.tool == "stop":
            self._queue.interrupt()
        request = _read_request(call, tool, arguments, self._checks.open_tools)
        enclosing = self._queue.enclosing()
        try:
            if enclosing is not None:
                return self._answer_from_inside(call, tool, enclosing)
            self._queue.present.add(call)
            with self._queue.lock:
                self._queue.wait_for_turn(call)
                answered = self._let_in(call, tool, request)
            if answered is not None:
                return answered
            assert tool is not None and isinstance(request, Request)
            return self._run(call, tool, request)
        except RecordError as error:
            if call.tool == "stop":
                return answer(tool, message=f"The arm was told to stop, but this is not recorded: {error}.")
            message = f"Nothing was done, because it could not be recorded: {error}. Fix that, then call again."
            return answer(tool, status="refused", code="record_failed", message=message)
        finally:
            if enclosing is None:
                self._queue.leave(call)

    def _answer_from_inside(self, call: Call, tool: Tool | None, enclosing: Call) -> Result:
        """The enclosing call cannot go on until this one returns, so this one cannot wait for it."""
        self._recorder.intent(call, tool is not None, self._context.now())
        if call.tool == "stop":
            message = f"The arm was told to stop. It is at rest when {enclosing.id} returns."
            return self._conclude(call, answer(tool, id=call.id, message=message))
        return self._refuse(call, tool, busy(enclosing))

    def _let_in(self, call: Call, tool: Tool | None, request: Request | CannotDo) -> Result | None:
        """Give the call the turn, or else its answer."""
        try:
            if (first := self._recorder.repeat(call)) is not None:
                return first
        except CannotDo as refusal:
            request = refusal
        if self.closed is not None:
            if call.tool == "stop":
                return answer(tool, message="The run is closed, and the arm was stopped with it.")
            message = f"This run is closed ({self.closed}). Start a new one."
            return answer(tool, status="refused", code="forbidden", message=message)
        self._recorder.intent(call, tool is not None, self._context.now())
        if isinstance(request, CannotDo):
            return self._refuse(call, tool, request)
        assert tool is not None
        if call.tool == "stop" and self._queue.running is not None:
            return self._conclude(call, self._unconfirmed_stop(call, tool, self._queue.running))
        running = self._queue.running
        onlooker = isinstance(request, Observe) and running is not None and running.acts
        try:
            if call.tool != "stop":
                self._checks.require(call, tool.spec, request, None if onlooker else running)
        except CannotDo as refusal:
            return self._refuse(call, tool, refusal)
        if onlooker and running is not None and isinstance(request, Observe):
            return self._conclude(call, observe_aside(self._context, call, tool, request, running))
        self._queue.running = call
        return None

    def _unconfirmed_stop(self, call: Call, tool: Tool, running: Call) -> Result:
        if not running.moved:
            return answer(tool, id=call.id, message=f"The arm is at rest. {running.id} has not moved it, and will not.")
        self._context.state.known = False
        message = f"The arm was told to stop, but {running.id} has not ended. Use the emergency stop if it still moves."
        return answer(tool, id=call.id, status="unknown", code="timeout", message=message)

    def _run(self, call: Call, tool: Tool, request: Request) -> Result:
        try:
            result = run_tool(self._context, call, tool, request)
        except BaseException as error:  # Ctrl-C or an exit: the port has brought the arm to rest
            call.interrupted = True
            self._refuse(call, tool, CannotDo(Code.STOPPED, f"Interrupted by {type(error).__name__}."))
            raise
        result = self._conclude(call, result)
        self._checks.control.renew(call.client)
        if call.tool == "finish" and result.status == "ok":
            with self._queue.lock:
                self._on_finish()
        return result

    def _refuse(self, call: Call, tool: Tool | None, why: CannotDo) -> Result:
        status = "failed" if call.moved else "refused"
        return self._conclude(call, answer(tool, id=call.id, status=status, code=why.code, message=str(why)))

    def _conclude(self, call: Call, result: Result) -> Result:
        self._context.observations.evidence.add_result(call.id)
        try:
            self._recorder.result(call, result, self._context.now())
        except RecordError as error:
            if call.tool == "stop":
                raise
            message = (
                f"The result cannot be recorded: {error}. It will be once that is fixed, and nothing acts "
                f"until then. It was: {result.status}. {result.message}"
            )
            status = "unknown" if result.status == "unknown" else "failed" if call.moved else "refused"
            return result.model_copy(update={"status": status, "code": "record_failed", "message": message})
        return result


def _read_request(call: Call, tool: Tool | None, arguments: object, choices: Iterable[str]) -> Request | CannotDo:
    """The request, which also becomes the call's recorded arguments, or why there is none."""
    if tool is None:
        return CannotDo(Code.BAD_REQUEST, f"No tool is called {call.tool!r}; {did_you_mean(call.tool, choices)}.")
    try:
        request = parse_request(tool.spec, arguments)
    except CannotDo as refusal:
        if call.tool != "stop":
            return refusal
        request = tool.spec.request()
    call.arguments = request.model_dump(mode="json", exclude_defaults=True)
    call.request_id = None if call.tool == "stop" else request.request_id  # a stop is never a mere repeat
    return request
