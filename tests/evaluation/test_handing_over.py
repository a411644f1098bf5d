"""A verifier can have a fresh agent play another task, and a task can close the higher tiers."""

from dataclasses import replace

import pytest

from bridge import ArmbridgeError, Budget
from bridge.evaluation import Instance, Task, Verdict, run_episode
from bridge.evaluation.agents import read_agent
from bridge.evaluation.episode import Setting, run_isolated
from bridge.evaluation.rescoring import _judge_again
from bridge.evaluation.results.episodes import read_result
from support.toy_suite import READ, Display

pytest.importorskip("psutil")

LOOK = "def follow(cell, instruction): return str(cell.observe().images['eye'].rgb[0, 0, 0])"


def relay(stand_in):
    second = replace(READ, build=lambda *draw: Instance(Display(*draw), files={"stand_in.py": stand_in.encode()}))

    def verify(attempt):
        result = attempt.hand_over(second, 5, "hidden", "stand_in.py:follow")
        return Verdict(success=result.success, reason=result.reason)

    return Task("relay", "Do nothing.", Display, verify)


def play(task, folder, fresh=None):
    run_isolated(Setting(task, 1, "hidden", "T2", Budget(calls=5)), read_agent("idle", fresh=fresh), "", folder)
    return read_result(folder)


def test_the_stand_in_plays_unless_an_agent_is_named_and_its_record_is_replayed(tmp_path):
    task = relay(LOOK)
    assert play(task, tmp_path / "stand-in").success
    assert not play(task, tmp_path / "named", read_agent("claim")).success
    assert _judge_again(tmp_path / "named", None, task, 1, "hidden").exact

    (tmp_path / "named" / "fresh").rename(tmp_path / "aside")
    (tmp_path / "stand-in" / "fresh").rename(tmp_path / "named" / "fresh")
    assert not _judge_again(tmp_path / "named", None, task, 1, "hidden").exact


@pytest.mark.parametrize(
    ("code", "reason"), [("while True: pass", "still running"), ("bytearray(2 * 10**9)", "MemoryError")]
)
def test_a_stand_in_that_hangs_or_fills_memory_is_no_fault_of_the_infrastructure(tmp_path, monkeypatch, code, reason):
    monkeypatch.setattr("bridge.evaluation.episode.STAND_IN_SECONDS", 0.1 if reason == "still running" else 60)
    result = play(relay(f"def follow(cell, instruction):\n    {code}"), tmp_path / "run")
    assert (result.score, result.infrastructure) == (0, False) and reason in result.reason


def test_a_task_closes_the_tiers_above_its_own():
    codes = []
    run_episode(replace(READ, tier="T0"), 1, solver=lambda cell, _: codes.append(cell.call("find").code))
    assert codes == ["forbidden"]
    with pytest.raises(ArmbridgeError, match="use one of T0, T1, T2"):
        replace(READ, tier="raw")
