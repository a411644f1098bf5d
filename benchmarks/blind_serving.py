"""What the benchmarks for a player with only a shell share: an MCP server in a process of its own.

The server leaves its address in the episode's folder as server.json, and at the end its verdict as verdict.json.
"""

import argparse
import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

PATIENCE = 180  # seconds that a server may take to start or to end


def parse_command(description, folder, works, add_options):
    """Each of `works` is a sub-command, and `add_options(work, command)` gives it the benchmark's own arguments."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--folder", type=lambda text: Path(text).absolute(), default=folder)
    commands = parser.add_subparsers(required=True)
    for work in works:
        command = commands.add_parser(work.__name__, help=work.__doc__)
        command.set_defaults(work=work)
        add_options(work, command)
        if work.__name__ == "report":
            command.add_argument("--publish", action="store_true", help="replace the file in benchmarks/results")
        if work.__name__ == "call":
            command.add_argument("tool")
            command.add_argument("arguments", nargs="?", default="{}", help="a JSON object")
    return parser.parse_args()


def write(path, data):
    """Whole or not at all, since another process waits for it."""
    (partial := path.with_suffix(".part")).write_text(json.dumps(data))
    partial.replace(path)


def wait_for(path, is_alive):
    deadline = time.monotonic() + PATIENCE
    while not path.exists():
        if time.monotonic() > deadline or not (is_alive() or path.exists()):
            sys.exit(f"The server did not write {path.name}. See {path.with_name('server.log')}.")
        time.sleep(0.2)
    return json.loads(path.read_text())


def launch(module, root, number, folder):
    """Start a benchmark's `serve` command for an episode, and print what is to be done."""
    folder.mkdir(parents=True)
    command = [sys.executable, "-m", module, "--folder", str(root), "serve", str(number)]
    with (folder / "server.log").open("w") as log:
        server = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)
    print(wait_for(folder / "server.json", lambda: server.poll() is None)["instruction"])


def host(cell, instruction, folder, lifetime):
    """Serve a cell on loopback until the process is told to end, or for at most `lifetime` seconds."""
    from bridge.mcp import transports
    from bridge.mcp.server import build_server
    from bridge.web.guard import listen

    for ending in (signal.SIGTERM, signal.SIGALRM):
        signal.signal(ending, signal.default_int_handler)
    signal.alarm(lifetime)
    with contextlib.suppress(KeyboardInterrupt), listen("127.0.0.1", 0) as listener:
        app = transports.http_app(build_server(cell), cell, "127.0.0.1", None)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        write(folder / "server.json", {"url": url, "pid": os.getpid(), "instruction": instruction})
        transports.serve_http(app, listener)


def host_task(task, seed, tier, folder, lifetime):
    """Serve one episode of a suite's task, which its own verifier then judges."""
    from bridge import Cell
    from bridge.evaluation.episode import Setting, open_stage
    from bridge.evaluation.results.episodes import read_result

    with open_stage(Setting(task, seed, "hidden", tier, task.budget), folder / "record") as stage:
        host(Cell(stage.gate), stage.instruction, folder, lifetime)
        stage.gate.close("exited")
    write(folder / "verdict.json", read_result(folder / "record").model_dump(mode="json"))
