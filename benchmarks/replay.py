"""Do records replay exactly, and how long do the commands that read them take?

Each run is the demo's task. Half have realistic sensors. Half are also watched from another thread and
stopped in mid-motion by another client. A fresh process replays them, in reverse order.
"""

import contextlib
import multiprocessing
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import bridge
from benchmarks import results, shared
from bridge.demo.program import put_sponge_in_tray
from bridge.export import write_mcap
from bridge.record import open_record, verify
from bridge.replay import replay
from bridge.report import write_report


def interfere(gate, stop_at, done):
    while gate.peek([]).time < stop_at and not done.is_set():
        time.sleep(0.001)
    gate.call("stop", {}, client="operator")
    while not done.wait(0.5):
        gate.peek(["left"])


def record(folder, seed, sensors, disturbed):
    with bridge.connect("sim", scene="sponge", seed=seed, sensors=sensors, record=folder) as cell:
        done = threading.Event()
        stop_at = np.random.default_rng(seed).uniform(0.2, 0.6)
        other = threading.Thread(target=interfere, args=(cell.transport, stop_at, done))
        if disturbed:
            other.start()
            cell.call("move_to", delta=(0, 0.1, 0), speed=0.1)
            cell.call("move_to", position=(float("nan"), 0, 0))
        with contextlib.suppress(bridge.ArmbridgeError):  # a failed run must replay too
            put_sponge_in_tray(cell)
        done.set()
        if disturbed:
            other.join()


def timed(function, *arguments):
    began = time.process_time()
    return function(*arguments), time.process_time() - began


def read_back(folder):
    """The processor time of what reads a record, and sizes in bytes."""
    return {
        "verify": timed(verify, folder)[1],
        "report": timed(write_report, folder)[1],
        "mcap": timed(write_mcap, folder, folder / "run.mcap")[1],
        "report_size": (folder / "report.html").stat().st_size,
        "blobs_size": sum(blob.stat().st_size for blob in (folder / "blobs").iterdir()),
    }


def main():
    options, cases = shared.parser(__doc__, 20).parse_args(), {}
    with results.Run("replay", options) as run, tempfile.TemporaryDirectory() as scratch:
        for index, seed in enumerate(results.seeds(options)):
            folder, sensors = Path(scratch, str(seed)), options.sensors if index % 2 else "ideal"
            took = timed(record, folder, seed, sensors, index % 4 >= 2)[1]
            stopped = any(call.result["code"] == "stopped" for call in open_record(folder).calls)
            cases[folder] = {"seed": seed, "sensors": sensors, "stopped": stopped, "run": took}
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            for folder, case in reversed(cases.items()):
                outcome, took = fresh.submit(timed, replay, folder).result()
                run.add(**case, exact=outcome.exact, replay=took, **read_back(folder), detail=outcome.message)


if __name__ == "__main__":
    main()
