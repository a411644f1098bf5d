"""OMPL's RRT-Connect and path simplifier, at their default settings, on collision checks that are handed to it."""

import time
from dataclasses import dataclass

import numpy as np
from ompl import base, geometric, util

MAX_CHECKS = 24_000  # the most that the bridge's trees make. A limit in time would depend on what else the machine does


@dataclass(frozen=True)
class Attempt:
    """Times are processor seconds."""

    waypoints: np.ndarray | None  # simplified
    searching: float
    simplifying: float
    asked: list[np.ndarray]  # each row and each pair of rows that it had checked


def prepare(seed):
    util.setLogLevel(util.LOG_NONE)
    util.RNG.setSeed(seed)


def rrt_connect(is_clear, start, goals, low, high, limit=MAX_CHECKS):
    """A path to any of the goals, within bounds on the joints. `is_clear` takes one row, or the two ends of a line."""
    asked, count = [], len(start)

    class Edges(base.MotionValidator):
        def checkMotion(self, first, second):
            asked.append(np.array((first[0:count], second[0:count])))
            return is_clear(asked[-1])

    def is_valid(state):
        asked.append(np.array((state[0:count],)))
        return is_clear(asked[-1])

    space, bounds = base.RealVectorStateSpace(count), base.RealVectorBounds(count)
    bounds.low, bounds.high = list(low), list(high)
    space.setBounds(bounds)
    setup = geometric.SimpleSetup(space)
    setup.setStateValidityChecker(is_valid)
    information = setup.getSpaceInformation()
    information.setMotionValidator(edges := Edges(information))
    first, *others = states = [space.allocState() for _ in (start, *goals)]
    for state, joints in zip(states, (start, *goals), strict=True):
        state[0:count] = joints.tolist()
    setup.setStartState(first)
    setup.setGoal(targets := base.GoalStates(information))
    for state in others:
        targets.addState(state)
    setup.setPlanner(geometric.RRTConnect(information))
    setup.setup()
    began = time.process_time()
    setup.solve(base.PlannerTerminationCondition(lambda: len(asked) > limit))
    found, waypoints = time.process_time(), None
    if setup.haveExactSolutionPath():
        setup.simplifySolution()
        waypoints = np.array([state[0:count] for state in setup.getSolutionPath().getStates()])
    attempt = Attempt(waypoints, found - began, time.process_time() - found, asked)
    # These references run through C++, where Python's collector cannot see them.
    setup.setStateValidityChecker(lambda state: True)
    del edges
    return attempt


def checks_of(checker, step):
    """`is_clear` for `rrt_connect`: the very calls that the bridge's planner makes."""
    return lambda rows: checker.is_clear(rows) if len(rows) == 1 else checker.is_line_clear(rows, step)


def time_of_checks(is_clear, asked):
    """The processor seconds that these checks take without OMPL and its bindings round them."""
    began = time.process_time()
    for rows in asked:
        is_clear(rows)
    return time.process_time() - began
