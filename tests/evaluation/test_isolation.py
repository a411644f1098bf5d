"""Agents of each kind in their own process, and what cannot cross to them."""

import json
import sys
import textwrap
from dataclasses import replace

import pytest

from bridge import Budget
from bridge.evaluation.agents import read_agent
from bridge.evaluation.episode import Setting, run_isolated
from bridge.evaluation.isolation import launcher, supervision
from bridge.evaluation.isolation.confinement import can_confine
from bridge.evaluation.results.episodes import read_result
from support import providers
from support.agents import EXAMPLES
from support.toy_suite import READ

psutil = pytest.importorskip("psutil")

SEED = 987654321
LOOK = 'import bridge\ncell = bridge.connect("episode")\nnumber = str(cell.observe().images["eye"].rgb[0, 0, 0])\n'


@pytest.fixture
def play(tmp_path):
    def run(agent=None, code=None, seconds=120, task=READ, **fields):
        if code is not None:
            (tmp_path / "agent.py").write_text(textwrap.dedent(code))
            agent = f"{tmp_path}/agent.py{agent or ''}"
        hidden = (tmp_path / "sweep",) if can_confine() else None
        setting = Setting(task, SEED, "hidden", "T2", Budget(calls=5, wall_seconds=seconds), hidden)
        run_isolated(setting, read_agent(agent, **fields), "", folder := tmp_path / "sweep" / "run")
        log = folder / "agent.log"
        return read_result(folder), log.read_text() if log.exists() else ""

    return run


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("", LOOK + "cell.finish(number)"),
        (":solve", "def solve(cell, instruction): return str(cell.observe().images['eye'].rgb[0, 0, 0])"),
        (
            ":plan",
            """
            def plan(briefing):
                seen = briefing.observation
                return ("finish", {"answer": str(seen.images["eye"].rgb[0, 0, 0])}) if seen else ("observe", {})
            """,
        ),
    ],
)
def test_scripts_programs_and_planners_succeed(play, name, code):
    result, log = play(name, code)
    assert result.success, log


@pytest.mark.parametrize("agent", ["idle", "claim"])
def test_idling_and_claiming_score_nothing(play, agent):
    result, _ = play(agent)
    assert (result.success, result.score, result.stage) == (False, 0, "decision")


def test_a_shell_script_reaches_the_cell(play, monkeypatch):
    monkeypatch.setenv("PATH", sys.executable.rpartition("/")[0], prepend=":")
    result, log = play(f"sh {EXAMPLES}/evaluation/agent.sh", variables=("PATH",))
    assert (result.reason, result.calls) == ("I looked. is wrong", 2), log
    assert "Asked: Report the number." in log and '"file": "images/' in log


def test_the_wire_needs_only_a_socket_and_survives_nonsense(play):
    code = r"""
        import json, os, socket
        link = socket.socket(socket.AF_UNIX)
        link.connect(os.environ["ARMBRIDGE_SOCKET"])
        replies = link.makefile()
        for line in [b"\xff{", b"[" * 9999, b'{"tool": [1]}', b'{"tool": "wait", "arguments": {"seconds": NaN}}',
                     b'{"op": "annotate", "topic": "calibration", "data": {}}', b'{"tool": "observe"}']:
            link.sendall(line + b"\n")
            print(json.loads(replies.readline())["code"])
    """
    assert play(code=code)[1].split() == ["bad_request"] * 5 + ["ok"]


def test_an_mcp_client_reaches_the_cell(play):
    pytest.importorskip("mcp")
    code = """
        import anyio, json, mcp
        async def main():
            server = json.load(open("mcp.json"))["mcpServers"]["armbridge"]
            async with mcp.Client(mcp.StdioServerParameters(**server)) as client:
                print([part.type for part in (await client.call_tool("observe", {})).content])
        anyio.run(main)
    """
    result, log = play(code=code)
    assert result.calls == 1 and "'image'" in log, log


