"""A loopback server that speaks OpenAI's and Anthropic's protocols, and fails on request."""

import base64
import contextlib
import json
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import jsonschema
import numpy as np

from bridge.demo.program import BLUE, YELLOW, find_patch

KEY = "made-up-key-5f1c0d7e9a"
INPUT_TOKENS, OUTPUT_TOKENS = 1000, 50


def forget_real_providers(monkeypatch):
    """No test may reach a real endpoint, or send a real key."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_")) or name == "ARMBRIDGE_PLANNER":
            monkeypatch.delenv(name)


def sponge_model(text, images):
    """Does the demo's task from the request alone, so it fails if the briefing lacks anything."""
    results = [json.loads(line) for line in re.findall(r"^Result: (.*)$", text, re.MULTILINE)]
    if not results:
        return "observe", {}
    last, holding = results[-1], "The gripper holds" in text
    if last["status"] == "ok" and last["id"].startswith("place"):
        return "finish", {"answer": "Done.", "based_on": [last["id"]]}
    if last["status"] == "ok" and last["id"].startswith("mark"):
        return "place" if holding else "grasp", {"point": last["id"]}
    hue = BLUE if holding else YELLOW
    _, pixel, caption = max((*find_patch(rgb, np.ones(rgb.shape[:2]), hue), caption) for caption, rgb in images.items())
    observation, camera = re.match(r"(\S+), camera (\S+),", caption).groups()
    return "mark_point", {"observation": observation, "camera": camera, "pixel": pixel}


class Provider(ThreadingHTTPServer):
    """`faults` are played first, one a request; None among them is a sound reply."""

    daemon_threads = True

    def __init__(self, protocol, model, faults):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.protocol, self.model, self.faults = protocol, model, list(faults)
        self.requests = []
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}" + ("" if protocol == "anthropic" else "/v1")


@contextlib.contextmanager
def provider(protocol, model=sponge_model, faults=()):
    with Provider(protocol, model, faults) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(body)
        read, write = PROTOCOLS[self.server.protocol]
        key = self.headers["x-api-key"] or self.headers["authorization"].removeprefix("Bearer ")
        fault = self.server.faults.pop(0) if self.server.faults else None
        if key != KEY:
            return self.refuse(401, f"Incorrect API key provided: {key}")
        if isinstance(fault, int):
            return self.refuse(fault, f"Trouble for the key {key}")
        if fault == "hang":
            self.server.closing.wait()
        if fault in ("hang", "hang up"):
            return None
        if fault in ("html", "empty"):
            return self.send(200, b"<html>Log in</html>" if fault == "html" else b"{}")
        try:
            text, images = read(self.path, body)
        except (AssertionError, KeyError, jsonschema.SchemaError) as error:
            return self.refuse(400, f"Invalid request: {error!r}")
        name, arguments = self.server.model(text, images)
        name = "teleport" if fault == "unknown tool" else name
        arguments = {**arguments, "key": key} if fault == "echo key" else arguments
        reply = write(name, arguments, fault)
        if fault == "no usage":
            del reply["usage"]
        return self.send(200, json.dumps(reply).encode())

    def refuse(self, status, message):
        error = {"type": "error", "error": {"type": "api_error", "message": message}}
        self.send(status, json.dumps(error).encode(), {"retry-after": "0.01"})

    def send(self, status, data, headers=None):
        self.send_response(status)
        for name, value in {"content-type": "application/json", "content-length": len(data), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


def _check_tool(name, schema):
    assert re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) and schema["type"] == "object"
    jsonschema.Draft202012Validator.check_schema(schema)
    assert all("items" in field for field in schema["properties"].values() if field.get("type") == "array")


def _content(blocks, image_of):
    images = {}
    for caption, block in zip(blocks[:-1:2], blocks[1::2], strict=True):
        pixels = cv2.imdecode(np.frombuffer(base64.b64decode(image_of(block)), np.uint8), cv2.IMREAD_COLOR)
        images[caption["text"]] = cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
    return blocks[-1]["text"], images


def _read_openai(path, body):
    assert path == "/v1/chat/completions" and body["model"]
    for tool in body["tools"]:
        _check_tool(tool["function"]["name"], tool["function"]["parameters"])
    content = body["messages"][-1]["content"]
    if isinstance(content, str):
        return content, {}
    return _content(content, lambda block: block["image_url"]["url"].partition(";base64,")[2])


def _read_anthropic(path, body):
    assert path == "/v1/messages" and body["model"] and body["max_tokens"] > 0
    for tool in body["tools"]:
        _check_tool(tool["name"], tool["input_schema"])
    return _content(body["messages"][-1]["content"], lambda block: block["source"]["data"])


def _words(name, arguments, fault):
    call = json.dumps({"name": name, "arguments": arguments})
    return f"<tool_call>\n{call}\n</tool_call>" if fault == "call as text" else f"I will use {name}."


def _openai_reply(name, arguments, fault):
    function = {"name": name, "arguments": '{"pixel": [3' if fault == "bad arguments" else json.dumps(arguments)}
    calls = None if fault in ("prose", "call as text") else [{"id": "call_1", "type": "function", "function": function}]
    message = {"role": "assistant", "content": _words(name, arguments, fault), "tool_calls": calls}
    reason = "length" if fault == "cut off" else "tool_calls" if calls else "stop"
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": "stand-in",
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS},
    }


def _anthropic_reply(name, arguments, fault):
    use = {"type": "tool_use", "id": "toolu_1", "name": name, "input": [3] if fault == "bad arguments" else arguments}
    calls = [] if fault in ("prose", "call as text") else [use]
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "stand-in",
        "content": [{"type": "text", "text": _words(name, arguments, fault)}, *calls],
        "stop_reason": "max_tokens" if fault == "cut off" else "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": INPUT_TOKENS - 600, "cache_read_input_tokens": 600, "output_tokens": OUTPUT_TOKENS},
    }


def _read_responses(path, body):
    assert path == "/v1/responses" and body["model"] and body["instructions"] and body["store"] is False
    for tool in body["tools"]:
        assert tool["strict"] is False
        _check_tool(tool["name"], tool["parameters"])
    content = body["input"][-1]["content"]
    assert {block["type"] for block in content} <= {"input_text", "input_image"}
    return _content(content, lambda block: block["image_url"].partition(";base64,")[2])


def _responses_reply(name, arguments, fault):
    sent = '{"pixel": [3' if fault == "bad arguments" else json.dumps(arguments)
    call = {"type": "function_call", "call_id": "call_1", "name": name, "arguments": sent}
    words = {"type": "output_text", "text": _words(name, arguments, fault), "annotations": []}
    output = [
        {"type": "reasoning", "id": "rs_1", "summary": []},
        {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [words]},
    ]
    failed = fault in ("server_error", "invalid_prompt")
    return {
        "id": "resp_1",
        "object": "response",
        "model": "stand-in",
        "status": "failed" if failed else "incomplete" if fault == "cut off" else "completed",
        "error": {"code": fault, "message": "It went wrong."} if failed else None,
        "output": output if fault in ("prose", "call as text") else [*output, call],
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
    }


PROTOCOLS = {
    "openai": (_read_openai, _openai_reply),
    "openai-responses": (_read_responses, _responses_reply),
    "anthropic": (_read_anthropic, _anthropic_reply),
}
