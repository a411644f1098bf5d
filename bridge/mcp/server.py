"""An MCP server in front of a cell: its tools as tools, and skills as resources."""

import contextlib
import itertools
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from bridge import __version__
from bridge.agent.guidance import RETRYING, guidance
from bridge.agent.lasting import LastingMemory
from bridge.agent.memory_tool import MEMORY, SPEC, MemoryTool
from bridge.agent.offers import Offer, in_profile
from bridge.agent.presentation import as_text, encode, summarise
from bridge.agent.presenter import Presenter, Shown, View
from bridge.agent.skills import Skill, usable
from bridge.client import Cell
from bridge.contract import Result, ToolSpec
from bridge.errors import CannotDo, RecordError
from bridge.gate.arguments import recordable
from bridge.gate.gate import Gate
from bridge.mcp.calls import HostCall, on_own_thread

Context = ServerRequestContext[Any, Any]

CLIENT_GONE = "armbridge.client_gone"  # the key of an anyio.Event in an HTTP request's scope
SESSION_HEADER = "mcp-session-id"
SKILL_URI = "skill://armbridge/"
PROGRESS_EVERY = 1.0  # seconds
MAX_WAITING = 64  # calls; `stop` is let in beyond it
# These show their model only the first block of a result that is marked as an error.
HOSTS_THAT_CUT_ERRORS = ("claude-code",)


def build_server(
    cell: Cell,
    profile: str = "full",
    skills: Mapping[str, Skill] | None = None,
    *,
    presentation: str = "lean",
    deadline: float | None = None,
    memory: LastingMemory | None = None,
) -> Server[Any]:
    """`deadline`: the seconds on the wall for which one call may move the arm."""
    tools = in_profile(cell.tools, profile)
    presenter = Presenter(cell.config, tools, presentation)
    lasting = None if memory is None else MemoryTool(memory, cell)
    handlers = _Handlers(cell, tools, usable(skills or {}, tools), presenter, deadline, lasting)
    return Server(
        "armbridge",
        version=__version__,
        instructions=f"{guidance(cell.config, tools)}\n{RETRYING}",
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_list_resources=handlers.list_resources,
        on_read_resource=handlers.read_resource,
    )


def session_client(session: str) -> str:
    """A session's name in the record. The whole id would let a reader take the session over."""
    return f"mcp-{session[:8]}"


def describe_tool(spec: ToolSpec, offered: Offer) -> types.Tool:
    return types.Tool(
        name=spec.name,
        description=offered.description,
        input_schema=offered.parameters,
        annotations=types.ToolAnnotations(
            read_only_hint=spec.effect in ("reads", "plans"),
            # Hosts ask their user before a destructive call, and stop must not wait for that.
            destructive_hint=spec.effect == "acts" and spec.name != "stop",
            idempotent_hint=spec.effect in ("reads", "plans") or spec.name == "stop",
            open_world_hint=False,
        ),
        _meta={"armbridge/effect": spec.effect, "armbridge/tier": spec.tier},
    )


def as_content(shown: Shown, cuts_errors: bool = False) -> types.CallToolResult:
    """JSON first, then each image after its caption.

    There is no structured content: given any, several hosts show their model only that, and drop the images.
    """
    summary, pictures = shown.summary, shown.own + shown.cameras
    is_error = summary["status"] != "ok" and not (pictures and cuts_errors)
    if is_error and pictures:
        summary = {**summary, "pictures": f"If none follows, call observe with of={summary['id']}."}
    content: list[types.ContentBlock] = [types.TextContent(type="text", text=as_text(summary))]
    for picture, (kind, data) in zip(pictures, encode(pictures), strict=True):
        content.append(types.TextContent(type="text", text=picture.caption))
        content.append(types.ImageContent(type="image", mime_type=kind, data=data))
    return types.CallToolResult(content=content, is_error=is_error)


