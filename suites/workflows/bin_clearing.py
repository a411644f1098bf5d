"""Interactive control: move mixed parts from a bin into a tray, quickly."""

import numpy as np

from bridge import Budget
from bridge.config import Box
from bridge.evaluation import Attempt, Instance, Split, Task, Verdict
from bridge.sim_backend.backend import SimBackend
from bridge.sim_backend.scenes.bins import BIN, TRAY, full_bin
from bridge.sim_backend.truth import ROBOT, touching

from .reference.clearing import clear_bin
from .shared import cell_for, stream

PARTS = (6, 8)
FULL_MARKS_RATE = 10.0  # parts a minute of the cell's time
SHARE_FOR_SPEED = 0.2
HIGHEST = 0.1  # metres above the table, for a part on top of others


def _where(box: Box) -> str:
    return f"{box.size[0]:g} by {box.size[1]:g} m, centred at x {box.centre[0]:g}, y {box.centre[1]:g}"


def build(seed: int, split: Split) -> Instance:
    random = stream(seed, "bin", split)
    count = int(random.integers(*PARTS, endpoint=True))
    return Instance(cell_for(full_bin(int(random.integers(2**31)), count), random, split), truth=count)


def verify(attempt: Attempt) -> Verdict:
    count, seconds = attempt.truth, attempt.backend.clock.now()
    cleared = sum(is_in_tray(attempt.backend, f"part{index}") for index in range(count))
    rate = 60 * cleared / seconds if cleared else 0.0
    return Verdict(
        success=cleared == count,
        reason=f"{cleared} of {count} parts are in the tray",
        score=cleared / count * (1 - SHARE_FOR_SPEED * max(0.0, 1 - rate / FULL_MARKS_RATE)),
        details={"cleared": cleared, "parts": count, "parts_a_minute": round(rate, 2)},
    )


def is_in_tray(backend: SimBackend, part: str) -> bool:
    x, y, z = backend.data.body(part).xipos
    supports = touching(backend.model, backend.data, part)
    return bool(TRAY.covers(x, y) and np.abs(z) < HIGHEST and supports and ROBOT not in supports)


TASK = Task(
    "bin_clearing",
    f"Move every part from the bin ({_where(BIN)}) into the tray ({_where(TRAY)}), and let go of it. "
    f"Full marks need {FULL_MARKS_RATE:g} parts a minute on the cell's clock.",
    build,
    verify,
    clear_bin,
    Budget(calls=150, seconds=300, wall_seconds=1800),
    group="interactive control",
)
