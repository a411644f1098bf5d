"""Soft blocks, picked and placed from one marked pixel with the default force. The simulator's truth judges."""

import numpy as np

import bridge
from benchmarks import results, shared
from benchmarks.pick_and_place import ELSEWHERE, TIPPED, Episode
from bridge.grasping.attached import outline_middle
from bridge.sim_backend import Scene, SimBackend, truth
from bridge.sim_backend.scenes.mjcf import document
from bridge.sim_backend.scenes.soft import QUARTERS, draw_soft_block

BODIES = ["block" + suffix for suffix in QUARTERS]


def run_episode(seed, sensors):
    random = np.random.default_rng(seed)
    side = np.array([1, random.choice((1, -1)), 1])
    position, spot = random.uniform([(0.4, 0.05, 0), (0.42, -0.3, 0)], [(0.6, 0.3, 0), (0.58, -0.2, 0)]) * side
    block = draw_soft_block(random).mjcf("block", position, random.uniform(-np.pi, np.pi))
    backend = SimBackend(Scene("soft", document([block])), seed, sensors)
    with bridge.connect(backend, quiet=True) as cell:
        return pick_and_place(backend, cell, spot, random)


def pick_and_place(backend, cell, spot, random):
    model, data = backend.model, backend.data

    def touched():
        return set().union(*(truth.touching(model, data, name) for name in BODIES))

    seen = cell.observe()
    marks = (shared.point_at(backend, cell, seen, name, random) for name in BODIES)
    held = cell.call("grasp", point=next(mark for mark in marks if mark is not None).id)
    if held.status != "ok" or touched() != {truth.ROBOT}:
        return Episode(f"grasp: {held.code}", held.message, false_claim=held.status == "ok")
    placed = cell.call("place", position=spot)
    backend.clock.sleep(0.5)
    corners = np.vstack([truth.corners(model, data, name) for name in BODIES])
    error = float(np.linalg.norm((*outline_middle(corners), corners[:, 2].min()) - spot))
    there = error < ELSEWHERE and data.body("block").xmat[8] > np.cos(TIPPED) and truth.ROBOT not in touched()
    if placed.status != "ok" or not there:
        detail = f"{placed.message} (truly {error * 1000:.0f} mm off, there: {there})"
        return Episode(f"place: {placed.code}", detail, false_claim=placed.status == "ok")
    return Episode(error=error)


def main():
    options = shared.parser(__doc__, 100).parse_args()
    with results.Run("soft", options) as run:
        for seed in results.seeds(options):
            run.add(seed=seed, **run_episode(seed, options.sensors).fields())


if __name__ == "__main__":
    main()
