"""Measuring a hand with two parallel pads: where its TCP is, how it opens, and the room that it takes."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import mujoco
import numpy as np

from bridge.config import GripperModel
from bridge.geometry import Array, frame_from_axes, invert, make_pose, norm, transform
from bridge.robots.gripper import FingerPart, Linkage
from bridge.robots.robotiq import ROBOTIQ_2F85
from bridge.robots.shapes import GRIPPER

from .files import Unusable
from .fitting import SPACING, fit_shapes, placed, surface
from .robot import subtree
from .stroke import Stroke, measure_stroke
from .tree import HINGE, Tree, ancestors

FINGER_SPACING = 0.0015  # metres between the points of a finger's surface
FINGERTIP = 0.02  # metres from the tip within which a finger's innermost point is on its pad
FLAT = 0.001  # points within this of that one are the pad's
LONGEST_PAD = 0.04
SAME_LENGTH = 0.004  # a third finger ends within this of the other two
SLICE, MAX_SLICES = 0.014, 4  # a finger is boxed in slices about this long
STRAIGHT = 2e-4  # pads that advance less than this as they close are sliding
# Model files do not say how hard or how fast a hand can safely close. These are the Franka Hand's.
MIN_FORCE, MAX_FORCE, MAX_SPEED = 20.0, 140.0, 0.1


@dataclass(frozen=True)
class Hand:
    model: GripperModel
    tool: Array  # the tool frame in the world, in the model's reference pose
    pads: tuple[int, int]  # the moving bodies that carry them
    stroke: Stroke
    points: Array  # of all that is fixed to the last link, in the tool frame


def solid(model: mujoco.MjModel, geom: int) -> bool:
    return bool(model.geom_contype[geom] or model.geom_conaffinity[geom])


def geoms_of(model: mujoco.MjModel, bodies: Iterable[int]) -> list[int]:
    """The bodies' geoms that collide or can be seen."""
    return [
        geom
        for geom in np.flatnonzero(np.isin(model.geom_bodyid, list(bodies))).tolist()
        if solid(model, geom) or (model.geom_group[geom] < 3 and model.geom_rgba[geom, 3] > 0)
    ]


def welded_to(model: mujoco.MjModel, body: int) -> list[int]:
    return np.flatnonzero(model.body_weldid == body).tolist()


def measure_hand(model: mujoco.MjModel, tree: Tree, name: str) -> Hand:
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    moving = sorted(set(model.jnt_bodyid[tree.finger_joints].tolist()))
    geoms = {body: geoms_of(model, welded_to(model, body)) for body in moving}
    surfaces = {geom: surface(model, geom, FINGER_SPACING) for found in geoms.values() for geom in found}
    solids = {body: placed(data, surfaces, [g for g in geoms[body] if solid(model, g)]) for body in moving}
    pads, axes = _find_pads(model, data, tree, {body: points for body, points in solids.items() if len(points)})
    faces = [_pad_face(solids[pad] @ axes * (side, 1, 1)) for pad, side in zip(pads, (1, -1), strict=True)]
    stroke = measure_stroke(model, tree, pads, axes, faces[0][:, 0].min() + faces[1][:, 0].min())
    middle = (faces[0][:, 0].min() - faces[1][:, 0].min()) / 2, (faces[0][:, 1].min() + faces[0][:, 1].max()) / 2

    swept, advances = [], []
    rest = data.xpos[pads[0]].copy()
    for positions in stroke.positions:
        data.qpos[model.jnt_qposadr[tree.finger_joints]] = positions
        mujoco.mj_kinematics(model, data)
        advances.append((data.xpos[pads[0]] - rest) @ axes[:, 2])
        swept.append({body: placed(data, surfaces, geoms[body]) for body in moving})
    # The TCP lies as far behind the tips as a 2F-85's does, so that grips are as deep with any hand.
    tip = max((solids[pad] @ axes[:, 2]).max() for pad in pads)
    tool = make_pose(axes, axes @ (*middle, tip + advances[-1] - ROBOTIQ_2F85.pad_tip))
    reaches, widest = np.subtract(advances, advances[-1]), float(stroke.widths[-1])

    def folded(row: int, bodies: Iterable[int], sides: Iterable[int]) -> Array:
        """Points in the tool frame, with the fingers laid over each other and x counted from the pad's face."""
        parts = [
            transform(invert(tool), swept[row][body]) * (side, 1, 1) for body, side in zip(bodies, sides, strict=True)
        ]
        return np.vstack(parts) - (stroke.widths[row] / 2, 0, 0)

    finger = folded(-1, pads, (1, -1))
    length = min(tip - faces[0][:, 2].min(), LONGEST_PAD)
    pad = _part(
        (0.0, finger[finger[:, 2] > ROBOTIQ_2F85.pad_tip - 2 * FINGER_SPACING, 0].max()),
        np.ptp(faces[0][:, 1]) / 2,
        (ROBOTIQ_2F85.pad_tip - length, ROBOTIQ_2F85.pad_tip),
    )
    parts = _slices(finger)
    knuckles = [body for body in moving if body not in pads and geoms[body]]
    if knuckles:
        sides = [1 if transform(invert(tool), swept[-1][body])[:, 0].mean() > 0 else -1 for body in knuckles]
        parts.append(_knuckle([folded(row, knuckles, sides) for row in range(len(swept))], stroke.widths, reaches))
    fixed = geoms_of(model, welded_to(model, tree.links[-1]))
    surfaces = {geom: surface(model, geom, SPACING / 2) for geom in fixed}
    of_palm = [geom for geom in fixed if model.geom_bodyid[geom] in subtree(model, tree.mount)]
    gripper = GripperModel(
        name=name,
        max_width=widest,
        min_force=MIN_FORCE,
        max_force=MAX_FORCE,
        max_speed=MAX_SPEED,
        pad=pad,
        finger=tuple(parts),
        palm=fit_shapes(GRIPPER, transform(invert(tool), placed(data, surfaces, of_palm)), depth=1),
        linkage=_linkage(stroke.widths, reaches),
    )
    return Hand(gripper, tool, pads, stroke, transform(invert(tool), placed(data, surfaces, fixed)))


