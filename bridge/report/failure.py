"""Naming the stage at which a run went wrong, from its record alone."""

from dataclasses import dataclass
from pathlib import Path

from bridge.record import Record, open_record
from bridge.record.reader import reading
from bridge.report.setbacks import LOST_HOLD, Attempt, Standing, attempts_of, standing_of

STAGES = {
    "request": "a call was malformed, or cited evidence that does not exist",
    "precondition": "a call needed something held and nothing was, or the reverse",
    "permission": "the tier, another client or the operator kept a call out",
    "budget": "the run used up what it was allowed",
    "perception": "a point or an object could not be located, or had moved",
    "planning": "no safe way to the target was found",
    "motion": "a move began and did not arrive",
    "grasp": "the fingers did not get hold of the object",
    "transport": "the object slipped or fell on the way",
    "placement": "the object was not set down as asked",
    "device": "a device, the disk or the bridge itself failed",
    "agent": "the agent gave no usable answer",
    "interruption": "the run was stopped or cut short",
    "decision": "the tools did what they were asked, and that did not do the task",
}
_CODES = {
    "request": ("bad_request", "unknown_evidence"),
    "precondition": ("not_holding", "already_holding"),
    "permission": ("forbidden", "busy"),
    "budget": ("budget_exhausted",),
    "perception": ("no_depth", "no_object", "stale_evidence"),
    "device": (
        *("internal_error", "record_failed", "state_unknown", "simulation_unstable", "driver_failed", "link_lost"),
        *("protective_stop", "controller_refused", "kinematics_mismatch", "wrong_robot", "gripper_fault"),
        *("camera_fault", "camera_frozen", "camera_unplugged", "emergency_stop", "safeguard_stop", "safety_fault"),
        *("arm_off", "controller_restarted", "local_mode", "program_running", "program_stopped", "speed_slider"),
        *(
            "path_deviation",
            "bridge_stalled",
            "bad_trajectory",
            "registers_in_use",
            "gripper_inactive",
            "gripper_silent",
        ),
    ),
    "interruption": ("stopped",),
}
_STAGE_OF_CODE = {code: stage for stage, codes in _CODES.items() for code in codes}
_STAGE_OF_PHASE = {"perceive": "perception", "plan": "planning", "carry": "transport"}
_STAGE_OF_TOOL = {"grasp": "grasp", "gripper": "grasp", "place": "placement"}
_STAGE_OF_ENDING = {
    "check_failed": "decision",
    "stuck": "decision",
    "malformed_output": "agent",
    "planner_unavailable": "agent",
    "planner_error": "agent",
}
_PERCEIVING = ("observe", "mark_point", "segment", "find")
_ORDINARY_ENDINGS = ("finished", "closed")
_UNUSED_ENDINGS = ("closed", "interrupted")  # of a server that nobody called


@dataclass(frozen=True)
class Failure:
    stage: str  # one of STAGES
    reason: str
    call: str | None = None  # the id of the call at fault, if one is
    phase: str | None = None  # how far that call had got

    @property
    def headline(self) -> str:
        return "Interrupted" if self.stage == "interruption" else f"Went wrong at the {self.stage} stage"


def find_failure(run: Record | str | Path) -> Failure | None:
    """None if the verifier passed the run, if it was closed unused, or if none judged it and no trouble remains.

    It takes the record at its word; `verify` says whether to.
    """
    record = run if isinstance(run, Record) else open_record(run)
    with reading(record):
        return _find_failure(record)


def _find_failure(record: Record) -> Failure | None:
    calls = record.calls
    if record.end is None:
        running = next((call.intent["id"] for call in calls if call.outcome is None), None)
        return Failure("interruption", f"The run was cut short{f' during {running}' if running else ''}.", running)
    verdict, ending = record.end.get("verdict"), record.end["reason"]
    if (verdict is not None and verdict["success"]) or (not calls and ending in _UNUSED_ENDINGS):
        return None
    attempts, passed_over = attempts_of(calls), None
    for index, attempt in enumerate(attempts):
        standing = None if attempt.status == "ok" else standing_of(attempt, attempts[index + 1 :])
        if standing is Standing.OPEN:
            return _trace_back(attempt, attempts[:index])
        if standing is Standing.PASSED_OVER:
            passed_over = passed_over or attempt
    if ending not in _ORDINARY_ENDINGS:
        stage = "budget" if ending.endswith("_exhausted") else _STAGE_OF_ENDING.get(ending, "interruption")
        return Failure(stage, f"The run ended early: {ending}.")
    if verdict is not None and passed_over is not None:
        return _blame(passed_over)
    return verdict and Failure("decision", f"No failed call explains it, and the verifier says: {verdict['reason']}.")


def _trace_back(setback: Attempt, earlier: list[Attempt]) -> Failure:
    """Some refusals only report what an earlier call did."""
    call = setback.call.intent
    if setback.code == "unknown_evidence":
        point = call.get("arguments", {}).get("point")
        if cited := [each for each in earlier if each.call.intent["id"] == point and each.status != "ok"]:
            return _blame(cited[0])
    if setback.code == "not_holding" and (releases := _releases(earlier)):
        opener = releases[0].call.intent["id"]
        reason = f"{opener} opened the fingers and let the object go, so {call['id']} found nothing held."
        return Failure("decision", reason, opener, releases[0].phase)
    return _blame(setback)


def _releases(attempts: list[Attempt]) -> list[Attempt]:
    """The `gripper` calls that left the fingers empty since the last hold, unless that ended in a `place`."""
    since: list[Attempt] | None = None
    for attempt in attempts:
        if attempt.took_hold:
            since = []
        elif attempt.tool == "place" and attempt.moved and not since:
            since = None
        elif since is not None and attempt.tool == "gripper" and attempt.status == "ok":
            since.append(attempt)
    return since or []


def _stage_of(setback: Attempt) -> str:
    if setback.status == "unknown":
        return "device"
    if setback.code in LOST_HOLD and setback.tool != "grasp":
        return "transport"
    if setback.code in _STAGE_OF_CODE:
        return _STAGE_OF_CODE[setback.code]
    if setback.tool in _PERCEIVING:
        return "perception"
    was_retrying = setback.moved and setback.phase in ("perceive", "plan")  # and reports the try that failed
    stage = None if was_retrying else _STAGE_OF_PHASE.get(setback.phase)
    return stage or _STAGE_OF_TOOL.get(setback.tool, "motion")


def _blame(setback: Attempt) -> Failure:
    call = setback.call.intent["id"]
    reason = f"{call} {setback.status} ({setback.code}): {setback.call.result['message']}"
    return Failure(_stage_of(setback), reason, call, setback.phase)
