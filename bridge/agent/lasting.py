"""Memory that outlasts a run: one JSON file, which several runs may share. docs/agents.md has the format."""

import contextlib
import json
import os
import re
import sqlite3
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from bridge.agent.redaction import one_line
from bridge.errors import ArmbridgeError
from bridge.record.output import locked_folder, replacing, require_suffix
from bridge.text import read_text

FORMAT_VERSION = 1
MAX_ENTRIES, MAX_CHARACTERS, MAX_SOURCES, MAX_BYTES = 1000, 1000, 200, 20_000_000
MAX_WORDS = 100  # of a query


class _Stored(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Source(_Stored):
    record: str  # its folder
    head: str  # the hash of its newest entry at the time, which vouches for all before it
    ids: tuple[str, ...]  # of results in it


class Remembered(_Stored):
    id: Annotated[str, Field(pattern=r"^memory-[0-9]{1,9}$")]
    text: Annotated[str, Field(min_length=1, max_length=MAX_CHARACTERS)]
    saved: Annotated[str, Field(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$")]  # the day, in UTC
    sources: Annotated[tuple[Source, ...], Field(min_length=1, max_length=MAX_SOURCES)]


class _File(_Stored):
    format: int = FORMAT_VERSION
    issued: Annotated[int, Field(ge=0)] = 0  # so that no id is used twice
    entries: tuple[Remembered, ...] = ()


class LastingMemory:
    """The file is made by the first `save`. One that cannot be read is refused, and never overwritten."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser().resolve()
        require_suffix(self.path, ".json")
        self._read()

    def entries(self) -> list[Remembered]:
        """Oldest first."""
        return list(self._read().entries)

    def find(self, query: str, most: int = 10) -> list[Remembered]:
        """The entries that share words with the query, best first by BM25. With no words, the newest."""
        entries = self.entries()
        if not (words := list(dict.fromkeys(re.findall(r"\w+", query.lower())))[:MAX_WORDS]):
            return entries[::-1][:most]
        with contextlib.closing(sqlite3.connect(":memory:")) as index:
            index.execute("create virtual table entries using fts5(text, tokenize = porter)")
            index.executemany("insert into entries(rowid, text) values (?, ?)", enumerate(e.text for e in entries))
            best = "select rowid from entries where entries match ? order by rank, rowid desc limit ?"
            return [entries[row] for (row,) in index.execute(best, (" OR ".join(f'"{w}"' for w in words), most))]

    def save(self, text: str, sources: Sequence[Source], replaces: Sequence[str] = ()) -> Remembered:
        """Add an entry. It takes over the sources of those that it `replaces`, which is how memory is compacted."""
        if (
            not 0 < len(text) <= 10 * MAX_CHARACTERS
            or not 0 < len(line := one_line(text, len(text) * 9)) <= MAX_CHARACTERS
        ):
            raise ArmbridgeError(f"an entry's text must have 1 to {MAX_CHARACTERS:,} characters")
        with self._changing() as stored:
            kept, gone = _without(stored.entries, replaces)
            cited = tuple(dict.fromkeys([*(source for entry in gone for source in entry.sources), *sources]))
            if not 0 < len(cited) <= MAX_SOURCES:
                raise ArmbridgeError(f"an entry must cite 1 to {MAX_SOURCES} sources, and this would cite {len(cited)}")
            if len(kept) >= MAX_ENTRIES:
                raise ArmbridgeError(f"the memory holds {MAX_ENTRIES:,} entries already: compact or delete some")
            today = time.strftime("%Y-%m-%d", time.gmtime())
            number = max([stored.issued, *(int(each.id.rpartition("-")[2]) for each in stored.entries)]) + 1
            entry = Remembered(id=f"memory-{number}", text=line, saved=today, sources=cited)
            self._write(_File(issued=number, entries=(*kept, entry)))
        return entry

    def delete(self, ids: Sequence[str]) -> list[Remembered]:
        """All of them, or none if one is unknown."""
        with self._changing() as stored:
            kept, gone = _without(stored.entries, ids)
            self._write(_File(issued=stored.issued, entries=tuple(kept)))
        return gone

    @contextlib.contextmanager
    def _changing(self) -> Iterator[_File]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with locked_folder(self.path.parent):
                yield self._read()
        except OSError as error:
            raise ArmbridgeError(f"cannot write {self.path}: {error.strerror}") from error

    def _read(self) -> _File:
        if not os.path.lexists(self.path):
            return _File()
        try:
            fields = json.loads(read_text(self.path, "the memory", MAX_BYTES))
            if (found := fields.get("format") if isinstance(fields, dict) else None) != FORMAT_VERSION:
                raise ArmbridgeError(f"{self.path} has format {found!r:.20}; this release reads {FORMAT_VERSION}")
            return _File.model_validate(fields)
        except ValidationError as error:
            problem = error.errors()[0]
            where = one_line(".".join(map(str, problem["loc"])), 80)
            raise ArmbridgeError(f"{self.path} is not a memory: {where}: {problem['msg']}") from error
        except (ValueError, RecursionError) as error:
            raise ArmbridgeError(f"{self.path} is not JSON: {one_line(error)}") from error

    def _write(self, stored: _File) -> None:
        if len(data := stored.model_dump_json(indent=1).encode()) > MAX_BYTES:
            raise ArmbridgeError(f"the memory would pass {MAX_BYTES // 10**6} MB: delete some of it")
        with replacing(self.path, ".json") as partial, partial.open("wb") as file:
            file.write(data + b"\n")
            file.flush()
            os.fsync(file.fileno())


def _without(entries: Sequence[Remembered], ids: Sequence[str]) -> tuple[list[Remembered], list[Remembered]]:
    if unknown := sorted(set(ids) - {entry.id for entry in entries}):
        raise ArmbridgeError(f"no entry has the id {one_line(unknown[0], 40)!r}")
    return [entry for entry in entries if entry.id not in ids], [entry for entry in entries if entry.id in ids]
