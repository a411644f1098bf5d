"""A person drives the stream: with a leader arm, a space mouse or the operator's page."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from bridge.codes import Code
from bridge.contract import Observation
from bridge.errors import CannotDo
from bridge.gate.context import Tool, ToolContext
from bridge.geometry import Array
from bridge.policy.limits import StreamLimits, read_chunk
from bridge.policy.rollout import Rollout, commanded_width
from bridge.policy.tool import rollout_tool

RATE, CHUNK = 50, 6  # the device is read once for each half of a chunk


@dataclass(frozen=True)
class Twist:
    """The TCP's velocity in base_link's axes, in m/s and rad/s, and a width for the fingers in metres, if any."""

    linear: tuple[float, float, float] = (0.0, 0.0, 0.0)
    angular: tuple[float, float, float] = (0.0, 0.0, 0.0)
    width: float | None = None


# Its present reading: a twist, or a leader arm's joint angles and width. None ends the call.
Device = Callable[[], Twist | ArrayLike | None]


def teleop_tool(name: str, device: Device, *, limits: StreamLimits | None = None) -> Tool:
    """A T0 tool that hands the arm to a person's device, under the checks that a policy has."""

    def start(context: ToolContext, arguments: dict[str, Any], bounds: StreamLimits) -> Rollout:
        return Rollout(context, _Steering(context, device, bounds), "", RATE, (), bounds)

    description = "Hand the arm to a person, who drives it until they end or the time is up."
    return rollout_tool(name, description, "T0", limits or StreamLimits(seconds=300, reach=2.0), start)


class _Steering:
    """Each chunk goes on from the middle of the last, not from the measured joints, which trail it on a real arm."""

    def __init__(self, context: ToolContext, device: Device, limits: StreamLimits) -> None:
        self._kinematics, self._device, self._limits = context.state.kinematics, device, limits
        self._action = np.append(context.state.joints(), commanded_width(context))
        self._due: float | None = None

    def __call__(self, seen: Observation, instruction: str) -> Array | None:
        first = self._due is None
        time.sleep(max(0.0, (self._due or 0.0) - time.monotonic()))  # a lockstep simulation would outrun the person
        self._due = time.monotonic() + CHUNK // 2 / RATE
        if (reading := self._device()) is None:
            return None
        chunk = self._along(reading) if isinstance(reading, Twist) else self._towards(reading, first)
        self._action = chunk[CHUNK // 2 - 1]
        return chunk

    def _along(self, twist: Twist) -> Array:
        joints, seconds = self._action[:-1], np.arange(1, CHUNK + 1)[:, None] / RATE
        poses = np.repeat(self._kinematics.pose(joints)[None], CHUNK, axis=0)
        poses[:, :3, 3] += seconds * twist.linear
        poses[:, :3, :3] = Rotation.from_rotvec(seconds * twist.angular).as_matrix() @ poses[:, :3, :3]
        if not np.isfinite(rows := self._kinematics.follow(poses, joints)[1:]).all():
            raise CannotDo(Code.UNREACHABLE, "The arm cannot reach any further that way.")
        return np.column_stack([rows, np.full(CHUNK, self._action[-1] if twist.width is None else twist.width)])

    def _towards(self, reading: ArrayLike, first: bool) -> Array:
        leader = read_chunk(reading, len(self._action) - 1)[-1]
        if first and (apart := np.abs(leader - self._action)[:-1].max()) > self._limits.jump:
            message = (
                f"The leader is {apart:.2f} rad from the arm. Bring it within {self._limits.jump:g}, and call again."
            )
            raise CannotDo(Code.POLICY_LIMIT, message)
        chunk = np.linspace(self._action, leader, CHUNK + 1)[1:]
        chunk[:, -1] = leader[-1]
        return chunk
