"""No module imports, however indirectly, one that imports it. Imports inside functions and for typing count too."""

import ast
import graphlib
import tomllib
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[1]
FOLDERS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"]


def modules():
    """By the names that they are imported under, which import-linter does not know."""
    for package, folder in FOLDERS.items():
        for file in (ROOT / folder).rglob("*.py"):
            parts = file.relative_to(ROOT / folder).with_suffix("").parts
            yield ".".join([package, *parts]).removesuffix(".__init__"), file


def imported_by(name, file, known):
    package = name if file.name == "__init__.py" else name.rpartition(".")[0]
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            yield from (inner if (inner := f"{source}.{alias.name}") in known else source for alias in node.names)


def test_there_are_no_import_circles():
    files = dict(modules())
    graph = {name: set(imported_by(name, file, files)) & files.keys() for name, file in files.items()}
    assert "bridge.sim_backend.backend" in graph["bridge.suites.lab.backend"]
    graphlib.TopologicalSorter(graph).prepare()  # raises with a circle's modules
