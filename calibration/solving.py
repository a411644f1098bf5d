"""From a capture to a calibration, with a verdict."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from bridge.calibration_file import Calibration
from bridge.config import CameraCalibration
from bridge.errors import ArmbridgeError

from .bench import measure_table, measure_tool
from .cameras import CameraFit, fit_cameras
from .capture import Capture, robot_of
from .depth import with_depth
from .payload import measure_payload, with_tool
from .scan import scans_of

RADIUS_95 = 2.8  # standard deviations along each axis that hold 95% of errors in three dimensions
GOOD, FAIR = (0.002, np.radians(0.2)), (0.01, np.radians(1.0))  # the 95% bounds that earn each verdict
DEPTH_SHOTS = 5


@dataclass(frozen=True)
class Solution:
    calibration: Calibration
    capture: Capture
    fit: CameraFit


def bounds(camera: CameraCalibration) -> tuple[float, float]:
    """The metres and radians within which the true pose lies, at least 95 times in 100."""
    return RADIUS_95 * camera.position_sigma, RADIUS_95 * camera.rotation_sigma


def solve(capture: Capture) -> Solution:
    """Needs no cell. Raises `ArmbridgeError`, naming the cause, if the capture cannot give a sound answer."""
    if not capture.config.cameras:
        raise ArmbridgeError("the cell has no camera to calibrate")
    fit = fit_cameras(capture)
    verdict = _verdict(fit.cameras)
    config = capture.config.model_copy(update={"cameras": with_depth(capture, fit)})
    sound = sorted({view.sighting.shot for view in fit.moving})
    shots = scans_of(config, [capture.shots[index] for index in sound[:: -(-len(sound) // DEPTH_SHOTS)]])
    board = (
        (fit.bundle.boards["table"], fit.finder.boards["table"].sheet_size) if "table" in fit.bundle.boards else None
    )
    table = measure_table(config, [scan for shot in shots for scan in shot], board)
    tool = measure_tool(config, shots)
    notes = list(fit.notes)
    if table is None:
        notes.append("No table was seen within 15 cm of the configured one, which is kept.")
    if tool is None:
        notes.append("The cameras did not see a 2F-85 near the configured tool point, which is kept.")
    wrenches = np.array([robot_of(capture.shots[index]).wrench for index in sound])
    includes_board = "hand" in fit.bundle.boards or robot_of(capture.shots[0]).gripping
    calibration = Calibration(
        date=capture.date,
        cameras=config.cameras,
        table=table,
        tool=tool,
        payload=with_tool(measure_payload(capture.flanges()[sound], wrenches), config.tool, includes_board),
        verdict=verdict,
        notes=tuple(notes),
    )
    return Solution(calibration, capture, fit)


def _verdict(cameras: dict[str, CameraCalibration]) -> Literal["good", "fair"]:
    for name, camera in cameras.items():
        shift, turn = bounds(camera)
        if not (shift <= FAIR[0] and turn <= FAIR[1]):
            raise ArmbridgeError(
                f"camera {name!r} is fixed only within {shift * 1000:.0f} mm and {np.degrees(turn):.1f} degrees. "
                "Show it a larger or nearer board from more varied poses, and check that nothing is loose"
            )
    return "good" if all(np.less_equal(bounds(camera), GOOD).all() for camera in cameras.values()) else "fair"
