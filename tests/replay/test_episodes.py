"""Records that an evaluation made."""

import pytest

from bridge import ArmbridgeError
from bridge.evaluation import Suite, Task, run_episode
from bridge.replay import replay
from bridge.suites.manipulation import SUITE
from support.agents import EXAMPLES, example
from support.runs import rewrite, run_command


def idle(cell, instruction):
    cell.wait(0.02)


def test_an_installed_suites_episode_replays_and_leaves_the_verdict_to_rescore(tmp_path, capsys):
    run_episode(SUITE.task("put_in_tray"), 1, solver=idle, record=tmp_path)
    status, printed = run_command(capsys, "replay", tmp_path)
    assert status == 0 and printed.startswith("exact: 2 calls") and "rescore" in printed
    rewrite(tmp_path, lambda entries: entries[0]["metadata"]["episode"].update(seed=2))
    assert "The scene has changed" in replay(tmp_path).message


def test_another_suite_must_be_named_and_must_be_simulated(tmp_path, capsys):
    task = example("evaluation/task.py:TASK")
    run_episode(task, 1, solver=idle, record=tmp_path)
    status, printed = run_command(capsys, "replay", tmp_path)
    assert status == 1 and "--suite" in printed
    assert run_command(capsys, "replay", tmp_path, "--suite", f"{EXAMPLES}/evaluation/task.py:TASK")[0] == 0
    physical = Task(task.name, "", lambda seed, split: example("backend.py:PaperCell")())
    with pytest.raises(ArmbridgeError, match="does not run in the MuJoCo simulation"):
        replay(tmp_path, suite=Suite("physical", [physical]))
