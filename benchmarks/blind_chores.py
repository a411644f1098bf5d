"""Ten chores for a language model that has only a shell, over MCP with `field` sensors. The simulator's truth judges.

Each chore can be tried once in a folder. A token of tool output is 3 characters of text, or 750 pixels of a picture.
"""

import base64
import io
import json
import math
import os
import signal
import statistics
import sys

from benchmarks.blind_serving import host, launch, parse_command, run_command, wait_for, write

COUNT = 10
CHARACTERS_PER_TOKEN, PIXELS_PER_TOKEN = 3, 750
LIFETIME = 1800  # seconds that a server lasts


def serve(options):
    """In a process of its own. It leaves its address in the chore's folder, and at the end its verdict."""
    import bridge
    from benchmarks.blind_scenes import CHORES
    from benchmarks.shared import REPORTING_SEED
    from bridge.sim_backend import Scene, SimBackend
    from bridge.sim_backend.scenes.mjcf import document

    folder, make = options.folder / str(options.chore), CHORES[options.chore - 1]
    chore = make()
    scene = Scene(make.__name__, document(chore.bodies), judge=chore.judge)
    backend = SimBackend(scene, REPORTING_SEED + options.chore, "field", chore.on_step)
    with bridge.connect(backend, record=folder / "record", quiet=True) as cell:
        host(cell, chore.instruction, folder, LIFETIME)
    write(folder / "verdict.json", {"name": make.__name__, **backend.verdict()})


def running(options):
    """The folder of the chore that is being served, and what its server wrote there."""
    for path in options.folder.glob("*/server.json"):
        if not path.with_name("verdict.json").exists():
            return path.parent, json.loads(path.read_text())
    return None, None


def connected(options):
    from mcp import Client

    folder, server = running(options)
    if folder is None:
        sys.exit("No chore is running. Start one.")
    return folder, Client(server["url"])


def start(options):
    """End the chore that is running, start another, and print what is to be done."""
    folder = options.folder / str(options.chore)
    if folder.exists():
        sys.exit(f"Chore {options.chore} has been tried already.")
    end(options)
    launch(__spec__.name, options.folder, options.chore, folder)


def end(options):
    """End the chore that is running."""
    folder, server = running(options)
    if folder is None:
        return
    try:
        os.kill(server["pid"], signal.SIGTERM)
    except ProcessLookupError:
        write(folder / "verdict.json", {"name": "", "success": False, "reason": "the server died"})
    wait_for(folder / "verdict.json", lambda: True)


async def tools(options):
    """Print the server's instructions and its tools."""
    async with connected(options)[1] as client:
        print(client.instructions, end="\n\n")
        for tool in (await client.list_tools()).tools:
            print(f"{tool.name}: {tool.description}\n  {json.dumps(tool.input_schema, separators=(',', ':'))}")


async def call(options):
    """Call a tool. Print the result's text, and save its pictures."""
    from PIL import Image

    try:
        arguments = dict(json.loads(options.arguments).items())
    except (ValueError, AttributeError) as error:
        sys.exit(f"The arguments must be one JSON object: {error}")
    folder, client = connected(options)
    async with client:
        reply = await client.call_tool(options.tool, arguments)
    number, tokens, pictures = len(calls_in(folder)) + 1, 0, 0
    for block in reply.content:
        if block.type == "image":
            picture, pictures = Image.open(io.BytesIO(base64.b64decode(block.data))), pictures + 1
            picture.save(path := folder / f"{number}-{pictures}.png")
            tokens += math.ceil(picture.width * picture.height / PIXELS_PER_TOKEN)
            print(f"  picture: {path}")
        else:
            tokens += math.ceil(len(block.text) / CHARACTERS_PER_TOKEN)
            print(block.text)
    row = {"tool": options.tool, "arguments": arguments, "text": reply.content[0].text}
    with (folder / "calls.jsonl").open("a") as log:
        print(json.dumps({**row, "tokens": tokens, "pictures": pictures}), file=log)


def calls_in(folder):
    log = folder / "calls.jsonl"
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


def report(options):
    """Print each ended chore's verdict, calls and tokens. Refused calls and `finish` count."""
    rows = []
    for number in range(1, COUNT + 1):
        if (path := options.folder / str(number) / "verdict.json").exists():
            verdict, calls = json.loads(path.read_text()), calls_in(path.parent)
            tokens, pictures = (sum(each[key] for each in calls) for key in ("tokens", "pictures"))
            rows.append((verdict["success"], len(calls), tokens))
            print(f"{number} {verdict['name']}: {verdict['reason']}; {len(calls)} calls, ", end="")
            print(f"{pictures} pictures, {tokens:,} tokens: {' '.join(each['tool'] for each in calls)}")
    if not rows:
        sys.exit(f"No chore has ended in {options.folder}.")
    done, calls, tokens = zip(*rows, strict=True)
    print(f"{sum(done)} of {len(rows)} done; median {statistics.median(calls)} calls, ", end="")
    print(f"{statistics.median(tokens):,.0f} tokens")


def add_options(work, command):
    if work in (start, serve):
        command.add_argument("chore", type=int, choices=range(1, COUNT + 1))


def main():
    run_command(parse_command(__doc__, "runs/blind", (start, tools, call, end, report, serve), add_options))


if __name__ == "__main__":
    main()
