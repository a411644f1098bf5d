"""The planning scene: the robot, the fixtures, what the cameras have seen, and the attached object."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from bridge.codes import Code
from bridge.config import CellConfig
from bridge.core.motions import HAND, NO_CONTACT, AllowedCollisions, ContactSearch, Motion
from bridge.core.observations import Observations
from bridge.core.state import StateMonitor
from bridge.errors import CannotDo
from bridge.geometry import Array, describe
from bridge.grasping.attached import AttachedObject
from bridge.grasping.between import Jaws
from bridge.grasping.load import acceleration_share
from bridge.motion.collision import Collision, CollisionChecker, CollisionKind
from bridge.motion.gripper import GripperModel, gripper_of
from bridge.motion.kinematics import Kinematics
from bridge.motion.planner import MotionPlanner, plan_free, plan_with
from bridge.motion.robot import RobotVolume
from bridge.motion.shapes import HELD, Shape
from bridge.motion.timing import time_path
from bridge.parameters import EXECUTION, HOLDING
from bridge.perception.segmentation import FEWEST_POINTS, cluster_sizes, clusters
from bridge.perception.view import View
from bridge.perception.world import World

REMEMBERED_PATHS = 12
PROBE_ROWS = 8  # of a path, between the places at which the cameras are asked whether they have seen it


class PlanningScene:
    """All that a motion must keep clear of, and the one owner of what is held. Geometry is in base_link."""

    def __init__(self, state: StateMonitor, observations: Observations, planner: MotionPlanner | None = None) -> None:
        self.state = state
        self._observations, self._planner = observations, planner
        self._attached: AttachedObject | None = None
        self._visited: deque[Array] = deque(maxlen=REMEMBERED_PATHS)
        self.forget()

    def forget(self) -> None:
        """Drop all that the cameras have seen."""
        self._world = World(self.config)
        self._fused: object = None

    @property
    def config(self) -> CellConfig:
        """The cell, with the table as measured."""
        return self._observations.config

    @property
    def kinematics(self) -> Kinematics:
        return self.state.kinematics

    @property
    def gripper(self) -> GripperModel:
        return gripper_of(self.config)

    # What was seen.

    @property
    def views(self) -> list[View]:
        """The newest images."""
        return self._observations.views

    @property
    def world(self) -> World:
        """The world model with the newest observation in it. Fusing waits until now, which keeps observe quick."""
        return self.fuse()

    @property
    def last_fused(self) -> World:
        """The world model as it stands. For displays, which run in other threads."""
        return self._world

    def refresh(self) -> None:
        """Look, unless every camera has lately and nothing has acted since."""
        self._observations.refresh()

    def look(self, cameras: Iterable[str] | None = None) -> None:
        self._observations.look(cameras)

    def fuse(self, empty_hand: bool = False) -> World:
        """Take in the newest observation, less the robot. With `empty_hand`, the attached object's points stay."""
        newest = self._observations.newest
        if newest and newest.robot and self._fused is not newest and self._observations.current:
            joints = np.array(newest.robot.joints)
            self._world.update(self.views, self.volume([newest.robot.gripper_width], joints, empty_hand), joints)
            self._fused = newest
            if not empty_hand:
                self._forget_fringe()
        return self._world

    # What is held.

    @property
    def attached(self) -> AttachedObject | None:
        return self._attached

    def attach(self, attached: AttachedObject, margin: float | None = None) -> AttachedObject:
        """The object is in the fingers. With a `margin` in metres, the points so near its box leave the world."""
        if margin is not None:
            world = self.world
            world.forget(attached.contains(self.state.tcp_pose(), world.cloud.points, margin))
        self._attached = attached
        if margin is not None:
            self._forget_fringe()
        return attached

    def _forget_fringe(self) -> None:
        """A camera strews specks round the attached object's outline. They would be in the way of setting it down."""
        if self._attached is None or self._attached.pinched:
            return
        points, tcp = self._world.cloud.points, self.state.tcp_pose()
        if (near := self._attached.contains(tcp, points, HOLDING.fringe)).any():
            around = self._attached.contains(tcp, points, 2 * HOLDING.fringe)
            around[around] = cluster_sizes(clusters(points[around])) < FEWEST_POINTS
            self._world.forget(near & around)

    def revise(self, **changes: Any) -> AttachedObject:
        """Something new is known of the attached object."""
        assert self._attached is not None
        return self.attach(replace(self._attached, **changes))

    def detach(self, stays: bool) -> None:
        """The fingers are empty. If the object `stays`, its points go back into the world where it was let go."""
        if stays and self._attached is not None and not self._attached.pinched:
            self.world.assume(self._attached.cloud.moved(self.state.tcp_pose()))
        self._attached = None

    def jaws(self) -> Jaws:
        return Jaws(self.gripper, self.state.tcp_pose(), self.state.fingers().width)

    # Planning.

    def volume(self, widths: Sequence[float], joints: Array, empty_hand: bool = False) -> RobotVolume:
        """The robot, with its fingers at all widths between these and its tool placed exactly at these joints."""
        held = [] if empty_hand or self._attached is None else [self._attached.shape]
        return RobotVolume(self.config, widths, held, joints)

    def checker(
        self,
        widths: Sequence[float] | None = None,
        start: Array | None = None,
        support: float | None = None,
        attached: Shape | None = None,
        empty_hand: bool = False,
    ) -> CollisionChecker:
        """Collision checks for the robot as it is, unless an argument differs. See `AllowedCollisions` for two."""
        start, widths = self.state.joints() if start is None else start, widths or [self.state.fingers().width]
        if attached is None:
            robot = self.volume(widths, start, empty_hand)
        else:
            robot = RobotVolume(self.config, widths, [attached], start)
        return CollisionChecker(self.config, robot, self.world.obstacles(support), start)

    def checker_allowing(self, allowed: AllowedCollisions, widths: Sequence[float] | None = None) -> CollisionChecker:
        return self.checker(widths, support=allowed.support, attached=allowed.attached).touching(allowed.parts)

    def plan(self, checker: CollisionChecker, goals: Sequence[Array]) -> Array:
        """A clear joint path from the checker's start to one of the goals."""
        if self._planner is None:
            return plan_free(checker, checker.start, goals)
        return plan_with(self._planner, checker, checker.start, goals)

    def motion(
        self,
        path: Array,
        allowed: AllowedCollisions = NO_CONTACT,
        search: ContactSearch | None = None,
        **timing: Any,
    ) -> Motion:
        """A joint path, timed as `time_path` takes `timing`, and slowed where no camera has seen the hand's way."""
        caps = None if timing.get("tool_speed", math.inf) <= EXECUTION.unseen_speed else self._speed_caps(path)
        timing.setdefault("gentleness", acceleration_share(self._attached))
        return Motion(time_path(path, self.kinematics, self.config.limits, caps=caps, **timing), allowed, search)

    def visit(self, path: Array) -> None:
        """The hand has passed along these joint positions, and met nothing."""
        self._visited.append(self.kinematics.pose(path)[:, :3, 3])

    def _speed_caps(self, path: Array) -> Array | None:
        rows = np.unique(np.append(np.arange(0, len(path), PROBE_ROWS), len(path) - 1))
        poses = self.kinematics.pose(path[rows])
        probes = [poses[:, :3, 3]]
        if self._attached is not None:
            probes.append((poses @ self._attached.shape.pose)[:, :3, 3])
        visited = KDTree(np.vstack([probes[0][:1], *self._visited]))
        unseen = self.world.unseen(np.vstack(probes)).reshape(len(probes), -1).any(0)
        unseen &= visited.query(probes[0])[0] > EXECUTION.known_room
        if not unseen.any():
            return None
        return np.where(np.interp(np.arange(len(path)), rows, unseen) > 0, EXECUTION.unseen_speed, np.inf)

    # The executor's checks.

    def require_clear(self, rows: Array, allowed: AllowedCollisions, widths: Sequence[float]) -> None:
        """Refuse unless these joint positions are clear while the fingers go from the first width to the last."""
        self._observations.require_sight()
        if HELD not in allowed.parts:
            self._require_clear_of_loose_object(rows, widths)
        near = np.ones(len(rows), bool)
        if allowed.near is not None:
            distances = np.linalg.norm(self.kinematics.pose(rows)[:, :3, 3] - allowed.near, axis=1)
            near, widths, swept = distances < EXECUTION.contact_zone, widths[-1:], widths
            if not near.all():
                self.checker(swept).tolerating(EXECUTION.check_slack).require_clear(rows[~near], "On the way")
        if near.any():
            checker = self.checker_allowing(allowed, widths).tolerating(EXECUTION.check_slack)
            checker.require_clear(rows[near], "On the way")

    def _require_clear_of_loose_object(self, rows: Array, widths: Sequence[float]) -> None:
        """One that stands on something may as well stay behind as come along."""
        if (attached := self._attached) is None or not attached.loose:
            return
        tcp = self.kinematics.pose(rows[0])
        base, points = (tcp @ attached.base)[:3, 3], self.world.cloud.points
        on_something = (
            np.linalg.norm(points - base, axis=1).min(initial=np.inf)
            < attached.shape.half_size[:2].max() + HOLDING.stands_within
        )
        if on_something or base[2] - self.config.table.height_at(*base[:2]) < HOLDING.stands_within:
            bare = self.volume(widths, rows[0], empty_hand=True)
            checker = CollisionChecker(self.config, bare, attached.cloud.moved(tcp).points, rows[0])
            if (collision := checker.tolerating(HOLDING.stands_within / 2).first_collision(rows)) is not None:
                raise CannotDo(
                    Code.COLLISION,
                    f"The fingers are round an object without gripping it, and the {collision.part} would push it at "
                    f"{describe(collision.position)}. Close them, or go straight back first.",
                )

    def finger_collision(self, width: float, allowed: AllowedCollisions = NO_CONTACT) -> Collision | None:
        """What the fingers would meet on their way to a width in metres, other than what they close on."""
        jaws, checker = self.jaws(), self.checker_allowing(allowed).tolerating(EXECUTION.finger_slack)
        if closing := width < jaws.width:
            # An object stops the pads early, and only the depth that they have reached by then matters.
            stop = self._attached.width if self._attached else jaws.seen_width(self.world.cloud.points)
            width, checker = min(max(width, stop), jaws.width), checker.allowing(HAND)
        elif self._attached is None and (padded := checker.padded(EXECUTION.finger_padding)).is_clear(checker.start):
            checker = padded
        for each in np.linspace(jaws.width, width, math.ceil(abs(width - jaws.width) / EXECUTION.finger_step) + 1)[1:]:
            collision = checker.reshaped(self.volume([each], checker.start)).first_collision(checker.start)
            if collision is not None and not (closing and collision.kind is CollisionKind.FIXTURE):
                return collision
        return None
