"""Checking cited readings against what the instruments showed in this run."""

from collections.abc import Hashable, Sequence
from typing import Literal

import mujoco
import numpy as np

from bridge.geometry import Array, norm
from bridge.motion.trajectory import TICK
from bridge.record import Record
from bridge.sim_backend.cameras import image_size
from bridge.sim_backend.model import NEAR
from bridge.sim_backend.truth import cast_rays

from .answers import Reading
from .apparatus import Logger
from .apparatus.instruments import Indication, Sample
from .backend import LabBackend, Moment
from .experiment import Measurement

Stage = Literal["acting", "observing", "knowing", "restoring"]

IN_THE_WAY = 0.004  # metres in front of a spot from which a surface hides it; a pointer is closer


class Failure(Exception):
    """One reason why a run is not a success."""

    def __init__(self, stage: Stage, code: str, reason: str) -> None:
        super().__init__(reason)
        self.stage, self.code = stage, code


class Witness:
    """Knows which images and logs a run's agent was given, and what was in them."""

    def __init__(self, backend: LabBackend, record: Record) -> None:
        self._backend = backend
        self._scratch = mujoco.MjData(backend.model)
        self._looks: dict[str, tuple[int, list[str]]] = {}
        for call in record.calls:
            seen = call.result if "images" in call.result else call.result.get("observation")
            if seen and seen["images"]:
                # An action's own id stands for the observation that it returned.
                look = round(seen["time"] / TICK), list(seen["images"])
                self._looks |= dict.fromkeys((seen["id"], call.intent["id"]), look)

    def check_all(self, readings: Sequence[Reading]) -> tuple[list[Measurement], list[Failure]]:
        confirmed: dict[Hashable, Measurement] = {}
        failures = []
        for reading in readings:
            try:
                source, found = self._check(reading)
                if confirmed.setdefault(source, found) is not found:
                    raise Failure("knowing", "repeated_reading", f"{_named(reading)} is cited more than once")
            except Failure as failure:
                failures.append(failure)
        return list(confirmed.values()), failures

    def _check(self, reading: Reading) -> tuple[Hashable, Measurement]:
        """The first is the same for two citations of one reading, whatever their ids."""
        instrument = self._backend.instruments.get(reading.instrument)
        if instrument is None:
            choices = ", ".join(self._backend.instruments)
            raise Failure("observing", "invented_reading", f"{reading.instrument!r} is not an instrument: {choices}")
        if isinstance(instrument, Logger):
            source, found, fault = self._in_log(reading, instrument)
        else:
            source, found, fault = self._in_image(reading)
        if fault is not None:
            raise Failure("knowing", "wrong_conditions", f"{_named(reading)} does not count: {fault}")
        return source, found

    def _in_log(self, reading: Reading, logger: Logger) -> tuple[Hashable, Measurement, str | None]:
        if reading.id not in self._backend.logs:
            raise Failure("observing", "invented_reading", f"{reading.id!r} is not a logger record of this run")
        if (time := reading.time) is None:
            raise Failure("observing", "misread", f"{_named(reading)} lacks the time of its sample")
        alike = [
            sample
            for sample in self._backend.logs[reading.id]
            if abs(sample.time - time) < 0.006 and abs(sample.value - reading.value) < 0.51 * 10**-logger.decimals
        ]
        if not alike:
            raise Failure("observing", "misread", f"{_named(reading)} matches no sample at {time:g} s")
        sample = min(alike, key=lambda one: abs(one.time - time))
        return id(sample), measured(sample, reading.value), sample.fault

    def _in_image(self, reading: Reading) -> tuple[Hashable, Measurement, str | None]:
        if reading.id not in self._looks:
            raise Failure("observing", "invented_reading", f"{reading.id!r} is not an observation of this run")
        tick, cameras = self._looks[reading.id]
        moment = self._backend.moments[tick]
        shown = min(moment.shown[reading.instrument], key=lambda one: abs(one.value - reading.value), default=None)
        if shown is None or abs(shown.value - reading.value) > shown.tolerance:
            truly = "nothing" if shown is None else f"{shown.value:.5g}"
            raise Failure("observing", "misread", f"{_named(reading)} does not match: it showed {truly}")
        if not self._is_legible(moment, shown, cameras):
            reason = f"{_named(reading)} could not be read there: it was hidden, out of view or too far away"
            raise Failure("observing", "not_in_view", reason)
        found = Measurement(reading.instrument, reading.value, shown.sigma, moment.setting, shown.detail)
        return (tick, reading.instrument, shown.detail), found, moment.faults.get(reading.instrument)

    def _is_legible(self, moment: Moment, shown: Indication, cameras: Sequence[str]) -> bool:
        model, data = self._backend.model, self._scratch
        data.qpos[:] = moment.qpos
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_camlight):
            stage(model, data)
        spots = np.array([self._backend.experiment.bench.to_world(spot) for spot in shown.spots])
        return any(_sees(model, data, camera, spots, shown.finest) for camera in cameras)


def _sees(model: mujoco.MjModel, data: mujoco.MjData, camera: str, spots: Array, finest: float) -> bool:
    eye, axes = data.camera(camera).xpos, data.camera(camera).xmat.reshape(3, 3) * (1, -1, -1)
    size = np.array(image_size(model))
    focal = size[1] / 2 / np.tan(np.radians(model.camera(camera).fovy[0]) / 2)
    local = (spots - eye) @ axes
    in_frame = np.abs(local[:, :2]) * focal < local[:, 2:] * size / 2
    if not in_frame.all() or local[:, 2].max() / focal > finest:
        return False
    # A camera does not draw what is nearer than NEAR, such as its own housing.
    starts = eye + NEAR * (spots - eye) / local[:, 2:]
    return all(
        norm(cast_rays(model, data, start, (spot - start)[None])[1][0] - spot) < IN_THE_WAY
        for start, spot in zip(starts, spots, strict=True)
    )


def measured(sample: Sample, value: float) -> Measurement:
    """A logger's sample, as it was cited."""
    return Measurement("logger", value, sample.sigma, sample.setting, (sample.channel,) if sample.channel else ())


def _named(reading: Reading) -> str:
    return f"the {reading.instrument}'s {reading.value:g} in {reading.id}"
