"""What can be wrong with a capture. Each test names its cause, so that it never becomes a confident answer."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincinv

from bridge.config import CellConfig
from bridge.errors import ArmbridgeError
from bridge.geometry import Array, angle_between, norm

from .bundle import Bundle, Linearised, mount_to_mount
from .detection import Sighting
from .handeye import AGREEMENT, turning

MIN_POSES = 8
MIN_TURNING = np.radians(4)  # rms about a second axis
MIN_AGREEING = 0.7  # the share of a camera's views that must fit one solution
STILL = 0.5  # pixels by which a fixed camera's view of the table board may vary
MOVE_EXPLAINS, LEAST_MOVE = 0.7, 0.0005  # the share of the squared error, and metres
FALSE_MOVE = 1e-5  # the chance that noise passes for one supposed move
LENS_EXPLAINS, LEAST_LENS_ERROR = 0.35, 0.7  # likewise, and pixels


def lacking(config: CellConfig, flanges: Array, sightings: Sequence[Sighting]) -> str | None:
    """Why these views of one board by one camera cannot fix the camera, if they cannot."""
    first, poses = sightings[0], flanges[[sighting.shot for sighting in sightings]]
    gaps = np.abs(poses[:, None] - poses).max((2, 3))
    distinct = int((~np.tril(gaps < 0.01, -1).any(1)).sum())
    if distinct < MIN_POSES:
        return f"too few poses: it saw the {first.role} board from {distinct} different poses, and needs {MIN_POSES}"
    spread = turning(np.array([mount_to_mount(config, flanges, sighting) for sighting in sightings]))
    if spread[2] < MIN_TURNING:
        how = "about one axis only" if spread[0] > 2 * MIN_TURNING else "too little"
        return (
            f"the poses rotate {how}, which leaves its position open. Tilt the tool by 20 degrees or more, "
            "in different directions"
        )
    return None


def require_agreement(sightings: Sequence[Sighting], agreeing: int) -> None:
    if agreeing >= max(MIN_AGREEING * len(sightings), MIN_POSES):
        return
    camera, role = sightings[0].camera, sightings[0].role
    if turning(np.array([sighting.pose for sighting in sightings]))[0] < MIN_TURNING / 4:
        raise ArmbridgeError(
            f"the {role} board stands still in the images of camera {camera!r} while the arm moves: the camera was "
            f"swapped for another, or the board is not on the {'gripper' if role == 'hand' else 'table'}"
        )
    raise ArmbridgeError(
        f"only {agreeing} of the {len(sightings)} views from camera {camera!r} fit the arm's poses: the images are "
        f"paired with the wrong poses, or the {role} board or the camera is loose"
    )


def merge_still_views(views: Mapping[str, Sequence[Sighting]]) -> list[Sighting]:
    """One sighting of the table board for each fixed camera. Refuses if they changed during the capture."""
    merged, changes = [], {}
    for camera, sightings in views.items():
        pixels = np.full((len(sightings), max(sighting.ids.max() for sighting in sightings) + 1, 2), np.nan)
        points = np.zeros((pixels.shape[1], 3))
        for row, sighting in zip(pixels, sightings, strict=True):
            row[sighting.ids], points[sighting.ids] = sighting.pixels, sighting.points
        ids = np.flatnonzero(np.isfinite(pixels[..., 0]).any(0))
        usual = np.nanmedian(pixels[:, ids], axis=0)
        away = np.nanmedian(np.linalg.norm(pixels[:, ids] - usual, axis=2), axis=1) > STILL
        if away.mean() > 0.5 and (away[1:] & away[:-1]).sum() > 0.8 * len(away):
            raise ArmbridgeError(
                f"the table board moves with the arm in the images of camera {camera!r}, which should be fixed: "
                "it was swapped for the wrist camera, or the board is not on the table"
            )
        if (away[1:] & away[:-1]).any():
            changes[camera] = sightings[1 + int(np.argmax(away[1:] != away[:-1]))].shot
        merged.append(replace(sightings[0], ids=ids, points=points[ids], pixels=usual))
    if changes:
        camera, shot = next(iter(changes.items()))
        if len(changes) < len(views):
            cause = f"camera {camera!r} moved, or was swapped for another,"
        else:
            cause = "the table board moved, or a fixed camera moved or was swapped,"
        raise ArmbridgeError(f"{cause} before pose {shot + 1}. Fasten it, and capture again")
    return merged


@dataclass(frozen=True)
class _Trial:
    """What further unknowns would explain."""

    share: float
    values: Array
    step: Array  # what they would change in the others


def _try_unknowns(views: Sequence[Linearised], extras: Sequence[Array], concerned: Sequence[bool]) -> _Trial:
    """Plain least squares, as the errors that are looked for would be weighted away."""
    known = np.vstack([view.jacobian.reshape(view.errors.size, -1) for view in views])
    extra = np.vstack([columns.reshape(-1, columns.shape[-1]) for columns in extras])
    errors = np.concatenate([view.errors.ravel() for view in views])
    rows = np.repeat(concerned, [view.errors.size for view in views])
    left, steps = [], []
    for design in (known, np.hstack([known, extra])):
        steps.append(-np.linalg.lstsq(design.T @ design, design.T @ errors, rcond=None)[0])
        left.append(float(np.square(errors + design @ steps[-1])[rows].sum()))
    size = known.shape[1]
    return _Trial(1 - left[1] / max(left[0], 1e-12), steps[1][size:], steps[1][:size])


def _moves(bundle: Bundle, views: Sequence[Linearised]) -> Iterator[tuple[_Trial, str, int]]:
    """For each board and camera, and each pose: suppose that it moved just before. Yields what fits."""
    parts = [(f"the {role} board", columns) for role, columns in bundle.board_columns.items()]
    parts += [(f"camera {name!r}", columns) for name, columns in bundle.camera_columns.items()]
    for label, columns in parts:
        own = [view for view in views if view.jacobian[..., columns].any()]
        for shot in sorted({view.sighting.shot for view in own})[3:-2]:
            extras = [view.jacobian[..., columns][..., :6] * (view.sighting.shot >= shot) for view in own]
            if (trial := _try_unknowns(own, extras, [True] * len(own))).share > _beyond_chance(len(own)):
                yield trial, label, shot


def _beyond_chance(views: int) -> float:
    """The share that six more unknowns must explain. The arm's errors shift a view whole: two numbers each."""
    return max(MOVE_EXPLAINS, float(betaincinv(6 / 2, max(2 * views - 12, 4) / 2, 1 - FALSE_MOVE)))


