"""Keeping the force sensor zeroed between uses. An e-Series sensor drifts by about a newton a minute."""

import numpy as np

from bridge.geometry import Array

WINDOW = 2.0  # seconds over which readings are averaged
FASTEST_DRIFT = np.array([[0.1], [0.005]])  # N/s and N m/s on any axis; a faster change is a load
CONFIDENCE = 4.0  # standard errors of a window's mean
LEAST_READINGS = 10


class DriftTracker:
    """Give it the wrench, 2 x 3, for as long as the arm rests and touches nothing."""

    def __init__(self) -> None:
        self.interrupt()

    def interrupt(self) -> None:
        """The wrench may change for another reason, as it does when the arm moves."""
        self._readings: list[Array] = []
        self._began = 0.0
        self._level: Array | None = None

    def drift(self, time: float, wrench: Array) -> Array | None:
        """At the end of a window, what the caller is to subtract from all later readings."""
        if not self._readings:
            self._began = time
        self._readings.append(wrench)
        if time - self._began < WINDOW or len(self._readings) < LEAST_READINGS:
            return None
        readings, self._readings = np.array(self._readings), []
        mean = readings.mean(0)
        # From neighbours' differences, so that a step does not pass for noise.
        error = np.median(np.abs(np.diff(readings, axis=0)), axis=0) * np.sqrt(2 / len(readings))
        allowed = FASTEST_DRIFT * (time - self._began) + CONFIDENCE * error
        if self._level is not None and (np.abs(mean - self._level) <= allowed).all():
            return mean - self._level
        self._level = mean
        return None
