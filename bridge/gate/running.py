"""Running one admitted call, and deciding its status from what happened."""

import logging
from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError

from bridge import plugins
from bridge.contract import ActionResult, Request, Result
from bridge.contract.basic import Observe
from bridge.core.call import Call
from bridge.errors import CannotDo, DeviceFault, RecordError
from bridge.gate.context import Tool, ToolContext
from bridge.ports import Backend, Judged

ASIDE = "aside"  # the phase of an observation that was taken beside another call
log = logging.getLogger(__name__)


def known_tools(backend: Backend, added: Iterable[Tool]) -> dict[str, Tool]:
    """The built-in tools, then the installed ones, the backend's `tools` and those added. The last of a name wins."""
    ours = list(plugins.built_in("tools").values())
    theirs = [entry for entry in plugins.available("tools").values() if entry not in ours]
    installed = [entry.load() for entry in (*ours, *theirs)]
    return {tool.spec.name: tool for tool in [*installed, *getattr(backend, "tools", ()), *added]}


def run_tool(context: ToolContext, call: Call, tool: Tool, request: Request) -> Result:
    context.begin(call)
    try:
        acts = tool.spec.effect == "acts" and call.tool != "stop"
        result = _act(context, tool, request) if acts else tool.run(context, request)
        if not isinstance(result, Result):
            raise TypeError(f"it returned {type(result).__name__}, not a Result")
    except Exception as error:
        result = answer(tool, **_describe_failure(context, call, error))
    if isinstance(result, ActionResult) and result.status in ("ok", "failed"):
        result = _with_observation(context, call, result)
    message = result.message + context.observations.warnings()
    return result.model_copy(update={"id": call.id, "based_on": call.based_on, "message": message})


def observe_aside(context: ToolContext, call: Call, tool: Tool, request: Observe, running: Call) -> Result:
    """An observation beside a call that acts. It is evidence, but the tools do not use it."""
    call.phase = ASIDE
    try:
        seen = context.observations.sense(request.cameras)
    except (CannotDo, DeviceFault) as error:
        return answer(tool, id=call.id, status="refused", code=str(error.code), message=str(error))
    context.observations.evidence.add_aside(call.id)
    message = f"Observed while {running.id} is running. The arm may be moving, so this cannot be marked."
    return answer(tool, id=call.id, time=seen.time, images=seen.images, robot=seen.robot, message=message)


def answer(tool: Tool | None, **fields: Any) -> Result:
    """A result that the gate gives in a tool's place: of the tool's own type, unless that demands measurements."""
    try:
        return (tool.spec.result if tool else Result)(**fields)
    except ValidationError:
        return Result(**fields)


def verdict_of(backend: Backend) -> dict[str, Any] | None:
    try:
        return backend.verdict() if isinstance(backend, Judged) else None
    except Exception as error:  # a broken verifier must not cost the run its ending
        log.error("the verifier raised", exc_info=error)
        return {"success": False, "reason": f"the verifier raised {error!r}"}


def _act(context: ToolContext, tool: Tool, request: Request) -> Result:
    context.executor.get_ready()
    try:
        result = tool.run(context, request)
    except CannotDo:
        context.executor.end()
        raise
    context.executor.end()
    return result


def _describe_failure(context: ToolContext, call: Call, error: Exception) -> dict[str, Any]:
    fields = {"status": "failed" if call.moved else "refused", "message": str(error)}
    if isinstance(error, CannotDo):
        return {**fields, "code": str(error.code), **error.fields}
    if isinstance(error, DeviceFault):
        if not error.state_known:
            context.state.known = False
            fields["status"] = "unknown"
        return {**fields, "code": str(error.code)}
    if isinstance(error, RecordError):
        return {**fields, "code": "record_failed"}
    log.error("%s raised", call.id, exc_info=error)
    return {**fields, "code": "internal_error", "message": f"{call.tool} raised {error!r}. The run goes on."}


def _with_observation(context: ToolContext, call: Call, result: ActionResult) -> ActionResult:
    try:
        return result.model_copy(update={"observation": context.observations.observe_outcome()})
    except Exception as error:
        failure = _describe_failure(context, call, error)
        failure["message"] = f"{result.message} But no observation confirms it: {error}"
        if result.status == "failed":
            failure |= {"status": "failed" if context.state.known else "unknown", "code": result.code}
        elif call.tool == "stop" and failure["status"] == "refused":  # a stop is never refused
            failure |= {"status": "ok", "code": "ok"}
        return result.model_copy(update=failure)
