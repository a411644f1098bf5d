"""Sensors as a real bench has them: errors as large as the data sheets and recorded frames show.

docs/sensors.md gives the source of each figure. Every error follows from the seed and the tick alone.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import mujoco
import numpy as np

from bridge.compiled import kernel
from bridge.config import Table
from bridge.geometry import Array

from .sensors import GRAZING, WrenchErrors, random_stream

IMAGE_SIZE = (848, 480)
MAX_SCALE_ERROR = 0.02
# Noise is a sum of blurred white fields: (the blur in pixels, its standard deviation in inverse metres), for a D435.
NOISE_BANDS = ((0.0, 0.00045), (1.5, 0.0009), (5.0, 0.0025), (24.0, 0.002))
STATIC_SHARE = 0.7  # of the noise's variance: it is the same in every frame, so that averaging does not remove it
WARP_SIGMA = np.array([0.002, 0.002, 0.002, 0.003, 0.002, 0.002])  # inverse metres, of 1, u, v, uu, uv and vv
MATCHING_BLUR = 1.5  # pixels: the matching window rounds edges, and fills a step with flying pixels
STEP, STEP_LOSS = 0.02, 0.75  # where blur moves inverse depth by more than the first, this share drops out
DARK, DARK_LOSS = 0.1, 0.8  # brightness below which pixels drop out, and the share that black loses at a metre
SHINY_LOSS, CLEAR_LOSS = 0.6, 0.85
MAX_TABLE_TILT = math.radians(0.1)  # about each axis
MAX_FILE_HEIGHT_ERROR, MAX_FILE_SLOPE_ERROR = 0.003, math.radians(0.2)
WORK_AREA = np.array([0.5, 0.0])  # the tilted table passes through z = 0 here, so that scenes rest on it

UR5E_WRENCH = WrenchErrors(
    noise=np.repeat((0.6, 0.035), 3), bias=np.repeat((2.3, 0.17), 3), drift=np.repeat((2.0, 0.1), 3), drift_period=600.0
)


@dataclass(frozen=True)
class CameraModel:
    field_of_view: float  # vertical, in degrees
    min_range: float
    max_range: float
    max_offset: float
    noise: float  # times a D435's: it falls with the baseline and the focal length
    shadow_baseline: float  # metres from the colour camera to the further of the two imagers
    spare_columns: float  # that the imagers see beyond the colour image's left edge


MODELS = {
    "base": CameraModel(42.5, 0.195, 3.0, 0.002, 1.0, 0.065, 160.0),  # D435
    "flange": CameraModel(58.0, 0.07, 1.0, 0.001, 2.7, 0.018, 0.0),  # D405
}


def adapt_model(spec: mujoco.MjSpec, mounts: Mapping[str, str], seed: int) -> None:
    """Give the cameras, named with their mounts, their true mode and fields of view, and tilt the table."""
    spec.visual.global_.offwidth, spec.visual.global_.offheight = IMAGE_SIZE
    for name, mount in mounts.items():
        spec.camera(name).fovy = MODELS[mount].field_of_view
    table, slope = spec.geom("table"), _true_slope(seed)
    table.quat = np.array([1, slope[1] / 2, -slope[0] / 2, 0])
    table.pos[2] += slope @ (table.pos[:2] - WORK_AREA)


def table_as_filed(seed: int) -> Table:
    """The table as someone with a rule and a spirit level would have written it down."""
    height, *tilt = random_stream(seed, "filed table").uniform(-1, 1, 3)
    slope = _true_slope(seed) + MAX_FILE_SLOPE_ERROR * np.array(tilt)
    return Table(height=height * MAX_FILE_HEIGHT_ERROR - slope @ WORK_AREA, slope=tuple(slope))


def _true_slope(seed: int) -> Array:
    return random_stream(seed, "table").uniform(-MAX_TABLE_TILT, MAX_TABLE_TILT, 2)


def losses_by_geom(model: mujoco.MjModel) -> Array:
    """The share of each geom's pixels that have no depth because it is shiny or clear."""
    losses = np.zeros(model.ngeom, np.float32)
    for geom, material in enumerate(model.geom_matid):
        alpha = model.geom_rgba[geom, 3]
        if material >= 0:
            alpha = min(alpha, model.mat_rgba[material, 3])
            polished = min(model.mat_specular[material], model.mat_shininess[material]) >= 0.8
            if polished or model.mat_reflectance[material] >= 0.3 or model.mat_metallic[material] >= 0.5:
                losses[geom] = SHINY_LOSS
        if 0 < alpha < 0.9:
            losses[geom] = CLEAR_LOSS
    return losses * (model.geom_group < 3)


