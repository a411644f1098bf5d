"""Moving through the gate with more care than it asks for, as the cameras that it relies on are in doubt."""

from collections.abc import Callable

import numpy as np

from bridge import Cell, ToolError
from bridge.contract import ActionResult, Observation
from bridge.errors import CannotDo
from bridge.geometry import Array
from bridge.motion.collision import CollisionChecker, densify
from bridge.motion.kinematics import Kinematics
from bridge.motion.robot import RobotVolume
from bridge.perception.view import View
from bridge.perception.world import World

from .capture import robot_of

HEADROOM = 0.12  # metres above the table: a doubted camera may miss anything lower
MARGIN = 0.02  # metres from what was seen, beyond the doubt about where it is
CAMERA_ROOM = 0.2  # metres round a fixed camera, whose body and stand no camera may see
REACH = 0.85  # metres: the poses are laid out for a UR5e
STEP = 0.02
NOTHING = np.empty((0, 3))
NOT_THIS_WAY = ("collision", "out_of_bounds", "unreachable")

Progress = Callable[[str], None]


class Mover:
    """Straight moves in joint space. `shots` has the observation after each, and one from before the first."""

    def __init__(self, cell: Cell, speed: float, first: Observation | None = None) -> None:
        self.cell, self.config, self.speed = cell, cell.config, speed
        self.kinematics = Kinematics.of(self.config)
        self.scale = min(1.0, self.kinematics.reach[1] / REACH) ** 0.5  # of heights: boards do not shrink with the arm
        seen = first or cell.observe()
        self.shots = [Observation(id=seen.id, time=seen.time, images=seen.images, robot=seen.robot)]
        self.start = self.joints
        self.refusal = "the poses are too close to the table, a camera or something that the cameras see"
        self._volume = RobotVolume(self.config, [robot_of(seen).gripper_width], at=self.start)
        table = self.config.table
        raised = self.config.model_copy(
            update={"table": table.model_copy(update={"height": table.height + HEADROOM * self.scale})}
        )
        self._above_table = CollisionChecker(raised, self._volume, NOTHING, self.start)
        self._clear_of_fixtures = CollisionChecker(self.config, self._volume, NOTHING, self.start)
        self._obstacles, self._room = self._see_obstacles(seen)
        self._trail = [self.start]

    @property
    def joints(self) -> Array:
        return np.array(robot_of(self.shots[-1]).joints)

    def is_clear(self, rows: Array) -> bool:
        rows = np.atleast_2d(rows)
        return (
            self._above_table.is_clear(rows)
            and self._clear_of_fixtures.travelling(self.start, self.start).is_clear(rows)
            and all((self._volume.gaps(row, self._obstacles) >= self._room).all() for row in rows)
        )

    def try_move(self, goal: Array) -> bool:
        """Go straight there if that is safe, and say whether it was."""
        return self.is_clear(densify(np.array([self.joints, goal]), STEP, self.kinematics.levers)[1:]) and self._move(
            goal
        )

    def move_to_taught(self, goal: Array) -> None:
        """The user vouches for the pose, so the gate's checks are enough."""
        if not self._move(goal):
            raise CannotDo("collision", self.refusal)

    def go_back(self) -> bool:
        """To the start, by the earliest pose on the way here that can be reached."""
        trail = self._trail.copy()
        while len(trail) > 1:
            reached = next((index for index, goal in enumerate(trail[:-1]) if self.try_move(goal)), None)
            if reached is None:
                return False
            del trail[reached + 1 :]
        return True

    def _move(self, goal: Array) -> bool:
        result = self.cell.call("move_joints", joints=goal.tolist(), speed=self.speed)
        if result.status == "refused" and result.code in NOT_THIS_WAY:
            self.refusal = result.message
            return False
        if result.status != "ok":
            raise ToolError(result)
        assert isinstance(result, ActionResult) and result.observation is not None
        self.shots.append(result.observation)
        self._trail.append(goal)
        return True

    def _see_obstacles(self, seen: Observation) -> tuple[Array, Array]:
        """Points, and the room to leave round each. The arm may stay as near to one as it starts."""
        world = World(self.config)
        views = [View(name, image, self.config.cameras[name]) for name, image in seen.images.items()]
        world.update(views, self._volume, self.start)
        cloud = world.cloud.thinned(STEP)
        eyes = np.reshape([view.eye for view in views if view.calibration.mount == "base"], (-1, 3))
        points = np.vstack([cloud.points, eyes])
        room = np.concatenate([cloud.tolerances + MARGIN, np.full(len(eyes), CAMERA_ROOM)])
        return points, np.minimum(room, self._volume.gaps(self.start, points) - 0.002)
