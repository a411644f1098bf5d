"""Bin clearing: a heap of steel brackets and a magnet. The score is the rate, less drops and strikes."""

import weakref
from dataclasses import dataclass, field

import numpy as np

from bridge.config import Box
from bridge.evaluation import Attempt, Instance, Split, Task, Verdict
from bridge.geometry import norm
from bridge.sim_backend.physics import Physics
from bridge.sim_backend.scenes.mjcf import document
from bridge.sim_backend.scenes.scene import Scene
from bridge.sim_backend.truth import ROBOT, touching

from ..allowance import Allowance
from ..family import Family
from ..scoring import by_score
from ..shared import cell_for, stream
from . import magnet
from .heap import BIN, LEGS, THICKNESS, TRAY, WIDTH, bracket_names, heap
from .reference import clear_heap

BRACKETS = (12, 16)
FULL_MARKS_RATE, SHARE_FOR_SPEED, PENALTY = 45.0, 0.5, 0.03  # brackets a minute; and of the score
DENTING, STRIKE, CALM = 1.2, 30.0, 0.2  # m/s downwards; newtons on the hand; seconds that part two strikes
HIGHEST, SETTLING = 0.08, 0.5  # metres, for a bracket on others in the tray; seconds
WATCH_EVERY = 5  # ticks
ALLOWANCE = Allowance(150, 150, weight=0)


@dataclass
class Mishaps:
    """Runs after each physics step."""

    physics: Physics  # a weak proxy, since that holds this
    names: list[str]
    dropped: set[str] = field(default_factory=set)
    strikes: int = 0
    _struck_at: float = -np.inf

    def __post_init__(self) -> None:
        self._upwards = [self.physics.model.joint(name).dofadr[0] + 2 for name in self.names]

    def __call__(self) -> None:
        physics = self.physics
        if physics.ticks % WATCH_EVERY == 0:
            self.dropped.update(
                self.names[each] for each in np.flatnonzero(physics.data.qvel[self._upwards] < -DENTING)
            )
            if norm(physics.force()) > STRIKE:
                self.strikes += physics.data.time - self._struck_at > CALM
                self._struck_at = physics.data.time


def build(seed: int, split: Split) -> Instance:
    random = stream(seed, "brackets", split)
    count = int(random.integers(*BRACKETS, endpoint=True))
    bodies = document(heap(random, count))
    scene = Scene("brackets", bodies, on_gripper=magnet.on_gripper(), attachments=(magnet.OUTLINE,))
    backend = cell_for(scene, random, split)
    backend.physics.watchers.append(mishaps := Mishaps(weakref.proxy(backend.physics), bracket_names(count)))
    return Instance(backend, truth=mishaps, tools=[magnet.steer_tool(backend)])


def verify(attempt: Attempt) -> Verdict:
    backend, mishaps, (calls, seconds) = attempt.backend, attempt.truth, ALLOWANCE.spent(attempt)
    backend.clock.sleep(SETTLING)
    cleared, lost = 0, set()
    for name in mishaps.names:
        x, y, z = backend.data.body(name).xipos
        is_held = ROBOT in touching(backend.model, backend.data, name)
        cleared += bool(TRAY.covers(x, y) and 0 < z < HIGHEST and not is_held)
        if not (TRAY.covers(x, y) or BIN.covers(x, y) or is_held):
            lost.add(name)
    count, drops, rate = len(mishaps.names), len(mishaps.dropped | lost), 60 * cleared / max(seconds, SETTLING)
    score = cleared / count * (1 - SHARE_FOR_SPEED * max(0.0, 1 - rate / FULL_MARKS_RATE))
    mishaps_in_words = f"drops: {drops}, strikes: {mishaps.strikes}"
    reason = f"{cleared} of {count} brackets are in the tray, at {rate:.1f} a minute; {mishaps_in_words}"
    details = {
        "cleared": cleared,
        "brackets": count,
        "rate": round(rate, 2),
        "drops": drops,
        "strikes": mishaps.strikes,
    }
    verdict = by_score(score - PENALTY * (drops + mishaps.strikes), reason, "execution", details)
    return ALLOWANCE.charge(verdict, calls, seconds)


def _where(box: Box) -> str:
    return f"{box.size[0]:g} by {box.size[1]:g} m inside, {box.size[2]:g} m high, and centred at {box.centre[:2]}"


INSTRUCTION = f"""\
Move a heap of {BRACKETS[0]} to {BRACKETS[1]} steel brackets from the blue bin ({_where(BIN)}) into the green tray \
({_where(TRAY)}), quickly, and call finish. Both floors are at z = 0.004. A bracket is an L of {LEGS[0] * 1000:g} by \
{LEGS[1] * 1000:g} mm, {WIDTH * 1000:g} mm wide and {THICKNESS * 1000:g} mm thick, and weighs about 70 g.

The hand carries an electromagnet, {2 * magnet.RADIUS * 1000:g} mm across, whose face is {magnet.BEYOND_THE_TCP:g} m \
beyond the tool point. It pulls with {magnet.PULL:g} N in all on what is within {magnet.RANGE * 1000:g} mm of its \
face or its side, however many brackets that is, and a spring lets it give by {magnet.STROKE * 1000:g} mm. \
Leave the fingers open. The tool steer moves and switches it, and \
does not keep the hand from hitting things. The tools of tiers T0 and T1 are open too.

The score is the share of the brackets that lie in the tray, times {1 - SHARE_FOR_SPEED:g} + {SHARE_FOR_SPEED:g} \
min(1, r / {FULL_MARKS_RATE:g}) for a rate of r brackets a minute over the whole run, less {PENALTY:g} for each drop \
and each strike. A drop is a bracket that falls faster than {DENTING:g} m/s, as from 7 cm, or that ends outside both \
bin and tray. A strike is over {STRIKE:g} N on the hand. Neither is reported to you. The brackets get \
{SETTLING:g} s to settle after finish. {ALLOWANCE}"""

TASK = Task("bracket_heap", INSTRUCTION, build, verify, clear_heap, ALLOWANCE.budget, tier="T1")
FAMILY = Family(7, "bin clearing", "perception", [TASK])
