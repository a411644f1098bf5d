"""The five motions. Each is drawn from a path on the ground, the trunk's posture over it, and when each leg swings."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation

from bridge.geometry import UP, Array

from .quadruped import FOOT_RADIUS, HIPS, OUTWARDS, PERIOD, joints_for

SECONDS = 10
TIMES = np.arange(round(SECONDS / PERIOD) + 1) * PERIOD
STANDING, LYING = 0.3, 0.11  # the trunk's height
STANCE = HIPS + OUTWARDS[:, None] * (0, 1, 0)
DIAGONALS = ((0, 3), (1, 2))


class Swing(NamedTuple):
    leg: int
    start: float
    seconds: float
    reach: tuple[float, float, float]  # of the foot at the swing's middle, from its straight way, along the path's axes


def _keyed(*keys: tuple[float, float]) -> Array:
    """A smooth curve through (time, value) that does not overshoot, and holds its first and last values."""
    times, values = zip(*keys, strict=True)
    return PchipInterpolator((-1, *times, SECONDS + 1), (values[0], *values, values[-1]))(TIMES)


def _wave(period: float, start: float = 1.0, end: float = 9.0) -> Array:
    fade = _keyed((start - 0.5, 0), (start + 0.3, 1), (end - 0.3, 1), (end + 0.5, 0))
    return fade * np.sin(2 * np.pi * (TIMES - start) / period)


def _trotting(start: float, end: float, period: float, swing: float, lift: float = 0.07) -> list[Swing]:
    starts = enumerate(np.arange(start, end - swing + 1e-6, period / 2))
    return [Swing(leg, time, swing, (0, 0, lift)) for step, time in starts for leg in DIAGONALS[step % 2]]


def _compose(
    swings: Iterable[Swing], speeds: Sequence[Array | float], posture: Sequence[Array | float]
) -> dict[str, Array]:
    """speeds: ahead, to the left, and of turning. posture: the trunk's x, y, z, roll, pitch and yaw over the path."""
    ahead, left, turning, *pose = np.broadcast_arrays(*speeds, *posture, TIMES)[:-1]
    heading = Rotation.from_rotvec(np.outer(np.cumsum(turning) * PERIOD, (0, 0, 1)))
    path = np.cumsum(heading.apply(np.column_stack([ahead, left, 0 * left])), axis=0) * PERIOD
    position = path + heading.apply(np.column_stack(pose[:3]))
    orientation = heading * Rotation.from_euler("xyz", np.column_stack(pose[3:]))
    feet = np.tile(STANCE + UP * FOOT_RADIUS, (len(TIMES), 1, 1))
    contacts, ordered = np.ones((len(TIMES), 4), bool), sorted(swings, key=lambda swing: swing.start)
    for swing in ordered:
        first, last = round(swing.start / PERIOD), round((swing.start + swing.seconds) / PERIOD)
        later = [each.start for each in ordered if each.leg == swing.leg and each.start > swing.start]
        middle = last + min((round(min(later, default=SECONDS) / PERIOD) - last) // 2, 8)  # of the stance that follows
        foothold = path[middle] + heading[middle].apply(STANCE[swing.leg]) + UP * FOOT_RADIUS
        phase = np.clip((np.arange(first, len(TIMES)) - first) / (last - first), 0, 1)[:, None]
        straight = feet[first, swing.leg] + (1 - np.cos(np.pi * phase)) / 2 * (foothold - feet[first, swing.leg])
        feet[first:, swing.leg] = straight + np.sin(np.pi * phase) ** 2 * heading[first].apply(swing.reach)
        contacts[first:last, swing.leg] = False
    joints = joints_for((feet - position[:, None]) @ orientation.as_matrix()).reshape(-1, 12)
    qpos = np.hstack([position, orientation.as_quat()[:, [3, 0, 1, 2]], joints])
    return {"qpos": qpos, "feet": feet, "contacts": contacts}


def _dance() -> dict[str, Array]:
    speeds = (
        _keyed((0.5, 0), (1.5, 0.15), (8.5, 0.15), (9.4, 0)),
        0.3 * _wave(4),
        _keyed((4, 0), (5, 1.4), (7, 1.4), (8, 0)),
    )
    posture = (0, 0, STANDING - 0.02 + 0.025 * _wave(1.04), 0.18 * _wave(2.08), 0.14 * _wave(1.56), 0.25 * _wave(2.08))
    return _compose(_trotting(0.4, 9.8, 0.52, 0.22, 0.09), speeds, posture)


def _spar() -> dict[str, Array]:
    """Three times it steps in, settles on three legs, and strikes with a forefoot."""
    swings, forward, crouch, lean = [], [], [], []
    for bout, start in enumerate((0.2, 3.4, 6.6)):
        side = 1 - 2 * (bout % 2)
        swings += [*_trotting(start, start + 1.6, 0.4, 0.18), Swing(bout % 2, start + 2.1, 0.6, (0.2, 0, 0.22))]
        forward += [(start + 0.1, 0.0), (start + 0.65, 0.7), (start + 1.2, 0.0)]
        times = start + np.array([1.6, 2.1, 2.7, 3.1])
        crouch += list(zip(times, (0, 1, 1, 0), strict=True))
        lean += list(zip(times, (0, side, side, 0), strict=True))
    back, aside = _keyed(*crouch), _keyed(*lean)
    posture = (-0.06 * back, -0.04 * aside, STANDING - 0.02 * back, 0.1 * aside, -0.25 * back, 0)
    return _compose(swings, (_keyed(*forward), 0, 0.8 * _keyed(*forward)), posture)


def _get_up() -> dict[str, Array]:
    """It gets up from lying, trots, drops, gets up forelegs first, and trots back."""
    height = _keyed((0.3, LYING), (1.0, STANDING), (4.0, STANDING), (4.5, LYING), (5.0, LYING), (6.0, STANDING))
    ahead = _keyed((1.3, 0), (2, 0.6), (2.9, 0.6), (3.6, 0), (6.3, 0), (7, -0.5), (8.7, -0.5), (9.4, 0))
    turning = _keyed((6.3, 0), (7, 0.6), (8.7, 0.6), (9.4, 0))
    swings = [*_trotting(1.2, 4.0, 0.4, 0.18), *_trotting(6.2, 9.8, 0.4, 0.18)]
    return _compose(swings, (ahead, 0, turning), (0, 0, height, 0, _keyed((5.0, 0), (5.5, -0.3), (6.1, 0)), 0))


def _run() -> dict[str, Array]:
    speeds = (_keyed((0.4, 0), (1.8, 1.0), (8.2, 1.0), (9.5, 0)), 0, 0.9 * _wave(4))
    return _compose(_trotting(0.3, 9.9, 0.36, 0.18), speeds, (0, 0, STANDING - 0.01, 0, 0, 0))


def _sprint() -> dict[str, Array]:
    speeds = (_keyed((0.4, 0), (3.0, 1.8), (7.0, 1.8), (9.5, 0)), 0, 0)
    return _compose(_trotting(0.3, 9.9, 0.28, 0.14, 0.06), speeds, (0, 0, STANDING - 0.01, 0, 0, 0))


MOTIONS: dict[str, tuple[Callable[[], dict[str, Array]], str]] = {
    "dance": (_dance, "it side-steps and spins, while its trunk bobs, rolls and twists"),
    "spar": (_spar, "three times it steps in, rears on three legs and strikes with a forefoot"),
    "get_up": (_get_up, "it gets up from lying, trots, drops, gets up again and trots backwards"),
    "run": (_run, "a slalom at 1 m/s"),
    "sprint": (_sprint, "it speeds up to 1.8 m/s, and stops"),
}


@cache
def motion_of(name: str) -> dict[str, Array]:
    """For each frame: qpos as MuJoCo has it, the feet's centres in the world, and which feet are on the ground."""
    return MOTIONS[name][0]()
