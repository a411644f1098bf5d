"""The script ports. URScript is not interpreted: ur_rtde's control script is recognised, and acted out."""

import logging
import re
from collections.abc import Iterator

import numpy as np

from bridge.geometry import Array
from bridge.motion.kinematics import Kinematics
from bridge.robots.ur import BASE

from .controller import PAYLOADS, Controller
from .network import Connection
from .wrist import pose_matrix, pose_vector

log = logging.getLogger(__name__)

NO_COMMAND, MOVE_J, ZERO_FT, SERVO_J, SERVO_STOP, SET_PAYLOAD = 0, 1, 8, 11, 16, 17
SET_TCP, STOP_J, SET_WATCHDOG, GET_TCP, FORWARD_NOW, FORWARD_AT, STOP_SCRIPT = 29, 34, 35, 40, 43, 44, 255
ACTED_OUT = (MOVE_J, ZERO_FT, SERVO_STOP, SET_PAYLOAD, SET_TCP, STOP_J, SET_WATCHDOG, GET_TCP, FORWARD_NOW, FORWARD_AT)
READY, DONE = 1, 2
MAX_SCRIPT = 1_000_000  # bytes


async def serve_scripts(controller: Controller, connection: Connection) -> None:
    """A program starts once its last line has arrived. One sent in local mode is dropped without a word."""
    script = bytearray()
    while len(script) < MAX_SCRIPT:
        script += (line := await connection.line()).encode() + b"\n"
        if line != "end":
            continue
        if script.startswith(b"def rtde_control():") and (found := re.search(rb"reg_offset_int =\D*(\d+)", script)):
            controller.play(ControlScript(controller, int(found[1])).run())
        else:
            log.warning("A script was ignored: only ur_rtde's own can run here")
        script.clear()


class ControlScript:
    """Each `yield` waits for the next control cycle."""

    def __init__(self, controller: Controller, register_offset: int) -> None:
        self._controller, self._drive, self._wrist = controller, controller.drive, controller.wrist
        self._offset = register_offset
        self._inputs = [f"input_double_register_{register_offset + index}" for index in range(12)]
        self._servo: tuple[Array, float] | None = None

    def run(self) -> Iterator[None]:
        executed = False
        while (command := self._integer(0)) != STOP_SCRIPT:
            if command in (NO_COMMAND, SERVO_J):
                executed = executed and command == SERVO_J
                self._signal(READY)
            if command == SERVO_J:
                values = self._values()
                self._servo = values[:6], min(max(values[9], 0.03), 0.2)
            elif command != NO_COMMAND and not executed:
                if problem := self._problem_with(command):
                    log.warning("The script halted: %s", problem)
                    return
                yield from self._execute(command, self._values())
                self._signal(DONE)
                executed = True
            if self._servo is not None:
                self._drive.servo(*self._servo)
            yield

    def _problem_with(self, command: int) -> str | None:
        if command not in ACTED_OUT:
            return f"ur_rtde's command {command} is not simulated"
        values = self._values()
        most = PAYLOADS[self._controller.model]
        if command == SET_PAYLOAD and not (0 <= values[0] <= most and np.isfinite(values[:4]).all()):
            return f"a payload of {values[0]:g} kg is out of range"
        if command in (SERVO_STOP, STOP_J, SET_WATCHDOG) and not values[0] > 0:
            return f"command {command} needs a positive argument"
        if command == MOVE_J and self._servo is not None:
            return "another thread is already controlling the robot"
        return None

    def _execute(self, command: int, values: Array) -> Iterator[None]:
        if command in (MOVE_J, SERVO_STOP, STOP_J):
            yield from self._move(command, values)
        elif command == ZERO_FT:
            self._wrist.zero()
        elif command == SET_PAYLOAD:
            self._wrist.set_payload(values[0], values[1:4] if values[1:4].any() else self._wrist.payload_centre)
        elif command == SET_TCP:
            self._wrist.set_tcp(values[:6])
        elif command == SET_WATCHDOG:
            self._controller.watch(f"input_int_register_{self._offset}", 1 / values[0])
        elif command == GET_TCP:
            self._answer(self._wrist.tcp)
        elif command == FORWARD_NOW:
            self._answer(self._wrist.pose())
        else:
            flange = BASE @ Kinematics(self._controller.geometry).flange(values[:6])
            self._answer(pose_vector(flange @ pose_matrix(values[6:])))

    def _move(self, command: int, values: Array) -> Iterator[None]:
        if command == MOVE_J:
            self._drive.move(values[:6], values[6], values[7])
        elif command == SERVO_STOP or self._servo is None:  # stopj does not end the servo thread
            self._servo = None
            self._drive.brake(values[0])
        blocking = command == SERVO_STOP or not self._integer(1)
        while blocking and self._servo is None and not self._drive.idle:
            yield

    def _integer(self, index: int) -> int:
        return self._controller.registers.get(f"input_int_register_{self._offset + index}", 0)

    def _values(self) -> Array:
        return np.array([self._controller.registers.get(name, 0.0) for name in self._inputs])

    def _signal(self, state: int) -> None:
        self._controller.registers[f"output_int_register_{self._offset}"] = state

    def _answer(self, values: Array) -> None:
        for index, value in enumerate(values, self._offset):
            self._controller.registers[f"output_double_register_{index}"] = value
