"""Tier T1: from pixels to positions, and moves between positions."""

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
    point, position and delta. A mark lies on a surface, so add an offset such as [0, 0, 0.1] to stop above
    it. The fingertips end 5 mm beyond the tool point when open and 18 mm when closed. To touch something, set
    until_contact. To push it, close the fingers, go low beside it, then move on through it with until_contact above
    its sliding force; 20 N slides most things."""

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
        description="Newtons, 1 to 150. Go slowly and straight, let the fingers or the held thing touch, "
        "and stop at this force or at the target.",
    )
    preview: bool = Field(False, description="Plan and check only; nothing moves.")

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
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
