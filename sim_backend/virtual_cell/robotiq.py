"""Port 63352: the Robotiq URCap's socket, and the 2F-85's registers behind it."""

from bridge.robots.robotiq import MODEL_OPEN_ANGLE, ROBOTIQ_2F85, angle_at, width_at

from ..fingers import Fingers
from .network import Connection

MAX_WIDTH = ROBOTIQ_2F85.max_width
OPEN_COUNT, CLOSED_COUNT = 3, 230  # what the encoder reads at the two ends of the stroke
COUNT_ANGLE = (MODEL_OPEN_ANGLE - angle_at(0.0)) / (CLOSED_COUNT - OPEN_COUNT)
BUS_DELAY = 10  # ticks for a request to reach the gripper; until then its status describes the last one
RESET, ACTIVATING, ACTIVE = 0, 1, 3
MOVING, STOPPED_OPENING, STOPPED_CLOSING, ARRIVED = 0, 1, 2, 3
NOT_ACTIVATED, OVERCURRENT = 0x07, 0x0E


class Robotiq:
    def __init__(self, fingers: Fingers) -> None:
        self._fingers = fingers
        self._asked = {"ACT": 1, "GTO": 0, "ATR": 0, "ARD": 0, "POS": 0, "SPE": 255, "FOR": 0}
        self._taken = dict(self._asked)
        self._delay = 0
        self._strokes: list[float] = []
        self._target = MAX_WIDTH
        self._status, self.fault = ACTIVE, 0
        self.powered, self.silent = True, False

    @property
    def busy(self) -> bool:
        return self._delay > 0 or self._status == ACTIVATING or self._fingers.state().moving

    @property
    def closing(self) -> bool:
        """Whether the fingers are shutting, or have shut on something."""
        fingers = self._fingers.state()
        return self._status == ACTIVE and self._target == 0 and (fingers.moving or fingers.contact)

    async def serve(self, connection: Connection) -> None:
        while True:
            words = (await connection.line()).split()
            if not self.silent:
                connection.send(self._answer(words).encode())

    def fail(self, fault: int) -> None:
        """The motor stops. The gear locks itself, so whatever is held stays held."""
        self.fault, self._strokes = fault, []
        if (fingers := self._fingers.state()).moving:
            self._fingers.command(fingers.width, 60.0, 0.15)

    def power(self, on: bool) -> None:
        """The gripper is fed from the arm's tool connector, and wakes up in need of activation."""
        if self.powered and not on:
            self.fail(0)
            self._status, self._delay = RESET, 0
            self._asked["ACT"] = self._taken["ACT"] = 0
        self.powered = on

    def step(self) -> None:
        if self._delay > 0:
            self._delay -= 1
            if self._delay == 0:
                self._take_request()
        elif self._status == ACTIVATING and not self.fault and not self._fingers.state().moving:
            if self._strokes:
                self._go(self._strokes.pop(), 20.0, 0.15)
            else:
                self._status = ACTIVE

    def _take_request(self) -> None:
        before, self._taken = self._taken, dict(self._asked)
        asked = self._taken
        if not asked["ACT"]:
            self.fail(NOT_ACTIVATED if asked["GTO"] else 0)
            self._status = RESET
        elif not before["ACT"]:
            self._status, self._strokes, self.fault = ACTIVATING, [MAX_WIDTH, 0.0, MAX_WIDTH], 0
        elif asked["GTO"] and self._status == ACTIVE and not self.fault:
            angle = MODEL_OPEN_ANGLE - (asked["POS"] - OPEN_COUNT) * COUNT_ANGLE
            width = min(max(width_at(angle), 0.0), MAX_WIDTH)
            self._go(width, 20 + 215 * asked["FOR"] / 255, 0.02 + 0.13 * asked["SPE"] / 255)

    def _go(self, width: float, force: float, speed: float) -> None:
        self._target = width
        self._fingers.command(width, force, speed)

    def _answer(self, words: list[str]) -> str:
        match words:
            case ["GET", name]:
                value = self._registers().get(name) if self.powered else None
                return f"{name} {'?' if value is None else f'{value:02}' if name == 'FLT' else value}\n"
            case ["SET", *pairs] if self._are_valid(pairs):
                if self.powered:
                    self._asked.update(zip(pairs[::2], map(int, pairs[1::2]), strict=True))
                    self._delay = self._delay or BUS_DELAY
                return "ack"
        return "?\n"

    def _are_valid(self, pairs: list[str]) -> bool:
        values_fit = all(value.isdecimal() and int(value) <= 255 for value in pairs[1::2])
        return len(pairs) % 2 == 0 and set(pairs[::2]) <= set(self._asked) and values_fit

    def _registers(self) -> dict[str, int]:
        fingers = self._fingers.state()
        if fingers.moving or not self._taken["GTO"]:
            found = MOVING
        elif fingers.contact:
            found = STOPPED_CLOSING if fingers.width > self._target else STOPPED_OPENING
        elif self._taken["POS"] > CLOSED_COUNT:  # the pads have met each other short of the request
            found = STOPPED_CLOSING
        elif self._taken["POS"] < OPEN_COUNT:
            found = STOPPED_OPENING
        else:
            found = ARRIVED
        count = OPEN_COUNT + round((MODEL_OPEN_ANGLE - angle_at(fingers.width)) / COUNT_ANGLE)
        measured = {"STA": self._status, "OBJ": found, "FLT": self.fault, "POS": count}
        return {**self._taken, "PRE": self._taken["POS"], **measured}
