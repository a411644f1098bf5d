"""Filling a call's time series."""

import math

import numpy as np

from bridge.core.state import StateMonitor
from bridge.geometry import Array
from bridge.motion.trajectory import TICK
from bridge.record.series import Series

SAME_WIDTH = 0.0005  # metres


def sample_at_rest(series: Series, state: StateMonitor, period: float = 0.0) -> None:
    """One sample with the arm still, unless the last is less than `period` seconds old."""
    if (time := state.now()) - series.until >= period - TICK / 2:
        arm, width = state.arm(), state.fingers().width
        series.add(np.hstack([time, arm.joints, arm.joints, arm.wrench, _commanded_width(state), width]))


def add_motion(series: Series, state: StateMonitor, trace: Array | None, began: float, width: float) -> None:
    """A motion that began at this time, with the fingers at this width. They are not read while the arm moves."""
    if trace is not None:
        widths = np.full((len(trace), 2), (_commanded_width(state), np.nan))
        widths[: None if abs(state.fingers().width - width) < SAME_WIDTH else 1, 1] = width
        series.add(np.column_stack([began + trace[:, 0], trace[:, 1:], widths]))
    sample_at_rest(series, state)


def _commanded_width(state: StateMonitor) -> float:
    return math.nan if state.finger_command is None else state.finger_command.width
