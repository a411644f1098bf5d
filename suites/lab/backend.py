"""The simulated cell with one experiment on its table. It remembers what every image could have shown."""

import threading
import zlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, cast, get_args

import mujoco
import numpy as np

from bridge.errors import ArmbridgeError, CannotDo
from bridge.evaluation.task import Split
from bridge.gate.context import Tool, ToolContext
from bridge.geometry import Array
from bridge.motion.trajectory import TICK
from bridge.ports import Frame
from bridge.sim_backend.backend import Sensors, SimBackend
from bridge.sim_backend.cameras import SimCameras
from bridge.sim_backend.physics import StepHook

from .apparatus import Bench, Instrument, Logger
from .apparatus.instruments import Indication, Sample
from .experiment import Study
from .experiments import EXPERIMENTS
from .logs import READ_LOG, ReadLog, ReadLogResult

TICKS_PER_STEP = round(Bench.STEP / TICK)


@dataclass(frozen=True)
class Moment:
    """The bench when the cameras looked."""

    qpos: Array
    shown: Mapping[str, Sequence[Indication]]
    faults: Mapping[str, str | None]
    setting: Any


def draw_instance(experiment: str | type[Study], seed: int, split: Split) -> Study:
    if isinstance(experiment, str) and experiment not in EXPERIMENTS:
        raise ArmbridgeError(f"{experiment!r} is not among the experiments: {', '.join(EXPERIMENTS)}")
    if not isinstance(seed, int | Integral) or seed < 0:
        raise ArmbridgeError(f"seed is {seed!r}; it must be a whole number, 0 or more")
    if split not in get_args(Split):
        raise ArmbridgeError(f"split is {split!r}; it must be 'development' or 'hidden'")
    kind = EXPERIMENTS[experiment] if isinstance(experiment, str) else experiment
    return kind(np.random.default_rng([seed, zlib.crc32(f"{kind.name} {split}".encode())]))


class _WatchedCameras:
    """Calls `prepare` before each capture."""

    def __init__(self, cameras: SimCameras, prepare: Callable[[], None]) -> None:
        self._cameras, self._prepare, self._looking = cameras, prepare, threading.Lock()
        self.upload_texture, self.close = cameras.upload_texture, cameras.close

    def capture(self, names: Sequence[str]) -> dict[str, Frame]:
        with self._looking:
            self._prepare()
            return self._cameras.capture(names)


class LabBackend(SimBackend):
    """One instance of an experiment, in lockstep. `tools` holds `read_log` if the bench has a logger."""

    def __init__(
        self,
        experiment: str | type[Study] = "spring",
        seed: int = 0,
        split: Split = "development",
        sensors: Sensors = "ideal",
        on_step: StepHook | None = None,
    ) -> None:
        self.experiment = draw_instance(experiment, seed, split)
        bench, self._hook = self.experiment.bench, on_step
        super().__init__(bench.scene(self.experiment.name), seed, sensors, self._on_step)
        self._options = {"experiment": self.experiment.name, "seed": int(seed), "split": split, "sensors": sensors}
        self.cameras.capture([])  # once bodies may sleep, MuJoCo no longer poses the fixed ones in the cameras' copy
        self.cameras = cast(SimCameras, _WatchedCameras(self.cameras, self._show_instruments))
        bench.bind(self.model, self.data)
        self.instruments = {piece.name: piece for piece in bench.pieces if isinstance(piece, Instrument)}
        self.tools = [Tool(READ_LOG, self._read_log)] if "logger" in self.instruments else []
        self.moments: dict[int, Moment] = {}  # by tick
        self.logs: dict[str, list[Sample]] = {}  # by the id of the call that fetched them
        self.hands_on = self.set_up = False
        self._drawn: dict[str, Hashable] = {}

    def out_of_order(self) -> list[str]:
        """All that keeps the bench from being restored."""
        found = [*self.experiment.bench.out_of_order(), self.experiment.unsafe()]
        holding = "the gripper still holds something" if self.gripper.state().contact else None
        return [problem for problem in (*found, holding) if problem is not None]

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), "name": "lab", "hooked": self._hook is not None}

    def _on_step(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        if self.physics.ticks % TICKS_PER_STEP == 0:
            with self.physics.lock:
                self._advance()
        if self._hook is not None:
            self._hook(model, data)

    def _advance(self) -> None:
        experiment = self.experiment
        experiment.bench.update()
        experiment.advance(Bench.STEP)
        self.hands_on = self.hands_on or any(piece.disturbed for piece in experiment.bench.pieces)
        self.set_up = self.set_up or experiment.is_set_up()

    def _show_instruments(self) -> None:
        experiment = self.experiment
        with self.physics.lock:
            shown = {name: instrument.indications() for name, instrument in self.instruments.items()}
            faults = {name: experiment.fault(name) for name in experiment.citable}
            self.moments[self.physics.ticks] = Moment(self.data.qpos.copy(), shown, faults, experiment.setting())
        for name, indications in shown.items():
            self._draw(self.instruments[name], indications)

    def _draw(self, instrument: Instrument, shown: Sequence[Indication]) -> None:
        if instrument.texture is None or self._drawn.get(instrument.name) == (looks := instrument.looks(shown)):
            return
        self._drawn[instrument.name] = looks
        model = self.model
        texture, pixels = model.texture(instrument.texture).id, np.asarray(instrument.face(shown).image).ravel()
        model.tex_data[model.tex_adr[texture] :][: pixels.size] = pixels
        self.cameras.upload_texture(texture)

    def _read_log(self, context: ToolContext, request: ReadLog) -> ReadLogResult:
        logger = self.instruments["logger"]
        assert isinstance(logger, Logger)
        running = logger.started is not None
        if not logger.samples and not running:
            raise CannotDo("no_record", "The logger has recorded nothing. Start it by pressing its key.")
        samples = self.logs[context.call.id] = list(logger.samples)
        state = "full, and records no more" if len(samples) == logger.CAPACITY else "running" if running else "stopped"
        return ReadLogResult(
            unit=logger.unit,
            times=[sample.time for sample in samples],
            values=[sample.value for sample in samples],
            channels=[sample.channel for sample in samples if sample.channel],
            running=running,
            message=f"{len(samples)} samples. The logger is {state}.",
        )
