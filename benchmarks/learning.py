"""The demo is recorded, and exported with two cameras at 20 Hz. Its actions are then streamed in the same scene."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow.parquet as parquet
from scipy.spatial import KDTree

import bridge
from benchmarks import results, shared
from bridge.demo.program import put_sponge_in_tray
from bridge.export import write_lerobot
from bridge.motion.kinematics import Kinematics
from bridge.policy import StreamLimits, streaming_tool
from bridge.record import open_record, read_series

EXPORT = {"fps": 20, "cameras": ["left", "wrist"], "width": 320, "task": "Put the sponge in the tray."}


def clocks():
    """Seconds on the wall, and of processor time with ffmpeg's."""
    return np.array([time.perf_counter(), sum(os.times()[:4])])


def tcp_path(run):
    record = open_record(run)
    series = [each for call in record.calls if (each := read_series(record, call.outcome)) is not None]
    points = Kinematics().pose(np.concatenate(series)["joints"])[:, :3, 3]
    return np.linspace(points[:-1], points[1:], 40).reshape(-1, 3)


def measure(seed, sensors, folder):
    shown, again, dataset = folder / "shown", folder / "again", folder / "set"
    cell_options, began = {"seed": seed, "sensors": sensors, "quiet": True}, clocks()
    with bridge.connect("sim", record=shown, **cell_options) as cell:
        put_sponge_in_tray(cell)
    seconds = write_lerobot([shown], dataset, **EXPORT).frames / EXPORT["fps"]
    wall_time, cpu_time = clocks() - began
    chunks = [parquet.read_table(dataset / "data/chunk-000/file-000.parquet")["action"].to_pylist()]
    limits = StreamLimits(seconds=120, touch=10)
    tool = streaming_tool("again", "", lambda *_: chunks.pop() if chunks else None, cameras=(), limits=limits)
    with bridge.connect("sim", record=again, tools=[tool], **cell_options) as cell:
        code = cell.call("again").code
    paths = tcp_path(shown), tcp_path(again)
    error = max(KDTree(one).query(other)[0].max() for one, other in (paths, paths[::-1]))
    done = open_record(again).end["verdict"]["success"]
    return {
        "seconds": seconds,
        "wall_time": wall_time,
        "cpu_time": cpu_time,
        "code": code,
        "done": done,
        "error": error,
    }


if __name__ == "__main__":
    options = shared.parser(__doc__, 12).parse_args()
    shared.warm_up()
    with results.Run("learning_export", options) as run:
        for seed in results.seeds(options):
            with tempfile.TemporaryDirectory() as scratch:
                run.add(seed=seed, **measure(seed, options.sensors, Path(scratch)))