def _find_pads(
    model: mujoco.MjModel, data: mujoco.MjData, tree: Tree, solids: dict[int, Array]
) -> tuple[tuple[int, int], Array]:
    """The two bodies that reach furthest, the one on the jaw's + side first, and the tool frame's axes in the world."""
    fingers = [[body for body in solids if body in subtree(model, branch)] for branch in tree.branches]
    if sum(map(bool, fingers)) < 2:
        raise Unusable("has no hand: fewer than two of its fingers have collision geometry")
    outwards = np.vstack(list(solids.values())).mean(0) - data.xanchor[tree.joints[-1]]
    of_palm = data.xmat[tree.palm].reshape(3, 3).T
    approach = max([*of_palm, *-of_palm], key=lambda axis: axis @ outwards)
    ends = {body: (points @ approach).max() for body, points in solids.items()}
    tips = sorted((max(bodies, key=ends.__getitem__) for bodies in fingers if bodies), key=ends.__getitem__)[::-1]
    if len(tips) > 2 and ends[tips[2]] > ends[tips[1]] - SAME_LENGTH:
        raise Unusable("has a hand with more than two fingers")
    first = next(joint for joint in tree.finger_joints if model.jnt_bodyid[joint] in ancestors(model, tips[0]))
    jaw = np.cross(data.xaxis[first], approach) if model.jnt_type[first] == HINGE else data.xaxis[first]
    if norm(np.cross(jaw, approach)) < 0.99:
        raise Unusable("has fingers that do not close at right angles to the way that they point")
    plus, minus = sorted(tips[:2])
    apart = solids[plus].mean(0) - solids[minus].mean(0)
    return (plus, minus), frame_from_axes(approach, np.sign(jaw @ apart) * jaw)


def _pad_face(points: Array) -> Array:
    """The points of a finger's flat inner face. x runs outwards."""
    inner = points[points[:, 2] > points[:, 2].max() - FINGERTIP, 0].min()
    return points[
        (np.abs(points[:, 0] - inner - FLAT / 2) <= FLAT / 2 + 1e-9) & (points[:, 2] > points[:, 2].max() - LONGEST_PAD)
    ]


def _part(
    across: Iterable[float], half_breadth: float, along: Iterable[float], bulge: float | None = None
) -> FingerPart:
    across, along = (np.round(list(pair), 5).tolist() for pair in (across, along))
    return FingerPart(across=across, half_breadth=round(half_breadth, 5), along=along, bulge=bulge)


def _slices(finger: Array) -> list[FingerPart]:
    """Boxes from the tip back. The last takes all that is left."""
    tip, root = finger[:, 2].max(), finger[:, 2].min()
    count = min(MAX_SLICES, max(1, round((tip - root) / SLICE)))
    parts = []
    for end, start in pairwise([*(tip - SLICE * np.arange(count)), root]):
        inside = finger[(finger[:, 2] >= start - FINGER_SPACING / 2) & (finger[:, 2] <= end + FINGER_SPACING / 2)]
        if len(inside):
            parts.append(_part((inside[:, 0].min(), inside[:, 0].max()), np.abs(inside[:, 1]).max(), (start, end)))
    return parts


def _knuckle(swept: list[Array], widths: Array, reaches: Array) -> FingerPart:
    """One box for all the links between the palm and a finger, at every width."""
    low, high = np.array([points.min(0) for points in swept]), np.array([points.max(0) for points in swept])
    return _part(
        (low[:, 0].min(), high[-1, 0]),
        max(-low[:, 1].min(), high[:, 1].max()),
        (low[:, 2].min(), (high[:, 2] - reaches).max()),
        bulge=round(float((high[:, 0] + widths / 2).max()), 5),
    )


def _linkage(widths: Array, reaches: Array) -> Linkage | None:
    """The circle on which a pad swings."""
    if np.ptp(reaches) < STRAIGHT:
        return None
    x = widths / 2
    inset, centre, rest = np.linalg.lstsq(
        np.column_stack([2 * x, 2 * reaches, np.ones_like(x)]), x**2 + reaches**2, rcond=None
    )[0]
    length = np.sqrt(rest + inset**2 + centre**2)
    if centre > 0 or length < np.abs(x - inset).max():
        raise Unusable("has fingers that neither slide across nor swing on links from the palm")
    return Linkage(length=round(length, 6), inset=round(inset, 6), rise=round(-centre, 6))
