import io
import socket

import pytest

import bridge
from bridge.agent import AgentBudget, Claim, FallbackPlanner, ModelChecker, ask_person, load_planner, run_agent
from bridge.record import open_record, verify
from support.agents import annotations, paper_cell
from support.providers import INPUT_TOKENS, KEY, OUTPUT_TOKENS, provider

each_protocol = pytest.mark.parametrize("protocol", ["openai", "openai-responses", "anthropic"])


def planner_for(server, **options):
    return load_planner(f"{server.protocol}:stand-in", **{"base_url": server.url, "api_key": KEY, **options})


def finish_at_once(text, images):
    return "finish", {}


@each_protocol
def test_the_demo_is_done_in_spite_of_faults(protocol, tmp_path):
    faults = [429, 500, None, "hang up", "html", "empty", "prose", "bad arguments", "cut off", "call as text"]
    faults += [529, None, "unknown tool", "echo key"]
    with provider(protocol, faults=faults) as server:
        cell = bridge.connect("sim", scene="sponge", seed=1, record=tmp_path)
        outcome = run_agent(cell, "put the sponge in the tray", planner_for(server, price=(2, 10)))
    assert outcome.stop_reason == "finished" and not server.faults
    assert open_record(tmp_path).end["verdict"]["success"] and verify(tmp_path).ok
    kinds = [fault["kind"] for fault in annotations(tmp_path, "planner_fault")]
    assert (kinds.count("unavailable"), kinds.count("malformed")) == (6, 3)
    assert outcome.usage.tokens == outcome.calls * (INPUT_TOKENS + OUTPUT_TOKENS)
    assert outcome.usage.cost == pytest.approx(outcome.calls * 0.0025)
    assert len(outcome.obligations) == 1 and "was left at" in outcome.obligations[0]
    assert KEY not in (tmp_path / "journal.jsonl").read_text()


@each_protocol
def test_a_time_out_is_survived_and_missing_usage_is_estimated(protocol):
    with provider(protocol, finish_at_once, ["hang", *["no usage"] * 30]) as server:
        budget = AgentBudget(reply_seconds=1.5, retries=20)  # on a busy machine more than the one may time out
        outcome = run_agent(paper_cell(), "rest", planner_for(server), budget=budget)
    assert outcome.stop_reason == "finished" and outcome.usage.input_tokens > INPUT_TOKENS


@each_protocol
@pytest.mark.parametrize(("key", "faults"), [("another-made-up-key", []), (KEY, [404])])
def test_a_lasting_refusal_ends_the_run_at_once_without_the_key(protocol, key, faults, tmp_path):
    with provider(protocol, faults=faults) as server:
        outcome = run_agent(paper_cell(record=tmp_path), "rest", planner_for(server, api_key=key))
    assert (outcome.stop_reason, len(server.requests)) == ("planner_error", 1)
    assert key not in outcome.detail + (tmp_path / "journal.jsonl").read_text()


def test_a_response_that_failed_is_asked_for_again_only_if_that_may_help():
    with provider("openai-responses", finish_at_once, ["server_error", "invalid_prompt"]) as server:
        outcome = run_agent(paper_cell(), "rest", planner_for(server))
    assert (outcome.stop_reason, len(server.requests)) == ("planner_error", 2) and "went wrong" in outcome.detail


@pytest.mark.parametrize("fault", [503, 404, "hang up"])
def test_a_second_endpoint_takes_over_and_the_record_says_so(fault, tmp_path):
    def look_then_finish(text, images):
        return ("finish" if images else "observe"), {}

    with provider("openai", faults=[fault]) as first, provider("anthropic", look_then_finish) as second:
        planner = FallbackPlanner(planner_for(first, price=(9, 9)), planner_for(second, price=(2, 10)))
        outcome = run_agent(paper_cell(record=tmp_path), "rest", planner)
    assert (outcome.stop_reason, len(first.requests), len(second.requests)) == ("finished", 1, 2)
    assert outcome.usage.cost == pytest.approx(0.005)
    assert annotations(tmp_path, "planner")[0]["thought"].startswith("[anthropic:stand-in answered, because")


@pytest.mark.parametrize(
    ("faults", "second_faults", "reason", "asked"),
    [(["prose"], [], "finished", (2, 0)), ([503], [404], "finished", (2, 1)), ([404], [404], "planner_error", (1, 1))],
)
def test_the_first_endpoint_is_kept_for_as_long_as_it_may_answer(faults, second_faults, reason, asked):
    with provider("openai", finish_at_once, faults) as first, provider("openai", faults=second_faults) as second:
        outcome = run_agent(paper_cell(), "rest", FallbackPlanner(planner_for(first), planner_for(second)))
    assert (outcome.stop_reason, (len(first.requests), len(second.requests))) == (reason, asked)


def test_a_server_that_is_down_is_given_up_on():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        planner = load_planner("openai:m", base_url=f"http://127.0.0.1:{reserved.getsockname()[1]}", api_key=KEY)
        outcome = run_agent(paper_cell(), "rest", planner, budget=AgentBudget(retries=1))
    assert outcome.stop_reason == "planner_unavailable" and "cannot reach" in outcome.detail


@pytest.mark.parametrize(
    ("name", "options", "problem"),
    [
        ("gpt", {}, "openai:MODEL"),
        ("anthropic:m", {}, "ANTHROPIC_API_KEY"),
        ("openai:m", {"base_url": "127.0.0.1:1"}, "base URL"),
        ("openai:m", {"base_url": "http://127.0.0.1:1", "api_key": "made\nup"}, "line break"),
        ("openai:m", {"base_url": "http://127.0.0.1:1", "api_key": KEY, "price": (-1, 0)}, "price"),
        ("no_such_module:f", {}, "cannot load"),
        ("missing.py:f", {}, "cannot load"),
        ("math:nothing", {}, "nothing called"),
        ("math:pi", {}, "cannot be called"),
    ],
)
def test_a_bad_planner_is_refused_with_its_cause(name, options, problem):
    with pytest.raises(bridge.ArmbridgeError, match=problem):
        load_planner(name, **options)


@each_protocol
@pytest.mark.parametrize(("done", "success"), [("yes", True), ("no", False), ("unsure", None)])
def test_a_vision_model_checks_from_the_images(protocol, done, success):
    def model(text, images):
        return "verdict", {"done": done, "reason": f"{text.splitlines()[0]}; {len(images)} image"}

    with provider(protocol, model) as server, paper_cell() as cell:
        verdict = ModelChecker(planner_for(server))(Claim("clear the table", "done", cell.observe()))
    assert (verdict.success, verdict.reason) == (success, "Task: clear the table; 1 image")


@pytest.mark.parametrize(("typed", "success"), [("what?\nYes\n", True), ("n, it fell\n", False), ("", None)])
def test_a_person_checks_at_the_terminal(typed, success, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    assert ask_person(Claim("tidy", "done\x1b[2J", None)).success is success
    assert "\x1b" not in capsys.readouterr().err
