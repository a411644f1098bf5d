"""Moves among poles, walls and shelves that the bridge knows from depth alone, beside OMPL's RRT-Connect.

Both planners get the same start, goal and compiled collision checks, and the same rounding and timing
afterwards. Only ours is executed.
"""

import time
from itertools import pairwise

import mujoco
import numpy as np
from ompl import base, geometric, util

import bridge
from benchmarks import shared
from bridge.contract import Result, ToolSpec
from bridge.contract.spatial import MoveTo
from bridge.gate.context import Tool
from bridge.geometry import UP, frame_from_axes, make_pose, rotation_about
from bridge.motion.blending import blend
from bridge.motion.collision import line
from bridge.motion.goals import clear_goals, solutions, target_pose
from bridge.motion.kinematics import JOINT_LIMITS, Kinematics
from bridge.motion.planner import COARSE_STEP, FINE_STEP, plan_free
from bridge.sim_backend import SimBackend, truth
from bridge.sim_backend.model import ARM, HAND

MOVES_PER_SCENE = 10
ROOM = 0.03  # metres that the robot truly has at each goal
OMPL_TIME_LIMIT = 5.0
LEVERS = Kinematics().levers


def rrt_connect(is_clear, start, goal, limit=OMPL_TIME_LIMIT):
    """Simplified waypoints, or None. The search keeps within half a turn of the ends, which helps it."""

    class Edges(base.MotionValidator):
        def checkMotion(self, first, second):
            return is_clear(line(np.array(first[0:6]), np.array(second[0:6]), COARSE_STEP, LEVERS))

    space, bounds = base.RealVectorStateSpace(6), base.RealVectorBounds(6)
    for joint, middle in enumerate((start + goal) / 2):
        bounds.setLow(joint, max(middle - np.pi, -JOINT_LIMITS[joint]))
        bounds.setHigh(joint, min(middle + np.pi, JOINT_LIMITS[joint]))
    space.setBounds(bounds)
    setup = geometric.SimpleSetup(space)
    setup.setStateValidityChecker(lambda state: is_clear(np.array([state[0:6]])))
    information = setup.getSpaceInformation()
    information.setMotionValidator(edges := Edges(information))
    ends = space.allocState(), space.allocState()
    ends[0][0:6], ends[1][0:6] = start.tolist(), goal.tolist()
    setup.setStartAndGoalStates(*ends)
    setup.setPlanner(geometric.RRTConnect(information))
    began = time.perf_counter()
    setup.solve(limit)
    searching = time.perf_counter() - began
    waypoints = None
    if setup.haveExactSolutionPath():
        setup.simplifySolution()
        waypoints = np.array([state[0:6] for state in setup.getSolutionPath().getStates()])
    # These references run through C++, where Python's collector cannot see them.
    setup.setStateValidityChecker(lambda state: True)
    del edges
    return waypoints, searching


def compare(context, request, rows):
    began = time.perf_counter()
    context.scene.refresh()
    context.scene.world.obstacles()
    fusing = time.perf_counter() - began
    target = target_pose(context.state.tcp_pose(), np.array(request.position), request.approach, request.jaw)
    began = time.perf_counter()
    checker = context.scene.checker()
    goals = clear_goals(checker, target, checker.start)
    preparing = time.perf_counter() - began
    duration = context.scene.motion(plan_free(checker, checker.start, goals)).trajectory.duration
    row = {"fusing": fusing, "ours": time.perf_counter() - began, "ours duration": duration}
    began = time.perf_counter()
    travel = checker.travelling(checker.start, goals[0])
    waypoints, searching = rrt_connect(travel.is_clear, checker.start, goals[0])
    if waypoints is not None:
        path = blend([line(*ends, FINE_STEP, LEVERS) for ends in pairwise(waypoints)], travel)
        row |= {"ompl duration": context.scene.motion(path).trajectory.duration, "ompl search": preparing + searching}
        rows.append(row | {"ompl": preparing + time.perf_counter() - began})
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


def run_scene(seed, sensors, rows):
    """Yields for each move: its result, whether the robot touched anything, and whether it was solvable."""
    touched = set()
    backend = SimBackend(
        "obstacles", seed, sensors, lambda m, d: d.ncon and touched.update(truth.touching(m, d, truth.ROBOT))
    )
    spec = ToolSpec("compare", "T1", "plans", MoveTo, Result)
    scene, random = TrueScene(backend), np.random.default_rng(seed)
    with bridge.connect(backend, tools=[Tool(spec, lambda context, request: compare(context, request, rows))]) as cell:
        for move in range(MOVES_PER_SCENE):
            start = backend.arm.state().joints
            arguments, goal = draw_move(scene, start, random, blocked=move % 5 > 0)
            cell.call("compare", **arguments)
            touched.clear()
            result = cell.call("move_to", **arguments)
            solvable = result.status == "ok" or rrt_connect(scene.is_clear, start, goal, 20)[0] is not None
            if result.status != "ok" or touched:
                print(
                    f"  scene {seed}, move {move}: solvable {solvable}, touched {touched}: {result.message}", flush=True
                )
            yield result, bool(touched), solvable


def main(arguments=None):
    options = shared.parser(__doc__, 30).parse_args(arguments)
    util.setLogLevel(util.LOG_NONE)
    util.RNG.setSeed(1)
    shared.warm_up()
    rows = []
    moves = [move for seed in shared.seeds(options) for move in run_scene(seed, options.sensors, rows)]
    arrived = [result for result, _, _ in moves if result.status == "ok"]
    print(f"{len(moves)} moves; with contact: {sum(touched for _, touched, _ in moves)}")
    print(f"solved, of the solvable: {shared.rate(len(arrived), sum(solvable for _, _, solvable in moves))}")
    print(f"position error: {shared.spread([result.position_error for result in arrived])}")
    print(f"rotation error: {shared.spread([result.rotation_error for result in arrived], 180 / np.pi, 'degrees')}")
    print(f"fusing the depth images: {shared.spread([row['fusing'] for row in rows], unit='ms')}")
    print(f"on the {len(rows)} that both planners solved:")
    for name in ("ours", "ompl", "ompl search"):
        print(f"  {name}: planning {shared.spread([row[name] for row in rows], unit='ms')}")
    for name in ("ours", "ompl"):
        print(f"  {name}: motion {shared.spread([row[f'{name} duration'] for row in rows], 1, 's')}")


if __name__ == "__main__":
    main()
