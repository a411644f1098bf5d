"""The suite `workflows`: the four kinds of work that RLE-Bench asks of a robotics engineer, in nine families of tasks.

Each family is a sub-package with a `FAMILY`. Listing the suite imports them all, so they build nothing and import
nothing heavy until an instance is asked for.
"""

import importlib
import pkgutil

from bridge.evaluation import Suite

from . import bin_clearing, fingertips, imitation, pose_estimation
from .family import Family


def _find_families() -> list[Family]:
    packages = [
        importlib.import_module(f".{each.name}", __name__) for each in pkgutil.iter_modules(__path__) if each.ispkg
    ]
    return sorted((package.FAMILY for package in packages if hasattr(package, "FAMILY")), key=lambda each: each.number)


FIRST_TASKS = (bin_clearing.TASK, pose_estimation.TASK, imitation.TASK, fingertips.TASK)  # one for each workflow
FAMILIES = _find_families()
SUITE = Suite(
    "workflows",
    [*FIRST_TASKS, *(task for family in FAMILIES for task in family.tasks)],
    "Interactive control, perception, policy development and mechanical design.",
)

__all__ = ["SUITE"]
