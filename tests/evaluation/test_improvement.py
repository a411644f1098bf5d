"""`improve`, with a scripted writer and a planner that reads a toy display only as its skills say."""

import json
from pathlib import Path

import pytest

from bridge.agent import MalformedReply, Proposal, load_skills
from bridge.evaluation.improvement.writing import skill_from
from bridge.evaluation.promotion.trial import Trial
from bridge.record import verify
from support import toy_suite

pytestmark = pytest.mark.xdist_group("evaluation")

TOY = toy_suite.__file__
OPTIONS = [f"{TOY}:TAUGHT", "--agent", f"{TOY}:follow_skills", "--writer", f"{TOY}:write_skills", "--seeds", "1"]
OPTIONS += ["--held-out", "random:6", "--regression-seeds", "1", "--library", "library", "--out", "work", "--json"]


def test_it_learns_from_a_refusal_and_goes_on_after_its_budget_and_after_a_kill(armbridge, scheduler, monkeypatch):
    def improve(*more):
        return armbridge("improve", *OPTIONS, "--scheduler", scheduler, *more)

    def killed_once_promoted(trial):
        if (decision := decide(trial)).promoted:
            raise KeyboardInterrupt
        return decision

    said = improve("--max-seconds", "0")
    assert (said.status, said.json["attempts"], said.json["ended"]) == (1, [], "the budget of 0 s is used up")
    decide = Trial.decide
    monkeypatch.setattr(Trial, "decide", killed_once_promoted)
    assert improve().status == 130
    said = improve()
    useless, helpful = said.json["attempts"]
    assert (said.status, said.json["ended"]) == (0, "no development scene fails")
    assert useless["promoted"] is False and useless["finding"].startswith("reproduction: ")
    assert helpful["promoted"] and "won 6 and lost 0: p = 0.016, and it needs under 0.017" in helpful["finding"]
    decision = json.loads(Path("work", helpful["decision"]).read_text())
    assert load_skills("library", shipped=False)["reading"].sha256 == decision["sha256"]
    assert helpful["read"] and all(verify(Path("work", run), head=head).ok for run, head in helpful["read"].items())
    assert any(run.startswith("attempt-1/reproduction/") for run in helpful["read"])
    assert "was begun with other attempts" in improve("--attempts", "2").err
    assert "--reply-seconds must be above 0" in improve("--reply-seconds", "nan").err
    assert "can never prove" in improve("--attempts", "4").err


def test_a_revision_gets_a_new_version_and_a_bad_reply_is_no_skill():
    written = {"name": "check-grasp", "description": "When: always.", "text": "Look."}
    shipped = load_skills()
    assert skill_from(Proposal("write_skill", written), shipped).version != shipped["check-grasp"].version
    for change in ({"name": "../escape"}, {"text": ""}, {"text": ["Look."]}):
        with pytest.raises(MalformedReply):
            skill_from(Proposal("write_skill", written | change), shipped)
