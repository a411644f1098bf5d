"""The two tools that LIBERO's episodes add: `check_task` for every agent, and `point_out` for the pointer agent."""

from typing import Literal

from pydantic import Field

from bridge.contract import Request, Result, ToolSpec
from bridge.contract.base import Pixel, Vector

Action = Literal["put", "slide", "swing", "turn"]


class CheckTask(Request):
    """Ask LIBERO's own success check whether the task is done. Nothing moves. Once it says yes, call finish."""


class CheckTaskResult(Result):
    success: bool | None = Field(None, description="The check has passed at some moment of this episode.")


class PointOut(Request):
    """From the simulator's true state: which pixel one of the task's goals is about, and where that goal lies."""

    goal: int = Field(0, ge=0, description="Its number. Goals come in an order in which they can be met.")


class PointOutResult(Result):
    """Metres and radians, in base_link."""

    goals: int | None = Field(None, description="How many the task has.")
    action: Action | None = None
    met: bool | None = Field(None, description="LIBERO's predicate for this goal holds now.")
    seen_in: str | None = Field(None, description="The observation in which the pixel can be marked.")
    camera: str | None = Field(None, description="None if no camera sees the object or the handle.")
    pixel: Pixel | None = None
    look_at: Vector | None = Field(None, description="Where to bring the wrist camera, if none does.")
    position: Vector | None = Field(None, description="For put: where the middle of the object's base belongs.")
    up: Vector | None = Field(None, description="For put: as `place` takes it, if the object must be tipped.")
    yaw: float | None = Field(None, description="For put: as `place` takes it, if it fits only when turned so.")
    entry: Vector | None = Field(None, description="For put: the level direction into a spot that has a roof.")
    grip: Vector | None = Field(None, description="For put: the pixel is on a handle, to be held from this side.")
    delta: Vector | None = Field(None, description="For slide: from where the handle is to where it belongs.")
    angle: float | None = Field(None, description="For swing and turn: likewise, with the sign that the tool takes.")
    to_stop: bool | None = Field(None, description="The goal lies at an end stop, and the way is given a little long.")


CHECK_TASK = ToolSpec("check_task", "T0", "reads", CheckTask, CheckTaskResult)
POINT_OUT = ToolSpec("point_out", "T0", "reads", PointOut, PointOutResult)
