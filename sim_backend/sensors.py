"""What separates real sensors from the truth. Every error follows from the seed and the tick alone."""

import math
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from bridge.compiled import kernel
from bridge.config import CameraCalibration
from bridge.geometry import Array, make_pose, norm, rotation_about
from bridge.motion.trajectory import TICK

POSITION_SIGMA, ROTATION_SIGMA = 0.0005, np.radians(0.04)  # what a good calibration leaves, per axis
DISPARITY_NOISE, STEREO_FOCAL = 0.08, 640.0  # pixels, for depth computed at 1280 x 720
# Pixels start to drop out at the first angle of incidence, and are all gone by the second.
GRAZING = (math.tan(math.radians(72)), math.tan(math.radians(82)))
EDGE_LOSS = 0.6  # the share of pixels beside a step in depth that drop out


def random_stream(seed: int, *names: str | int) -> np.random.Generator:
    return np.random.default_rng([seed, *(zlib.crc32(str(name).encode()) for name in names)])


@dataclass(frozen=True)
class StereoCamera:
    baseline: float
    min_range: float
    max_range: float


STEREO = {"base": StereoCamera(0.050, 0.28, 3.0), "flange": StereoCamera(0.018, 0.07, 1.0)}  # D435, D405


def miscalibrated(mountings: Mapping[str, CameraCalibration], seed: int) -> dict[str, CameraCalibration]:
    """The true mountings as a good calibration would have found them."""
    found = {}
    for name, mounting in mountings.items():
        shift, turn = random_stream(seed, "calibration", name).normal(size=(2, 3))
        error = make_pose(rotation_about(turn, norm(turn) * ROTATION_SIGMA), shift * POSITION_SIGMA)
        found[name] = mounting.model_copy(
            update={"pose": mounting.pose @ error, "position_sigma": POSITION_SIGMA, "rotation_sigma": ROTATION_SIGMA}
        )
    return found


@dataclass(frozen=True)
class WrenchErrors:
    """For three forces in newtons, and three torques in newton metres."""

    noise: Array  # one standard deviation
    bias: Array  # likewise
    drift: Array  # the amplitude of a slow wander
    drift_period: float  # seconds


REALISTIC_WRENCH = WrenchErrors(np.repeat((0.3, 0.01), 3), np.repeat((1.5, 0.05), 3), np.repeat((0.5, 0.02), 3), 300.0)


class WrenchSensor:
    def __init__(self, seed: int, realistic: bool, errors: WrenchErrors = REALISTIC_WRENCH) -> None:
        random = random_stream(seed, "wrench")
        self._noise = realistic * (random.normal(size=6) * errors.bias + random.normal(size=(8191, 6)) * errors.noise)
        phases = np.linspace(0, 2 * np.pi, 3000, endpoint=False)[:, None] + random.uniform(0, 2 * np.pi, 6)
        self._drift = realistic * errors.drift * np.sin(phases)
        self._drift_period = errors.drift_period

    def error(self, tick: int) -> Array:
        drift = int(tick * TICK / self._drift_period * len(self._drift)) % len(self._drift)
        return self._noise[tick % len(self._noise)] + self._drift[drift]


@cache
def _random_fields(height: int, width: int) -> tuple[Array, Array]:
    """Normal and uniform fields, twice the image each way, in which neighbours are alike as in stereo."""
    from scipy.special import ndtr

    white = np.random.default_rng(0).standard_normal((2 * height, 2 * width), dtype=np.float32)
    normal = cv2.GaussianBlur(white, (0, 0), 1.0)
    normal /= normal.std()
    return normal, ndtr(normal[::-1, ::-1]).astype(np.float32)


def stereo_depth(depth: Array, focal: float, camera: StereoCamera, seed: int, name: str, tick: int) -> Array:
    """True depth as a stereo camera reports it: noisy with range, with holes at edges and grazing angles."""
    height, width = depth.shape
    top, left = random_stream(seed, "depth", name, tick).integers((height, width))
    normal, uniform = (field[top : top + height] for field in _random_fields(height, width))
    limits = float(focal), DISPARITY_NOISE / (STEREO_FOCAL * camera.baseline), camera.min_range, camera.max_range
    measured = np.empty_like(depth)
    _degrade(cv2.copyMakeBorder(depth, 1, 1, 1, 1, cv2.BORDER_REPLICATE), normal, uniform, int(left), limits, measured)
    return measured


@kernel
def _degrade(padded: Array, normal: Array, uniform: Array, shift: int, limits: tuple[float, ...], out: Array) -> None:
    """The random fields are read from column `shift` on. Slices and no branches make it vector instructions."""
    focal, noise, near, far = limits
    for row in range(len(out)):
        above, here, below = padded[row, 1:], padded[row + 1, 1:], padded[row + 2, 1:]
        before, after, measured = padded[row + 1], padded[row + 1, 2:], out[row]
        errors, draws = normal[row, shift:], uniform[row, shift:]
        for column in range(len(measured)):
            z = here[column]
            left, right, up, down = before[column] - z, after[column] - z, above[column] - z, below[column] - z
            # A step is steep on one side only, and a grazing surface on both.
            is_step = (abs(left + right) + abs(up + down)) * focal > 2 * GRAZING[0] * z
            tangent = math.sqrt((right - left) * (right - left) + (down - up) * (down - up)) * focal / (2 * z)
            loss = EDGE_LOSS if is_step else (tangent - GRAZING[0]) / (GRAZING[1] - GRAZING[0])
            reading = z + errors[column] * z * z * noise
            measured[column] = reading if (near <= z) & (z <= far) & (draws[column] >= loss) else 0.0
