"""The virtual cell's cameras, as librealsense's software devices."""

import json
import time
from typing import Any

import numpy as np

from bridge.errors import DeviceFault
from bridge.geometry import Array

from ..line_socket import LineSocket, read_line, reason
from .bus import UsbBus, rs

RELAY_PROTOCOL = 1
RELAY_TIMEOUT = 15.0  # seconds
RELAY_FPS = 30
SOFTWARE_ONLY = 0x1FF  # librealsense's device mask


class RelayBus(UsbBus):
    """A relay's frames enter librealsense where a USB device's would."""

    def __init__(self, address: str, port: int) -> None:
        self._name = f"{address}:{port}"
        self._socket = LineSocket(address, port, RELAY_TIMEOUT)
        self._devices: dict[str, _SoftwareCamera] = {}

    def serials(self) -> list[str]:
        return list(self._ask(do="list_cameras")[0]["cameras"])

    def context(self, serial: str) -> Any:
        self._devices[serial] = _SoftwareCamera(serial, self._ask(do="list_cameras")[0]["cameras"][serial])
        return self._devices[serial].context

    def prompt(self, serial: str, wanted_from: float, with_depth: bool = True) -> None:
        """First comes an old picture, as from a camera that was in mid-exposure. The driver must discard it."""
        device, too_early = self._devices[serial], wanted_from - 0.5 / RELAY_FPS
        if device.pixels and device.exposed < too_early:
            device.deliver(too_early, device.pixels)
            return
        time.sleep(max(0.0, wanted_from - time.time()))
        answer, pixels = self._ask(do="expose", serial=serial, depth=with_depth)
        if pixels:
            device.deliver(answer["time"], pixels)

    def close(self) -> None:
        self._socket.close()
        self._devices.clear()

    def _ask(self, **request: object) -> tuple[dict[str, Any], bytes]:
        try:
            with self._socket.exchange(json.dumps(request)) as stream:
                answer = json.loads(read_line(stream))
                if (
                    answer["protocol"] != RELAY_PROTOCOL
                    or len(pixels := stream.read(answer["bytes"])) < answer["bytes"]
                ):
                    raise ValueError
                return answer, pixels
        except (OSError, ValueError, KeyError, TypeError) as error:
            how = reason(error) if isinstance(error, OSError) else "its answer makes no sense"
            message = f"The camera relay at {self._name} failed ({how}). Is the virtual cell running?"
            raise DeviceFault("camera_unplugged", message) from error


class _SoftwareCamera:
    def __init__(self, serial: str, description: dict[str, Any]) -> None:
        self._description, self._count = description, 0
        self.pixels, self.exposed = b"", 0.0
        self._device = rs.software_device()
        self._device.register_info(rs.camera_info.name, description["name"])
        self._device.register_info(rs.camera_info.serial_number, serial)
        self._device.register_info(rs.camera_info.usb_type_descriptor, description["usb"])
        self._depth, self._colour = (self._device.add_sensor(kind.name) for kind in (rs.stream.depth, rs.stream.color))
        self._depth.add_read_only_option(rs.option.depth_units, description["depth_unit"])
        size = description["size"]
        self._colour_mode = self._add_mode(self._colour, rs.stream.color, size, description["distortion"])
        sizes = description.get("depth_sizes", [size])
        self._depth_modes = [self._add_mode(self._depth, rs.stream.depth, each, [0.0] * 5) for each in sizes]
        coincident = rs.extrinsics()
        coincident.rotation, coincident.translation = np.eye(3).ravel().tolist(), [0.0] * 3
        for mode in self._depth_modes:
            mode.register_extrinsics_to(self._colour_mode, coincident)
        self._device.create_matcher(rs.matchers.default)
        # A context holds a software device only weakly, so the list that announces it is kept.
        self._announced: list[Any] = []
        keep = self._announced.append
        self.context = rs.context({"device-mask": SOFTWARE_ONLY, "dds": False})
        self.context.set_devices_changed_callback(lambda change: keep(change.get_new_devices()))
        self._device.add_to(self.context)
        self.context.set_devices_changed_callback(lambda change: None)

    def deliver(self, exposed: float, pixels: bytes) -> None:
        self.pixels, self.exposed, self._count = pixels, exposed, self._count + 1
        width, height = self._description["size"]
        steps = np.frombuffer(pixels, "<u2", width * height).reshape(height, width)
        streaming = [
            (mode.width(), mode.height()) for mode in map(rs.video_stream_profile, self._depth.get_active_streams())
        ]
        for mode in self._depth_modes:
            if (mode.width(), mode.height()) in streaming:
                self._send(self._depth, mode, np.pad(steps, self._margins(mode.width(), mode.height())))
        self._send(self._colour, self._colour_mode, np.frombuffer(pixels, np.uint8, offset=steps.nbytes))

    def _margins(self, width: int, height: int) -> list[tuple[int, int]]:
        """A larger mode holds the relay's image in its middle, with no depth round it."""
        across, down = np.subtract((width, height), self._description["size"]).tolist()
        return [(spare // 2, spare - spare // 2) for spare in (down, across)]

    def _send(self, sensor: Any, mode: Any, image: Array) -> None:
        frame = rs.software_video_frame()
        frame.pixels, frame.profile = image.view(np.uint8).ravel(), mode
        frame.stride = image.nbytes // mode.height()
        frame.bpp = frame.stride // mode.width()
        frame.timestamp, frame.domain = self.exposed * 1000, rs.timestamp_domain.global_time
        frame.frame_number, frame.depth_units = self._count, self._description["depth_unit"]
        sensor.on_video_frame(frame)

    def _add_mode(self, sensor: Any, kind: Any, size: list[int], distortion: list[float]) -> Any:
        lens, stream = rs.intrinsics(), rs.video_stream()
        lens.width, lens.height = stream.width, stream.height = size
        (top, _), (left, _) = self._margins(*size)
        lens.fx, lens.fy, lens.ppx, lens.ppy = np.add(self._description["pinhole"], (0, 0, left, top))
        lens.model, lens.coeffs = rs.distortion.brown_conrady, distortion
        stream.type, stream.intrinsics = kind, lens
        stream.fmt, stream.bpp = (rs.format.z16, 2) if kind == rs.stream.depth else (rs.format.rgb8, 3)
        stream.index, stream.uid, stream.fps = 0, int(kind), RELAY_FPS
        return sensor.add_video_stream(stream, size == self._description["size"]).as_video_stream_profile()
