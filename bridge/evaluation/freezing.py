"""Hashes of the code that decides a sweep: Armbridge's own, a user's suite, and the agent."""

import ast
import hashlib
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.machinery import PathFinder
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from bridge import plugins
from bridge.evaluation.agents import Agent

PACKAGES = (
    "bridge",
    "bridge.tools",
    "bridge.sim_backend",
    "bridge.suites",
    "bridge.robot_backend",
    "bridge.calibration",
)
LIBRARIES = ("mujoco", "numba", "numpy", "scipy")
SOURCES = (".py", ".xml", ".md", ".yaml")
SCRIPTS = (".py", ".sh", ".bash", ".js", ".mjs", ".ts", ".rb", ".pl", ".jl", ".jar")


def hash_files(files: Iterable[str | Path]) -> dict[str, str]:
    return {str(file): _hash_file(Path(file)) for file in sorted(set(map(Path, files)))}


@cache
def own_code() -> str:
    """As this process first found it, which is what it runs. It is the same wherever Armbridge is installed."""
    hashes: dict[str, str] = {}
    for package in PACKAGES:
        spec = find_spec(package)
        for folder in map(Path, (spec and spec.submodule_search_locations) or ()):
            hashes |= {f"{package}/{file.relative_to(folder)}": _hash_file(file) for file in _sources_in(folder)}
    return hashlib.sha256(repr(sorted(hashes.items())).encode()).hexdigest()


@cache
def software() -> dict[str, str]:
    """Likewise, the libraries that it has loaded."""
    return {name: version(name) for name in LIBRARIES}


def suite_files(reference: str) -> list[Path]:
    source = reference.rpartition(":")[0] or plugins.available("suites")[reference].module
    return _files_of(source, Path.cwd())


def agent_files(agent: Agent) -> list[Path]:
    return _own_files(agent) + (_own_files(agent.fresh) if agent.fresh else [])


def _own_files(agent: Agent) -> list[Path]:
    """Of a command's arguments only scripts count: any other file may be one that it writes to."""
    if agent.kind == "callable":
        return _files_of(agent.target[0].rpartition(":")[0], agent.folder or Path.cwd())
    if agent.kind not in ("script", "command"):
        return []
    scripts = [Path(word) for word in agent.target[1:] if word.startswith("/") and word.endswith(SCRIPTS)]
    return [file for script in [Path(agent.target[0]), *scripts] for file in _with_neighbours(script, set())]


def _files_of(source: str, folder: Path) -> list[Path]:
    """A file with its neighbours, or a module's whole package, which is not imported to find it."""
    if source.endswith(".py"):
        return list(_with_neighbours(Path(source), set()))
    top = source.partition(".")[0]
    if top in ("bridge", "") or not (spec := find_spec(top) or PathFinder.find_spec(top, [*sys.path, str(folder)])):
        return []
    if spec.submodule_search_locations:
        return [file for place in spec.submodule_search_locations for file in _sources_in(Path(place))]
    return list(_with_neighbours(Path(str(spec.origin)), set()))


def _with_neighbours(file: Path, seen: set[Path]) -> Iterator[Path]:
    """A file, the modules beside it that it imports, and the MJCF files beside it that it names."""
    if file in seen or not file.is_file():
        return
    seen.add(file)
    yield file
    try:
        nodes = list(ast.walk(ast.parse(file.read_bytes()))) if file.suffix == ".py" else []
    except (SyntaxError, ValueError, OSError):  # whoever runs it will say so
        return
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module]
    for top in {module.partition(".")[0] for module in modules} - {"bridge"}:
        yield from _with_neighbours(file.with_name(f"{top}.py"), seen)
        if (file.parent / top / "__init__.py").is_file():
            yield from _sources_in(file.parent / top)
    for text in (node.value for node in nodes if isinstance(node, ast.Constant)):
        if isinstance(text, str) and text.endswith(".xml") and len(text) < 200 and text.isprintable():
            yield from _with_neighbours(file.parent / text, seen)


def _sources_in(folder: Path) -> Iterator[Path]:
    return (file for file in folder.rglob("*") if file.suffix in SOURCES and file.is_file())


def _hash_file(file: Path) -> str:
    try:
        with file.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()
    except OSError:
        return "missing"