class _Handlers:
    def __init__(
        self,
        cell: Cell,
        tools: Mapping[str, ToolSpec],
        skills: Mapping[str, Skill],
        presenter: Presenter,
        deadline: float | None,
        lasting: MemoryTool | None,
    ) -> None:
        self._transport = cell.transport
        self._tools, self._presenter, self._deadline = tools, presenter, deadline
        self._listing = [describe_tool(spec, presenter.offer(name)) for name, spec in tools.items()]
        self._lasting = lasting
        if lasting is not None:
            self._listing.append(describe_tool(SPEC, lasting.offer))
        self._withheld = set(cell.tools) - set(tools) - {"stop"}
        self._skills = {SKILL_URI + name: skill for name, skill in skills.items()}
        self._quick_calls = anyio.Lock()
        self._waiting: dict[HostCall, bool] = {}  # and whether each acts

    async def list_tools(self, context: Context, parameters: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=self._listing)

    async def call_tool(self, context: Context, parameters: types.CallToolRequestParams) -> types.CallToolResult:
        name, client = parameters.name, _client_of(context)
        if name == MEMORY and self._lasting is not None:
            async with self._quick_calls:
                result = await on_own_thread(partial(self._lasting.call, parameters.arguments or {}))
            return as_content(Shown(summarise(result), [], []))
        try:
            if name in self._withheld:
                raise CannotDo("forbidden", f"{name} is not offered by this server. Use {', '.join(self._tools)}.")
            if name != "stop" and len(self._waiting) >= MAX_WAITING:
                raise CannotDo("busy", f"{MAX_WAITING} calls are waiting already. Wait for their results, or stop.")
            arguments, view = self._presenter.read(name, parameters.arguments or {})
            if view.of is not None:
                cameras = arguments.get("cameras")
                return await on_own_thread(lambda: as_content(self._presenter.show_again(view, cameras)))
        except CannotDo as refusal:
            return await on_own_thread(partial(self._refuse, name, client, refusal))
        return await self._pass_on(context, name, arguments, view)

    async def _pass_on(
        self, context: Context, name: str, arguments: dict[str, Any], view: View
    ) -> types.CallToolResult:
        acts = name != "stop" and name in self._tools and self._tools[name].effect == "acts"
        call = HostCall(self._transport, name, arguments, _client_of(context), acts)
        cuts_errors = _host_of(context) in HOSTS_THAT_CUT_ERRORS
        if name == "stop" and isinstance(self._transport, Gate):
            for earlier in [each for each, acting in self._waiting.items() if acting]:
                earlier.abort()  # its thread may not have reached the gate yet
        self._waiting[call] = acts
        try:
            # Hosts send read-only calls side by side. They take turns here, where the gate would answer busy.
            async with (
                contextlib.nullcontext() if acts or name == "stop" else self._quick_calls,
                anyio.create_task_group() as helpers,
            ):
                helpers.start_soon(self._report_progress, context)
                if name != "stop":
                    helpers.start_soon(_after_disconnect, context, call.abort)
                if acts and self._deadline:
                    helpers.start_soon(call.abort_after, self._deadline)
                answer = await on_own_thread(lambda: as_content(self._presenter.show(call.run(), view), cuts_errors))
                helpers.cancel_scope.cancel()
        finally:
            del self._waiting[call]
            if name != "stop":
                call.abort()
        return answer

    async def list_resources(self, context: Context, parameters: object) -> types.ListResourcesResult:
        resources = [
            types.Resource(uri=uri, name=skill.name, description=skill.description, mime_type="text/markdown")
            for uri, skill in self._skills.items()
        ]
        return types.ListResourcesResult(resources=resources)

    async def read_resource(
        self, context: Context, parameters: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        if (skill := self._skills.get(str(parameters.uri))) is None:
            raise MCPError(types.INVALID_PARAMS, f"No such resource. The choices are {', '.join(self._skills)}.")
        text = types.TextResourceContents(uri=parameters.uri, mime_type="text/markdown", text=skill.text)
        return types.ReadResourceResult(contents=[text])

    def _refuse(self, name: str, client: str, why: CannotDo) -> types.CallToolResult:
        if isinstance(self._transport, Gate):
            with contextlib.suppress(RecordError):
                self._transport.annotate("host", {"tool": recordable(name), "client": client, "message": str(why)})
        return as_content(Shown(summarise(Result(status="refused", code=why.code, message=str(why))), [], []))

    async def _report_progress(self, context: Context) -> None:
        """Keeps a host from giving up on a long motion, or on one that waits for the operator."""
        for count in itertools.count(1):
            await anyio.sleep(PROGRESS_EVERY)
            running = getattr(self._transport, "activity", None)
            await context.session.report_progress(count, message=running.phase if running else None)


async def _after_disconnect(context: Context, abort: Callable[[], None]) -> None:
    """Before MCP's revision of 2026, a lost connection did not cancel its request. For an arm it must."""
    if context.request is not None and (gone := context.request.scope.get(CLIENT_GONE)) is not None:
        await gone.wait()
        abort()


def _client_of(context: Context) -> str:
    request = context.request
    if request is not None and (session := request.headers.get(SESSION_HEADER)):
        return session_client(session)
    name = f"mcp:{host}" if (host := _host_of(context)) is not None else "mcp"
    return f"{name}@{request.client.host}" if request is not None and request.client else name


def _host_of(context: Context) -> str | None:
    said = context.session.client_params
    return said.client_info.name[:60] if said else None
