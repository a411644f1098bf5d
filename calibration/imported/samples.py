"""Hand-eye calibration from poses alone, for samples that come without their images."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from bridge.errors import ArmbridgeError
from bridge.geometry import Array

from ..bundle import nudged
from ..diagnosis import MIN_AGREEING, MIN_TURNING
from ..handeye import SAMPLE, TRIALS, HandEye, closed_form, turning

MIN_SAMPLES = 5  # as MoveIt asks
OUTLIER = 5.0  # times the median error
LEAST_NOISE = np.array([2e-4, np.radians(0.05)])  # of a target's pose: metres and radians
WORST_NOISE = np.array([0.02, np.radians(8)])


@dataclass(frozen=True)
class SampleFit:
    """`camera` is the optical frame in its mount. Sigmas are metres and radians, on the worst axis."""

    camera: Array
    position_sigma: float
    rotation_sigma: float
    scale: float  # the target's true size over the size that the detector was told
    left_out: list[int]  # counted from 1


def fit_samples(carriers: Array, seen: Array) -> SampleFit:
    """`carriers` are the camera's mount in the target's, and `seen` the target in the camera: N x 4 x 4, in metres."""
    _require_variety(carriers)
    start, fits = _consensus(carriers, seen)
    _require_variety(carriers[fits])
    carriers, seen = carriers[fits], seen[fits]

    def solution(change: Array) -> HandEye:
        return HandEye(nudged(start.camera, change[:6]), nudged(start.board, change[6:12]), start.scale + change[12])

    def weighted(change: Array, noise: Array) -> Array:
        return (_errors(solution(change), carriers, seen) / noise[:, None]).ravel()

    change = np.zeros(13)
    for _ in range(2):  # the first fit tells the noise for the second
        noise = np.maximum(np.sqrt(np.mean(_errors(solution(change), carriers, seen) ** 2, axis=(0, 2))), LEAST_NOISE)
        fit = least_squares(weighted, change, args=(noise,), method="lm")
        change = fit.x
    covariance = _covariance(fit.jac, fit.fun)
    position, rotation = (float(np.sqrt(np.linalg.norm(covariance[at : at + 3, at : at + 3], 2))) for at in (0, 3))
    found = solution(change)
    return SampleFit(found.camera, position, rotation, found.scale, (np.flatnonzero(~fits) + 1).tolist())


def _require_variety(carriers: Array) -> None:
    if len(carriers) < MIN_SAMPLES:
        raise ArmbridgeError(f"it has {len(carriers)} usable samples, and needs {MIN_SAMPLES}")
    if turning(carriers)[2] < MIN_TURNING:
        raise ArmbridgeError(
            "its poses rotate about one axis only, or too little. Tilt the tool in different directions"
        )


def _errors(solution: HandEye, carriers: Array, seen: Array) -> Array:
    """N x 2 x 3: how far each seen pose is shifted and turned from where the solution puts it."""
    expected = np.linalg.inv(carriers @ solution.camera) @ solution.board
    turns = Rotation.from_matrix(seen[:, :3, :3] @ expected[:, :3, :3].transpose(0, 2, 1)).as_rotvec()
    return np.stack([seen[:, :3, 3] - expected[:, :3, 3] / max(solution.scale, 1e-6), turns], axis=1)


def _consensus(carriers: Array, seen: Array) -> tuple[HandEye, Array]:
    """A flat target's pose is now and then seen flipped, so the start is the one with the least median error."""
    random = np.random.default_rng(0)
    subsets = [np.arange(len(seen)), *(random.choice(len(seen), SAMPLE, replace=False) for _ in range(TRIALS))]
    trials = [closed_form(carriers[chosen], seen[chosen]) for chosen in subsets]
    sizes = np.linalg.norm([_errors(trial, carriers, seen) for trial in trials], axis=3)
    usual = np.quantile(sizes, MIN_AGREEING, axis=1)
    best = int(np.argmin((usual / WORST_NOISE).sum(1)))
    if (usual[best] > WORST_NOISE).any():
        raise ArmbridgeError(
            "its samples do not fit the arm's poses: the camera has another mount than the cell file says, the target "
            "moved, or the arm had not come to rest"
        )
    fits = (sizes[best] <= OUTLIER * np.maximum(usual[best], LEAST_NOISE)).all(1)
    return closed_form(carriers[fits], seen[fits]), fits


def _covariance(design: Array, errors: Array) -> Array:
    """The noise model's, plus the spread from leaving out each sample."""
    rows, errors = design.reshape(-1, 6, design.shape[1]), errors.reshape(-1, 6)
    information = design.T @ design
    shifts = np.array(
        [np.linalg.solve(information - own.T @ own, own.T @ e) for own, e in zip(rows, errors, strict=True)]
    )
    return np.linalg.inv(information) + shifts.T @ shifts
