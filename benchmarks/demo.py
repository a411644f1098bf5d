"""The demo over many seeds, on each arm."""

import itertools
import tempfile
from pathlib import Path

from benchmarks import shared
from benchmarks.results import Run, seeds
from bridge.demo.running import run_demo
from bridge.sim_backend.robots import NAMES


def main(arguments=None):
    parser = shared.parser(__doc__, 50)
    parser.set_defaults(sensors="ideal")
    parser.add_argument("--robot", nargs="+", default=["ur5e"], help="ur5e, ur3e, ur10e, panda, or model files")
    parser.add_argument("--ros", action="store_true", help="against a ROS 2 node in another process")
    options = parser.parse_args(arguments)
    embedded = "demo" if set(options.robot) <= set(NAMES) else "demo_from_a_file"
    with Run("demo_over_ros" if options.ros else embedded, options) as run:
        for seed, robot in itertools.product(seeds(options), options.robot):
            with tempfile.TemporaryDirectory() as folder:
                cell = {"seed": seed, "sensors": options.sensors, "robot": robot}
                outcome = run_demo("sim", cell, Path(folder), ros=options.ros, animate=False)
            run.add(seed=seed, robot=Path(robot).name, failure=None if outcome.success else outcome.reason)


if __name__ == "__main__":
    main()
