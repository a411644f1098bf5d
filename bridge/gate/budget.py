"""How much a run may use."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from bridge.codes import Code
from bridge.errors import ArmbridgeError, CannotDo


class Budget(BaseModel):
    """Limits for one run; None is no limit. `stop` and `finish` are free."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    calls: int | None = Field(None, ge=0)
    seconds: float | None = Field(None, ge=0, description="On the cell's clock.")
    wall_seconds: float | None = Field(None, ge=0)

    @classmethod
    def read(cls, given: object) -> Self:
        """From a budget, a mapping of its fields, or None."""
        try:
            return cls.model_validate({} if given is None else given)
        except ValidationError as error:
            problem = error.errors()[0]
            raise ArmbridgeError(f"{'.'.join(['budget', *map(str, problem['loc'])])}: {problem['msg']}") from error

    def check(self, calls: int, seconds: float, wall_seconds: float) -> None:
        """Refuse if what was used so far leaves nothing."""
        for limit, used, what in (
            (self.calls, calls, "calls"),
            (self.seconds, seconds, "seconds of cell time"),
            (self.wall_seconds, wall_seconds, "seconds of wall time"),
        ):
            if limit is not None and used >= limit:
                raise CannotDo(
                    Code.BUDGET_EXHAUSTED, f"The budget of {limit:g} {what} is used up. Call finish to end the run."
                )
