"""Free paths round obstacles: the direct line, else the best single detour, else RRT-Connect; then shortened."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from bridge.errors import CannotDo
from bridge.geometry import UP, Array, shifted
from bridge.motion.blending import blend
from bridge.motion.collision import CollisionChecker, line
from bridge.motion.straight import interpolate

COARSE_STEP = 0.012  # metres between checks while searching; under the travel margin
FINE_STEP = 0.002
DETOURS = 120
TREE_STEP = 0.45  # radians
# Effort is counted in tries, not seconds, so that a seed gives the same path on any machine.
TREE_TRIES = 2500
SHORTENING_PASSES = 3
SAME_POSITION = 1e-3  # radians
NEEDLESS_TURN = 0.25  # what a radian costs on a joint that is not the slowest
EXIT_LENGTHS = (0.06, 0.13, 0.25)  # metres
# Via points lie off the direct line at these shares of its length, by a spread in metres times a rise and a scatter.
VIA_SHARES, VIA_RISE, VIA_SCATTER = (0.05, 0.95), 0.6, 0.7
DETOUR_SPREAD, TREE_SPREAD = 0.4, 0.5
TREE_ROOM, WRIST_ROOM = 1.6, (2.0, 1.3, 1.6)  # radians beyond the ends that a joint, or one of the last three, explores
FIRST_ROOM = 0.4  # the share of that room in which the trees begin
LEAST_GROWTH = 3  # rows
# A corner is pulled so many ways: at these shares of its neighbours' line, this far, and with this share of its joints.
PULLS, PULL_AIM, PULL_SHARE, PULLED_JOINTS = 24, (0.2, 0.8), (0.05, 0.6), 0.7

# From a checker, the start and some goals to joint waypoints that end at one of them. May raise `CannotDo`.
MotionPlanner = Callable[[CollisionChecker, Array, Sequence[Array]], Array]


def plan_with(planner: MotionPlanner, checker: CollisionChecker, start: Array, goals: Sequence[Array]) -> Array:
    """Another planner's path, which is trusted in nothing, as dense rows of joints in radians."""
    waypoints = np.asarray(planner(checker, start, goals), dtype=float)
    arm, count = checker.kinematics, len(start)
    if waypoints.shape[1:] != (count,) or np.isnan(waypoints).any() or arm.past_limits(waypoints).any():
        raise CannotDo("out_of_bounds", f"The planner's path is not rows of {count} angles within the joint limits.")
    goal = next((goal for goal in goals if np.allclose(waypoints[-1:], goal, atol=SAME_POSITION)), None)
    if goal is None or len(waypoints) < 2 or not np.allclose(waypoints[0], start, atol=SAME_POSITION):
        raise CannotDo("unreachable", "The planner's path does not lead from the arm to the target.")
    path = blend(_legs(checker, [start, *waypoints[1:-1], goal]), checker.travelling(start, goal))
    checker.require_clear(path, "On the planner's path")
    return path


def plan_free(checker: CollisionChecker, start: Array, goals: Sequence[Array]) -> Array:
    """A smooth, clear path, as dense rows of joints in radians, to the first of the goals that can be reached."""
    for attempt, goal in enumerate([*goals[:2], goals[0]]):
        travel = checker.travelling(start, goal)
        waypoints = _Search(travel, start, goal, np.random.default_rng(attempt)).run()
        if waypoints is None:
            continue
        path = blend(_legs(checker, list(waypoints)), travel)
        if checker.is_clear(path):
            return path
    raise CannotDo(
        "collision",
        "The target is clear, but no clear path leads to it. Go there in steps, starting with a move up or "
        "back, or choose another approach.",
    )


def _legs(checker: CollisionChecker, waypoints: Sequence[Array]) -> list[Array]:
    return [line(first, second, FINE_STEP, checker.kinematics.levers) for first, second in pairwise(waypoints)]


def travel_cost(steps: Array) -> Array:
    """Stands for the time of steps in radians: the slowest joint decides, and the others' turns cost a little."""
    return np.abs(steps).max(-1) + NEEDLESS_TURN * np.sqrt((steps**2).sum(-1))


