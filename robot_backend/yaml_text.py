"""Reading YAML with every value kept as text, so that 012345678901 stays a serial number and `no` a name."""

import contextlib
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from bridge.errors import ArmbridgeError
from bridge.text import read_text

MAX_FILE_SIZE = 100_000  # bytes
MAX_DEPTH = 30
MAX_VALUES = 20_000  # counting each use of an alias
NULL, MERGE = "tag:yaml.org,2002:null", "tag:yaml.org,2002:merge"
_PASTED = str.maketrans("\u00a0\u2018\u2019\u201c\u201d", " ''\"\"")  # what word processors make of spaces and quotes
_SAID = {"missing": "is missing", "model_type": "must hold keys, each as `key: value`"}

Place = tuple[str | int, ...]
Model = TypeVar("Model", bound=BaseModel)


class YamlError(Exception):
    def __init__(self, problem: str, line: int | None = None) -> None:
        super().__init__(problem)
        self.line = line


class UnknownKey(ValueError):
    def __init__(self, key: str, advice: str) -> None:
        super().__init__(f"is not a key; {advice}")
        self.key = key


class Document:
    """`content` is dictionaries, lists and strings, with None for a key that has no value."""

    def __init__(self, text: str) -> None:
        if max(accumulate((letter in "[{") - (letter in "]}") for letter in text), default=0) > MAX_DEPTH:
            raise YamlError("its brackets are nested too deeply")  # PyYAML would take seconds to say so
        self._lines: dict[Place, int] = {}
        self._count = 0
        try:
            # `ros2 topic echo` ends a message with ---, which begins an empty document.
            roots = [root for root in yaml.compose_all(text.translate(_PASTED), yaml.SafeLoader) if root.tag != NULL]
            if len(roots) > 1:
                raise YamlError("a second document begins here", roots[1].start_mark.line + 1)
            self.content = self._plain(roots[0], ()) if roots else {}
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark
            problem = "indent with spaces, not tabs" if "'\\t'" in str(error.problem) else error.problem
            raise YamlError(f"this is not YAML: {problem}", mark.line + 1 if mark else None) from error
        except (yaml.YAMLError, RecursionError) as error:
            raise YamlError("this is not YAML text, or is nested too deeply") from error

    def validated(self, model: type[Model], context: object = None) -> Model:
        try:
            return model.model_validate(self.content, context=context)
        except ValidationError as error:
            problem = error.errors()[0]
            place, cause = problem["loc"], problem.get("ctx", {}).get("error")
            if isinstance(cause, UnknownKey):
                place = (*place, cause.key)
            said = _SAID.get(problem["type"], problem["msg"]).removeprefix("Value error, ").removeprefix("Input ")
            name = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place if part != "[key]")
            raise YamlError(f"{repr(name.lstrip('.')[:120])[1:-1] or 'it'} {said}", self.line_of(place)) from error

    def line_of(self, place: Place) -> int | None:
        """The line of a value, or of the nearest section round it."""
        return next((self._lines[place[:end]] for end in range(len(place), 0, -1) if place[:end] in self._lines), None)

    def _plain(self, node: yaml.Node, place: Place) -> Any:
        self._count += 1
        if self._count > MAX_VALUES:
            raise YamlError(f"it holds more than {MAX_VALUES} values")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place)
        if isinstance(node, yaml.SequenceNode):
            self._lines.update({(*place, index): item.start_mark.line + 1 for index, item in enumerate(node.value)})
            return [self._plain(item, (*place, index)) for index, item in enumerate(node.value)]
        return node.value.strip()

    def _mapping(self, node: yaml.MappingNode, place: Place) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if key.tag == MERGE and isinstance(value, yaml.MappingNode):
                merged |= self._plain(value, place)
            elif not isinstance(key, yaml.ScalarNode):
                raise YamlError("a key must be a name", line)
            elif key.value in own:
                raise YamlError(f"{key.value!r:.40} is given twice", line)
            elif value.tag == NULL and ":" in key.value:
                raise YamlError(f"{key.value!r:.40} needs a space after the colon", line)
            else:
                self._lines[*place, key.value] = line
                own[key.value] = None if value.tag == NULL else self._plain(value, (*place, key.value))
        return merged | own


@contextlib.contextmanager
def naming(path: Path, label: str) -> Iterator[None]:
    """Turns a `YamlError` into the line that a user sees. `label` is as in "cell file"."""
    try:
        yield
    except YamlError as error:
        raise ArmbridgeError(f"{label} {path}{f', line {error.line}' if error.line else ''}: {error}") from error


def read_yaml(path: Path, label: str, model: type[Model]) -> Model:
    with naming(path, label):
        return Document(read_text(path, label, MAX_FILE_SIZE)).validated(model)
