"""A run's time series at a steady rate, less the pauses in which the agent thought or a tool planned."""

import math
from dataclasses import dataclass

import numpy as np

from bridge.geometry import Array
from bridge.record import Record, read_series

PAUSE = 0.25  # seconds between two samples, beyond which nothing was being done
KEPT_OF_PAUSE = 0.1


@dataclass(frozen=True)
class Timeline:
    """One row for each frame of an episode."""

    times: Array  # seconds on the cell's clock
    joints: Array  # measured, in radians
    wrench: Array
    actions: Array  # the set point one frame later, and the width that the fingers are told by then
    tasks: list[str | None]  # what the run had been asked


def timeline_of(record: Record, fps: int) -> Timeline | None:
    """None if nothing was ever sent to the arm or the gripper, or the record has no time series."""
    metadata = record.start.get("metadata", {})
    blocks, tasks, task = [], [], metadata.get("instruction")
    for entry in record.entries:
        if entry["kind"] == "annotation" and entry["topic"] in ("agent", "task") and "episode" not in metadata:
            task = entry["data"].get("instruction")
        elif entry["kind"] == "result" and (samples := read_series(record, entry)) is not None:
            blocks.append(samples)
            tasks += [task if isinstance(task, str) else None] * len(samples)
    if not blocks:
        return None
    samples = np.concatenate(blocks)
    if np.isnan(samples["width_command"]).all() and (samples["set_point"] == samples["joints"]).all():
        return None
    gaps = np.diff(samples["time"]).clip(0)
    clock = np.concatenate([[0], np.cumsum(np.where(gaps > PAUSE, KEPT_OF_PAUSE, gaps))])
    steps = np.arange(math.ceil(clock[-1] * fps) + 2) / fps
    now, then = steps[:-1], steps[1:]
    before, before_then = (np.searchsorted(clock, each, "right") - 1 for each in (now, then))
    times = np.minimum(samples["time"][before] + now - clock[before], samples["time"][-1])
    told = samples["width_command"]
    widths = np.where(np.isnan(told), _at(clock[:1], clock, samples["width"][:, None])[0], told)
    return Timeline(
        times,
        _at(now, clock, np.where(np.isnan(samples["joints"]), samples["set_point"], samples["joints"])),
        _at(now, clock, samples["wrench"]),
        np.column_stack([_at(then, clock, samples["set_point"]), widths[before_then]]),
        [tasks[index] for index in before],
    )


def _at(moments: Array, clock: Array, columns: Array) -> Array:
    """Interpolated between the samples that were measured. A column that never was reads 0."""
    measured = [(clock[known], column[known]) for column in columns.T for known in [np.isfinite(column)]]
    return np.column_stack([np.interp(moments, *each) if len(each[0]) else 0 * moments for each in measured])
