"""The verdict on a run: success, the process score, and the stage that a failure belongs to."""

from collections.abc import Sequence

from bridge.errors import ArmbridgeError
from bridge.evaluation.task import Attempt, Verdict

from .answers import Answer, read_answer
from .apparatus import Part
from .backend import LabBackend
from .evidence import Failure, Witness
from .experiment import Measurement, NotEnough, Quantity, Study
from .fitting import Values

POINTS = {"hands_on": 10, "set_up": 10, "first_reading": 10, "enough_data": 10, "accurate": 30, "restored": 30}


def judge(attempt: Attempt) -> Verdict:
    """Accuracy counts only when the evidence holds, and restoring only after an accurate result."""
    backend: LabBackend = attempt.backend
    experiment = backend.experiment
    failures: list[Failure] = []
    stated, derived = None, None
    confirmed: Sequence[Measurement] = []
    try:
        answer = _answer_of(attempt)
        stated = _stated(experiment, answer)
        confirmed, failures = Witness(backend, attempt.record).check_all(answer.readings)
        if not answer.readings:
            raise Failure("knowing", "no_readings", "the answer cites no readings")
        derived = derive(experiment, confirmed)
        require_accurate(experiment, stated, derived)
    except Failure as failure:
        failures.append(failure)
    accurate, disorder = not failures, backend.out_of_order()
    failures += [Failure("restoring", "not_restored", problem) for problem in disorder]
    reached = {
        "hands_on": backend.hands_on,
        "set_up": backend.set_up,
        "first_reading": backend.set_up and any(found.instrument in experiment.citable for found in confirmed),
        "enough_data": derived is not None,
        "accurate": accurate,
        "restored": accurate and not disorder,
    }
    results = {"answer": stated, "derived": derived, "truth": experiment.true_values}
    return Verdict(
        success=not failures,
        reason=_reason(failures) or _praise(experiment, stated or {}),
        score=sum(POINTS[stage] for stage, done in reached.items() if done) / 100,
        stage=_stage(backend, failures, derived is not None),
        details={
            "codes": list(dict.fromkeys(failure.code for failure in failures)),
            "reached": dict(reached),
            **{key: None if values is None else values.get("value", dict(values)) for key, values in results.items()},
        },
    )


def _answer_of(attempt: Attempt) -> Answer:
    if not attempt.finished:
        raise Failure("knowing", "no_answer", "the run ended without an answer")
    try:
        return read_answer(attempt.answer)
    except ArmbridgeError as error:
        raise Failure("knowing", "no_answer", str(error)) from error


def _stated(experiment: Study, answer: Answer) -> Values:
    """The quantities that were asked for, each as a number or as one of its choices."""
    names, given = list(experiment.quantities), answer.values
    if given is None:
        assert answer.value is not None
        if len(names) > 1:
            raise Failure("knowing", "no_answer", f"the answer has one value, and needs values for {', '.join(names)}")
        given = dict.fromkeys(names, answer.value)
    stated: dict[str, float | str] = {}
    for name in filter(given.__contains__, names):
        value, choices = given[name], experiment.quantities[name].choices
        if choices:
            word = (value if isinstance(value, str) else f"{value:g}").strip().casefold()
            value = next((choice for choice in choices if choice.casefold() == word), 0.0)
        if isinstance(value, str) != bool(choices):
            wanted = f"one of {', '.join(choices)}" if choices else "a number"
            raise Failure("knowing", "no_answer", f"the answer's {name} must be {wanted}")
        stated[name] = value
    return stated


def derive(experiment: Study, confirmed: Sequence[Measurement]) -> Values:
    try:
        return experiment.conclude(confirmed)
    except NotEnough as lack:
        raise Failure("knowing", "too_little_data", f"the valid readings are not enough: {lack}") from lack


def require_accurate(experiment: Study, stated: Values, derived: Values) -> None:
    """Choices come first: they decide which numbers there are."""
    quantities = experiment.quantities
    for name in sorted(derived, key=lambda name: not quantities[name].choices):
        if name not in stated:
            raise Failure("knowing", "no_answer", f"the answer gives no {name}")
        if not _agrees(quantities[name], stated[name], derived[name]):
            given, other = (_in_words(experiment, name, values[name]) for values in (derived, stated))
            raise Failure("knowing", "does_not_follow", f"the cited readings give {given}, not {other}")
    for name, true in sorted(experiment.true_values.items(), key=lambda item: not quantities[item[0]].choices):
        if not _agrees(quantity := quantities[name], value := stated[name], true):
            raise Failure(
                "knowing", "inaccurate", f"{_in_words(experiment, name, value)} {_miss(quantity, value, true)}"
            )
    if (miss := experiment.trial()) is not None:
        raise Failure("knowing", "failed_trial", miss)


def _agrees(quantity: Quantity, value: float | str, other: float | str) -> bool:
    if isinstance(value, str) or isinstance(other, str):
        return value == other
    return abs(value - other) <= quantity.allowance(other)


def _miss(quantity: Quantity, value: float | str, true: float | str) -> str:
    if isinstance(value, str) or isinstance(true, str):
        return "is the wrong choice"
    if quantity.allowance(true) == quantity.absolute:
        return f"is {abs(value - true):.2g} from the truth, and the tolerance is {quantity.absolute:g}"
    return f"is {abs(value / true - 1):.2%} from the truth, and the tolerance is {quantity.tolerance:.1%}"


def _in_words(experiment: Study, name: str, value: float | str) -> str:
    words = value if isinstance(value, str) else f"{value:.5g} {experiment.quantities[name].unit}".strip()
    return words if name == "value" else f"{name} = {words}"


def _praise(experiment: Study, stated: Values) -> str:
    words = ", ".join(_in_words(experiment, name, stated[name]) for name in experiment.true_values)
    return f"{words or 'the setting'} is accurate and follows, and the bench is restored"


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
