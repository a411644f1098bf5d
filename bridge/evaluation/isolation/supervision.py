"""Watching over an agent's process until it finishes, exits, floods or runs out of time."""

import contextlib
import json
import math
import os
import selectors
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import yaml

from bridge.agent import Skill, StopReason
from bridge.evaluation.agents import Agent
from bridge.evaluation.isolation.launcher import AgentCannotLoad, Job, Launcher
from bridge.evaluation.isolation.server import Server
from bridge.evaluation.isolation.wire import INSTRUCTION_VARIABLE, SOCKET_VARIABLE
from bridge.gate.gate import Gate

KEPT_OUTPUT = 500_000  # bytes from the beginning, and as many from the end
MAX_OUTPUT = 100_000_000
GRACE = 2.0  # seconds in which to call finish once time is up, and to exit after finish
POLL = 0.1


@dataclass(frozen=True)
class Ending:
    reason: str
    detail: str
    output: bytes


def supervise(launcher: Launcher, job: Job, gate: Gate, card: dict[str, Any], judging: Callable[[], bool]) -> Ending:
    """Run the job as the gate's one client. The agent and all that it started are dead when this returns."""
    assert job.agent is not None
    _furnish(job.scratch.work, job.agent, card, job.scratch.socket)
    variables = {name: os.environ[name] for name in job.agent.variables if name in os.environ}
    variables |= {SOCKET_VARIABLE: str(job.scratch.socket), INSTRUCTION_VARIABLE: card["instruction"]}
    server = Server(gate, job.scratch.socket, card)
    with server.listener, contextlib.closing(_Output(job.scratch.output)) as output:
        launcher.start(job.model_copy(update={"variables": variables}))
        try:
            cut_short = _watch(launcher, server, output, gate, card["budget"]["wall_seconds"], judging)
        finally:
            status, problem = launcher.end()
        output.read()
    if problem:
        raise AgentCannotLoad(problem)
    if cut_short is not None:
        return Ending(*cut_short, output.kept)
    last_words = output.kept.strip().rpartition(b"\n")[2][-500:].decode(errors="replace")
    # Only the planner loop is believed: an outage does not count against an agent, so any would claim one.
    if job.agent.kind == "model" and server.said_on_leaving in get_args(StopReason):
        return Ending(server.said_on_leaving, last_words, output.kept)
    how = f"exit status {status}" if status >= 0 else f"signal {-status}"
    return Ending("crashed" if status else "exited", f"{how}: {last_words}".removesuffix(": "), output.kept)


def _watch(
    launcher: Launcher, server: Server, output: "_Output", gate: Gate, seconds: float, judging: Callable[[], bool]
) -> tuple[str, str] | None:
    """Why the agent must be ended, or None once it has ended itself."""
    deadline, leave_by = time.monotonic() + seconds + GRACE, math.inf
    with selectors.DefaultSelector() as events:
        events.register(server.listener, selectors.EVENT_READ, server.accept)
        events.register(output.descriptor, selectors.EVENT_READ, output.read)
        events.register(launcher.control, selectors.EVENT_READ, None)
        while True:
            for event, _ in events.select(POLL):
                if event.data is None:  # it may have died of being cut off for a flood
                    return _flood(server, output)
                event.data()
            now = time.monotonic()
            if gate.stop_reason is not None:
                leave_by = min(leave_by, now + GRACE)
            if now > leave_by:
                return None
            if (flood := _flood(server, output)) is not None:
                return flood
            if now > deadline and not judging():
                return "timeout", f"it was still running after {seconds:g} s"


def _flood(server: Server, output: "_Output") -> tuple[str, str] | None:
    if output.size > MAX_OUTPUT:
        return "flooded", f"it printed more than {MAX_OUTPUT // 10**6} MB"
    if server.flooded:
        return "flooded", "it sent far more messages than its budget has calls, or one that was too long"
    return None


class _Output:
    """The agent's stdout and stderr, through a named pipe. Only the beginning and the end are kept."""

    def __init__(self, pipe: Path) -> None:
        os.mkfifo(pipe)
        self.descriptor = os.open(pipe, os.O_RDWR | os.O_NONBLOCK)
        self.size = 0
        self._kept = bytearray()

    @property
    def kept(self) -> bytes:
        left_out = self.size - len(self._kept)
        gap = f"\n[{left_out:,} bytes left out]\n".encode() if left_out else b""
        return bytes(self._kept[:KEPT_OUTPUT] + gap + self._kept[KEPT_OUTPUT:])

    def read(self) -> None:
        with contextlib.suppress(BlockingIOError):
            data = os.read(self.descriptor, 2**20)
            self.size += len(data)
            self._kept += data
            del self._kept[KEPT_OUTPUT:-KEPT_OUTPUT]

    def close(self) -> None:
        os.close(self.descriptor)


def _furnish(folder: Path, agent: Agent, card: dict[str, Any], socket: Path) -> None:
    (folder / "instruction.txt").write_text(card["instruction"], encoding="utf-8")
    relay = {
        "command": sys.executable,
        "args": ["-P", "-m", "bridge.evaluation.isolation.mcp_relay"],
        "env": {SOCKET_VARIABLE: str(socket)},
    }
    (folder / "mcp.json").write_text(json.dumps({"mcpServers": {"armbridge": relay}}, indent=2))
    for skill in agent.skills or ():
        (folder / "skills").mkdir(exist_ok=True)
        (folder / "skills" / f"{skill.name}.md").write_text(skill_file(skill), encoding="utf-8")


def skill_file(skill: Skill) -> str:
    header = {"name": skill.name, "version": skill.version, "description": skill.description, "tools": [*skill.tools]}
    return f"---\n{yaml.safe_dump(header, sort_keys=False, allow_unicode=True)}---\n{skill.text}\n"
