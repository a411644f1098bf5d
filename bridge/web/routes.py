"""The page's files and its JSON interface."""

import logging
import math
import secrets
import threading
import time
from collections.abc import Awaitable, Callable
from importlib.resources import files
from pathlib import Path
from typing import Any

from anyio import CapacityLimiter, to_thread
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from bridge.contract import Result
from bridge.core.call import Call
from bridge.errors import ArmbridgeError
from bridge.gate.gate import Gate
from bridge.web import tether
from bridge.web.approvals import Approvals
from bridge.web.bodies import API, Action, Answer, Body, Click, Jog, Release, Steer
from bridge.web.guard import same_secret
from bridge.web.joystick import TOOL, Joystick
from bridge.web.live import Feed, LiveCameras
from bridge.web.offers import NOT_OFFERED, offers
from bridge.web.past_runs import PastRuns
from bridge.web.scene import scene_of
from bridge.web.telemetry import Telemetry

log = logging.getLogger(__name__)

OPERATOR, WATCHER = "operator", "watcher"  # client names in the record: with the key, and without
JOG_SPEED = 0.25  # of the cell's limit
MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
STATIC_FILES = {
    "/" if file.name == "index.html" else f"/{file.name}": file for file in (files("bridge.web") / "static").iterdir()
}
WITHOUT_TOKEN = (*STATIC_FILES, "/report")  # a report's link has a ticket instead
HEADERS = {
    # No other site may frame the page and lure a click on Approve.
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
# A report is made from a record that anyone may have written, so it does not get the page's origin.
REPORT_HEADERS = HEADERS | {"Content-Security-Policy": "sandbox allow-scripts; frame-ancestors 'none'"}
WRITING = '<!doctype html><meta http-equiv="refresh" content="1"><link rel="icon" href="data:,">Writing the report.'


class Routes:
    def __init__(self, gate: Gate, key: str, approvals: Approvals | None, runs: Path) -> None:
        self._gate, self._key, self._approvals = gate, key, approvals
        self._live, self._feed = LiveCameras(gate), Feed(gate)
        self._tether, self._telemetry, self._past = tether.Tether(gate), Telemetry(gate), PastRuns(runs, key)
        self._joystick, self._steering_page = Joystick(), ""
        gate.reserve(self._joystick.tool, OPERATOR)
        self._instance = secrets.token_hex(8)
        self._leaving = False
        routes = [
            *(Route(path, _static_file) for path in STATIC_FILES),
            *(Route(f"/api/{name}", self._endpoint(name, body), methods=[verb]) for name, (verb, body) in API.items()),
            Route("/report", self._report),
        ]
        self.app = Starlette(routes=routes, exception_handlers={HTTPException: _explain})

    def leave(self) -> None:
        """The page is going away, and its stop button with it: end the motion that it started or approved."""
        self._leaving = True
        self._gate.release(OPERATOR)
        self._tether.close()
        self._telemetry.close()
        self._past.close()

    def _endpoint(self, name: str, body: type[Body] | None) -> Callable[[Request], Awaitable[Response]]:
        handle = getattr(self, f"_{name}")

        async def for_operator(request: Request) -> Response:
            assert body is not None
            return await handle(await self._from_operator(request, body), _page_of(request))

        return handle if body is None else for_operator

    async def _state(self, request: Request) -> Response:
        first = request.query_params.get("first", "0")
        if not (first.isdecimal() and len(first) < 10):
            raise HTTPException(400, "first must be a whole number.")
        since = _number(request.query_params.get("since", "inf"), "since")
        if page := _page_of(request):
            self._tether.hear(page)
        running = self._gate.activity
        waiting = self._approvals.waiting if self._approvals else None
        state = {
            "run": self._gate.record.name,
            "instance": self._instance,
            "clock": time.monotonic(),
            "patience": tether.PATIENCE,
            "tools": list(self._gate.tools),
            "supervised": self._approvals is not None and self._approvals.every_motion,
            "reviewed": self._approvals is not None and not self._approvals.every_motion,
            "operator": self._is_operator(request),
            "activity": running and _describe(running) | {"waiting": running is waiting},
            "latched": self._gate.latched,
            "closed": self._gate.stop_reason,
            "leaving": self._leaving,
            "entries": self._feed.since(int(first)),
            **self._telemetry.since(since),
        }
        return JSONResponse(state, headers=HEADERS)

    async def _cameras(self, request: Request) -> Response:
        return await _view(self._live.picture, "The cameras give no picture")

    async def _scene(self, request: Request) -> Response:
        return await _view(lambda: scene_of(self._gate, request.query_params.get("cloud")), "There is no 3D view")

    async def _tools(self, request: Request) -> Response:
        return await _view(lambda: offers(self._gate), "The tools cannot be described")

    async def _runs(self, request: Request) -> Response:
        self._require_operator(request)
        running = None if self._gate.stop_reason else self._gate.record
        return await _view(lambda: {"runs": self._past.listing(running)}, "Past runs cannot be listed")

    async def _report(self, request: Request) -> Response:
        name = request.query_params.get("run", "")
        if not same_secret(request.query_params.get("ticket", ""), self._past.ticket(name)):
            raise HTTPException(403, "Open a report from the list of past runs on the operator's page.")
        try:
            report = await to_thread.run_sync(self._past.report, name)
        except ArmbridgeError as error:
            raise HTTPException(409, f"No report can be written. {error}") from error
        # Answered at once, since a request left open would use up a connection that Stop may need.
        return Response(report or WRITING, 200 if report else 202, REPORT_HEADERS if report else HEADERS, "text/html")

    async def _stop(self, request: Request) -> Response:
        client = OPERATOR if self._is_operator(request) else WATCHER
        return await _call(lambda: self._gate.latch(client))

    async def _leave(self, request: Request) -> Response:
        self._tether.forget(_page_of(request))
        return JSONResponse({}, headers=HEADERS)

    async def _release(self, release: Release, page: str) -> Response:
        try:
            await to_thread.run_sync(self._gate.unlatch, release.stop, OPERATOR)
        except ArmbridgeError as error:
            raise HTTPException(409, f"Nothing was released: {error}.") from error
        return JSONResponse({"message": "The stop is released. The arm may move again."}, headers=HEADERS)

    async def _mark(self, click: Click, page: str) -> Response:
        def observe_and_mark() -> Result:
            seen = self._gate.call("observe", {}, client=OPERATOR)  # a live picture is not evidence
            if seen.status != "ok":
                return seen
            return self._gate.call("mark_point", {"observation": seen.id, **click.model_dump()}, client=OPERATOR)

        return await _call(observe_and_mark)

    async def _act(self, action: Action, page: str) -> Response:
        if action.tool in NOT_OFFERED:
            raise HTTPException(400, f"tool: {action.tool} cannot be called in this way.")
        if action.tool == TOOL and self._gate.activity is None:
            self._joystick.begin()
            self._steering_page = page
        return await _call(lambda: self._drive(action.tool, action.arguments, page))

    async def _steer(self, steer: Steer, page: str) -> Response:
        running = self._gate.activity
        if running is None or running.tool != TOOL or page != self._steering_page:
            raise HTTPException(409, f"This page is not driving by hand: call {TOOL} first.")
        self._joystick.steer(steer)
        return JSONResponse({}, headers=HEADERS)

    async def _jog(self, jog: Jog, page: str) -> Response:
        def turn_joint() -> Result:
            try:
                joints = list(self._gate.robot_state().joints)
            except ArmbridgeError as error:
                raise HTTPException(503, f"Nothing was done: {error}") from error
            if jog.joint >= len(joints):
                raise HTTPException(400, f"joint: the arm has joints 0 to {len(joints) - 1}.")
            joints[jog.joint] += jog.angle
            return self._drive("move_joints", {"joints": joints, "speed": JOG_SPEED}, page)

        return await _call(turn_joint)

    def _drive(self, tool: str, arguments: dict[str, Any], page: str) -> Result:
        cancel, done = threading.Event(), threading.Event()
        if page:
            self._tether.tie(tether.Tie(page, cancel, lambda: not done.is_set()))
        try:
            result = self._gate.call(tool, arguments, client=OPERATOR, cancel=cancel)
        finally:
            done.set()
        if result.code != "busy":  # else an earlier click is still running, and releasing would stop it
            self._gate.release(OPERATOR)
        return result

    async def _answer(self, answer: Answer, page: str) -> Response:
        call = self._approvals.waiting if self._approvals else None
        if self._approvals is None or call is None or not self._approvals.answer(answer.call, answer.approve):
            raise HTTPException(409, f"{answer.call} is not waiting for approval.")
        if page and answer.approve:
            self._tether.tie(tether.Tie(page, call.stop, lambda: self._gate.activity is call))
        said = "approved" if answer.approve else "denied"
        return JSONResponse({"message": f"{answer.call} is {said}."}, headers=HEADERS)

    def _is_operator(self, request: Request) -> bool:
        return same_secret(request.headers.get("x-operator-key", ""), self._key)

    def _require_operator(self, request: Request) -> None:
        if not self._is_operator(request):
            raise HTTPException(403, "Only the operator can do this: open the link shown in the server's terminal.")

    async def _from_operator(self, request: Request, model: type[Body]) -> Body:
        self._require_operator(request)
        if self._leaving:
            raise HTTPException(409, "Nothing was done: the server is closing this page.")
        # A click that sat in a stalled link must not move the arm when the link comes back.
        age = time.monotonic() - _number(request.headers.get("x-page-clock", "inf"), "X-Page-Clock")
        if age > tether.SILENCE:
            raise HTTPException(409, f"Nothing was done: that click was made on news {age:.1f} s old. Try again.")
        try:
            return model.model_validate_json(await request.body())
        except ValidationError as error:
            problem = error.errors()[0]
            raise HTTPException(400, f"{'.'.join(map(str, problem['loc'])) or 'body'}: {problem['msg']}.") from error


def _page_of(request: Request) -> str:
    """Empty for a program, which is not expected to keep polling."""
    return request.headers.get("x-page", "")[:64]


def _number(text: str, name: str) -> float:
    try:
        if not math.isnan(number := float(text)):
            return number
    except ValueError:
        pass
    raise HTTPException(400, f"{name} must be a number.")


async def _call(work: Callable[[], Result]) -> Response:
    # Not from the shared pool of threads, which requests for pictures could fill.
    result = await to_thread.run_sync(work, limiter=CapacityLimiter(1))
    return JSONResponse(result.model_dump(mode="json", include=set(Result.model_fields)), headers=HEADERS)


async def _view(make: Callable[[], dict[str, Any]], if_not: str) -> Response:
    try:
        return await to_thread.run_sync(lambda: JSONResponse(make(), headers=HEADERS))
    except Exception as error:  # whatever ails one view, the rest of the page must go on
        log.debug(if_not, exc_info=error)
        raise HTTPException(503, f"{if_not}: {error}") from error


def _describe(call: Call) -> dict[str, Any]:
    path = call.path
    fields = {name: getattr(call, name) for name in ("id", "tool", "client", "arguments", "phase")}
    return fields | {"path": None if path is None else path.round(4).tolist()}


async def _static_file(request: Request) -> Response:
    file = STATIC_FILES[request.scope["path"]]
    return Response(file.read_bytes(), media_type=MEDIA_TYPES.get(file.name.rpartition(".")[2]), headers=HEADERS)


async def _explain(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return JSONResponse({"error": error.detail}, error.status_code, headers=HEADERS)
