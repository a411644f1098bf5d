"""The robot's state, sampled between the page's polls so that a short peak of force is not missed."""

import logging
import threading
import time
from collections import deque
from typing import Any

from bridge.gate.gate import Gate

log = logging.getLogger(__name__)

PERIOD = 0.025  # seconds
KEPT = 20.0  # seconds of samples
IDLE_AFTER = 2.0  # seconds without a reader, after which the robot is left alone
OLDEST = 1.0  # seconds for which a state counts as the present one


class Telemetry:
    """It has a thread of its own, so that a robot that is slow to answer never holds up a request."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._forces: deque[list[float]] = deque(maxlen=round(KEPT / PERIOD))
        self._robot: tuple[float, dict[str, Any] | None] = (0.0, None)
        self._asked = -IDLE_AFTER
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._sample, name="armbridge-telemetry", daemon=True)
        self._thread.start()

    def since(self, moment: float) -> dict[str, Any]:
        """The newest state if it is fresh, and the later rows of time (`time.monotonic`) and force (N, base_link)."""
        self._asked = time.monotonic()
        taken, robot = self._robot
        forces = [row for row in self._forces.copy() if row[0] > moment]
        return {"robot": robot if self._asked - taken < OLDEST else None, "forces": forces}

    def close(self) -> None:
        self._closed.set()
        self._thread.join(OLDEST)

    def _sample(self) -> None:
        while not self._closed.wait(PERIOD) and self._gate.stop_reason is None:
            if time.monotonic() - self._asked > IDLE_AFTER:
                continue
            try:
                robot = self._gate.robot_state()
            except Exception as error:  # the page shows that the state is missing, and a call will name the fault
                log.debug("no robot state", exc_info=error)
                continue
            now = time.monotonic()
            self._robot = (now, robot.model_dump(mode="json"))
            self._forces.append([round(value, 3) for value in (now, *robot.wrench[:3])])
