"""Calibrating a running cell: doubt the cameras, capture, solve, and put the result in force."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from bridge import Cell
from bridge.board import Board
from bridge.calibration_file import Calibration
from bridge.config import CellConfig
from bridge.errors import ArmbridgeError
from bridge.gate.gate import Gate

from .alignment import FINE
from .capture import DEFAULT_BOARDS, Capture, Role, usable_boards
from .checking import align, fits
from .collecting import show_boards, visit_taught
from .mover import Mover, Progress
from .scan import scans_of
from .solving import solve
from .taught import as_poses

# The doubt about a first guess, as one standard deviation: once depth has confirmed it, and otherwise.
CONFIRMED, ROUGH = (0.008, np.radians(0.7)), (0.02, np.radians(2))
SPEED = 0.5
SETTLED, MAX_PASSES = 0.9, 4  # the share of the robot that each camera is to meet, and the further searches for that


def _quietly(step: str) -> None:
    pass


def calibrate(
    cell: Cell,
    *,
    boards: Mapping[Role, Board] = DEFAULT_BOARDS,
    poses: ArrayLike | None = None,
    speed: float = SPEED,
    save_capture: str | Path | None = None,
    progress: Progress = _quietly,
) -> Calibration:
    """Calibrate all cameras, the table, the tool point and the payload. An embedded cell takes up the result.

    poses: joint angles to visit, N x 6, in place of planned ones.
    save_capture: a folder for the capture, which is saved before it is solved.
    """
    capture = collect(cell, boards=boards, poses=poses, speed=speed, progress=progress)
    if save_capture is not None:
        capture.save(save_capture)
    progress("solving")
    calibration = solve(capture).calibration
    put_in_force(cell, calibration.apply(cell.config))
    return calibration


def collect(
    cell: Cell,
    *,
    boards: Mapping[Role, Board] = DEFAULT_BOARDS,
    poses: ArrayLike | None = None,
    speed: float = SPEED,
    progress: Progress = _quietly,
) -> Capture:
    """Move through the poses and back to the start."""
    if not cell.config.cameras:
        raise ArmbridgeError("the cell has no camera to calibrate")
    taught = None if poses is None else as_poses(poses)
    capture = Capture(config=cell.config, boards=usable_boards(boards))
    with _cameras_doubted(cell):
        mover = Mover(cell, speed)
        if taught is None:
            show_boards(mover, boards, progress)
        else:
            visit_taught(mover, taught, progress)
        progress("going back to the start")
        if not mover.go_back():
            progress(f"the arm stays where it is, as the way back is blocked: {mover.refusal}")
    return capture.model_copy(update={"shots": mover.shots})


def put_in_force(cell: Cell, config: CellConfig) -> None:
    """Only the host of a gate can change its calibration. A remote one goes on with what it was started with."""
    if isinstance(cell.transport, Gate):
        cell.transport.recalibrate(config)


@contextmanager
def _cameras_doubted(cell: Cell) -> Iterator[None]:
    """A camera that is far off shows the gate a ghost of the arm and a tilted table, and it refuses every move.

    So each pose is first corrected from depth, and the gate is told how little to trust it.
    """
    before = cell.config
    alignment = align(before, scans_of(before, [cell.observe()]))
    # The check's search need only tell that a camera is off, and can end with it still centimetres from its place.
    for _ in range(MAX_PASSES):
        if all(fit.met > SETTLED or not fit.samples for fit in map(alignment.fit, before.cameras)):
            break
        alignment.converge(FINE)
    cameras = {}
    for name, camera in before.cameras.items():
        if fits(alignment, name) and alignment.fit(name).met > 0.5:
            pose, (position, rotation) = alignment.mounting(name), CONFIRMED
        else:
            pose, (position, rotation) = camera.pose, np.maximum(ROUGH, (camera.position_sigma, camera.rotation_sigma))
        update = {"pose": pose, "position_sigma": float(position), "rotation_sigma": float(rotation)}
        cameras[name] = camera.model_copy(update=update)
    put_in_force(cell, before.model_copy(update={"cameras": cameras, "calibration_hash": None}))
    try:
        yield
    finally:
        put_in_force(cell, before)
