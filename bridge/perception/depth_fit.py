"""Each camera's depth errors and the true table, fitted together to what the cameras saw of known surfaces.

The fit is linear and Gaussian. Its unknowns are the table's height and slopes, and for each camera the terms of
a `DepthCorrection` and a small change of pose. Priors that call a camera exact, faulty or moved compete by their
marginal likelihood, so a camera that agrees with the configuration is left exactly as it is.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bridge.config import CellConfig, DepthCorrection, Table
from bridge.geometry import Array
from bridge.perception.planes import quadratic

TABLE_TERMS, DEPTH_TERMS, CAMERA_TERMS = 3, 8, 14
WORK_AREA = np.array([0.5, 0.0])  # where the table's height is reckoned
# Priors, as one standard deviation. A table's are of its height (m) and its slopes.
AS_FILED, CALIBRATED, ROUGHLY_FILED, MISFILED = (2e-4, 2e-4), (7e-4, 1e-3), (0.002, 0.0025), (0.03, 0.02)
SCALE_SIGMA, OFFSET_SIGMA, SCALE_DRIFT = 0.012, 0.002, 0.002
WARP_SIGMA = np.array([0.7, 0.7, 0.7, 1.0, 0.7, 0.7])  # at the image's edge, in units of a pixel's noise
LEAST_WARP, STRONG_WARP = 0.001, 0.01  # inverse metres; and the share of the depth, for a camera known to be warped
USUAL_DEPTH = {"flange": 0.4, "base": 0.9}  # metres
USUAL_OPTICS = (0.004, np.array([0.7, 0.4]))  # the noise and the half view of a camera that has seen nothing yet
LEAST_POSE_SIGMA, MOVED_SIGMA = np.array([1e-4, 1e-4]), np.array([0.005, 0.035])  # metres and radians
TABLE_UNEVENNESS, ARM_MISFIT = np.array([2e-4, 4e-4, 4e-4]), 0.001  # that no two sightings share
UNMODELLED = 0.0007  # of the depth at the image's edge: a bend that each sighting has to itself
ABSURD = (0.15, 0.04)  # an error of scale, and an offset in metres
# The logarithms of the odds against each departure from the configuration.
AGAINST_FAULTY, AGAINST_MIXED, AGAINST_MOVED, AGAINST_TABLE = 6.0, 1.5, 7.0, (5.0, 6.0)


def depth_terms(rays: Array, depth: Array) -> Array:
    """What each term of a correction adds to a measured depth, N x 8."""
    return np.column_stack([depth, np.ones(len(depth)), depth[:, None] ** 2 * quadratic(rays)])


def terms_of(correction: DepthCorrection | None) -> Array:
    if correction is None:
        return np.zeros(DEPTH_TERMS)
    return np.array([correction.scale - 1, correction.offset, *correction.warp])


@dataclass(frozen=True)
class Sighting:
    """Samples of a known surface in one image: `design` times the unknowns of the table and that camera is `gaps`."""

    camera: str
    design: Array
    gaps: Array  # metres from the surface to what was measured, along its normal
    sigmas: Array
    own_design: Array  # of errors that this sighting has to itself, for one standard deviation of each
    bends: Array  # likewise. No camera's warp is quite the model's, and an exact one's would otherwise wreck the fit
    optics: tuple[float, Array]  # the camera's `pixel_noise` and `half_view`
    patchy: bool  # its noise comes in patches, as only a real camera's does, and no real camera is exact

    @cached_property
    def information(self) -> tuple[Array, Array]:
        """The normal equations, with its own errors taken out."""
        rows = np.column_stack([self.design, self.gaps]) / self.sigmas[:, None]
        own = np.column_stack([self.own_design, self.bends]) / self.sigmas[:, None]
        shared = own.T @ rows
        products = rows.T @ rows - shared.T @ np.linalg.solve(own.T @ own + np.eye(own.shape[1]), shared)
        return products[:-1, :-1], products[:-1, -1]


@dataclass(frozen=True)
class Samples:
    """Raw depths along rays (x, y, 1) of a camera whose optical frame is at `pose` in base_link."""

    camera: str
    pose: Array
    rays: Array
    depth: Array
    noise: float  # inverse metres: what weighs a sample
    pixel_noise: float
    half_view: Array  # the rays' largest x and y
    patchy: bool

    @cached_property
    def points(self) -> Array:
        return self.pose[:3, 3] + (self.rays * self.depth[:, None]) @ self.pose[:3, :3].T

    def on_table(self, table: Table) -> Sighting:
        points = self.points
        places = np.column_stack([np.ones(len(points)), points[:, :2] - WORK_AREA])
        normals = np.broadcast_to((-table.slope[0], -table.slope[1], 1.0), points.shape)
        own = places - np.append(0, places[:, 1:].mean(0))
        return self._sighting(points[:, 2] - table.height_at(*points[:, :2].T), normals, places, own * TABLE_UNEVENNESS)

    def on_surface(self, points: Array, normals: Array, misfit: float = ARM_MISFIT) -> Sighting:
        """Each sample is of a point with a normal, in base_link. Together they may lie `misfit` metres off."""
        gaps = np.einsum("ij,ij->i", self.points - points, normals)
        return self._sighting(gaps, normals, np.zeros((len(gaps), TABLE_TERMS)), np.full((len(gaps), 1), misfit))

    def _sighting(self, gaps: Array, normals: Array, places: Array, own: Array) -> Sighting:
        local = normals @ self.pose[:3, :3]
        facing = -np.einsum("ij,ij->i", local, self.rays)
        # The fit must not see the noise in its design too, or it would shrink the scale to shrink the noise.
        depth = self.depth + gaps / np.maximum(facing, 0.01)
        depth *= np.mean(self.depth / depth)
        turning = np.cross(self.rays * depth[:, None], local)
        design = np.column_stack([places, facing[:, None] * depth_terms(self.rays, depth), -local, -turning])
        sigmas = np.maximum(np.abs(facing), 0.3) * depth**2 * self.noise
        bends = UNMODELLED * (facing * depth)[:, None] * quadratic(self.rays[:, :2] / self.half_view)[:, 3:]
        return Sighting(self.camera, design, gaps, sigmas, own, bends, (self.pixel_noise, self.half_view), self.patchy)


@dataclass(frozen=True)
class Hypothesis:
    faulty: frozenset[str] = frozenset()  # the cameras whose depth is not as configured
    moved: frozenset[str] = frozenset()
    table: int = 0  # as filed, roughly so, or misfiled


class DepthFit:
    """The likeliest explanation of some sightings. With none, it is the configuration.

    The `warped` cameras are known not to have moved, so any tilt that they see is put down to their depth.
    """

    def __init__(self, config: CellConfig, sightings: Iterable[Sighting] = (), warped: Collection[str] = ()) -> None:
        self._config, self._names, self._warped = config, list(config.cameras), warped
        size = TABLE_TERMS + CAMERA_TERMS * len(self._names)
        self._filed, self._matrix, self._vector = np.zeros(size), np.zeros((size, size)), np.zeros(size)
        for name, camera in config.cameras.items():
            self._filed[self._depth_columns(name)] = terms_of(camera.depth)
        self._optics: dict[str, tuple[float, Array]] = {}
        inexact = set(warped)
        for sighting in sightings:
            columns, (matrix, vector) = self._columns(sighting.camera), sighting.information
            self._matrix[np.ix_(columns, columns)] += matrix
            self._vector[columns] += vector - matrix @ self._filed[columns]
            self._optics[sighting.camera] = sighting.optics
            inexact |= {sighting.camera} if sighting.patchy else set()
        self._inexact = frozenset(inexact)
        self._spreads = {name: self._spread(name) for name in self._names}
        self.hypothesis = self._likeliest()
        sigmas = self._prior(self.hypothesis)
        self._covariance = sigmas[:, None] * np.linalg.inv(self._whitened(sigmas)) * sigmas
        self._mean = self._filed + self._covariance @ self._vector

    @property
    def is_as_filed(self) -> bool:
        return self.hypothesis == Hypothesis()

    @cached_property
    def table(self) -> Table:
        filed, (rise, *tilt) = self._config.table, self._mean[:TABLE_TERMS]
        if not self.hypothesis.table and not self.hypothesis.faulty:
            return filed
        return Table(height=filed.height + rise - WORK_AREA @ tilt, slope=tuple(np.add(filed.slope, tilt)))

    @property
    def is_plausible(self) -> bool:
        """False if the sightings contradict each other, so that only absurd depth would explain them."""
        return all((np.abs(self._mean[self._depth_columns(name)[:2]]) < ABSURD).all() for name in self._names)

    def turn(self, camera: str) -> Array:
        """The rotation vector, in its optical frame, by which it seems to have turned since it was calibrated."""
        return self._mean[self._columns(camera)[-3:]]

    def correction(self, camera: str, depth: float | None = None) -> DepthCorrection | None:
        """Its `sigma` is that at `depth` metres. Default: where such a camera usually works."""
        if camera not in self.hypothesis.faulty:
            return self._config.cameras[camera].depth
        columns = self._depth_columns(camera)
        scale, offset, *warp = self._mean[columns]
        x, y = self._optics.get(camera, USUAL_OPTICS)[1] / 2
        rays = np.array([(x, y, 1), (-x, y, 1), (x, -y, 1), (-x, -y, 1)])
        depth = depth or USUAL_DEPTH[self._config.cameras[camera].mount]
        terms = depth_terms(rays, np.full(len(rays), depth))
        sigma = np.sqrt(np.trace(terms @ self._covariance[np.ix_(columns, columns)] @ terms.T) / len(rays)) / depth
        return DepthCorrection(scale=1 + scale, offset=offset, warp=tuple(warp), sigma=sigma)

    def surprise(self, sighting: Sighting) -> tuple[Array, Array]:
        """How a sighting of the table departs from this fit: a height (m) and two slopes, and their covariance."""
        columns = self._columns(sighting.camera)
        weighted = sighting.own_design.T / sighting.sigmas**2
        noise = np.linalg.inv(weighted @ sighting.own_design + 1e-9 * np.eye(3))
        to_plane, units = noise @ weighted, TABLE_UNEVENNESS
        design = to_plane @ sighting.design
        covariance = design @ self._covariance[np.ix_(columns, columns)] @ design.T + noise + np.eye(3)
        return units * (to_plane @ sighting.gaps - design @ self._mean[columns]), covariance * np.outer(units, units)

    def _columns(self, camera: str) -> Array:
        start = TABLE_TERMS + CAMERA_TERMS * self._names.index(camera)
        return np.array([*range(TABLE_TERMS), *range(start, start + CAMERA_TERMS)])

    def _depth_columns(self, camera: str) -> Array:
        return self._columns(camera)[TABLE_TERMS : TABLE_TERMS + DEPTH_TERMS]

    def _spread(self, camera: str) -> Array:
        """The standard deviations of its warp terms, if it is faulty."""
        noise, half_view = self._optics.get(camera, USUAL_OPTICS)
        calibration = self._config.cameras[camera]
        size = max(noise, LEAST_WARP) / (1 if calibration.depth is None else 3)
        if camera in self._warped:
            size = max(size, STRONG_WARP / USUAL_DEPTH[calibration.mount])
        return size * WARP_SIGMA / quadratic(half_view[None])[0]

    def _likeliest(self) -> Hypothesis:
        """Steepest ascent, from the configuration and from every camera being faulty."""
        if not self._optics:
            return Hypothesis()
        scores: dict[Hypothesis, float] = {}

        def score(hypothesis: Hypothesis) -> float:
            if hypothesis not in scores:
                scores[hypothesis] = self._log_likelihood(hypothesis) - self._log_odds_against(hypothesis)
            return scores[hypothesis]

        best = max(Hypothesis(self._inexact), Hypothesis(frozenset(self._names)), key=score)
        while (better := max(best, *self._neighbours(best), key=score)) != best:
            best = better
        return best

    def _neighbours(self, hypothesis: Hypothesis) -> Iterator[Hypothesis]:
        for table in range(3):
            yield replace(hypothesis, table=table)
            yield replace(hypothesis, table=table, faulty=self._inexact)
        for name in self._names:
            yield replace(hypothesis, faulty=(hypothesis.faulty ^ {name}) | self._inexact)
            if name in self._optics and name not in self._warped:
                yield replace(hypothesis, moved=hypothesis.moved ^ {name})
                yield Hypothesis(self._inexact, hypothesis.moved | {name}, hypothesis.table)

    def _log_odds_against(self, hypothesis: Hypothesis) -> float:
        against = AGAINST_MOVED * len(hypothesis.moved) + (0, *AGAINST_TABLE)[hypothesis.table]
        if hypothesis.faulty:
            against += AGAINST_FAULTY + AGAINST_MIXED * (len(self._names) - len(hypothesis.faulty))
        return against

    def _whitened(self, sigmas: Array) -> Array:
        return sigmas[:, None] * self._matrix * sigmas + np.eye(len(sigmas))

    def _log_likelihood(self, hypothesis: Hypothesis) -> float:
        sigmas = self._prior(hypothesis)
        matrix, vector = self._whitened(sigmas), sigmas * self._vector
        return float(vector @ np.linalg.solve(matrix, vector) - np.linalg.slogdet(matrix)[1]) / 2

    def _prior(self, hypothesis: Hypothesis) -> Array:
        # Where the cameras are not exact, nor was whatever measured the table.
        filed = (
            (ROUGHLY_FILED if self._config.calibration_hash is None else CALIBRATED) if hypothesis.faulty else AS_FILED
        )
        height, slope = (filed, ROUGHLY_FILED, MISFILED)[hypothesis.table]
        sigmas = [height, slope, slope]
        for name, camera in self._config.cameras.items():
            if name not in hypothesis.faulty:
                sigmas += [0.0] * DEPTH_TERMS
            elif camera.depth is None:
                sigmas += [SCALE_SIGMA, OFFSET_SIGMA, *self._spreads[name]]
            else:
                sigmas += [np.hypot(camera.depth.sigma, SCALE_DRIFT), OFFSET_SIGMA / 4, *self._spreads[name]]
            least = MOVED_SIGMA if name in hypothesis.moved else LEAST_POSE_SIGMA
            sigmas += [max(camera.position_sigma, least[0])] * 3 + [max(camera.rotation_sigma, least[1])] * 3
        return np.array(sigmas)
