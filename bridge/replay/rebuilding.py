"""The simulation as a run found it. A record can come from anyone, so it can build nothing else."""

from collections.abc import Sequence
from typing import Any

from bridge import plugins
from bridge.errors import ArmbridgeError
from bridge.gate.context import Tool
from bridge.ports import Backend
from bridge.record import Record


def episode_of(record: Record) -> dict[str, Any] | None:
    """The task, seed and split, if the run was an episode of an evaluation."""
    episode = record.start.get("metadata", {}).get("episode")
    return episode if isinstance(episode, dict) and {"task", "seed", "split"} <= episode.keys() else None


def require_replayable(record: Record) -> None:
    _simulation_class(record)


def rebuild(record: Record, suite: Any = None) -> tuple[Backend, Sequence[Tool]]:
    """The backend and the tools that came with it. An episode's are built by its task, in `suite` or one installed."""
    _simulation_class(record)
    episode = episode_of(record)
    if episode is None and suite is not None:
        raise ArmbridgeError(f"{record.folder} is not an episode of an evaluation, so it needs no suite")
    if episode is None:
        return rebuild_backend(record), ()
    task = _installed_task(episode["task"]) if suite is None else suite.task(episode["task"])
    instance = task.instance(episode["seed"], episode["split"])
    if not isinstance(instance.backend, plugins.load("backends", "sim")):
        instance.backend.close()
        raise ArmbridgeError(f"the task {task.name} does not run in the MuJoCo simulation, so it is not replayed")
    return instance.backend, instance.tools


def rebuild_backend(record: Record, **added: Any) -> Backend:
    """From the options in the first entry."""
    build = _simulation_class(record)
    try:
        return build(**record.start["backend"]["options"], **added)
    except ArmbridgeError as error:
        raise ArmbridgeError(f"the run's simulation cannot be built again: {error}") from error


def _simulation_class(record: Record) -> type:
    described = record.start["backend"]
    name = described["name"]
    build = plugins.load("backends", name) if name in plugins.available("backends") else None
    if not (isinstance(build, type) and issubclass(build, plugins.load("backends", "sim"))):
        raise ArmbridgeError(f"only a run in the MuJoCo simulation can be replayed, and this one ran on {name!r}")
    if described["options"].get("realtime"):
        raise ArmbridgeError("this run was simulated in real time, which never repeats; only lockstep runs replay")
    return build


def _installed_task(name: str) -> Any:
    for suite in sorted(plugins.available("suites")):
        for task in plugins.load("suites", suite).tasks:
            if task.name == name:
                return task
    raise ArmbridgeError(f"no installed suite has this episode's task {name!r:.80}. Name its suite with --suite")
