"""Clearing a bin of twelve mixed parts into a tray, by a program that sees only the cameras.

The rate counts the robot's time plus all wall time, although that includes simulating the physics.
"""

import time

import numpy as np

import bridge
from benchmarks import shared
from bridge.sim_backend import SimBackend
from bridge.sim_backend.scenes.bins import full_bin, heaped_bin
from bridge.suites.workflows.bin_clearing import is_in_tray
from bridge.suites.workflows.reference.clearing import clear_bin

PARTS = 12
SETTLING = 3.0  # seconds before the program begins


def run_bin(seed, sensors, heaped):
    backend = SimBackend((heaped_bin if heaped else full_bin)(seed, PARTS), seed, sensors)
    backend.clock.sleep(SETTLING)
    with bridge.connect(backend, quiet=True) as cell:
        began = time.perf_counter()
        clear_bin(cell, parts=PARTS)
        wall = time.perf_counter() - began
        cleared = sum(is_in_tray(backend, f"part{index}") for index in range(PARTS))
        return cleared, backend.clock.now() - SETTLING, wall


def main(arguments=None):
    parser = shared.parser(__doc__, 10)
    parser.add_argument("--heaped", action="store_true", help="drop the parts into a heap, not one layer")
    options = parser.parse_args(arguments)
    shared.warm_up()
    runs = []
    for seed in shared.seeds(options):
        runs.append(run_bin(seed, options.sensors, options.heaped))
        print(
            "seed {}: {} cleared in {:.1f} s of robot time and {:.1f} s of wall time".format(seed, *runs[-1]),
            flush=True,
        )
    cleared, robot, wall = np.sum(runs, axis=0)
    print(f"cleared: {shared.rate(int(cleared), PARTS * len(runs))}")
    print(f"items a minute: {60 * cleared / (robot + wall):.1f} (robot time alone: {60 * cleared / robot:.1f})")


if __name__ == "__main__":
    main()
