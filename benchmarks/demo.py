"""The demo over many seeds, and the wall time of the whole command."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import shared
from bridge.demo.running import run_demo


def main(arguments=None):
    parser = shared.parser(__doc__, 50)
    parser.set_defaults(sensors="ideal")
    parser.add_argument("--robot", default="ur5e", help="ur5e, ur3e, ur10e, panda, or a model file")
    parser.add_argument("--ros", action="store_true", help="against a ROS 2 node in another process")
    options = parser.parse_args(arguments)
    successes, setting = 0, f"{options.robot}{' over ROS' * options.ros}, {options.sensors} sensors"
    for seed in shared.seeds(options):
        with tempfile.TemporaryDirectory() as folder:
            cell = {"seed": seed, "sensors": options.sensors, "robot": options.robot}
            outcome = run_demo("sim", cell, Path(folder), ros=options.ros, animate=False)
        successes += outcome.success
        if not outcome.success:
            print(f"  seed {seed}: {outcome.reason}", flush=True)
    print(f"{setting}: {shared.rate(successes, options.count)}")
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        command = [sys.executable, "-m", "bridge.cli", "demo", "--no-animation", "--record", folder]
        command += ["--robot", options.robot, *["--ros"] * options.ros]
        subprocess.run(command, check=True, capture_output=True)
        print(f"armbridge demo --no-animation: {time.perf_counter() - began:.1f} s")


if __name__ == "__main__":
    main()
