"""Where an object belongs, from the true state: the spot, and the way that it must lie there."""

from dataclasses import dataclass, replace

import numpy as np

from bridge.geometry import UP, Array, norm, rotation_about, unit
from bridge.grasping.attached import outline_middle

from .goals import Goal, TrueScene

LOPSIDED = 0.02  # metres between an object's origin and its middle, from which its yaw moves the origin
INSIDE = 0.03  # metres by which an origin is to be within the front of a region that has a roof
ROOF, OPEN_SIDE = 0.2, 0.3  # metres within which a roof counts, and that a way in must be free for
HEADROOM, CLEAR = 0.015, 0.008
SLOPING = np.cos(np.radians(15))
YAWS = np.radians(sorted(range(-90, 91, 3), key=abs))
LEVEL_WAYS = np.array([(1.0, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])


@dataclass(frozen=True)
class Spot:
    """In LIBERO's world. The others are as `PointOutResult` has them."""

    position: Array
    up: Array | None = None
    yaw: float | None = None
    entry: Array | None = None


def spot_for(scene: TrueScene, goal: Goal) -> Spot:
    """LIBERO asks where the object's origin is, and `place` takes the middle of its outline."""
    shape = scene.points(scene.solids(scene.bodies(goal.subject))) - scene.origin(goal.subject)
    target = str(goal.target)
    if scene.is_region(target):
        spot = _in_region(scene, goal, shape)
    else:
        top = scene.points(scene.solids(scene.bodies(target)))[:, 2].max()
        spot = Spot(np.append(scene.origin(target)[:2], top))
    if spot.up is not None:
        return spot
    middle = np.append(outline_middle(shape), 0.0)
    if spot.yaw is None and norm(middle) < LOPSIDED:
        return spot
    return replace(spot, position=spot.position + rotation_about(UP, spot.yaw or 0.0) @ middle, yaw=spot.yaw or 0.0)


def _in_region(scene: TrueScene, goal: Goal, shape: Array) -> Spot:
    site = scene.data.site(goal.target)
    axes, size = site.xmat.reshape(3, 3), scene.model.site(goal.target).size
    if np.abs(axes[2]).max() < SLOPING:
        return _on_slope(scene, goal, shape)
    centre, half = site.xpos.copy(), np.abs(axes @ size)
    if goal.predicate == "in" and (entry := _way_in(scene, goal, centre, half)) is not None:
        return _under_roof(scene, centre, half, entry, shape)
    if (joint := scene.joint(str(goal.target))) is not None and goal.predicate == "in":  # a drawer: near its front
        out = scene.data.xaxis[joint] * np.sign(scene.model.jnt_range[joint].sum())
        centre += np.clip(abs(half @ out) - np.ptp(shape @ out) / 2 - CLEAR, 0, INSIDE) * out
    sharing = [each for each in scene.goals if each.target == goal.target]
    if len(sharing) > 1:  # side by side, across the arm's line of sight
        centre[1] += 0.6 * half[1] * np.linspace(-1, 1, len(sharing))[sharing.index(goal)] * _side(scene, sharing)
    if goal.predicate == "on":
        return Spot(centre + 0.03 * UP)
    level = np.argsort(np.abs(axes[2]))[:2]
    overhangs = [
        (np.ptp(shape @ rotation_about(UP, yaw).T @ axes[:, level], axis=0) / 2 - size[level]).max() for yaw in YAWS
    ]
    fits_anyhow = max(overhangs) < 0.005 or np.ptp(overhangs) < 0.015
    return Spot(centre, yaw=None if fits_anyhow else float(YAWS[np.argmin(np.round(overhangs, 3))]))


def _side(scene: TrueScene, sharing: list[Goal]) -> float:
    """So that the first to be put down is not in the way of the others: it goes to the far side."""
    return 1.0 if scene.origin(sharing[-1].subject)[1] > scene.origin(str(sharing[0].target))[1] else -1.0


def _way_in(scene: TrueScene, goal: Goal, centre: Array, half: Array) -> Array | None:
    """None if the region is open above. A drawer is, once it has been opened."""
    owner = scene.environment.object_sites_dict[goal.target].parent_name
    if scene.joint(str(goal.target)) is not None:
        return None
    eye = centre + min(half[2] / 2, 0.02) * UP
    bodies, ends = scene.cast(eye, np.vstack([UP, LEVEL_WAYS]))
    shut = np.isin(bodies, scene.bodies(owner)) & (np.linalg.norm(ends - eye, axis=1) < (ROOF, *[OPEN_SIDE] * 4))
    if not shut[0] or shut[1:].all():
        return None
    return -max(LEVEL_WAYS[~shut[1:]], key=lambda way: way @ (scene.origin(goal.subject) - centre))


def _under_roof(scene: TrueScene, centre: Array, half: Array, entry: Array, shape: Array) -> Spot:
    """Just inside, with any handle out. What is too tall is tipped on to its back, foot first."""
    position = centre - (abs(half @ entry) - INSIDE) * entry
    eye = centre + min(half[2] / 2, 0.02) * UP
    floor, roof = scene.cast(eye, np.array([-UP, UP]))[1][:, 2]
    position[2] = floor + 0.005
    middle = np.append(outline_middle(shape), 0.0)
    if np.ptp(shape[:, 2]) + HEADROOM > roof - floor:
        sides = [rotation_about(UP, yaw)[0] for yaw in YAWS]
        thin = min(sides, key=lambda side: np.ptp(shape @ side))
        broad = np.cross(UP, thin)
        up = broad if np.ptp(shape @ broad) + HEADROOM < roof - floor else thin
        height = (shape[:, 2].min() + shape[:, 2].max()) / 2
        return Spot(position - height * entry, up=up * np.sign(up @ entry or 1.0), entry=entry)
    if norm(middle) < LOPSIDED:
        return Spot(position, entry=entry)
    return Spot(position, yaw=float(np.arctan2(np.cross(middle, -entry)[2], middle @ -entry)), entry=entry)


def _on_slope(scene: TrueScene, goal: Goal, shape: Array) -> Spot:
    """Lying along the slope, with its foot at the region."""
    site = scene.origin(str(goal.target))
    along = scene.data.site(goal.target).xmat.reshape(3, 3)
    downhill = unit(max(along.T, key=lambda axis: abs(axis[2]) * (1 - abs(axis[2]))) * (1, 1, 0))
    probes = [scene.cast(site + step * downhill + 0.3 * UP, -UP)[1][0] for step in (-0.02, 0.02)]
    uphill = unit(probes[1] - probes[0]) * np.sign(probes[1][2] - probes[0][2])
    level = unit(uphill * (1, 1, 0))
    up = uphill[2] * UP - (uphill @ level) * level
    middle = site + np.ptp(shape[:, 2]) / 2 * uphill
    return Spot(middle + 0.03 * UP, up=up, yaw=0.0)
