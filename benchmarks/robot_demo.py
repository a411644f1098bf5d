"""`armbridge demo --cell FILE` against the virtual cell, judged by its truth.

Each seed gets a new cell and a new connection. Only the loading of libraries is shared between seeds.
"""

import json
import multiprocessing
import os
import signal
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from queue import SimpleQueue

from benchmarks import results, shared
from bridge.demo.running import run_demo
from bridge.record import open_record
from bridge.sim_backend.virtual_cell import Console
from bridge.sim_backend.virtual_cell.protocol import LINK_TIMEOUT, MOUNTINGS

DEMO = ("demo", "--no-animation", "--json")


def chain(record):
    """Each call's id, which names its tool, with its status and the evidence that it rests on."""
    results = (entry["result"] for entry in open_record(record).entries if entry["kind"] == "result")
    return [(result["id"], result["status"], result["based_on"]) for result in results]


def like_simulation(record, scene):
    run_demo("sim", scene, record.with_name("sim"), animate=False)
    return chain(record) == chain(record.with_name("sim"))


class Pair:
    """A process for the virtual cell and one for the bridge."""

    def __init__(self):
        self.cell, self.bridge = (multiprocessing.get_context("spawn").Pool(1) for _ in range(2))
        self._cell_process = self.cell.apply(os.getpid)

    def run_seed(self, seed, robot, options, folder):
        """Success, whether the chain is the simulation's, and the reason."""
        file, record = folder / "cell.yaml", folder / "robot"
        scene = {"robot": robot, "seed": seed, "sensors": options.sensors}
        settings = {**scene, "mounting": options.mounting, "link-timeout": options.link_timeout, "write-cell": file}
        serving = self.cell.apply_async(shared.command, ["virtual-cell", *(f"--{k}={v}" for k, v in settings.items())])
        while not file.exists():
            serving.wait(0.05)
            if serving.ready():
                return False, False, serving.get()[1]
        try:
            out, errors = self.bridge.apply(shared.command, [*DEMO, "--cell", file, "--record", record])
            verdict = Console(file).status()["verdict"]
        finally:
            os.kill(self._cell_process, signal.SIGINT)  # as Ctrl-C ends the command
            serving.get()
        claim = json.loads(out or "{}") or {"success": False, "reason": errors}
        if not claim["success"]:
            return False, False, claim["reason"]
        alike = options.compare and self.bridge.apply(like_simulation, [record, {"scene": "sponge", **scene}])
        return verdict["success"], alike, verdict["reason"]

    def close(self):
        for pool in (self.cell, self.bridge):
            pool.close()
            pool.join()


def main():
    parser = shared.parser(__doc__, 20)
    parser.add_argument("--robot", nargs="+", choices=("ur3e", "ur5e", "ur10e"), default=["ur5e"])
    parser.add_argument("--mounting", choices=MOUNTINGS, default="table")
    parser.add_argument("--compare", action="store_true", help="also run each seed in simulation, and compare chains")
    parser.add_argument("--jobs", type=int, default=1, help="cells at once")
    parser.add_argument("--link-timeout", type=float, default=LINK_TIMEOUT, help="seconds; more on a busy computer")
    options = parser.parse_args()
    pairs, idle = [Pair() for _ in range(options.jobs)], SimpleQueue()
    for pair in pairs:
        idle.put(pair)

    def play(setting):
        seed, robot = setting
        pair = idle.get()
        try:
            with tempfile.TemporaryDirectory() as folder:
                success, alike, detail = pair.run_seed(seed, robot, options, Path(folder))
        finally:
            idle.put(pair)
        alike = alike if options.compare else None
        return {"robot": robot, "seed": seed, "success": success, "like_simulation": alike, "detail": detail}

    with results.Run("robot_demo", options) as run, ThreadPoolExecutor(options.jobs) as threads:
        for case in threads.map(play, product(results.seeds(options), options.robot)):
            run.add(**case)
        for pair in pairs:
            pair.close()


if __name__ == "__main__":
    main()
