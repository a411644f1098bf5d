"""Writing what is made from a record: a report, a bag or a video."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from bridge.errors import ArmbridgeError

MARK_WITHIN = 1_000_000  # bytes of either end of a file


def is_anothers(path: Path, mark: bytes) -> bool:
    """Whether something stands at `path` that lacks the `mark` which its would-be writer leaves in its own files."""
    try:
        if not path.is_file():
            return path.exists()
        with path.open("rb") as file:
            beginning = file.read(MARK_WITHIN)
            file.seek(max(0, path.stat().st_size - MARK_WITHIN))
            return bool(beginning) and mark not in beginning and mark not in file.read()
    except OSError:
        return os.path.lexists(path)


def require_own(path: Path, mark: bytes) -> None:
    if is_anothers(path, mark):
        raise ArmbridgeError(f"{path} was not written by this command, and is left alone. Move it, or name another")


def require_suffix(path: Path, suffix: str) -> None:
    """A slip of the hand must not put a report in the place of a journal."""
    if path.suffix.lower() != suffix:
        raise ArmbridgeError(f"cannot write {path}: the name must end in {suffix}")


@contextlib.contextmanager
def replacing(path: Path, suffix: str, mark: bytes | None = None) -> Iterator[Path]:
    """A file to write, which takes the place of `path` once it is whole.

    Give a `mark`, as in `is_anothers`, wherever the user chooses the path or shares its folder.
    """
    require_suffix(path, suffix)
    if mark is not None:
        require_own(path, mark)
    partial = path.absolute().with_name(f".partial-{os.urandom(4).hex()}{suffix}")
    try:
        partial.parent.mkdir(parents=True, exist_ok=True)
        partial.touch()
        yield partial
        partial.replace(path)
    except OSError as error:
        raise ArmbridgeError(f"cannot write {path}: {error.strerror or ' '.join(str(error).split())}") from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()
