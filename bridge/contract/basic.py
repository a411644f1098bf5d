"""Tier T0: sensing, joints, the gripper and the record."""

from typing import Annotated

from pydantic import Field

from bridge.contract.base import (
    NUMERIC,
    Cites,
    Direction,
    Joints,
    Name,
    Request,
    Result,
    Text,
    ToolSpec,
    Vector,
    number,
)
from bridge.contract.observation import ActionResult, Observation

MAX_GRIPPER_WIDTH = 0.3  # metres; each cell's gripper has its own, lower limit
Speed = Annotated[float, number(ge=0.01, le=1, description="A fraction of the cell's speed limit, 0.01 to 1."), NUMERIC]
GripForce = Annotated[float, number(ge=20, le=235), NUMERIC]
ContactForce = Annotated[float, number(ge=1, le=150), NUMERIC]
Evidence = Annotated[
    list[Name], Cites("any"), Field(max_length=1000, description="Ids of the results that this rests on.")
]


class Observe(Request):
    """Look: colour and depth from each camera, with the robot's state. Only the newest observation can be
    marked. Every tool that acts also returns one, so there is no need to observe after it."""

    cameras: list[Name] | None = Field(None, max_length=32, description="Camera names. Default: all.")


class ObserveResult(Observation, Result):
    """An observation that is also a result."""


class SolveIk(Request):
    """Find joint angles that put the tool point at a position, keeping the arm's configuration. Moves
    nothing, and does not check the way there."""

    position: Vector = Field(description="Metres in base_link.")
    approach: Direction | None = Field(None, description="Where the fingers point. Default: as now.")
    jaw: Direction | None = Field(
        None, description="The line the fingers close along, of either sign. Default: as now."
    )


class SolveIkResult(Result):
    joints: Joints | None = Field(None, description="Radians, ready for move_joints.")


class MoveJoints(Request):
    """Move in a straight line in joint space. Refused if any part of the arm, or what it holds, would touch
    something on the way, unless until_contact is set."""

    joints: Joints = Field(description="Radians, one for each joint, from the base outwards.")
    speed: Speed = 1.0
    until_contact: ContactForce | None = Field(
        None,
        description="Newtons, 1 to 150. Go slowly, let the fingers or the held object touch, and stop at this force "
        "or at the target.",
    )


class MoveJointsResult(ActionResult):
    contact: bool | None = Field(None, description="A contact force ended the move.")


class Gripper(Request):
    """Open or close the fingers. They stop at the width or on what they meet: close to width 0 to hold
    something, and read `contact`."""

    width: Annotated[float, number(ge=0, le=MAX_GRIPPER_WIDTH), NUMERIC] = Field(
        description="The gap between the pads in metres: 0 is closed, and 0.085 is a 2F-85's widest."
    )
    force: GripForce = Field(60.0, description="Newtons, 20 to 235.")
    speed: Annotated[float, number(ge=0.02, le=0.15), NUMERIC] = Field(
        0.15, description="Metres a second, 0.02 to 0.15."
    )


class GripperResult(ActionResult):
    width: float | None = Field(None, description="The measured gap, in metres.")
    contact: bool | None = Field(None, description="The fingers stopped on something.")


class Wait(Request):
    """Let time pass, then look."""

    seconds: Annotated[float, number(ge=0, le=600), NUMERIC] = Field(description="0 to 600.")


class Stop(Request):
    """Bring the arm to rest and keep the grip. Always accepted, from any client, also during a motion."""


class Note(Request):
    """Write a thought or a finding into the record, with the evidence for it."""

    text: Text = Field(min_length=1, description="Up to 20,000 characters.")
    based_on: Evidence = []


class Finish(Request):
    """End the run with an answer and the evidence for it. Nothing can be called afterwards. It does not
    judge the task: only a verifier does."""

    answer: Text = Field("", description="What was done or found.")
    based_on: Evidence = []


OBSERVE = ToolSpec("observe", "T0", "reads", Observe, ObserveResult)
SOLVE_IK = ToolSpec("solve_ik", "T0", "plans", SolveIk, SolveIkResult)
MOVE_JOINTS = ToolSpec("move_joints", "T0", "acts", MoveJoints, MoveJointsResult)
GRIPPER = ToolSpec("gripper", "T0", "acts", Gripper, GripperResult)
WAIT = ToolSpec("wait", "T0", "acts", Wait, ActionResult)
STOP = ToolSpec("stop", "T0", "acts", Stop, ActionResult)
NOTE = ToolSpec("note", "T0", "records", Note, Result)
FINISH = ToolSpec("finish", "T0", "records", Finish, Result)
