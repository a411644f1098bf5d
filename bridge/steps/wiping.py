"""Hybrid control: the position along a surface, and the force into it."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from bridge.codes import Code
from bridge.core.executor import Executor
from bridge.core.motions import FINGERTIP_CONTACT
from bridge.core.scene import PlanningScene
from bridge.core.state import FingerCommand
from bridge.errors import CannotDo
from bridge.geometry import Array, describe, invert, make_pose, rotation_about, shifted, transform, unit
from bridge.motion.blending import arc_lengths
from bridge.motion.goals import require_reachable, solutions, turned_towards
from bridge.motion.timing import SpeedZone
from bridge.parameters import PINCHING, WIPING
from bridge.perception.view import plane_of
from bridge.perception.world import THIN
from bridge.ports import STREAM_PERIOD
from bridge.steps.moving import clear_line, travel
from bridge.steps.routing import through_poses

ARRIVAL = SpeedZone(length=0.015, speed=0.1)
TURNS = np.radians([0, 90, -90, 45, -45, 180])
PATCH = 0.025  # metres round the path in which points tell the surface's direction
FEWEST_POINTS = 30
STANDS_OUT = 0.008  # metres above the surface, beyond their tolerance, from which points are in the way
TOUCHING = 1.5  # newtons
SMOOTHING = 0.4
SHARP = np.cos(np.radians(20))  # of a bend in the path at which the hand stops
FEEL_AHEAD = 0.003  # m/s at which it comes to such a stop
CREEP = (0.0008, 0.002), (0.0008, 0.006)  # metres after it, and the m/s there: friction bends the fingers the other way


@dataclass(frozen=True)
class WipePlan:
    to_start: Array  # joints
    tip: Array  # the pose, in the tool frame, of what touches the surface, with z out of it
    normal: Array


def surface_normal(scene: PlanningScene, path: Array) -> Array:
    """Out of the surface that a path in base_link lies on, towards the cameras that see it."""
    world = scene.world
    if np.abs(path[:, 2] - world.table.height_at(*path[:, :2].T)).max() < THIN:
        return plane_of(world.table)[:3]
    dense = _resampled(path, PATCH / 4)
    near = world.cloud.points[KDTree(dense).query(world.cloud.points, distance_upper_bound=PATCH)[0] < PATCH]
    if len(near) < FEWEST_POINTS:
        message = f"No camera sees a surface along the path from {describe(path[0])}."
        raise CannotDo(Code.NO_OBJECT, f"{message} Take its points from marks, or give approach.")
    for _ in range(3):
        normal = np.linalg.eigh(np.cov(near.T))[1][:, 0]
        heights = np.abs((near - near.mean(0)) @ normal)
        near = near[heights <= 2 * np.median(heights) + 0.001]
    if abs(normal[2]) > 0.3:
        return np.copysign(1, normal[2]) * normal
    free = [sum(view.sees_through(dense + side * PATCH * normal).sum() for view in scene.views) for side in (1, -1)]
    return normal * (1 if free[0] >= free[1] else -1)


def plan_wipe(scene: PlanningScene, path: Array, normal: Array) -> WipePlan:
    """A way to just above the path's start, with the hand turned so that the arm can follow all of it."""
    gripper, attached, start = scene.gripper, scene.attached, scene.state.joints()
    fingertips = make_pose(np.diag([1.0, -1.0, -1.0]), (0, 0, gripper.pad_tip + gripper.reach(0.0)))
    tip, widths = (fingertips, [0.0, scene.state.fingers().width]) if attached is None else (attached.base, None)
    square = turned_towards((scene.state.tcp_pose() @ tip)[:3, :3], normal)
    free, problems = scene.checker(widths), []
    closed = free if attached is not None else scene.checker([0.0])
    over = path + (STANDS_OUT + 0.004) * normal
    for turn in TURNS:
        rotation = rotation_about(normal, turn) @ square
        hover, *poses = (make_pose(rotation, at) @ invert(tip) for at in (path[0] + WIPING.hover * normal, *over))
        try:
            require_reachable(scene.config, scene.kinematics, hover, start)
        except CannotDo as problem:
            problems.append(problem)
        for goal in solutions(scene.kinematics, hover, start, either_jaw=attached is None)[:2]:
            try:
                jaw = invert(hover) @ scene.kinematics.pose(goal)
                rows, cut_short = through_poses(scene.kinematics, goal, [pose @ jaw for pose in poses])
                if cut_short is not None:
                    raise CannotDo(cut_short.code, f"{str(cut_short).partition('. Use path')[0]}. Wipe a shorter path.")
                closed.require_clear(rows, "Along the path")
                free.require_clear(goal, "Above the path's start")
                return WipePlan(scene.plan(free, [goal]), tip, normal)
            except CannotDo as problem:
                problems.append(problem)
    raise problems[0] if problems else CannotDo(Code.UNREACHABLE, f"The arm cannot reach {describe(path[0])}.")


def go_to_start(executor: Executor, scene: PlanningScene, plan: WipePlan) -> None:
    executor.enter("approach")
    travel(executor, scene, plan.to_start, end=ARRIVAL)
    if scene.attached is None:
        executor.move_fingers(FingerCommand(0.0, 3 * PINCHING.force, scene.gripper.max_speed, clears=True))


