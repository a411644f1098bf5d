"""A colour camera's lens as ROS describes it: a `camera_info` YAML file, or one `CameraInfo` message as echoed."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

import cv2
import numpy as np
from pydantic import AliasChoices, AliasPath, BaseModel, BeforeValidator, Field, model_validator

from bridge.geometry import Array

from ..quantities import Number, Word
from ..yaml_text import read_yaml

COEFFICIENTS = {"plumb_bob": (0, 4, 5), "rational_polynomial": (8,), "equidistant": (4,)}


def _either(in_file: str, in_message: str) -> AliasChoices:
    return AliasChoices(AliasPath(in_file, "data"), in_message, in_message.upper())


def _or_none(value: Any) -> Any:
    return value or ()


class CameraInfo(BaseModel, frozen=True):
    width: int = Field(validation_alias=AliasChoices("image_width", "width"))
    height: int = Field(validation_alias=AliasChoices("image_height", "height"))
    matrix: tuple[Number, ...] = Field(validation_alias=_either("camera_matrix", "k"), min_length=9, max_length=9)
    distortion_model: Annotated[Literal["plumb_bob", "rational_polynomial", "equidistant"], Word] = "plumb_bob"
    distortion: Annotated[tuple[Number, ...], BeforeValidator(_or_none)] = Field(
        validation_alias=_either("distortion_coefficients", "d")
    )

    @model_validator(mode="after")
    def _is_a_lens(self) -> Self:
        fx, _, cx, _, fy, cy, *last_row = self.matrix
        if not (min(fx, fy) > 0 and 0 < cx < self.width and 0 < cy < self.height and last_row == [0, 0, 1]):
            raise ValueError("has a camera matrix that does not fit its image, as an uncalibrated camera's zeros do")
        if len(self.distortion) not in COEFFICIENTS[self.distortion_model]:
            wanted = COEFFICIENTS[self.distortion_model][-1]
            raise ValueError(f"has {len(self.distortion)} coefficients, and {self.distortion_model} takes {wanted}")
        return self

    @property
    def intrinsics(self) -> Array:
        return np.reshape(self.matrix, (3, 3))

    def undistortion_map(self) -> Array | None:
        """Where each pinhole pixel lies in the raw image, or None if the two are alike."""
        fisheye = self.distortion_model == "equidistant"
        if not (fisheye or any(self.distortion)):
            return None
        build = cv2.fisheye.initUndistortRectifyMap if fisheye else cv2.initUndistortRectifyMap
        size = self.width, self.height
        return np.dstack(
            build(self.intrinsics, np.array(self.distortion), np.eye(3), self.intrinsics, size, cv2.CV_32FC1)
        )


def load_camera_info(path: Path) -> CameraInfo:
    return read_yaml(path, "camera_info file", CameraInfo)
