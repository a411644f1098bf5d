"""Free paths round obstacles: the direct line, else the best single detour, else RRT-Connect; then shortened."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from bridge.errors import CannotDo
from bridge.geometry import UP, Array
from bridge.motion.blending import blend
from bridge.motion.collision import TRAVEL_MARGIN, CollisionChecker, line
from bridge.motion.straight import interpolate
from bridge.motion.trees import BACK_OFF, Trees

COARSE_STEP = 0.012  # metres between checks while searching; under the travel margin
FINE_STEP = 0.002
DETOURS = 120
ATTEMPTS = 3
# Effort is counted in tries, not seconds, so that a seed gives the same path on any machine.
TREE_BATCHES, BATCH = 160, 25  # of targets
SHORTENING_PASSES = 2  # and one more for every four waypoints
WORTH_SAVING = 0.02  # the least share of a path's cost for which a corner is moved
SAME_POSITION = 1e-3  # radians
NEEDLESS_TURN = 0.25  # what a radian costs on a joint that is not the slowest
EXIT_LENGTH, EXIT_SHARES = 0.3, (0.2, 0.45, 0.85)  # metres; and how far along an exit a detour may turn
SAME_TILT = np.cos(np.radians(60))  # ends that are tilted further apart than this have no tilt to keep
# Via points lie off the direct line at these shares of its length, by a spread in metres times a rise and a scatter.
VIA_SHARES, VIA_RISE, VIA_SCATTER = (0.05, 0.95), 0.6, 0.7
DETOUR_SPREAD, TREE_SPREAD, UPRIGHT_TARGETS = 0.4, 0.5, 600
TREE_ROOM, WRIST_ROOM = 1.6, (2.0, 1.3, 1.6)  # radians beyond the ends that a joint, or one of the last three, explores
ROOM_SHARES = (0.8, 1.0, 1.4, 2.0, 3.0, 5.0)  # of that room, for the batches in turn
UPRIGHT_ROOM = 0.4  # in their place, while there are targets that keep the tilt
# A corner is pulled so many ways: at these shares of its neighbours' line, this far, and with this share of its joints.
PULLS, PULL_AIM, PULL_SHARE, PULLED_JOINTS = 24, (0.2, 0.8), (0.05, 0.6), 0.7

# From a checker, the start and some goals to joint waypoints that end at one of them. May raise `CannotDo`.
MotionPlanner = Callable[[CollisionChecker, Array, Sequence[Array]], Array]
# A side (0 for the start and 1 for the goal), a step in the joints from there, and the share of it that is clear.
Exit = tuple[int, Array, float]


def plan_with(planner: MotionPlanner, checker: CollisionChecker, start: Array, goals: Sequence[Array]) -> Array:
    """Another planner's path, which is trusted in nothing, as dense rows of joints in radians."""
    waypoints = np.asarray(planner(checker, start, goals), dtype=float)
    arm, count = checker.kinematics, len(start)
    if waypoints.shape[1:] != (count,) or np.isnan(waypoints).any() or arm.past_limits(waypoints).any():
        raise CannotDo("out_of_bounds", f"The planner's path is not rows of {count} angles within the joint limits.")
    goal = next((goal for goal in goals if np.allclose(waypoints[-1:], goal, atol=SAME_POSITION)), None)
    if goal is None or len(waypoints) < 2 or not np.allclose(waypoints[0], start, atol=SAME_POSITION):
        raise CannotDo("unreachable", "The planner's path does not lead from the arm to the target.")
    path = rounded([start, *waypoints[1:-1], goal], checker.travelling(start, goal))
    checker.require_clear(path, "On the planner's path")
    return path


