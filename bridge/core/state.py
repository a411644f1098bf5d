"""The robot's present state, read from its ports. Nothing here moves it."""

from dataclasses import dataclass

import numpy as np

from bridge.config import CellConfig
from bridge.contract import RobotState
from bridge.geometry import Array, triple
from bridge.motion.kinematics import Kinematics
from bridge.perception.segmentation import Part
from bridge.ports import ArmState, Backend, GripperState


@dataclass(frozen=True)
class FingerCommand:
    """A width in metres, at a force in newtons and a speed in m/s."""

    width: float
    force: float
    speed: float
    onto: Part | None = None  # the object that the fingers are meant to close on, if it is known
    clears: bool = False  # the width was chosen to pass round the object untouched
    pinch: bool = False  # they close on a knob or a handle, which they may let go of at any time


class StateMonitor:
    """Safe from any thread. Poses are in base_link."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._began = backend.clock.now()
        self.known = True  # false from a time-out or a lost link until the next observation
        self.finger_command: FingerCommand | None = None  # the last of this run
        self.configure(backend.config)

    def configure(self, config: CellConfig) -> None:
        self.config, self.kinematics = config, Kinematics.of(config)

    def now(self) -> float:
        """Seconds on the cell's clock since the run began."""
        return round(self._backend.clock.now() - self._began, 6)

    def arm(self) -> ArmState:
        return self._backend.arm.state()

    def joints(self) -> Array:
        """In radians."""
        return np.array(self.arm().joints, dtype=float)

    def tcp_pose(self) -> Array:
        return self.kinematics.pose(self.joints())

    def fingers(self) -> GripperState:
        return self._backend.gripper.state()

    def is_gripping(self, fingers: GripperState) -> bool:
        """The pads press on something between them, and not on something in the way of their opening."""
        return fingers.contact and (self.finger_command is None or self.finger_command.width < fingers.width)

    def robot_state(self) -> RobotState:
        arm, fingers = self.arm(), self.fingers()
        tcp = self.kinematics.pose(arm.joints)
        return RobotState(
            joints=tuple(arm.joints),
            position=triple(tcp[:3, 3]),
            approach=triple(tcp[:3, 2]),
            jaw=triple(tcp[:3, 0]),
            gripper_width=fingers.width,
            wrench=tuple(arm.wrench),
            gripping=self.is_gripping(fingers),
        )
