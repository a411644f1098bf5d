"""What the report plays along the cell's clock: the recorded frames, and charts of the robot's state."""

import contextlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from bridge.errors import RecordError
from bridge.geometry import Array
from bridge.record import Record, read_series
from bridge.record.reader import MALFORMED
from bridge.report.pictures import Pictures
from bridge.report.steps import Step

SLICES = 1500  # of the run's duration. Each keeps its least and greatest sample, so that no peak is lost.
ABSURD = 1e9  # a value that only a damaged record has


@dataclass(frozen=True)
class Playback:
    duration: float  # seconds
    data: dict[str, Any]  # for the player's script


def playback_of(record: Record, steps: list[Step], pictures: Pictures) -> Playback:
    def numbered(images: dict[str, str]) -> dict[str, int]:
        return {camera: pictures.number(blob) for camera, blob in images.items()}

    duration = max([0.0, *(step.ended for step in steps)])
    frames = [
        {"time": seen.time, "row": step.row, "id": seen.id, "images": numbered(seen.colour)}
        for step in steps
        for seen in step.seen
        if pictures.shows(step)
    ]
    calls = [{"began": step.began, "ended": step.ended} for step in steps]
    data = {
        "duration": duration,
        "frames": frames,
        "calls": calls,
        "charts": _charts(_samples(record, steps), duration),
    }
    return Playback(duration, data)


def _samples(record: Record, steps: list[Step]) -> Array:
    """Rows of time, wrench, finger width and joints, in order of time. NaN means not measured."""
    blocks = []
    for step in steps:
        with contextlib.suppress(RecordError, *MALFORMED):  # `verify` names what is damaged
            if step.outcome and (series := read_series(record, step.outcome)) is not None:
                blocks.append(np.column_stack([series[name] for name in ("time", "wrench", "width", "joints")]))
            blocks += [
                np.array([[seen.time, *robot["wrench"], robot["gripper_width"], *robot["joints"]]], dtype=float)
                for seen in step.seen
                if (robot := seen.robot)
            ]
    blocks = [block for block in blocks if block.ndim == 2 and block.shape[1] > 8]
    if not blocks:
        return np.empty((0, 9))
    rows = np.vstack([block for block in blocks if block.shape[1] == blocks[0].shape[1]])
    rows = np.where(np.abs(rows) < ABSURD, rows, np.nan)
    return rows[np.argsort(rows[:, 0], kind="stable")]


def _charts(samples: Array, duration: float) -> list[dict[str, Any]]:
    if len(samples) == 0:
        return []
    time, force, torque, width, joints = np.split(samples, [1, 4, 7, 8], axis=1)
    charts = {
        "Force (N)": np.linalg.norm(force, axis=1, keepdims=True),
        "Torque (N m)": np.linalg.norm(torque, axis=1, keepdims=True),
        "Fingers (mm)": 1000 * width,
        "Joints (rad)": joints,
    }
    return [
        {"title": title, "lines": [_thinned(time[:, 0], column, duration) for column in values.T]}
        for title, values in charts.items()
    ]


def _thinned(time: Array, values: Array, duration: float) -> list[list[float]]:
    """Times and values of the samples that are drawn."""
    measured = ~np.isnan(time + values)
    time, values = time[measured], values[measured]
    slices = np.floor(np.clip(time, 0, duration) / max(duration, 1e-3) * SLICES)
    by_value = np.lexsort((values, slices))
    firsts = np.flatnonzero(np.diff(slices, prepend=-1.0))
    kept = np.unique(by_value[np.concatenate([firsts, firsts - 1])])
    return [time[kept].round(3).tolist(), values[kept].round(3).tolist()]
