"""A capture: the observations that a calibration is solved from. Saved, it is capture.json and images/."""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from bridge.board import HAND_BOARD, TABLE_BOARD, Board
from bridge.calibration_file import first_problem, read_versioned
from bridge.config import CellConfig
from bridge.contract import Observation, RobotState
from bridge.errors import ArmbridgeError, RecordError
from bridge.geometry import Array
from bridge.motion.kinematics import Kinematics
from bridge.record.blobs import BlobStore

FORMAT, VERSION = "armbridge-capture", 1
MAX_FILE_SIZE = 20_000_000  # bytes
MAX_SHOTS = 500

Role = Literal["table", "hand"]
DEFAULT_BOARDS: dict[Role, Board] = {"table": TABLE_BOARD, "hand": HAND_BOARD}


class Capture(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal["armbridge-capture"] = "armbridge-capture"
    version: Literal[1] = 1
    date: datetime = Field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    config: CellConfig = Field(description="The cell before calibration. Its camera poses are the first guess.")
    boards: dict[Role, Board] = Field(DEFAULT_BOARDS, description="As the user described them.")
    shots: list[Observation] = Field([], max_length=MAX_SHOTS, description="One for each pose, in order.")

    @model_validator(mode="after")
    def _shots_are_whole(self) -> Self:
        for number, shot in enumerate(self.shots, 1):
            if shot.robot is None:
                raise ValueError(f"pose {number} has no robot state")
            for name, image in shot.images.items():
                if name not in self.config.cameras:
                    raise ValueError(f"pose {number} has an image from {name!r}, which is not a camera of the cell")
                if image.rgb.shape != (*image.depth.shape, 3) or np.diag(image.intrinsics).min() <= 0:
                    raise ValueError(f"pose {number}: the colour, depth and intrinsics of {name!r} do not fit together")
        return self

    def flanges(self) -> Array:
        """The flange's pose at each shot."""
        joints = np.reshape(
            [robot_of(shot).joints for shot in self.shots], (-1, len(Kinematics.of(self.config).levers))
        )
        return Kinematics.of(self.config).flange(joints)

    @property
    def robot_seconds(self) -> float:
        return self.shots[-1].time - self.shots[0].time if self.shots else 0.0

    def save(self, folder: str | Path) -> None:
        folder = Path(folder)
        try:
            (folder / "images").mkdir(parents=True, exist_ok=True)
            text = self.model_dump_json(indent=1, context=BlobStore(folder / "images"))
            with (folder / "capture.json").open("x", encoding="utf-8") as file:
                file.write(text)
        except (OSError, ValueError) as error:
            raise ArmbridgeError(f"the capture cannot be saved in {folder}: {error}") from error


def usable_boards(boards: Mapping[Role, Board]) -> dict[Role, Board]:
    if not boards or not boards.keys() <= DEFAULT_BOARDS.keys():
        raise ArmbridgeError("a calibration needs a table board, a hand board or both")
    if len(boards) == 2 and set(boards["table"].ids) & set(boards["hand"].ids):
        raise ArmbridgeError("the table board and the hand board share marker ids: give one another first_id")
    return dict(boards)


def robot_of(shot: Observation) -> RobotState:
    assert shot.robot is not None
    return shot.robot


def load_capture(folder: str | Path) -> Capture:
    """From a capture's folder, its capture.json, or the folder of the run that made it."""
    given = Path(folder).expanduser()
    path = next((p for p in (given, given / "capture" / "capture.json") if p.is_file()), given / "capture.json")
    content = read_versioned(path, "capture", FORMAT, VERSION, MAX_FILE_SIZE)
    try:
        return Capture.model_validate(content, context=BlobStore(path.parent / "images"))
    except ValidationError as error:
        raise ArmbridgeError(f"capture {path}: {first_problem(error)}") from error
    except RecordError as error:
        raise ArmbridgeError(f"capture {path}: image {error}") from error
