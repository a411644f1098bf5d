"""The exceptions that cross module boundaries."""

import difflib
import json
import shlex
import sys
from collections.abc import Iterable
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bridge.contract import Result


class ArmbridgeError(Exception):
    """A problem that the user can fix. Its text is one line that names the cause."""


class ToolError(ArmbridgeError):
    """A typed tool method got a result whose status is not `ok`."""

    def __init__(self, result: "Result") -> None:
        super().__init__(f"{result.id} {result.status} ({result.code}): {result.message}")
        self.result = result
        self.status = result.status
        self.code = result.code

    def __reduce__(self) -> tuple[type["ToolError"], tuple["Result"]]:
        return type(self), (self.result,)


class RecordError(ArmbridgeError):
    """A record cannot be created, written or read."""


class DeviceFault(ArmbridgeError):
    """A backend's device cannot do what was asked. `code` becomes the result's code.

    `state_known` is false after a time-out or a lost link, when nobody can say where the arm is.
    """

    def __init__(self, code: str, message: str, state_known: bool = True) -> None:
        super().__init__(message)
        self.code = code
        self.state_known = state_known


class CannotDo(Exception):
    """Raised inside a tool to end its call. `fields` are added to the result.

    The gate reports `refused` if nothing has moved in this call, and `failed` otherwise.
    """

    def __init__(self, code: str, message: str, **fields: object) -> None:
        super().__init__(message)
        self.code = code
        self.fields = fields


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    choices = list(choices)
    close = difflib.get_close_matches(word, choices, n=1)
    return (f"did you mean {close[0]}? " if close else "") + f"The choices are {', '.join(choices)}"


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ArmbridgeError(f"{module} cannot be imported ({error}). {_how_to_install(extra)}") from error


def _how_to_install(extra: str) -> str:
    """Armbridge is not on PyPI, so the command names where this copy came from, and the Python that it is in."""
    from importlib.metadata import distributions  # these are slow to import
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    noted = (found.read_text("direct_url.json") for found in distributions(name="armbridge"))
    source = json.loads(next(filter(None, noted), "{}"))
    pip = [sys.executable, "-m", "pip", "install"]
    if not source:
        return f"In the Armbridge checkout, run: {shlex.join([*pip, f'.[{extra}]'])}"
    url = source["url"]
    if repository := source.get("vcs_info"):
        url = f"{repository['vcs']}+{url}@{repository['commit_id']}"
    if source.get("dir_info", {}).get("editable"):
        return f"Run: {shlex.join([*pip, '-e', f'{url2pathname(urlsplit(url).path)}[{extra}]'])}"
    return f"Run: {shlex.join([*pip, f'armbridge[{extra}] @ {url}'])}"
