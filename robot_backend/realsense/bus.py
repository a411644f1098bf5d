"""Where librealsense finds its devices."""

import contextlib
from typing import Any

from bridge.errors import import_extra

rs: Any = import_extra("pyrealsense2", "robot")


class UsbBus:
    def __init__(self) -> None:
        self._context: Any = None

    def serials(self) -> list[str]:
        """A device in recovery mode has no serial number, and must not hide the others."""
        devices, found = self._usb().query_devices(), []
        for index in range(len(devices)):
            with contextlib.suppress(RuntimeError):
                found.append(devices[index].get_info(rs.camera_info.serial_number))
        return found

    def context(self, serial: str) -> Any:
        """A librealsense context that holds this camera."""
        return self._usb()

    def prompt(self, serial: str, wanted_from: float, with_depth: bool = True) -> None:
        """Say that a frame exposed from this time of day on is awaited. A camera on USB streams regardless."""

    def close(self) -> None:
        self._context = None

    def _usb(self) -> Any:
        self._context = self._context or rs.context()
        return self._context
