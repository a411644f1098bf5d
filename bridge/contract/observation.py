"""What the sensors say at one moment."""

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, Field

from bridge.contract.base import Joints, Result, Six, Vector
from bridge.contract.media import ColourImage, DepthImage, Matrix3, Matrix4
from bridge.geometry import Array, describe, invert, transform


class Image(BaseModel):
    """One camera's colour image with aligned depth, free of lens distortion."""

    rgb: ColourImage = Field(repr=False, description="uint8, H x W x 3.")
    depth: DepthImage = Field(repr=False, description="Metres along the optical axis; 0 where there is none.")
    intrinsics: Matrix3 = Field(repr=False, description="The pinhole matrix [[fx 0 cx] [0 fy cy] [0 0 1]].")
    pose: Matrix4 = Field(repr=False, description="Optical frame to base_link, from the cell's calibration.")

    def project(self, position: ArrayLike) -> tuple[float, float]:
        """The pixel (u, v) at which a position in base_link appears. It may lie outside the image."""
        u, v, distance = self.intrinsics @ transform(invert(self.pose), position)
        if distance <= 0:
            raise ValueError(f"{describe(position)} is behind the camera")
        return float(u / distance), float(v / distance)

    def rays(self, pixels: ArrayLike) -> Array:
        """Directions in base_link through pixels (u, v), scaled so that depth x ray reaches the surface."""
        flat = (np.asarray(pixels, dtype=float) - self.intrinsics[:2, 2]) / np.diag(self.intrinsics)[:2]
        return flat @ self.pose[:3, :2].T + self.pose[:3, 2]


class RobotState(BaseModel):
    """The arm and the gripper, in base_link."""

    joints: Joints = Field(description="Joint angles from the base outwards, in radians.")
    position: Vector = Field(description="The tool point, between the fingertip pads.")
    approach: Vector = Field(description="Where the fingers point.")
    jaw: Vector = Field(description="The line that the fingers close along.")
    gripper_width: float = Field(description="The gap between the pads, in metres.")
    wrench: Six = Field(
        description="Force (N) and torque (N m) on the tool, at the flange, in base_link's axes. "
        "The gripper's own weight is taken out; a held object's is not. A newton or two is the sensor's bias."
    )
    gripping: bool = Field(
        False, description="The fingers closed on something and still press on it, by the gripper's word alone."
    )


class Observation(BaseModel):
    """Images and robot state, taken together."""

    id: str = Field("", description="Pass this id to mark_point, exactly as it is.")
    time: float = Field(0.0, description="Seconds on the cell's clock since the run began.")
    images: dict[str, Image] = Field({}, description="By camera name.")
    robot: RobotState | None = None


class ActionResult(Result):
    """The result of a tool that acts."""

    observation: Observation | None = Field(
        None, description="Taken after the world settled. None if the call was refused."
    )
