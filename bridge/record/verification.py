"""Checking that a record is whole: its chain, its blobs, its evidence links, its ending and its signature."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bridge.errors import RecordError
from bridge.record.blobs import BlobStore, blob_in
from bridge.record.journal import BLOBS, NO_PREVIOUS, Entry, canonical, hash_of
from bridge.record.reader import check_format, check_shape, ids_within, parse_line, read_lines
from bridge.record.signing import SIGNATURE, check_signature, fingerprint, read_public_key


@dataclass(frozen=True)
class Verification:
    ok: bool
    message: str
    entries: int  # how many were found sound
    head: str  # the last sound entry's hash
    bad_entry: int | None = None
    trusted: int = 0  # how many of those stand: none, if the head or the signature fails, since any may be rewritten
    signed_by: str | None = None  # the fingerprint of the key whose signature holds
    authentic: bool = False  # it matches a head or a public key that came from outside the record

    @property
    def origin(self) -> str:
        """In words, what a whole record shows about who wrote it."""
        if self.authentic:
            given = f"is signed with the key {self.signed_by}, and " if self.signed_by else ""
            return f"It {given}matches what you gave to check it by, so it was not rewritten."
        if self.signed_by:
            return f"It is signed with the key {self.signed_by}. Give --public-key to check that this is the cell's."
        return "It is not signed: whoever could write to it could have rewritten all of it. --head would show that."


def verify(run: str | Path, *, head: str | None = None, public_key: str | Path | None = None) -> Verification:
    """Check a record. `head` is the hash printed when the run closed, and `public_key` the file of the cell's key."""
    folder = Path(run).expanduser()
    signer = None if public_key is None else read_public_key(public_key)
    anchored = head is not None or signer is not None
    audit = _Audit(BlobStore(folder / BLOBS))
    if (broken := _check_entries(folder, audit)) is not None:
        message, bad_entry = broken
        return Verification(False, message, audit.count, audit.head, bad_entry, 0 if anchored else audit.count)
    try:
        _check_origin(folder, audit, head, signer)
    except RecordError as error:
        return Verification(False, str(error), audit.count, audit.head)
    message = f"{audit.count} entries and {len(audit.blobs_seen)} blobs are whole"
    signed_by = fingerprint(audit.signer) if audit.signer else None
    return Verification(True, message, audit.count, audit.head, None, audit.count, signed_by, anchored)


def _check_entries(folder: Path, audit: "_Audit") -> tuple[str, int | None] | None:
    """What is wrong, and at which entry unless the journal only ends too soon."""
    for line in read_lines(folder):
        if not line.endswith(b"\n") and not audit.closed:
            break
        try:
            audit.accept(line[:-1])
        except RecordError as error:
            return f"entry {audit.count} (line {audit.count + 1}): {error}", audit.count
    if audit.closed:
        return None
    unanswered = "".join(f"; {call} has an intent and no result" for call in audit.open_calls)
    return f"the run was cut short after {audit.count} entries{unanswered}", None


def _check_origin(folder: Path, audit: "_Audit", head: str | None, signer: str | None) -> None:
    if head is not None and head.strip().lower() != audit.head:
        raise RecordError(f"the head is {audit.head}, not the one given")
    if audit.signer is None and (folder / SIGNATURE).exists():
        raise RecordError("it was rewritten after it was signed: it has a signature, and names no key")
    if signer is not None and audit.signer is None:
        raise RecordError("it is not signed")
    if signer is not None and audit.signer != signer:
        raise RecordError(f"it names the key {fingerprint(str(audit.signer))}, not the one given")
    if audit.signer is not None:
        check_signature(folder, audit.head, audit.signer)


class _Audit:
    def __init__(self, blobs: BlobStore) -> None:
        self._blobs = blobs
        self._issued: set[str] = set()
        self.blobs_seen: set[str] = set()
        self.open_calls: list[str] = []
        self.head = NO_PREVIOUS
        self.count = 0
        self.closed = False
        self.signer: str | None = None

    def accept(self, line: bytes) -> None:
        if self.closed:
            raise RecordError("added after the run was closed")
        entry = parse_line(line)
        try:
            self._check_chain(entry, line)
            self._check_links(check_shape(entry))
        except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
            raise RecordError(f"it is malformed ({error!r})") from error
        self.head = entry["hash"]
        self.count += 1
        self.closed = entry["kind"] == "end"

    def _check_chain(self, entry: Entry, line: bytes) -> None:
        if entry.get("hash") != hash_of(entry) or canonical(entry) != line:
            raise RecordError("it was edited: its hash does not match its content")
        if entry["seq"] != self.count:
            raise RecordError(f"entry {entry['seq']} stands here: entries were dropped, added or reordered")
        if entry["prev"] != self.head:
            raise RecordError("it does not follow from the entry before it, which was replaced")
        if self.count == 0:
            check_format(entry)
            self.signer = str(entry["signed_by"]) if "signed_by" in entry else None

    def _check_links(self, entry: Entry) -> None:
        if entry["kind"] == "intent":
            if entry["id"] in self._issued or entry["id"] in self.open_calls:
                raise RecordError(f"the id {entry['id']} is issued twice")
            self.open_calls.append(entry["id"])
        elif entry["kind"] == "repeat" and entry["id"] not in self._issued:
            raise RecordError(f"it repeats {entry['id']}, which has no result")
        elif entry["kind"] == "end" and self.open_calls:
            raise RecordError(f"the run was closed while {self.open_calls[0]} had an intent and no result")
        elif entry["kind"] == "end":
            self._check_blobs((entry["verdict"] or {}).get("artifacts"))
        elif entry["kind"] == "result":
            if entry["id"] not in self.open_calls:
                raise RecordError(f"{entry['id']} has a result and no intent")
            self.open_calls.remove(entry["id"])
            self._issued |= {entry["id"], *entry["issued"], *ids_within(entry["result"])}
            for cited in entry["result"]["based_on"]:
                if cited not in self._issued:
                    raise RecordError(f"it cites {cited}, which this run had not issued")
            self._check_blobs(entry)

    def _check_blobs(self, written_by_the_cell: Any) -> None:
        """Never a client's arguments or annotations, which may look like a blob's name and be none."""
        for name in sorted(set(_blob_names(written_by_the_cell)) - self.blobs_seen):
            self._blobs.get(name)
            self.blobs_seen.add(name)


def _blob_names(value: Any) -> Iterator[str]:
    if (name := blob_in(value)) is not None:
        yield name
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _blob_names(item)
