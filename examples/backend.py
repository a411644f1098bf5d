"""A whole backend with no physics: an ideal arm, and one camera above an empty table.

Planning, collision checks, the gate and the record all come from above the ports.

    armbridge mcp --backend examples/backend.py:PaperCell
"""

from collections.abc import Sequence
from threading import Event
from typing import Any

import numpy as np

from bridge.config import CameraCalibration, CellConfig
from bridge.ports import TICK, ArmState, Follower, ForceGuard, Frame, GripperState, MotionEnd, Trajectory

CAMERA_HEIGHT = 1.2


class Clock:
    def __init__(self) -> None:
        self.time = 0.0

    def now(self) -> float:
        return self.time

    def sleep(self, seconds: float) -> None:
        self.time += seconds


class Arm:
    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.joints = np.array([-0.3, -1.69, 1.46, -1.34, -1.57, -0.3])

    def state(self) -> ArmState:
        return ArmState(self.joints, velocities=np.zeros(6), wrench=np.zeros(6))

    def follow(self, trajectory: Trajectory, guard: ForceGuard, stop: Event) -> MotionEnd:
        follower = Follower(trajectory, guard)  # it brakes on stop and on force
        while not follower.done:
            measured = self.state()
            self.joints = follower.step(measured.wrench, stop.is_set(), joints=measured.joints)  # a driver sends these
            self.clock.sleep(TICK)
        return follower.end

    def carry(self, mass: float) -> None:
        """A driver would set the controller's payload."""


class Gripper:
    def __init__(self) -> None:
        self.width = 0.085

    def state(self) -> GripperState:
        return GripperState(self.width, moving=False, contact=False)

    def command(self, width: float, force: float, speed: float) -> None:
        self.width = width


class Cameras:
    def capture(self, names: Sequence[str]) -> dict[str, Frame]:
        intrinsics = np.array([[300.0, 0, 159.5], [0, 300, 119.5], [0, 0, 1]])
        rgb, depth = np.full((240, 320, 3), 180, np.uint8), np.full((240, 320), CAMERA_HEIGHT, np.float32)
        return dict.fromkeys(names, Frame(rgb, depth, intrinsics))


class PaperCell:
    def __init__(self) -> None:
        overhead = np.array([[0, -1, 0, 0.5], [-1, 0, 0, 0], [0, 0, -1, CAMERA_HEIGHT], [0, 0, 0, 1]])  # looks down
        self.config = CellConfig(cameras={"top": CameraCalibration(mount="base", pose=overhead)})
        self.clock = Clock()
        self.arm, self.gripper, self.cameras = Arm(self.clock), Gripper(), Cameras()

    def check_ready(self) -> None:
        """A driver would raise DeviceFault here during a protective stop."""

    def describe(self) -> dict[str, Any]:
        return {"name": "paper", "options": {}}

    def close(self) -> None:
        """A driver would disconnect."""
