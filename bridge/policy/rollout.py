"""One call of a streamed policy: it is asked for the next chunk while the arm plays the last."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait

from numpy.typing import ArrayLike

from bridge.agent.background import in_background
from bridge.agent.redaction import one_line
from bridge.codes import Code
from bridge.contract import Observation
from bridge.core.motions import FINGERTIP_CONTACT, NO_CONTACT, Motion
from bridge.core.state import FingerCommand
from bridge.errors import CannotDo, DeviceFault
from bridge.gate.context import ToolContext
from bridge.geometry import Array
from bridge.policy.limits import StreamLimits, read_chunk, require_tame
from bridge.policy.playback import Playback
from bridge.ports import STREAM_PERIOD, Trajectory

POLL = 0.01  # seconds
CLOCK_PROBE = 0.03  # seconds on the wall, in which a clock that runs by itself will have moved

# From an observation and the instruction to rows of joint angles and a width, one for each period to come.
# None says that no more will follow. If it has a method `reset`, that is called before each call's first chunk.
ChunkPolicy = Callable[[Observation, str], ArrayLike | None]


def commanded_width(context: ToolContext) -> float:
    command = context.state.finger_command
    return context.state.fingers().width if command is None else command.width


class Rollout:
    def __init__(
        self,
        context: ToolContext,
        policy: ChunkPolicy,
        instruction: str,
        rate: float,
        cameras: Sequence[str] | None,
        limits: StreamLimits,
    ) -> None:
        self._context, self._policy, self._instruction, self._rate = context, policy, instruction, rate
        self._cameras, self._limits, cell = cameras, limits, context.config.limits
        joint_speed = cell.speed * min(cell.joint_speed, context.state.kinematics.joint_speeds.min())
        speeds = joint_speed, min(limits.tool_speed, cell.speed * cell.tool_speed)
        joints, self._origin = context.state.joints(), context.state.tcp_pose()[:3, 3]
        self._playback = Playback(context.state.kinematics, joints, commanded_width(context), rate, *speeds)
        self._allowed = NO_CONTACT if limits.touch is None else FINGERTIP_CONTACT
        self._pending: tuple[Future[ArrayLike | None], float] | None = None  # with the step at which it was asked
        self._began: float | None = None  # once it is approved
        self._lockstep, self._waited = True, 0.0
        self.chunks = self.late = 0  # answers, and how many of them the arm had to wait for
        self.finished = self.timed_out = False

    @property
    def steps(self) -> int:
        return round(self._playback.step)

    @property
    def pace(self) -> float:
        """The share of its rate at which the policy was played."""
        seconds = 0.0 if self._began is None else self._context.now() - self._began
        return self._playback.step / self._rate / seconds if seconds else 1.0

    def run(self) -> None:
        """The arm is at rest however this ends."""
        context, limits, playback = self._context, self._limits, self._playback
        if not context.executor.can_stream:
            raise CannotDo(Code.UNSUPPORTED, "This cell's arm takes no stream of set points, which this tool needs.")
        began = context.now()
        time.sleep(CLOCK_PROBE)
        lockstep = context.now() == began
        self._exchange()
        if self.finished:
            return
        self._lockstep = lockstep
        context.executor.show(Motion(Trajectory(playback.path)))
        while True:
            context.executor.track(self._reference, self._allowed, limits.touch or 0.0, limits.clearance)
            if self.timed_out or (width := playback.width_due) is None:
                return
            context.scene.refresh()
            command = FingerCommand(width, limits.grip, context.scene.gripper.max_speed)
            context.executor.move_fingers(command, self._allowed)
            playback.fingers_moved(width)

    def _reference(self) -> Array | None:
        playback, now = self._playback, self._context.now()
        self._began = now if self._began is None else self._began
        self.timed_out = now - self._began >= self._limits.seconds
        if self.timed_out or playback.width_due is not None:
            return None
        self._exchange()
        if not playback.at_rest:
            self._waited = 0.0
            return playback.advance()
        if self.finished:
            return None
        self.late += self._waited == 0
        self._waited += STREAM_PERIOD
        if self._waited > self._limits.late:
            message = f"The policy's next chunk was over {self._limits.late:g} s late."
            raise CannotDo(Code.POLICY_LATE, f"{message} Give it longer chunks, or a faster machine.")
        return playback.joints

    def _exchange(self) -> None:
        """Ask for a chunk when one is wanted, and load it once it has come. In lockstep no time passes meanwhile."""
        playback = self._playback
        if self._pending is None and playback.wants_more and not self.finished:
            self._pending = in_background(self._ask, "armbridge-policy"), playback.step
        if self._pending is None or not (self._lockstep or self._pending[0].done()):
            return
        (answer, asked_at), self._pending = self._pending, None
        if (reply := self._await(answer)) is None:
            self.finished = True
            return
        scene, chunk = self._context.scene, read_chunk(reply, len(playback.joints))
        require_tame(scene, self._limits, playback.unplayed(chunk, asked_at), playback.joints, self._origin)
        chunk[:, -1] = chunk[:, -1].clip(0, scene.gripper.max_width)
        playback.load(chunk, asked_at)
        self.chunks += 1

    def _ask(self) -> ArrayLike | None:
        if not self.chunks and (reset := getattr(self._policy, "reset", None)) is not None:
            reset()
        return self._policy(self._context.observations.sense(self._cameras), self._instruction)

    def _await(self, answer: Future[ArrayLike | None]) -> ArrayLike | None:
        deadline = time.monotonic() + self._limits.reply_seconds
        while not wait([answer], POLL).done:
            self._context.raise_if_stopped()
            if time.monotonic() > deadline:
                raise CannotDo(Code.POLICY_LATE, f"The policy gave no answer in {self._limits.reply_seconds:g} s.")
        if (error := answer.exception()) is None or isinstance(error, CannotDo | DeviceFault):
            return answer.result()
        raise CannotDo(Code.POLICY_ERROR, f"The policy raised {type(error).__name__}: {one_line(error)}.")