def plan_free(checker: CollisionChecker, start: Array, goals: Sequence[Array], margin: float = TRAVEL_MARGIN) -> Array:
    """A smooth, clear path, as dense rows of joints in radians, to the first of the goals that can be reached.

    `margin` is the metres kept in free travel. A smaller one suits only obstacles that are known exactly.
    """
    step = COARSE_STEP
    for attempt, goal in enumerate([*goals[:2], goals[0], goals[0]][:ATTEMPTS]):
        travel = checker.travelling(start, goal, margin)
        waypoints = _Search(travel, start, goal, step, attempt).run()
        if waypoints is None:
            continue
        path = rounded(waypoints, travel)
        if checker.clear_length(path) == len(path):
            return path
        step = FINE_STEP  # near an end, the margin was too small for the coarse one
    raise CannotDo(
        "collision",
        "The target is clear, but no clear path leads to it. Go there in steps, starting with a move up or "
        "back, or choose another approach.",
    )


def rounded(waypoints: Iterable[Array], checker: CollisionChecker) -> Array:
    """Dense rows of joints along waypoints, with each corner cut as widely as stays clear."""
    return blend([line(*ends, FINE_STEP, checker.kinematics.levers) for ends in pairwise(waypoints)], checker)


def travel_cost(steps: Array) -> Array:
    """Stands for the time of steps in radians: the slowest joint decides, and the others' turns cost a little."""
    return np.abs(steps).max(-1) + NEEDLESS_TURN * np.sqrt((steps**2).sum(-1))


