"""The tool of the third level, which tells the simulator's truth on purpose."""

from functools import partial
from typing import Literal

import mujoco
import numpy as np
from pydantic import BaseModel, Field

from bridge.contract import Request, Result, ToolSpec
from bridge.contract.base import Pixel, Vector
from bridge.gate.context import Tool, ToolContext
from bridge.geometry import invert, transform, triple
from bridge.sim_backend.backend import SimBackend
from bridge.sim_backend.robots import PREFIXES
from bridge.sim_backend.truth import corners, pose_of, visible_pixels

SMALL = 0.15  # metres: what is no longer than this gets pixels


class TruePoses(Request):
    """The exact pose and size of everything in the kitchen now, with each hinge's and drawer's axis and position."""


class Joint(BaseModel):
    kind: Literal["hinge", "slide"]
    anchor: Vector = Field(description="A point on its axis.")
    axis: Vector = Field(description="It opens right-handed about this, or along it.")
    position: float = Field(description="Radians or metres from shut.")


class TruePose(BaseModel):
    centre: Vector = Field(description="Of the box round it, in base_link.")
    size: Vector = Field(description="Metres along the axes.")
    axes: list[Vector]
    joint: Joint | None = None
    pixel: dict[str, Pixel] = Field({}, description="For a small thing: a pixel on it, for each camera that sees it.")


class TruePosesResult(Result):
    things: dict[str, TruePose] = Field({}, description="By name.")


def true_poses_tool(backend: SimBackend) -> Tool:
    return Tool(ToolSpec("true_poses", "T2", "plans", TruePoses, TruePosesResult), partial(_true_poses, backend))


def _true_poses(backend: SimBackend, context: ToolContext, request: TruePoses) -> TruePosesResult:
    bodies = (backend.model.body(index) for index in range(1, backend.model.nbody))
    things = {body.name: _pose(backend, body.name) for body in bodies if not body.name.startswith(PREFIXES)}
    return TruePosesResult(things=things, message=f"{len(things)} things, in metres in base_link.")


def _pose(backend: SimBackend, name: str) -> TruePose:
    model, data = backend.model, backend.data
    pose = pose_of(data, name)
    local = transform(invert(pose), corners(model, data, name))
    low, high, pixel = local.min(0), local.max(0), {}
    for camera in backend.config.cameras if (high - low).max() < SMALL else ():
        if len(pixels := visible_pixels(model, data, camera, name)):
            pixel[camera] = pixels[np.linalg.norm(pixels - pixels.mean(0), axis=1).argmin()].tolist()
    return TruePose(
        centre=triple(transform(pose, (low + high) / 2).round(4)),
        size=triple((high - low).round(4)),
        axes=list(map(triple, pose[:3, :3].T.round(4))),
        joint=_joint(model, data, name),
        pixel=pixel,
    )


def _joint(model: mujoco.MjModel, data: mujoco.MjData, name: str) -> Joint | None:
    """What moves has a joint of its own name."""
    index = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_JOINT, name)
    if index < 0 or model.jnt_type[index] == mujoco.mjtJoint.mjJNT_FREE:
        return None
    return Joint(
        kind="hinge" if model.jnt_type[index] == mujoco.mjtJoint.mjJNT_HINGE else "slide",
        anchor=triple(data.xanchor[index].round(4)),
        axis=triple(data.xaxis[index].round(4)),
        position=round(float(data.joint(index).qpos[0]), 4),
    )