def lift_off(executor: Executor, scene: PlanningScene, normal: Array) -> None:
    executor.enter("withdraw")
    away = clear_line(scene, shifted(scene.state.tcp_pose(), PINCHING.retreat * normal))
    travel(executor, scene, away, FINGERTIP_CONTACT)


class Wiping:
    """A controller for `Executor.stream`: it lands, brings the force right, and goes along the path.

    The surface's stiffness, felt on landing, sets the gain. Its slope is learnt from the corrections.
    """

    def __init__(self, plan: WipePlan, path: Array, force: float, zero: Array) -> None:
        self._tip, self._normal, self._force, self._zero = plan.tip[:3, 3], plan.normal, force, zero[:3]
        self._origin = path[0]
        self._path = path - np.outer((path - path[0]) @ plan.normal, plan.normal)
        self._heights = (path - path[0]) @ plan.normal
        self._lengths = arc_lengths(self._path)
        ways = np.diff(self._path, axis=0) / np.maximum(np.diff(self._lengths), 1e-9)[:, None]
        self._stops = self._lengths[np.concatenate([[True], (ways[1:] * ways[:-1]).sum(1) < SHARP, [True]])]
        self._recent: deque[float] = deque(maxlen=round(WIPING.averaging / STREAM_PERIOD))
        self._felt, self._slope = 0.0, np.zeros(3)
        self._touched_at: float | None = None
        self._damping, self._speed, self._waited, self._moving = WIPING.dampings[1], 0.0, 0.0, False
        self.distance = 0.0
        self.forces: list[float] = []  # averaged, along the path

    @property
    def length(self) -> float:
        return float(self._lengths[-1])

    def __call__(self, pose: Array, wrench: Array) -> Array | None:
        self._recent.append(pressing := float((wrench[:3] - self._zero) @ self._normal))
        self._felt += SMOOTHING * (pressing - self._felt)
        point = transform(pose, self._tip)
        height = float((point - self._origin) @ self._normal)
        if not self._moving:
            return shifted(pose, self._land(height, point) * STREAM_PERIOD * self._normal)
        if self.distance >= self.length:
            return None
        self.forces.append(float(np.mean(self._recent)))
        if abs(height - np.interp(self.distance, self._lengths, self._heights)) > WIPING.off_surface:
            raise CannotDo(Code.NO_CONTACT, f"The surface ends or leaves the path at {describe(point)}.")
        before, error = self._place(), self._felt - self._force
        self.distance = min(self.length, self.distance + self._next_speed() * STREAM_PERIOD)
        step, rise = self._place() - before, error / self._damping * STREAM_PERIOD
        self._slope += rise * unit(step + 1e-12) / max(WIPING.slope_length, self._speed * WIPING.slope_time)
        return shifted(pose, step + (rise + self._slope @ step) * self._normal)

    def _land(self, height: float, point: Array) -> float:
        """The m/s out of the surface."""
        error = self._felt - self._force
        if self._touched_at is None or self._felt < TOUCHING / 2:
            self._touched_at = height if self._felt > TOUCHING else None
            if height < -WIPING.search:
                raise CannotDo(Code.NO_CONTACT, f"No surface was met by {describe(point)}. Check the path's height.")
            return -WIPING.landing_speed * (1 if height > WIPING.hover / 3 else min(0.4, self._force / 30))
        self._waited += STREAM_PERIOD
        if (depth := self._touched_at - height) > 2e-4 and self._felt < 0.9 * self._force:
            stiffness = max(self._felt - TOUCHING / 2, TOUCHING) / depth
            self._damping = float(np.clip(stiffness * WIPING.response, *WIPING.dampings))
        self._moving = abs(np.mean(self._recent) - self._force) < WIPING.tolerance / 4 and self._waited > 0.3
        if self._waited > WIPING.settling:
            raise CannotDo(Code.NOT_REACHED, f"The force did not settle at {self._force:g} N: the surface gives way.")
        return float(np.clip(error / self._damping, -WIPING.landing_speed, WIPING.landing_speed))

    def _next_speed(self) -> float:
        """It slows at sharp corners, where friction changes sides, and whenever the force strays."""
        from_stop = np.abs(self._stops - self.distance).min()
        straying = abs(np.mean(self._recent) - self._force) / WIPING.tolerance
        wanted = min(WIPING.speed, FEEL_AHEAD + np.sqrt(WIPING.acceleration * from_stop))
        if (beyond := self.distance - self._stops[self._stops <= self.distance].max()) < CREEP[0][1]:
            wanted = self._speed = min(wanted, float(np.interp(beyond, *CREEP)))
        wanted *= float(np.interp(straying, (0.35, 0.9), (1, 0.1)))
        change = WIPING.acceleration * STREAM_PERIOD
        self._speed += float(np.clip(wanted - self._speed, -3 * change, change))
        return self._speed

    def _place(self) -> Array:
        return np.array([np.interp(self.distance, self._lengths, axis) for axis in self._path.T])


def _resampled(path: Array, spacing: float) -> Array:
    lengths = arc_lengths(path)
    along = np.linspace(0, lengths[-1], int(lengths[-1] / spacing) + 2)
    return np.column_stack([np.interp(along, lengths, axis) for axis in path.T])
