"""The causes that a result can name."""

from enum import StrEnum, auto


class Code(StrEnum):
    """Each equals its name in lower case, which is what `Result.code` holds. A plug-in may use others."""

    OK = auto()

    # The gate.
    BAD_REQUEST = auto()
    FORBIDDEN = auto()
    BUSY = auto()
    BUDGET_EXHAUSTED = auto()
    UNKNOWN_EVIDENCE = auto()
    STALE_EVIDENCE = auto()
    STATE_UNKNOWN = auto()
    RECORD_FAILED = auto()
    INTERNAL_ERROR = auto()
    TIMEOUT = auto()

    # Perception and planning.
    NO_DEPTH = auto()
    NO_MODEL = auto()
    NO_OBJECT = auto()
    TOO_WIDE = auto()
    NO_GRASP = auto()
    UNREACHABLE = auto()
    OUT_OF_BOUNDS = auto()
    COLLISION = auto()
    NOT_HOLDING = auto()
    ALREADY_HOLDING = auto()
    UNSUPPORTED = auto()

    # Actions.
    STOPPED = auto()
    CONTACT = auto()
    NO_CONTACT = auto()
    NOT_REACHED = auto()
    BLOCKED = auto()
    JAMMED = auto()
    MISSED = auto()
    WRONG_OBJECT = auto()
    STUCK = auto()
    DROPPED = auto()
    SLIPPED = auto()
    DISPLACED = auto()
    SPILLED = auto()
    UNCONFIRMED = auto()
    POLICY_ERROR = auto()
    POLICY_LATE = auto()
    POLICY_LIMIT = auto()

    # Devices.
    ARM_OFF = auto()
    BAD_TRAJECTORY = auto()
    BRIDGE_STALLED = auto()
    CAMERA_FAULT = auto()
    CAMERA_FROZEN = auto()
    CAMERA_UNPLUGGED = auto()
    CONTROLLER_REFUSED = auto()
    CONTROLLER_RESTARTED = auto()
    DRIVER_FAILED = auto()
    EMERGENCY_STOP = auto()
    GRIPPER_FAULT = auto()
    GRIPPER_INACTIVE = auto()
    GRIPPER_SILENT = auto()
    KINEMATICS_MISMATCH = auto()
    LINK_LOST = auto()
    LOCAL_MODE = auto()
    PATH_DEVIATION = auto()
    PROGRAM_RUNNING = auto()
    PROGRAM_STOPPED = auto()
    PROTECTIVE_STOP = auto()
    REGISTERS_IN_USE = auto()
    SAFEGUARD_STOP = auto()
    SAFETY_FAULT = auto()
    SIMULATION_UNSTABLE = auto()
    SPEED_SLIDER = auto()
    WRONG_ROBOT = auto()
