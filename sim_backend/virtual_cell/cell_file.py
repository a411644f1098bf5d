"""The cell file that describes a virtual cell to the robot backend."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import yaml

from bridge.config import CameraCalibration, CellConfig
from bridge.errors import ArmbridgeError
from bridge.geometry import Array, make_pose, rotation_about, unit
from bridge.text import read_text

from ..field import WORK_AREA
from .protocol import CONSOLE_PORT, require_loopback

if TYPE_CHECKING:
    from .cameras import VirtualCamera
    from .cell import VirtualCell

HEADING = "# Written by armbridge virtual-cell, which replaces this file when it starts again.\n"
MAX_FILE_SIZE = 100_000  # bytes
ROUGH_POSITION, ROUGH_ROTATION = {"base": 0.02, "flange": 0.005}, np.radians(2)


def address_in(path: Path) -> str:
    try:
        relay = yaml.safe_load(read_text(path, "cell file", MAX_FILE_SIZE))["camera_relay"]
    except (yaml.YAMLError, TypeError, KeyError, ValueError, RecursionError) as error:
        raise ArmbridgeError(f"{path} does not describe a virtual cell: it has no camera_relay") from error
    return require_loopback(str(relay).partition(":")[0])


def make_way_for(path: Path) -> None:
    """Remove an earlier virtual cell's file, so that the file's presence means "ready". Any other is kept."""
    try:
        if path.exists():
            if not path.is_file() or read_text(path, "cell file", MAX_FILE_SIZE)[: len(HEADING)] not in ("", HEADING):
                raise ArmbridgeError(f"{path} exists and no virtual cell wrote it: name another file")
            path.unlink()
    except OSError as error:
        raise ArmbridgeError(f"cell file {path} cannot be written: {error.strerror}") from error


def roughly(config: CellConfig, seed: int) -> CellConfig:
    """The camera poses as someone with a tape measure would guess them."""
    random, cameras = np.random.default_rng(seed), {}
    for name, camera in config.cameras.items():
        (axis, way), distance = random.normal(size=(2, 3)), ROUGH_POSITION[camera.mount]
        pose = camera.pose @ make_pose(rotation_about(axis, ROUGH_ROTATION), unit(way) * distance)
        cameras[name] = camera.model_copy(
            update={"pose": pose, "position_sigma": distance, "rotation_sigma": float(ROUGH_ROTATION)}
        )
    return config.model_copy(update={"cameras": cameras})


def write(path: Path, cell: "VirtualCell", config: CellConfig, address: str, arm_address: str, timeout: float) -> None:
    wrist = cell.controller.wrist
    mounting = {"mounting": list(config.arm.mounting)} if any(config.arm.mounting) else {}
    content = {
        "version": 1,
        "robot": {"address": arm_address, "timeout": timeout, "model": cell.controller.model, **mounting},
        **({} if arm_address == address else {"gripper": {"address": address}}),
        "camera_relay": f"{address}:{CONSOLE_PORT}",
        "tool": {"mass": round(wrist.tool_mass, 4), "centre_of_gravity": _numbers(wrist.tool_centre)},
        "limits": {"speed": 1.0},
        "cameras": {name: _camera(camera, cell.camera(name)) for name, camera in config.cameras.items()},
        "table": {"height": round(float(config.table.height_at(*WORK_AREA)), 7) + 0.0},
        "fixtures": [box.model_dump(mode="json") for box in config.fixtures],
        "attachments": [box.model_dump(mode="json") for box in config.attachments],
    }
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_text(HEADING + yaml.safe_dump(content, sort_keys=False, default_flow_style=None, width=120))
        partial.replace(path)
    except OSError as error:
        raise ArmbridgeError(f"cell file {path} cannot be written: {error.strerror}") from error


def _camera(camera: CameraCalibration, device: "VirtualCamera") -> dict[str, Any]:
    _, down, forward, position = camera.pose[:3].T
    pose = {"position": _numbers(position), "look_at": _numbers(position + forward), "up": _numbers(-down)}
    sigmas = {"position_sigma": float(camera.position_sigma), "rotation_sigma": float(camera.rotation_sigma)}
    return {"serial": device.serial, "mount": camera.mount, "resolution": list(device.size), "pose": {**pose, **sigmas}}


def _numbers(vector: Array) -> list[float]:
    return (np.round(vector, 7) + 0.0).tolist()
