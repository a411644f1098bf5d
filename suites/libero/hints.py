"""What the pointer agent is told by the true state: which pixel is meant, and where the goal lies."""

from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from bridge.codes import Code
from bridge.contract import Observation
from bridge.geometry import Array, norm, triple, unit
from bridge.sim_backend.robots.robot import subtree
from bridge.toolkit import CannotDo, Tool, ToolContext

from .contract import POINT_OUT, PointOut, PointOutResult
from .goals import PUTS, Goal, TrueScene
from .spots import spot_for

GRID = 36  # rays along each side of the box round what is pointed at
FEWEST_RAYS = 12
ON_THE_HANDLE = 0.014  # metres from its middle
BEFORE = 0.08  # metres in front of a hidden handle, above which the wrist camera sees it
KNOB = 0.08  # metres from its axis, within which all of a knob lies
WELL_INTO = {"slide": 0.015, "swing": 0.15, "turn": 0.3}  # of the range that LIBERO asks for, in metres or radians


@dataclass(frozen=True)
class Sighting:
    camera: str
    pixel: tuple[float, float]
    room: float  # the more of it, the surer the pixel


def point_out_tool(scene: TrueScene) -> Tool:
    def point_out(context: ToolContext, request: PointOut) -> PointOutResult:
        if request.goal >= len(scene.goals):
            raise CannotDo(Code.BAD_REQUEST, f"The task's goals are numbered from 0 to {len(scene.goals) - 1}.")
        goal, observation = scene.goals[request.goal], context.current_observation()
        told = (_of_put if goal.predicate in PUTS else _of_joint)(scene, goal, observation)
        message = f"Told by the true state: {' '.join(goal.state)}."
        known = {"goals": len(scene.goals), "met": scene.is_met(goal), "seen_in": observation.id, "message": message}
        return PointOutResult.model_validate(known | told)

    return Tool(POINT_OUT, point_out)


def _of_put(scene: TrueScene, goal: Goal, observation: Observation) -> dict[str, Any]:
    bodies, spot = scene.bodies(goal.subject), spot_for(scene, goal)
    points = scene.points(scene.solids(bodies))
    ways = {"up": spot.up, "entry": spot.entry, "grip": spot.grip}
    directions = {name: None if way is None else triple(way) for name, way in ways.items()}
    told = {"action": "put", "position": triple(scene.in_base(spot.position)), "yaw": spot.yaw, **directions}
    top = np.append(points.mean(0)[:2], points[:, 2].max())
    near = None
    if spot.handle is not None:
        near = spot.handle[None]
        points = near + ON_THE_HANDLE * np.vstack([np.eye(3), -np.eye(3)])
    return told | (_pixel_on(scene, observation, bodies, points, near) or {"look_at": triple(scene.in_base(top))})


def _of_joint(scene: TrueScene, goal: Goal, observation: Observation) -> dict[str, Any]:
    """Shut and off lie at an end stop, so the way there is given a little long."""
    model, data, joint = scene.model, scene.data, scene.joint(goal.subject)
    assert joint is not None
    bodies, axis = subtree(model, model.jnt_bodyid[joint]), data.xaxis[joint]
    parts = [scene.points([geom]) for geom in scene.solids(bodies)]
    levers = [np.cross(axis, part - data.xanchor[joint]) for part in parts]
    if model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_SLIDE:
        action = "slide"
    else:
        action = "turn" if np.linalg.norm(np.vstack(levers), axis=1).max() < KNOB else "swing"
    opening = np.sign(model.jnt_range[joint].sum())  # the joint's sense, away from shut or off
    nearest = min(scene.joint_range(goal), key=abs) if goal.predicate in ("open", "turnon") else None
    wanted = -2 * opening * WELL_INTO[action] if nearest is None else nearest + opening * WELL_INTO[action]
    travel = wanted - data.qpos[model.jnt_qposadr[joint]]
    told: dict[str, Any]
    if action == "turn":
        outwards = axis * np.sign(axis @ (np.vstack(parts).mean(0) - data.xanchor[joint]))
        told = {"angle": -float(travel * (axis @ outwards))}
    elif action == "swing":
        outwards = opening * unit(max(levers, key=len).mean(0))
        told = {"angle": float(travel * opening)}
    else:
        outwards, told = opening * axis, {"delta": triple(travel * axis)}
    front = max((part @ outwards).max() for part in parts)
    handle = max((part for part in parts if (part @ outwards).max() > front - 0.003), key=len)
    middle = (handle.min(0) + handle.max(0)) / 2
    if action == "turn":
        middle = data.xanchor[joint] + (front - data.xanchor[joint] @ outwards) * outwards
    around = middle + ON_THE_HANDLE * np.vstack([np.eye(3), -np.eye(3)])
    seen = _pixel_on(scene, observation, bodies, around, middle[None]) or _pixel_on(
        scene, observation, bodies, handle, handle
    )
    return {"action": action, "to_stop": nearest is None, **told} | (
        seen or {"look_at": triple(scene.in_base(middle + BEFORE * outwards))}
    )


def _pixel_on(
    scene: TrueScene, observation: Observation, bodies: range, points: Array, near: Array | None = None
) -> dict[str, Any]:
    """Well inside the bodies' outline within the box round `points`, and if `near` is given, on the surface there."""
    found = [_sight(scene, observation, camera, bodies, points, near) for camera in observation.images]
    if (best := max(filter(None, found), key=lambda each: each.room, default=None)) is None:
        return {}
    return {"camera": best.camera, "pixel": best.pixel}


def _sight(
    scene: TrueScene, observation: Observation, camera: str, bodies: range, points: Array, near: Array | None
) -> Sighting | None:
    image, eye = observation.images[camera], scene.data.camera(camera).xpos
    local = (scene.in_base(points) - image.pose[:3, 3]) @ image.pose[:3, :3]
    if local[:, 2].min() <= 0:
        return None
    corners = (local / local[:, 2:]) @ image.intrinsics[:2].T
    low, high = np.clip([corners.min(0), corners.max(0)], 4, np.array(image.depth.shape[::-1]) - 5)
    if (high - low).min() < 2:
        return None
    pixels = np.stack(np.meshgrid(*np.linspace(low, high, GRID).T), axis=-1).round().reshape(-1, 2)
    met, ends = scene.cast(eye, image.rays(pixels))
    on_it = np.isin(met, bodies)
    if near is not None:
        on_it &= KDTree(near).query(ends)[0] < ON_THE_HANDLE
    if on_it.sum() < FEWEST_RAYS:
        return None
    mask = np.pad(on_it.reshape(GRID, GRID), 1)
    room = ndimage.distance_transform_edt(mask, sampling=(high - low)[::-1] / GRID)[1:-1, 1:-1].ravel()
    u, v = pixels[best := int(np.argmax(room))]
    return Sighting(camera, (float(u), float(v)), float(room[best]) * norm(ends[best] - eye) / image.intrinsics[0, 0])
