"""Tier T1: objects, and views of the fused point cloud."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from bridge.contract.base import Cites, Name, Pixel, Request, Result, ToolSpec, Vector
from bridge.contract.media import ColourImage

MAX_TEXT = 200
Side = Literal["top", "+x", "-x", "+y", "-y"]


class SceneObject(BaseModel):
    """An object, as the upright box round what the cameras see of it and down to what it stands on."""

    id: str = Field(description="Stands wherever a mark's id does, for the middle of the top.")
    centre: Vector = Field(description="The middle of the box, in base_link.")
    size: Vector = Field(description="Metres along the axes: length, width and height.")
    axes: list[Vector] = Field(description="Three unit vectors in base_link: along, across and up.")
    top: Vector = Field(description="The middle of the box's top.")
    colour: str = Field(description="The colour that most of it has.")
    pixel: dict[str, Pixel] = Field(description="A pixel well inside its outline, for each camera that sees it.")
    score: float | None = Field(None, description="From find: how well it fits the words, 0 to 1.")


class Segment(Request):
    """Measure the object that a mark lies on. Its id stands wherever a mark's does."""

    point: Annotated[Name, Cites("mark")] = Field(description="A mark on the object.")
    touching: bool = Field(False, description="Part it from what it touches by a vision model. Slow.")


class SegmentResult(Result):
    object: SceneObject | None = None
    overlay: ColourImage | None = Field(None, repr=False, description="The marked image with the object's mask.")


class Find(Request):
    """List the objects in view with their sizes, best match first. Their ids stand wherever a mark's does, for the
    middle of the top, until they move."""

    text: str = Field("", max_length=MAX_TEXT, description='Such as "small red block" or "mug". Default: all.')


class FindResult(Result):
    objects: list[SceneObject] = Field([], description="Best match first; with no text, nearest to the base first.")
    unmatched: list[str] = Field([], description="The words that played no part in the match.")
    seen_in: str | None = Field(None, description="The observation in which the pixels can be marked.")
    overlay: ColourImage | None = Field(None, repr=False, description="One image with the objects' masks, numbered.")


class OrthoView(Request):
    """Draw all cameras' depth to scale, without perspective. To mark it, give its id as observation and its side as
    camera."""

    side: Side = Field("top", description="Where it is seen from.")
    point: Annotated[Name | None, Cites("mark")] = Field(None, description="Show only what is round this mark.")


class OrthoViewResult(Result):
    image: ColourImage | None = Field(None, repr=False, description="Hatched where nothing was seen.")
    origin: Vector | None = Field(None, description="A point in base_link that pixel (0, 0) shows.")
    right: Vector | None = Field(None, description="Metres in base_link from one column to the next.")
    down: Vector | None = Field(None, description="Metres in base_link from one row to the next.")


SEGMENT = ToolSpec("segment", "T1", "plans", Segment, SegmentResult)
FIND = ToolSpec("find", "T1", "plans", Find, FindResult)
ORTHO_VIEW = ToolSpec("ortho_view", "T1", "plans", OrthoView, OrthoViewResult)
