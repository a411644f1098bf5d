"""Finding a user's planner, checker or tool from its name on the command line."""

import importlib.util
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from bridge.agent.redaction import one_line
from bridge.errors import ArmbridgeError
from bridge.gate.context import Tool


def load_object(reference: str) -> Any:
    """`package.module:name`, or `path/to/file.py:name`."""
    source, _, name = reference.rpartition(":")
    if not source or not name:
        raise ArmbridgeError(f"{one_line(reference)!r} must have the form module:name or file.py:name")
    try:
        module = _import_file(Path(source).expanduser().resolve()) if source.endswith(".py") else _import_module(source)
    except (Exception, SystemExit) as error:  # a script may parse the command line, and exit
        raise ArmbridgeError(f"cannot load {source}: {type(error).__name__}: {one_line(error)}") from error
    if not hasattr(module, name):
        raise ArmbridgeError(f"{source} has nothing called {name!r}")
    return getattr(module, name)


def build_object(reference: str, **options: Any) -> Any:
    """What a user's class or function makes of `options`."""
    build = load_object(reference)
    try:
        return build(**options)
    except ArmbridgeError:
        raise
    except Exception as error:
        raise ArmbridgeError(f"cannot create {reference}: {type(error).__name__}: {one_line(error)}") from error


def load_callable(reference: str) -> Any:
    """A function, or an instance of a class that takes no arguments."""
    found = load_object(reference)
    found = build_object(reference) if isinstance(found, type) else found
    if not callable(found):
        raise ArmbridgeError(f"{reference} is a {type(found).__name__}, which cannot be called")
    return found


def load_tool(reference: str) -> Tool:
    if not isinstance(found := load_object(reference), Tool):
        raise ArmbridgeError(f"{reference} is a {type(found).__name__}, not a bridge.toolkit.Tool")
    return found


def _import_module(name: str) -> ModuleType:
    _search_in(Path.cwd())
    return importlib.import_module(name)


@cache
def _import_file(path: Path) -> ModuleType:
    _search_in(path.parent)
    spec = importlib.util.spec_from_file_location(f"armbridge_plugin_{path.stem}", path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _search_in(folder: Path) -> None:
    """As Python does for a script, but last, so that the folder hides no installed package."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
