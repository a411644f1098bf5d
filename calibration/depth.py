"""Each camera's depth scale, offset and warp, from boards whose poses the colour images gave, and from the table."""

from collections.abc import Iterator

import cv2
import numpy as np

from bridge.config import CameraCalibration, CellConfig
from bridge.contract import Image
from bridge.errors import ArmbridgeError
from bridge.geometry import Array
from bridge.motion.kinematics import Kinematics
from bridge.perception.depth_fit import DepthFit, Sighting
from bridge.perception.known_surfaces import TableInView, samples_of
from bridge.perception.planes import Plane
from bridge.perception.view import View

from .cameras import CameraFit
from .capture import Capture, robot_of

STRIDE = 6  # pixels between samples of a board
BOARD_MISFIT = 0.0005  # metres: a board is not quite flat, nor quite where the fit has it
FEWEST_SAMPLES = 30
MAX_ERROR = 0.1  # of the distance; a sample that is further off is of something else
WRIST_TABLES = 6  # how many of a wrist camera's views of the table are used


def with_depth(capture: Capture, fit: CameraFit) -> dict[str, CameraCalibration]:
    """The fitted cameras, each with its depth correction. A camera whose depth is right gets none."""
    cameras = {name: camera.model_copy(update={"depth": None}) for name, camera in fit.cameras.items()}
    config = capture.config.model_copy(update={"cameras": cameras, "calibration_hash": None})
    sightings = [sighting for name in cameras for sighting in _sightings(capture, fit, config, name)]
    found, warped = DepthFit(config, sightings), frozenset[str]()
    while found.hypothesis.moved:  # none has: their poses were measured just now
        found = DepthFit(config, sightings, warped := warped | found.hypothesis.moved)
    if not found.is_plausible:
        raise ArmbridgeError("the depth images contradict the boards that the colour images show: is depth aligned?")
    return {name: camera.model_copy(update={"depth": found.correction(name)}) for name, camera in cameras.items()}


def _sightings(capture: Capture, fit: CameraFit, config: CellConfig, name: str) -> Iterator[Sighting]:
    camera, kinematics = config.cameras[name], Kinematics.of(config)

    def view_of(shot: int) -> View:
        image, joints = capture.shots[shot].images[name], robot_of(capture.shots[shot]).joints
        pose = kinematics.flange(joints) @ camera.pose if camera.mount == "flange" else camera.pose
        return View(name, Image(rgb=image.rgb, depth=image.depth, intrinsics=image.intrinsics, pose=pose), camera)

    boards = [view.sighting for view in (*fit.moving, *fit.still) if view.sighting.camera == name]
    views = {board.shot: view_of(board.shot) for board in boards}
    tables = sorted(
        filter(None, (TableInView.find(view, config.table) for view in views.values())),
        key=lambda table: -len(table.places),
    )
    planes = (view.tiles.find_plane() for view in views.values())
    if (plane := tables[0].plane if tables else next(filter(None, planes), None)) is None:
        return
    # A fixed camera's noise is much the same in every image of the table, so one says all that they do.
    for table in tables[: WRIST_TABLES if camera.mount == "flange" else 1]:
        if abs(table.scale - 1) < MAX_ERROR and not _is_the_board(table, fit):
            yield table.sighting(config.table)
    for board in boards:
        if sighting := _on_board(views[board.shot], plane, fit.bundle.board_in_camera(board), board.pixels):
            yield sighting


def _is_the_board(table: TableInView, fit: CameraFit) -> bool:
    """Whether much of the plane is the board that lies on the table."""
    if "table" not in fit.bundle.boards:
        return False
    pose, size = fit.bundle.boards["table"], fit.finder.boards["table"].sheet_size
    local = (table.places - pose[:3, 3]) @ pose[:3, :2]
    return bool(np.all(np.abs(local) < np.divide(size, 2), axis=1).mean() > 0.15)


def _on_board(view: View, plane: Plane, board: Array, corners: Array) -> Sighting | None:
    """`board` is its pose in the optical frame, and `plane` one that the camera's noise was measured on."""
    depth = view.image.depth[::STRIDE, ::STRIDE]
    outline = cv2.convexHull(np.rint(corners / STRIDE).astype(np.int32))
    rows, columns = np.nonzero(cv2.fillConvexPoly(np.zeros(depth.shape, np.uint8), outline, 1))
    rays = (
        np.column_stack([columns * STRIDE, rows * STRIDE, np.ones(len(rows))]) @ np.linalg.inv(view.image.intrinsics).T
    )
    normal = board[:3, 2] * -np.sign(board[:3, 2] @ board[:3, 3])
    true, measured = (normal @ board[:3, 3]) / (rays @ normal), depth[rows, columns].astype(float)
    keep = np.abs(measured / true - 1) < MAX_ERROR
    if keep.sum() < FEWEST_SAMPLES:
        return None
    scale = np.median((measured / true)[keep])
    keep &= np.abs(measured / scale - true) < 0.002 + 4 * plane.pixel_noise * true**2
    samples = samples_of(view, plane, rays[keep], measured[keep], (view.tiles.size / STRIDE) ** 2)
    rotation = view.image.pose[:3, :3]
    points = view.eye + (rays * true[:, None])[keep] @ rotation.T
    return samples.on_surface(points, np.broadcast_to(rotation @ normal, points.shape), BOARD_MISFIT)
