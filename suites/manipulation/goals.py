"""What the verifiers ask of the true state. A check gives the reason why it is not met, or None."""

from collections.abc import Callable

import mujoco
import numpy as np

from bridge.geometry import Array, invert, norm, transform
from bridge.sim_backend.truth import ROBOT, corners, is_at_rest, middle_of, pose_of, touching

Check = Callable[[mujoco.MjModel, mujoco.MjData], str | None]

UPRIGHT = np.cos(np.radians(10))
HOME = 0.005  # metres from the bottom of a socket, within which a plug is in
NUDGE = 0.015  # metres by which a bystander may be moved


def _unsettled(model: mujoco.MjModel, data: mujoco.MjData, name: str) -> str | None:
    if ROBOT in touching(model, data, name):
        return f"the robot still touches the {name}"
    return None if is_at_rest(model, data, name) else f"the {name} is still moving"


def _unsupported(model: mujoco.MjModel, data: mujoco.MjData, name: str, support: str) -> str | None:
    if support not in touching(model, data, name) or data.body(name).xmat[8] < UPRIGHT:
        return f"the {name} does not stand upright on the {support}"
    return _unsettled(model, data, name)


def _is_over_floor(model: mujoco.MjModel, data: mujoco.MjData, name: str, container: str) -> bool:
    """A container's first geom is its floor."""
    floor = model.body(container).geomadr[0]
    middle = transform(invert(pose_of(data, container)), corners(model, data, name).mean(0))
    return bool((np.abs(middle - model.geom_pos[floor])[:2] < model.geom_size[floor, :2]).all())


def inside(name: str, container: str) -> Check:
    """On the container's floor, any way up, and let go."""

    def check(model: mujoco.MjModel, data: mujoco.MjData) -> str | None:
        floor = model.body(container).geomadr[0]
        gap = corners(model, data, name)[:, 2].min() - data.geom_xpos[floor, 2] - model.geom_size[floor, 2]
        there = _is_over_floor(model, data, name, container) and container in touching(model, data, name)
        if not there or gap > 0.003 or data.body(container).xmat[8] < UPRIGHT:
            return f"the {name} is not in the {container}"
        return _unsettled(model, data, name)

    return check


def outside(name: str, container: str) -> Check:
    return lambda model, data: (
        f"the {name} does not belong in the {container}" if _is_over_floor(model, data, name, container) else None
    )


def stacked(name: str, base: str) -> Check:
    def check(model: mujoco.MjModel, data: mujoco.MjData) -> str | None:
        if middle_of(model, data, name)[2] < corners(model, data, base)[:, 2].max() - 0.003:
            return f"the {name} is not on top of the {base}"
        return _unsupported(model, data, name, base)

    return check


def standing_near(name: str, anchor: str, within: float, offset: Array | None = None) -> Check:
    """Upright on the table, with its middle near another body's, or near a spot offset from that."""

    def check(model: mujoco.MjModel, data: mujoco.MjData) -> str | None:
        miss = norm(data.body(name).xpos[:2] - data.body(anchor).xpos[:2] - (0 if offset is None else offset))
        if miss > within:
            return f"the {name} is {miss * 1000:.0f} mm from its spot, and {within * 1000:.0f} mm are allowed"
        return _unsupported(model, data, name, "table")

    return check


def standing(name: str, support: str = "table") -> Check:
    return lambda model, data: _unsupported(model, data, name, support)


def lower_than(name: str, height: float) -> Check:
    return lambda model, data: None if data.body(name).xpos[2] < height else f"the {name} stands too high"


def hanging(name: str, hook: str) -> Check:
    """Borne by the hook alone. It may still swing."""
    return lambda model, data: (
        None if touching(model, data, name) == {hook} else f"the {name} does not hang free on the {hook}"
    )


def seated(name: str, socket: str, depth: float) -> Check:
    """A cylinder with an end at the bottom of a hole, and let go. The socket's z is out of the hole's mouth."""

    def check(model: mujoco.MjModel, data: mujoco.MjData) -> str | None:
        half = model.geom_size[model.body(name).geomadr[0], 1]
        ends = transform(invert(pose_of(data, socket)) @ pose_of(data, name), [(0, 0, half), (0, 0, -half)])
        miss = np.linalg.norm(ends - (0, 0, -depth), axis=1).min()
        return f"the {name} is {miss * 1000:.0f} mm from home" if miss > HOME else _unsettled(model, data, name)

    return check


def swung(name: str, low: float, high: float) -> Check:
    """A door or a lid that is open by an angle in this range, and let go."""

    def check(model: mujoco.MjModel, data: mujoco.MjData) -> str | None:
        angle = float(data.joint(name).qpos[0])
        if not low <= angle <= high:
            return f"the {name} is {np.degrees(max(angle, 0)):.0f} degrees open"
        parts = np.flatnonzero(model.body_parentid == model.body(name).id)
        return next(filter(None, (_unsettled(model, data, model.body(part).name) for part in parts)), None)

    return check


def slid(name: str, low: float, high: float) -> Check:
    """A drawer that is out by a distance in this range, and let go."""

    def check(model: mujoco.MjModel, data: mujoco.MjData) -> str | None:
        travel = float(data.joint(name).qpos[0])
        if not low <= travel <= high:
            return f"the {name} is {max(travel, 0) * 1000:.0f} mm open"
        return _unsettled(model, data, name)

    return check


def undisturbed(name: str, position: Array) -> Check:
    def check(model: mujoco.MjModel, data: mujoco.MjData) -> str | None:
        moved = norm(data.body(name).xpos - (*position, 0)) > NUDGE or data.body(name).xmat[8] < UPRIGHT
        return f"the {name} was to stay where it stood" if moved else None

    return check


def all_of(*checks: Check) -> Check:
    return lambda model, data: next(filter(None, (check(model, data) for check in checks)), None)
