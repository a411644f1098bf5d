"""Tier T2: skills that keep up a contact, or tip a vessel."""

from itertools import pairwise
from math import dist
from typing import Annotated, Self

from pydantic import Field, model_validator

from bridge.contract.base import NUMERIC, Cites, Direction, Name, Number, Request, ToolSpec, Vector, number
from bridge.contract.bench import Force
from bridge.contract.observation import ActionResult

MarkId = Annotated[Name, Cites("mark")]


class Push(Request):
    """Slide an object over the table with the fingertips until its middle is at `to`. It looks and corrects. The
    straight way there must be clear."""

    point: MarkId = Field(description="A mark on the object.")
    to: Annotated[tuple[Number, ...], Field(min_length=2, max_length=3)] = Field(
        description="(x, y) in metres in base_link. A z is ignored."
    )
    force: Force = Field(30.0, description="The most newtons to push with, 3 to 100.")


class PushResult(ActionResult):
    position: Vector | None = Field(None, description="The middle of the object's base, as last seen.")
    position_error: float | None = Field(None, description="Metres between that and `to`.")
    strokes: int | None = Field(None, description="How many times it was pushed.")


class Swing(Request):
    """Open or shut a door or a lid by its handle, and let go. The hinge is found by feel."""

    point: MarkId = Field(description="A mark on the handle.")
    angle: Annotated[float, number(ge=-3.2, le=3.2), NUMERIC] = Field(
        description="Radians from where it stands: positive pulls the handle, negative pushes it."
    )
    force: Force = Field(30.0, description="Newtons, 3 to 100, that count as an end stop.")
    until_stop: bool = Field(False, description="Swing until an end stop, which must come within the angle.")

    @model_validator(mode="after")
    def _swings(self) -> Self:
        if abs(self.angle) < 0.1:
            raise ValueError("angle must be at least 0.1 rad either way")
        return self


class SwingResult(ActionResult):
    angle: float | None = Field(None, description="Radians that it swung, with the request's sign.")
    at_stop: bool | None = Field(None, description="An end stop ended the swing.")
    side_load: float | None = Field(None, description="The most newtons that the wrist felt across the way.")
    hinge: Vector | None = Field(None, description="The hinge's point nearest to the handle.")
    axis: Vector | None = Field(None, description="The hinge's direction; pulling turns right-handed about it.")


class Wipe(Request):
    """Draw the held object's base, or the closed fingertips, along a surface at a steady force, then lift off."""

    path: Annotated[list[Vector], Field(min_length=2, max_length=200)] = Field(
        description="Points on the surface, in metres in base_link, joined by straight lines."
    )
    force: Annotated[float, number(ge=2, le=40), NUMERIC] = Field(8.0, description="Newtons to press with, 2 to 40.")
    approach: Direction | None = Field(None, description="Into the surface. Default: as the cameras see it.")

    @model_validator(mode="after")
    def _goes_somewhere(self) -> Self:
        if not 0.005 <= sum(dist(*leg) for leg in pairwise(self.path)) <= 5:
            raise ValueError("path must be from 0.005 to 5 m long")
        return self


class WipeResult(ActionResult):
    distance: float | None = Field(None, description="Metres of the path that were wiped.")
    force: float | None = Field(None, description="The mean newtons on the surface.")
    force_error: float | None = Field(None, description="The most newtons by which that strayed from the request.")


class Pour(Request):
    """Tip the held, upright vessel into the marked one, and right it. It takes a new grip from the side if the hand
    would be in the way."""

    point: MarkId = Field(description="A mark on or in the vessel to fill.")
    mass: Annotated[float, number(gt=0, le=5), NUMERIC] | None = Field(
        None, description="Kilograms to pour, as the wrist weighs them. Default: everything."
    )


class PourResult(ActionResult):
    mass: float | None = Field(None, description="Kilograms by which the held vessel became lighter.")
    uncertainty: float | None = Field(None, description="Kilograms: the force sensor's limit on that.")
    tilt: float | None = Field(None, description="The most radians that it was tipped.")


PUSH = ToolSpec("push", "T2", "acts", Push, PushResult)
SWING = ToolSpec("swing", "T2", "acts", Swing, SwingResult)
WIPE = ToolSpec("wipe", "T2", "acts", Wipe, WipeResult)
POUR = ToolSpec("pour", "T2", "acts", Pour, PourResult)
