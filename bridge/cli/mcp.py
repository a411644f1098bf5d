import contextlib
import math
import os
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, TextIO

import typer

from bridge.cli import options as shared
from bridge.cli.cell_options import CellOptions
from bridge.cli.page_options import PageOptions
from bridge.cli.review_options import ReviewOptions
from bridge.errors import ArmbridgeError, import_extra


@shared.with_groups
def mcp(
    *,
    http: Annotated[bool, typer.Option("--http", help="Serve streamable HTTP at /mcp, in place of stdio.")] = False,
    host: Annotated[str, typer.Option(help="With --http. Beyond loopback it needs a token.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="With --http; 0 takes a free one.")] = 8766,
    profile: shared.ProfileOption = "full",
    presentation: Annotated[str, typer.Option(help=shared.PRESENTATION)] = "lean",
    deadline: Annotated[
        float, typer.Option(min=0, max=1e6, help="Stop a call that has moved for this many seconds; 0 for no limit.")
    ] = 60,
    skills: shared.SkillsOption = None,
    memory: shared.MemoryOption = None,
    cell: CellOptions,
    web: PageOptions,
    review: ReviewOptions,
) -> None:
    """Offer the cell's tools to an agent over the Model Context Protocol."""
    import_extra("mcp", "mcp")
    from bridge.agent import load_skills
    from bridge.agent.offers import check_profile
    from bridge.agent.presenter import check_presentation
    from bridge.mcp import transports
    from bridge.mcp.server import build_server
    from bridge.web.guard import check_exposure, listen

    check_profile(profile, cell.tier)
    check_presentation(presentation)
    if math.isnan(deadline):
        raise ArmbridgeError("--deadline must be a number of seconds")
    library = load_skills(*skills or ())
    lasting, reviewer = cell.memory(memory), review.model()
    server_for = partial(
        build_server, profile=profile, skills=library, presentation=presentation, deadline=deadline, memory=lasting
    )
    if cell.record is None and not cell.ros:
        cell = replace(cell, record=_writable_record_folder())
    approves = web.supervised or (web.web and reviewer is not None)
    terminal = _own_terminal() if approves and not http else None
    run = cell.open(
        "mcp", web.page(reviewer is not None), terminal, reviewer, metadata={"front_end": "mcp", "profile": profile}
    )
    with contextlib.suppress(KeyboardInterrupt):
        if http:
            check_exposure(host, web.token)
            with listen(host, port) as listener, run as opened:
                app = transports.http_app(server_for(opened), opened, host, web.token)
                address = f"[{host}]" if ":" in host else host
                typer.echo(f"Serving MCP at http://{address}:{listener.getsockname()[1]}/mcp", err=True)
                transports.serve_http(app, listener)
        else:
            wire = transports.claim_stdout()
            with run as opened:
                transports.serve_stdio(server_for(opened), wire)
                opened.close("disconnected")


def _writable_record_folder() -> Path:
    """Desktop hosts start a server wherever they like, often in /."""
    state = Path(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state"))  # noqa: PTH111
    problems = []
    for runs in (Path("runs"), state / "armbridge" / "runs"):
        try:
            runs.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=runs):
                return shared.record_folder(None, "mcp", runs)
        except OSError as error:
            problems.append(f"{runs} ({error.strerror})")
    raise ArmbridgeError(f"the record cannot be written in {' or '.join(problems)}. Name a folder with --record")


def _own_terminal() -> TextIO:
    """Over stdio the agent's host reads stderr, and whoever has the operator's link can approve motions."""
    try:
        return Path("/dev/tty").open("w")
    except OSError as error:
        raise ArmbridgeError(
            "--supervised needs a terminal for the operator's link, and so does --web with --reviewer: run "
            "`armbridge mcp --http --supervised` in one"
        ) from error
