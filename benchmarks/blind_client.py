"""A player's commands to an episode's MCP server. A token is 3 characters of text, or 750 pixels of a picture.

Each command is a new process, and the SDK takes a second to import, so these post the protocol's messages themselves.
"""

import base64
import contextlib
import io
import json
import math
import os
import signal
import sys
import urllib.request

from benchmarks.blind_serving import wait_for, write

CHARACTERS_PER_TOKEN, PIXELS_PER_TOKEN = 3, 750
PROTOCOL = "2025-06-18"
LONGEST_CALL = 580  # seconds


class Session:
    def __init__(self, url):
        self.url, self.opener = url, urllib.request.build_opener(urllib.request.ProxyHandler({}))
        self.headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        player = {"name": "player", "version": "1"}
        self.greeting = self.request("initialize", protocolVersion=PROTOCOL, capabilities={}, clientInfo=player)
        self.headers["mcp-protocol-version"] = self.greeting["protocolVersion"]
        self.send({"method": "notifications/initialized"})

    def request(self, method, **params):
        events = self.send({"id": 1, "method": method, "params": params}).splitlines()
        reply = json.loads([line for line in events if line.startswith("data:")][-1].removeprefix("data:"))
        return reply["result"] if "result" in reply else sys.exit(reply["error"]["message"])

    def send(self, message, method="POST"):
        body = message and json.dumps({"jsonrpc": "2.0", **message}).encode()
        request = urllib.request.Request(self.url, body, self.headers, method=method)
        with self.opener.open(request, timeout=LONGEST_CALL) as response:
            if session := response.headers["mcp-session-id"]:
                self.headers["mcp-session-id"] = session
            return response.read().decode()

    def close(self):
        self.send(None, "DELETE")


def running(options):
    """The folder of the episode that is being served, and what its server wrote there."""
    for path in options.folder.glob("*/server.json"):
        if not path.with_name("verdict.json").exists():
            return path.parent, json.loads(path.read_text())
    return None, None


def connected(options):
    folder, server = running(options)
    if folder is None:
        sys.exit("No episode is running. Start one.")
    return folder, contextlib.closing(Session(server["url"]))


def end(options):
    """End the episode."""
    folder, server = running(options)
    if folder is None:
        return
    try:
        os.kill(server["pid"], signal.SIGTERM)
    except ProcessLookupError:
        write(folder / "verdict.json", {"name": "", "success": False, "reason": "the server died"})
    wait_for(folder / "verdict.json", lambda: True)


def tools(options):
    """Print the server's instructions and its tools."""
    with connected(options)[1] as session:
        print(session.greeting["instructions"], end="\n\n")
        for tool in session.request("tools/list")["tools"]:
            print(f"{tool['name']}: {tool['description']}\n  {json.dumps(tool['inputSchema'], separators=(',', ':'))}")


def call(options):
    """Call a tool. Print the result's text, and save its pictures."""
    from PIL import Image

    try:
        arguments = dict(json.loads(options.arguments).items())
    except (ValueError, AttributeError) as error:
        sys.exit(f"The arguments must be one JSON object: {error}")
    folder, connection = connected(options)
    with connection as session:
        blocks = session.request("tools/call", name=options.tool, arguments=arguments)["content"]
    number, tokens, pictures = len(calls_in(folder)) + 1, 0, 0
    for block in blocks:
        if block["type"] == "image":
            encoded, pictures = base64.b64decode(block["data"]), pictures + 1
            picture = Image.open(io.BytesIO(encoded))
            picture.save(path := folder / f"{number}-{pictures}.png", compress_level=1)  # not every viewer opens JPEG
            tokens += math.ceil(picture.width * picture.height / PIXELS_PER_TOKEN)
            print(f"  picture: {path}")
        else:
            tokens += math.ceil(len(block["text"]) / CHARACTERS_PER_TOKEN)
            print(block["text"])
    row = {"tool": options.tool, "arguments": arguments, "text": blocks[0]["text"]}
    with (folder / "calls.jsonl").open("a") as log:
        print(json.dumps({**row, "tokens": tokens, "pictures": pictures}), file=log)


def calls_in(folder):
    log = folder / "calls.jsonl"
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


def cost(folder):
    """An episode's calls, refused ones and `finish` included, and the tokens of their results."""
    calls = calls_in(folder)
    return {"calls": len(calls), "tokens": sum(each["tokens"] for each in calls)}


def episode_folder(root, number):
    """For benchmarks whose episodes run side by side."""
    return root / str(number) / "episode"


def run_on_episode(options):
    """Run a command. One of a player's goes to the server of the episode that it names."""
    if options.work in COMMANDS:
        options.folder = episode_folder(options.folder, options.episode).parent
    options.work(options)


COMMANDS = (tools, call, end)
