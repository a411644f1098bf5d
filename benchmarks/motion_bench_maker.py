"""MotionBenchMaker's 700 problems for a UR5, with the bridge's planner and with OMPL's RRT-Connect.

Both get the same collision checks, margins and joint limits, and MuJoCo judges their paths at every millimetre.
"""

import time
from importlib.metadata import version
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks import ompl_peer, results
from benchmarks.mbm_problems import PROBLEMS, URDF, Judge, read_problems, read_robot
from bridge.errors import CannotDo
from bridge.motion import planner
from bridge.motion.blending import arc_lengths
from bridge.motion.collision import CollisionChecker
from bridge.motion.planner import COARSE_STEP, plan_free, rounded
from bridge.motion.timing import time_path

MARGIN = 0.005  # metres. The usual 18 mm allow for depth noise, and these obstacles are exact


def measures(name, path, checker, judge):
    duration = time_path(path, checker.kinematics, checker.config.limits).duration
    return {
        f"{name}_clear": judge.is_clear(path),
        f"{name}_length": arc_lengths(path)[-1],
        f"{name}_duration": duration,
    }


def ours(checker, goal, judge):
    stamps = []  # when it had waypoints to round
    with mock.patch.object(planner, "rounded", lambda *given: (stamps.append(time.process_time()), rounded(*given))[1]):
        began = time.process_time()
        try:
            path = plan_free(checker, checker.start, [goal], MARGIN)
        except CannotDo:
            path = None
        ended = time.process_time()
    case = {"ours_time": ended - began, "ours_waypoints": (ended if path is None else stamps[-1]) - began}
    return case | ({"ours_clear": None} if path is None else measures("ours", path, checker, judge))


def theirs(checker, goal, judge):
    travel = checker.travelling(checker.start, goal, MARGIN)
    is_clear = ompl_peer.checks_of(travel, COARSE_STEP)
    attempt = ompl_peer.rrt_connect(is_clear, checker.start, [goal], *checker.kinematics.joint_limits.T)
    case = {"ompl_search": attempt.searching, "ompl_simplify": attempt.simplifying, "ompl_clear": None}
    if attempt.waypoints is None:
        return case
    began = time.process_time()
    path = rounded(attempt.waypoints, travel)
    checker.clear_length(path)
    case["ompl_round"] = time.process_time() - began
    case["ompl_checks"] = ompl_peer.time_of_checks(is_clear, attempt.asked)
    return case | measures("ompl", path, checker, judge) | {"ompl_length": arc_lengths(attempt.waypoints)[-1]}


def solve(problem, config, robot, source):
    judge = Judge(source, problem)
    case = {"scene": problem.scene, "number": problem.number}
    if not (judge.is_clear(problem.start) and judge.is_clear(problem.goal)):
        return case | {"valid": False}
    checker = CollisionChecker(config, robot, np.empty((0, 3)), problem.start, problem.solids())
    case |= {"valid": True, "tight": not checker.is_clear(problem.goal)}  # under the millimetre that the tools ask for
    checker = checker.keeping(0.0)
    return case | ours(checker, problem.goal, judge) | theirs(checker, problem.goal, judge)


def main(arguments=None):
    parser = results.parser(__doc__, count=100)
    parser.add_argument("source", type=Path, help="the unpacked source package of vamp-planner")
    options = parser.parse_args(arguments)
    if missing := [name for name in (URDF, PROBLEMS) if not (options.source / name).is_file()]:
        parser.error(f"{options.source} has no {missing[0]}")
    ompl_peer.prepare(options.first_seed)
    config, robot = read_robot(options.source)
    problems = list(read_problems(options.source, range(1, options.count + 1)))
    solve(problems[0], config, robot, options.source)  # loads the kernels
    with results.Run("motion_bench_maker", options, ompl=version("ompl")) as run:
        for problem in problems:
            run.add(**solve(problem, config, robot, options.source))


if __name__ == "__main__":
    main()
