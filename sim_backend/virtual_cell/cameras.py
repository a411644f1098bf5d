"""The cameras as RealSense devices: serial numbers, depth units and a lens. They render only when asked."""

import time
from typing import Any

import cv2
import numpy as np

from bridge.geometry import Array

from ..backend import SimBackend
from ..cameras import image_size, intrinsics_of

MODELS = {"base": ("Virtual D435", 0.001), "flange": ("Virtual D405", 0.0001)}  # name, and metres a depth step
DISTORTION = {"base": (0.0, 0.0, 0.0, 0.0, 0.0), "flange": (-0.055, 0.03, 0.0004, -0.0003, 0.0)}
WIDE_DEPTH = (848, 480)  # a D400's native mode, which it offers on USB 3 only


class VirtualCamera:
    def __init__(self, simulation: SimBackend, name: str, number: int) -> None:
        self._cameras, self.name = simulation.cameras, name
        self.serial = f"0425220700{number:02}"
        self.plugged, self.frozen, self.usb_2 = True, False, False
        mount = simulation.config.cameras[name].mount
        (self._model, self._depth_unit), self._distortion = MODELS[mount], DISTORTION[mount]
        self.size, self._pinhole = image_size(simulation.model), intrinsics_of(simulation.model, name)
        self._lens = self._lens_map() if any(self._distortion) else None

    def describe(self) -> dict[str, Any]:
        return {
            "name": self._model,
            "usb": "2.1" if self.usb_2 else "3.2",
            "size": self.size,
            "depth_sizes": [self.size] if self.usb_2 or self.size == WIDE_DEPTH else [self.size, WIDE_DEPTH],
            "pinhole": self._pinhole[(0, 1, 0, 1), (0, 1, 2, 2)].tolist(),
            "distortion": self._distortion,
            "depth_unit": self._depth_unit,
        }

    def expose(self, with_depth: bool = True) -> tuple[float, bytes]:
        """The time of day, and 16-bit depth followed by colour."""
        exposed = time.time()
        if with_depth:
            frame = self._cameras.capture([self.name])[self.name]
            rgb, steps = frame.rgb, np.rint(frame.depth / self._depth_unit)
            steps[steps > 0xFFFF] = 0
        else:
            rgb, steps = self._cameras.capture_colour([self.name])[self.name], np.zeros(self.size[::-1], np.uint16)
        if self._lens is not None:
            rgb = cv2.remap(rgb, self._lens, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return exposed, steps.astype("<u2").tobytes() + rgb.tobytes()

    def _lens_map(self) -> Array:
        """For each pixel behind the lens, where it looks in the rendered image."""
        width, height = self.size
        pixels = np.indices((width, height), np.float32).T.reshape(-1, 1, 2)
        ideal = cv2.undistortPoints(pixels, self._pinhole, np.array(self._distortion), P=self._pinhole)
        return ideal.reshape(height, width, 2)
