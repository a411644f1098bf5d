"""Numbers as people type them: SI unless a unit is written, and refused if they look like another unit."""

import math
import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator

_NUMBER_AND_UNIT = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(.*)", re.ASCII)
DEGREE = math.pi / 180
# The first unit of each kind is the one meant when none is written. The last is the likely mistake.
LENGTH = {"m": 1.0, "cm": 0.01, "mm": 0.001}
ANGLE = {"rad": 1.0, "°": DEGREE, "deg": DEGREE}
MASS = {"kg": 1.0, "g": 0.001}
TIME = {"s": 1.0, "ms": 0.001}
FORCE = {"N": 1.0}
TORQUE = {"N m": 1.0, "N·m": 1.0, "Nm": 1.0}
FRACTION = {"": 1.0, "%": 0.01}


def per(units: Mapping[str, float], divisor: str) -> dict[str, float]:
    return {f"{unit}/{divisor}": size for unit, size in units.items()}


def quantity(units: Mapping[str, float], low: float, high: float) -> BeforeValidator:
    """Metadata for a float between these limits, in the first of these units."""
    plain, *_, mistaken = [*units, *units]

    def read(value: Any) -> float:
        text = str(value).strip().replace("\N{MINUS SIGN}", "-")
        found = _NUMBER_AND_UNIT.fullmatch(text)
        if found is None or (found[2] and found[2] not in units):
            comma = " with a point, not a comma," if re.search(r"\d,\d", text) else ""
            choices = ", ".join(filter(None, units))
            may = f" and may have a unit ({choices})" if choices else ""
            raise ValueError(f"must be a number{comma if may else comma.rstrip(',')}{may}; got {text!r:.40}")
        number, bare = float(found[1]) * units[found[2] or plain], not found[2]
        if not low <= number <= high:
            fits = bare and low <= number * units[mistaken] <= high
            hint = f". If you mean {text} {mistaken}, write that" if fits else ""
            raise ValueError(f"is {text:.40}, and must be from {low:.4g} to {high:.4g} {plain}".strip() + hint)
        if bare and units is ANGLE and number != 0 and number.is_integer():
            raise ValueError(f"is {text}, which could be degrees or radians: write {text} deg or {text} rad")
        return number

    return BeforeValidator(read)


def _three(value: Any) -> Any:
    if not isinstance(value, list | tuple) or len(value) != 3:
        got = f"{len(value)} (decimals take a point)" if isinstance(value, list | tuple) else f"{value!r:.40}"
        raise ValueError(f"must be three numbers, as in [0.1, 0, 0.25]; got {got}")
    return value


Word = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)  # a choice, in any case
Number = Annotated[float, quantity({"": 1.0}, -1e6, 1e6)]
Angle = Annotated[float, quantity(ANGLE, -1.001 * math.pi, 1.001 * math.pi)]
_Coordinate = Annotated[float, quantity(LENGTH, -4, 4)]
_ToolCoordinate = Annotated[float, quantity(LENGTH, -0.5, 0.5)]
_Extent = Annotated[float, quantity(LENGTH, 0.0001, 6)]
Position = Annotated[tuple[_Coordinate, _Coordinate, _Coordinate], BeforeValidator(_three)]
ToolPosition = Annotated[tuple[_ToolCoordinate, _ToolCoordinate, _ToolCoordinate], BeforeValidator(_three)]
Size = Annotated[tuple[_Extent, _Extent, _Extent], BeforeValidator(_three)]
