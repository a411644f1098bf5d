"""The text of a Harbor task's files.

Three containers take part. The agent's has the workspace. The cell's serves the episode on a socket in a volume that
the two share, and keeps the record. The verifier's gets that record and the submitted files afterwards.
"""

import json
import shlex
import sys
from collections.abc import Sequence
from typing import Any

import yaml

from bridge.evaluation.episode import LONGEST_EPISODE
from bridge.evaluation.harbor.wheels import wheel_name
from bridge.evaluation.isolation.wire import SOCKET_VARIABLE
from bridge.evaluation.plan import Listing

WORKSPACE, CELL, SOCKET, VERDICTS = "/workspace", "/cell", "/run/armbridge/socket", "/logs/verifier"
STOP, STOPPED = "stop", "stopped"  # files in CELL
ROOT_VARIABLE = "ARMBRIDGE_ROOT"  # a folder that stands for / where the scripts run outside containers
LIBRARIES = "libegl1 libgl1 libgl1-mesa-dri"
JUDGING_SECONDS = 600.0  # beside the time for running the agent's calls again


def instruction(text: str, listing: Listing) -> str:
    calls = "" if listing.budget.calls is None else f" You have {listing.budget.calls} calls."
    seconds = "" if listing.budget.seconds is None else f" The cell may run for {listing.budget.seconds:g} s."
    return (
        f"{text}\n\nYour working folder is {WORKSPACE}. `armbridge call` prints the robot cell's tools with their "
        "arguments, and `armbridge call TOOL JSON` calls one and saves its images under images/. From Python, use "
        '`bridge.connect("episode")`. The MCP server `armbridge` has the same tools. End with `armbridge call finish`.'
        f"{calls}{seconds}\n"
    )


def task_toml(name: str, listing: Listing) -> str:
    seconds = listing.budget.wall_seconds or LONGEST_EPISODE
    submitted = "".join(f"{_toml(f'{WORKSPACE}/{each.name}')}, " for each in listing.artifacts)
    relay = [f"{SOCKET_VARIABLE}={SOCKET}", "python", "-P", "-m", "bridge.evaluation.isolation.mcp_relay"]
    tables: dict[str, dict[str, Any]] = {
        "[task]": {"name": f"armbridge/{name}"},
        "[metadata]": {"task": listing.name, "group": listing.group},
        "[agent]": {"timeout_sec": seconds},
        "[environment]": {"build_timeout_sec": 1800.0, "cpus": 2, "memory_mb": 4096, "workdir": WORKSPACE},
        "[[environment.mcp_servers]]": {"name": "armbridge", "transport": "stdio", "command": "env", "args": relay},
        "[verifier]": {"environment_mode": "separate", "timeout_sec": seconds + JUDGING_SECONDS},
        "[[verifier.collect]]": {"service": "cell", "command": "sh /tests/stop.sh", "timeout_sec": 120.0},
        "[verifier.environment]": {"network_mode": "no-network", "cpus": 2, "memory_mb": 4096},
    }
    lines = ['schema_version = "1.4"', f'artifacts = [{submitted}{{ source = "{CELL}", service = "cell" }}]']
    for table, fields in tables.items():
        lines += ["", table, *(f"{key} = {_toml(value)}" for key, value in fields.items())]
    return "\n".join([*lines, ""])


def _toml(value: object) -> str:
    """JSON's strings, numbers and arrays are TOML's too."""
    return json.dumps(value, ensure_ascii=False)


def compose() -> str:
    socket = [f"socket:{SOCKET.rpartition('/')[0]}"]
    cell = {
        "build": {"context": "../tests"},
        "command": ["sh", "-c", "sh /tests/cell.sh; sleep infinity"],
        "network_mode": "none",
        "volumes": [*socket],
        "healthcheck": {"test": ["CMD", "test", "-S", SOCKET], "interval": "2s", "retries": 150},
    }
    main = {"depends_on": {"cell": {"condition": "service_healthy"}}, "volumes": [*socket]}
    return yaml.safe_dump({"services": {"main": main, "cell": cell}, "volumes": {"socket": {}}}, sort_keys=False)


def dockerfile(extras: Sequence[str], *ending: str) -> str:
    lines = [
        f"FROM python:{sys.version_info.major}.{sys.version_info.minor}-slim-bookworm",
        f"RUN apt-get update && apt-get install -y --no-install-recommends {LIBRARIES} && rm -rf /var/lib/apt/lists/*",
        f"COPY {wheel_name()} constraints.txt /opt/armbridge/",
        f"RUN pip install --no-cache-dir -c /opt/armbridge/constraints.txt {_requirement('/opt/armbridge', extras)}",
    ]
    return "\n".join([*lines, *ending, ""])


def agents_dockerfile() -> str:
    return dockerfile(
        ["mcp"], f"ENV {SOCKET_VARIABLE}={SOCKET}", f"COPY workspace/ {WORKSPACE}/", f"WORKDIR {WORKSPACE}"
    )


def judges_dockerfile(extras: Sequence[str]) -> str:
    return dockerfile(extras, "COPY . /tests/")


def script(role: str, *before: str) -> str:
    """It runs one of the roles of `bridge.evaluation.harbor.roles`."""
    run = f'exec python -P -m bridge.evaluation.harbor.roles {shlex.quote(role)} "$here"'
    return "\n".join(["#!/bin/sh", "set -e", 'here=$(cd "$(dirname "$0")" && pwd)', *before, run, ""])


def solve_script(extras: Sequence[str]) -> str:
    """The agent's container lacks the suites, and with them the reference."""
    return script(
        "solve",
        "if ! python -P -c 'import bridge.suites' 2>/dev/null; then",
        f'    pip install --quiet --force-reinstall --no-deps "$here/{wheel_name()}"',
        "fi",
        *([f"pip install --quiet {_requirement('$here', extras)}"] if extras else []),
    )


def stop_script() -> str:
    cell = f'"${ROOT_VARIABLE}{CELL}'
    return f'#!/bin/sh\ntouch {cell}/{STOP}"\nuntil [ -e {cell}/{STOPPED}" ]; do sleep 0.2; done\n'


def _requirement(folder: str, extras: Sequence[str]) -> str:
    return f'"{folder}/{wheel_name()}[{",".join(extras)}]"'
