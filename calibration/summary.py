"""A solution's figures, as the terminal, the report and `--json` give them."""

from dataclasses import dataclass

import numpy as np

from bridge.calibration_file import Calibration
from bridge.geometry import Array, angle_between, describe, norm

from .solving import Solution, bounds


@dataclass(frozen=True)
class CameraFigures:
    """Metres, radians and pixels. A camera that was tied in by one view has no pose to hold out."""

    views: int
    residual: float
    held_out_pixels: float | None
    held_out_distance: float | None
    position_bound: float
    rotation_bound: float
    shift_from_guess: float
    turn_from_guess: float


def _rms(errors: list[Array]) -> float:
    return float(np.sqrt(np.square(np.vstack(errors)).sum(1).mean()))


def held_out(solution: Solution, camera: str) -> list[tuple[int, Array, Array]]:
    """For each pose: its number, and the errors when it is left out of the fit, in pixels and metres at the board."""
    fit, found = solution.fit, []
    for view, errors in zip(fit.moving, fit.held_out, strict=True):
        if (seen := view.sighting).camera == camera:
            found.append(
                (seen.shot + 1, errors, errors * fit.bundle.board_in_camera(seen)[2, 3] / seen.intrinsics[0, 0])
            )
    return found


def camera_figures(solution: Solution) -> dict[str, CameraFigures]:
    figures = {}
    for name, camera in solution.calibration.cameras.items():
        errors = [view.errors for view in (*solution.fit.moving, *solution.fit.still) if view.sighting.camera == name]
        left_out, guess = held_out(solution, name), solution.capture.config.cameras[name].pose
        figures[name] = CameraFigures(
            len(errors),
            _rms(errors),
            _rms([pixels for _, pixels, _ in left_out]) if left_out else None,
            _rms([metres for _, _, metres in left_out]) if left_out else None,
            *bounds(camera),
            norm(camera.pose[:3, 3] - guess[:3, 3]),
            angle_between(camera.pose, guess),
        )
    return figures


def camera_table(solution: Solution) -> list[list[str]]:
    """A heading, then a row for each camera."""
    rows = [["Camera", "Views", "Residual", "Held out", "95% within", "From the guess"]]
    for name, found in camera_figures(solution).items():
        rows.append(
            [
                name,
                str(found.views),
                f"{found.residual:.3f} px",
                "none" if found.held_out_distance is None else f"{found.held_out_distance * 1000:.2f} mm",
                f"{found.position_bound * 1000:.2f} mm, {np.degrees(found.rotation_bound):.3f} deg",
                f"{found.shift_from_guess * 1000:.1f} mm, {np.degrees(found.turn_from_guess):.2f} deg",
            ]
        )
    return rows


def other_findings(calibration: Calibration) -> dict[str, str]:
    findings = {}
    for name, camera in calibration.cameras.items():
        if (depth := camera.depth) is not None:
            findings[f"Depth of {name}"] = (
                f"times {depth.scale:.4f}, {depth.offset * 1000:+.1f} mm, unwarped: within {2 * depth.sigma:.2%}"
            )
    if (table := calibration.table) is not None:
        tilt = np.degrees(np.arctan(norm(table.slope)))
        findings["Table"] = (
            f"{table.height * 1000:+.1f} ± {table.sigma * 1000:.1f} mm at the base, {tilt:.2f} deg off level"
        )
    if (tool := calibration.tool) is not None:
        findings["Tool point"] = f"{describe(tool.point, 4)} m ± {tool.sigma * 1000:.1f} mm, yaw {tool.yaw:+.3f} rad"
    if (load := calibration.payload) is not None:
        place = "" if load.centre is None else f", at {describe(load.centre)} m on the flange"
        findings["Payload"] = f"{load.mass:+.2f} ± {load.mass_sigma:.2f} kg beyond the controller's setting{place}"
        if load.tool_mass is not None:
            agrees = "Keep tool.mass: this measurement is too close to it, or too rough, to correct it."
            findings["Cell file"] = load.correction(load.tool_mass - load.mass) or agrees
        findings["Wrench bias"] = f"{describe(load.force_bias, 1)} N, {describe(load.torque_bias, 2)} N m"
    return findings
