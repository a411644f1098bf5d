"""An electromagnet on a sprung rod between the open fingers, and the tool that steers it."""

from functools import partial
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from bridge.config import Box, ToolMount
from bridge.contract import ActionResult, Request, ToolSpec
from bridge.contract.base import NUMERIC, Direction, Vector, number
from bridge.core.motions import HAND, AllowedCollisions
from bridge.errors import CannotDo
from bridge.gate.context import Tool, ToolContext
from bridge.geometry import Array, describe, shifted, triple
from bridge.motion.goals import require_reachable, target_pose
from bridge.motion.shapes import CAMERA_HOUSING
from bridge.motion.straight import straight_path
from bridge.sim_backend.backend import SimBackend
from bridge.sim_backend.scenes.mjcf import element, geom
from bridge.steps.moving import travel

RADIUS, BEYOND_THE_TCP, STROKE, RANGE = 0.012, 0.09, 0.015, 0.004  # metres
PULL = 12.0  # newtons
SWITCHING = 0.1  # seconds
FACE, PALM = ToolMount().point[2] + BEYOND_THE_TCP, 0.1  # metres from the flange
OUTLINE = Box(name="magnet", centre=(0, 0, (FACE + PALM) / 2), size=(2 * RADIUS, 2 * RADIUS, FACE - PALM))
BLIND = AllowedCollisions((*HAND, CAMERA_HOUSING.name, OUTLINE.name))


def on_gripper() -> str:
    """MJCF in the flange frame."""
    spring = {"stiffness": 400, "springref": -0.005, "damping": 10, "solreflimit": (0.005, 1)}
    rod = (FACE - 0.03 - PALM) / 2
    head = element(
        "body",
        element("joint", type="slide", axis=(0, 0, -1), range=(0, STROKE), armature=0.05, **spring),
        geom("cylinder", (RADIUS, 0.008), (0, 0, -0.008), mass=0.05, rgba=(0.85, 0.15, 0.12, 1), gap=RANGE),
        geom("cylinder", (0.004, 0.01), (0, 0, -0.026), mass=0, rgba=(0.1, 0.1, 0.1, 1), contype=0, conaffinity=0),
        name="magnet",
        pos=(0, 0, FACE),
    )
    holder = element(
        "body", geom("cylinder", (0.006, rod), (0, 0, PALM + rod), mass=0.04, rgba=(0.1, 0.1, 0.1, 1)), head
    )
    coil = element("adhesion", name="magnet", body="magnet", ctrlrange=(0, 1), gain=PULL)
    return element("mujoco", element("worldbody", holder), element("actuator", coil))


class Move(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    position: Vector | None = Field(None, description="Of the middle of the magnet's face, in metres in base_link.")
    approach: Direction | None = Field(None, description="Where the face points. Default: as now.")
    speed: Annotated[float, number(ge=0.01, le=1), NUMERIC] = Field(1.0, description="The most metres a second.")
    magnet: bool | None = Field(None, description=f"Switch it on or off on arrival, which takes {SWITCHING:g} s.")


class Steer(Request):
    """Move the magnet along straight lines, coming to rest after each. Nothing keeps the hand from what is in its way.

    An unexpected force stops the arm, and the remaining moves are not made.
    """

    moves: list[Move] = Field(min_length=1, max_length=20)


class SteerResult(ActionResult):
    made: int | None = Field(None, description="How many of the moves were completed.")
    face: Vector | None = Field(None, description="Where the magnet's face is.")


def steer_tool(backend: SimBackend) -> Tool:
    return Tool(ToolSpec("steer", "T0", "acts", Steer, SteerResult), partial(_steer, backend))


def _steer(backend: SimBackend, context: ToolContext, request: Steer) -> SteerResult:
    model, scene = backend.model, context.scene
    [coil] = [index for index in range(model.nu) if model.actuator(index).name.endswith("/magnet")]
    scene.refresh()
    for made, (move, path) in enumerate(zip(request.moves, _plan(context, request.moves), strict=True)):
        try:
            if path is not None:
                travel(context.executor, scene, path, BLIND, tool_speed=move.speed)
            if move.magnet is not None:
                backend.data.ctrl[coil] = move.magnet
                context.sleep(SWITCHING)
        except CannotDo as error:
            error.fields.update(made=made, face=triple(_face(context.state.tcp_pose())))
            raise
    face, state = _face(context.state.tcp_pose()), "on" if backend.data.ctrl[coil] else "off"
    return SteerResult(
        made=len(request.moves), face=triple(face), message=f"The magnet is {state}, at {describe(face)}."
    )


def _plan(context: ToolContext, moves: list[Move]) -> list[Array | None]:
    """Each move's joint path. All are checked first, so that a bad one is refused before anything moves."""
    kinematics, joints, checker = (
        context.state.kinematics,
        context.state.joints(),
        context.scene.checker_allowing(BLIND),
    )
    paths: list[Array | None] = []
    for count, move in enumerate(moves, 1):
        if move.position is None and move.approach is None:
            paths.append(None)
            continue
        now = kinematics.pose(joints)
        face = target_pose(now, _face(now) if move.position is None else np.array(move.position), move.approach, None)
        target = shifted(face, -BEYOND_THE_TCP * face[:3, 2])
        require_reachable(context.config, kinematics, target, joints)
        paths.append(path := straight_path(kinematics, joints, target))
        checker.require_clear(path, f"In move {count}")
        joints = path[-1]
    return paths


def _face(tcp: Array) -> Array:
    return tcp[:3, 3] + BEYOND_THE_TCP * tcp[:3, 2]
