"""RRT-Connect in joint space, with balanced trees. Joints are in radians."""

from collections.abc import Iterable

import numpy as np

from bridge.geometry import Array
from bridge.motion.collision import CollisionChecker

REACH = 2.0  # radians, weighted, that a tree grows towards a target at a time
LEAST_GROWTH = 0.05  # likewise
BACK_OFF = 0.8  # the share of the way to an obstacle that is kept, so that the new node has room to go on


class Tree:
    def __init__(self, root: Array, weights: Array) -> None:
        """`weights` are of each joint's square in a distance."""
        self._weights, self.parents = weights, [-1]
        # A node's row holds its joints, and then the factors of a target's joints and of 1 in its distance from that.
        self._rows = np.empty((32, 2 * len(root) + 1))
        self._write(0, root)

    def __getitem__(self, node: int) -> Array:
        return self._rows[node, : len(self._weights)]

    def add(self, joints: Array, parent: int) -> int:
        if (node := len(self.parents)) == len(self._rows):
            self._rows = np.concatenate([self._rows, self._rows])
        self._write(node, joints)
        self.parents.append(parent)
        return node

    def nearest(self, target: Array) -> int:
        rows = self._rows[: len(self.parents)]
        return int((rows[:, -1] - rows[:, len(target) : -1] @ target).argmin())

    def branch(self, node: int) -> list[Array]:
        """From a node to the root."""
        found = []
        while node >= 0:
            found.append(self[node])
            node = self.parents[node]
        return found

    def _write(self, node: int, joints: Array) -> None:
        row, weighted = self._rows[node], joints * self._weights
        row[: len(joints)], row[len(joints) : -1], row[-1] = joints, weighted, weighted @ joints / 2


class Trees:
    """One from the start and one from the goal. Lines are checked every `step` metres."""

    def __init__(self, checker: CollisionChecker, start: Array, goal: Array, step: float) -> None:
        self._checker, self._step = checker, step
        self._weights = checker.kinematics.levers / checker.kinematics.levers.max()
        self._trees = Tree(start, self._weights), Tree(goal, self._weights)

    def node(self, side: int, node: int) -> Array:
        """Side 0 is the start's tree and 1 the goal's. Node 0 is the root."""
        return self._trees[side][node]

    def add(self, side: int, joints: Array) -> int:
        """A new node that is known to have a clear line to the root."""
        return self._trees[side].add(joints, 0)

    def grow(self, targets: Iterable[Array]) -> list[Array] | None:
        """Waypoints from the start to the goal, or None if the targets run out first."""
        for target in targets:
            side = int(len(self._trees[1].parents) <= len(self._trees[0].parents))
            if found := self.extend(side, self._trees[side].nearest(target), target):
                return found
        return None

    def extend(self, side: int, node: int, target: Array) -> list[Array] | None:
        """Grow from a node towards a target, as far as is clear. Gives waypoints if the trees then meet."""
        origin = self._trees[side][node]
        way = target - origin
        length = float(way * way @ self._weights) ** 0.5
        if length > REACH:
            way, length = way * (REACH / length), REACH
        share = self._checker.clear_share(np.array((origin, origin + way)), self._step)
        share *= 1 if share == 1 else BACK_OFF
        return (
            None
            if share * length < LEAST_GROWTH
            else self.meet(side, self._trees[side].add(origin + share * way, node))
        )

    def meet(self, side: int, node: int) -> list[Array] | None:
        """Waypoints from the start to the goal, if a node has a clear line to the nearest in the other tree."""
        ours, theirs = self._trees[side], self._trees[1 - side]
        nearest = theirs.nearest(ours[node])
        if not self._checker.is_line_clear(np.array((ours[node], theirs[nearest])), self._step):
            return None
        waypoints = ours.branch(node)[::-1] + theirs.branch(nearest)
        return waypoints[::-1] if side else waypoints
