"""What an experiment's module provides: a bench, a model of what happens on it, and a rule of evidence."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np

from .apparatus import Bench, Instrument
from .fitting import Values, fit_each_model
from .hidden import Hidden

Level = Literal["basic", "advanced"]
Dimension = Literal["manipulation", "reading", "data", "horizon"]

DECISIVE = 25.0  # the rise in chi-square that rules a model out


@dataclass(frozen=True)
class Quantity:
    """One thing to be found: a number within `tolerance` (a fraction) or `absolute` (in `unit`), or a choice."""

    meaning: str
    unit: str = ""
    tolerance: float = 0.0
    absolute: float = 0.0
    choices: tuple[str, ...] = ()

    def allowance(self, value: float) -> float:
        """How far from a value an answer may be, in `unit`."""
        return max(self.tolerance * abs(value), self.absolute)


@dataclass(frozen=True)
class Measurement:
    """A cited reading that was confirmed, with the state of the bench when it was taken."""

    instrument: str
    value: float
    sigma: float  # the instrument's standard error
    setting: Any  # what `Experiment.setting` gave, or what a logger's sample was recorded with
    detail: tuple[Any, ...] = ()  # which of several marks it is, or a sample's channel


class NotEnough(Exception):
    """Valid readings that do not meet an experiment's rule of evidence."""


class Study(ABC):
    """What the backend, the card and the verifier need of one instance."""

    name: ClassVar[str]
    objective: ClassVar[str]
    facts: ClassVar[str]  # what the apparatus does not say of itself
    evidence: ClassVar[str]  # the rule that readings must meet, in words
    quantities: ClassVar[Mapping[str, Quantity]]
    level: ClassVar[Level | None] = None
    dimension: ClassVar[Dimension | None] = None

    bench: Bench
    truth: Any

    @abstractmethod
    def __init__(self, random: np.random.Generator) -> None: ...

    @property
    def true_values(self) -> Values:
        return self.truth

    @property
    def citable(self) -> Sequence[str]:
        """The instruments whose readings are evidence."""
        return [piece.name for piece in self.bench.pieces if isinstance(piece, Instrument)]

    def advance(self, seconds: float) -> None:  # noqa: B027
        """Step the models that have a state of their own."""

    @abstractmethod
    def is_set_up(self) -> bool:
        """Whether the bench is now in a state in which it measures."""

    @abstractmethod
    def setting(self) -> Any:
        """A copy of what a reading depends on now, such as which part is where. It is kept with each reading."""

    def fault(self, instrument: str) -> str | None:
        """Why a reading of an instrument would not count now."""
        return None

    @abstractmethod
    def conclude(self, measurements: Sequence[Measurement]) -> Values:
        """What the readings give for each quantity. It may raise `NotEnough`."""

    def trial(self) -> str | None:
        """After the answer: why the bench as it was left misses the objective. It must change nothing."""
        return None

    def unsafe(self) -> str | None:
        """What has yet to be put right, beyond controls and parts."""
        return None


class Experiment(Study):
    """Subclass this. The verifier fits `expected` to the cited readings, so any sound method is accepted."""

    def __init__(self, random: np.random.Generator) -> None:
        self.bench, self.hidden = Bench(random, sleeps=True), Hidden(random)
        self.build(self.bench, self.hidden)

    @cached_property
    def truth(self) -> Values:
        return self.results(self.hidden)

    @abstractmethod
    def build(self, bench: Bench, hidden: Hidden) -> None:
        """Draw the hidden parameters, and lay out the apparatus."""

    @abstractmethod
    def expected(self, hidden: Hidden, measurement: Measurement) -> float:
        """What the instrument would have shown at the measurement's setting, were these the hidden parameters."""

    def results(self, hidden: Hidden) -> Values:
        """The quantities that are asked for. By default they are the hidden parameters of the same names."""
        return {name: hidden[name] for name in self.quantities}

    def require(self, measurements: Sequence[Measurement]) -> None:
        """Raise `NotEnough` if `evidence` asks for more than that the readings determine the answer."""

    def sigma(self, measurement: Measurement) -> float:
        """A reading's standard error, where that is more than the instrument's own."""
        return measurement.sigma

    def conclude(self, measurements: Sequence[Measurement]) -> Values:
        self.require(measurements)
        if not measurements:
            raise NotEnough("there are none")

        def misfit(hidden: Hidden) -> list[float]:
            return [(self.expected(hidden, one) - one.value) / self.sigma(one) for one in measurements]

        best, *rivals = fit_each_model(self.hidden, misfit)
        if rivals and rivals[0].chi_square < best.chi_square + DECISIVE:
            open_ones = [str(name) for name, model in best.models.items() if model != rivals[0].models[name]]
            raise NotEnough(f"they do not tell the {' and '.join(open_ones)}")
        values, errors = best.estimate(self.results)
        for name, error in errors.items():
            quantity = self.quantities[name]
            if not error <= (allowed := quantity.allowance(float(values[name]))):
                raise NotEnough(f"they leave {name} uncertain by {error / allowed:.2g} times its tolerance")
        return values


def require_different(settings: Iterable[Hashable], fewest: int, what: str) -> None:
    """Raise `NotEnough` unless there are this many different ones. `what` names them, in the plural."""
    if (count := len(set(settings))) < fewest:
        raise NotEnough(f"{fewest} different {what} are needed, not {count}")
