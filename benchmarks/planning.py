"""Moves among poles, walls and shelves that the bridge knows from depth alone, beside OMPL's RRT-Connect.

Both planners get the same start, the same one goal and the same compiled collision checks, and the same rounding, last
check and timing afterwards. Only ours is executed.
"""

import time
from contextlib import suppress
from importlib.metadata import version
from unittest import mock

import mujoco
import numpy as np

import bridge
from benchmarks import ompl_peer, results, shared
from bridge.contract import Result, ToolSpec
from bridge.contract.spatial import MoveTo
from bridge.errors import CannotDo
from bridge.gate.context import Tool
from bridge.geometry import UP, frame_from_axes, make_pose, rotation_about
from bridge.motion.blending import arc_lengths
from bridge.motion.collision import densify, line
from bridge.motion.goals import clear_goals, solutions, target_pose
from bridge.motion.kinematics import JOINT_LIMITS, Kinematics
from bridge.motion.planner import COARSE_STEP, plan_free, rounded
from bridge.sim_backend import SimBackend, truth
from bridge.sim_backend.model import ARM, HAND

MOVES_PER_SCENE = 10
ROOM = 0.03  # metres that the robot truly has at each goal
LEVERS = Kinematics().levers


def rrt_connect(is_clear, start, goal, **options):
    """The search keeps within half a turn of the middle of the ends, which helps it."""
    low, high = (np.clip((start + goal) / 2 + side * np.pi, -JOINT_LIMITS, JOINT_LIMITS) for side in (-1, 1))
    return ompl_peer.rrt_connect(is_clear, start, [goal], low, high, **options)


def time_to_fuse(context):
    """Take new images. Returns the processor seconds from those to obstacles, with the checks of the cameras."""
    monitor, stamps = context.observations.monitor, []
    check = monitor.views
    with mock.patch.object(monitor, "views", lambda *given: (stamps.append(time.process_time()), check(*given))[1]):
        context.scene.look()
    context.scene.world.obstacles()
    return time.process_time() - stamps[0]


def compare(context, request, case):
    """Fill in a case's processor seconds, and each planner's path in radians and motion in seconds."""
    scene, case["fusing"] = context.scene, time_to_fuse(context)
    began = time.process_time()
    target = target_pose(context.state.tcp_pose(), np.array(request.position), request.approach, request.jaw)
    checker = scene.checker()
    goal = clear_goals(checker, target, checker.start)[0]
    preparing, began = time.process_time() - began, time.process_time()
    with suppress(CannotDo):
        duration = scene.motion(path := plan_free(checker, checker.start, [goal])).trajectory.duration
        case.update(
            ours=preparing + time.process_time() - began, ours_duration=duration, ours_length=arc_lengths(path)[-1]
        )
    travel = checker.travelling(checker.start, goal)
    attempt = rrt_connect(ompl_peer.checks_of(travel, COARSE_STEP), checker.start, goal)
    if attempt.waypoints is not None:
        began = time.process_time()
        checker.clear_length(path := rounded(attempt.waypoints, travel))
        duration = scene.motion(path).trajectory.duration
        spent = preparing + attempt.searching + attempt.simplifying + time.process_time() - began
        case.update(
            ompl=spent, ompl_search=attempt.searching, ompl_duration=duration, ompl_length=arc_lengths(path)[-1]
        )
    return Result()


class TrueScene:
    """Collision checks on the simulator's own geometry, to set the problems and to say which can be solved."""

    def __init__(self, backend):
        self.model, self.data = backend.model, mujoco.MjData(backend.model)
        self.data.qpos[:] = backend.data.qpos
        names = [self.model.body(body).name for body in self.model.geom_bodyid]
        solid = self.model.geom_contype > 0
        self.moving = np.flatnonzero(solid & [name.startswith((ARM, HAND)) for name in names])[1:]
        self.fixed = [self.model.geom("table").id, *np.flatnonzero([name.startswith("obstacle") for name in names])]

    def is_clear(self, rows, room=0.02):
        for joints in np.atleast_2d(rows):
            self.data.qpos[:6] = joints
            mujoco.mj_kinematics(self.model, self.data)
            for fixed in self.fixed:
                local = (self.data.geom_xpos[self.moving] - self.data.geom_xpos[fixed]) @ self.data.geom_xmat[
                    fixed
                ].reshape(3, 3)
                apart = np.linalg.norm(np.maximum(np.abs(local) - self.model.geom_aabb[fixed, 3:], 0), axis=1)
                for moving in self.moving[apart < self.model.geom_rbound[self.moving] + room]:
                    if mujoco.mj_geomDistance(self.model, self.data, moving, fixed, room, None) < room:
                        return False
        return True


def draw_move(scene, start, random, blocked):
    """A goal in the work area with the fingers within 50 degrees of down; behind something, if `blocked`."""
    kinematics = Kinematics()
    for attempt in range(10_000):
        position = random.uniform((0.3, -0.38, 0.05), (0.72, 0.38, 0.35))
        bearing, tilt, yaw = random.uniform((-np.pi, -0.5, 0), (np.pi, np.radians(50), np.pi))
        approach = rotation_about((np.cos(bearing), np.sin(bearing), 0), max(tilt, 0)) @ -UP
        pose = make_pose(frame_from_axes(approach, (np.cos(yaw), np.sin(yaw), 0)), position)
        goal = next(iter(solutions(kinematics, pose, start)), None)
        if goal is None or np.sin(goal[4]) * np.sin(start[4]) < 0 or not scene.is_clear(goal, ROOM):
            continue
        if not blocked or attempt > 300 or not scene.is_clear(line(start, goal, 0.04, LEVERS), 0.001):
            return {"position": position, "approach": approach, "jaw": pose[:3, 0]}, goal


def run_scene(seed, sensors, count=MOVES_PER_SCENE):
    """Yields a case for each move."""
    touched, case = set(), {}
    backend = SimBackend(
        "obstacles", seed, sensors, lambda m, d: d.ncon and touched.update(truth.touching(m, d, truth.ROBOT))
    )
    spec = ToolSpec("compare", "T1", "plans", MoveTo, Result)
    scene, random = TrueScene(backend), np.random.default_rng(seed)
    with bridge.connect(backend, tools=[Tool(spec, lambda context, request: compare(context, request, case))]) as cell:
        for move in range(count):
            start, case = backend.arm.state().joints, {"seed": seed, "move": move}
            arguments, goal = draw_move(scene, start, random, blocked=move % 5 > 0)
            cell.call("compare", **arguments)
            touched.clear()
            result = cell.call("move_to", **arguments)
            case |= {"status": result.status, "touched": bool(touched), "solvable": True}
            if result.status == "ok":
                yield case | {"position_error": result.position_error}
            else:
                attempt = rrt_connect(
                    lambda rows: scene.is_clear(densify(rows, COARSE_STEP, LEVERS)), start, goal, limit=3000
                )
                yield case | {"message": result.message, "solvable": attempt.waypoints is not None}


def main(arguments=None):
    options = shared.parser(__doc__, 30).parse_args(arguments)
    ompl_peer.prepare(options.first_seed + 1)  # it takes no seed of 0
    list(run_scene(0, options.sensors, 3))  # loads the libraries and the kernels
    with results.Run("planning", options, ompl=version("ompl")) as run:
        for seed in results.seeds(options):
            for case in run_scene(seed, options.sensors):
                run.add(**case)


if __name__ == "__main__":
    main()