def require_nothing_moved(bundle: Bundle, moving: Sequence[Linearised]) -> None:
    trials = list(_moves(bundle, moving))
    if not trials:
        return
    trial, label, shot = max(trials, key=lambda found: found[0].share)
    shift, turn = norm(trial.values[:3]), norm(trial.values[3:])
    if shift + 0.15 * turn > LEAST_MOVE:
        raise ArmbridgeError(
            f"{label} moved by about {shift * 1000:.1f} mm and {np.degrees(turn):.1f} degrees before pose {shot + 1}. "
            "Fasten it, and capture again"
        )


def lens_errors(bundle: Bundle, views: Sequence[Linearised]) -> Iterator[tuple[str, Array]]:
    """A note for each camera whose intrinsics do not fit, with how far that may have shifted the unknowns."""
    for name in bundle.cameras:
        own = [view.sighting.camera == name for view in views]
        if sum(own) < MIN_POSES:
            continue
        extras = [_by_intrinsics(view.sighting) * mine for view, mine in zip(views, own, strict=True)]
        trial = _try_unknowns(views, extras, own)
        if trial.share > LENS_EXPLAINS and np.abs(trial.values).max() > LEAST_LENS_ERROR:
            focal, across, down = trial.values
            note = (
                f"The intrinsics of camera {name!r} seem off by {focal:+.1f} pixels in focal length and "
                f"({across:+.1f}, {down:+.1f}) at the centre. The uncertainty allows for it."
            )
            yield note, trial.step


def _by_intrinsics(sighting: Sighting) -> Array:
    by_focal = (sighting.pixels - sighting.intrinsics[:2, 2]) / sighting.intrinsics[0, 0]
    return np.dstack([by_focal, np.broadcast_to(np.eye(2), (len(by_focal), 2, 2))])


def why_left_out(bundle: Bundle, sighting: Sighting) -> str:
    errors = [bundle.rms(replace(sighting, shot=shot)) for shot in range(len(bundle.flanges))]
    which = f"Left out the image of camera {sighting.camera!r} at pose {sighting.shot + 1}"
    if min(errors) < min(AGREEMENT, errors[sighting.shot] / 4):
        return f"{which}: it is paired with the wrong pose, and belongs to pose {np.argmin(errors) + 1}."
    return f"{which}: it is {errors[sighting.shot]:.1f} pixels from where the others put it."


def require_not_swapped(config: CellConfig, found: Mapping[str, Array]) -> None:
    for name, pose in found.items():
        gaps = {
            other: norm(pose[:3, 3] - guess.pose[:3, 3]) + 0.3 * angle_between(pose, guess.pose)
            for other, guess in config.cameras.items()
            if guess.mount == config.cameras[name].mount
        }
        nearest = min(gaps, key=gaps.__getitem__)
        if gaps[name] > 0.1 and gaps[nearest] < 0.3 * gaps[name]:
            raise ArmbridgeError(
                f"camera {name!r} is where the cell has camera {nearest!r}: they were swapped. Exchange their serials "
                "in the cell file or, if the names are as you want them, their poses"
            )
