"""An OpenAI-compatible endpoint on loopback, answered by players that have only a shell and an image viewer.

    python benchmarks/learning_relay.py FOLDER serve 8790      # for --agent openai:player --base-url http://127.0.0.1:8790/v1
    python benchmarks/learning_relay.py FOLDER status
    python benchmarks/learning_relay.py FOLDER claim           # a player takes one conversation, and sees its request
    python benchmarks/learning_relay.py FOLDER reply ID TOOL '{"argument": 1}' "A sentence of thought."

A conversation is one episode, or one request to a writer. Episodes that run at once must differ in their instructions.
It imports nothing of Armbridge, so that a player's commands start at once.
"""

import argparse
import base64
import json
import re
import secrets
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

LAST_CALLS = ("finish", "write_skill")
PATIENCE, AFTER_LAST_CALL = 100.0, 5.0  # seconds that a player's command waits for the next request


def put(path: Path, text: str) -> None:
    """Whole or not at all, since another process waits for it."""
    path.with_suffix(".part").write_text(text, encoding="utf-8")
    path.with_suffix(".part").replace(path)


def appears(path: Path, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not path.exists() and time.monotonic() < deadline:
        time.sleep(0.5)
    return path.exists()


def parts_of(request: dict[str, Any]) -> list[dict[str, Any]]:
    content = request["messages"][-1]["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def written_out(request: dict[str, Any], folder: Path, turn: int) -> str:
    """The pictures become files. The system text and the tools never change, so only the first turn has them."""
    tools = "\n".join(json.dumps(tool["function"], separators=(",", ":")) for tool in request["tools"])
    lines = [f"SYSTEM\n{request['messages'][0]['content']}\n\nTOOLS\n{tools}\n"] if turn == 1 else []
    lines.append(f"REQUEST {turn}")
    for number, part in enumerate(parts_of(request)):
        if part["type"] == "text":
            lines.append(part["text"])
            continue
        kind, _, data = part["image_url"]["url"].removeprefix("data:image/").partition(";base64,")
        (picture := folder / f"picture-{turn}-{number}.{kind}").write_bytes(base64.b64decode(data))
        lines.append(f"(picture: {picture})")
    return "\n".join(lines)


def serve(root: Path, port: str) -> None:
    """Every request stands alone, so its task tells which conversation it belongs to."""
    by_task: dict[str, Path] = {}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            text = parts_of(request)[-1]["text"]
            task = "".join(re.findall(r"^# Task\n(.*)", text, re.MULTILINE))
            if "\n# Latest steps\n" not in text or task not in by_task:
                by_task[task] = root / secrets.token_hex(4)
                by_task[task].mkdir(parents=True)
            folder = by_task[task]
            turn = len([*folder.glob("request-*.txt")]) + 1
            put(folder / f"request-{turn}.txt", written_out(request, folder, turn))
            appears(answer := folder / f"reply-{turn}.json", float("inf"))
            said = json.loads(answer.read_text(encoding="utf-8"))
            call = {"id": "call", "type": "function", "function": {key: said[key] for key in ("name", "arguments")}}
            message = {"role": "assistant", "content": said["thought"], "tool_calls": [call]}
            body = json.dumps({"choices": [{"index": 0, "finish_reason": "tool_calls", "message": message}]}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(body)

    ThreadingHTTPServer(("127.0.0.1", int(port)), Handler).serve_forever()


def conversations(root: Path) -> list[Path]:
    return [first.parent for first in sorted(root.glob("*/request-1.txt"), key=lambda path: path.stat().st_mtime)]


def open_turn(folder: Path) -> int:
    return len([*folder.glob("reply-*.json")]) + 1


def status(root: Path) -> None:
    waiting = [each for each in conversations(root) if not (each / "claimed").exists()]
    unanswered = [each.name for each in conversations(root) if (each / f"request-{open_turn(each)}.txt").exists()]
    playing = [name for name in unanswered if root / name not in waiting]
    print(f"{len(waiting)} waiting for a player; {len(conversations(root))} so far; a reply is due in {playing}")


def claim(root: Path) -> None:
    for folder in conversations(root):
        try:
            (folder / "claimed").mkdir()
        except FileExistsError:
            continue
        print(f"Your conversation's ID is {folder.name}.\n")
        return show(root, folder.name)
    sys.exit("No conversation is waiting.")


def show(root: Path, name: str) -> None:
    if not appears(request := root / name / f"request-{open_turn(root / name)}.txt", PATIENCE):
        sys.exit(f"No request has come yet. To wait longer: show {name}")
    print(request.read_text(encoding="utf-8"))


def reply(root: Path, name: str, tool: str, arguments: str = "{}", thought: str = "") -> None:
    """Arguments given as - are read from stdin."""
    folder, arguments = root / name, sys.stdin.read() if arguments == "-" else arguments
    if not (folder / f"request-{(turn := open_turn(folder))}.txt").exists():
        sys.exit(f"Conversation {name} has no request to answer.")
    try:
        json.loads(arguments)
    except ValueError as error:
        sys.exit(f"Nothing was sent: the arguments are not JSON ({error}).")
    put(folder / f"reply-{turn}.json", json.dumps({"name": tool, "arguments": arguments, "thought": thought}))
    if tool in LAST_CALLS and not appears(folder / f"request-{turn + 1}.txt", AFTER_LAST_CALL):
        return print("The conversation is over.")
    return show(root, name)


if __name__ == "__main__":
    commands: dict[str, Any] = {work.__name__: work for work in (serve, status, claim, show, reply)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=lambda text: Path(text).absolute())
    parser.add_argument("command", choices=commands)
    parser.add_argument("words", nargs="*")
    options = parser.parse_args()
    commands[options.command](options.folder, *options.words)
