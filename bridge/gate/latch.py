"""The operator's stop, which holds until the operator releases it."""

import itertools

from bridge.codes import Code
from bridge.errors import CannotDo


class Latch:
    """Stops are numbered, so that releasing one cannot undo a later one. It has no lock, so a stop never waits."""

    def __init__(self) -> None:
        self._numbers = itertools.count(1)
        self._holding: set[int] = set()

    @property
    def newest(self) -> int | None:
        """The number of the newest stop, as long as any holds."""
        return max(self._holding.copy(), default=None)

    def engage(self) -> int:
        self._holding.add(number := next(self._numbers))
        return number

    def release(self, number: int) -> None:
        """Release this stop and those before it."""
        self._holding -= {each for each in self._holding.copy() if each <= number}

    def require_released(self) -> None:
        if self._holding:
            raise CannotDo(
                Code.FORBIDDEN,
                "The operator has stopped the arm, and nothing moves until the operator releases it. "
                "You can observe, wait or finish.",
            )
