"""The gripper port: a Robotiq 2F-85 through its URCap's socket on the controller."""

import time
from collections.abc import Callable

from bridge.errors import DeviceFault
from bridge.ports import GripperState
from bridge.robots.robotiq import ROBOTIQ_2F85, angle_at, width_at

from .cell_file import CellFile
from .flange import NoGripper
from .line_socket import LineSocket, read_line, reason
from .ur.faults import UNLOCK

MAX_WIDTH = ROBOTIQ_2F85.max_width
PORT = 63352
TIMEOUT = 1.5  # seconds
SPEEDS, FORCES = (0.02, 0.15), (20.0, 235.0)  # what 0 and 255 ask for
OPEN_ANGLE, CLOSED_ANGLE = angle_at(MAX_WIDTH), angle_at(0.0)  # the encoder counts the angle of the fingers' links
REGISTERS = ("PRE", "GTO", "STA", "FLT", "OBJ", "POS")  # PRE first: once it echoes a request, the rest are about it
ACTIVE = 3  # STA
MOVING, STOPPED_OPENING, STOPPED_CLOSING = 0, 1, 2  # OBJ; 3 is arrival
END_OF_STROKE = 3  # counts, about 1.3 mm. There OBJ can report the pads meeting each other, or the stops.
UNSEEN = 0.06  # seconds for which the status may still describe the request before
RESETTING, ACTIVATION = 0.5, 15.0  # seconds
FAULTS = {
    0x05: "its activation has not finished",
    0x07: "it is not activated",
    0x08: "it is too hot, and must cool",
    0x09: "it has heard nothing from the controller for a second",
    0x0A: "its voltage is too low",
    0x0B: "it is releasing automatically",
    0x0C: "it has an internal fault",
    0x0D: "its activation failed",
    0x0E: "its current was too high",
    0x0F: "it has released automatically",
}
ACTIVATE = f"An operator takes what it holds, then runs: {UNLOCK} --gripper"
CHECK_CABLE = "Check its cable, and that the Robotiq URCap shows it on the pendant."
OPEN_PORT = (
    f'PolyScope 5.17 and later block that port: under Settings > Security > General, leave {PORT} out of "Disable '
    'inbound access to additional interfaces". Check too that the Robotiq URCap is installed.'
)


class Robotiq:
    """Connecting sends nothing but questions. Activation opens and closes the fingers, so an operator asks for it."""

    def __init__(self, file: CellFile, check_arm: Callable[[], None] = lambda: None) -> None:
        """`check_arm` raises if the arm is why the gripper fails."""
        self._address, self._check_arm = file.gripper.address or file.robot.address, check_arm
        self._timeout = max(TIMEOUT, file.robot.timeout)
        self._socket = LineSocket(self._address, PORT, self._timeout)
        self._open, self._closed = file.gripper.open_count, file.gripper.closed_count
        self._count_angle = (OPEN_ANGLE - CLOSED_ANGLE) / (self._closed - self._open)
        self._unconfirmed: tuple[int, float] | None = None  # a position asked for, and when

    def state(self) -> GripperState:
        request = self._unconfirmed
        now = time.monotonic()
        registers = self._read()
        if code := registers["FLT"] & 0x0F:
            what = FAULTS.get(code, "see its manual")
            raise self._fault("gripper_fault", f"The gripper reports fault 0x{code:02X}: {what}. {ACTIVATE}")
        if registers["STA"] != ACTIVE:
            raise self._fault("gripper_inactive", f"The gripper is not activated. {ACTIVATE}")
        waiting = request is not None and (registers["PRE"] != request[0] or now - request[1] < UNSEEN)
        if request is not None and waiting and now - request[1] > self._timeout:
            raise self._fault("gripper_fault", "The gripper did not take its command. Is another program driving it?")
        if not waiting and self._unconfirmed is request:
            self._unconfirmed = None
        driven = registers["GTO"] == 1  # otherwise OBJ means nothing
        moving = waiting or (driven and registers["OBJ"] == MOVING)
        angle = OPEN_ANGLE - (registers["POS"] - self._open) * self._count_angle
        width = min(max(width_at(angle), 0.0), MAX_WIDTH)
        blocked = {
            STOPPED_OPENING: registers["POS"] > self._open + END_OF_STROKE,
            STOPPED_CLOSING: registers["POS"] < self._closed - END_OF_STROKE,
        }
        return GripperState(width, moving, contact=driven and not moving and blocked.get(registers["OBJ"], False))

    def command(self, width: float, force: float, speed: float) -> None:
        angle = angle_at(min(max(width, 0.0), MAX_WIDTH))
        position = 255 if width <= 0 else self._open + round((OPEN_ANGLE - angle) / self._count_angle)
        # A force of 0 would also switch off the gripper's own re-grasping.
        self._set(POS=position, SPE=_byte(speed, *SPEEDS), FOR=max(1, _byte(force, *FORCES)), GTO=1)
        self._unconfirmed = position, time.monotonic()

    def activate(self) -> None:
        """Reset the gripper, which clears a fault, and let it find its stroke. It drops what it holds."""
        self._insist({"ACT": 0, "GTO": 0, "ATR": 0}, 0)
        time.sleep(RESETTING)
        self._insist({"ACT": 1}, ACTIVE)

    def close(self) -> None:
        self._socket.close()

    def _insist(self, request: dict[str, int], status: int) -> None:
        """A gripper that has only just been powered may not answer yet."""
        deadline = time.monotonic() + ACTIVATION
        while True:
            try:
                self._set(**request)
                if self._read()["STA"] == status:
                    return
                problem = DeviceFault("gripper_fault", "The gripper did not activate. Clear the way of its fingers.")
            except DeviceFault as silence:
                problem = silence
            if time.monotonic() > deadline:
                raise problem
            time.sleep(0.1)

    def _read(self) -> dict[str, int]:
        try:
            with self._socket.exchange("\n".join(f"GET {name}" for name in REGISTERS)) as answer:
                values = dict(read_line(answer).split() for _ in REGISTERS)
                return {name: int(values[name]) for name in REGISTERS}
        except OSError as error:
            raise self._silence(reason(error)) from error
        except (ValueError, KeyError) as error:  # it answers "?" when the gripper has no power
            raise self._silence("the URCap cannot read it") from error

    def _set(self, **values: int) -> None:
        try:
            with self._socket.exchange(" ".join(["SET", *(f"{k} {v}" for k, v in values.items())])) as answer:
                if answer.read1().strip() != b"ack":
                    raise OSError("its command was not acknowledged")
        except OSError as error:
            raise self._silence(reason(error)) from error

    def _silence(self, how: str) -> DeviceFault:
        advice = CHECK_CABLE if self._socket.accepted else OPEN_PORT
        message = f"The gripper does not answer at {self._address}:{PORT} ({how}). {advice} Then observe."
        return self._fault("gripper_silent", message, state_known=False)

    def _fault(self, code: str, message: str, state_known: bool = True) -> DeviceFault:
        self._unconfirmed = None
        self._check_arm()
        return DeviceFault(code, message, state_known)


def open_gripper(file: CellFile, check_arm: Callable[[], None] = lambda: None) -> Robotiq | NoGripper:
    return NoGripper() if file.gripper.model == "none" else Robotiq(file, check_arm)


def _byte(value: float, low: float, high: float) -> int:
    return round(255 * min(max((value - low) / (high - low), 0.0), 1.0))
