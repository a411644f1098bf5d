"""The bridge's end of a stream of set points."""

from collections.abc import Callable
from contextlib import ExitStack

import numpy as np

from bridge.geometry import Array
from bridge.motion.follower import MotionEnd
from bridge.ports import ArmState

from .messages import Status


class UrStream:
    """The controller's clock paces it. While no set point comes, the arm rests on the last, still under its guard."""

    def __init__(self, request: Callable[..., Status], supervision: ExitStack, finish: Callable[[], MotionEnd]) -> None:
        self._request, self._supervision, self._finish = request, supervision, finish
        self._end: MotionEnd | None = None
        self._failure: BaseException | None = None

    def send(self, joints: Array) -> ArmState | None:
        if self._end is not None:
            return None
        status = self._attempt(lambda: self._request("aim", np.array(joints, dtype=float)))
        return None if status.tripped else status.arm_state()

    def close(self) -> MotionEnd:
        if self._end is None:
            self._attempt(lambda: self._request("close_stream"))
            with self._supervision:
                self._end = self._finish()
        return self._end

    def _attempt(self, request: Callable[[], Status]) -> Status:
        """The first failure ends the supervision, and is the answer from then on."""
        if self._failure is not None:
            raise self._failure
        try:
            return request()
        except BaseException as failure:
            self._failure = failure
            with self._supervision:
                raise
