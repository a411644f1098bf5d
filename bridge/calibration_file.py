"""The calibration file: what `armbridge calibrate` measured, and how it enters a cell's configuration."""

import hashlib
import json
import os
from collections.abc import Collection
from datetime import datetime
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from bridge.config import CameraCalibration, CellConfig, Table
from bridge.contract.base import Vector
from bridge.errors import ArmbridgeError
from bridge.text import read_text

FORMAT, VERSION = "armbridge-calibration", 1
MAX_FILE_SIZE = 1_000_000  # bytes
MASS_TOLERANCE, HEAVIEST_BOARD = 0.1, 0.3  # kilograms


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class MeasuredTable(_Section):
    height: float
    slope: tuple[float, float]
    sigma: float = Field(ge=0, description="Metres: one standard deviation of its height.")


class MeasuredTool(_Section):
    point: Vector = Field(description="The tool point in the flange frame.")
    yaw: float
    sigma: float = Field(ge=0, description="Metres: one standard deviation along each axis.")


class Payload(_Section):
    """What the wrist sensor read beyond the payload that the controller was already compensating."""

    mass: float = Field(description="Kilograms; negative if the controller's payload is too heavy.")
    mass_sigma: float = Field(ge=0)
    centre: Vector | None = Field(None, description="In the flange frame. None if the mass is too small to locate.")
    force_bias: Vector = Field(description="Newtons in the flange's axes, with the tool as it first stood.")
    torque_bias: Vector = Field(description="Newton metres, likewise.")
    tool_mass: float | None = Field(None, description="All that the flange carried; None if the setting is not known.")
    tool_centre_of_gravity: Vector | None = Field(None, description="Of `tool_mass`, in the flange frame.")
    includes_board: bool = Field(False, description="The hand board was on the gripper, and is weighed with it.")

    def correction(self, tool_mass: float) -> str | None:
        """What to write in a cell file whose `tool.mass` is clearly wrong. A cable's pull may be in the measurement."""
        if self.tool_mass is None or self.tool_centre_of_gravity is None:
            return None
        doubt = MASS_TOLERANCE + 3 * self.mass_sigma
        if -doubt <= self.tool_mass - tool_mass <= doubt + HEAVIEST_BOARD * self.includes_board:
            return None
        weighs = f"The tool weighs {self.tool_mass:.2f} ± {self.mass_sigma:.2f} kg"
        if self.includes_board:
            return f"{weighs} with the hand board. Weigh the board, and set tool.mass to the difference."
        centre = ", ".join(f"{round(value, 3) + 0.0:g}" for value in self.tool_centre_of_gravity)
        return f"{weighs}. Set tool.mass to {self.tool_mass:.2f} and tool.centre_of_gravity to [{centre}]."


class Calibration(_Section):
    """A part that is None was not measured, and the cell keeps its own value for it."""

    format: Literal["armbridge-calibration"] = "armbridge-calibration"
    version: Literal[1] = 1
    date: datetime
    cameras: dict[str, CameraCalibration] = Field(min_length=1)
    table: MeasuredTable | None = None
    tool: MeasuredTool | None = None
    payload: Payload | None = None
    verdict: Literal["good", "fair"] = "good"
    notes: tuple[str, ...] = Field((), description="What was corrected or left out, and why.")

    @model_validator(mode="after")
    def _poses_are_rigid(self) -> Self:
        for name, camera in self.cameras.items():
            rotation = camera.pose[:3, :3]
            rigid = np.allclose(rotation @ rotation.T, np.eye(3), atol=1e-4) and np.linalg.det(rotation) > 0
            if not rigid or not np.array_equal(camera.pose[3], (0, 0, 0, 1)):
                raise ValueError(f"the pose of camera {name!r} is not a rotation and a translation")
        return self

    def text(self) -> str:
        """The file as `save` writes it."""
        return self.model_dump_json(indent=2) + "\n"

    @property
    def hash(self) -> str:
        """SHA-256 of `text`: that of the file, which a change of line endings or spacing does not alter."""
        return hashlib.sha256(self.text().encode()).hexdigest()

    def apply(self, config: CellConfig) -> CellConfig:
        """The configuration with this calibration in it. Refuses one that was made for other cameras."""
        cameras = {name: self._camera(name, camera) for name, camera in config.cameras.items()}
        changes: dict[str, object] = {"cameras": cameras, "calibration_hash": self.hash}
        if self.table is not None:
            changes["table"] = Table(height=self.table.height, slope=self.table.slope)
        if self.tool is not None:
            changes["tool"] = config.tool.model_copy(update={"point": self.tool.point, "yaw": self.tool.yaw})
        return config.model_copy(update=changes)

    def _camera(self, name: str, present: CameraCalibration) -> CameraCalibration:
        measured = self.cameras.get(find_camera(name, self.cameras) or name)
        if measured is None:
            problem = f"the calibration has no camera {name!r}, only {', '.join(map(repr, self.cameras))}"
        elif measured.mount != present.mount:
            problem = f"camera {name!r} is on the {present.mount}, but was calibrated on the {measured.mount}"
        elif present.serial and measured.serial and present.serial != measured.serial:
            problem = (
                f"camera {name!r} was swapped for another: it has serial {present.serial!r}, "
                f"and the calibration is for {measured.serial!r}"
            )
        else:
            return measured.model_copy(update={"serial": present.serial or measured.serial})
        raise ArmbridgeError(f"{problem}. Take the calibration out of the cell file, and run armbridge calibrate")

    def save(self, path: str | Path) -> Path | None:
        """Write the file in one step. One that was there is kept beside it, at the path that this returns."""
        path = Path(path)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            kept = None
            if path.exists() and (previous := path.read_bytes()) != self.text().encode():
                kept = path.with_name(f"{path.stem}.{hashlib.sha256(previous).hexdigest()[:12]}{path.suffix}")
                _write_whole(kept, previous)
            _write_whole(path, self.text().encode())
        except OSError as error:
            raise ArmbridgeError(f"calibration file {path} cannot be written: {error.strerror}") from error
        return kept


def find_camera(name: str, names: Collection[str]) -> str | None:
    """The one of `names` that is meant: itself, or else the only one that differs from it in case alone."""
    alike = [name] if name in names else [other for other in names if other.lower() == name.lower()]
    return alike[0] if len(alike) == 1 else None


def _write_whole(path: Path, data: bytes) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def read_versioned(path: Path, label: str, format_name: str, version: int, limit: int) -> dict[str, object]:
    """A JSON file that says it is this format at this version."""
    try:
        content = json.loads(read_text(path, label, limit))
    except (ValueError, RecursionError) as error:
        raise ArmbridgeError(f"{label} {path} is not JSON: {error}") from error
    if not isinstance(content, dict) or content.get("format") != format_name:
        raise ArmbridgeError(f"{path} is not a {label}: its format is not {format_name!r}")
    if content.get("version") != version:
        raise ArmbridgeError(f"{label} {path} has version {content.get('version')!r:.20}; this release reads {version}")
    return content


def first_problem(error: ValidationError) -> str:
    """Pydantic's first complaint, on one line."""
    problem = error.errors()[0]
    place = ".".join(map(str, problem["loc"]))
    return " ".join(f"{place}{': ' if place else ''}{problem['msg'].removeprefix('Value error, ')}".split())


def load_calibration(path: str | Path) -> Calibration:
    path = Path(path).expanduser()
    content = read_versioned(path, "calibration file", FORMAT, VERSION, MAX_FILE_SIZE)
    try:
        return Calibration.model_validate(content)
    except ValidationError as error:
        raise ArmbridgeError(f"calibration file {path}: {first_problem(error)}") from error
