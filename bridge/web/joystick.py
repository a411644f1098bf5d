"""The page as a device for the stream."""

import math
import time

from bridge.policy import StreamLimits, Twist, teleop_tool
from bridge.web.bodies import Steer

TOOL = "operator_drive"
SPEED, TURN = 0.06, 0.3  # m/s and rad/s, at full deflection
HOLD = 0.3  # seconds for which one message keeps the arm moving
LIMITS = StreamLimits(seconds=600, reach=3.0, tool_speed=SPEED, touch=5)


class Joystick:
    """A dead man's switch: the page must say again and again that a control is held."""

    def __init__(self) -> None:
        self.tool = teleop_tool(TOOL, self.read, limits=LIMITS)
        self.begin()

    def begin(self) -> None:
        self._newest, self._heard, self._done = Steer(sequence=0), -math.inf, False
        self._width: float | None = None

    def steer(self, steer: Steer) -> None:
        if steer.sequence > self._newest.sequence:  # a message that was overtaken must not start the arm again
            self._newest, self._heard, self._done = steer, time.monotonic(), self._done or steer.done
            self._width = self._width if steer.width is None else steer.width

    def read(self) -> Twist | None:
        if self._done:
            return None
        if time.monotonic() - self._heard > HOLD:
            return Twist(width=self._width)
        (x, y, z), (a, b, c) = self._newest.linear, self._newest.angular
        speed, turn = SPEED / max(1.0, math.hypot(x, y, z)), TURN / max(1.0, math.hypot(a, b, c))
        return Twist((x * speed, y * speed, z * speed), (a * turn, b * turn, c * turn), self._width)