class FieldCamera:
    """One unit, with errors of its own: it reads `scale` times the true depth plus `offset`, and then warped."""

    def __init__(self, mount: str, seed: int, name: str) -> None:
        self.model, self._seed, self._name = MODELS[mount], seed, name
        random = random_stream(seed, "unit", name)
        self.scale = 1 + random.uniform(-MAX_SCALE_ERROR, MAX_SCALE_ERROR)
        self.offset = random.uniform(-self.model.max_offset, self.model.max_offset)
        self._warp = random.normal(size=6) * WARP_SIGMA

    def measure(self, depth: Array, rgb: Array, losses: Array | None, focal: float, tick: int) -> Array:
        """True depth as this camera reports it. `losses` is the share that each pixel's material loses."""
        model = self.model
        biased = np.where(depth > 0, depth * np.float32(self.scale) + np.float32(self.offset), np.float32(np.inf))
        inverse = 1 / biased
        blurred = cv2.GaussianBlur(inverse, (7, 7), MATCHING_BLUR)
        noise, chance = self._random(tick)
        error = self._static_error + np.float32(model.noise * math.sqrt(1 - STATIC_SHARE)) * noise
        losses = np.zeros_like(depth) if losses is None else losses
        optics = focal, focal * model.shadow_baseline, model.spare_columns, model.min_range, model.max_range
        return _match(inverse, blurred, error, chance, rgb, losses, optics)

    @cached_property
    def _static_error(self) -> Array:
        width, height = IMAGE_SIZE
        u, v = np.meshgrid(np.linspace(-1, 1, width), np.linspace(-1, 1, height))
        warp = np.dstack([np.ones_like(u), u, v, u * u, u * v, v * v]) @ self._warp
        return (self.model.noise * (warp + math.sqrt(STATIC_SHARE) * self._random("static")[0])).astype(np.float32)

    def _random(self, moment: int | str) -> tuple[Array, Array]:
        width, height = IMAGE_SIZE
        top, left = random_stream(self._seed, "depth", self._name, moment).integers((2 * height, width))
        noise, chance = (field[top : top + height, left : left + width] for field in _random_fields())
        return noise, chance


@cache
def _random_fields() -> tuple[Array, Array]:
    """Larger than an image: a D435's noise in inverse metres, and uniform numbers that are alike over some pixels."""
    from scipy.special import ndtr

    random, shape = np.random.default_rng(0), (3 * IMAGE_SIZE[1], 2 * IMAGE_SIZE[0])

    def blurred(blur: float) -> Array:
        shrink = max(1, int(blur / 2))  # a wide blur is made small, and enlarged
        field = random.standard_normal((shape[0] // shrink, shape[1] // shrink), dtype=np.float32)
        field = cv2.GaussianBlur(field, (0, 0), blur / shrink) if blur else field
        return cv2.resize(field / field.std(), shape[::-1], interpolation=cv2.INTER_CUBIC)

    noise = np.sum([np.float32(sigma) * blurred(blur) for blur, sigma in NOISE_BANDS], axis=0)
    return noise, ndtr(blurred(2.0)).astype(np.float32)


@kernel
def _match(
    inverse: Array,
    blurred: Array,
    error: Array,
    chance: Array,
    rgb: Array,
    losses: Array,
    optics: tuple[float, float, float, float, float],
) -> Array:
    focal, shadow, spare_columns, near, far = optics
    height, width = inverse.shape
    measured = np.zeros_like(inverse)
    for row in range(height):
        covered_from = np.inf  # the further imager's columns from here on show something to the right
        for column in range(width - 1, -1, -1):
            here = inverse[row, column]
            there = column - shadow * here
            hidden = there > covered_from or there < -spare_columns
            covered_from = min(covered_from, there)
            if hidden or not 1 / far <= here <= 1 / near:
                continue
            if abs(blurred[row, column] - here) > STEP:
                loss = STEP_LOSS
            else:
                across = _gentler(inverse[row, max(column - 1, 0)], here, inverse[row, min(column + 1, width - 1)])
                down = _gentler(inverse[max(row - 1, 0), column], here, inverse[min(row + 1, height - 1), column])
                loss = (math.sqrt(across**2 + down**2) * focal / here - GRAZING[0]) / (GRAZING[1] - GRAZING[0])
            brightness = max(rgb[row, column, 0], rgb[row, column, 1], rgb[row, column, 2]) / 255
            loss = max(loss, losses[row, column], DARK_LOSS * (1 - brightness / DARK) / here)
            if chance[row, column] >= loss:
                measured[row, column] = 1 / (blurred[row, column] + error[row, column])
    return measured


@kernel
def _gentler(before: float, here: float, after: float) -> float:
    """A step is steep on one side only, and a grazing surface on both."""
    return min(abs(here - before), abs(after - here))
