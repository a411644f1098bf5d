"""What lets a collision query skip most of its work: a sphere round each link, and bounds on how fast links move."""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bridge.geometry import Array
from bridge.motion.distance import SEEN, SELF, TABLE
from bridge.motion.robot import RobotVolume

FIRST_CHECKED = 2  # the base and the shoulder only turn on the spot


class BroadPhase(NamedTuple):
    """A link here is a run of shapes that move as one and can hit the same others."""

    shapes: Array  # the robot's, and then each link's bounding sphere
    first_shapes: Array  # of each link
    checks: Array  # as `distance.Setup` has them
    levers: Array


def broad_phase(robot: RobotVolume, box_kinds: tuple[int, ...]) -> BroadPhase:
    """For a robot among boxes, each a FIXTURE or a KEEP_OUT, whose rows will follow those of `shapes`."""
    return _prepared(*(part.tobytes() for part in (robot.packed, robot.pairs, robot.chain, robot.tool)), box_kinds)


@lru_cache(maxsize=64)
def _prepared(packed: bytes, pairs: bytes, chain: bytes, tool: bytes, box_kinds: tuple[int, ...]) -> BroadPhase:
    shapes, can_hit = np.frombuffer(packed).reshape(-1, 17), np.frombuffer(pairs, np.int64)
    origins = np.frombuffer(chain).reshape(-1, 3, 4)
    is_first = np.append(True, (np.diff(shapes[:, 16]) != 0) | (np.diff(can_hit) != 0))
    firsts = np.flatnonzero(is_first)
    spheres = _bounding_spheres(shapes, firsts, np.cumsum(is_first) - 1)
    links, levers = _levers(spheres, origins, np.frombuffer(tool).reshape(3, 4))
    runs = [(len(shapes) + index, *run) for index, run in enumerate(pairwise([*firsts.tolist(), len(shapes)]))]
    checks, movers, bases = [], [], []
    for index in reversed(range(len(runs))):  # the hand is the likeliest to hit something
        if links[index] < FIRST_CHECKED:
            continue
        against = [(TABLE, 0, 0, 0), (SEEN, 0, 0, 0)]
        against += [(kind, len(shapes) + len(runs) + box, 0, 0) for box, kind in enumerate(box_kinds)]
        own = [other for other, run in enumerate(runs) if run[1] < can_hit[firsts[index]]]
        checks += [(*runs[index], *each) for each in (*against, *((SELF, *runs[other]) for other in own))]
        movers += [index] * (len(against) + len(own))
        bases += [0] * len(against) + links[own].tolist()
    # Joints that turn both of two links do not bring them closer.
    levers = levers[[*movers, -1]] * (np.arange(len(origins) - 1) >= np.array([*bases, 0])[:, None])
    return BroadPhase(np.vstack([shapes, spheres]), firsts, np.array(checks, np.int64).reshape(-1, 7), levers)


def _bounding_spheres(shapes: Array, firsts: Array, link_of: Array) -> Array:
    """Packed as shapes are."""
    centres, radii = shapes[:, 3:12:4], np.linalg.norm(shapes[:, 12:15], axis=1) + shapes[:, 15]
    low = np.minimum.reduceat(centres - radii[:, None], firsts)
    middles = (low + np.maximum.reduceat(centres + radii[:, None], firsts)) / 2
    spheres = np.zeros((len(firsts), 17))
    spheres[:, 0:12:5], spheres[:, 3:12:4], spheres[:, 16] = 1, middles, shapes[firsts, 16]
    spheres[:, 15] = np.maximum.reduceat(np.linalg.norm(centres - middles[link_of], axis=1) + radii, firsts)
    return spheres


def _levers(spheres: Array, origins: Array, tool: Array) -> tuple[Array, Array]:
    """For each sphere and last the TCP: its link in the chain, and the furthest that it gets from each joint's axis."""
    count = len(origins) - 1
    centres, radii = np.vstack([spheres[:, 3:12:4], np.zeros(3)]), np.append(spheres[:, 15], 0)
    frames = np.append(spheres[:, 16], -1).astype(int)
    for pose, carried in ((tool, frames == -1), (origins[-1], frames < 0)):
        centres[carried] = centres[carried] @ pose[:, :3].T + pose[:, 3]
    links, offsets = np.where(frames < 0, count, frames), origins[:, :, 3]
    along = np.cumsum(np.linalg.norm(offsets, axis=1))  # the chain, to each joint
    beyond = along[links - 1] + np.linalg.norm(centres, axis=1)
    levers = np.hypot(*offsets[1:, :2].T) + beyond[:, None] - along[1:]
    joints = np.arange(1, count + 1)
    levers = np.where(joints == links[:, None], np.hypot(*centres[:, :2].T)[:, None], levers)
    return links, (levers + radii[:, None]) * (joints <= links[:, None])
