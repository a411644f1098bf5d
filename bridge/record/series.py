"""The time series of a call: commands, state and wrench, stored as one NumPy file among the blobs."""

import io

import numpy as np

from bridge.errors import RecordError
from bridge.geometry import Array
from bridge.record.blobs import blob_in
from bridge.record.journal import Entry
from bridge.record.reader import Record


def _layout(joints: int) -> np.dtype[np.void]:
    vectors = [("set_point", "<f4", (joints,)), ("joints", "<f4", (joints,)), ("wrench", "<f4", (6,))]
    return np.dtype([("time", "<f8"), *vectors, ("width_command", "<f4"), ("width", "<f4")])


class Series:
    """Collects a call's samples."""

    def __init__(self) -> None:
        self._blocks: list[Array] = []
        self.until = -np.inf  # the time of the newest

    def add(self, rows: Array) -> None:
        """One row or many, each with the numbers that `read_series` names, in that order."""
        self._blocks.append(rows := np.atleast_2d(rows))
        self.until = float(rows[-1, 0])

    def encode(self) -> bytes | None:
        if not self._blocks:
            return None
        from numpy.lib.recfunctions import unstructured_to_structured

        rows, file = np.vstack(self._blocks), io.BytesIO()
        np.save(file, unstructured_to_structured(rows, _layout((rows.shape[1] - 9) // 2)))
        return file.getvalue()


def read_series(record: Record, entry: Entry) -> Array | None:
    """The samples of a result entry, or None if nothing moved in its call.

    The fields are `time` (seconds on the cell's clock), `set_point` and `joints` (radians), `wrench` (as
    `RobotState.wrench`), and the fingers' `width_command` and `width` (metres). NaN means not measured.
    """
    if (name := blob_in(entry.get("series"))) is None:
        return None
    try:
        samples = np.load(io.BytesIO(record.blobs.get(name)))
        if samples.ndim == 1 and samples.dtype == _layout(samples.dtype["joints"].shape[0]):
            return samples
    except (ValueError, KeyError, IndexError, EOFError, AttributeError):
        pass
    raise RecordError(f"blob {name} is not a time series")
