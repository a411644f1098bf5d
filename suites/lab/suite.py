"""The experiments as tasks."""

from functools import partial

from bridge.evaluation.task import Instance, Solver, Split, Suite, Task
from bridge.gate.budget import Budget

from .backend import LabBackend
from .card import task_card
from .experiment import Experiment
from .experiments import EXPERIMENTS
from .reference import SOLVERS
from .scoring import judge

# Enough for an agent at T0, which needs many calls for what one skill does.
BUDGET = Budget(calls=1000, seconds=1800, wall_seconds=3600)


def lab_task(experiment: type[Experiment], reference: Solver | None = None) -> Task:
    """A task for any experiment, a plug-in's included."""
    return Task(experiment.name, experiment.objective, partial(_build, experiment), judge, reference, BUDGET)


def _build(experiment: type[Experiment], seed: int, split: Split) -> Instance:
    backend = LabBackend(experiment, seed, split)
    return Instance(backend, task_card(backend.experiment), backend.experiment.truth, tools=backend.tools)


SUITE = Suite(
    "lab",
    [lab_task(experiment, SOLVERS[name]) for name, experiment in EXPERIMENTS.items()],
    "Textbook experiments in which the agent must act to know",
)
