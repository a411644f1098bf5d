"""Tier T2: whole manipulation skills."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from bridge.contract.base import NUMERIC, Cites, Direction, Name, Number, Request, Since, ToolSpec, Vector, number
from bridge.contract.basic import GripForce
from bridge.contract.media import ColourImage
from bridge.contract.observation import ActionResult
from bridge.contract.spatial import require_one_of
from bridge.geometry import unit

Signal = Literal["yes", "no", "unknown"]


class Grasp(Request):
    """Pick up the object that a mark lies on. Mark any visible part of it: the tool finds its shape, chooses a grip,
    approaches, closes, lifts, and checks that it is held. It opens the fingers itself, and goes round
    obstacles."""

    point: Annotated[Name, Cites("mark")] = Field(description="A mark on the object, its id, or a previewed grasp's.")
    approach: Direction | None = Field(None, description="Where the fingers point. Default: chosen for you.")
    jaw: Direction | None = Field(None, description="The line they close along. Default: chosen for you.")
    force: GripForce | None = Field(None, description="Newtons, 20 to 235. Default: to suit the weight.")
    preview: Annotated[bool, Since(2)] = Field(False, description="List the best grasps with ids; nothing moves.")
    at_mark: Annotated[bool, Since(2)] = Field(False, description="Grip right at the mark.")
    tip: Annotated[bool, Since(2)] = Field(False, description="A box too wide as it lies may be stood on its side.")

    @model_validator(mode="after")
    def _jaw_is_across_approach(self) -> Self:
        if self.approach and self.jaw and abs(unit(self.approach) @ unit(self.jaw)) > 0.5**0.5:
            raise ValueError("jaw must be at right angles to approach")
        return self


class HoldSignals(BaseModel):
    """Three independent answers to: is something held?"""

    stall: Signal = Field(description="The fingers stopped on something and still press on it.")
    weight: Signal = Field(description="The wrist feels added weight. unknown below the sensor's noise.")
    depth: Signal = Field(description="The cameras see the object up at the fingers.")
    width: float = Field(description="The gap between the pads, in metres.")
    mass: float = Field(description="Kilograms, from the wrist's force sensor.")


class InHand(BaseModel):
    """The held object's box in the tool frame: metres from the tool point, x along jaw and z along approach."""

    centre: Vector
    size: Vector = Field(description="Along the axes.")
    axes: list[Vector] = Field(description="Three unit vectors. The last pointed up as the object lay.")


class GraspOption(BaseModel):
    """A grasp that the arm can reach, in base_link."""

    id: str = Field(description="Give it to grasp as point.")
    position: Vector = Field(description="Of the tool point.")
    approach: Vector
    jaw: Vector
    width: float = Field(description="The object's, between the pads.")
    cost: float = Field(description="0 is a perfect hold, and about 1 a doubtful one.")


class GraspResult(ActionResult):
    holding: Signal | None = Field(None, description="yes needs the stall and one more signal, none against.")
    signals: HoldSignals | None = None
    width: float | None = Field(None, description="The object's width between the fingers, in metres.")
    attempts: int | None = Field(None, description="How many times the fingers closed.")
    in_hand: Annotated[InHand | None, Since(2)] = Field(None, description="The object's pose in the hand.")
    tipped: Annotated[bool | None, Since(2)] = Field(None, description="It was stood on its side, and is placed so.")
    grasps: Annotated[list[GraspOption] | None, Since(2)] = Field(None, description="Of a preview: the best first.")
    overlay: Annotated[ColourImage | None, Since(2)] = Field(
        None, repr=False, description="Of a preview: the grasps, numbered."
    )


class Place(Request):
    """Set the held object down with the middle of its base at a point or position. Goes round obstacles, lowers until
    contact, releases, withdraws and checks that it stayed. For up, yaw or approach it may take a new grip."""

    point: Annotated[Name | None, Cites("mark")] = Field(None, description="A mark on the surface to use.")
    position: Vector | None = Field(
        None, description="Metres in base_link. The object goes onto the first surface at or below it."
    )
    up: Annotated[Direction | None, Since(2)] = Field(
        None,
        description="The direction in base_link, as the object lay when grasped, that is to point up: for a lying "
        "bottle, from its base to its neck. Default: [0, 0, 1].",
    )
    yaw: Annotated[Number | None, Since(2)] = Field(
        None, description="Radians anticlockwise about the vertical, from how it lay. Default: whatever fits."
    )
    approach: Annotated[Direction | None, Since(2)] = Field(
        None, description="Where the fingers point as they let go: level, to reach into a cupboard."
    )
    drop: Annotated[Annotated[float, number(gt=0, le=0.3), NUMERIC] | None, Since(3)] = Field(
        None, description="Metres it may fall where room is tight: a basket, a drawer, a shelf."
    )

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        require_one_of(self, "point", "position")
        return self


class PlaceResult(ActionResult):
    position: Vector | None = Field(None, description="Where the middle of the object's base was set down.")
    contact: bool | None = Field(None, description="The wrist felt the object land before it was released.")
    regrasps: Annotated[int | None, Since(2)] = Field(None, description="How many new grips it took.")


GRASP = ToolSpec("grasp", "T2", "acts", Grasp, GraspResult)
PLACE = ToolSpec("place", "T2", "acts", Place, PlaceResult)
