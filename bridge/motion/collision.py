"""Is this arm position, or this path, clear of the table, fixtures, what was seen, and the arm itself?"""

import copy
import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np

from bridge.config import CellConfig
from bridge.geometry import Array, describe, norm, triple
from bridge.motion import distance
from bridge.motion.broad_phase import FIRST_CHECKED, broad_phase
from bridge.motion.contact import Collision, CollisionError, CollisionKind, furthest_point, nearest_point
from bridge.motion.distance import FIXTURE, KEEP_OUT, KINDS, SEEN, SELF, TABLE
from bridge.motion.kernel_aids import plain
from bridge.motion.octree import Octree, make_octree, subset
from bridge.motion.robot import RobotVolume
from bridge.motion.shapes import FINGER, HELD, Shape, fixed_shape, pack

TRAVEL_MARGIN = 0.018  # metres kept in free travel; covers depth noise, unseen backs and the sampling step
CLOSE_MARGIN = 0.001  # the least that is kept anywhere
TOUCHING = 0.0025  # a seen point this near the robot at the start is one that it may be touching
CLOSE_ZONE = 0.07  # within this of a path's end, the margin is what that end leaves
MARGIN_GROWTH = 0.25  # metres of margin gained per metre beyond the close zone
TOUCH_DEPTH = 0.015  # how far past a configured surface a search for contact may go
OFF = -1e9
SELF_MARGIN = 0.004  # the most that is kept between the robot's own parts
EASED_MARGIN = 1.3 * CLOSE_MARGIN  # the least that free travel keeps near its ends, if they leave as much
GIVE = 3e-4  # by which a position that is already too close may come closer, for rounding's sake
BEYOND = 1e-3  # by which a bound is set past what it must include
STRETCH = 200  # rows that are checked together: fewer bound the speeds more tightly, and so more are skipped
FIRST_STRIDE = 10  # rows between those that are tried first, when any collision will do
_KINDS = {
    TABLE: CollisionKind.TABLE,
    SEEN: CollisionKind.SEEN,
    FIXTURE: CollisionKind.FIXTURE,
    KEEP_OUT: CollisionKind.KEEP_OUT,
    SELF: CollisionKind.SELF,
}
_NO_GAPS = np.empty((0, KINDS))

__all__ = ["Collision", "CollisionChecker", "CollisionError", "CollisionKind", "densify", "line"]


def line(start: Array, end: Array, step: float, levers: Array) -> Array:
    """Rows of joints from one position to another, between which the robot moves about `step` metres.

    `levers` are the arm's `Kinematics.levers`.
    """
    count = _steps(start, end, step, levers)
    shares = np.arange(count + 1) / count
    return np.array([1 - shares, shares]).T @ np.array([start, end])  # several times as fast as broadcasting


def _steps(start: Array, end: Array, step: float, levers: Array) -> int:
    return max(1, math.ceil(math.hypot(*((end - start) * levers).tolist()) / step))


def densify(waypoints: Array, step: float, levers: Array) -> Array:
    """`line`s along a polyline in joint space."""
    waypoints = np.array(waypoints, dtype=float)
    legs = (line(start, end, step, levers)[1:] for start, end in pairwise(waypoints))
    return np.concatenate([waypoints[:1], *legs])


