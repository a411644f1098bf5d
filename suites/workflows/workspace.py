"""What the families that are solved away from the cell share: their budget, and the files that they hand out."""

import io
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from bridge import Budget
from bridge.evaluation import Artifact

BUDGET = Budget(calls=20, seconds=600, wall_seconds=7200)
SEVERITY = {"development": 0.5, "hidden": 1.0}  # how much of each stated range the conditions cover
WEIGHTS = Artifact("weights.npz", "Whatever your code wants to load. It may be an empty file.", 50_000_000)
NO_CELL = "The arm plays no part in this task: only the files that you leave are judged, and finish hands them in."


def source_of(module: ModuleType) -> bytes:
    """A module that is handed out, or submitted by a reference, must import nothing from this suite."""
    return Path(str(module.__file__)).read_bytes()


def as_npz(arrays: dict[str, Any]) -> bytes:
    np.savez_compressed(file := io.BytesIO(), **arrays)
    return file.getvalue()
