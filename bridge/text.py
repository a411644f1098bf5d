"""Text files as people save them, and text as a terminal should get it."""

from pathlib import Path

from bridge.errors import ArmbridgeError

# The last fits any bytes, so nothing is left to statistics, which misread short files.
ENCODINGS = ("utf-8", "windows-1252", "macintosh")


def read_text(path: Path, what: str, max_bytes: int) -> str:
    """A user's file. `what` begins each error, as in "scene file". No more than the limit is ever read."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise ArmbridgeError(f"{what} {path} cannot be read: {error.strerror}") from error
    if len(data) > max_bytes:
        limit = f"{max_bytes / 1e6:g} MB" if max_bytes >= 1e6 else f"{max_bytes / 1e3:g} kB"
        raise ArmbridgeError(f"{what} {path} is larger than {limit}")
    return decode_text(data)


def decode_text(data: bytes) -> str:
    """What a byte order mark says, or else the first of `ENCODINGS` that fits."""
    from bs4 import UnicodeDammit  # slow to import, and every command imports this module

    return UnicodeDammit(data, user_encodings=ENCODINGS).unicode_markup or ""


def printable(text: str) -> str:
    """Control characters spelled out. A record or a file's name holds whatever somebody wrote."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
