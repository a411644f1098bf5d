"""Partial credit, as all families give it."""

from collections.abc import Mapping

import numpy as np
from pydantic import JsonValue

from bridge.evaluation import Verdict

PASS_MARK = 0.6  # a score from here on counts as a success


def ramp(value: float, nothing: float, full: float) -> float:
    """0 at `nothing`, 1 at `full`, and linear between; either may be the larger. What is not a number earns 0."""
    return float(np.clip(np.nan_to_num((value - nothing) / (full - nothing), nan=0.0), 0, 1))


def by_score(score: float, reason: str, stage: str, details: Mapping[str, JsonValue] | None = None) -> Verdict:
    """The score is rounded to four places. `stage` is where a score under the pass mark failed."""
    score = round(ramp(score, 0, 1), 4)
    passed = score >= PASS_MARK
    return Verdict(
        success=passed, reason=reason, score=score, stage=None if passed else stage, details=dict(details or {})
    )


def rounded(figures: Mapping[str, float]) -> dict[str, JsonValue]:
    """For a verdict's details."""
    return {name: round(figure, 4) for name, figure in figures.items()}
