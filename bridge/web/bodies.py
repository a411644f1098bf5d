"""What the page's JSON interface takes."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictInt

from bridge.contract.base import NUMERIC, Name, Pixel, number

MAX_JOG = 0.35  # radians


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Click(Body):
    camera: Name
    pixel: Pixel


class Action(Body):
    tool: Name
    arguments: dict[str, Any]


class Jog(Body):
    joint: Annotated[StrictInt, Field(ge=0)]
    angle: Annotated[float, number(ge=-MAX_JOG, le=MAX_JOG), NUMERIC]


Deflection = Annotated[float, number(ge=-1, le=1), NUMERIC]


class Steer(Body):
    sequence: StrictInt
    linear: tuple[Deflection, Deflection, Deflection] = (0, 0, 0)
    angular: tuple[Deflection, Deflection, Deflection] = (0, 0, 0)
    width: Annotated[float, number(ge=0, le=1), NUMERIC] | None = None
    done: StrictBool = False


class Release(Body):
    stop: StrictInt


class Answer(Body):
    call: Name
    approve: StrictBool


# Under /api: each route's method, and the body that it takes from the operator alone.
API: dict[str, tuple[str, type[Body] | None]] = {
    "state": ("GET", None),
    "cameras": ("GET", None),
    "scene": ("GET", None),
    "tools": ("GET", None),
    "runs": ("GET", None),
    "stop": ("POST", None),
    "leave": ("POST", None),
    "release": ("POST", Release),
    "mark": ("POST", Click),
    "act": ("POST", Action),
    "jog": ("POST", Jog),
    "steer": ("POST", Steer),
    "answer": ("POST", Answer),
}
