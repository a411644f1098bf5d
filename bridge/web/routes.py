"""The page's files and its JSON interface."""

import logging
import secrets
from collections.abc import Awaitable, Callable
from importlib.resources import files
from typing import Any, Literal

from anyio import CapacityLimiter, to_thread
from pydantic import BaseModel, ConfigDict, StrictBool, StrictInt, ValidationError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from bridge.contract import Result
from bridge.contract.base import Name, Pixel
from bridge.core.call import Call
from bridge.errors import ArmbridgeError
from bridge.gate.gate import Gate
from bridge.web.approvals import Approvals
from bridge.web.guard import same_secret
from bridge.web.live import Feed, LiveCameras

log = logging.getLogger(__name__)

OPERATOR, WATCHER = "operator", "watcher"  # client names in the record: with the key, and without
STATIC_FILES = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
    "/cameras.js": ("cameras.js", "text/javascript"),
    "/chain.js": ("chain.js", "text/javascript"),
}
HEADERS = {
    # No other site may frame the page and lure a click on Approve.
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Click(_Body):
    camera: Name
    pixel: Pixel


class _Action(_Body):
    tool: Literal["grasp", "place", "move_to", "gripper"]
    arguments: dict[str, Any]


class _Release(_Body):
    stop: StrictInt


class _Answer(_Body):
    call: Name
    approve: StrictBool


# Under /api: each route's method, and the body that it takes from the operator alone.
API: dict[str, tuple[str, type[_Body] | None]] = {
    "state": ("GET", None),
    "cameras": ("GET", None),
    "stop": ("POST", None),
    "release": ("POST", _Release),
    "mark": ("POST", _Click),
    "act": ("POST", _Action),
    "answer": ("POST", _Answer),
}


class Routes:
    def __init__(self, gate: Gate, key: str, approvals: Approvals | None) -> None:
        self._gate, self._key, self._approvals = gate, key, approvals
        self._live, self._feed = LiveCameras(gate), Feed(gate)
        self._instance = secrets.token_hex(8)
        routes = [
            *(Route(path, _static_file) for path in STATIC_FILES),
            *(Route(f"/api/{name}", self._endpoint(name, body), methods=[verb]) for name, (verb, body) in API.items()),
        ]
        self.app = Starlette(routes=routes, exception_handlers={HTTPException: _explain})

    def leave(self) -> None:
        """The page is going away, and its stop button with it: end the motion that it started."""
        self._gate.release(OPERATOR)

    def _endpoint(self, name: str, body: type[_Body] | None) -> Callable[[Request], Awaitable[Response]]:
        handle = getattr(self, f"_{name}")

        async def for_operator(request: Request) -> Response:
            assert body is not None
            return await handle(await self._from_operator(request, body))

        return handle if body is None else for_operator

    async def _state(self, request: Request) -> Response:
        first = request.query_params.get("first", "0")
        if not (first.isdecimal() and len(first) < 10):
            raise HTTPException(400, "first must be a whole number.")
        running = self._gate.activity
        waiting = self._approvals.waiting if self._approvals else None
        state = {
            "run": self._gate.record.name,
            "instance": self._instance,
            "tools": list(self._gate.tools),
            "supervised": self._approvals is not None,
            "operator": self._is_operator(request),
            "activity": running and _describe(running) | {"waiting": running is waiting},
            "latched": self._gate.latched,
            "closed": self._gate.stop_reason,
            "entries": self._feed.since(int(first)),
        }
        return JSONResponse(state, headers=HEADERS)

    async def _cameras(self, request: Request) -> Response:
        try:
            return JSONResponse(await to_thread.run_sync(self._live.picture), headers=HEADERS)
        except Exception as error:  # whatever ails the cameras, the rest of the page must go on
            log.debug("no live picture", exc_info=error)
            raise HTTPException(503, f"The cameras give no picture: {error}") from error

    async def _stop(self, request: Request) -> Response:
        client = OPERATOR if self._is_operator(request) else WATCHER
        return await _call(lambda: self._gate.latch(client))

    async def _release(self, release: _Release) -> Response:
        try:
            await to_thread.run_sync(self._gate.unlatch, release.stop, OPERATOR)
        except ArmbridgeError as error:
            raise HTTPException(409, f"Nothing was released: {error}.") from error
        return JSONResponse({"message": "The stop is released. The arm may move again."}, headers=HEADERS)

    async def _mark(self, click: _Click) -> Response:
        def observe_and_mark() -> Result:
            seen = self._gate.call("observe", {}, client=OPERATOR)  # a live picture is not evidence
            if seen.status != "ok":
                return seen
            return self._gate.call("mark_point", {"observation": seen.id, **click.model_dump()}, client=OPERATOR)

        return await _call(observe_and_mark)

    async def _act(self, action: _Action) -> Response:
        def act_and_hand_back() -> Result:
            result = self._gate.call(action.tool, action.arguments, client=OPERATOR)
            if result.code != "busy":  # else an earlier click is still running, and releasing would stop it
                self._gate.release(OPERATOR)
            return result

        return await _call(act_and_hand_back)

    async def _answer(self, answer: _Answer) -> Response:
        if self._approvals is None or not self._approvals.answer(answer.call, answer.approve):
            raise HTTPException(409, f"{answer.call} is not waiting for approval.")
        said = "approved" if answer.approve else "denied"
        return JSONResponse({"message": f"{answer.call} is {said}."}, headers=HEADERS)

    def _is_operator(self, request: Request) -> bool:
        return same_secret(request.headers.get("x-operator-key", ""), self._key)

    async def _from_operator(self, request: Request, model: type[_Body]) -> _Body:
        if not self._is_operator(request):
            raise HTTPException(403, "Only the operator can do this: open the link shown in the server's terminal.")
        try:
            return model.model_validate_json(await request.body())
        except ValidationError as error:
            problem = error.errors()[0]
            raise HTTPException(400, f"{'.'.join(map(str, problem['loc'])) or 'body'}: {problem['msg']}.") from error


async def _call(work: Callable[[], Result]) -> Response:
    # Not from the shared pool of threads, which requests for pictures could fill.
    result = await to_thread.run_sync(work, limiter=CapacityLimiter(1))
    return JSONResponse(result.model_dump(include=set(Result.model_fields)), headers=HEADERS)


def _describe(call: Call) -> dict[str, Any]:
    path = call.path
    fields = {name: getattr(call, name) for name in ("id", "tool", "client", "arguments", "phase")}
    return fields | {"path": None if path is None else path.round(4).tolist()}


async def _static_file(request: Request) -> Response:
    name, media_type = STATIC_FILES[request.scope["path"]]
    return Response((files("bridge.web") / "static" / name).read_bytes(), media_type=media_type, headers=HEADERS)


async def _explain(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return JSONResponse({"error": error.detail}, error.status_code, headers=HEADERS)
