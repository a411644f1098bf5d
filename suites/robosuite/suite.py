"""robosuite's Lift, Stack and PickPlaceCan as a suite. The backend's verdict is robosuite's own."""

from functools import partial

import numpy as np

from bridge.evaluation import Split, Suite, Task

from . import reference
from .backend import RobosuiteBackend


def _build(task: str, seed: int, split: Split) -> RobosuiteBackend:
    if split == "development":
        return RobosuiteBackend(task, seed)
    return RobosuiteBackend(task, int(np.random.default_rng([seed, 1]).integers(2**31)), "realistic")


_TASKS = {
    "Lift": ("Lift the red cube at least 5 cm, and keep holding it.", reference.lift),
    "Stack": ("Stack the red cube on the green cube, and let go.", reference.stack),
    "PickPlaceCan": (
        "Put the red can in the dark bin's compartment that shows a see-through can, around x = 0.70, y = 0.50. "
        "Let go, and move away from it.",
        reference.pick_place_can,
    ),
}
SUITE = Suite(
    "robosuite",
    [Task(name, text, partial(_build, name), reference=solver) for name, (text, solver) in _TASKS.items()],
    "robosuite's own scenes and success checks. Hidden scenes have realistic sensors.",
)
