"""What `--agent` names. Nothing here runs the agent's code: only its own process does."""

import re
import shlex
import shutil
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from bridge.agent.planners import PROVIDERS
from bridge.agent.redaction import one_line
from bridge.agent.skills import Skill
from bridge.errors import ArmbridgeError

Kind = Literal["reference", "idle", "claim", "model", "callable", "script", "command"]

BUILT_IN: dict[str, Kind] = {"reference": "reference", "idle": "idle", "claim": "claim"}
CHOICES = "reference, idle, claim, openai:MODEL, anthropic:MODEL, file.py, file.py:name, module:name or a command"
_CALLABLE = re.compile(r"(?P<source>.+\.py|[\w.]+):(?P<name>\w+)")


class Agent(BaseModel):
    """All of this may be known to the agent."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    label: str
    kind: Kind
    target: tuple[str, ...] = ()  # a reference, or a command's words
    folder: Path | None = None  # where the user was, for modules that are not installed
    options: dict[str, Any] = {}  # for a model's planner
    max_cost: float | None = None
    skills: tuple[Skill, ...] | None = None  # None: a planner gets the shipped ones
    variables: tuple[str, ...] = ()  # of the environment, passed on beside the usual
    # These are left out when there is none, so that earlier plans keep their hashes.
    reply_seconds: float | None = Field(None, exclude_if=lambda seconds: seconds is None)  # for a planner
    # Who takes over where a task hands over.
    fresh: "Agent | None" = Field(None, exclude_if=lambda agent: agent is None)


def read_agent(given: str, **fields: Any) -> Agent:
    kind, target = _classify(given.strip())
    if kind != "model" and fields.get("options"):
        raise ArmbridgeError(f"{', '.join(fields['options'])} can be set only for an openai: or anthropic: agent")
    folder = Path.cwd() if kind == "callable" and ".py:" not in target[0] else None
    return Agent(label=one_line(given, 200), kind=kind, target=target, folder=folder, **fields)


def _classify(given: str) -> tuple[Kind, tuple[str, ...]]:
    if given in BUILT_IN:
        return BUILT_IN[given], ()
    if given.partition(":")[0] in PROVIDERS:
        return "model", (given,)
    if found := _CALLABLE.fullmatch(given):
        source = found["source"]
        return "callable", (f"{_existing(source) if source.endswith('.py') else source}:{found['name']}",)
    if _is_file(given):  # perhaps with spaces in its name
        words = [given]
    else:
        try:
            words = shlex.split(given)
        except ValueError as error:
            raise ArmbridgeError(f"the agent's command cannot be read: {error}") from error
    if words and words[0].endswith(".py"):
        return "script", (_existing(words[0]), *map(_anchored, words[1:]))
    if not words or not (program := shutil.which(words[0]) or shutil.which(_anchored(words[0]))):
        problem = "is not executable" if words and _is_file(words[0]) else "was not found"
        raise ArmbridgeError(f"agent {one_line(words[0] if words else '', 80)!r} {problem}. Name {CHOICES}")
    return "command", (str(Path(program).absolute()), *map(_anchored, words[1:]))


def _is_file(word: str) -> bool:
    try:
        return Path(word).expanduser().is_file()
    except (OSError, RuntimeError, ValueError):
        return False


def _anchored(word: str) -> str:
    """The agent starts in a folder of its own, so a word that names a file here gets its whole path."""
    return str(Path(word).expanduser().absolute()) if _is_file(word) else word


def _existing(file: str) -> str:
    if not _is_file(file):
        raise ArmbridgeError(f"the agent's file {one_line(file)} does not exist")
    return _anchored(file)
