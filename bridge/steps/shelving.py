"""Taking the attached object in under a roof on a level line, by feel, where no way down from above is clear."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.spatial import KDTree

from bridge.codes import Code
from bridge.core.executor import Executor
from bridge.core.motions import HAND_CONTACT, ContactSearch
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import UP, Array, describe, norm, rotation_about, shifted, transform, unit
from bridge.grasping.attached import AttachedObject
from bridge.grasping.orienting import Stance, stood
from bridge.motion.collision import CollisionChecker
from bridge.motion.goals import solutions
from bridge.motion.planner import travel_cost
from bridge.motion.straight import straight_prefix
from bridge.parameters import DROPPING, PLACING
from bridge.steps.dropping import Fallen, lower_and_release, over
from bridge.steps.moving import clear_line, execute, travel

HEIGHTS = (0.012, 0.005, 0.025)  # metres above the shelf at which the object's base may go in
WAYS = np.radians([0, 15, -15, 30, -30])  # from the line through the hand and the object
DEPTHS = (0.08, 0.14, 0.2, 0.26)  # metres of the level line, of which the shortest that begins in the open is taken
OFF_CENTRE = 0.015  # metres between the TCP and the object's middle, from which the object can go first
CLEAR_OF_SHELF = 0.004  # metres from the spot's height, within which points are the shelf itself
SPEED, TOUCH = 0.03, 10.0  # m/s, and newtons that end the way in


@dataclass(frozen=True)
class Entry:
    rows: Array  # joint positions, from outside to above the spot
    way: Array
    cost: float


def has_roof(scene: PlanningScene, spot: Array) -> bool:
    """Whether something is seen well above the spot, as in a cupboard."""
    offsets = scene.world.cloud.points - spot
    above = (np.linalg.norm(offsets[:, :2], axis=1) < 2 * DROPPING.room) & (offsets[:, 2] > DROPPING.off_centre)
    # The wall of a bin may stand as near. A roof is on every side.
    return len(np.unique(offsets[above, :2] > 0, axis=0)) == 4


def shelve(executor: Executor, scene: PlanningScene, spot: Array, stance: Stance) -> Fallen:
    """A roof hides what is under it, so only surfaces that were seen count against the hand and the object."""
    assert scene.attached is not None
    attached = scene.attach(stood(scene.attached, stance.up))
    carrying = scene.checker()
    for entry in sorted(_entries(scene, attached, spot, stance), key=lambda each: each.cost)[: PLACING.searches]:
        with suppress(CannotDo):
            path = scene.plan(carrying, [entry.rows[0]])
            break
    else:
        message = f"There is no level way in to {describe(spot)}, which has a roof, as the object is gripped."
        raise CannotDo(Code.COLLISION, f"{message} Grip it by the end that is to stay outside, or give `up`.")
    executor.enter("carry")
    travel(executor, scene, path)
    scene.look()
    motion = scene.motion(
        entry.rows, HAND_CONTACT, ContactSearch(entry.way, TOUCH, any_direction=True), tool_speed=SPEED
    )
    execute(executor, scene, motion)
    if (short := float((spot - (scene.state.tcp_pose() @ attached.base)[:3, 3]) @ entry.way)) > OFF_CENTRE:
        message = f"The object met something {short * 1000:.0f} mm before {describe(spot)}, and is still held. Look."
        raise CannotDo(Code.BLOCKED, message, contact=True)
    down = clear_line(scene, shifted(scene.state.tcp_pose(), -(max(HEIGHTS) + PLACING.search_from) * UP), HAND_CONTACT)
    opening = min(attached.free_width + PLACING.releases[1], scene.gripper.max_width)
    return lower_and_release(executor, scene, spot, down, HAND_CONTACT, opening, max(HEIGHTS))


def _entries(scene: PlanningScene, attached: AttachedObject, spot: Array, stance: Stance) -> Iterator[Entry]:
    kinematics, start, tcp = scene.kinematics, scene.state.joints(), scene.state.tcp_pose()
    cloud = scene.world.cloud.points
    seen = cloud[(np.abs(cloud[:, 2] - spot[2]) > CLEAR_OF_SHELF) & ~attached.contains(tcp, cloud, 2 * OFF_CENTRE)]
    hand = CollisionChecker(scene.config, scene.volume([attached.width], start, empty_hand=True), seen, start)
    arm, outside = scene.checker_allowing(HAND_CONTACT), scene.checker()
    obstacles, outline = KDTree(seen), attached.cloud.thinned(2 * PLACING.snug).points
    for rotation, height in product(stance.tool_rotations(attached, tcp), HEIGHTS):
        pose, ahead = over(attached, rotation, spot, height), rotation @ attached.base[:3, 3] * (1, 1, 0)
        if norm(ahead) < OFF_CENTRE:
            continue
        for goal in filter(hand.is_clear, solutions(kinematics, pose, start, either_jaw=False)):
            for way in (rotation_about(UP, turn) @ unit(ahead) for turn in WAYS):
                rows = straight_prefix(kinematics, goal, shifted(pose, -DEPTHS[-1] * way))[0]
                rows = rows[: min(hand.clear_length(rows), arm.clear_length(rows))]
                gone = (pose[:3, 3] - kinematics.pose(rows)[:, :3, 3]) @ way if len(rows) else np.zeros(1)
                ends = [int(np.searchsorted(gone, depth - 0.005)) for depth in DEPTHS if gone[-1] > depth - 0.005]
                if not ends:
                    continue
                # Where the line is not in the open at its end, the object is raised there first.
                for end, rise in product(ends, (0.0, 0.04)):
                    lift = straight_prefix(kinematics, rows[end], shifted(kinematics.pose(rows[end]), rise * UP))[0]
                    if outside.is_clear(lift[-1]) and arm.is_clear(lift) and hand.is_clear(lift):
                        swept = transform(pose, outline) - np.arange(0, gone[end], 0.02)[:, None, None] * way
                        gaps = obstacles.query(swept.reshape(-1, 3), distance_upper_bound=3 * PLACING.snug)[0]
                        cost = 20 * np.mean(gaps < PLACING.snug) + 5 * np.mean(np.isfinite(gaps))
                        cost += 0.05 * float(travel_cost(rows[end] - start)) + gone[end] + rise + 1 - way @ unit(ahead)
                        yield Entry(np.vstack([lift[:0:-1], rows[end::-1]]), way, float(cost))
                        break
            break