class _Search:
    def __init__(self, checker: CollisionChecker, start: Array, goal: Array, random: np.random.Generator) -> None:
        self._checker = checker
        self._start, self._goal = start, goal
        self._random = random

    def run(self) -> Array | None:
        if self._clear(self._start, self._goal):
            return np.array([self._start, self._goal])
        self._poses = self._checker.kinematics.pose([self._start, self._goal])
        exits = [self._exits(end, pose) for end, pose in zip((self._start, self._goal), self._poses, strict=True)]
        waypoints = self._detour(*exits) or self._connect_trees(*exits)
        return None if waypoints is None else self._shorten(waypoints)

    def _clear(self, first: Array, second: Array) -> bool:
        return self._checker.is_clear(line(first, second, COARSE_STEP, self._checker.kinematics.levers))

    def _exits(self, end: Array, pose: Array) -> list[Array]:
        """Clear positions straight back from an end, or above it: the usual ways out of a tight spot."""
        poses = [shifted(pose, way * length) for way in (-pose[:3, 2], UP) for length in EXIT_LENGTHS]
        found = self._checker.kinematics.solve(np.array(poses), end)
        return [joints for joints in found if not np.isnan(joints[0]) and self._clear(end, joints)]

    def _upright_samples(self, count: int, spread: float) -> Array:
        """Joints that keep the tool's orientation between its two ends', so that a load is not tipped."""
        shares = self._random.uniform(*VIA_SHARES, count)
        poses = interpolate(self._poses[0], self._poses[1], shares)
        poses[:, :3, 3] += self._random.normal(VIA_RISE * UP, VIA_SCATTER, (count, 3)) * self._random.uniform(
            0.1 * spread, spread, (count, 1)
        )
        joints = self._checker.kinematics.solve(poses, (self._start + self._goal) / 2, like=self._start)
        return joints[~np.isnan(joints[:, 0])]

    def _detour(self, starts: list[Array], goals: list[Array]) -> list[Array] | None:
        vias = np.vstack([self._upright_samples(DETOURS, DETOUR_SPREAD), *starts, *goals])
        vias = vias[np.argsort(travel_cost(vias - self._start) + travel_cost(vias - self._goal))]
        from_start, others = [], []
        for via in filter(self._checker.is_clear, vias):
            if not self._clear(self._start, via):
                others.append(via)
            elif self._clear(via, self._goal):
                return [self._start, via, self._goal]
            else:
                from_start.append(via)
        to_goal = [via for via in others if self._clear(via, self._goal)]
        if not from_start or not to_goal:
            return None
        firsts, seconds = np.array(from_start)[:, None], np.array(to_goal)
        costs = travel_cost(firsts - self._start) + travel_cost(seconds - firsts) + travel_cost(seconds - self._goal)
        for first, second in zip(*np.unravel_index(np.argsort(costs, axis=None)[:DETOURS], costs.shape), strict=True):
            if self._clear(from_start[first], to_goal[second]):
                return [self._start, from_start[first], to_goal[second], self._goal]
        return None

    def _targets(self) -> Array:
        """Where the trees grow to: at first near the two ends, later anywhere in this configuration."""
        arm = self._checker.kinematics
        room = np.append(np.full(len(self._start) - len(WRIST_ROOM), TREE_ROOM), WRIST_ROOM)
        room = np.linspace(FIRST_ROOM, 1.0, TREE_TRIES)[:, None] * room
        low = np.maximum(np.minimum(self._start, self._goal) - room, arm.joint_limits[:, 0])
        high = np.minimum(np.maximum(self._start, self._goal) + room, arm.joint_limits[:, 1])
        targets = arm.with_elbow_of(self._start, self._random.uniform(low, high))
        upright = self._upright_samples(TREE_TRIES // 4, TREE_SPREAD)
        targets[: 3 * len(upright) : 3] = upright
        return targets

    def _connect_trees(self, starts: list[Array], goals: list[Array]) -> list[Array] | None:
        trees = [_Tree(self._start, starts), _Tree(self._goal, goals)]
        for turn, target in enumerate(self._targets()):
            growing, other = trees[turn % 2], trees[1 - turn % 2]
            node = growing.extend(target, self._checker, TREE_STEP)
            if node is None:
                continue
            meeting = growing.nodes[node]
            met = other.extend(meeting, self._checker, np.inf)
            if met is not None and np.allclose(other.nodes[met], meeting):
                waypoints = growing.branch(node)[::-1] + other.branch(met)[1:]
                return waypoints if turn % 2 == 0 else waypoints[::-1]
        return None

    def _shorten(self, waypoints: list[Array]) -> Array:
        """Drop corners that can be skipped, and pull the others towards the line between their neighbours."""
        for _ in range(SHORTENING_PASSES):
            corner = 1
            while corner < len(waypoints) - 1:
                before, here, after = waypoints[corner - 1 : corner + 2]
                if len(waypoints) > 3 and self._clear(before, after):
                    del waypoints[corner]
                    continue
                waypoints[corner] = self._pull(before, here, after)
                corner += 1
        return np.array(waypoints)

    def _pull(self, before: Array, here: Array, after: Array) -> Array:
        towards = before + self._random.uniform(*PULL_AIM, (PULLS, 1)) * (after - before) - here
        some_joints = self._random.uniform(size=(PULLS, len(here))) < PULLED_JOINTS
        tries = here + towards * self._random.uniform(*PULL_SHARE, (PULLS, 1)) * some_joints
        costs = travel_cost(tries - before) + travel_cost(tries - after)
        present = travel_cost(here - before) + travel_cost(here - after)
        for index in np.argsort(costs)[::4]:
            candidate = tries[index]
            if costs[index] < present and self._clear(before, candidate) and self._clear(candidate, after):
                return candidate
        return here


class _Tree:
    def __init__(self, root: Array, children: list[Array]) -> None:
        self.nodes = np.empty((TREE_TRIES + len(children) + 2, len(root)))
        self.nodes[: len(children) + 1] = [root, *children]
        self._parents = [-1] + [0] * len(children)

    def extend(self, target: Array, checker: CollisionChecker, reach: float) -> int | None:
        """Grow from the nearest node towards a target, as far as is clear. Returns the new node."""
        distances = np.sqrt(((self.nodes[: len(self._parents)] - target) ** 2).sum(1))
        nearest = int(np.argmin(distances))
        origin = self.nodes[nearest]
        end = origin + (target - origin) * min(1.0, reach / max(distances[nearest], 1e-9))
        rows = line(origin, end, COARSE_STEP, checker.kinematics.levers)
        clear = checker.clear_length(rows)
        if clear < len(rows):
            clear -= 1  # stop short of the obstacle, so that the new node has room to go on
            if clear < LEAST_GROWTH:
                return None
        self.nodes[len(self._parents)] = rows[clear - 1]
        self._parents.append(nearest)
        return len(self._parents) - 1

    def branch(self, node: int) -> list[Array]:
        """From a node to the root."""
        found = []
        while node >= 0:
            found.append(self.nodes[node])
            node = self._parents[node]
        return found
