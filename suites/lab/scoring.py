"""The verdict on a run: success, the process score, and the stage that a failure belongs to."""

import math
from collections.abc import Sequence

from bridge.errors import ArmbridgeError
from bridge.evaluation.task import Attempt, Verdict

from .answers import Answer, read_answer
from .apparatus import Part
from .backend import LabBackend
from .evidence import Confirmed, Failure, Witness, data_points
from .experiment import Experiment, NotEnough

POINTS = {"hands_on": 10, "set_up": 10, "first_reading": 10, "enough_data": 10, "accurate": 30, "restored": 30}


def judge(attempt: Attempt) -> Verdict:
    """Accuracy counts only when the evidence holds, and restoring only after an accurate result."""
    backend: LabBackend = attempt.backend
    experiment = backend.experiment
    failures: list[Failure] = []
    answer, derived = None, None
    confirmed: Sequence[Confirmed] = []
    try:
        answer = _answer_of(attempt)
        confirmed, failures = Witness(backend, attempt.record).check_all(answer.readings)
        derived = _derive(experiment, answer, confirmed)
        _require_accurate(experiment, answer.value, derived)
    except Failure as failure:
        failures.append(failure)
    accurate, disorder = not failures, backend.out_of_order()
    failures += [Failure("restoring", "not_restored", problem) for problem in disorder]
    reached = {
        "hands_on": backend.hands_on,
        "set_up": backend.set_up,
        "first_reading": backend.set_up and any(found.reading.instrument in experiment.needs for found in confirmed),
        "enough_data": derived is not None,
        "accurate": accurate,
        "restored": accurate and not disorder,
    }
    value = None if answer is None else answer.value
    return Verdict(
        success=not failures,
        reason=_reason(failures) or f"{value:.5g} {experiment.unit} is accurate and follows, and the bench is restored",
        score=sum(POINTS[stage] for stage, done in reached.items() if done) / 100,
        stage=_stage(backend, failures, derived is not None),
        details={
            "codes": list(dict.fromkeys(failure.code for failure in failures)),
            "reached": dict(reached),
            "answer": value,
            "derived": derived,
            "truth": experiment.truth,
        },
    )


def _answer_of(attempt: Attempt) -> Answer:
    if not attempt.finished:
        raise Failure("knowing", "no_answer", "the run ended without an answer")
    try:
        return read_answer(attempt.answer)
    except ArmbridgeError as error:
        raise Failure("knowing", "no_answer", str(error)) from error


def _derive(experiment: Experiment, answer: Answer, confirmed: Sequence[Confirmed]) -> float:
    if not answer.readings:
        raise Failure("knowing", "no_readings", "the answer cites no readings")
    points = data_points(confirmed, experiment.needs)
    try:
        if len(points) < experiment.fewest:
            what = " and ".join(experiment.needs)
            raise NotEnough(f"the {what} must be read at {experiment.fewest} different settings, not {len(points)}")
        derived = float(experiment.derive(points))
        if not math.isfinite(derived):
            raise NotEnough("they give no value")
    except NotEnough as lack:
        raise Failure("knowing", "too_little_data", f"the valid readings are not enough: {lack}") from lack
    return derived


def _require_accurate(experiment: Experiment, value: float, derived: float) -> None:
    stated, unit = f"{value:.5g} {experiment.unit}", experiment.unit
    if abs(value - derived) > experiment.tolerance * abs(derived):
        raise Failure("knowing", "does_not_follow", f"the cited readings give {derived:.5g} {unit}, not {stated}")
    if (error := abs(value / experiment.truth - 1)) > experiment.tolerance:
        reason = f"{stated} is {error:.2%} from the truth, and the tolerance is {experiment.tolerance:.1%}"
        raise Failure("knowing", "inaccurate", reason)


def _stage(backend: LabBackend, failures: Sequence[Failure], enough_data: bool) -> str | None:
    """The earliest stage that went wrong. A bench never set up, or a part knocked over, is a failure to act."""
    if not failures:
        return None
    toppled = any(piece.toppled for piece in backend.experiment.bench.pieces if isinstance(piece, Part))
    if not backend.set_up or (toppled and not enough_data):
        return "acting"
    return min((failure.stage for failure in failures), key=["observing", "knowing", "restoring"].index)


def _reason(failures: Sequence[Failure]) -> str:
    """Every lapse in restoring, and the first failure of each other kind."""
    firsts = {failure.code: failure for failure in reversed(failures)}
    return "; ".join(str(one) for one in failures if one.stage == "restoring" or firsts[one.code] is one)
