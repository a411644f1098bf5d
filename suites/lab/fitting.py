"""What cited readings say of the hidden parameters, whichever method they were taken by."""

import itertools
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.optimize import OptimizeResult, approx_fprime, least_squares

from bridge.geometry import Array

from .hidden import Hidden

Values = Mapping[str, float | str]

STEP = 1e-4  # for derivatives, in halves of a parameter's range
FURTHEST = 4.0  # that a parameter may go from the middle of its range, in the same unit
EVALUATIONS = 20


class Fit:
    """Weighted least squares, in which a parameter that no reading bears on is as uncertain as its range is wide.

    The search starts at the true values, which only picks the minimum: readings that say nothing leave it uncertain.
    """

    def __init__(self, hidden: Hidden, misfit: Callable[[Hidden], Sequence[float]], models: Mapping[Hashable, Any]):
        """`misfit` gives each reading's residual in standard deviations. `models` fixes what `Hidden.choose` drew."""
        self._hidden, self.models = hidden, models
        misfit(probe := hidden.with_values(models))
        self._unknowns = probe.unknowns
        start = [span.place_of(hidden.values[name]) for name, span in hidden.ranges.items()] + [0] * len(self._unknowns)

        def residuals(places: Array) -> Array:
            return np.concatenate([np.nan_to_num(misfit(self._at(places)), nan=1e9, posinf=1e9, neginf=-1e9), places])

        places = np.array(start, float)
        if self._unknowns:  # these first: while an amplitude is 0, nothing holds a frequency in its minimum
            drawn = places[: len(hidden.ranges)]
            places[len(drawn) :] = _search(lambda rest: residuals(np.append(drawn, rest)), places[len(drawn) :]).x
        found = _search(residuals, places)
        self._places, self._slopes, self.chi_square = found.x, found.jac, 2 * found.cost

    def estimate(self, results: Callable[[Hidden], Values]) -> tuple[Values, dict[str, float]]:
        """The results at the best fit, and the standard errors of those that are numbers."""
        best = results(self._at(self._places))
        names = [name for name, value in best.items() if not isinstance(value, str)]
        if not names:
            return best, {}

        def numbers(places: Array) -> Array:
            values = results(self._at(places))
            return np.array([values[name] for name in names])

        gradients = approx_fprime(self._places, numbers, STEP).reshape(len(names), -1)
        errors = np.linalg.norm(gradients @ np.linalg.pinv(self._slopes), axis=1)
        return best, dict(zip(names, errors.tolist(), strict=True))

    def _at(self, places: Array) -> Hidden:
        rest = iter(places.tolist())
        drawn = {name: span.at(next(rest)) for name, span in self._hidden.ranges.items()}
        arisen = {key: true + spread * next(rest) for key, (true, spread) in self._unknowns.items()}
        return self._hidden.with_values({**self.models, **drawn, **arisen})


def _search(residuals: Callable[[Array], Array], start: Array) -> OptimizeResult:
    def slopes(places: Array) -> Array:
        return approx_fprime(places, residuals, STEP).reshape(-1, len(places))

    return least_squares(residuals, start, slopes, (-FURTHEST, FURTHEST), ftol=1e-4, max_nfev=EVALUATIONS)


def fit_each_model(hidden: Hidden, misfit: Callable[[Hidden], Sequence[float]]) -> list[Fit]:
    """The best first."""
    models = (dict(zip(hidden.options, chosen, strict=True)) for chosen in itertools.product(*hidden.options.values()))
    return sorted((Fit(hidden, misfit, model) for model in models), key=lambda fit: fit.chi_square)
