"""Kitchen work with joint moves and the gripper alone. Closed fingers hook a handle from above."""

from typing import Any

import numpy as np

from bridge import ArmbridgeError, Cell
from bridge.contract import Observation, Result, RobotState
from bridge.geometry import UP, Array, norm, rotation_about, unit

from ....manipulation.reference.seeing import find_all
from .eyes import LEVEL, Eyes, Front

HOVER, HIGH, NEAR = 0.07, 0.42, 0.55  # metres: above a target; over everything; and how far out the arm can be so high
FIRM, AT_A_STOP = 25.0, 12.0  # newtons
HOOKED, CLEAR_OF_THE_BAR = 0.017, 0.027  # from a bar's axis to the middle of closed fingers
WIDE_OPEN, ARC_STEP = np.radians(98), 0.35
DRAWER_OUT, DRAWER_STEP = 0.13, 0.065
KNOB_TURN = 1.4
REACHING_IN = np.radians(35)  # below level
WIDEST = 0.085


class Cook:
    """Make it while the arm is where the run began: that is where it goes to look."""

    def __init__(self, cell: Cell, eyes: Eyes | None = None) -> None:
        self.cell, self.eyes = cell, eyes or Eyes()
        self.seen: Observation = cell.observe()
        self.home = self.robot.joints

    # The steps.

    def open_door(self, door: str) -> None:
        self.pull_round(self.eyes.front(self.look(), door), WIDE_OPEN)

    def shut_door(self, door: str) -> None:
        front = self.eyes.front(self.look(), door)
        self.push_to_the_stop(front, [self.on_arc(front, HOOKED, -ARC_STEP * step) for step in range(1, 8)])

    def open_drawer(self, drawer: str) -> None:
        front = self.eyes.front(self.look(), drawer)
        self.reach_bar(front, -CLEAR_OF_THE_BAR)
        for out in np.arange(DRAWER_STEP, DRAWER_OUT + 0.001, DRAWER_STEP):
            self.move(front.handle + (out - HOOKED) * front.out, touch=FIRM)
        self.rise(touch=FIRM)

    def shut_drawer(self, drawer: str) -> None:
        front = self.eyes.front(self.look(), drawer)
        self.push_to_the_stop(front, [(front.handle - DRAWER_STEP * step * front.out, None) for step in (1, 2, 3)])

    def turn_on(self, pot: str, knob_colour: str) -> None:
        top = self.eyes.knob(self.look(), knob_colour, pot)
        self.grip(0.045)
        self.travel(top + HOVER * UP, -UP, np.cross(UP, top))
        if not self.eyes.sees_truly and (closer := find_all(self.from_the_wrist(), knob_colour)):
            top = min((knob.top for knob in closer), key=lambda each: norm(each - top))
        self.move(top - 0.008 * UP, touch=FIRM)
        self.grip(0, 30)
        self.act("move_joints", joints=np.subtract(self.robot.joints, (0, 0, 0, 0, 0, KNOB_TURN)), until_contact=FIRM)
        self.grip(0.045)
        self.rise()

    def put(self, thing: str, container: str) -> None:
        seen = self.look()
        piece, (place, jaw) = self.eyes.piece(seen, thing), self.eyes.room(seen, container)
        grip = piece.top - 0.01 * UP
        self.grip(0.065)
        self.travel(grip + HOVER * UP, -UP, piece.across)
        self.ease(grip)
        self.take_hold(thing)
        self.ease(grip + 1.5 * HOVER * UP)
        self.set_down(place + (grip[2] - piece.floor) * UP, -UP, jaw)

    def take_out(self, can: str, plate: str) -> None:
        seen = self.look()
        piece, (place, _) = self.eyes.piece(seen, can), self.eyes.room(seen, plate)
        approach, grip = self.reaching_in(piece.top), piece.top - 0.025 * UP
        self.grip(WIDEST)
        self.travel(grip - 0.13 * approach, approach, np.cross(UP, approach))
        if not self.eyes.sees_truly:
            grip = self.eyes.piece(self.from_the_wrist(), can).top - 0.025 * UP
        self.ease(grip)
        self.take_hold(can)
        self.ease(grip + 0.01 * UP - 0.14 * approach)
        approach = self.reaching_in(place)
        self.set_down(place + (grip[2] - piece.floor) * UP, approach, np.cross(UP, approach))

    # Their parts.

    def pull_round(self, front: Front, angle: float) -> None:
        self.reach_bar(front, -CLEAR_OF_THE_BAR)
        for each in np.linspace(0, angle, int(angle / ARC_STEP) + 2)[1:]:
            position, jaw = self.on_arc(front, -HOOKED, each)
            self.move(position, jaw=jaw, touch=FIRM)
        self.rise(touch=FIRM)

    def push_to_the_stop(self, front: Front, path: list[tuple[Array, Any]]) -> None:
        """`path` holds positions, each with a jaw or None."""
        self.reach_bar(front, CLEAR_OF_THE_BAR + 0.005)
        for position, jaw in path:
            if self.move(position, jaw=jaw, touch=FIRM).status != "ok" or norm(self.robot.wrench[:3]) > AT_A_STOP:
                break
        back = np.cross(UP, self.robot.jaw)
        back *= -np.sign(back @ self.robot.position)  # shut fronts face the arm
        self.move(self.robot.position + 0.03 * back + HOVER * UP, touch=FIRM)

    def reach_bar(self, front: Front, out: float) -> None:
        """Bring the closed fingers down `out` metres in front of a handle's bar."""
        position = front.handle + out * front.out
        self.grip(0)
        self.travel(position + HOVER * UP, -UP, np.cross(UP, front.out))
        self.move(position, touch=FIRM)

    def take_hold(self, name: str) -> None:
        self.grip(0)
        if not self.robot.gripping:
            raise ArmbridgeError(f"the fingers missed the {name}")

    def set_down(self, position: Array, approach: Array, jaw: Array) -> None:
        self.travel(position + HOVER * UP, approach, jaw)
        self.move(position + 0.002 * UP, touch=10)
        self.grip(min(self.robot.gripper_width + 0.014, WIDEST))
        self.ease(self.robot.position + HOVER * (UP - approach / 2))

    @staticmethod
    def on_arc(front: Front, out: float, angle: float) -> tuple[Array, Array]:
        """Where a point `out` metres before the handle is once the door has opened by `angle`, and the jaw there."""
        assert front.hinge is not None
        arm = front.handle + out * front.out - front.hinge
        turn = rotation_about(UP, angle * np.sign(np.cross(arm, front.out)[2]))
        return front.hinge + turn @ arm, turn @ np.cross(UP, front.out)

    @staticmethod
    def reaching_in(position: Array) -> Array:
        return np.cos(REACHING_IN) * unit(position * LEVEL) - np.sin(REACHING_IN) * UP

    # The arm.

    @property
    def robot(self) -> RobotState:
        assert self.seen.robot is not None
        return self.seen.robot

    def act(self, tool: str, **arguments: Any) -> Result:
        result = self.cell.call(tool, **{name: value for name, value in arguments.items() if value is not None})
        self.seen = getattr(result, "observation", None) or self.seen
        return result

    def move(self, position: Array, approach: Any = None, jaw: Any = None, touch: float | None = None) -> Result:
        joints = self.cell.solve_ik(position, approach=approach, jaw=jaw).joints
        return self.act("move_joints", joints=joints, until_contact=touch)

    def ease(self, position: Array) -> None:
        """A short move near objects: quickly if it is clear, and else by feel."""
        if self.move(position).status == "refused":
            self.move(position, touch=FIRM)

    def rise(self, touch: float | None = None) -> None:
        if touch is None:
            self.ease(self.robot.position + HOVER * UP)
        else:
            self.move(self.robot.position + HOVER * UP, touch=touch)

    def travel(self, position: Array, approach: Array, jaw: Array) -> None:
        """Directly, or else over the top of everything."""
        if self.move(position, approach, jaw).status != "refused":
            return
        self.move(self._above(np.array(self.robot.position)))
        self.move(self._above(position), approach, jaw)
        if (result := self.move(position, approach, jaw)).status == "refused":
            raise ArmbridgeError(result.message)

    def grip(self, width: float, force: float | None = None) -> None:
        if width == 0 or abs(self.robot.gripper_width - width) > 0.002:
            self.act("gripper", width=width, force=force)

    def look(self) -> Observation:
        """From where the run began, with the hand out of the cameras' way."""
        is_away = norm(np.subtract(self.robot.joints, self.home)) > 0.01
        if is_away and self.act("move_joints", joints=self.home).status == "refused":
            self.move(self._above(np.array(self.robot.position)))
            self.act("move_joints", joints=self.home)
        return self.seen

    def from_the_wrist(self) -> Observation:
        return self.seen.model_copy(update={"images": {"wrist": self.seen.images["wrist"]}})

    @staticmethod
    def _above(position: Array) -> Array:
        return position * LEVEL * min(1.0, NEAR / norm(position[:2])) + HIGH * UP
