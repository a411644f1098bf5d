"""A family of tasks, and its place in the suite's index."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from bridge.evaluation import Task

Workflow = Literal["interactive control", "policy development", "perception", "mechanical design"]


@dataclass(frozen=True)
class Family:
    """Tasks count alike within a family, families within a workflow, and the four workflows in the index.

    number: that of RLE-Bench's family of the same kind.
    tasks: each has a reference, so that a sweep that names no task can run. Their `group` is set here.
    """

    number: int
    name: str
    workflow: Workflow
    tasks: Sequence[Task]

    def __post_init__(self) -> None:
        group = f"{self.workflow} / {self.name}"
        object.__setattr__(self, "tasks", tuple(replace(task, group=group) for task in self.tasks))