class CollisionChecker:
    """Collision checks for motions that begin at `start`.

    Rows are joint positions in radians. Seen points are in base_link, and they and margins are in metres.

    It keeps the small margin. A start that is already closer than that may leave, but not come closer.
    `travelling` and `touching` give checkers with other margins.
    """

    def __init__(
        self, config: CellConfig, robot: RobotVolume, seen: Array | Octree, start: Array, solids: Sequence[Shape] = ()
    ) -> None:
        """`solids` are fixtures beside the cell's, in base_link. Unlike those they may be tilted, or rounded."""
        self.config = config
        self.robot = robot
        self.kinematics = robot.kinematics
        self.start = start
        if not isinstance(seen, Octree):
            seen = make_octree(seen)[0]
        # A point inside the robot is noise, or an object it has touched; it must not pin the arm in place.
        outside = robot.gaps(start, seen.points, 2 * TOUCHING) > TOUCHING
        self._seen = seen if outside.all() else subset(seen, outside)
        self._boxes = [(shape, FIXTURE) for shape in (*map(fixed_shape, config.fixtures), *solids)]
        self._boxes += [(fixed_shape(box), KEEP_OUT) for box in config.keep_out]
        table = np.array([-config.table.slope[0], -config.table.slope[1], 1, config.table.height])
        here, space = self.kinematics.pose(start)[:3, 3], config.workspace
        self._switched_on = np.array([[not 0 <= shape.frame < FIRST_CHECKED] * KINDS for shape in robot.shapes])
        margins = np.where(self._switched_on, CLOSE_MARGIN, OFF)
        self._floors, geometry = np.array([margins, margins]), self._geometry()
        self._setup = distance.Setup(
            table=table / norm(table[:3]),
            bounds=np.array([np.minimum(space.low, here - BEYOND), np.maximum(space.high, here + BEYOND)]),
            margins=self._stacked(margins, self._floors),
            anchors=np.zeros((2, 3 + len(start))),
            ramp=(0.0, 0.0),
            **geometry,
        )
        self._margins = np.minimum(margins, self._gaps(start, margins) - GIVE)
        self._setup = self._setup._replace(margins=self._stacked(self._margins, self._floors))

    @property
    def seen(self) -> Array:
        """The points that count as obstacles, N x 3."""
        return self._seen.points

    def travelling(self, start: Array, goal: Array, margin: float = TRAVEL_MARGIN) -> Self:
        """For free travel: the wide margin, easing near each end to half of what that end has."""
        margins = np.where(self._switched_on, margin, OFF)
        margins[:, SELF] = np.minimum(margins[:, SELF], SELF_MARGIN)
        gaps = np.array([self._gaps(end, 2 * margins) for end in (start, goal)])
        tool_points = self.kinematics.pose([start, goal])[:, :3, 3]
        return self._with(
            margins=margins,
            floors=np.minimum(np.maximum(gaps / 2, EASED_MARGIN), gaps - GIVE),
            anchors=np.column_stack([tool_points, [start, goal]]),
            ramp=(CLOSE_ZONE, MARGIN_GROWTH),
        )

    def touching(self, parts: tuple[str, ...] = (FINGER, HELD)) -> Self:
        """For moves in which these parts may meet objects. Keep-out zones still hold for them."""
        margins = self._margins.copy()
        rows = [shape.name in parts for shape in self.robot.shapes]
        margins[rows, SEEN] = OFF
        for kind in (TABLE, FIXTURE):
            margins[rows, kind] = np.minimum(margins[rows, kind], -TOUCH_DEPTH)
        return self._with(margins=margins)

    def allowing(self, parts: tuple[str, ...]) -> Self:
        """For a caller that checks these parts against what was seen by other means."""
        margins = self._margins.copy()
        margins[[shape.name in parts for shape in self.robot.shapes], SEEN] = OFF
        return self._with(margins=margins)

    def padded(self, margin: float) -> Self:
        """A wider margin from what was seen, for the parts that are still checked against it."""
        margins = self._margins.copy()
        margins[margins[:, SEEN] > OFF, SEEN] = margin
        return self._with(margins=margins, floors=np.array([margins, margins]))

    def keeping(self, margin: float) -> Self:
        """One margin from everything, whatever the start leaves."""
        margins = np.where(self._switched_on, margin, OFF)
        return self._with(margins=margins, floors=np.array([margins, margins]))

    def with_hand(self, robot: RobotVolume) -> Self:
        """The same obstacles and the small margin, for the robot with its fingers at another width."""
        return self.reshaped(robot).keeping(CLOSE_MARGIN)

    def reshaped(self, robot: RobotVolume) -> Self:
        """The same obstacles and margins, for the robot with its fingers at another width."""
        other = copy.copy(self)
        other.robot = robot
        return other._with(self._margins, **other._geometry())

    def tolerating(self, slack: float) -> Self:
        """With every margin this many metres smaller."""
        return self._with(margins=self._margins - slack)

    def is_clear(self, rows: Array) -> bool:
        """Checks the rows alone, not the way between them."""
        return self._first_fault(rows, self._setup, stride=FIRST_STRIDE) < 0

    def clear_length(self, rows: Array) -> int:
        """How many rows are clear before the first that is not."""
        for first in range(0, len(rows), STRETCH):
            if (row := self._first_fault(rows[first : first + STRETCH], self._setup)) >= 0:
                return first + row
        return len(rows)

    def is_line_clear(self, ends: Array, step: float) -> bool:
        """As `is_clear` for the `line` between two rows, without making it."""
        return self._fault_on_line(ends, step, FIRST_STRIDE)[0] < 0

    def clear_share(self, ends: Array, step: float) -> float:
        """How much of the `line` between two rows is clear, up to its last clear row: 1 for all, under 0 for none."""
        row, count = self._fault_on_line(ends, step, 1)
        return 1.0 if row < 0 else (row - 1) / count

    def first_collision(self, rows: Array) -> Collision | None:
        """The first of these joint positions that is not clear, with what meets what there."""
        rows = np.atleast_2d(rows)
        if (row := self._first_fault(rows, self._setup)) < 0:
            return None
        tcp = triple(self.kinematics.pose(rows[row])[:3, 3])
        gaps = np.full(self._margins.shape, np.inf)
        self._first_fault(rows[row], self._setup, gaps)
        if (
            np.isinf(gaps).all()
            or self._first_fault(rows[row], self._setup._replace(checks=self._setup.checks[:0])) == 0
        ):
            corners = f"{describe(self.config.workspace.low, 2)} to {describe(self.config.workspace.high, 2)}"
            return Collision("tool", CollisionKind.WORKSPACE, f"the workspace, {corners}", tcp, tcp, row)
        index = int(np.flatnonzero(np.isfinite(gaps).any(1))[-1])  # the part nearest to the fingertips
        kind = int(np.argmax(np.isfinite(gaps[index])))
        obstacle, position = self._meeting(self.robot.placed(rows[row]), index, kind)
        return Collision(self.robot.shapes[index].name, _KINDS[kind], obstacle, triple(position), tcp, row)

    def require_clear(self, rows: Array, where: str) -> None:
        """Raise `CollisionError` unless every row is clear. `where` begins its sentence."""
        if (collision := self.first_collision(rows)) is not None:
            raise CollisionError(collision, where)

    def _first_fault(self, rows: Array, setup: distance.Setup, gaps: Array = _NO_GAPS, stride: int = 1) -> int:
        rows = plain(np.atleast_2d(rows))
        self.robot.require_rows(rows)
        return distance.first_fault(rows, 1, setup, self._seen, gaps, stride)

    def _fault_on_line(self, ends: Array, step: float, stride: int) -> tuple[int, int]:
        """A row of the `line` that is not clear, or a negative number; and the line's number of steps."""
        self.robot.require_rows(ends)
        count = _steps(ends[0], ends[1], step, self.kinematics.levers)
        return distance.first_fault(ends, count, self._setup, self._seen, _NO_GAPS, stride), count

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
            others = [(self.robot.shapes[other].name, placed[other]) for other in range(self.robot.pairs[index])]
        else:
            others = [(box.name, pack([box])[0]) for box, its_kind in self._boxes if its_kind == kind]
        name, nearest = min(others, key=lambda other: distance.shape_gap(shape, other[1], 1.0))
        return name, nearest_point(nearest, shape)

    def _gaps(self, joints: Array, up_to: Array) -> Array:
        caps = np.where(self._switched_on, up_to + BEYOND, OFF)
        gaps = caps.copy()
        self._first_fault(joints, self._setup._replace(margins=self._stacked(caps, np.array([caps, caps]))), gaps)
        return gaps

    def _geometry(self) -> dict[str, Any]:
        """The fields of the setup that follow from the robot and the boxes."""
        robot, phase = self.robot, broad_phase(self.robot, tuple(kind for _, kind in self._boxes))
        self._first_shapes, shapes = (
            phase.first_shapes,
            np.vstack([phase.shapes, pack([box for box, _ in self._boxes])]),
        )
        return {
            "chain": robot.chain,
            "tool": robot.tool,
            "shapes": shapes,
            "checks": phase.checks,
            "levers": phase.levers,
        }

    def _stacked(self, margins: Array, floors: Array) -> Array:
        """A link's sphere keeps the widest of its shapes' margins."""
        own = np.concatenate([margins[None], floors])
        return np.concatenate([own, np.maximum.reduceat(own, self._first_shapes, axis=1)], axis=1)

    def _with(self, margins: Array, floors: Array | None = None, **changes: Any) -> Self:
        other = copy.copy(self)
        other._margins, other._floors = margins, self._floors if floors is None else floors
        other._setup = self._setup._replace(margins=self._stacked(margins, other._floors), **changes)
        return other
