"""The answer that an agent gives to `finish`."""

import re
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from bridge.errors import ArmbridgeError

Quantity = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=-1e12, le=1e12)]
Name = Annotated[str, Field(max_length=128)]
_FENCE = re.compile(r"\A```(?:json)?|```\Z", re.IGNORECASE)


class Reading(BaseModel):
    """What an instrument showed, and where that can be checked."""

    model_config = ConfigDict(frozen=True)

    id: Name
    instrument: Name
    value: Quantity
    time: Quantity | None = None  # of a logger's sample


class Answer(BaseModel):
    """Other fields, such as a unit or the working, are allowed and ignored."""

    format: Literal[1] = 1
    value: Quantity
    readings: list[Reading] = Field([], max_length=400)


def read_answer(text: str) -> Answer:
    """JSON, bare or in a code fence. A number alone is an answer without readings."""
    text = _FENCE.sub("", text.strip("\ufeff \t\r\n")).strip()
    try:
        return Answer.model_validate_json(text if text.startswith("{") else f'{{"value": {text}}}')
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        problem = f"{where}: {first['msg']}" if where else "it is not JSON"
        raise ArmbridgeError(f"the answer is not in the form that the card asks for ({problem})") from error
