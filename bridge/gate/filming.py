"""Recording colour frames while a call acts, from a thread of its own."""

import logging
import threading
import time
from collections.abc import Callable, Sequence

from bridge.core.call import Call
from bridge.core.state import StateMonitor
from bridge.errors import ArmbridgeError
from bridge.geometry import Array
from bridge.ports import Cameras, ColourCameras
from bridge.record.blobs import BlobStore
from bridge.record.frames import StoredFrames, store_frame

log = logging.getLogger(__name__)

MAX_RATE = 60
LEAST_PAUSE = 0.005  # seconds, in which a tool that waits for the cameras gets them


def check_frame_rate(rate: object) -> None:
    if not (isinstance(rate, int | float) and (rate == 0 or 1 <= rate <= MAX_RATE)):
        raise ArmbridgeError(f"record_frames is {rate!r:.40}; it must be 1 to {MAX_RATE} frames a second, or 0")


def colour_images(cameras: Cameras, names: Sequence[str]) -> dict[str, Array]:
    if isinstance(cameras, ColourCameras):
        return cameras.capture_colour(names)
    return {name: frame.rgb for name, frame in cameras.capture(names).items()}


class FrameRecorder:
    """A frame that cannot be taken or stored is left out: filming never ends a call."""

    def __init__(
        self, cameras: Cameras, state: StateMonitor, blobs: BlobStore, running: Callable[[], Call | None], rate: float
    ) -> None:
        self._cameras, self._state, self._blobs, self._running = cameras, state, blobs, running
        self._period, self._closed = 1 / rate, threading.Event()
        self._thread = threading.Thread(target=self._film, name="armbridge-frames", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _film(self) -> None:
        due, warned_of = 0.0, ""
        while not self._closed.wait(max(due - time.monotonic(), LEAST_PAUSE)):
            call = self._running()
            if call is None or not call.acts or call.phase in ("check", "approval"):
                continue
            due = time.monotonic() + self._period
            try:
                call.frames.append(self._take())
            except (ArmbridgeError, OSError) as error:
                if warned_of != call.id:
                    log.warning("frames of %s are missing from the record: %s", call.id, error)
                warned_of = call.id

    def _take(self) -> StoredFrames:
        began, width = self._state.now(), self._state.fingers().width
        images = colour_images(self._cameras, list(self._state.config.cameras))
        return StoredFrames(began, width, {name: store_frame(self._blobs, rgb) for name, rgb in images.items()})
