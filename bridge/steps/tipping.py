"""Planning a pour: the held vessel turns about its lip, which stays low over the other's mouth."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from bridge.codes import Code
from bridge.core.motions import AllowedCollisions
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import UP, Array, describe, frame_from_axes, invert, make_pose, norm, rotation_about, transform
from bridge.grasping.attached import AttachedObject, outline_middle
from bridge.motion.collision import CollisionChecker
from bridge.motion.planner import travel_cost
from bridge.parameters import POURING
from bridge.perception.segmentation import segment
from bridge.steps.routing import Route, plan_route, through_poses

RIM = 0.008  # metres below a vessel's top that are its rim
HEADINGS = np.radians(np.arange(0, 360, 30))
RISES = np.array([0.008, 0.016, 0.024, 0.032, 0.04, 0.05, 0.06, 0.07, 0.085, 0.1, 0.12, 0.15, 0.18, 0.22, 0.27, 0.33])
LEVEL = np.radians(80)  # of tilt, from which most of the contents leave
LOW_ENOUGH = 0.025  # metres of lip above the rim, at which the search ends
VALIDATED = 8
JUMP = 0.9  # radians between planned tilts that mean a change of configuration


@dataclass(frozen=True)
class Mouth:
    """Of the vessel to fill. Metres in base_link."""

    centre: Array  # at the rim's height
    radius: float  # of the largest circle in it
    outline: Array  # N x 2
    floor: float  # the height that the vessel stands on


@dataclass(frozen=True)
class Tipping:
    """Metres and radians."""

    lip: Array  # its pose in the tool frame, with x the way that it pours and z the vessel's up
    over: Array  # the same in base_link, upright and at the height of the other's rim
    tilts: Array
    rises: Array  # of the lip at each of them
    allowed: AllowedCollisions

    def pose(self, tilt: float, rise: float | None = None) -> Array:
        """The TCP's, in base_link."""
        rise = float(np.interp(tilt, self.tilts, self.rises)) if rise is None else rise
        return self.over @ make_pose(rotation_about((0, 1, 0), tilt), rise * UP) @ invert(self.lip)


class AwkwardGrip(CannotDo):
    """Another grip may do."""


def find_mouth(scene: PlanningScene, position: Array) -> Mouth:
    points, where = scene.world.cloud.points, describe(position)
    part = segment(scene.world, position)
    if part is None:  # a thin floor is lost in the table, so the nearest wall stands for the vessel
        distances = np.linalg.norm(points - position, axis=1)
        part = segment(scene.world, points[np.argmin(distances)]) if distances.min(initial=1) < 0.15 else None
    if part is None:
        raise CannotDo(Code.NO_OBJECT, f"No vessel is seen at {where}. Mark the one to fill.")
    own = (part.larger or part).cloud.points
    top = float(np.quantile(own[:, 2], 0.98))
    outline = cv2.convexHull((own[own[:, 2] > top - RIM, :2] * 1000).astype(np.float32))
    centre = outline_middle(outline[:, 0].astype(float) / 1000)
    radius = cv2.pointPolygonTest(outline, tuple(centre * 1000), True) / 1000 - RIM / 2
    middle = points[np.linalg.norm(points[:, :2] - centre, axis=1) < radius / 2, 2]
    filled = np.sum(np.abs(middle - top) < POURING.hollow) > max(3.0, len(middle) / 2)
    if radius < RIM or filled or cv2.pointPolygonTest(outline, tuple(position[:2] * 1000), True) < -50:
        raise CannotDo(Code.NO_OBJECT, f"What is seen at {where} is not an open vessel, or is full. Mark another.")
    return Mouth(np.array([*centre, top]), radius, outline[:, 0] / 1000, part.floor)


