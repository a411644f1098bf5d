"""Writing what is made from a record: a report, a bag, a video or a data set."""

import contextlib
import os
import shutil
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


@contextlib.contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A hidden folder to fill, which becomes `path` once it is whole. What a killed writer left there is cleared."""
    try:
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise ArmbridgeError(f"{path} is not empty, and is left alone: name a new folder")
        whole = path.resolve()
        (partial := whole.with_name(f".{whole.name}.armbridge-partial")).mkdir(parents=True, exist_ok=True)
        with locked_folder(partial, wait=False):
            try:
                for left in partial.iterdir():
                    shutil.rmtree(left)
                yield partial
                partial.replace(whole)
            except BaseException:
                shutil.rmtree(partial, ignore_errors=True)
                raise
    except BlockingIOError as error:
        raise ArmbridgeError(f"another command is writing {path}") from error
    except OSError as error:
        raise ArmbridgeError(f"cannot write {path}: {error.strerror or ' '.join(str(error).split())}") from error


@contextlib.contextmanager
def locked_folder(folder: Path, wait: bool = True) -> Iterator[None]:
    """The folder to oneself among those who ask. Unless it is to `wait`, this raises `BlockingIOError`."""
    import fcntl  # Windows lacks it, and can still read records

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)
