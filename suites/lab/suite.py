"""The experiments as tasks."""

import gc
from functools import partial

from bridge.evaluation.task import Instance, Solver, Split, Suite, Task
from bridge.sim_backend.backend import Sensors

from .backend import LabBackend
from .card import BUDGET, task_card
from .experiment import Study
from .experiments import EXPERIMENTS
from .reference import SOLVERS
from .scoring import judge


def lab_task(experiment: type[Study], reference: Solver | None = None, sensors: Sensors = "ideal") -> Task:
    """A task for any experiment, your own included."""
    return Task(experiment.name, experiment.objective, partial(_build, experiment, sensors), judge, reference, BUDGET)


def _build(experiment: type[Study], sensors: Sensors, seed: int, split: Split) -> Instance:
    gc.collect()  # a bench and its pieces refer to each other, so each earlier one would keep some 60 MB
    backend = LabBackend(experiment, seed, split, sensors)
    return Instance(backend, task_card(backend.experiment), backend.experiment.truth, tools=backend.tools)


def _suite(name: str, sensors: Sensors) -> Suite:
    tasks = [lab_task(experiment, SOLVERS[name], sensors) for name, experiment in EXPERIMENTS.items()]
    return Suite(name, tasks, "Textbook experiments in which the agent must act to know")


SUITE, FIELD_SUITE = _suite("lab", "ideal"), _suite("lab-field", "field")
