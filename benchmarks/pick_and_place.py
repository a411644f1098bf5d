"""One mark, one grasp and one place per generated scene, judged by the simulator's truth."""

import time
from dataclasses import dataclass

import numpy as np

import bridge
from benchmarks import results, shared
from bridge.sim_backend import SimBackend, truth
from bridge.sim_backend.scenes.layouts import LAYOUTS, draw_pick

ELSEWHERE = 0.01  # metres from the spot that was asked for
TIPPED = np.radians(10)
SETTLING = 0.5  # seconds from `place` to the judgement


@dataclass
class Episode:
    failure: str | None = None
    detail: str = ""
    false_claim: bool = False
    error: float | None = None
    robot_time: float = 0.0
    wall_time: float = 0.0

    def fields(self):
        """Those that were set, for a result file."""
        return {name: value for name, value in vars(self).items() if value != getattr(Episode, name)}


def run_episode(layout, seed, sensors, record=None, printed=False):
    pick = draw_pick(layout, seed, printed)
    backend = SimBackend(pick.scene, seed, sensors)
    with bridge.connect(backend, record=record, quiet=True) as cell:
        began = time.perf_counter()
        episode = pick_and_place(backend, cell, pick, np.random.default_rng(seed))
        episode.robot_time = backend.clock.now() - (SETTLING if episode.failure is None else 0)
        episode.wall_time = time.perf_counter() - began
    return episode


def pick_and_place(backend, cell, pick, random):
    model, data = backend.model, backend.data
    mark = shared.point_at(backend, cell, cell.observe(), "target", random)
    if mark is None:
        return Episode("no camera sees the target")
    height = data.body("target").xipos[2]
    held = cell.call("grasp", point=mark.id)
    in_hand = truth.ROBOT in truth.touching(model, data, "target") and data.body("target").xipos[2] > height + 0.003
    if held.status != "ok" or not in_hand:
        return Episode(f"grasp: {held.code}", held.message, false_claim=held.holding == "yes")
    placed = cell.call("place", position=pick.destination)
    backend.clock.sleep(SETTLING)
    error = float(np.linalg.norm(truth.middle_of(model, data, "target") - pick.destination))
    upright = pick.target.rolls or data.body("target").xmat[8] > np.cos(TIPPED)
    there = error < ELSEWHERE and upright and truth.ROBOT not in truth.touching(model, data, "target")
    if placed.status != "ok" or not there:
        detail = f"{placed.message} (truly {error * 1000:.0f} mm off, upright: {upright})"
        return Episode(f"place: {placed.code}", detail, false_claim=placed.status == "ok")
    return Episode(error=error)


def main():
    parser = shared.parser(__doc__, 300)
    parser.add_argument("--layouts", nargs="+", choices=LAYOUTS, default=LAYOUTS)
    parser.add_argument("--printed", action="store_true", help="cover the objects in patches of colour")
    options = parser.parse_args()
    shared.warm_up()
    with results.Run("pick_and_place", options) as run:
        for seed in results.seeds(options):
            for layout in options.layouts:  # in turns, so that a run that is cut off has some of each
                episode = run_episode(layout, seed, options.sensors, printed=options.printed)
                run.add(layout=layout, seed=seed, family=draw_pick(layout, seed).target.family, **episode.fields())


if __name__ == "__main__":
    main()
