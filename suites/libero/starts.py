"""LIBERO's starting states. `torch.save` wrote each file: a zip archive round the pickle of one numpy array."""

import pickle
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from bridge.errors import ArmbridgeError
from bridge.geometry import Array

MAX_SIZE = 20_000_000  # bytes; LIBERO's have up to 100,000


class _Stored:
    """Stands in for an array or its type, and only keeps what the pickle says of it."""

    def __init__(self, *arguments: object) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


def _as_bytes(text: str, encoding: str) -> bytes:
    return text.encode("latin1")


_STAND_INS = {
    ("numpy.core.multiarray", "_reconstruct"): _Stored,
    ("numpy._core.multiarray", "_reconstruct"): _Stored,
    ("numpy", "ndarray"): _Stored,
    ("numpy", "dtype"): _Stored,
    ("_codecs", "encode"): _as_bytes,
}


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _STAND_INS:
            raise pickle.UnpicklingError(f"it would run {module}.{name}")
        return _STAND_INS[module, name]


def read_starts(path: Path) -> Array:
    """A row for each start: MuJoCo's time, positions and velocities. No code that the file names is run."""
    try:
        with zipfile.ZipFile(path) as archive:
            member = next(each for each in archive.infolist() if each.filename.endswith("/data.pkl"))
            if member.file_size > MAX_SIZE:
                raise ValueError(f"it is larger than {MAX_SIZE:,} bytes")
            with archive.open(member) as pickled:
                _, (rows, columns), kind, by_column, data = _ArrayUnpickler(pickled).load().state
        if (kind.arguments[0], kind.state[1]) != ("f8", "<"):
            raise ValueError("its numbers are not doubles")
        starts = np.frombuffer(data, "<f8").reshape((rows, columns), order="F" if by_column else "C")
        if starts.size == 0 or not np.isfinite(starts).all():
            raise ValueError("it has no finite states")
    except Exception as error:  # a damaged pickle may raise anything
        cause = " ".join(str(error).split())[:200] or "it holds no array"
        raise ArmbridgeError(f"cannot read the starting states in {path} ({cause}): clone LIBERO again") from error
    return starts
