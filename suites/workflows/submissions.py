"""Reading what an agent submitted, within limits that all families share, and telling it what is wrong."""

from collections.abc import Mapping
from pathlib import Path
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
    "Submitted code runs in a process of its own, in a folder with all the submitted files, which it may read, and "
    "keeps its state between calls. It may import numpy, scipy, cv2, numba, mujoco, and whatever the files that you "
    f"were given import. It scores 0 if it raises, allocates over {MEMORY / 1e9:g} GB, or takes over "
    f"{CALL_SECONDS:g} s on the wall for a call or {TOTAL_SECONDS:g} s for all calls of the whole test."
)


def load_code(
    attempt: Attempt,
    function: str,
    files: Mapping[str, bytes] | None = None,
    seconds: float = CALL_SECONDS,
    total_seconds: float = TOTAL_SECONDS,
) -> Submission:
    """`function` is as `open_submission` takes it. It runs under `CODE_LIMITS`, and returns JSON.

    files: public ones to put beside it. It cannot read this suite's source, which holds the references.
    """
    limits = {"seconds": seconds, "total_seconds": total_seconds, "memory": MEMORY}
    return attempt.load(function, files=files, hide=[Path(__file__).parent], **limits)


def as_numbers(answer: Any, count: int | tuple[int, ...], what: str) -> Array:
    """A submitted function's answer as `count` finite numbers, or as an array of that shape."""
    shape = (count,) if isinstance(count, int) else count
    try:
        numbers = np.array(answer, dtype=float)
    except (TypeError, ValueError, OverflowError):
        numbers = np.empty(0)
    if numbers.shape != shape or not np.isfinite(numbers).all():
        raise SubmissionError(
            f"{what} must be {' x '.join(map(str, shape))} finite numbers, not {one_line(repr(answer), 80)}"
        )
    return numbers


def read_model(model: type[Model], name: str, data: bytes) -> Model:
    """A submitted JSON file, checked. `name` is the file's."""
    try:
        return model.model_validate_json(decode_text(data))
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, each['loc']))}: {each['msg']}".lstrip(": ") for each in error.errors()[:3]]
        raise SubmissionError(f"{name} is not valid: {one_line('; '.join(problems), 400)}") from error
