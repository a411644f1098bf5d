"""What a backend provides: an arm, a gripper, cameras and a clock.

A backend follows trajectories and reports what its sensors say, and nothing else. Any method may raise
`DeviceFault`. `state` and `capture` may be called from any thread, also during a motion.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from threading import Event
from typing import Any, Protocol, runtime_checkable

from bridge.config import CellConfig
from bridge.errors import DeviceFault
from bridge.geometry import Array
from bridge.motion.follower import Follower, ForceGuard, MotionEnd
from bridge.motion.streaming import STREAM_PERIOD, StreamFollower
from bridge.motion.trajectory import TICK, Trajectory

__all__ = [
    "STREAM_PERIOD",
    "TICK",
    "Arm",
    "ArmState",
    "Backend",
    "Cameras",
    "Clock",
    "DeviceFault",
    "Follower",
    "ForceGuard",
    "Frame",
    "Gripper",
    "GripperState",
    "Judged",
    "MotionEnd",
    "Stream",
    "StreamFollower",
    "StreamingArm",
    "Trajectory",
]


@dataclass(frozen=True)
class ArmState:
    joints: Array
    velocities: Array
    wrench: Array  # as `RobotState.wrench` defines it


@dataclass(frozen=True)
class GripperState:
    width: float
    moving: bool
    contact: bool  # stopped short of the commanded width, and pressing


@dataclass(frozen=True)
class Frame:
    """Colour with aligned depth, free of distortion, laid out as in `Image`."""

    rgb: Array
    depth: Array
    intrinsics: Array


class Arm(Protocol):
    def state(self) -> ArmState: ...

    def follow(self, trajectory: Trajectory, guard: ForceGuard, stop: Event) -> MotionEnd:
        """Servo to a `Follower`'s set points. However it ends, the arm is at rest when it does."""

    def carry(self, mass: float) -> None:
        """Tell the controller the mass held at the tool point. The wrench goes on including its weight."""


class Stream(Protocol):
    """Set points one after another, with no rest between them."""

    def send(self, joints: Array) -> ArmState | None:
        """Aim at these joints, in radians, and return one `STREAM_PERIOD` after the last call did.

        The wrench is that period's mean. None means that the guard or a stop has ended the stream.
        """

    def close(self) -> MotionEnd:
        """Come to rest on the last set point, unless the stream has ended. The arm is at rest when this returns."""


@runtime_checkable
class StreamingArm(Protocol):
    """The arm's optional second mode. Without it, the tools that would use it move in short steps."""

    def stream(self, guard: ForceGuard, stop: Event, speed: float) -> Stream:
        """Servo to a `StreamFollower`'s set points, with no joint faster than `speed` rad/s."""


class Gripper(Protocol):
    def state(self) -> GripperState: ...

    def command(self, width: float, force: float, speed: float) -> None:
        """Start the fingers and return. `state().moving` is true from now until they have stopped."""


class Cameras(Protocol):
    def capture(self, names: Sequence[str]) -> dict[str, Frame]:
        """Frames exposed after this call began."""


@runtime_checkable
class ColourCameras(Protocol):
    """Optional. Frames are recorded through it, which spares the work on depth."""

    def capture_colour(self, names: Sequence[str]) -> dict[str, Array]:
        """The colour images that `capture` would give."""


class Clock(Protocol):
    def now(self) -> float: ...

    def sleep(self, seconds: float) -> None: ...


@runtime_checkable
class Backend(Protocol):
    @property
    def config(self) -> CellConfig: ...

    @property
    def arm(self) -> Arm: ...

    @property
    def gripper(self) -> Gripper: ...

    @property
    def cameras(self) -> Cameras: ...

    @property
    def clock(self) -> Clock: ...

    def check_ready(self) -> None:
        """Raise `DeviceFault` if the cell cannot act now, as in a protective stop. Moves nothing."""

    def describe(self) -> dict[str, Any]:
        """JSON for the record: `name` (the entry point), and `options` that would build the backend again."""

    def close(self) -> None: ...


@runtime_checkable
class Judged(Protocol):
    """A backend that knows the truth. Its verdict goes into the record's last entry, and never to a client."""

    def verdict(self) -> dict[str, Any] | None:
        """JSON with at least `success` and `reason`, or None if there is no task to judge."""