class _Search:
    def __init__(self, checker: CollisionChecker, start: Array, goal: Array, step: float, seed: int) -> None:
        self._checker, self._step, self._seed = checker, step, seed
        self._start, self._goal = start, goal

    def run(self) -> list[Array] | None:
        if self._clear(self._start, self._goal):
            return [self._start, self._goal]
        arm, self._random = self._checker.kinematics, np.random.default_rng(self._seed)
        self._poses, self._jacobians = arm.pose_and_jacobian(np.array([self._start, self._goal]))
        self._is_level = self._poses[0, 2, :3] @ self._poses[1, 2, :3] > SAME_TILT
        self._is_level = self._is_level and arm.same_configuration(self._start, self._goal)
        # Exits are tried one by one, unless a detour is to choose among them all.
        exits = list(self._exits()) if self._is_level else self._exits()
        waypoints = self._detour(exits) if self._is_level else None
        waypoints = waypoints or self._connect_trees(exits)
        return None if waypoints is None else self._shorten(waypoints)

    def _clear(self, first: Array, second: Array) -> bool:
        return self._checker.is_line_clear(np.array((first, second)), self._step)

    def _exits(self) -> Iterator[Exit]:
        """The usual ways out of a tight spot: straight back, up and in towards the base, and up."""
        for side, end in ((1, self._goal), (0, self._start)):
            pose = self._poses[side]
            inward = pose[:3, 3] * (-1, -1, 0) / max(math.hypot(*pose[:2, 3]), 1e-9)
            shifts = EXIT_LENGTH * np.array([-pose[:3, 2], inward + UP, UP])
            for way in self._checker.kinematics.steps_for(end, self._jacobians[side], shifts):
                yield side, way, self._checker.clear_share(np.array((end, end + way)), self._step)

    def _along(self, side: int, way: Array, share: float) -> Array:
        return (self._goal if side else self._start) + share * way

    def _upright_samples(self, count: int, spread: float) -> Array:
        """Joints that keep the tool's orientation between its two ends', so that a load is not tipped."""
        shares = self._random.uniform(*VIA_SHARES, count)
        poses = interpolate(self._poses[0], self._poses[1], shares)
        poses[:, :3, 3] += self._random.normal(VIA_RISE * UP, VIA_SCATTER, (count, 3)) * self._random.uniform(
            0.1 * spread, spread, (count, 1)
        )
        joints = self._checker.kinematics.solve(poses, (self._start + self._goal) / 2, like=self._start)
        return joints[~np.isnan(joints[:, 0])]

    def _detour(self, exits: Iterable[Exit]) -> list[Array] | None:
        turns = [self._along(side, way, share) for side, way, clear in exits for share in EXIT_SHARES if share <= clear]
        vias = np.vstack([self._upright_samples(DETOURS, DETOUR_SPREAD), *turns])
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

    def _targets(self) -> Iterator[Array]:
        """Where the trees grow to. If there is a tilt to keep, at first that is near the ends, and partly keeps it."""
        arm, (lower, upper) = self._checker.kinematics, self._checker.kinematics.joint_limits.T
        room = np.append(np.full(len(self._start) - len(WRIST_ROOM), TREE_ROOM), WRIST_ROOM)
        low, high = np.minimum(self._start, self._goal), np.maximum(self._start, self._goal)
        upright = self._upright_samples(UPRIGHT_TARGETS, TREE_SPREAD) if self._is_level else np.empty((0, len(low)))
        keeps_elbow = arm.same_configuration(self._start, self._goal)
        for batch in range(TREE_BATCHES):
            some, upright = upright[: BATCH // 3], upright[BATCH // 3 :]
            beyond = room * (UPRIGHT_ROOM if len(some) else ROOM_SHARES[batch % len(ROOM_SHARES)])
            targets = self._random.uniform(
                np.maximum(low - beyond, lower), np.minimum(high + beyond, upper), (BATCH, len(low))
            )
            targets = arm.with_elbow_of(self._start, targets) if keeps_elbow else targets
            targets[: 3 * len(some) : 3] = some
            yield from targets

    def _connect_trees(self, exits: Iterable[Exit]) -> list[Array] | None:
        trees = Trees(self._checker, self._start, self._goal, self._step)
        tips, limits = [], self._checker.kinematics.joint_limits.T
        for side, way, clear in exits:
            share = clear if clear == 1 else BACK_OFF * clear
            has_room = share >= EXIT_SHARES[0] / 2
            tips.append((trees.add(side, self._along(side, way, share)) if has_room else 0, way))
            if has_room and (found := trees.meet(side, tips[-1][0])):
                return found
        # Before chance, two ways that often serve: the goal's first two exits in a row, and turning the base first.
        (back, _), (_, up_and_in), turned = tips[0], tips[1], np.append(self._goal[0], self._start[1:])
        found = trees.extend(1, back, (trees.node(1, back) + up_and_in).clip(*limits)) if back else None
        return found or trees.extend(0, 0, turned) or trees.grow(self._targets())

    def _shorten(self, waypoints: list[Array]) -> list[Array]:
        """Drop corners that can be skipped, and pull the others towards the line between their neighbours."""
        is_settled = [False] * len(waypoints)  # nothing came of it, and its neighbours have not moved since
        for _ in range(SHORTENING_PASSES + len(waypoints) // 4):
            corner, worth = 1, WORTH_SAVING * travel_cost(np.diff(waypoints, axis=0)).sum()
            while corner < len(waypoints) - 1:
                before, here, after = waypoints[corner - 1 : corner + 2]
                if not is_settled[corner]:
                    if len(waypoints) > 3 and self._clear(before, after):
                        del waypoints[corner], is_settled[corner]
                        is_settled[corner - 1] = is_settled[corner] = False
                        continue
                    is_settled[corner] = True
                    if (pulled := self._pull(before, here, after, worth)) is not None:
                        waypoints[corner], is_settled[corner - 1 : corner + 2] = pulled, [False] * 3
                corner += 1
            if all(is_settled[1:-1]):
                break
        return waypoints

    def _pull(self, before: Array, here: Array, after: Array, worth: float) -> Array | None:
        """A clear corner in place of one, that saves at least `worth`."""
        draws = self._random.random((PULLS + 1, 2 + len(here)))
        aims = PULL_AIM[0] + (PULL_AIM[1] - PULL_AIM[0]) * draws[:, :1]
        shares = (PULL_SHARE[0] + (PULL_SHARE[1] - PULL_SHARE[0]) * draws[:, 1:2]) * (draws[:, 2:] < PULLED_JOINTS)
        shares[0] = 0  # the corner as it is
        tries = here + (before - here + aims * (after - before)) * shares
        costs = travel_cost(tries - np.array((before, after))[:, None]).sum(0)
        order = np.argsort(costs, kind="stable")[::4]
        for candidate in tries[order[costs[order] < costs[0] - worth]]:
            if self._clear(candidate, after) and self._clear(before, candidate):
                return candidate
        return None
