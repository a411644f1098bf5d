"""Turning whatever a caller sent into a request, or into a refusal that can be recorded."""

import math
from collections.abc import Mapping
from itertools import islice
from typing import Any

import numpy as np
from pydantic import ValidationError

from bridge.codes import Code
from bridge.contract import Request, ToolSpec
from bridge.errors import CannotDo, did_you_mean

MAX_ITEMS = 20
MAX_CHARACTERS = 200


def parse_request(spec: ToolSpec, arguments: object) -> Request:
    if not isinstance(arguments, Mapping) or len(arguments) > 100:
        raise CannotDo(Code.BAD_REQUEST, f"{spec.name} takes an object of up to 100 named arguments.")
    try:
        return spec.request.model_validate(dict(arguments))
    except ValidationError as error:
        problems = [_explain(spec, problem) for problem in error.errors()[:3]]
        raise CannotDo(Code.BAD_REQUEST, f"{spec.name}: {'; '.join(problems)}.") from error
    except Exception as error:  # from an argument's own methods, or a plug-in's validator
        raise CannotDo(
            Code.BAD_REQUEST, f"{spec.name} cannot read its arguments: {recordable(repr(error))}."
        ) from error


def _explain(spec: ToolSpec, problem: Mapping[str, Any]) -> str:
    where = "".join(f"[{part}]" if isinstance(part, int) else str(recordable(part)) for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        return f"no argument is called {where}; {did_you_mean(where, spec.request.model_fields)}"
    said = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if not where:
        return said
    field = spec.request.model_fields.get(problem["loc"][0])
    meaning = f" ({field.description.rstrip('.')})" if field and field.description else ""
    if problem["type"] == "missing":
        return f"{where} is missing{meaning}"
    return f"{where} {said[0].lower()}{said[1:]}, got {recordable(problem['input'])!r:.80}{meaning}"


def recordable(value: object, depth: int = 0) -> Any:
    """Any value as JSON of bounded size. Only what was refused needs this: a valid request is kept whole."""
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and value.size <= MAX_ITEMS):
        value = value.tolist()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return value if abs(value) < 2**63 else "<huge integer>"
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, str):
        return value[:MAX_CHARACTERS].encode(errors="backslashreplace").decode()
    if isinstance(value, Mapping) and depth < 3:
        items = islice(value.items(), MAX_ITEMS)
        return {str(recordable(key, 3)): recordable(item, depth + 1) for key, item in items}
    if isinstance(value, list | tuple) and depth < 3:
        return [recordable(item, depth + 1) for item in value[:MAX_ITEMS]]
    return f"<{type(value).__name__}>"
