"""Clearing a bin of twelve mixed parts into a tray, by a program that sees only the cameras.

The rate counts the robot's time plus all wall time, although that includes simulating the physics and the cameras.
"""

import time

import bridge
from benchmarks import results, shared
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
        times = {"robot_time": backend.clock.now() - SETTLING, "wall_time": time.perf_counter() - began}
        return {"cleared": sum(is_in_tray(backend, f"part{index}") for index in range(PARTS)), **times}


def main():
    parser = shared.parser(__doc__, 10)
    parser.add_argument("--heaped", action="store_true", help="drop the parts into a heap, not one layer")
    options = parser.parse_args()
    shared.warm_up()
    with results.Run("bin_heaped" if options.heaped else "bin_one_layer", options) as run:
        for seed in results.seeds(options):
            run.add(seed=seed, parts=PARTS, **run_bin(seed, options.sensors, options.heaped))


if __name__ == "__main__":
    main()
