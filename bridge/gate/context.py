"""What a tool works with: the devices behind the gate's guards."""

from collections.abc import Sequence

import numpy as np

from bridge import plugins
from bridge.contract import BUILT_IN_TOOLS, Result
from bridge.errors import CannotDo
from bridge.gate.arguments import did_you_mean, parse_request
from bridge.gate.call import Approver, Call
from bridge.gate.senses import Senses
from bridge.geometry import Array, describe
from bridge.grasping.attached import AttachedObject
from bridge.motion.collision import CollisionChecker
from bridge.motion.follower import ForceGuard, MotionEnd
from bridge.motion.planner import MotionPlanner, plan_free, plan_with
from bridge.motion.robot import RobotVolume
from bridge.motion.shapes import Shape
from bridge.motion.trajectory import Trajectory
from bridge.motion.wrench import WrenchTare
from bridge.ports import Backend, GripperState

START_TOLERANCE = 0.01  # radians between a trajectory's start and the arm
POLL = 0.01
LEAST_FORCE = 20.0
GRIPPER_TIMEOUT = 7.0  # the slowest full stroke takes 4.3 s
USABLE = [name for name, spec in BUILT_IN_TOOLS.items() if spec.effect == "acts" and name not in ("stop", "wait")]


class ToolContext(Senses):
    """The only way from a tool to a backend. One lasts a whole run."""

    def __init__(
        self, backend: Backend, approver: Approver | None = None, planner: MotionPlanner | None = None
    ) -> None:
        super().__init__(backend)
        self.tare = WrenchTare()
        self._approver = approver
        self._planner = planner
        self._finger_force = LEAST_FORCE
        self._proposed: Array | None = None  # the joint path that was last shown in this call

    # Used by the gate.

    def begin(self, call: Call) -> None:
        self.call, self._proposed = call, None
        call.phase = "plan"

    def check_ready(self) -> None:
        if not self.state_known:
            raise CannotDo("state_unknown", "An earlier call's outcome is unknown. Call observe, then go on.")
        self._backend.check_ready()

    # Planning.

    def checker(
        self,
        widths: Sequence[float] | None = None,
        start: Array | None = None,
        floor: float | None = None,
        held: Shape | None = None,
    ) -> CollisionChecker:
        """Collision checks against the world as last fused, with the robot as it is unless an argument differs.

        `floor` is as in `World.obstacles`.
        """
        start, widths = self.joints() if start is None else start, widths or [self.fingers().width]
        robot = self.volume(widths, start) if held is None else RobotVolume(self.config, widths, [held], start)
        return CollisionChecker(self.config, robot, self.fuse().obstacles(floor), start)

    def plan(self, checker: CollisionChecker, goals: Sequence[Array]) -> Array:
        """A clear joint path from the checker's start to one of the goals."""
        if self._planner is None:
            return plan_free(checker, checker.start, goals)
        return plan_with(self._planner, checker, checker.start, goals)

    # Acting.

    def use(self, tool: str, /, **arguments: object) -> Result:
        """Run a built-in tool that moves, as one step of this call. It raises `CannotDo` unless it succeeds."""
        if tool not in USABLE:
            raise ValueError(f"{tool!r} cannot be a step of another tool: {did_you_mean(tool, USABLE)}")
        if not self.call.acts:
            raise ValueError(f"{self.call.tool} must have the effect 'acts' to use {tool}")
        request = parse_request(BUILT_IN_TOOLS[tool], arguments)
        self.call.based_on += [cited for cited in self.evidence.check(request) if cited not in self.call.based_on]
        return plugins.load("tools", tool).run(self, request)

    def show(self, trajectory: Trajectory) -> None:
        """Offer a planned motion to displays, and to the operator who is asked to approve it."""
        self._proposed = trajectory.thinned(60)
        self.call.path = self.kinematics.pose(self._proposed)[:, :3, 3]

    def follow(self, trajectory: Trajectory, direction: Array | None = None, touch: float = 0.0) -> MotionEnd:
        """Move the arm under the force guard. With a direction, meeting `touch` newtons ends the move well."""
        self.show(trajectory)
        self._begin_acting()
        self._require_arm_at(trajectory.joints[0])
        mass = 0.0 if self.held is None else self.held.mass
        baseline, limit = self.tare.guard_levels(self.force()[0], mass, self.config.limits.force + touch)
        self.call.moved, self._current = True, False
        end = self._backend.arm.follow(trajectory, ForceGuard(baseline, limit, direction, touch), self.call.stop)
        if end.ending == "overload":
            raise CannotDo(
                "contact",
                f"An unexpected force of {end.force:.0f} N stopped the arm at {describe(self.tool_pose()[:3, 3])}. "
                "Look at what it touched, and move back from it.",
            )
        if end.ending == "stopped":
            self.raise_if_stopped()
        return end

    def start_fingers(self, width: float, force: float, speed: float) -> None:
        """Set the fingers going, so that they can move while the arm does."""
        self._begin_acting()
        self.call.moved, self._current = True, False
        self._backend.gripper.command(width, force, speed)
        self._finger_force = force

    def await_fingers(self) -> GripperState:
        deadline = self.now() + GRIPPER_TIMEOUT
        while (fingers := self.fingers()).moving:
            if self.call.stop.is_set():
                if self.held is None:
                    self._backend.gripper.command(fingers.width, self._finger_force, 0.15)
                self.raise_if_stopped()
            if self.now() > deadline:
                raise CannotDo("gripper_fault", f"The fingers are still moving after {GRIPPER_TIMEOUT:g} s.")
            self._backend.clock.sleep(POLL)
        return fingers

    def sleep(self, seconds: float) -> None:
        self._current = False
        for _ in range(int(seconds / POLL + 1e-6)):
            self.raise_if_stopped()
            self._backend.clock.sleep(POLL)
        self._backend.clock.sleep(seconds - int(seconds / POLL + 1e-6) * POLL)

    def hold(self, held: AttachedObject | None) -> None:
        """Say what is between the fingers now, for collision checks and for the controller."""
        self.held = held
        self._backend.arm.carry((held.mass or 0.0) if held else 0.0)

    def _begin_acting(self) -> None:
        self.raise_if_stopped()
        if not self.call.moved and self._approver is not None:
            self._await_approval(self._approver)

    def _await_approval(self, approver: Approver) -> None:
        """The answer may be minutes in coming, so what the plan rests on is checked again."""
        phase, self.call.phase = self.call.phase, "approval"
        start = self.joints()
        approved = approver(self.call)
        self.raise_if_stopped()
        if not approved:
            raise CannotDo("forbidden", "The operator did not approve this motion. Propose another.")
        self.check_ready()
        self._require_arm_at(start)
        self.require_unchanged(start[None] if self._proposed is None else self._proposed)
        self.raise_if_stopped()
        self.call.phase = phase

    def _require_arm_at(self, joints: Array) -> None:
        if np.abs(joints - self.joints()).max() > START_TOLERANCE:
            raise CannotDo("stale_evidence", "The arm was moved after this path was planned. Call again.")

    def raise_if_stopped(self) -> None:
        if self.call.stop.is_set():
            raise CannotDo("stopped", f"Stopped on request, with the tool at {describe(self.tool_pose()[:3, 3])}.")
