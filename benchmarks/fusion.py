"""Processor time from three depth images to obstacles, the checks of the cameras included, beside the first release's.

The simulator's images are saved, and then both versions fuse the same ones in turns, each in a process of its own.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np

import bridge
from benchmarks import beside, results
from bridge.sim_backend import SimBackend

SCENES = ("clutter", "obstacles")
SENSORS = ("realistic", "field")
PLACES = ((0.5, 0.1, 0.42), (0.5, -0.1, 0.38), (0.45, 0, 0.42), (0.4, 0.15, 0.45), (0.55, 0, 0.3), (0.4, -0.2, 0.35))
TIMER = Path(__file__).with_name("fusion_timer.py")


def looks(scene, seed, sensors):
    """One at each place, or where the arm is if it is refused. As plain values, which any release can read."""
    with bridge.connect(SimBackend(scene, seed, sensors), quiet=True) as cell:
        seen = [cell.call("move_to", position=place).observation or cell.observe() for place in PLACES]
        config = cell.config
    return config.model_dump(mode="json", include={"cameras", "table", "tool"}), [
        ({name: dict(image) for name, image in each.images.items()}, each.robot.model_dump()) for each in seen
    ]


def start_timer(folder):
    command, environment = [sys.executable, "-P", TIMER], {**os.environ, "PYTHONPATH": str(folder)}
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)


def ask(timer, scene):
    pickle.dump(scene, timer.stdin)
    timer.stdin.flush()
    return np.array(pickle.load(timer.stdout))


def compare(old, new, sensors, seeds):
    """Yields a case for each look."""
    config, seen = looks(SCENES[0], 0, sensors)
    for timer in (old, new):
        ask(timer, (config, seen[:2]))  # loads the kernels and the arm's meshes, which a process does once
    for seed, name in product(seeds, SCENES):
        scene = looks(name, seed, sensors)
        for look, (before, now) in enumerate(zip(ask(old, scene), ask(new, scene), strict=True)):
            case = {"sensors": sensors, "scene": name, "seed": seed, "look": look}
            case |= dict(zip(("checking", "fusing", "obstacles", "wall"), now, strict=True))
            yield case | {"first_release": before[:3].sum(), "first_release_wall": before[3]}


def main(arguments=None):
    options = results.parser(__doc__, count=5).parse_args(arguments)
    with tempfile.TemporaryDirectory() as folder:
        first = beside.install(beside.FIRST_RELEASE, Path(folder))
        with start_timer(first) as old, start_timer(results.ROOT) as new, results.Run("fusion", options) as run:
            for sensors in SENSORS:
                for case in compare(old, new, sensors, results.seeds(options)):
                    run.add(**case)


if __name__ == "__main__":
    main()
