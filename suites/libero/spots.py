"""Where an object belongs, from the true state: the spot, and the way that it must lie there."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from bridge.geometry import UP, Array, norm, rotation_about, unit
from bridge.grasping.attached import outline_middle

from .goals import Goal, TrueScene

LOPSIDED = 0.02  # metres between an object's origin and its middle, from which its yaw moves the origin
INSIDE = 0.03  # metres by which an origin is to be within the front of a region that has a roof
ROOF, OPEN_SIDE = 0.2, 0.3  # metres within which a roof counts, and that a way in must be free for
HEADROOM, ABOVE = 0.015, 0.02  # metres under a roof; and over a floor, at which a spot is given
LIP, ROOM, TIGHT = 0.012, 0.025, 0.01  # metres: what is lower is no obstacle; room that is ample, and too little
SLOPING = np.cos(np.radians(15))
YAWS = np.radians(sorted(range(-90, 91, 6), key=abs))
LEVEL_WAYS = np.array([(1.0, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])


@dataclass(frozen=True)
class Spot:
    """In LIBERO's world. The others are as `PointOutResult` has them."""

    position: Array
    up: Array | None = None
    yaw: float | None = None
    entry: Array | None = None
    handle: Array | None = None  # where it must be held
    grip: Array | None = None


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
        return _under_roof(scene, goal, centre, half, entry, shape)
    return _with_most_room(scene, goal, centre, half, shape)


def _floor_of(scene: TrueScene, goal: Goal, centre: Array, half: Array) -> float:
    """The height of what bears an object in the middle of a region."""
    owner = scene.environment.object_sites_dict[goal.target].parent_name
    if owner not in scene.environment.obj_body_id:
        return float(max(centre[2], scene.table))
    solid = scene.points(scene.solids(scene.bodies(owner))) - centre
    under = solid[(np.linalg.norm(solid[:, :2], axis=1) < 0.02) & (solid[:, 2] < INSIDE), 2]
    if goal.predicate == "in":
        return float(centre[2] + min(under.max(initial=-half[2]), 0.0))
    return float(max(centre[2] + under.max(initial=0.0), scene.table))


def _with_most_room(scene: TrueScene, goal: Goal, centre: Array, half: Array, shape: Array) -> Spot:
    """The place in a region that is open above, and the yaw, that leave room round the object's outline."""
    floor = _floor_of(scene, goal, centre, half)
    if goal.predicate == "in" and floor - shape[:, 2].min() > centre[2] + half[2]:  # standing, its origin is too high
        return Spot(np.append(centre[:2], floor + ABOVE), up=_sides(shape)[1])
    others = [scene.bodies(name) for name in scene.environment.obj_body_id if name != goal.subject]
    around = scene.points([geom for bodies in others for geom in scene.solids(bodies)])
    around = around[(around[:, 2] > floor + LIP) & (np.linalg.norm(around - centre, axis=1) < ROOF + OPEN_SIDE), :2]
    obstacles = KDTree(np.vstack([around, centre[:2] + 1]))
    outline = np.pad(np.unique((shape[:, :2] / 0.008).round(), axis=0) * 0.008, ((0, 0), (0, 1)))
    leeway, wanted = np.maximum(half[:2] - INSIDE / 2, 0), np.zeros(2)
    waiting = [each for each in scene.goals if each.target == goal.target and each != goal and not scene.is_met(each)]
    if waiting:  # to the side, so that the next has room, and need not be carried over it
        wanted[1] = 0.8 * leeway[1] * np.sign(centre[1] - scene.origin(waiting[0].subject)[1])
    offsets = np.mgrid[-1:1:9j, -1:1:9j].reshape(2, -1).T * np.minimum(leeway, 0.06)

    def best_at(yaw: float) -> tuple[float, Array]:
        points = centre[:2] + offsets[:, None] + (outline @ rotation_about(UP, yaw).T)[:, :2]
        gaps = np.minimum(obstacles.query(points, distance_upper_bound=ROOM)[0], ROOM)
        costs = -gaps.min(1) + (gaps < 0.006).mean(1) * ROOM + 0.1 * np.linalg.norm(offsets - wanted, axis=1)
        return float(costs.min()), offsets[np.argmin(costs)]

    (cost, offset), yaw = best_at(0.0), None
    if cost > -TIGHT and np.ptp([np.ptp(outline @ rotation_about(UP, each)[0]) for each in YAWS]) > LOPSIDED:
        turned = min(YAWS, key=lambda each: best_at(each)[0] + 0.0002 * abs(each))
        if (better := best_at(turned))[0] < cost - 0.002:
            offset, yaw = better[1], float(turned)
    return Spot(np.append(centre[:2] + offset, floor + ABOVE), yaw=yaw)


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


