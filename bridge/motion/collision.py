"""Is this arm position, or this path, clear of the table, fixtures, what was seen, and the arm itself?"""

import copy
import math
from itertools import pairwise
from typing import Self

import numpy as np

from bridge.compiled import kernel
from bridge.config import CellConfig
from bridge.geometry import Array, describe, norm, triple
from bridge.motion import distance
from bridge.motion.contact import Collision, CollisionError, CollisionKind, furthest_point, nearest_point
from bridge.motion.distance import CLEAR, FIXTURE, KEEP_OUT, KINDS, OUTSIDE, SEEN, SELF, TABLE
from bridge.motion.robot import CHAIN, RobotVolume
from bridge.motion.shapes import ARM, FINGER, HELD, fixed_shape, pack

TRAVEL_MARGIN = 0.018  # metres kept in free travel; covers depth noise, unseen backs and the sampling step
CLOSE_MARGIN = 0.001  # the least that is kept anywhere
TOUCHING = 0.0025  # a seen point this near the robot at the start is one that it may be touching
CLOSE_ZONE = 0.07  # within this of a path's end, the margin is what that end leaves
MARGIN_GROWTH = 0.25  # metres of margin gained per metre beyond the close zone
TOUCH_DEPTH = 0.015  # how far past a configured surface a search for contact may go
OFF = -1e9
# Bounds on how far any part of the robot travels per radian of each joint, in a typical working pose.
LEVERS = np.array([0.85, 0.9, 0.65, 0.35, 0.28, 0.12])
_KINDS = {
    TABLE: CollisionKind.TABLE,
    SEEN: CollisionKind.SEEN,
    FIXTURE: CollisionKind.FIXTURE,
    KEEP_OUT: CollisionKind.KEEP_OUT,
    SELF: CollisionKind.SELF,
}

__all__ = ["Collision", "CollisionChecker", "CollisionError", "CollisionKind", "densify", "line"]


@kernel
def line(start: Array, end: Array, step: float) -> Array:
    """Rows from one position to another, so close that the robot moves about `step` metres between them."""
    squared = 0.0
    for joint in range(6):
        squared += ((end[joint] - start[joint]) * LEVERS[joint]) ** 2
    count = max(1, math.ceil(math.sqrt(squared) / step))
    rows = np.empty((count + 1, 6))
    for row in range(count + 1):
        for joint in range(6):
            rows[row, joint] = start[joint] * (1 - row / count) + end[joint] * (row / count)
    return rows


def densify(waypoints: Array, step: float) -> Array:
    """`line`s along a polyline in joint space."""
    waypoints = np.array(waypoints, dtype=float)
    return np.concatenate([waypoints[:1], *(line(start, end, step)[1:] for start, end in pairwise(waypoints))])


