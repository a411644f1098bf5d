from pathlib import Path

import pytest

from bridge.record import Record
from bridge.report.failure import STAGES, find_failure

ACTS = ("move_to", "grasp", "place", "gripper")
MISSED, OK_GRASP = "grasp failed missed close", "grasp ok ok confirm"
OPEN = "gripper ok ok move"


def record_of(*calls, success=False, ending="finished"):
    """Each call is "tool status code phase", and then perhaps "preview" or "contact"."""
    entries = [{"kind": "start"}]
    for number, call in enumerate(calls, 1):
        tool, status, code, phase, *flags = call.split()
        seen = {} if tool in ACTS and status != "refused" else None
        result = {"status": status, "code": code, "message": "", "observation": seen, "contact": "contact" in flags}
        arguments = {"preview": "preview" in flags}
        entries.append({"kind": "intent", "id": f"{tool}-{number}", "tool": tool, "arguments": arguments})
        entries.append({"kind": "result", "id": f"{tool}-{number}", "phase": phase, "result": result})
    verdict = None if success is None else {"success": success, "reason": "it is elsewhere"}
    return Record(Path("run"), [*entries, {"kind": "end", "reason": ending, "verdict": verdict}])


@pytest.mark.parametrize(
    ("stage", "blamed", "calls"),
    [
        ("grasp", "grasp-1", [MISSED, "move_to ok ok move", "place refused not_holding plan"]),
        ("grasp", "grasp-1", ["grasp failed dropped lift"]),
        ("placement", "place-3", [MISSED, OK_GRASP, "place failed displaced confirm"]),
        ("transport", "move_to-2", [OK_GRASP, "move_to failed dropped move", "move_to ok ok move"]),
        ("perception", "mark_point-1", ["mark_point refused no_depth plan"]),
        ("planning", "grasp-1", ["grasp refused collision plan"]),
        ("motion", "move_to-1", ["move_to failed contact move"]),
        ("request", "grab-1", ["grab refused bad_request check"]),
        ("permission", "move_to-1", ["move_to refused forbidden approval"]),
        ("budget", "observe-1", ["observe refused budget_exhausted check"]),
        ("device", "move_to-1", ["move_to unknown link_lost move"]),
        ("interruption", "move_to-1", ["move_to failed stopped move"]),
        ("grasp", "grasp-1", [MISSED, OPEN, "place refused not_holding plan"]),
        ("planning", "place-2", [OK_GRASP, "place refused collision plan", OPEN]),
        ("decision", None, [MISSED, "gripper ok ok move contact", "place ok ok confirm"]),
        ("motion", "move_to-1", ["move_to failed contact move", "move_to ok ok plan preview", OPEN]),
        ("grasp", "grasp-2", ["move_to refused collision plan preview", MISSED]),
        ("grasp", "grasp-2", ["grasp refused stale_evidence plan", MISSED]),
        ("grasp", "grasp-1", ["grasp failed missed perceive"]),
        ("perception", "mark_point-1", ["mark_point refused no_depth plan", "mark_point ok ok plan"]),
        ("precondition", "place-1", ["place refused not_holding plan"]),
        ("decision", "gripper-2", [OK_GRASP, OPEN, "place refused not_holding plan"]),
        ("device", "observe-1", ["observe refused camera_fault plan"]),
        ("decision", None, ["grab refused bad_request check", MISSED, OK_GRASP, "place ok ok confirm"]),
    ],
)
def test_the_first_setback_that_was_never_made_good_is_blamed(stage, blamed, calls):
    failure = find_failure(record_of(*calls))
    assert (failure.stage, failure.call) == (stage, blamed)
    assert stage in STAGES


def test_only_a_verifier_or_outstanding_trouble_fails_a_run():
    assert find_failure(record_of(MISSED, success=True)) is None
    assert find_failure(record_of(MISSED, OK_GRASP, success=None)) is None
    assert find_failure(record_of(MISSED, success=None)).stage == "grasp"


def test_a_run_that_ended_early():
    assert find_failure(record_of(OK_GRASP, ending="tokens_exhausted")).stage == "budget"
    assert find_failure(record_of(OK_GRASP, ending="planner_unavailable")).stage == "agent"
    assert find_failure(record_of(OK_GRASP, ending="interrupted")).stage == "interruption"
    killed = Record(Path("run"), record_of(OK_GRASP).entries[:2])
    assert (find_failure(killed).stage, find_failure(killed).call) == ("interruption", "grasp-1")
