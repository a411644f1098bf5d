import io
import json
import threading

import pytest

import bridge
from bridge.agent import AgentBudget, ModelReviewer, read_conversation, run_agent
from bridge.agent.conversation import open_earlier, restore
from bridge.record import open_record
from bridge.replay import replay
from support.agents import EXAMPLES, Script, annotations, example, paper_cell
from support.providers import KEY, provider
from support.runs import run_command

UP = ("move_to", {"delta": (0, 0, 0.02)})


def test_follow_ups_share_one_run_and_each_has_its_own_calls(tmp_path):
    planner = Script(("note", {"text": "Mind the jar."}), ("finish", {"answer": "noted"}), UP, ("finish", {}))
    answers, tasks = [], iter(["now rise", None])
    options = {"budget": AgentBudget(calls=1), "follow_up": lambda answer: answers.append(answer) or next(tasks)}
    outcome = run_agent(paper_cell(record=tmp_path / "first"), "take note", planner, **options)
    assert (outcome.stop_reason, outcome.calls, answers) == ("finished", 2, ["noted", ""])
    assert planner.briefings[2].instruction == "now rise" and "You answered: noted" in planner.briefings[2].text
    assert [call.intent["tool"] for call in open_record(tmp_path / "first").calls] == ["note", "move_to", "finish"]
    earlier = read_conversation(tmp_path / "first")
    run_agent(paper_cell(record=tmp_path / "second"), "again", Script(KeyError()), earlier=earlier)
    later = read_conversation(tmp_path / "second")
    assert [task for task, _ in later.exchanges] == ["take note", "now rise", "again"]
    assert later.notes == ["Mind the jar."] and "planner_error" in later.exchanges[-1][1]


def test_a_lockstep_cell_is_restored_with_the_ids_that_it_had(tmp_path):
    def lockstep(seed, **options):
        backend = example("backend.py:PaperCell")()
        backend.describe = lambda: {"name": "paper", "options": {"seed": seed, "realtime": False}}
        return bridge.connect(backend, **options)

    run_agent(lockstep(1, record=tmp_path), "rise", Script(("fly", {}), UP, ("finish", {})))
    ended = open_record(tmp_path).calls[1].result["observation"]["robot"]["joints"]
    with lockstep(1) as cell:
        restore(cell, open_earlier(tmp_path))
        assert cell.note("On we go.", based_on=["move_to-2"]) and list(cell.observe().robot.joints) == ended
    with lockstep(2) as cell, pytest.raises(bridge.ArmbridgeError, match="with realtime False, seed 1: resume it"):
        restore(cell, open_earlier(tmp_path))


def test_the_command_chats_under_review_and_resumes(tmp_path, capsys, monkeypatch):
    def model(text, images):
        if "# The call" in text:
            return "review", {"decision": "refuse", "reason": f"{text.splitlines()[1]} needs no motion"}
        return UP if "# Latest steps" not in text else ("finish", {"answer": f"{text.count('Task: ')} before"})

    monkeypatch.setattr("signal.signal", lambda *arguments: None)
    monkeypatch.setattr("sys.stdin", io.StringIO("doze\n\n"))
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with provider("openai", model) as server:
        options = ["--planner", "openai:m", "--base-url", server.url, "--backend", f"{EXAMPLES}/backend.py:PaperCell"]
        review = ["--reviewer", "openai:m", "--reviewer-url", server.url]
        status, said = run_command(capsys, "run", "rest", *options, *review, "--chat", "--record", tmp_path / "one")
        assert status == 0 and "The reviewer refused this motion: doze needs no motion" in said
        resuming = ["--resume", tmp_path / "one", "--record", tmp_path / "two", "--json"]
        assert (
            json.loads(run_command(capsys, "run", "wake", *options, *resuming)[1].splitlines()[0])["answer"]
            == "2 before"
        )


def decides(decision):
    return lambda briefing: ("review", {"decision": decision, "reason": "because"})


@pytest.mark.parametrize(
    ("model", "person", "always_ask", "moves", "asked"),
    [
        (decides("allow"), True, False, True, 0),
        (decides("allow"), False, True, False, 1),
        (decides("refuse"), True, True, False, 0),
        (decides("ask"), True, False, True, 1),
        (decides("ask"), None, False, False, 0),
        (decides("yes"), False, False, False, 1),
        (lambda briefing: 1 / 0, None, False, False, 0),
    ],
)
def test_a_reviewer_only_holds_motions_back_and_its_answers_replay(model, person, always_ask, moves, asked, tmp_path):
    calls = []
    reviewer = ModelReviewer(
        model, None if person is None else lambda c: calls.append(c) or person, always_ask=always_ask
    )
    with paper_cell(approver=reviewer, record=tmp_path) as cell:
        reviewer.watch(cell)
        assert cell.call("move_to", position=(0.5, 0, -0.05)).status == "refused"
        assert cell.call("move_to", **UP[1]).code == ("ok" if moves else "forbidden")
    assert len(calls) == asked and [each["id"] for each in annotations(tmp_path, "review")] == ["move_to-2"]
    assert replay(tmp_path, example("backend.py:PaperCell")()).exact


def test_stop_does_not_wait_for_the_reviewer():
    stopped = threading.Event()
    reviewer = ModelReviewer(lambda briefing: (cell.stop(), stopped.wait(120)))
    with paper_cell(approver=reviewer) as cell:
        reviewer.watch(cell)
        assert cell.call("move_to", **UP[1]).code == "stopped"
    stopped.set()
