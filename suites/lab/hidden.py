"""An instance's hidden parameters, and the ranges that they were drawn from."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

Option = TypeVar("Option")


@dataclass(frozen=True)
class Range:
    """Measured in logarithms if it is positive. -1 and 1 are the places of its ends."""

    low: float
    high: float

    def at(self, place: float) -> float:
        share = (place + 1) / 2
        return self.low * (self.high / self.low) ** share if self.low > 0 else self.low + (self.high - self.low) * share

    def place_of(self, value: float) -> float:
        if self.low > 0:
            return 2 * math.log(value / self.low) / math.log(self.high / self.low) - 1
        return 2 * (value - self.low) / (self.high - self.low) - 1


class Hidden:
    """Parameters by name: `hidden["mass"]`. The verifier passes trial values to the same functions in one of these."""

    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        self.values: dict[Hashable, Any] = {}
        self.ranges: dict[Hashable, Range] = {}
        self.options: dict[Hashable, Sequence[Any]] = {}
        self.unknowns: dict[Hashable, tuple[float, float]] = {}

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    def draw(self, name: str, low: float, high: float) -> float:
        """Evenly from a range, or evenly in its logarithm if it is positive."""
        if not low < high:
            raise ValueError(f"the range of {name!r} must rise, and is {low:g} to {high:g}")
        self.ranges[name] = Range(low, high)
        self.values[name] = self.ranges[name].at(self._random.uniform(-1, 1))
        return self.values[name]

    def choose(self, name: str, options: Sequence[Option]) -> Option:
        """One of several models."""
        self.options[name], self.values[name] = options, options[int(self._random.integers(len(options)))]
        return self.values[name]

    def shuffled(self, things: Sequence[Option]) -> list[Option]:
        """For what anyone can see, or what `draw` hides further."""
        return [things[index] for index in self._random.permutation(len(things))]

    def unknown(self, key: Hashable, true: float, spread: float) -> float:
        """A value that arose in the run and that only readings can tell, such as where a rider stood.

        Readings that give the same key share it. `spread` is how far off one could be with no reading of it.
        """
        self.unknowns.setdefault(key, (true, spread))
        return self.values.get(key, true)

    def with_values(self, values: Mapping[Hashable, Any]) -> "Hidden":
        trial = Hidden(self._random)
        trial.values = {**self.values, **values}
        return trial
