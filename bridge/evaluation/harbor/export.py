"""Writing a plan's episodes as Harbor tasks."""

import contextlib
import json
import os
from collections.abc import Callable, Iterator
from importlib.metadata import PackageNotFoundError, distribution, version
from pathlib import Path

from bridge import plugins
from bridge.evaluation import freezing
from bridge.evaluation.episode import with_contract
from bridge.evaluation.harbor import layout
from bridge.evaluation.harbor.wheels import build_wheel, wheel_name
from bridge.evaluation.plan import Episode, Plan
from bridge.evaluation.suites import load_suite
from bridge.evaluation.task import Task
from bridge.record.output import new_folder

PINNED = (*freezing.LIBRARIES, "opencv-python-headless")


def export_harbor(plan: Plan, folder: Path, on_task: Callable[[str], None] = lambda name: None) -> None:
    """A task for each episode, in `folder`, which must be new or empty. Only their tests/ hold the seeds."""
    suite, wheels = load_suite(plan.suite), {whole: build_wheel(whole) for whole in (False, True)}
    reference, sources = _carried(plan.suite)
    written: dict[bytes, Path] = {}
    with new_folder(folder.expanduser()) as partial:
        for episode in plan.episodes:
            name = Path(episode.folder).name
            for path, content in _files(plan, episode, suite.task(episode.task), reference, sources, wheels):
                _write(partial / name / path, content, written if path.endswith(".whl") else {})
            (partial / name / "environment" / "workspace").mkdir(exist_ok=True)
            on_task(name)


def _files(
    plan: Plan, episode: Episode, task: Task, suite: str, sources: dict[str, bytes], wheels: dict[bool, bytes]
) -> Iterator[tuple[str, str | bytes]]:
    listing = next(each for each in plan.catalogue if each.name == task.name)
    extras = [plan.suite] if plan.suite in (distribution("armbridge").metadata.get_all("Provides-Extra") or ()) else []
    instance = task.instance(episode.seed, episode.split)
    instance.backend.close()
    text, pins = with_contract(str(instance.instruction), task), _pins(only_physics=bool(extras))
    yield "instruction.md", layout.instruction(text, listing)
    yield "task.toml", layout.task_toml(f"{plan.name}-{Path(episode.folder).name}", listing)

    yield "environment/Dockerfile", layout.agents_dockerfile()
    yield "environment/docker-compose.yaml", layout.compose()
    yield "environment/constraints.txt", pins
    yield f"environment/{wheel_name()}", wheels[False]
    for name, data in {**instance.files, "instruction.txt": f"{text}\n".encode()}.items():
        yield f"environment/workspace/{name}", data

    which = {"suite": suite, "task": task.name}
    secret = {"seed": episode.seed, "split": episode.split, "tier": plan.tier, "budget": listing.budget.model_dump()}
    yield "tests/episode.json", json.dumps(which | secret, indent=1)
    yield "tests/Dockerfile", layout.judges_dockerfile(["eval", *extras])
    yield "tests/constraints.txt", pins
    yield "tests/cell.sh", layout.script("cell")
    yield "tests/stop.sh", layout.stop_script()
    yield "tests/test.sh", layout.script("verify")
    if task.reference is not None:
        yield "solution/episode.json", json.dumps(which, indent=1)
        yield "solution/solve.sh", layout.solve_script(extras)
    for private in ("tests", "solution")[: 1 + (task.reference is not None)]:
        yield f"{private}/{wheel_name()}", wheels[True]
        yield from ((f"{private}/suite/{name}", data) for name, data in sources.items())


def _carried(suite: str) -> tuple[str, dict[str, bytes]]:
    """A suite that is not built in travels with its tasks: its name there, and its files."""
    if not (files := freezing.suite_files(suite)):
        return suite, {}
    source, _, name = (suite if ":" in suite else plugins.available("suites")[suite].value).rpartition(":")
    if source.endswith(".py"):
        root, source = Path(source).parent, Path(source).name
    else:
        common = Path(os.path.commonpath([file.parent for file in files]))
        root = common.parent if common.name == source.partition(".")[0] else common
    beneath = [file for file in files if file.resolve().is_relative_to(root.resolve())]
    return f"{source}:{name}", {str(file.resolve().relative_to(root.resolve())): file.read_bytes() for file in beneath}


def _pins(only_physics: bool) -> str:
    """Another simulator's own requirements may rule out the numpy that is installed here."""
    lines = []
    for name in ("mujoco",) if only_physics else PINNED:
        with contextlib.suppress(PackageNotFoundError):
            lines.append(f"{name}=={version(name)}\n")
    return "".join(lines)


def _write(path: Path, content: str | bytes, written: dict[bytes, Path]) -> None:
    """What is in `written` already is linked to, where the file system can."""
    data = content.encode() if isinstance(content, str) else content
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        path.hardlink_to(written[data])
    except (KeyError, OSError):
        path.write_bytes(data)
        written[data] = path
    if path.suffix == ".sh":
        path.chmod(0o755)
