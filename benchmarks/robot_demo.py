"""`armbridge demo --cell FILE` against the virtual cell, judged by its truth.

Each seed gets a new cell and a new connection. Only the loading of libraries is shared between seeds.
"""

import json
import multiprocessing
import os
import resource
import signal
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr, redirect_stdout, suppress
from io import StringIO
from pathlib import Path
from queue import SimpleQueue

from benchmarks import shared
from bridge import cli
from bridge.demo.running import run_demo
from bridge.record import open_record
from bridge.sim_backend.virtual_cell import Console
from bridge.sim_backend.virtual_cell.protocol import LINK_TIMEOUT, MOUNTINGS

DEMO = ("demo", "--no-animation", "--json")


def command(*arguments):
    """What an `armbridge` command printed, and its errors."""
    with redirect_stdout(StringIO()) as out, redirect_stderr(StringIO()) as errors, suppress(SystemExit):
        cli.main([str(argument) for argument in arguments])
    return out.getvalue(), errors.getvalue().strip()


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

    def run_seed(self, seed, options, folder):
        """Success, whether the chain is the simulation's, and the reason."""
        file, record = folder / "cell.yaml", folder / "robot"
        scene = {"robot": options.robot, "seed": seed, "sensors": options.sensors}
        settings = {**scene, "mounting": options.mounting, "link-timeout": options.link_timeout, "write-cell": file}
        serving = self.cell.apply_async(command, ["virtual-cell", *(f"--{k}={v}" for k, v in settings.items())])
        while not file.exists():
            serving.wait(0.05)
            if serving.ready():
                return False, False, serving.get()[1]
        try:
            out, errors = self.bridge.apply(command, [*DEMO, "--cell", file, "--record", record])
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


def main(arguments=None):
    parser = shared.parser(__doc__, 20)
    parser.add_argument("--robot", choices=("ur3e", "ur5e", "ur10e"), default="ur5e")
    parser.add_argument("--mounting", choices=MOUNTINGS, default="table")
    parser.add_argument("--compare", action="store_true", help="also run each seed in simulation, and compare chains")
    parser.add_argument("--jobs", type=int, default=1, help="cells at once")
    parser.add_argument("--link-timeout", type=float, default=LINK_TIMEOUT, help="seconds; more on a busy computer")
    options = parser.parse_args(arguments)
    began, pairs, idle = time.monotonic(), [Pair() for _ in range(options.jobs)], SimpleQueue()
    for pair in pairs:
        idle.put(pair)

    def run(seed):
        pair = idle.get()
        try:
            with tempfile.TemporaryDirectory() as folder:
                success, alike, reason = pair.run_seed(seed, options, Path(folder))
        finally:
            idle.put(pair)
        unlike = "; its chain is not the simulation's" * (options.compare and success and not alike)
        print(f"seed {seed}: {'success' if success else 'FAILURE'}: {reason}{unlike}", flush=True)
        return success, alike

    with ThreadPoolExecutor(options.jobs) as threads:
        successes, alike = map(sum, zip(*threads.map(run, shared.seeds(options)), strict=True))
    for pair in pairs:
        pair.close()
    print(f"Success on the {options.robot}: {shared.rate(successes, options.count)}")
    if options.compare:
        print(f"The same chain of tools and evidence as in simulation: {alike} of {options.count}")
    wall, used = time.monotonic() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    print(f"A seed took {wall / options.count:.1f} s of wall time and {used / options.count:.1f} s of processor time")


if __name__ == "__main__":
    main()
