import contextlib
import threading

import numpy as np
import pytest
import uvicorn

import bridge
from bridge import ArmbridgeError
from bridge.policy import LeRobotPolicy, RemotePolicy, StreamLimits, streaming_tool
from bridge.web.guard import listen
from bridge.web.policy_server import policy_app
from support.paper import streaming_paper
from support.runs import run_command

TOKEN = "a-token-of-sufficient-length"


class OneStep:
    def reset(self):
        self.seen = []

    def __call__(self, seen, instruction):
        self.seen.append(seen)
        step = {"go": 0.02, "stray": np.nan}[instruction]
        return [*np.add(seen.robot.joints, step), 0.085] if len(self.seen) == 1 else None


@contextlib.contextmanager
def serving(policy):
    server = uvicorn.Server(uvicorn.Config(policy_app(policy, "127.0.0.1", TOKEN), log_config=None))
    with listen("127.0.0.1", 0) as listener:
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def test_a_served_policy_sees_the_cell_and_each_fault_is_named():
    backend, limits = streaming_paper(), StreamLimits(reply_seconds=120)
    start = backend.arm.joints
    with serving(policy := OneStep()) as url:
        remotes = {"keyed": RemotePolicy(url, token=TOKEN, timeout=120), "stranger": RemotePolicy(url, timeout=120)}
        tools = [
            streaming_tool(name, "Steps.", each, instruction="go", limits=limits) for name, each in remotes.items()
        ]
        with bridge.connect(backend, tools=tools) as cell:
            assert [cell.call("keyed").steps, cell.call("keyed").steps] == [1, 1]
            assert np.array_equal(policy.seen[0].images["top"].rgb, cell.observe().images["top"].rgb)
            assert "not finite" in cell.call("keyed", instruction="stray").message
            assert "raised KeyError" in cell.call("keyed", instruction="fly").message
            assert "token is missing or wrong" in cell.call("stranger").message
    assert backend.arm.joints == pytest.approx(start + 0.04, abs=1e-5)


def test_mistakes_are_refused_before_anything_is_served(tmp_path, capsys, monkeypatch):
    monkeypatch.delenv("ARMBRIDGE_TOKEN", raising=False)
    assert "needs a token" in run_command(capsys, "policy", tmp_path, "--host", "0.0.0.0")[1]
    with pytest.raises(ArmbridgeError, match=r"no config\.json"):
        LeRobotPolicy(tmp_path)
    with pytest.raises(ArmbridgeError, match="not a policy server's address"):
        RemotePolicy("gpu-box:8767")
