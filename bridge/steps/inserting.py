"""Pushing the held object down into a socket, and feeling round for the opening."""

from dataclasses import dataclass

import numpy as np

from bridge.codes import Code
from bridge.core.executor import Executor
from bridge.core.motions import FINGERTIP_CONTACT, ContactSearch
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import UP, Array, describe, invert, make_pose, norm, rotation_about, shifted
from bridge.grasping.attached import AttachedObject
from bridge.motion.goals import turned_towards
from bridge.motion.timing import SpeedZone
from bridge.parameters import INSERTING
from bridge.steps.moving import clear_line, contact_speed, execute, free_path, travel

TURNS = np.radians([0, 90, -90, 180])
ARRIVAL = SpeedZone(length=0.012, speed=0.15)
# A sunflower's seeds: 1.4 mm apart, out to 5.5 mm.
SEARCH = [0.0008 * np.sqrt(index) * np.array([np.cos(2.4 * index), np.sin(2.4 * index), 0]) for index in range(48)]


@dataclass(frozen=True)
class Socket:
    home: Array  # where the middle of the object's base belongs
    rim: float  # the height of its mouth


def find_socket(scene: PlanningScene, attached: AttachedObject, spot: Array, depth: float) -> Socket:
    home = spot - depth * UP
    if home[2] < scene.config.table.height_at(*home[:2]) - 0.005:
        raise CannotDo(Code.OUT_OF_BOUNDS, f"The object's base would end at {describe(home)}, under the table.")
    points = scene.world.cloud.points
    near = np.linalg.norm(points[:, :2] - spot[:2], axis=1) < norm(attached.shape.half_size[:2]) + INSERTING.rim_width
    heights = points[near & (points[:, 2] < spot[2] + 2 * attached.shape.half_size[2]), 2]
    rim = max(spot[2], float(np.quantile(heights, 0.9))) if len(heights) else spot[2]
    if rim - home[2] < INSERTING.shallowest:
        message = f"No rim is seen round {describe(spot)}. Mark the socket's floor, give a depth, or use place."
        raise CannotDo(Code.NO_OBJECT, message)
    free = float(attached.base[2, 3] - scene.gripper.pad_tip - scene.gripper.reach(attached.width))
    if scene.state.tcp_pose()[2, 2] < INSERTING.downward and rim - home[2] > free + INSERTING.seated:
        raise CannotDo(
            Code.COLLISION,
            f"The socket is {(rim - home[2]) * 1000:.0f} mm deep, but the object reaches only {free * 1000:.0f} mm "
            "beyond the fingertips. Insert it that far, and then press on its top.",
        )
    return Socket(home, rim)


def base_of(scene: PlanningScene, attached: AttachedObject) -> Array:
    return (scene.state.tcp_pose() @ attached.base)[:3, 3]


def carry_over(executor: Executor, scene: PlanningScene, attached: AttachedObject, socket: Socket) -> None:
    """Upright, and turned by quarters if the arm needs that: a square peg keeps its alignment."""
    upright = turned_towards((scene.state.tcp_pose() @ attached.base)[:3, :3], UP)
    over, checker, problems = (*socket.home[:2], socket.rim + INSERTING.hover), scene.checker(), []
    for turn in TURNS:
        try:
            pose = make_pose(rotation_about(UP, turn) @ upright, over) @ invert(attached.base)
            path = free_path(scene, checker, pose)
        except CannotDo as problem:
            problems.append(problem)
            continue
        executor.enter("carry")
        return travel(executor, scene, path, end=ARRIVAL)
    raise problems[0]


def push_home(executor: Executor, scene: PlanningScene, attached: AttachedObject, socket: Socket, force: float) -> int:
    """Returns the number of pushes that it took. If it fails, the object is still held."""
    executor.enter("insert")
    height = socket.rim + INSERTING.clear_of_rim
    for attempt, offset in enumerate(SEARCH, 1):
        _move_base(executor, scene, attached, np.array([*socket.home[:2], height]) + offset)
        down = clear_line(scene, _with_base_at(scene, attached, socket.home + offset - INSERTING.overshoot * UP))
        push = scene.motion(down, FINGERTIP_CONTACT, ContactSearch(-UP, force), tool_speed=contact_speed(force))
        end = execute(executor, scene, push)
        reached = base_of(scene, attached)
        if end.ending == "contact" and reached[2] < socket.home[2] + min(
            INSERTING.seated, (socket.rim - socket.home[2]) / 2
        ):
            return attempt
        if end.ending == "contact" and reached[2] < socket.rim - 2 * INSERTING.seated:
            short = f"{(reached[2] - socket.home[2]) * 1000:.0f} mm short"
            message = f"The object entered the socket but stopped {short}. It is still held. It may need more force."
            raise CannotDo(Code.JAMMED, message, attempts=attempt, depth=socket.rim - float(reached[2]))
        height = max(socket.rim, reached[2]) + INSERTING.peck
        _move_base(executor, scene, attached, np.array([*reached[:2], height]))
        if end.ending != "contact":
            message = f"The object met no floor by {describe(reached)}, so it was not released. Give a greater depth."
            raise CannotDo(Code.NO_CONTACT, message, attempts=attempt)
    raise CannotDo(
        Code.BLOCKED,
        f"In {len(SEARCH)} pushes round {describe(socket.home)} the object never went home: the last stopped "
        f"{(reached[2] - socket.home[2]) * 1000:.0f} mm short. It is still held. Check that the socket is empty "
        "and wide enough, and mark it from close by.",
        attempts=len(SEARCH),
    )


def _with_base_at(scene: PlanningScene, attached: AttachedObject, position: Array) -> Array:
    return shifted(scene.state.tcp_pose(), position - base_of(scene, attached))


def _move_base(executor: Executor, scene: PlanningScene, attached: AttachedObject, position: Array) -> None:
    travel(
        executor,
        scene,
        clear_line(scene, _with_base_at(scene, attached, position)),
        FINGERTIP_CONTACT,
        tool_speed=INSERTING.speed,
    )
