"""What all requests and results share."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

Status = Literal["ok", "refused", "failed", "unknown"]
Tier = Literal["T0", "T1", "T2"]
Effect = Literal["reads", "plans", "acts", "records"]


def _reject_lookalikes(value: Any) -> Any:
    if isinstance(value, bool | np.bool_ | str | bytes):
        raise ValueError(f"must be a number, not {type(value).__name__}")
    return value


def _reject_zero(vector: tuple[float, float, float]) -> tuple[float, float, float]:
    if max(map(abs, vector)) < 1e-6:
        raise ValueError("a direction cannot be the zero vector")
    return vector


def number(**limits: Any) -> Any:
    """Metadata for a finite number within pydantic's `ge`, `gt` and `le` limits."""
    return Field(allow_inf_nan=False, **limits)


NUMERIC = BeforeValidator(_reject_lookalikes)
Number = Annotated[float, number(ge=-1e6, le=1e6), NUMERIC]
Vector = tuple[Number, Number, Number]
Direction = Annotated[Vector, AfterValidator(_reject_zero)]
Pixel = tuple[Number, Number]
Six = tuple[Number, Number, Number, Number, Number, Number]
MAX_JOINTS = 16
Joints = Annotated[tuple[Number, ...], Field(min_length=1, max_length=MAX_JOINTS)]
Name = Annotated[str, Field(min_length=1, max_length=128)]
Text = Annotated[str, Field(max_length=20_000)]


@dataclass(frozen=True)
class Cites:
    """Marks a request's field as holding evidence ids, which the gate checks before the tool runs."""

    kind: Literal["observation", "mark", "any"]


@dataclass(frozen=True)
class Since:
    """Marks a field that was added to a released tool.

    One more field would change a ROS type's hash and so break its clients. Each revision has types of its own.
    """

    revision: int


class Request(BaseModel):
    """The arguments of one call."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    request_id: Name | None = Field(
        None, description="Sending the same request_id again returns the first result and moves nothing."
    )

    def citations(self) -> list[tuple[str, Cites]]:
        """Each evidence id in the request, with the kind of evidence it must name."""
        found: list[tuple[str, Cites]] = []
        for name, field in type(self).model_fields.items():
            value = getattr(self, name)
            for cites in field.metadata:
                if isinstance(cites, Cites) and value is not None:
                    found += [(cited, cites) for cited in ([value] if isinstance(value, str) else value)]
        return found


class Result(BaseModel):
    """The outcome of one call. A tool's own fields are None where it did not get far enough to measure."""

    id: str = Field("", description="Cite this id in later calls.")
    status: Status = Field(
        "ok",
        description="ok: done and confirmed by sensors. refused: nothing moved. failed: it acted and did "
        "not get there. unknown: time-out or lost link; observe before acting again.",
    )
    code: str = Field("ok", description="The cause, for programs: ok, bad_request, collision and so on.")
    message: str = Field("", description="What happened, and what to try next.")
    based_on: list[str] = Field([], description="The ids that this result rests on.")


@dataclass(frozen=True)
class ToolSpec:
    """A tool as its callers see it. The request model's docstring describes the tool."""

    name: str
    tier: Tier
    effect: Effect
    request: type[Request]
    result: type[Result]

    @property
    def description(self) -> str:
        return " ".join((self.request.__doc__ or "").split())
