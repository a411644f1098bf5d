"""What an experiment's module provides: a bench, a model of what happens on it, and a rule of evidence."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bridge.geometry import Array

from .apparatus import Bench
from .apparatus.instruments import Setting


@dataclass(frozen=True)
class DataPoint:
    """The cited values, by instrument, that were read at one setting of the bench."""

    setting: tuple[Any, ...]
    values: Mapping[str, float]


class NotEnough(Exception):
    """Valid readings that do not meet an experiment's rule of evidence."""


class Experiment(ABC):
    """One instance. The class attributes go on the task card, `hidden` aside."""

    name: ClassVar[str]
    objective: ClassVar[str]
    unit: ClassVar[str]
    tolerance: ClassVar[float]  # a fraction of the true value
    hidden: ClassVar[tuple[float, float]]  # the true value is drawn from here, evenly in its logarithm
    facts: ClassVar[str]  # what the apparatus does not say of itself
    evidence: ClassVar[str]  # the rule that `fault`, `needs`, `fewest` and `derive` enforce, in words
    needs: ClassVar[tuple[str, ...]]  # the instruments that make one data point
    fewest: ClassVar[int]  # data points

    def __init__(self, random: np.random.Generator) -> None:
        self.truth = self.draw(random)
        self.bench = Bench(random)
        self.build(self.bench, random)

    @classmethod
    def draw(cls, random: np.random.Generator) -> float:
        return float(np.exp(random.uniform(*np.log(cls.hidden))))

    @abstractmethod
    def build(self, bench: Bench, random: np.random.Generator) -> None:
        """Lay out the apparatus, and draw the other hidden parameters."""

    def advance(self, seconds: float) -> None:  # noqa: B027
        """Step the models that have a state of their own."""

    @abstractmethod
    def is_set_up(self) -> bool:
        """Whether the bench is now in a state in which it measures."""

    @abstractmethod
    def setting(self) -> Setting:
        """What makes one data point differ from another, with what `derive` needs of the labels on the bench."""

    @abstractmethod
    def fault(self, instrument: str) -> str | None:
        """Why a reading of one of `needs` would not count now."""

    @abstractmethod
    def derive(self, points: Sequence[DataPoint]) -> float:
        """The answer that the points give. It uses nothing hidden, and may raise `NotEnough`."""

    def unsafe(self) -> str | None:
        """What has yet to be put right, beyond controls and parts."""
        return None


def column(points: Sequence[DataPoint], instrument: str) -> Array:
    return np.array([point.values[instrument] for point in points])


def require_spread(values: Array, least: float, what: str, unit: str) -> None:
    if np.ptp(values) < least:
        raise NotEnough(f"{what} span {np.ptp(values):.3g} {unit}, and must span {least:g}")
