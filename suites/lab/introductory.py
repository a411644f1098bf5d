"""The introductory experiments' base: one number is asked for, and one method is provided for."""

import math
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bridge.geometry import Array

from .apparatus import Bench
from .apparatus.instruments import Setting
from .experiment import Measurement, NotEnough, Quantity, Study
from .fitting import Values


@dataclass(frozen=True)
class DataPoint:
    """The cited values, by instrument, that were read at one setting of the bench."""

    setting: tuple[Any, ...]
    values: Mapping[str, float]


class Introductory(Study):
    """One instance. The class attributes go on the task card, `hidden` aside."""

    unit: ClassVar[str]
    tolerance: ClassVar[float]  # a fraction of the true value
    hidden: ClassVar[tuple[float, float]]  # the true value is drawn from here, evenly in its logarithm
    needs: ClassVar[tuple[str, ...]]  # the instruments that make one data point
    fewest: ClassVar[int]  # data points

    def __init_subclass__(cls) -> None:
        cls.quantities = {"value": Quantity(cls.objective, cls.unit, cls.tolerance)}

    def __init__(self, random: np.random.Generator) -> None:
        self.truth: float = self.draw(random)
        self.bench = Bench(random)
        self.build(self.bench, random)

    @classmethod
    def draw(cls, random: np.random.Generator) -> float:
        return float(np.exp(random.uniform(*np.log(cls.hidden))))

    @property
    def true_values(self) -> Values:
        return {"value": self.truth}

    @property
    def citable(self) -> Sequence[str]:
        return self.needs

    @abstractmethod
    def build(self, bench: Bench, random: np.random.Generator) -> None:
        """Lay out the apparatus, and draw the other hidden parameters."""

    @abstractmethod
    def derive(self, points: Sequence[DataPoint]) -> float:
        """The answer that the points give. It uses nothing hidden, and may raise `NotEnough`."""

    def conclude(self, measurements: Sequence[Measurement]) -> Values:
        points = data_points(measurements, self.needs)
        if len(points) < self.fewest:
            what = " and ".join(self.needs)
            raise NotEnough(f"the {what} must be read at {self.fewest} different settings, not {len(points)}")
        if not math.isfinite(derived := float(self.derive(points))):
            raise NotEnough("they give no value")
        return {"value": derived}


def data_points(measurements: Sequence[Measurement], needs: Sequence[str]) -> list[DataPoint]:
    """One point for each setting at which all the needed instruments were read. Repeats at it are averaged."""
    values: dict[Setting, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for one in measurements:
        values[(*one.setting, *one.detail)][one.instrument].append(one.value)
    return [
        DataPoint(setting, {name: float(np.mean(read[name])) for name in needs})
        for setting, read in values.items()
        if all(name in read for name in needs)
    ]


def column(points: Sequence[DataPoint], instrument: str) -> Array:
    return np.array([point.values[instrument] for point in points])


def require_spread(values: Array, least: float, what: str, unit: str) -> None:
    if np.ptp(values) < least:
        raise NotEnough(f"{what} span {np.ptp(values):.3g} {unit}, and must span {least:g}")