def plan_tipping(scene: PlanningScene, attached: AttachedObject, mouth: Mouth) -> tuple[Array, Tipping]:
    """A level joint path to where the pour begins, and the pour."""
    start, found = scene.state.joints(), []
    for tipping, checker in _ways_to_tip(scene, attached, mouth):
        if (fitted := _lowered(checker, tipping)) is not None:
            effort = float(travel_cost(scene.kinematics.solve(fitted.pose(0.0), start) - start))
            drop = float(fitted.rises[fitted.tilts > LEVEL].max())
            found.append((max(drop, LOW_ENOUGH) + 0.05 * (POURING.tilt - fitted.tilts[-1]) + 0.004 * effort, fitted))
    for _, tipping in sorted(found, key=lambda each: each[0])[:VALIDATED]:
        tipping = replace(tipping, rises=tipping.rises + POURING.room / 4)
        route = replace(Route.between(scene.state.tcp_pose(), tipping.pose(0.0), np.empty((0, 3)), False), exact=True)
        try:
            there = plan_route(scene, route, free=True)
        except CannotDo:
            continue
        path, problem = through_poses(scene.kinematics, there[-1], [tipping.pose(tilt) for tilt in tipping.tilts[1:]])
        if problem is None and scene.checker_allowing(tipping.allowed).padded(POURING.room / 4).is_clear(path):
            return there, tipping
    if norm(mouth.centre) > scene.kinematics.reach[1]:
        raise CannotDo(Code.UNREACHABLE, f"The vessel at {describe(mouth.centre)} is beyond the arm's reach.")
    message = f"With this grip the arm cannot tip the vessel low over the one at {describe(mouth.centre)}."
    raise AwkwardGrip(Code.COLLISION, f"{message} Clear the space round that, or grasp from the side.")


def _ways_to_tip(
    scene: PlanningScene, attached: AttachedObject, mouth: Mouth
) -> Iterator[tuple[Tipping, CollisionChecker]]:
    """Over each of four sides of the held vessel that the hand leaves free, in each direction."""
    points = transform(invert(attached.base), attached.cloud.points)
    top = float(np.quantile(points[:, 2], 0.98))
    rim = points[points[:, 2] > top - RIM, :2]
    middle, tilts = outline_middle(rim), np.arange(0, POURING.tilt + 1e-6, POURING.step)
    jaw, joints = frame_from_axes(UP, attached.base[0, :3]), scene.state.joints()
    hand = scene.volume([attached.width], joints, empty_hand=True)
    for quarter in range(4):
        axes = rotation_about(UP, quarter * np.pi / 2) @ jaw
        reach, breadth = ((rim - middle) @ axes[:2, :2]).max(0)
        if mouth.radius < POURING.least_opening * breadth:
            sizes = f"{2000 * mouth.radius:.0f} mm wide, and the held one {2000 * breadth:.0f} mm"
            raise CannotDo(Code.TOO_WIDE, f"The vessel to fill is {sizes}, so a pour would spill.")
        lip = attached.base @ make_pose(axes, (*(middle + reach * axes[:2, 0]), top))
        stream = [(out, side * breadth / 2, up) for out, up in ((-0.005, 0.005), (0.005, 0.015)) for side in (-1, 0, 1)]
        if hand.gaps(joints, transform(scene.state.tcp_pose() @ lip, stream)).min() < POURING.room / 4:
            continue
        local = transform(invert(lip), np.vstack([attached.cloud.points, attached.base[:3, 3]]))
        low, high = local.min(0), local.max(0)
        box = replace(attached.shape, pose=lip @ make_pose(None, (low + high) / 2), half_size=(high - low) / 2)
        allowed = AllowedCollisions(attached=box)
        checker = scene.checker_allowing(allowed).padded(POURING.room)
        for heading in HEADINGS:
            turn = rotation_about(UP, heading)
            over = make_pose(turn, mouth.centre - POURING.set_back * mouth.radius * turn[:, 0])
            yield Tipping(lip, over, tilts, np.zeros(len(tilts)), allowed), checker


def _lowered(checker: CollisionChecker, tipping: Tipping) -> Tipping | None:
    """With the lip as low as is clear at each tilt. None if it cannot tip far enough, low enough."""
    joints = checker.start
    rises: list[float] = []
    for tilt in tipping.tilts:
        poses = np.tile(tipping.pose(tilt, 0.0), (len(RISES), 1, 1))
        poses[:, 2, 3] += RISES
        poses = poses[(POURING.highest_lip >= RISES) | (tilt < LEVEL)]
        rows = checker.kinematics.solve(poses, joints)
        clear = (index for index, row in enumerate(rows) if not np.isnan(row[0]) and checker.is_clear(row))
        if (lowest := next(clear, None)) is None or (rises and np.abs(rows[lowest] - joints).max() > JUMP):
            break
        joints = rows[lowest]
        rises.append(RISES[lowest])
    if not rises or tipping.tilts[len(rises) - 1] < POURING.least_tilt:
        return None
    return replace(tipping, tilts=tipping.tilts[: len(rises)], rises=np.array(rises))
