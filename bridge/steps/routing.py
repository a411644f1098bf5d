"""Paths on which the TCP's way matters: a turn that goes the way it says, waypoints, and a hand that stays level."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.spatial.transform import Rotation

from bridge.codes import Code
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import UP, Array, describe, make_pose, norm
from bridge.motion.blending import blend
from bridge.motion.collision import CollisionChecker
from bridge.motion.goals import clear_goals, require_reachable
from bridge.motion.kinematics import Kinematics
from bridge.motion.straight import cause_of, straight_prefix
from bridge.parameters import ROUTING

LEG_TURN = 1.0  # radians: well under half a turn, so that the shortest turn between two poses is the one meant
ARC_STEP = 0.35  # radians about the base between the corners of a detour round it
SIDESTEPS = (0.0, 0.12, -0.12, 0.25, -0.25)  # metres outwards from the base
PER_METRE = 1e-6  # lets a turn on the spot be shared out among waypoints that coincide


def through_poses(kinematics: Kinematics, start: Array, poses: Sequence[Array]) -> tuple[Array, CannotDo | None]:
    """Joints along straight lines through TCP poses in base_link, as far as the arm can go, and why no further."""
    path = start[None]
    for pose in poses:
        leg, problem = straight_prefix(kinematics, path[-1], pose)
        path = np.vstack([path, leg[1:]])
        if problem is not None:
            return path, problem
    return path, None


@dataclass(frozen=True)
class Route:
    """Metres and radians in base_link."""

    start: Array  # the TCP's pose
    position: Array
    turn: Array  # a rotation vector
    via: Array  # N x 3
    level: bool
    exact: bool = False  # the turn must go this way round

    @staticmethod
    def between(start: Array, target: Array, via: Array, level: bool) -> "Route":
        turn = Rotation.from_matrix(target[:3, :3] @ start[:3, :3].T).as_rotvec()
        return Route(start, target[:3, 3], turn, via, level)

    @property
    def is_constrained(self) -> bool:
        return self.exact or self.level or len(self.via) > 0

    @property
    def target(self) -> Array:
        return self.pose(np.append(self.position, 1.0))

    @property
    def corners(self) -> Array:
        """Rows of a position and the share of the turn that is done there, which grows with the distance gone."""
        points = np.vstack([self.start[:3, 3], self.via, self.position])
        gone = np.cumsum([0.0, *np.linalg.norm(np.diff(points, axis=0), axis=1) + PER_METRE])
        return np.column_stack([points, gone / gone[-1]])

    def pose(self, corner: Array) -> Array:
        return make_pose(Rotation.from_rotvec(corner[3] * self.turn).as_matrix() @ self.start[:3, :3], corner[:3])

    def followed(
        self, kinematics: Kinematics, joints: Array, corners: Array | None = None
    ) -> tuple[Array, CannotDo | None]:
        """As `through_poses`, from corner to corner."""
        self._require_level()
        poses = []
        for first, second in pairwise(self.corners if corners is None else corners):
            count = int(abs(second[3] - first[3]) * norm(self.turn) / LEG_TURN) + 1
            poses += [self.pose(corner) for corner in np.linspace(first, second, count + 1)[1:]]
        path, problem = through_poses(kinematics, joints, poses)
        if problem is not None:
            cause = cause_of(problem)
            problem = CannotDo(
                problem.code,
                f"{cause[0].upper()}{cause[1:]}. Turn less or the other way, or move somewhere else first.",
            )
        return path, problem

    def _require_level(self) -> None:
        turns = Rotation.from_rotvec(np.linspace(0, 1, 40)[:, None] * self.turn)
        if self.level and (tilt := np.arccos(min(1.0, turns.apply(UP)[:, 2].min()))) > ROUTING.level:
            message = f"keep_level allows turns about the vertical only, and this one tilts by {np.degrees(tilt):.0f}"
            raise CannotDo(Code.BAD_REQUEST, f"{message} degrees.")


def plan_route(scene: PlanningScene, route: Route, free: bool) -> Array:
    """A clear joint path. If it is `free`, it may leave the straight lines between the waypoints."""
    checker, legs = scene.checker(), []
    joints = checker.start
    for corner in route.corners[1:]:
        require_reachable(scene.config, scene.kinematics, route.pose(corner), joints)
    for first, second in pairwise(route.corners):
        try:
            legs.append(_leg(checker, route, joints, np.array([first, second]), padded=free))
        except CannotDo as problem:
            if not free or problem.code == Code.BAD_REQUEST:
                raise
            legs.append(_detour(scene, checker, route, joints, np.array([first, second]), problem))
        joints = legs[-1][-1]
    return blend(legs, checker.travelling(checker.start, joints), ROUTING.corner)


def _leg(checker: CollisionChecker, route: Route, joints: Array, corners: Array, padded: bool) -> Array:
    """`padded` keeps the margin of free travel."""
    legs: list[Array] = []
    for pair in pairwise(corners):
        path, problem = route.followed(checker.kinematics, legs[-1][-1] if legs else joints, np.array(pair))
        if problem is not None:
            raise problem
        checker.require_clear(path, "On the way")
        legs.append(path)
    travelling = checker.travelling(joints, legs[-1][-1])
    if padded:
        travelling.require_clear(np.vstack(legs), "On the way")
    return blend(legs, travelling)


def _detour(
    scene: PlanningScene, checker: CollisionChecker, route: Route, joints: Array, ends: Array, problem: CannotDo
) -> Array:
    goals = clear_goals(checker, route.pose(ends[1]), joints)
    if not route.level and not route.exact:
        return scene.plan(scene.checker(start=joints), goals)
    for way in (route, *([] if route.exact or len(route.via) else [_other_way_round(route)])):
        for corners in _detours(ends):
            try:
                return _leg(checker, way, joints, corners, padded=len(corners) > 2)
            except CannotDo:
                continue
    kind = "level way" if route.level else "way that turns like this"
    raise CannotDo(problem.code, f"No {kind} leads to {describe(ends[1, :3])}. {problem}")


def _other_way_round(route: Route) -> Route:
    return replace(route, turn=route.turn * (1 - 2 * np.pi / max(norm(route.turn), 1e-9)) * (norm(route.turn) > 0.1))


def _detours(ends: Array) -> Iterator[Array]:
    """Up, round the base and down, ever higher; last, the straight line with a smaller margin."""
    if norm(np.diff(ends[:, :3], axis=0)) > ROUTING.rises[1] / 10:
        radii, bearings = np.hypot(*ends[:, :2].T), np.unwrap(np.arctan2(ends[:, 1], ends[:, 0]))
        shares = np.linspace(0, 1, int(abs(bearings[1] - bearings[0]) / ARC_STEP) + 3)
        bearing = np.interp(shares, (0, 1), bearings)
        for sidestep in SIDESTEPS:
            radius = np.interp(shares, (0, 1), radii) + sidestep * np.sin(np.pi * shares)
            for rise in ROUTING.rises:
                height, turned = np.full(len(shares), ends[:, 2].max() + rise), np.interp(shares, (0, 1), ends[:, 3])
                over = np.column_stack([radius * np.cos(bearing), radius * np.sin(bearing), height, turned])
                yield np.vstack([ends[0], over, ends[1]])
    yield ends