def _under_roof(scene: TrueScene, goal: Goal, centre: Array, half: Array, entry: Array, shape: Array) -> Spot:
    """With its middle over the floor, and any handle outwards. What is too tall goes in on its back, foot first."""
    eye = centre + min(half[2] / 2, 0.02) * UP
    floor, roof = scene.cast(eye, np.array([-UP, UP]))[1][:, 2]
    front = np.append((centre - abs(half @ entry) * entry)[:2], floor + ABOVE)
    middle = np.append(outline_middle(shape), 0.0)
    if np.ptp(shape[:, 2]) + HEADROOM > roof - floor:
        thin, broad = _sides(shape)
        up = broad if np.ptp(shape @ broad) + HEADROOM < roof - floor else thin
        return Spot(
            _with_free_lane(scene, goal, front, half, entry) + INSIDE * entry,
            up=up * np.sign(up @ entry or 1.0),
            entry=entry,
        )
    along = _sides(shape)[1]
    breadths = [np.ptp(shape[end > end.max() - 0.02] @ np.cross(UP, along)) for end in (shape @ along, -shape @ along)]
    if min(breadths) > max(breadths) / 2:  # it has no handle
        return Spot(np.append(centre[:2], front[2]), entry=entry)
    along = along * (1 if breadths[0] < breadths[1] else -1)
    reach, has_door = shape @ along, any(each.predicate == "close" for each in scene.goals)
    depth = HEADROOM + (reach.max() if has_door else middle @ along)
    handle = shape[reach > 2 / 3 * reach.max()]
    handle = np.append(handle.mean(0)[:2], handle[:, 2].max()) + scene.origin(goal.subject)
    yaw = float(np.arctan2(np.cross(along, -entry)[2], along @ -entry))
    grip = unit(-along - 0.4 * UP) if has_door else -UP  # the hand must then go in too
    return Spot(front + depth * entry, yaw=yaw, entry=entry, handle=handle, grip=grip)


def _with_free_lane(scene: TrueScene, goal: Goal, front: Array, half: Array, entry: Array) -> Array:
    """The place along an opening that is furthest to the side of what stands before it."""
    across = np.cross(UP, entry)
    others = [scene.origin(name) - front for name in scene.environment.objects_dict if name != goal.subject]
    before = [other @ across for other in others if -OPEN_SIDE < other @ entry < 0]
    offsets = np.array([0, 0.3, -0.3, 0.6, -0.6]) * abs(half @ across)
    return front + max(offsets, key=lambda offset: min([ROOF, *np.abs(before - offset)]) - abs(offset) / 4) * across


def _sides(shape: Array) -> tuple[Array, Array]:
    """The level direction in which a shape is thinnest, and the one across that."""
    thin = min((rotation_about(UP, yaw)[0] for yaw in np.radians(np.arange(180))), key=lambda way: np.ptp(shape @ way))
    return thin, np.cross(UP, thin)


def _on_slope(scene: TrueScene, goal: Goal, shape: Array) -> Spot:
    """Lying up the slope, with its foot in the region. LIBERO counts from a region along its z axis."""
    site = scene.data.site(goal.target)
    uphill = site.xmat[2::3]
    middle = site.xpos + (INSIDE + np.ptp(shape[:, 2]) / 2) * uphill
    return Spot(middle + ABOVE * UP, up=uphill * (-1, -1, 1), yaw=0.0)
