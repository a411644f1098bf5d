"""The checkpoint of examples/learning on the virtual cell, in real time.

In the first scene a scripted policy then runs at 20 and 50 Hz. The last scene's frames are recorded and exported.
"""

import contextlib
import multiprocessing
import os
import signal
import tempfile
from pathlib import Path

import numpy as np

import bridge
from benchmarks import results
from bridge.export import write_lerobot
from bridge.policy import RemotePolicy, streaming_tool
from bridge.record import open_record, read_series
from bridge.record.frames import frames_of
from bridge.sim_backend.virtual_cell import Console
from bridge.sim_backend.virtual_cell.command import virtual_cell
from examples.learning.block import RATE, lifting, scene

SCRIPTED_RATES, SCRIPTED_SECONDS, TURNING = (20, 50), 3, 0.1  # the last in rad/s


def serve(seed, file):
    with contextlib.suppress(KeyboardInterrupt):
        virtual_cell(scene(seed), seed, "realistic", write_cell=file, link_timeout=3)


@contextlib.contextmanager
def cell_of(seed, file, pool):
    """The pool's one process serves each scene in turn, so that it loads its libraries once."""
    process, serving = pool.apply(os.getpid), pool.apply_async(serve, (seed, file))
    while not file.exists():
        with contextlib.suppress(multiprocessing.TimeoutError):
            serving.get(0.05)
    try:
        yield Console(file)
    finally:
        os.kill(process, signal.SIGINT)
        serving.get()


def turning(rate):
    """Turns the base with chunks of a second, and is shown the wrist camera."""

    def policy(seen, instruction):
        chunk = np.tile([*seen.robot.joints, 0.0], (rate, 1))
        chunk[:, 0] += TURNING * np.arange(1, rate + 1) / rate
        return chunk

    return streaming_tool(f"turn_{rate}", "", policy, rate=rate, cameras=["wrist"])


def timing(record, result):
    """`seconds` is from the first set point to the last, with the time that the fingers took."""
    outcome = next(call.outcome for call in record.calls if call.intent["id"] == result.id)
    series = read_series(record, outcome)
    seconds = 0.0 if series is None else np.ptp(series["time"])
    return {"code": result.code, "steps": result.steps, "late": result.late, "seconds": seconds}


def export_problem(record, folder):
    try:
        write_lerobot([record.folder], folder, fps=RATE, width=256, task="Lift the red block.")
    except bridge.ArmbridgeError as error:
        return str(error)
    return None


def play(policy, seed, pool, folder, rates, frames):
    file, scripted = folder / "cell.yaml", [turning(rate) for rate in rates]
    options = {"cell": file, "record": folder / "run", "tools": [lifting(policy), *scripted], "record_frames": frames}
    with cell_of(seed, file, pool) as console, bridge.connect("robot", quiet=True, **options) as cell:
        lifted, verdict = cell.call("lift"), console.status()["verdict"]
        turns = [cell.call(tool.spec.name, seconds=SCRIPTED_SECONDS) for tool in scripted]
    record = open_record(folder / "run")
    yield {
        "policy": "checkpoint",
        "rate": RATE,
        "frames": frames,
        **verdict,
        **timing(record, lifted),
        "message": lifted.message,
    }
    for rate, turn in zip(rates, turns, strict=True):
        yield {"policy": "scripted", "rate": rate, "frames": frames, **timing(record, turn)}
    if frames:
        gaps = np.diff([each.time for call in record.calls for each in frames_of(call.outcome)])
        yield {"asked": frames, "gaps": gaps.round(3), "problem": export_problem(record, folder / "set")}


if __name__ == "__main__":
    parser = results.parser(__doc__, 5)
    parser.add_argument("policy", type=RemotePolicy, help="the address at which `armbridge policy` serves it")
    options = parser.parse_args()
    seeds = results.seeds(options)
    with multiprocessing.get_context("spawn").Pool(1) as pool, results.Run("learning_virtual", options) as run:
        for seed in seeds:
            rates, frames = SCRIPTED_RATES * (seed == seeds[0]), RATE * (seed == seeds[-1])
            with tempfile.TemporaryDirectory() as scratch:
                for case in play(options.policy, seed, pool, Path(scratch), rates, frames):
                    run.add(seed=seed, **case)
