"""The real command, in a process of its own."""

import asyncio
import contextlib
import http.client
import json
import os
import re
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from bridge.cli import main
from bridge.record import open_record, verify
from support.agents import EXAMPLES, example
from support.runs import wait_until

COMMAND = [sys.executable, "-m", "bridge.cli", "mcp"]
TOKEN = "a-made-up-token-for-tests"
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
NOISY_BACKEND = f"""
import os, sys, time
sys.path.append({str(EXAMPLES)!r})
from backend import PaperCell

def build():
    print("a driver's banner")
    os.write(1, b"and one from C")
    cell = PaperCell()
    cell.clock.sleep = time.sleep
    return cell
"""


def message(method, number=None, **parameters):
    return json.dumps({"jsonrpc": "2.0", "method": method, "params": parameters} | ({"id": number} if number else {}))


LONG_WAIT = message("tools/call", 2, name="wait", arguments={"seconds": 600})


@contextlib.contextmanager
def server(folder, *options):
    (folder / "noisy.py").write_text(NOISY_BACKEND)
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "--record", "record", *options], cwd=folder, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.terminate()


def printed_port(process, path):
    for line in process.stderr:
        if found := re.search(rf"http://127\.0\.0\.1:(\d+){path}", line):
            return int(found[1])
    pytest.fail("the server ended without printing its address")


def post(port, body, path="/mcp", **headers):
    link = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    usual = {"content-type": "application/json", "accept": "application/json, text/event-stream"}
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    link.request("POST", path, body, {**usual, "authorization": f"Bearer {TOKEN}", **named})
    return link


def first_call(folder):
    return next(iter(open_record(folder / "record").calls), None)


def assert_demo_is_done(target, folder, **options):
    async def demo():
        async with Client(target, **options) as client:
            assert "base_link" in client.instructions
            await example("mcp_client.py:put_sponge_in_tray")(client)

    asyncio.run(demo())
    assert open_record(folder / "record").end["verdict"]["success"] and verify(folder / "record").ok


def test_the_sdks_client_does_the_demo_over_stdio(tmp_path):
    arguments = [*COMMAND[1:], "--record", str(tmp_path / "record")]
    assert_demo_is_done(StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ)), tmp_path)


def test_the_sdks_client_does_the_demo_over_http(tmp_path):
    with server(tmp_path, "--http", "--port", "0", "--seed", "2") as process:
        assert_demo_is_done(f"http://127.0.0.1:{printed_port(process, '/mcp')}/mcp", tmp_path)


@pytest.mark.parametrize("reason", ["disconnected", "interrupted"])
def test_stdout_is_only_protocol_and_leaving_stops_the_action_and_closes_the_record(tmp_path, reason):
    with server(tmp_path, "--backend", "noisy.py:build") as process:
        print(message("initialize", 1, **HELLO), file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline())["result"]["serverInfo"]["name"] == "armbridge"
        print(message("notifications/initialized"), "not JSON", LONG_WAIT, sep="\n", file=process.stdin, flush=True)
        wait_until(lambda: first_call(tmp_path))
        process.stdin.close() if reason == "disconnected" else process.terminate()
        assert all(json.loads(line)["jsonrpc"] == "2.0" for line in process.stdout)
        errors = process.stderr.read()
        assert process.wait() == 0 and "Traceback" not in errors, errors
    assert first_call(tmp_path).outcome["result"]["code"] == "stopped"
    assert verify(tmp_path / "record").ok and open_record(tmp_path / "record").end["reason"] == reason


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("http")
    options = ["--http", "--port", "0", "--token", TOKEN, "--supervised", "--web-port", "0"]
    with server(folder, "--backend", "noisy.py:build", *options) as process:
        yield folder, printed_port(process, "/#key="), printed_port(process, "/mcp")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"origin": "https://elsewhere.test"}, 403),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"host": "rebound.test"}, 403),
        ({"authorization": "Bearer wrong"}, 401),
        ({"content_length": "2000000000"}, 413),
    ],
)
def test_requests_are_guarded(served, headers, status):
    with contextlib.closing(post(served[2], message("initialize", 1, **HELLO), **headers)) as link:
        assert link.getresponse().status == status


def test_an_agent_cannot_approve_its_motion_and_hanging_up_withdraws_it(served):
    folder, page, port = served
    hello = post(port, message("initialize", 1, **HELLO)).getresponse()
    session = {"mcp_session_id": hello.getheader("mcp-session-id"), "mcp_protocol_version": "2025-06-18"}
    assert f":{page}" not in hello.read().decode()
    post(port, message("notifications/initialized"), **session).getresponse()
    close = message("tools/call", 2, name="gripper", arguments={"width": 0}, _meta={"progressToken": 1})
    with post(port, close, **session).getresponse() as reply:
        assert any(b'"approval"' in line for line in reply)
        decision = json.dumps({"call": first_call(folder).intent["id"], "approve": True})
        assert post(page, decision, "/api/answer").getresponse().status == 403
    result = wait_until(lambda: first_call(folder).outcome)["result"]
    assert (result["status"], result["code"]) == ("refused", "stopped")


def test_listening_beyond_loopback_needs_a_token(capsys, monkeypatch):
    monkeypatch.delenv("ARMBRIDGE_TOKEN", raising=False)
    with pytest.raises(SystemExit):
        main(["mcp", "--http", "--host", "0.0.0.0"])
    assert "needs a token" in capsys.readouterr().err


def test_the_operators_link_never_goes_where_a_stdio_host_can_read_it(tmp_path):
    ended = subprocess.run(
        [*COMMAND, "--supervised"], cwd=tmp_path, input="", capture_output=True, text=True, start_new_session=True
    )
    assert ended.returncode == 1 and "--http" in ended.stderr and "key=" not in ended.stdout + ended.stderr


def test_a_server_that_cannot_write_where_it_starts_records_under_home(tmp_path):
    (tmp_path / "runs").touch()  # root could write in a read-only folder

    def start(home):
        variables = {**os.environ, "HOME": str(home), "XDG_STATE_HOME": ""}
        command = [*COMMAND, "--backend", f"{EXAMPLES}/backend.py:PaperCell"]
        return subprocess.run(command, cwd=tmp_path, env=variables, input="", capture_output=True, text=True)

    assert start(tmp_path).returncode == 0
    assert verify(next(tmp_path.glob(".local/state/armbridge/runs/mcp-*"))).ok
    assert "--record" in start(tmp_path / "runs").stderr


@pytest.mark.parametrize("over", ["stdio", "http"])
def test_observe_and_stop_get_past_resends(tmp_path, over):
    async def conversation(target):
        async with Client(target) as client:
            waits = [client.call_tool("wait", {"seconds": 600, "request_id": "once"}) for _ in range(40)]
            waiting = asyncio.gather(*waits)
            await asyncio.to_thread(wait_until, lambda: first_call(tmp_path))
            assert not (await client.call_tool("observe")).is_error and not waiting.done()
            await client.call_tool("stop")
            await waiting

    if over == "http":
        with server(tmp_path, "--backend", "noisy.py:build", "--http", "--port", "0") as process:
            asyncio.run(conversation(f"http://127.0.0.1:{printed_port(process, '/mcp')}/mcp"))
    else:
        (tmp_path / "noisy.py").write_text(NOISY_BACKEND)
        arguments = [*COMMAND[1:], "--record", "record", "--backend", "noisy.py:build"]
        target = StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ), cwd=tmp_path)
        asyncio.run(conversation(target))
    assert first_call(tmp_path).outcome["result"]["code"] == "stopped"
