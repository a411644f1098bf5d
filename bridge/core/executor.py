"""The executor: the only sender of commands to the arm and the gripper."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from bridge.codes import Code
from bridge.core import holding
from bridge.core.approval import require_unchanged
from bridge.core.call import Approver, Call
from bridge.core.guarding import describe_overload, guard_for, load_of, search_guard
from bridge.core.motions import NO_CONTACT, AllowedCollisions, ContactSearch, Motion
from bridge.core.observations import Observations
from bridge.core.sampling import add_motion, sample_at_rest
from bridge.core.scene import PlanningScene
from bridge.core.state import FingerCommand
from bridge.errors import CannotDo
from bridge.geometry import Array, describe, norm, unit
from bridge.motion.blending import arc_lengths
from bridge.motion.collision import CollisionChecker, CollisionError
from bridge.motion.follower import TRACE_TICKS, ForceGuard, GuardMonitor, MotionEnd
from bridge.motion.tracking import Tracker
from bridge.motion.trajectory import TICK
from bridge.motion.wrench import WrenchTare
from bridge.parameters import EXECUTION, FEELING
from bridge.ports import Backend, GripperState, Stream, StreamingArm

IDLE_POLL, IDLE_SAMPLE = 0.01, 0.1  # seconds between looks at `stop`, and between samples, while nothing moves
HALTING = 0.5  # seconds that halted fingers get to come to rest
SHOWN_ROWS = 60

# From the set point's TCP pose and the sensor's wrench, both in base_link, to the next pose; None to end.
Controller = Callable[[Array, Array], Array | None]
# The joints at which the arm is to be one `STREAM_PERIOD` later; None to end.
Reference = Callable[[], Array | None]


class Executor:
    """Checks each command against the planning scene as it is then, asks the operator, and guards the wrench."""

    call: Call  # the one in progress

    def __init__(
        self, backend: Backend, scene: PlanningScene, observations: Observations, approver: Approver | None = None
    ) -> None:
        self.tare = WrenchTare()
        self.home: Array | None = None  # the joints before the run's first command
        self._backend, self._scene, self._state = backend, scene, scene.state
        self._observations, self._approver = observations, approver
        self._proposed: Array | None = None  # the joint path that was last shown in this call
        self._fingers_from: float | None = None  # the width at which they set out, until they are at rest
        self._payload = 0.0
        self._is_new_run = True

    # A call's beginning and end.

    def begin(self, call: Call) -> None:
        self.call, self._proposed = call, None

    def get_ready(self) -> None:
        """Refuse unless the cell can act. Whatever the fingers are found to hold is attached."""
        self._require_ready()
        self.end()  # a fault or Ctrl-C may have cut the last call short
        scene, fingers = self._scene, self._state.fingers()
        if self._state.is_gripping(fingers):
            if scene.attached is None:
                scene.refresh()
                holding.without_command(scene, fingers)
        elif scene.attached is not None and scene.attached.loose:
            scene.refresh()
            holding.by_cameras(scene)
        elif self._is_new_run:
            holding.as_found(scene, fingers)
        self._is_new_run = False

    def end(self) -> None:
        """Leave no finger moving, and tell the controller what is held."""
        if self._fingers_from is not None:
            self._halt_fingers()
        self._update_payload()

    def enter(self, phase: str) -> None:
        """Name what the call is doing, for displays and the record."""
        self.call.phase = phase

    def show(self, motion: Motion) -> None:
        """Offer a planned motion to displays, and to the operator who is asked to approve it."""
        self._proposed = motion.trajectory.thinned(SHOWN_ROWS)
        self.call.path = self._state.kinematics.pose(self._proposed)[:, :3, 3]

    def raise_if_stopped(self) -> None:
        if self.call.stop.is_set():
            self.end()
            raise CannotDo(Code.STOPPED, f"Stopped on request, with the tool at {self._where()}.")

    # The arm.

    def follow(self, motion: Motion) -> MotionEnd:
        """Move the arm. It raises `CannotDo` if the way is not clear, on an unexpected wrench, and on a stop."""
        rows = _sampled(motion.trajectory.joints)
        self._require_arm_at(rows[0])
        self._refresh_before_acting()
        self._scene.require_clear(rows, motion.allowed, self._widths())
        self.show(motion)
        self._begin_acting()
        end, guard = self._follow(motion, rows)
        if end.ending == "finished":
            self._scene.visit(rows[::4])
        elif end.ending == "overload":
            self._back_out(rows, guard)
        if motion.search and motion.search.any_direction:
            holding.after_touch(self._scene, self._state.kinematics.pose(rows[0]))
        travel = norm(np.diff(self._state.kinematics.pose(rows[[0, -1]])[:, :3, 3], axis=0))
        return self._conclude(end, cleared=not motion.allowed.parts and travel > FEELING.cleared)

    def _follow(self, motion: Motion, rows: Array) -> tuple[MotionEnd, ForceGuard]:
        search = motion.search
        samples = self.feel(FEELING.zeroing if search and search.force > 0 else 0.0)
        self.tare.zero(samples.mean(0), load_of(self._scene))
        if search is None:
            guard = guard_for(self._scene, self.tare, 0.0, rows)
        else:
            guard = search_guard(self._scene, self.tare, search, rows, samples)
        began, width = self._state.now(), self._state.fingers().width
        end = self._backend.arm.follow(motion.trajectory, guard, self.call.stop)
        add_motion(self.call.series, self._state, end.trace, began, width)
        return end, guard

    def _back_out(self, rows: Array, guard: ForceGuard) -> None:
        """Braking takes the arm on into what it hit. It goes back along its checked rows until that force is gone."""
        for _ in range(EXECUTION.back_out_tries):  # the force also dips as the servos give up the old target
            arm = self._state.arm()
            if norm(force := arm.wrench[:3] - guard.baseline) < guard.limit or self.call.stop.is_set():
                return
            passed = rows[: max(1, int(np.argmin(np.linalg.norm(rows - arm.joints, axis=1))))]
            back = np.vstack([arm.joints, passed[::-1][: EXECUTION.back_out_rows]])
            search = ContactSearch(unit(force), -guard.limit / 2)
            self.tare.rest(arm.wrench, load_of(self._scene), cleared=False)
            self._follow(self._scene.motion(back, search=search, tool_speed=EXECUTION.back_out_speed), back)

    @property
    def can_stream(self) -> bool:
        return isinstance(self._backend.arm, StreamingArm)

    def stream(self, controller: Controller, allowed: AllowedCollisions, allowance: float = 0.0) -> MotionEnd:
        """Send the controller's poses one `STREAM_PERIOD` apart, each once it is checked. It raises as `follow` does.

        `allowance` is the newtons that the controller means to meet, which the guard adds to its limit.
        """
        checker, kinematics = self._checker_for_streaming(allowed), self._state.kinematics

        def steer(stream: Stream) -> None:
            joints, state = checker.start, self._state.arm()
            pose = kinematics.pose(joints)
            while (wanted := controller(pose, state.wrench)) is not None:
                pose, before, joints = wanted, joints, kinematics.solve(wanted, joints)
                if not np.abs(joints - before).max() < EXECUTION.stream_step:
                    raise CannotDo(Code.UNREACHABLE, f"The arm cannot go on smoothly from {self._where()}.")
                checker.require_clear(joints, "Any further, and")
                if (sent := stream.send(joints)) is None:
                    break
                state = sent

        return self._run_stream(steer, allowance)

    def track(self, reference: Reference, allowed: AllowedCollisions, allowance: float, clearance: float) -> MotionEnd:
        """Stream along joint positions that nobody has planned. It raises as `follow` does.

        A target is sent only if the whole path on which the arm would brake to it is clear, by `clearance` metres
        from what was seen. So whatever `reference` does or raises next, the arm comes to rest on checked ground.
        """
        checker, kinematics = _with_clearance(self._checker_for_streaming(allowed), clearance), self._state.kinematics

        def steer(stream: Stream) -> None:
            joints, ended = checker.start, False
            tracker = Tracker(joints, self._streaming_speed, kinematics.joint_limits)
            while not ended:
                ended = (wanted := reference()) is None
                target = tracker.target_for(joints := joints if wanted is None else wanted)
                rows = tracker.braking_path(target, EXECUTION.braking_step, kinematics.levers)
                checker.require_clear(rows, "Any further, and")
                if (state := stream.send(target)) is None:
                    break
                tracker.advance(target)
                leeway = EXECUTION.trailing + EXECUTION.trailing_time * np.abs(tracker.velocity).max()
                if np.abs(state.joints - tracker.joints).max() > leeway:
                    message = "The arm does not keep up with its set points. Check the speed slider."
                    raise CannotDo(Code.NOT_REACHED, message)

        return self._run_stream(steer, allowance)

    @property
    def _streaming_speed(self) -> float:
        return self._state.config.limits.joint_speed * self._state.config.limits.speed

    def _checker_for_streaming(self, allowed: AllowedCollisions) -> CollisionChecker:
        self._refresh_before_acting()
        self._observations.require_sight()
        return self._scene.checker_allowing(allowed, self._widths())

    def _run_stream(self, steer: Callable[[Stream], None], allowance: float) -> MotionEnd:
        """Open a guarded stream for `steer`, and bring the arm to rest however that ends."""
        arm = self._backend.arm
        assert isinstance(arm, StreamingArm)
        self._begin_acting()
        self.tare.zero(self._state.arm().wrench, load_of(self._scene))
        guard = guard_for(self._scene, self.tare, allowance)
        began, width = self._state.now(), self._state.fingers().width
        stream = arm.stream(guard, self.call.stop, self._streaming_speed)
        try:
            steer(stream)
        finally:
            end = stream.close()
            add_motion(self.call.series, self._state, end.trace, began, width)
        return self._conclude(end, cleared=False)

    def feel(self, seconds: float) -> Array:
        """Wrench samples as `RobotState.wrench` defines it, N x 6: the present one, and one a tick for this long."""
        samples = [self._state.arm().wrench]
        for _ in range(round(seconds / TICK)):
            self._backend.clock.sleep(TICK)
            samples.append(self._state.arm().wrench)
        return np.array(samples)

    # The fingers.

    def start_fingers(self, command: FingerCommand, allowed: AllowedCollisions = NO_CONTACT) -> None:
        """Set the fingers going, so that they can move while the arm does. Refuses if they would meet something."""
        self._refresh_before_acting()
        width = self._state.fingers().width
        if (collision := self._scene.finger_collision(command.width, allowed)) is not None:
            closing = "The fingertips reach further as they close, so"
            raise CollisionError(collision, closing if command.width < width else "As the fingers open")
        self._begin_acting()
        self.tare.zero(self._state.arm().wrench, load_of(self._scene))
        gripper = self._scene.gripper
        force = min(max(command.force, gripper.min_force), gripper.max_force)
        self._command_fingers(replace(command, force=force, speed=min(command.speed, gripper.max_speed)))
        self._fingers_from = max(width, self._fingers_from or 0.0)

    def await_fingers(self) -> GripperState:
        """Wait, under the guard, until the fingers are at rest."""
        deadline, monitor = self._state.now() + EXECUTION.finger_timeout, self._finger_monitor()
        while (fingers := self._watch_fingers(monitor)).moving:
            if self._state.now() > deadline:
                message = f"The fingers are still moving after {EXECUTION.finger_timeout:g} s."
                raise CannotDo(Code.GRIPPER_FAULT, message)
            self._backend.clock.sleep(TICK)
        return fingers

    def move_fingers(self, command: FingerCommand, allowed: AllowedCollisions = NO_CONTACT) -> GripperState:
        self.start_fingers(command, allowed)
        return self.await_fingers()

    def sleep(self, seconds: float) -> None:
        """Let time pass on the cell's clock."""
        self._observations.current = False
        until, monitor = self._state.now() + seconds, self._finger_monitor()
        while (left := until - self._state.now()) > TICK / 2:
            self.raise_if_stopped()
            if self._fingers_from is not None:
                self._watch_fingers(monitor)
            else:
                sample_at_rest(self.call.series, self._state, IDLE_SAMPLE)
            self._backend.clock.sleep(min(left, IDLE_POLL if self._fingers_from is None else TICK))

    def _watch_fingers(self, monitor: GuardMonitor | None) -> GripperState:
        fingers = self._state.fingers()
        if not fingers.moving:
            if self._fingers_from is not None:
                self._fingers_at_rest(fingers)
            return fingers
        self.raise_if_stopped()
        if monitor is not None and self._fingers_from is not None:
            monitor.watch(self._state.arm().wrench, False)
            sample_at_rest(self.call.series, self._state, TRACE_TICKS * TICK)
            if monitor.tripped:
                width = self._halt_fingers(EXECUTION.finger_relief).width
                message = f"{describe_overload(monitor.end)} stopped the fingers, which went back to "
                raise CannotDo(Code.CONTACT, f"{message}{width * 1000:.0f} mm. Look at what they touched.")
        return fingers

    def _finger_monitor(self) -> GuardMonitor | None:
        """To close on something is to look for contact, so the grip's own force is allowed for."""
        command, limit = self._state.finger_command, self._state.config.limits.force
        if command is None or self._fingers_from is None:
            return None
        gripping = command.width < self._fingers_from or self._scene.attached is not None
        return GuardMonitor(guard_for(self._scene, self.tare, min(command.force, limit) * gripping))

    def _halt_fingers(self, relief: float = 0.0) -> GripperState:
        """Where they are, or `relief` metres back. Fingers that tighten a grip go on, since a stop keeps it."""
        command, attached, fingers = self._state.finger_command, self._scene.attached, self._state.fingers()
        assert command is not None and self._fingers_from is not None
        tightening = attached is not None and command.width < fingers.width
        if fingers.moving and not tightening:
            back = math.copysign(min(relief, abs(fingers.width - self._fingers_from)), fingers.width - command.width)
            self._command_fingers(replace(command, width=fingers.width + back, clears=False))
        deadline = self._state.now() + HALTING
        while (fingers := self._state.fingers()).moving and self._state.now() < deadline:
            self._backend.clock.sleep(TICK)
        self._fingers_at_rest(fingers)
        return fingers

    def _command_fingers(self, command: FingerCommand) -> None:
        self._observations.current = False
        self._state.finger_command = command
        self._backend.gripper.command(command.width, command.force, command.speed)

    def _fingers_at_rest(self, fingers: GripperState) -> None:
        assert self._fingers_from is not None
        began_at, self._fingers_from = self._fingers_from, None
        holding.after_command(self._scene, fingers, began_at)
        self.tare.rest(self._state.arm().wrench, load_of(self._scene), cleared=False)

    def _widths(self) -> list[float]:
        command, width = self._state.finger_command, self._state.fingers().width
        return [width] if command is None or self._fingers_from is None else [width, command.width]

    # What all commands share.

    def _require_ready(self) -> None:
        if not self._state.known:
            raise CannotDo(Code.STATE_UNKNOWN, "An earlier call's outcome is unknown. Call observe, then go on.")
        self._backend.check_ready()

    def _require_arm_at(self, joints: Array) -> None:
        if np.abs(joints - self._state.joints()).max() > EXECUTION.start_tolerance:
            raise CannotDo(Code.STALE_EVIDENCE, "The arm was moved after this path was planned. Call again.")

    def _refresh_before_acting(self) -> None:
        if not self.call.moved and not self._observations.current:
            self._scene.refresh()

    def _begin_acting(self) -> None:
        self.raise_if_stopped()
        if not self.call.moved and self._approver is not None:
            self._await_approval(self._approver)
        self._update_payload()
        if self.home is None:
            self.home = self._state.joints()
        self.call.moved, self._observations.current = True, False
        self.call.commands += 1

    def _await_approval(self, approver: Approver) -> None:
        phase, start = self.call.phase, self._state.joints()
        self.enter("approval")
        approved = approver(self.call)
        self.raise_if_stopped()
        if not approved:
            raise CannotDo(Code.FORBIDDEN, "The operator did not approve this motion. Propose another.")
        self._require_ready()
        self._require_arm_at(start)
        require_unchanged(self._scene, self._observations, start[None] if self._proposed is None else self._proposed)
        self.raise_if_stopped()
        self.enter(phase)

    def _update_payload(self) -> None:
        if (mass := load_of(self._scene) or 0.0) != self._payload:
            self._backend.arm.carry(mass)
            self._payload = mass

    def _conclude(self, end: MotionEnd, cleared: bool) -> MotionEnd:
        self.tare.rest(self._state.arm().wrench, load_of(self._scene), cleared and end.ending == "finished")
        if end.ending == "overload":
            self.end()
            message = f"{describe_overload(end)} stopped the arm at {self._where()}."
            raise CannotDo(Code.CONTACT, f"{message} Look at what it touched, and move back from it.")
        if end.ending == "stopped":
            self.raise_if_stopped()
        return end

    def _where(self) -> str:
        return describe(self._state.tcp_pose()[:3, 3])


def _with_clearance(checker: CollisionChecker, clearance: float) -> CollisionChecker:
    """That many metres from what was seen, or as much of it as the start leaves."""
    for margin in (clearance, clearance / 2):
        if (padded := checker.padded(margin + EXECUTION.check_slack)).is_clear(checker.start):
            return padded.tolerating(EXECUTION.check_slack)
    return checker.tolerating(EXECUTION.check_slack)


def _sampled(joints: Array) -> Array:
    """The rows of a trajectory that are checked: both ends, and others evenly along it."""
    steps = arc_lengths(joints) // EXECUTION.check_step
    return joints[np.unique(np.concatenate([[0], np.flatnonzero(np.diff(steps)) + 1, [len(joints) - 1]]))]
