"""Tier T2: skills for keys, knobs, sliders, sockets and taps."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from bridge.contract.base import NUMERIC, Cites, Direction, Name, Request, Since, ToolSpec, Vector, number
from bridge.contract.basic import Speed
from bridge.contract.observation import ActionResult
from bridge.contract.spatial import require_one_of

Force = Annotated[float, number(ge=3, le=100), NUMERIC]
Torque = Annotated[float, number(ge=0.05, le=2), NUMERIC]
Seconds = Annotated[float, number(ge=0, le=120), NUMERIC]


class AtSpot(Request):
    point: Annotated[Name | None, Cites("mark")] = Field(None, description="A mark's id. Give this or position.")
    position: Vector | None = Field(None, description="The same spot in metres in base_link, in place of a mark.")

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        require_one_of(self, "point", "position")
        return self


class OnControl(AtSpot):
    approach: Direction | None = Field(
        None,
        description="Where the fingers point. Default: down for a position, and into the surface for a mark, "
        "which is taken to be level or upright if it is within 25 degrees of that.",
    )


class Press(OnControl):
    """Press a key or a button with closed fingertips, hold it, and let go. Mark the middle of its top. The
    wrist confirms the force; whether the instrument responded is for you to see."""

    force: Force = Field(8.0, description="Newtons, 3 to 100.")
    seconds: Seconds = Field(0.1, description="How long to hold it down, 0 to 120.")


class PressResult(ActionResult):
    force: float | None = Field(None, description="Newtons that the wrist felt.")
    travel: float | None = Field(None, description="Metres that the fingertips went past the marked surface.")


class Turn(OnControl):
    """Pinch a knob, turn it about its axis and let go, taking a new grip as often as needed. Mark its top
    face. It must stand at least 12 mm proud. A round knob can slip unfelt, so read its pointer afterwards."""

    angle: Annotated[float, number(ge=-40, le=40), NUMERIC] = Field(
        description="Radians, up to 40 either way. Positive is clockwise as you face the knob."
    )
    torque: Torque = Field(0.15, description="Newton metres, 0.05 to 2, that count as an end stop.")
    until_stop: bool = Field(False, description="Turn until an end stop, which must come within the angle.")
    speed: Speed = 1.0


class TurnResult(ActionResult):
    angle: float | None = Field(None, description="Radians that the fingers turned while they gripped.")
    torque: float | None = Field(None, description="The most that the wrist felt, in newton metres.")
    at_stop: bool | None = Field(None, description="An end stop ended the turn.")


class Slide(OnControl):
    """Pinch the handle of a slider, a switch or a drawer, move it along its guide and let go. Mark the face of
    the handle that the fingers come at. They give way sideways, so delta may be a few degrees off the guide."""

    delta: Vector = Field(description="Metres in base_link's axes, up to 1 m long.")
    force: Force = Field(15.0, description="Newtons, 3 to 100, that count as an end stop.")
    until_stop: bool = Field(False, description="Slide until an end stop, which must come within delta.")
    speed: Speed = 1.0
    jaw: Annotated[Direction | None, Since(2)] = Field(
        None, description="The line the fingers close along. Default: chosen for you."
    )

    @model_validator(mode="after")
    def _goes_somewhere(self) -> Self:
        if not 1e-4 <= sum(part**2 for part in self.delta) ** 0.5 <= 1:
            raise ValueError("delta must be from 0.0001 to 1 m long")
        return self


class SlideResult(ActionResult):
    distance: float | None = Field(None, description="Metres that the fingers moved while they gripped.")
    at_stop: bool | None = Field(None, description="An end stop ended the slide.")


class Insert(AtSpot):
    """Push the held object straight into a socket, feeling round for the opening if it lands on the rim,
    then release it and withdraw. Mark the middle of the socket's floor, or give the middle of its mouth and a
    depth. Use grasp to pull it out again."""

    depth: Annotated[float, number(ge=0, le=0.15), NUMERIC] = Field(
        0.0, description="Metres past the spot at which the object's base is home, 0 to 0.15."
    )
    force: Force = Field(8.0, description="Newtons to push with, 3 to 100.")
    approach: Annotated[Direction | None, Since(2)] = Field(
        None, description="The direction into the socket. Default: down."
    )
    tip: Annotated[Direction | None, Since(2)] = Field(
        None,
        description="The direction in base_link, as the object lay when grasped, of the end that goes in. Default: "
        "its base; for a lying object and a socket in a side, the end that points more nearly that way.",
    )


class InsertResult(ActionResult):
    depth: float | None = Field(None, description="Metres that the object's base went below the socket's rim.")
    attempts: int | None = Field(None, description="How many times it was pushed down.")


class Dose(OnControl):
    """Open a rotary tap, keep hold of it for a time, and shut it against its stop, all in one call. Mark the
    top of the shut tap's knob. Nothing here senses the amount: read that from a scale or a display."""

    angle: Annotated[float, number(ge=-3.2, le=3.2), NUMERIC] = Field(
        description="Radians to open it by, up to 3.2 either way. Positive is clockwise as you face the knob."
    )
    seconds: Seconds = Field(description="How long to leave it at that angle, 0 to 120.")
    torque: Torque = Field(0.15, description="Newton metres, 0.05 to 2, at which it is shut.")

    @model_validator(mode="after")
    def _opens(self) -> Self:
        if abs(self.angle) < 0.02:
            raise ValueError("angle must be at least 0.02 rad either way")
        return self


class DoseResult(ActionResult):
    seconds: float | None = Field(None, description="From starting to open the tap until it was shut.")
    shut: bool | None = Field(None, description="The wrist felt the tap come back against its stop.")


PRESS = ToolSpec("press", "T2", "acts", Press, PressResult)
TURN = ToolSpec("turn", "T2", "acts", Turn, TurnResult)
SLIDE = ToolSpec("slide", "T2", "acts", Slide, SlideResult)
INSERT = ToolSpec("insert", "T2", "acts", Insert, InsertResult)
DOSE = ToolSpec("dose", "T2", "acts", Dose, DoseResult)
