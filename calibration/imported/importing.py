"""From other tools' files to a calibration of ours. The cell file's rough poses guard against a wrong frame."""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from bridge.calibration_file import Calibration, find_camera
from bridge.config import CameraCalibration, CellConfig
from bridge.errors import ArmbridgeError
from bridge.geometry import Array, angle_between, invert, norm
from bridge.robots.ur import foot_pose

from .files import LABEL, Result, Samples, read_hand_eye
from .frames import ON_THE_ARM, optical_frame_in, parent_frame
from .samples import fit_samples

ASSUMED_SIGMA = (0.003, float(np.radians(0.3)))  # a result does not say how good it is
FROM_THE_GUESS = (0.1, np.radians(25))  # metres and radians beyond which a frame must be wrong
SCALE_TOLERANCE = 0.01


def import_calibration(
    config: CellConfig, files: Mapping[str, Path], aliases: Mapping[str, str], earlier: Calibration | None = None
) -> Calibration:
    """`files` are by camera, and `aliases` say which known frame another name means.

    Every other camera keeps what `earlier` has for it, or else its pose in `config`.
    """
    known = {} if earlier is None else earlier.cameras
    cameras = {name: known.get(find_camera(name, known) or "", guess) for name, guess in config.cameras.items()}
    notes = list(earlier.notes if earlier else ())
    for given, path in files.items():
        if (name := find_camera(given, config.cameras)) is None:
            raise ArmbridgeError(f"the cell file has no camera {given!r}, only {', '.join(map(repr, config.cameras))}")
        guess, content = config.cameras[name], read_hand_eye(path, name)
        try:
            # Other tools know the arm's own frames, which on a wall or a ceiling are not level.
            mount = foot_pose(config.arm) if guess.mount == "base" else np.eye(4)
            theirs = guess.model_copy(update={"pose": invert(mount) @ guess.pose})
            camera, note = (
                _from_result(content, theirs, aliases) if isinstance(content, Result) else _solved(content, theirs)
            )
            _require_near(camera.pose, theirs)
        except ArmbridgeError as error:
            raise ArmbridgeError(f"{LABEL} {path}, for camera {name!r}: {error}") from error
        cameras[name] = camera.model_copy(update={"pose": mount @ camera.pose, "depth": cameras[name].depth})
        notes.append(f"Camera {name!r} is from {path.name}. {note}")
    measured = {} if earlier is None else {"table": earlier.table, "tool": earlier.tool, "payload": earlier.payload}
    now = datetime.now(UTC).replace(microsecond=0)
    return Calibration.model_validate({"date": now, "cameras": cameras, "verdict": "fair", "notes": notes, **measured})


def _from_result(result: Result, guess: CameraCalibration, aliases: Mapping[str, str]) -> tuple[CameraCalibration, str]:
    pose = parent_frame(result.parent, guess.mount, aliases) @ result.pose @ optical_frame_in(result.child, aliases)
    note = f"Its uncertainty is assumed: {ASSUMED_SIGMA[0] * 1000:g} mm and {np.degrees(ASSUMED_SIGMA[1]):.1f} degrees."
    return _placed(guess, pose, *ASSUMED_SIGMA), note


def _solved(samples: Samples, guess: CameraCalibration) -> tuple[CameraCalibration, str]:
    to_invert = guess.mount == "base" and not samples.inverted_if_fixed
    fit = fit_samples(np.linalg.inv(samples.robot) if to_invert else samples.robot, samples.target)
    # These frames are a third of a turn or more apart, so the guess tells which one the samples are in.
    frame, turn = min(ON_THE_ARM[guess.mount].items(), key=lambda item: angle_between(item[1] @ fit.camera, guess.pose))
    notes = [f"It was solved from {len(samples.robot) - len(fit.left_out)} samples, taken to be of {frame}."]
    if fit.left_out:
        notes.append(f"These did not fit, and were left out: {', '.join(map(str, fit.left_out))}.")
    if abs(fit.scale - 1) > SCALE_TOLERANCE:
        notes.append(f"By the arm's motion the target is {fit.scale:.3f} times its stated size; corrected.")
    return _placed(guess, turn @ fit.camera, fit.position_sigma, fit.rotation_sigma), " ".join(notes)


def _placed(camera: CameraCalibration, pose: Array, position_sigma: float, rotation_sigma: float) -> CameraCalibration:
    return camera.model_copy(update={"pose": pose, "position_sigma": position_sigma, "rotation_sigma": rotation_sigma})


def _require_near(pose: Array, guess: CameraCalibration) -> None:
    shift, turn = norm(pose[:3, 3] - guess.pose[:3, 3]), angle_between(pose, guess.pose)
    if shift > max(FROM_THE_GUESS[0], 3 * guess.position_sigma) or turn > FROM_THE_GUESS[1]:
        raise ArmbridgeError(
            f"it is {shift * 1000:.0f} mm and {np.degrees(turn):.0f} degrees from the pose in the cell file. It is for "
            "another camera or in other frames, or that pose needs correcting"
        )
