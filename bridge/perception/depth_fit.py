"""Each camera's depth errors and the true table, fitted together to what the cameras saw of known surfaces.

The fit is linear and Gaussian. Its unknowns are the table's height and slopes, and for each camera the terms of
a `DepthCorrection` and a small change of pose. Priors that call a camera exact, faulty or moved compete by their
marginal likelihood, so a camera that agrees with the configuration is left exactly as it is.
"""

from collections.abc import Iterable, Iterator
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
SCALE_SIGMA, OFFSET_SIGMA, SCALE_DRIFT = 0.012, 0.001, 0.002
WARP_SIGMA = np.array([0.7, 0.7, 0.7, 1.0, 0.7, 0.7])  # at the image's edge, in units of a pixel's noise
LEAST_POSE_SIGMA, MOVED_SIGMA = np.array([1e-4, 1e-4]), np.array([0.005, 0.035])  # metres and radians
TABLE_UNEVENNESS, ARM_MISFIT = np.array([2e-4, 4e-4, 4e-4]), 0.001  # that no two sightings share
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
    spread: Array  # the standard deviations of a faulty camera's warp terms
    patchy: bool  # its noise comes in patches, as only a real camera's does, and no real camera is exact

    @cached_property
    def information(self) -> tuple[Array, Array]:
        """The normal equations, with its own errors taken out."""
        rows = np.column_stack([self.design, self.gaps]) / self.sigmas[:, None]
        own = self.own_design / self.sigmas[:, None]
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
        turning = np.cross(self.rays * self.depth[:, None], local)
        design = np.column_stack([places, facing[:, None] * depth_terms(self.rays, self.depth), -local, -turning])
        sigmas = np.maximum(np.abs(facing), 0.3) * self.depth**2 * self.noise
        spread = WARP_SIGMA * max(self.pixel_noise, 0.001) / quadratic(self.half_view[None])[0]
        return Sighting(self.camera, design, gaps, sigmas, own, spread, self.patchy)


@dataclass(frozen=True)
class Hypothesis:
    faulty: frozenset[str] = frozenset()  # the cameras whose depth is not as configured
    moved: frozenset[str] = frozenset()
    table: int = 0  # as filed, roughly so, or misfiled


class DepthFit:
    """The likeliest explanation of some sightings. With none, it is the configuration."""

    def __init__(self, config: CellConfig, sightings: Iterable[Sighting] = ()) -> None:
        self._config, self._names = config, list(config.cameras)
        size = TABLE_TERMS + CAMERA_TERMS * len(self._names)
        self._filed, self._matrix, self._vector = np.zeros(size), np.zeros((size, size)), np.zeros(size)
        for name, camera in config.cameras.items():
            self._filed[self._depth_columns(name)] = terms_of(camera.depth)
        self._spreads: dict[str, Array] = {}
        patchy = set()
        for sighting in sightings:
            columns, (matrix, vector) = self._columns(sighting.camera), sighting.information
            self._matrix[np.ix_(columns, columns)] += matrix
            self._vector[columns] += vector - matrix @ self._filed[columns]
            self._spreads[sighting.camera] = sighting.spread
            patchy |= {sighting.camera} if sighting.patchy else set()
        self._patchy = frozenset(patchy)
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
    def table_sigma(self) -> float:
        """Metres: one standard deviation of the table's height."""
        return float(np.sqrt(self._covariance[0, 0]))

    def correction(self, camera: str) -> DepthCorrection | None:
        if camera not in self.hypothesis.faulty:
            return self._config.cameras[camera].depth
        columns = self._depth_columns(camera)
        scale, offset, *warp = self._mean[columns]
        x, y = WARP_SIGMA[1:3] * self._spread(camera)[0] / WARP_SIGMA[0] / self._spread(camera)[1:3] / 2
        rays = np.array([(x, y, 1), (-x, y, 1), (x, -y, 1), (-x, -y, 1)])
        depth = 0.4 if self._config.cameras[camera].mount == "flange" else 0.9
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
        return np.r_[:TABLE_TERMS, start : start + CAMERA_TERMS]

    def _depth_columns(self, camera: str) -> Array:
        return self._columns(camera)[TABLE_TERMS : TABLE_TERMS + DEPTH_TERMS]

    def _spread(self, camera: str) -> Array:
        return self._spreads.get(camera, 0.004 * WARP_SIGMA / quadratic(np.array([[0.7, 0.4]]))[0])

    def _likeliest(self) -> Hypothesis:
        """Steepest ascent, from the configuration and from every camera being faulty."""
        if not self._spreads:
            return Hypothesis()
        scores: dict[Hypothesis, float] = {}

        def score(hypothesis: Hypothesis) -> float:
            if hypothesis not in scores:
                scores[hypothesis] = self._log_likelihood(hypothesis) - self._log_odds_against(hypothesis)
            return scores[hypothesis]

        best = max(Hypothesis(self._patchy), Hypothesis(frozenset(self._names)), key=score)
        while (better := max(best, *self._neighbours(best), key=score)) != best:
            best = better
        return best

    def _neighbours(self, hypothesis: Hypothesis) -> Iterator[Hypothesis]:
        for table in range(3):
            yield replace(hypothesis, table=table)
            yield replace(hypothesis, table=table, faulty=self._patchy)
        for name in self._names:
            yield replace(hypothesis, faulty=(hypothesis.faulty ^ {name}) | self._patchy)
            if name in self._spreads:
                yield replace(hypothesis, moved=hypothesis.moved ^ {name})
                yield Hypothesis(self._patchy, hypothesis.moved | {name}, hypothesis.table)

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
                sigmas += [SCALE_SIGMA, OFFSET_SIGMA, *self._spread(name)]
            else:
                sigmas += [np.hypot(camera.depth.sigma, SCALE_DRIFT), OFFSET_SIGMA / 2, *self._spread(name) / 3]
            least = MOVED_SIGMA if name in hypothesis.moved else LEAST_POSE_SIGMA
            sigmas += [max(camera.position_sigma, least[0])] * 3 + [max(camera.rotation_sigma, least[1])] * 3
        return np.array(sigmas)
