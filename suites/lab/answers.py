"""The answer that an agent gives to `finish`."""

import re
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from bridge.errors import ArmbridgeError
from bridge.text import printable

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
    """Format 1 has one `value`, and format 2 has `values` by name. Other fields, such as the working, are ignored."""

    format: Literal[1, 2] = 1
    value: Quantity | None = None
    values: dict[Name, Quantity | Name] | None = Field(None, max_length=64)
    readings: list[Reading] = Field([], max_length=400)

    @model_validator(mode="before")
    @classmethod
    def _settle_format(cls, given: object) -> object:
        """To format 1, `values` is one of the other fields."""
        if not isinstance(given, dict):
            return given
        is_named = "value" not in given and "values" in given
        given = {"format": 2 if is_named else 1, **given}
        return {**given, "values": None} if given["format"] == 1 else given

    @model_validator(mode="after")
    def _require_result(self) -> Self:
        if (self.value if self.format == 1 else self.values) is None:
            raise ValueError(f"format {self.format} needs {'a value' if self.format == 1 else 'values'}")
        return self


def read_answer(text: str) -> Answer:
    """JSON, bare or in a code fence. A number alone is an answer without readings."""
    text = _FENCE.sub("", text.strip("\ufeff \t\r\n")).strip()
    try:
        return Answer.model_validate_json(text if text.startswith("{") else f'{{"value": {text}}}')
    except ValidationError as error:
        first = error.errors()[0]
        where, why = ".".join(map(str, first["loc"][: 2 if "values" in first["loc"] else None])), first["msg"]
        problem = f"{printable(where)}: {why}" if where else why.removeprefix("Value error, ")
        problem = "it is not JSON" if first["type"] == "json_invalid" else problem
        raise ArmbridgeError(f"the answer is not in the form that the card asks for ({problem})") from error
