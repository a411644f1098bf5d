"""Planning a pour: the held vessel turns about its lip, which stays low over the other's mouth."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from bridge.codes import Code
from bridge.core.motions import AllowedCollisions
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import (
    GRAVITY,
    UP,
    Array,
    describe,
    frame_from_axes,
    invert,
    make_pose,
    norm,
    rotation_about,
    transform,
)
from bridge.grasping.attached import AttachedObject, outline_middle
from bridge.motion.collision import CollisionChecker
from bridge.motion.planner import travel_cost
from bridge.parameters import POURING
from bridge.perception.segmentation import FEWEST_POINTS
from bridge.perception.vessels import Mouth, mouth_of, rim_of
from bridge.steps.routing import Route, plan_route, through_poses

HEADINGS = np.radians(np.arange(0, 360, 30))
RISES = np.array([0.008, 0.016, 0.024, 0.032, 0.04, 0.05, 0.06, 0.07, 0.085, 0.1, 0.12, 0.15, 0.18, 0.22, 0.27, 0.33])
LEVEL = np.radians(80)  # of tilt, from which most of the contents leave
SAG_MATTERS = np.radians([60, 95])  # wholly up to the first tilt, and not at all from the second
LOW_ENOUGH = 0.025  # metres of lip above the rim, at which the search ends
CREEPING = 0.05  # metres of drop that are worth a grip in which the vessel cannot turn
ALONG_THE_PADS = np.cos(np.radians(15))
THIN_WALL = 0.015  # metres between the pads, below which they hold one wall and not the whole
HARMLESS_TWIST = 0.05  # newton metres
VALIDATED = 8
WALL = 0.004
JUMP = 0.9  # radians between planned tilts that mean a change of configuration


@dataclass(frozen=True)
class Tipping:
    """Metres and radians."""

    lip: Array  # its pose in the tool frame, with x the way that it pours and z the vessel's up
    over: Array  # the same in base_link, upright and at the height of the other's rim
    tilts: Array
    rises: Array  # of the lip at each of them
    allowed: AllowedCollisions
    level: float  # the tilt at which the vessel's wall lies level

    @property
    def is_about_jaw(self) -> bool:
        """Then only the pads' resistance to twisting keeps the vessel from hanging straight."""
        return bool(abs(self.lip[0, 1]) > np.sqrt(0.5))

    def pose(self, tilt: float, rise: float | None = None) -> Array:
        """The TCP's, in base_link."""
        rise = float(np.interp(tilt, self.tilts, self.rises)) if rise is None else rise
        return self.over @ make_pose(rotation_about((0, 1, 0), tilt), rise * UP) @ invert(self.lip)

    def tilt_at(self, tcp: Array) -> float:
        turned = self.over[:3, :3].T @ (tcp @ self.lip)[:3, :3]
        return max(0.0, float(np.arctan2(turned[0, 2], turned[2, 2])))


class AwkwardGrip(CannotDo):
    """Another grip may do."""


def plan_tipping(
    scene: PlanningScene, attached: AttachedObject, mouth: Mouth, lingers: bool = False
) -> tuple[Array, Tipping]:
    """A level joint path to where the pour begins, and the pour.

    A vessel that `lingers` on its side creeps round the jaw's axis, so it is tipped over one pad if it can be.
    """
    start, found = scene.state.joints(), []
    for tipping, checker in _ways_to_tip(scene, attached, mouth):
        if (fitted := _lowered(checker, tipping)) is not None:
            effort = float(travel_cost(scene.kinematics.solve(fitted.pose(0.0), start) - start))
            drop = float(fitted.rises[fitted.tilts > LEVEL].max())
            cost = max(drop, LOW_ENOUGH) + 0.05 * (POURING.tilt - fitted.tilts[-1]) + 0.004 * effort
            found.append((cost + CREEPING * (lingers and fitted.is_about_jaw), fitted))
    for _, tipping in sorted(found, key=lambda each: each[0])[:VALIDATED]:
        # It may sag between the pads, and until it lies level that brings its wall down on the other's rim.
        matters = np.interp(tipping.tilts, SAG_MATTERS, (1, lingers)) * (tipping.is_about_jaw or not lingers)
        sag = POURING.sag * norm(attached.base[:3, 3]) * matters
        tipping = replace(tipping, rises=tipping.rises + POURING.room / 4 + sag)
        route = replace(Route.between(scene.state.tcp_pose(), tipping.pose(0.0), np.empty((0, 3)), False), exact=True)
        try:
            there = plan_route(scene, route, free=True)
        except CannotDo:
            continue
        if is_clear(scene, tipping, there[-1], POURING.room / 2):
            return there, tipping
    if norm(mouth.centre) > scene.kinematics.reach[1]:
        raise CannotDo(Code.UNREACHABLE, f"The vessel at {describe(mouth.centre)} is beyond the arm's reach.")
    message = f"With this grip the arm cannot tip the vessel low over the one at {describe(mouth.centre)}."
    raise AwkwardGrip(Code.COLLISION, f"{message} Clear the space round that, or grasp from the side.")


