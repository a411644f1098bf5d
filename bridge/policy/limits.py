"""What a streamed policy may do, and the check of each chunk against that."""

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from bridge.codes import Code
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import Array, describe
from bridge.parameters import EXECUTION

MAX_CHUNK = 30_000  # actions
WIDTH_SLACK = 0.02  # metres beyond the stroke that are a regression's error, and are cut off


class StreamLimits(BaseModel):
    """Set by whoever installs the policy. An agent cannot widen them."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    seconds: float = Field(30.0, gt=0, le=600, description="On the cell's clock, for one call.")
    tool_speed: float = Field(EXECUTION.unseen_speed, ge=0.01, description="m/s. Faster actions are played slower.")
    reach: float = Field(0.8, gt=0, description="Metres from where the call began.")
    jump: float = Field(0.35, gt=0, description="Radians on any joint, from one action to the next.")
    clearance: float = Field(0.005, ge=0, le=0.1, description="Metres kept from what the cameras have seen.")
    touch: float | None = Field(None, ge=1, le=150, description="Newtons. If set, the fingers and a load may touch.")
    grip: float = Field(40.0, ge=20, le=235, description="Newtons.")
    late: float = Field(0.5, gt=0, description="Seconds that the arm waits, at rest, for a chunk that is overdue.")
    reply_seconds: float = Field(10.0, gt=0, description="For the first chunk, and for each in a lockstep simulation.")


def read_chunk(reply: object, joints: int) -> Array:
    """A policy's answer as rows of joints and a width."""
    try:
        chunk = np.array(reply, dtype=float, ndmin=2)
    except (TypeError, ValueError, OverflowError):
        chunk = np.empty(0)
    if chunk.ndim != 2 or chunk.shape[1] != joints + 1 or not 0 < len(chunk) <= MAX_CHUNK:
        gave = f"numbers in the shape {chunk.shape}" if chunk.size else f"a {type(reply).__name__} with none"
        wanted = f"1 to {MAX_CHUNK:,} rows of {joints} joint angles and a width"
        raise CannotDo(Code.POLICY_ERROR, f"The policy must return {wanted}, and gave {gave}.")
    if not np.isfinite(chunk).all():
        raise CannotDo(Code.POLICY_ERROR, "The policy gave a number that is not finite.")
    return chunk


def require_tame(scene: PlanningScene, limits: StreamLimits, chunk: Array, here: Array, origin: Array) -> None:
    """`here` is the joints from which the chunk sets out, and `origin` the TCP's position when the call began."""
    kinematics, rows, widths = scene.kinematics, chunk[:, :-1], chunk[:, -1]
    jumps, positions = np.abs(np.diff(rows, axis=0, prepend=here[None])).max(0), kinematics.pose(rows)[:, :3, 3]
    distances, stroke = np.linalg.norm(positions - origin, axis=1), scene.gripper.max_width
    if jumps.max() > limits.jump:
        joint = kinematics.joint_names[jumps.argmax()]
        problem = f"a jump of {jumps.max():.3g} rad in {joint}, and may ask for {limits.jump:g}"
    elif (past := kinematics.past_limits(rows).any(0)).any():
        problem = f"an angle beyond the limit of {kinematics.joint_names[past.argmax()]}"
    elif (beyond := np.abs(widths - stroke / 2)).max() > stroke / 2 + WIDTH_SLACK:
        problem = f"a width of {widths[beyond.argmax()]:.3g} m, and the fingers open from 0 to {stroke:g}"
    elif distances.max() > limits.reach:
        problem = f"{describe(positions[distances.argmax()])}, beyond {limits.reach:g} m from where it began"
    else:
        return
    raise CannotDo(Code.POLICY_LIMIT, f"The policy asked for {problem}.")
