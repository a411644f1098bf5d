"""What the workflows share: their random streams, their cells, and scoring by trials."""

import zlib
from collections.abc import Sequence

import numpy as np

from bridge.evaluation import Split, Verdict
from bridge.sim_backend.backend import SimBackend
from bridge.sim_backend.scenes.scene import Scene

from ..manipulation.variants import hidden_cell


def stream(seed: int, *names: object) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(repr(names).encode())])


def cell_for(scene: Scene, random: np.random.Generator, split: Split) -> SimBackend:
    return SimBackend(scene) if split == "development" else hidden_cell(scene, random)


def by_trials(problems: Sequence[str | None], needed: int, stage: str) -> Verdict:
    """`problems` has None for each trial that passed. The score is their share."""
    passed = problems.count(None)
    first = "".join([f". The first failure: {problem}" for problem in problems if problem][:1])
    return Verdict(
        success=passed >= needed,
        reason=f"{passed} of {len(problems)} trials passed, and {needed} must{first}",
        score=passed / len(problems),
        stage=None if passed >= needed else stage,
        details={"trials": [problem or "passed" for problem in problems]},
    )
