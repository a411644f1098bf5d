"""Tier T1: from pixels to positions, and moves between positions."""

from math import hypot
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from bridge.contract.base import (
    Cites,
    Direction,
    Name,
    Pixel,
    Request,
    Result,
    Since,
    ToolSpec,
    Vector,
)
from bridge.contract.basic import ContactForce, Speed
from bridge.contract.media import ColourImage
from bridge.contract.observation import ActionResult

MAX_MARKS = 32  # in one call
MAX_ROTATION = 12.6  # radians: two turns


def require_one_of(request: Request, *names: str) -> None:
    given = [name for name in names if getattr(request, name) is not None]
    if len(given) != 1:
        raise ValueError(f"give exactly one of {', '.join(names)}; got {' and '.join(given) or 'none'}")


class MarkPoint(Request):
    """Turn a pixel of the newest observation into a 3D point on the surface seen there. Check the overlay,
    then pass the result's id as `point` to other tools. A mark does not follow its object: mark again after
    the object moves."""

    observation: Annotated[Name, Cites("observation")] = Field(description="The newest observation's id.")
    camera: Name = Field(description="The camera whose image the pixel is in.")
    pixel: Pixel = Field(description="(u, v): right and down from the top left of the image.")
    second_camera: Name | None = Field(
        None, description="With second_pixel: triangulate a point in free space, or where depth is missing."
    )
    second_pixel: Pixel | None = Field(None, description="The same point in the second camera's image.")
    more_pixels: Annotated[list[Pixel] | None, Field(max_length=MAX_MARKS - 1), Since(2)] = Field(
        None, description="Others to mark in the same image."
    )

    @model_validator(mode="after")
    def _second_view_is_whole(self) -> Self:
        if (self.second_camera is None) != (self.second_pixel is None):
            raise ValueError("second_camera and second_pixel go together")
        if self.second_camera == self.camera:
            raise ValueError("second_camera must differ from camera")
        if self.second_camera is not None and self.more_pixels:
            raise ValueError("more_pixels cannot be triangulated: give it without second_camera")
        return self


class MarkedPoint(BaseModel):
    """One of several marks, with the fields of mark_point's result."""

    id: str
    position: Vector
    normal: Vector | None
    uncertainty: float


class MarkPointResult(Result):
    position: Vector | None = Field(None, description="Metres in base_link.")
    normal: Vector | None = Field(None, description="Out of the surface. None for a triangulated point.")
    uncertainty: float | None = Field(
        None, description="Metres: the radius that holds the true point about 95 times in 100."
    )
    overlay: ColourImage | None = Field(None, repr=False, description="The image with the mark drawn on it.")
    marks: Annotated[list[MarkedPoint] | None, Since(2)] = Field(
        None, description="With more_pixels: every mark, that of pixel first."
    )


class MoveTo(Request):
    """Move the tool point, which lies between the fingertips, round whatever the cameras see. Give one of
    point, position, delta and home, or none to turn on the spot. A mark lies on a surface, so add an offset such as
    [0, 0, 0.1] to stop above it. The fingertips end 5 mm beyond the tool point when open and 18 mm when closed. To
    touch something, set until_contact."""

    point: Annotated[Name | None, Cites("mark")] = Field(None, description="A mark's id.")
    position: Vector | None = Field(None, description="Metres in base_link; z is up.")
    delta: Vector | None = Field(None, description="Metres from where the tool point is, in base_link's axes.")
    offset: Vector | None = Field(None, description="Metres added to the target, in base_link's axes.")
    approach: Direction | None = Field(
        None, description="Where the fingers point; [0, 0, -1] is down. Default: as now."
    )
    jaw: Direction | None = Field(
        None, description="The line the fingers close along; its sign is ignored. Default: as now."
    )
    path: Literal["free", "straight"] = Field(
        "free", description="free goes round obstacles; straight keeps to the line or is refused."
    )
    speed: Speed = 1.0
    until_contact: ContactForce | None = Field(
        None,
        description="Newtons, 1 to 150. Go slowly and straight, let the fingers or the held object touch, "
        "and stop at this force or at the target.",
    )
    preview: bool = Field(False, description="Plan and check only; nothing moves.")
    rotate: Annotated[Vector | None, Since(2)] = Field(
        None,
        description="Turn about the tool point: axis in base_link times radians, right-handed, even past 180 degrees.",
    )
    via: Annotated[list[Vector] | None, Since(2)] = Field(
        None, max_length=50, description="Positions to pass on the way, with rounded corners."
    )
    keep_level: Annotated[bool | None, Since(2)] = Field(None, description="Never tilt the hand, as for a full cup.")
    home: Annotated[bool, Since(2)] = Field(False, description="Go back to the viewing pose in which the run began.")

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        placed = [name for name in ("point", "position", "delta") if getattr(self, name) is not None]
        aimed = [name for name in ("approach", "jaw") if getattr(self, name) is not None]
        if self.home and (placed or aimed or self.rotate or self.offset):
            raise ValueError("home is a whole pose: give no point, position, delta, offset, approach, jaw or rotate")
        if self.rotate and aimed:
            raise ValueError(f"give rotate or {' and '.join(aimed)}, not both")
        if self.rotate and hypot(*self.rotate) > MAX_ROTATION:
            raise ValueError(f"rotate is in radians, and at most {MAX_ROTATION} long")
        if placed or self.offset or not (self.home or aimed or self.rotate):
            require_one_of(self, "point", "position", "delta")
        return self


class MoveToResult(ActionResult):
    position_error: float | None = Field(None, description="Metres from the target, by the joint encoders.")
    rotation_error: float | None = Field(None, description="Radians from the target orientation.")
    contact: bool | None = Field(None, description="A contact force ended the move.")
    duration: float | None = Field(None, description="Seconds that the planned motion takes.")
    waypoints: list[Vector] = Field([], description="The tool point's planned path. Only in a preview.")


MARK_POINT = ToolSpec("mark_point", "T1", "plans", MarkPoint, MarkPointResult)
MOVE_TO = ToolSpec("move_to", "T1", "acts", MoveTo, MoveToResult)
