"""What passes between the bridge and its servo process. Vectors are in base_link's axes."""

from dataclasses import dataclass

from bridge.errors import DeviceFault
from bridge.geometry import Array
from bridge.motion.follower import MotionEnd
from bridge.ports import ArmState

from .faults import fault
from .wrench import Tare

RUNNING = 7  # robot_mode
STOPPED, PLAYING = 1, 2  # runtime_state
# Masks on safety_status_bits, the gravest first.
SAFETY_STOPS = {
    "emergency_stop": 1 << 5 | 1 << 6 | 1 << 7,
    "safety_fault": 1 << 3 | 1 << 8 | 1 << 9,
    "protective_stop": 1 << 2,
    "safeguard_stop": 1 << 4 | 1 << 10,
}
AT_REST = 0.01  # rad/s


@dataclass(frozen=True)
class Settings:
    address: str
    timeout: float  # seconds of silence that either side takes for a lost link
    to_base_link: Array  # the rotation from the controller's `base`
    joint_speeds: Array  # rad/s, the most for each
    max_payload: float  # kilograms, the tool included
    tool_point: Array  # in the flange frame, as is the centre of gravity
    tool_yaw: float
    tool_mass: float
    tool_centre: Array


@dataclass(frozen=True)
class Sample:
    """One package from the controller."""

    uptime: float
    joints: Array
    velocities: Array
    commanded: Array  # where the controller's own filter has got to
    tool_position: Array
    tool_rotation: Array
    reading: Array  # the force sensor's, 2 x 3: force and torque
    robot_mode: int
    safety_bits: int
    runtime_state: int
    speed_slider: float
    speed_scaling: float  # the slider and the safety system's own limit together

    @property
    def at_rest(self) -> bool:
        return bool(abs(self.velocities).max() < AT_REST)

    def stop_in_force(self) -> DeviceFault | None:
        for code, mask in SAFETY_STOPS.items():
            if self.safety_bits & mask:
                return fault(code)
        return None if self.robot_mode == RUNNING else fault("arm_off")


@dataclass(frozen=True)
class Status:
    """The answer to every request."""

    sample: Sample
    wrench: Array
    tare: Tare
    in_control: bool
    tripped: bool  # the guard or a stop has ended the last motion
    end: MotionEnd | None  # of the last motion; None while it lasts. Its trace comes only when asked for.

    def arm_state(self) -> ArmState:
        return ArmState(self.sample.joints, self.sample.velocities, self.wrench)


@dataclass(frozen=True)
class LastWords:
    """Sent in place of a status. The process then ends."""

    code: str
    message: str
    state_known: bool