def greatest_twist(attached: AttachedObject, tipping: Tipping) -> float:
    """Newton metres about the pads, at the worst tilt. Until they leave, the contents may all lie at its base."""
    rotations = np.array([tipping.pose(tilt)[:3, :3] for tilt in tipping.tilts])
    torques = np.cross(attached.base[:3, 3], -GRAVITY * (attached.mass or 0.0) * rotations[:, 2])
    return float(np.linalg.norm(torques, axis=1).max())


def is_oblique(attached: AttachedObject) -> bool:
    """Whether the vessel's wall crosses the pads, and does not run their length."""
    return bool(abs(attached.base[2, 2]) < ALONG_THE_PADS)


def may_creep(attached: AttachedObject, tipping: Tipping) -> bool:
    """Whether it would turn between the pads while it lay on its side."""
    is_weak = tipping.is_about_jaw or (attached.width < THIN_WALL and is_oblique(attached))
    return is_weak and greatest_twist(attached, tipping) > HARMLESS_TWIST


def is_clear(scene: PlanningScene, tipping: Tipping, upright: Array, margin: float = POURING.room / 4) -> bool:
    """Whether the arm can tip all the way from these joints, `margin` metres clear of what is seen."""
    path, problem = through_poses(scene.kinematics, upright, [tipping.pose(tilt) for tilt in tipping.tilts[1:]])
    return problem is None and scene.checker_allowing(tipping.allowed).keeping(margin).is_clear(path)


def _ways_to_tip(
    scene: PlanningScene, attached: AttachedObject, mouth: Mouth
) -> Iterator[tuple[Tipping, CollisionChecker]]:
    """Over each of four sides of the held vessel that the hand leaves free, in each direction."""
    upright = attached.cloud.moved(invert(attached.base))
    top, rim = float(np.quantile(upright.points[:, 2], 0.98)), rim_of(upright, 0.0)[:, :2]
    if (own := mouth_of(upright, 0.0)) is not None:  # less its handle
        rim = rim[np.linalg.norm(rim - own.centre[:2], axis=1) < np.sqrt(2) * own.radius + WALL]
    middle, tilts = outline_middle(rim), np.arange(0, POURING.tilt + 1e-6, POURING.step)
    level = np.pi / 2 - _flare(upright.points - (*middle, 0), top)
    jaw, joints = frame_from_axes(UP, attached.base[0, :3]), scene.state.joints()
    hand = scene.volume([attached.width], joints, empty_hand=True)
    for quarter in range(4):
        axes = rotation_about(UP, quarter * np.pi / 2) @ jaw
        reach, breadth = np.quantile((rim - middle) @ axes[:2, :2], 0.97, axis=0)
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
        checker = scene.checker_allowing(allowed).keeping(POURING.room / 2).padded(POURING.room)
        for heading in HEADINGS:
            turn = rotation_about(UP, heading)
            over = make_pose(turn, mouth.centre - POURING.set_back * mouth.radius * turn[:, 0])
            yield Tipping(lip, over, tilts, np.zeros(len(tilts)), allowed, level), checker


def _flare(points: Array, top: float) -> float:
    """Radians by which the wall of an upright vessel round the z axis leans out. 0 if its lower part is unseen."""
    bands = [points[np.abs(points[:, 2] - share * top) < top / 8] for share in (3 / 8, 7 / 8)]
    if min(map(len, bands)) < FEWEST_POINTS:
        return 0.0
    low, high = (np.median(np.linalg.norm(band[:, :2], axis=1)) for band in bands)
    return float(np.clip(np.arctan2(high - low - WALL, top / 2), 0, np.pi / 4))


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
