"""Time and memory over a long run, and against the number of objects on the table."""

import time

import numpy as np
import psutil

import bridge
from benchmarks import results, shared
from bridge.sim_backend import Scene, SimBackend
from bridge.sim_backend.scenes.mjcf import body, document, geom
from bridge.sim_backend.scenes.things import PALETTE

CALLS_PER_ROUND = 5
SPOTS = ((0.45, 0.28, 0.0), (0.55, 0.28, 0.0))


def cubes(count):
    """One cube to move about, and the rest on a grid beside it."""
    places = [SPOTS[0][:2], *((0.32 + 0.06 * (index % 7), 0.12 - 0.065 * (index // 7)) for index in range(count - 1))]
    bodies = [
        body(f"cube{index}", [geom("box", (0.018, 0.018, 0.018), rgba=PALETTE[index % len(PALETTE)])], (*place, 0.018))
        for index, place in enumerate(places)
    ]
    return Scene("cubes", document(bodies))


def one_round(cell, turn):
    """Observe, mark, grasp, move and place. Returns the processor time that they took."""
    began = time.process_time()
    seen = cell.observe()
    cube = cell.mark_point(seen.id, "left", seen.images["left"].project(np.add(SPOTS[turn % 2], (0, 0, 0.036))))
    cell.grasp(cube.id, request_id=f"grasp-{turn}")
    cell.move_to(delta=(0, 0, 0.05))
    cell.place(position=SPOTS[1 - turn % 2])
    return time.process_time() - began


def main():
    parser = shared.parser(__doc__, None)
    parser.add_argument("--calls", type=int, default=1000)
    options = parser.parse_args()
    shared.warm_up()
    with results.Run("scaling", options) as run:
        for count in (5, 50):
            with bridge.connect(SimBackend(cubes(count), options.first_seed, options.sensors)) as cell:
                run.add(objects=count, rounds=[one_round(cell, turn) for turn in range(3)])
        with bridge.connect(SimBackend(cubes(5), options.first_seed, options.sensors)) as cell:
            for turns in filter(len, np.array_split(range(options.calls // CALLS_PER_ROUND), 5)):
                per_call = [one_round(cell, turn) / CALLS_PER_ROUND for turn in turns]
                calls = (turns[-1] + 1) * CALLS_PER_ROUND
                run.add(calls=calls, per_call=per_call, memory=psutil.Process().memory_info().rss)


if __name__ == "__main__":
    main()
