"""Who may do what over HTTP."""

import http.client
import json
from urllib.parse import parse_qs, urlsplit

import pytest

from bridge import ArmbridgeError
from bridge.record import open_record
from bridge.web import OperatorPage
from support.agents import example
from support.runs import SIDEWAYS, copy_of_sample, in_background, wait_until

TOKEN = "a-token-of-sufficient-length"
MOVE = {"tool": "move_to", "arguments": SIDEWAYS}


def ask(page, path, body=None, headers=None):
    connection = http.client.HTTPConnection(urlsplit(page.url).netloc, timeout=60)
    try:
        data = json.dumps(body) if isinstance(body, dict) else body
        connection.request("GET" if body is None else "POST", path, data, headers or {})
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def key_of(page):
    return {"X-Operator-Key": parse_qs(urlsplit(page.url).fragment)["key"][0]}


def test_other_sites_are_refused_even_with_the_key(serve):
    page, gate, _ = serve()
    for headers in (
        {"Origin": "https://elsewhere.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
        {"Host": "127.0.0.1.rebound.example"},
    ):
        assert ask(page, "/api/act", MOVE, headers | key_of(page))[0] == 403
        assert ask(page, "/api/state", None, headers)[0] == 403
    assert open_record(gate.record).calls == []
    assert ask(page, "/api/state", None, {"Host": "localhost:9000", "Origin": "http://localhost:9000"})[0] == 200


def test_bad_and_oversized_requests_are_refused(serve):
    page, gate, _ = serve()
    assert ask(page, "/api/stop", b"", {"Content-Length": str(10**10)})[0] == 413  # before any of it is sent
    assert ask(page, "/api/stop", iter([b"x" * 10_000] * 2))[0] == 413  # chunked, so of no stated length
    for body in (b"{", b"[" * 5000, {"tool": "finish", "arguments": {}}):
        assert ask(page, "/api/act", body, key_of(page))[0] == 400
    assert ask(page, "/api/state?first=-1")[0] == 400
    assert open_record(gate.record).calls == []


def test_listening_beyond_loopback_needs_a_strong_token():
    with pytest.raises(ArmbridgeError, match="needs a token"):
        OperatorPage(host="0.0.0.0")
    with pytest.raises(ArmbridgeError, match="16 to 512"):
        OperatorPage(host="0.0.0.0", token="")


def test_the_token_guards_everything_about_the_run(serve):
    page, _, _ = serve(token=TOKEN)
    for path, body in [*((f"/api/{name}", None) for name in ("state", "cameras", "scene", "tools")), ("/api/stop", {})]:
        assert ask(page, path, body)[0] == ask(page, path, body, {"Authorization": "Bearer wrong"})[0] == 401
        assert ask(page, path, body, {"Authorization": f"Bearer {TOKEN}"})[0] == 200
    with pytest.raises(ArmbridgeError, match="cannot listen"):
        OperatorPage(port=urlsplit(page.url).port)


def test_past_runs_and_their_verdicts_are_for_the_operator_alone(serve, tmp_path):
    copy_of_sample(tmp_path / "elsewhere").rename(tmp_path / "earlier")
    page, _, _ = serve(backend=example("backend.py:PaperCell")())
    assert ask(page, "/api/runs")[0] == ask(page, "/report?run=earlier")[0] == 403
    (listed,) = json.loads(ask(page, "/api/runs", None, key_of(page))[1])["runs"]
    assert (listed["name"], listed["ending"]) == ("earlier", "finished")
    assert ask(page, f"/{listed['report']}".replace("earlier", "run"))[0] == 403


def test_an_agent_that_has_the_token_cannot_approve_its_own_motion(serve):
    page, gate, sim = serve(token=TOKEN, supervised=True)
    agent = {"Authorization": f"Bearer {TOKEN}"}
    move = in_background(gate.call, "move_to", SIDEWAYS, client="agent")
    wait_until(lambda: page.approver.waiting)
    yes = {"call": "move_to-1", "approve": True}
    for guess in ({}, {"X-Operator-Key": ""}, {"X-Operator-Key": TOKEN}):
        assert ask(page, "/api/answer", yes, agent | guess)[0] == ask(page, "/api/act", MOVE, agent | guess)[0] == 403
    within_reach = [ask(page, path, None, agent)[1] for path in ("/", "/page.js", "/api/state")]
    assert key_of(page)["X-Operator-Key"] not in "".join([*within_reach, (gate.record / "journal.jsonl").read_text()])
    assert ask(page, "/api/answer", yes | {"call": "move_to-7"}, agent | key_of(page))[0] == 409
    assert ask(page, "/api/stop", {}, agent)[0] == 200
    assert (move.result(60).status, move.result().code, sim.data.time) == ("refused", "stopped", 0)
    assert ask(page, "/api/release", {"stop": 1}, agent)[0] == 403
    assert ask(page, "/api/release", {"stop": 2}, agent | key_of(page))[0] == 409
    assert gate.call("move_to", SIDEWAYS, client="agent").code == "forbidden"
    gate.call("finish", {}, client="agent")
    assert "sponge" not in ask(page, "/api/state", None, agent)[1]  # the verdict
