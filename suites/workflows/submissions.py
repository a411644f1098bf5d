"""Reading what an agent submitted, within limits that all families share, and telling it what is wrong."""

from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel, ValidationError

from bridge.agent.redaction import one_line
from bridge.evaluation import Attempt, SubmissionError
from bridge.evaluation.isolation.submission import Submission
from bridge.geometry import Array
from bridge.text import decode_text

Model = TypeVar("Model", bound=BaseModel)

CALL_SECONDS, TOTAL_SECONDS, MEMORY = 10.0, 120.0, 1_000_000_000
CODE_LIMITS = (
    f"Submitted code runs in a process of its own, beside the submitted files and no others, and keeps its state "
    f"between calls. It may import numpy, scipy, cv2, numba and mujoco. It scores 0 if it raises, allocates over "
    f"{MEMORY / 1e9:g} GB, or takes over {CALL_SECONDS:g} s for a call or {TOTAL_SECONDS:g} s for all calls."
)


def load_code(attempt: Attempt, function: str) -> Submission:
    """`function` is file.py:name. It runs under `CODE_LIMITS`, takes what can be pickled, and returns JSON."""
    return attempt.load(function, seconds=CALL_SECONDS, total_seconds=TOTAL_SECONDS, memory=MEMORY)


def as_numbers(answer: Any, count: int, what: str) -> Array:
    """A submitted function's answer as `count` finite numbers."""
    try:
        numbers = np.array(answer, dtype=float)
    except (TypeError, ValueError, OverflowError):
        numbers = np.empty(0)
    if numbers.shape != (count,) or not np.isfinite(numbers).all():
        raise SubmissionError(f"{what} must be {count} finite numbers, not {one_line(repr(answer), 80)}")
    return numbers


def read_model(model: type[Model], name: str, data: bytes) -> Model:
    """A submitted JSON file, checked. `name` is the file's."""
    try:
        return model.model_validate_json(decode_text(data))
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, each['loc']))}: {each['msg']}".lstrip(": ") for each in error.errors()[:3]]
        raise SubmissionError(f"{name} is not valid: {one_line('; '.join(problems), 400)}") from error
