"""Tools, backends, transports, scenes and commands are found through entry points, ours included."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from bridge.errors import ArmbridgeError


@cache
def available(kind: str) -> dict[str, EntryPoint]:
    """The entry points of the group `armbridge.<kind>`, by name. A user's keeps its name if ours has it too."""
    entries = sorted(entry_points(group=f"armbridge.{kind}"), key=lambda entry: not _is_ours(entry))
    return {entry.name: entry for entry in entries}


@cache
def built_in(kind: str) -> dict[str, EntryPoint]:
    """Armbridge's own entry points of the group, whatever else is installed."""
    return {entry.name: entry for entry in entry_points(group=f"armbridge.{kind}") if _is_ours(entry)}


def load(kind: str, name: str) -> Any:
    """Import one plug-in. An unknown name lists the valid ones."""
    entries = available(kind)
    if name not in entries:
        raise ArmbridgeError(f"{name!r} is not among the {kind}: {', '.join(sorted(entries))}")
    return entries[name].load()


def _is_ours(entry: EntryPoint) -> bool:
    return entry.module.partition(".")[0] == __package__