class CollisionChecker:
    """Collision checks for motions that begin at `start`.

    It keeps the small margin. A start that is already closer than that may leave, but not come closer.
    `travelling` and `touching` give checkers with other margins.
    """

    def __init__(self, config: CellConfig, robot: RobotVolume, seen: Array | distance.PointGrid, start: Array) -> None:
        self.config = config
        self.robot = robot
        self.kinematics = robot.kinematics
        self.start = start
        if not isinstance(seen, distance.PointGrid):
            seen = distance.make_grid(seen)[0]
        # A point inside the robot is noise, or a thing it has touched; it must not pin the arm in place.
        outside = robot.gaps(start, seen.points, 2 * TOUCHING) > TOUCHING
        self._grid = seen if outside.all() else distance.subset(seen, outside)
        self._boxes = [*config.fixtures, *config.keep_out]
        boxes = pack([fixed_shape(box) for box in self._boxes])
        boxes[:, 16] = [FIXTURE] * len(config.fixtures) + [KEEP_OUT] * len(config.keep_out)
        table = np.array([-config.table.slope[0], -config.table.slope[1], 1, config.table.height])
        here = self.kinematics.pose(start)[:3, 3]
        frames = [shape.frame for shape in robot.shapes]
        self._switched_on = np.ones((len(frames), KINDS), bool)
        self._switched_on[np.array(frames) < 2] = False  # the base and the shoulder only turn on the spot
        margins = np.where(self._switched_on, CLOSE_MARGIN, OFF)
        self._setup = distance.Setup(
            CHAIN,
            robot.tool,
            robot.packed,
            np.array([_count_reachable(frame) for frame in frames]),
            boxes,
            table / norm(table[:3]),
            np.array([np.minimum(config.workspace.low, here - 1e-3), np.maximum(config.workspace.high, here + 1e-3)]),
            margins,
            np.array([margins, margins]),
            np.zeros((2, 9)),
            np.zeros(2),
        )
        self._setup = self._setup._replace(margins=np.minimum(margins, self._gaps(start, margins) - 3e-4))

    @property
    def seen(self) -> Array:
        """The points that count as obstacles, N x 3."""
        return self._grid.points

    def travelling(self, start: Array, goal: Array) -> Self:
        """For free travel: the wide margin, easing near each end to half of what that end has."""
        margins = np.where(self._switched_on, TRAVEL_MARGIN, OFF)
        margins[:, SELF] = np.minimum(margins[:, SELF], 0.004)
        gaps = np.array([self._gaps(end, 2 * margins) for end in (start, goal)])
        tool_points = self.kinematics.pose([start, goal])[:, :3, 3]
        return self._with(
            margins=margins,
            floors=np.minimum(np.maximum(gaps / 2, 1.3 * CLOSE_MARGIN), gaps - 3e-4),
            anchors=np.column_stack([[start, goal], tool_points]),
            ramp=np.array([CLOSE_ZONE, MARGIN_GROWTH]),
        )

    def touching(self, parts: tuple[str, ...] = (FINGER, HELD)) -> Self:
        """For moves in which these parts may meet things. Keep-out zones still hold for them."""
        margins = self._setup.margins.copy()
        rows = [shape.name in parts for shape in self.robot.shapes]
        margins[rows, SEEN] = OFF
        margins[rows, TABLE] = margins[rows, FIXTURE] = -TOUCH_DEPTH
        return self._with(margins=margins)

    def allowing(self, parts: tuple[str, ...]) -> Self:
        """For a caller that checks these parts against what was seen by other means."""
        margins = self._setup.margins.copy()
        margins[[shape.name in parts for shape in self.robot.shapes], SEEN] = OFF
        return self._with(margins=margins)

    def padded(self, margin: float) -> Self:
        """A wider margin from what was seen, for the parts that are still checked against it."""
        margins = self._setup.margins.copy()
        margins[margins[:, SEEN] > OFF, SEEN] = margin
        return self._with(margins=margins, floors=np.array([margins, margins]))

    def with_hand(self, robot: RobotVolume) -> Self:
        """The same obstacles and the small margin, for the robot with its fingers at another width."""
        margins = np.where(self._switched_on, CLOSE_MARGIN, OFF)
        return self.reshaped(robot)._with(margins=margins, floors=np.array([margins, margins]))

    def reshaped(self, robot: RobotVolume) -> Self:
        """The same obstacles and margins, for the robot with its fingers at another width."""
        other = self._with(shapes=robot.packed, tool=robot.tool)
        other.robot = robot
        return other

    def tolerating(self, slack: float) -> Self:
        """With every margin this many metres smaller."""
        return self._with(margins=self._setup.margins - slack)

    def is_clear(self, rows: Array) -> bool:
        """Checks the rows alone, not the way between them."""
        return distance.first_fault(np.atleast_2d(rows), self._setup, self._grid, False)[1] == CLEAR

    def clear_length(self, rows: Array) -> int:
        """How many rows are clear before the first that is not."""
        row = distance.first_fault(rows, self._setup, self._grid, True)[0]
        return len(rows) if row < 0 else row

    def first_collision(self, rows: Array) -> Collision | None:
        """The first of these joint positions that is not clear, with what meets what there."""
        rows = np.atleast_2d(rows)
        row, code = distance.first_fault(rows, self._setup, self._grid, True)
        if code == CLEAR:
            return None
        tcp = triple(self.kinematics.pose(rows[row])[:3, 3])
        if code == OUTSIDE:
            corners = f"{describe(self.config.workspace.low, 2)} to {describe(self.config.workspace.high, 2)}"
            return Collision("tool", CollisionKind.WORKSPACE, f"the workspace, {corners}", tcp, tcp, row)
        index, kind = divmod(code, KINDS)
        obstacle, position = self._meeting(self.robot.placed(rows[row]), index, kind)
        return Collision(self.robot.shapes[index].name, _KINDS[kind], obstacle, triple(position), tcp, row)

    def require_clear(self, rows: Array, where: str) -> None:
        """Raise `CollisionError` unless every row is clear. `where` begins its sentence."""
        if (collision := self.first_collision(rows)) is not None:
            raise CollisionError(collision, where)

    def _meeting(self, placed: Array, index: int, kind: int) -> tuple[str, Array]:
        """What one placed shape is too near to, and that obstacle's nearest point."""
        shape = placed[index]
        if kind == TABLE:
            normal, height = self._setup.table[:3], self._setup.table[3]
            lowest = furthest_point(shape, -normal)
            return "the table", lowest - (lowest @ normal - height) * normal
        if kind == SEEN:
            gaps = distance.point_gaps(placed[index : index + 1], self.seen, 1.0)
            return "something that the cameras see", self.seen[np.argmin(gaps)]
        if kind == SELF:
            others = [(self.robot.shapes[other].name, placed[other]) for other in range(self._setup.pairs[index])]
        else:
            others = [
                (box.name, row) for box, row in zip(self._boxes, self._setup.boxes, strict=True) if row[16] == kind
            ]
        name, nearest = min(others, key=lambda other: distance.shape_gap(shape, other[1], 1.0))
        return name, nearest_point(nearest, shape)

    def _gaps(self, joints: Array, up_to: Array) -> Array:
        caps = np.where(self._switched_on, up_to + 1e-3, OFF)
        setup = self._setup._replace(margins=caps, floors=np.array([caps, caps]))
        gaps = caps.copy()
        distance.measure(joints, setup, self._grid, np.empty((9, 12)), np.empty_like(self.robot.packed), gaps)
        return gaps

    def _with(self, **changes: Array) -> Self:
        other = copy.copy(self)
        other._setup = self._setup._replace(**changes)
        return other


def _count_reachable(frame: int) -> int:
    """Links that are close in the chain overlap by design, or cannot meet within the joint limits."""
    furthest = {3: 1, 4: 2, 5: 2, 6: 3, 7: 3}.get(frame, -1)
    return sum(shape.frame <= furthest for shape in ARM)
