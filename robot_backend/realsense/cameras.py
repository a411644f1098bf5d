"""The cameras port. A camera that has failed is opened anew the next time that it is asked for."""

import contextlib
import time
from collections.abc import Callable, Mapping, Sequence
from threading import Lock
from typing import Any

import numpy as np

from bridge.errors import DeviceFault
from bridge.geometry import Array
from bridge.ports import Frame

from ..cell_file import Camera
from .bus import UsbBus, rs
from .optics import Optics

WARM_UP = 1.0  # seconds for automatic exposure to settle
WAITS = 40  # frame periods, or one and a half times that, before a camera counts as frozen
IN_FLIGHT = 4  # frames that may be queued or on the wire, for a camera whose timestamps cannot be trusted
NATIVE_DEPTH = (848, 480)  # Intel's advice for a D435, whatever the colour's size. USB 2 does not carry it.


def _request(camera: Camera, depth_size: tuple[int, int]) -> Any:
    request = rs.config()
    request.enable_device(camera.serial)
    request.enable_stream(rs.stream.depth, *depth_size, rs.format.z16, camera.fps)
    request.enable_stream(rs.stream.color, *camera.resolution, rs.format.rgb8, camera.fps)
    return request


class Stream:
    """One open camera. librealsense's errors are `RuntimeError`s."""

    def __init__(self, bus: UsbBus, camera: Camera) -> None:
        self._bus, self._serial, self._period = bus, camera.serial, 1 / camera.fps
        lens = camera.lens()
        self._pipeline = rs.pipeline(bus.context(camera.serial))
        self.depth_size = camera.depth_resolution or self._best_depth_size(camera)
        profile = self._pipeline.start(_request(camera, self.depth_size))
        self._warm = time.time() + WARM_UP
        device = profile.get_device()
        for sensor in device.query_sensors():
            if sensor.supports(rs.option.global_time_enabled):
                sensor.set_option(rs.option.global_time_enabled, 1)
        self.model, self.usb = (
            device.get_info(info) if device.supports(info) else ""
            for info in (rs.camera_info.name, rs.camera_info.usb_type_descriptor)
        )
        self._depth_unit = device.first_depth_sensor().get_depth_scale()
        colour, depth = (profile.get_stream(s).as_video_stream_profile() for s in (rs.stream.color, rs.stream.depth))
        self._optics = Optics(colour.get_intrinsics(), depth.get_intrinsics(), depth.get_extrinsics_to(colour), lens)

    def frame_after(self, began: float, with_depth: bool = True) -> Frame:
        """An exposure lasts up to a frame period, so a frame must be stamped that much after `began`."""
        wanted_from, arrived = max(began + self._period, self._warm), 0
        for _ in range(WAITS + int(max(0.0, wanted_from - time.time()) / self._period)):
            self._bus.prompt(self._serial, wanted_from, with_depth)
            found, frames = self._pipeline.try_wait_for_frames(round(1500 * self._period))
            if not found:
                continue
            arrived += time.time() >= wanted_from
            colour, depth = frames.get_color_frame(), frames.get_depth_frame()
            if all(part and self._is_fresh(part, wanted_from, arrived) for part in (colour, depth)):
                steps = np.asarray(depth.get_data()) if with_depth else None
                return self._optics.frame(np.asarray(colour.get_data()), steps, self._depth_unit)
        raise RuntimeError("no new frame came")

    def close(self) -> None:
        with contextlib.suppress(RuntimeError):
            self._pipeline.stop()

    def _best_depth_size(self, camera: Camera) -> tuple[int, int]:
        offered = _request(camera, NATIVE_DEPTH).can_resolve(rs.pipeline_wrapper(self._pipeline))
        return NATIVE_DEPTH if offered else camera.resolution

    def _is_fresh(self, frame: Any, wanted_from: float, arrived: int) -> bool:
        stamp = frame.get_timestamp() / 1000
        on_our_clock = frame.get_frame_timestamp_domain() == rs.timestamp_domain.global_time
        if on_our_clock and stamp < max(time.time(), wanted_from) + self._period:
            return stamp >= wanted_from
        return arrived > IN_FLIGHT


class RealSenseCameras:
    def __init__(
        self, bus: UsbBus, cameras: Mapping[str, Camera], arm_moves: Callable[[], bool] = lambda: False
    ) -> None:
        self._bus, self._cameras, self._arm_moves = bus, cameras, arm_moves
        self._streams: dict[str, Stream] = {}
        self._lock = Lock()

    def capture(self, names: Sequence[str]) -> dict[str, Frame]:
        return self._capture(names, with_depth=True)

    def capture_colour(self, names: Sequence[str]) -> dict[str, Array]:
        return {name: frame.rgb for name, frame in self._capture(names, with_depth=False).items()}

    def open(self, name: str) -> Stream:
        with self._lock:
            return self._open(name)

    def require_working(self) -> None:
        """Raise if a camera that has failed still does."""
        if failed := [name for name in self._cameras if name not in self._streams]:
            self.capture(failed)

    def close(self) -> None:
        with self._lock:
            while self._streams:
                self._streams.popitem()[1].close()
            self._bus.close()

    def _capture(self, names: Sequence[str], with_depth: bool) -> dict[str, Frame]:
        began = time.time()
        with self._lock:
            streams = {name: self._open(name) for name in names}
            return {name: self._frame(name, stream, began, with_depth) for name, stream in streams.items()}

    def _open(self, name: str) -> Stream:
        if name not in self._streams:
            if self._arm_moves():  # opening holds the interpreter's lock, for seconds at worst, and `stop` would wait
                raise DeviceFault("camera_fault", f"Camera {name!r} has failed. It is tried again once the arm rests.")
            camera = self._cameras[name]
            try:
                self._require_plugged(name)
                self._streams[name] = Stream(self._bus, camera)
            except RuntimeError as error:
                mode = f"{camera.resolution[0]} x {camera.resolution[1]} at {camera.fps} frames a second"
                mode += ", with depth of {} x {}".format(*camera.depth_resolution) if camera.depth_resolution else ""
                raise DeviceFault(
                    "camera_fault",
                    f"Camera {name!r} cannot stream {mode} ({' '.join(str(error).split())}). Close other programs "
                    "that use it, use a USB 3 port, and check that librealsense's udev rules are installed.",
                ) from error
        return self._streams[name]

    def _frame(self, name: str, stream: Stream, began: float, with_depth: bool) -> Frame:
        try:
            return stream.frame_after(began, with_depth)
        except (RuntimeError, DeviceFault) as error:
            self._streams.pop(name).close()
            with contextlib.suppress(RuntimeError):
                self._require_plugged(name)
            message = f"Camera {name!r} is frozen ({error}). Unplug it, plug it in again, and observe."
            raise DeviceFault("camera_frozen", message) from error

    def _require_plugged(self, name: str) -> None:
        serial, present = self._cameras[name].serial, self._bus.serials()
        if serial not in present:
            raise DeviceFault(
                "camera_unplugged",
                f"Camera {name!r}, serial {serial}, is not connected (found: {', '.join(present) or 'none'}). "
                "Plug it in, or correct the serial in the cell file.",
            )
