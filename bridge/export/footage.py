"""The cameras' frames at given moments of a run: from its record, or else from a replay."""

import contextlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from bridge.errors import ArmbridgeError
from bridge.gate.context import Tool
from bridge.gate.filming import colour_images
from bridge.geometry import Array
from bridge.ports import TICK
from bridge.record import Record
from bridge.record.frames import StoredFrames, frames_of, load_frame
from bridge.replay import replay
from bridge.replay.rebuilding import episode_of, rebuild, require_replayable

MAX_OFFSET = 0.25  # seconds between a moment and the recorded frame that stands for it
OPTION = "--record-frames 20, or connect(..., record_frames=20)"

Sink = Callable[[Mapping[str, Array], float], None]  # takes each camera's frame, and the fingers' width


def recorded_frames(record: Record, times: Array) -> list[StoredFrames] | None:
    """The nearest to each of these times on the cell's clock. None if a replay must give them; raises if none can."""
    stored = [each for entry in record.entries if entry["kind"] == "result" for each in frames_of(entry)]
    problem = f"has no camera frames between its observations. Record the run with {OPTION}"
    if stored:
        taken = np.array([each.time for each in stored])
        nearest = np.rint(np.interp(times, taken, np.arange(len(taken)))).astype(int)
        if (offsets := np.abs(taken[nearest] - times)).max() <= MAX_OFFSET:
            return [stored[index] for index in nearest]
        problem = (
            f"has no camera frame within {MAX_OFFSET} s of {times[offsets.argmax()]:.2f} s: a camera failed, or "
            "--record-frames was too low or could not be kept up"
        )
    try:
        require_replayable(record)
    except ArmbridgeError as error:
        raise ArmbridgeError(f"{record.folder} {problem}. A replay cannot give them: {error}") from error
    return None


def play_recorded(record: Record, frames: Iterable[StoredFrames], cameras: Sequence[str], sink: Sink) -> None:
    for each in frames:
        sink({camera: load_frame(record.blobs, each.blobs[camera]) for camera in cameras}, each.width)


def film_replay(
    record: Record, times: Array, cameras: Sequence[str], sink: Sink, tools: Iterable[Tool], suite: Any
) -> None:
    """It raises unless the replay is exact, for otherwise its frames would not belong to the record's actions."""
    simulation: Any
    filmed, failure = 0, None

    def film() -> None:
        nonlocal filmed, failure
        while failure is None and filmed < len(times) and simulation.clock.now() > times[filmed] - TICK / 2:
            try:
                sink(colour_images(simulation.cameras, cameras), simulation.gripper.state().width)
            except Exception as error:  # raised from here, it would pass for the fault of the call that is running
                failure = error
            filmed += 1

    try:
        simulation, own_tools = rebuild(record, suite if episode_of(record) else None)
        with contextlib.ExitStack() as running:
            running.callback(simulation.close)
            running.callback(simulation.physics.watchers.clear)  # the cycle would keep its memory for long
            simulation.physics.watchers.append(film)
            film()
            outcome = replay(record.folder, simulation, tools=[*own_tools, *tools])
    except ArmbridgeError as error:
        raise ArmbridgeError(f"{record.folder} cannot be replayed for its frames: {error}") from error
    if failure is not None:
        raise failure
    if not outcome.exact or filmed < len(times):
        raise ArmbridgeError(f"{record.folder} does not replay exactly, so it has no frames: {outcome.message}")