def test_a_models_usage_is_its_cost_and_an_outage_is_counted_apart(play, monkeypatch, tmp_path):
    pytest.importorskip("openai")
    providers.forget_real_providers(monkeypatch)
    monkeypatch.setenv("OPENAI_API_KEY", providers.KEY)
    with providers.provider("openai", lambda *_: ("observe", {}), [None] + [503] * 7) as server:
        options = {"base_url": server.url, "price": [1, 10]}
        result, log = play("openai:stand-in", options=options, variables=("OPENAI_API_KEY",))
    assert (result.tokens, result.cost, result.infrastructure) == (1050, pytest.approx(0.0015), True), log
    assert not any(providers.KEY.encode() in file.read_bytes() for file in (tmp_path / "sweep/run").glob("*.*"))


def test_another_agent_cannot_plead_an_outage(play):
    result, _ = play(code=LOOK + 'cell.close("planner_unavailable")')
    assert (result.ending, result.infrastructure) == ("exited", False)


def test_no_seed_or_verdict_crosses_in_results_files_or_environment(play, monkeypatch):
    monkeypatch.setenv("EXPERIMENT", f"seed {SEED}")
    monkeypatch.setattr(launcher, "_launchers", [])
    code = """
        import os, pathlib, sys
        from bridge.evaluation.isolation.wire import ask
        files = {str(file): file.read_text() for file in pathlib.Path.cwd().iterdir()}
        card = ask({"op": "describe"}) | {"tools": None}
        print(os.environ, sys.argv, files, card, ask({"tool": "observe"}), ask({"tool": "finish"}))
    """
    result, log = play(code=code)
    assert result.calls == 2 and "Report the number" in log
    assert not [word for word in (str(SEED), "'hidden'", "is wrong", "sweep") if word in log]
    launcher.idle_launcher().control.close()


@pytest.mark.skipif(not can_confine(), reason="this system has no Landlock")
def test_the_sweeps_files_cannot_be_read_and_others_can(play, tmp_path):
    (tmp_path / "own.txt").write_text("mine")
    code = f"print(open('{tmp_path}/own.txt').read())\nprint(open('{tmp_path}/sweep/run/journal.jsonl').read())"
    result, log = play(code=code)
    assert log.startswith("mine") and "PermissionError" in result.reason and str(SEED) not in log


@pytest.mark.parametrize(
    ("code", "ending"),
    [
        ("raise RuntimeError('oops')", "crashed"),
        ("import os\nos._exit(7)", "crashed"),
        ("while True: print('x' * 100_000)", "flooded"),
        (LOOK + "while True: cell.call('nonsense')", "flooded"),
    ],
)
def test_a_crash_or_a_flood_ends_its_episode(play, code, ending):
    result, log = play(code=code)
    assert (result.ending, result.stage, result.infrastructure) == (ending, "agent", False)
    assert len(log) < 1_100_000


def test_an_agent_that_hangs_is_ended(play, monkeypatch):
    monkeypatch.setattr(supervision, "GRACE", 0)
    result, _ = play("sleep 600", seconds=0.2)
    assert (result.ending, result.stage) == ("timeout", "agent")


def test_nothing_that_an_agent_started_outlives_it(play):
    _, log = play(code="import subprocess\nprint(subprocess.Popen(['sleep', '600'], start_new_session=True).pid)")
    assert not psutil.pid_exists(int(log))


def test_an_agent_that_cannot_be_loaded_ends_the_sweep(play):
    with pytest.raises(launcher.AgentCannotLoad, match="nothing called 'solve'"):
        play(":solve", "def other(): pass")


def test_a_tool_of_the_task_is_described_and_returns_its_own_fields(play):
    from bridge.contract import Request, Result, ToolSpec
    from bridge.evaluation import Instance
    from bridge.gate.context import Tool

    class Echo(Request):
        """Says it back."""

        word: str

    class Echoed(Result):
        heard: str = ""

    tool = Tool(ToolSpec("echo", "T0", "reads", Echo, Echoed), lambda context, request: Echoed(heard=request.word))
    task = replace(READ, build=lambda *draw: Instance(READ.build(*draw), tools=[tool]))
    code = "import json\nfrom bridge.agent.offers import offer\n" + LOOK
    code += "print(json.dumps([cell.call('echo', word='hi').heard, offer(cell.tools['echo']).parameters['required']]))"
    assert json.loads(play(code=code, task=task)[1]) == ["hi", ["word"]]
