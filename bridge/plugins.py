"""Tools, backends, transports, scenes and commands are found through entry points, ours included."""

import sys
from functools import cache, lru_cache
from importlib import metadata
from importlib.metadata import EntryPoint
from typing import Any

from bridge.errors import ArmbridgeError


def entry_points(group: str) -> list[EntryPoint]:
    return list(_installed(tuple(sys.path)).select(group=group))


@lru_cache(maxsize=1)
def _installed(search_path: tuple[str, ...]) -> Any:
    """Every installed package is read to list any one group, so that is done once for a search path."""
    return metadata.entry_points()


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
