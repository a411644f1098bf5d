"""Pushing the held object into a socket along any axis, and feeling round for the opening."""

from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np

from bridge.codes import Code
from bridge.core.executor import Executor
from bridge.core.motions import FINGERTIP_CONTACT, ContactSearch
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import (
    UP,
    Array,
    describe,
    frame_from_axes,
    invert,
    make_pose,
    rotation_about,
    shifted,
    transform,
)
from bridge.grasping.attached import AttachedObject
from bridge.grasping.orienting import present_up
from bridge.grasping.signals import Sighting
from bridge.motion.collision import CollisionChecker
from bridge.motion.goals import clear_goals, solutions, turned_towards
from bridge.motion.straight import straight_prefix
from bridge.motion.timing import SpeedZone
from bridge.parameters import HOLDING, INSERTING
from bridge.perception.cloud import Cloud
from bridge.steps.moving import clear_line, contact_speed, execute, travel

TURNS = np.radians([0, 90, -90, 180])
ARRIVAL = SpeedZone(length=0.012, speed=0.15)
# A sunflower's seeds: 1.4 mm apart, out to 5.5 mm.
SEARCH = [0.0008 * np.sqrt(index) * np.array([np.cos(2.4 * index), np.sin(2.4 * index), 0]) for index in range(48)]
SIDEWAYS = np.cos(np.radians(45))  # the upward part of a socket's axis, below which it is in a side
LYING = 1.2  # times as long as it is high


@dataclass(frozen=True)
class Socket:
    frame: Array  # in base_link: at where the middle of the object's base belongs, with z out of the socket
    depth: float  # metres from there to its mouth
    rim: float  # and to the highest points round that, which noise raises

    @property
    def out(self) -> Array:
        return self.frame[:3, 2]

    def entered(self, height: float, landing: float = np.inf) -> float:
        """How far in a base is that seems `height` metres from home. On the rim it seemed `landing` from it.

        Noise makes an object seem longer than it is, so a base that seems a little past home is at home.
        """
        by_sight = self.depth - max(height, 0.0) - min(height + INSERTING.seated, 0.0)
        return min(by_sight, landing - height)


def leading_end(attached: AttachedObject, tcp: Array, way_in: Array) -> Array:
    """The direction, as the object lay, of the end that goes into a socket unless the caller says otherwise."""
    half, longest = attached.shape.half_size, int(np.argmax(attached.shape.half_size[:2]))
    if -way_in[2] > SIDEWAYS or half[longest] < LYING * half[2]:
        return -present_up(attached)
    along = attached.shape.pose[:3, longest]
    return attached.lay.T @ along * (1 if tcp[:3, :3] @ along @ way_in >= 0 else -1)


def find_socket(scene: PlanningScene, attached: AttachedObject, spot: Array, depth: float, way_in: Array) -> Socket:
    """`attached` has its base at the end that goes in."""
    frame = make_pose(frame_from_axes(-way_in, (1, 0, 0)), home := spot + depth * way_in)
    if home[2] < scene.config.table.height_at(*home[:2]) - 0.005:
        raise CannotDo(Code.OUT_OF_BOUNDS, f"The object's base would end at {describe(home)}, under the table.")
    extent = np.abs((invert(attached.base) @ attached.shape.pose)[:3, :3]) @ attached.shape.half_size
    points = transform(invert(frame), scene.world.cloud.points)
    near = np.linalg.norm(points[:, :2], axis=1) < np.hypot(*extent[:2]) + INSERTING.rim_width
    near &= points[:, 2] < depth + 2 * extent[2]
    mouth, rim = _mouth_and_rim(points[near, 2], scene.world.cloud.tolerances[near], depth)
    if rim < INSERTING.shallowest:
        message = f"No rim is seen round {describe(spot)}. Mark the socket's floor, give a depth, or use place."
        raise CannotDo(Code.NO_OBJECT, message)
    pads = scene.gripper.pad_shapes(attached.width)
    free = min(_lowest(invert(attached.base) @ pad.pose, pad.half_size) for pad in pads)
    if (attached.base[2, 2] < INSERTING.downward or -way_in[2] < SIDEWAYS) and mouth > free + INSERTING.seated:
        raise CannotDo(
            Code.COLLISION,
            f"The socket is {mouth * 1000:.0f} mm deep, but the object reaches only {free * 1000:.0f} mm "
            "beyond the fingertips. Insert it that far, and then press on its top.",
        )
    return Socket(frame, mouth, rim)


def _mouth_and_rim(heights: Array, tolerances: Array, stated: float) -> tuple[float, float]:
    """Above home, from the points round a socket. A stated depth stands unless the cameras can tell it from theirs."""
    if len(heights) == 0:
        return stated, stated
    rim, noise = float(np.quantile(heights, 0.9)), float(np.median(tolerances))
    face = float(np.median(heights[heights > rim - noise]))
    is_stated = face < stated + (noise if stated >= INSERTING.shallowest else 0.0)
    return stated if is_stated else face, max(stated, rim)


def base_of(scene: PlanningScene, attached: AttachedObject) -> Array:
    return (scene.state.tcp_pose() @ attached.base)[:3, 3]


def carry_over(executor: Executor, scene: PlanningScene, attached: AttachedObject, socket: Socket) -> None:
    """Along the socket's axis, and turned by quarters if the arm needs that: a square peg keeps its alignment."""
    base, checker, problems = (scene.state.tcp_pose() @ attached.base)[:3, :3], scene.checker(), []
    over = transform(socket.frame, (0, 0, socket.rim + INSERTING.hover))
    turns = TURNS
    if socket.out[2] < SIDEWAYS:  # by way of the vertical, so that sides which were level or upright stay so
        tipped = frame_from_axes(socket.out, UP)
        grips = [frame_from_axes(attached.base[:3, 2], hint) for hint in (attached.lay[:, 2], np.eye(3)[1])]
        grip = grips[int(abs(attached.lay[:, 2] @ attached.base[:3, 2]) > SIDEWAYS)]
        base = tipped @ grip.T @ attached.base[:3, :3]
        turns = TURNS[[0, 3, 1, 2]]  # with the jaw level if it can be: a pad underneath would drag the object out
    upright = turned_towards(base, socket.out)
    poses = [make_pose(rotation_about(socket.out, turn) @ upright, over) @ invert(attached.base) for turn in turns]
    if socket.out[2] < SIDEWAYS:  # a level hand is near the table, the forearm or the wrist's singularity
        poses.sort(key=lambda pose: not any(map(partial(_can_push, scene, socket), _goals(checker, pose))))
    for pose in poses:
        try:
            path = _path_to(scene, checker, pose, socket)
        except CannotDo as problem:
            problems.append(problem)
            continue
        executor.enter("carry")
        return travel(executor, scene, path, end=ARRIVAL)
    raise problems[0]


def seat(
    executor: Executor, scene: PlanningScene, attached: AttachedObject, socket: Socket, force: float
) -> tuple[AttachedObject, int, float]:
    """As `push_home`, and the object as it proved to be. One taken from a raised holder may be shorter than guessed."""
    try:
        return attached, *push_home(executor, scene, attached, socket, force)
    except CannotDo as miss:
        unseen = attached.unseen_height
        if miss.code != Code.NO_CONTACT or attached is not scene.attached or unseen < INSERTING.overshoot:
            raise
        missed = cast(int, miss.fields.get("attempts", 1))
    up, box = attached.base[:3, 2], attached.shape
    half_size = box.half_size - unseen / 2 * np.abs(up @ box.pose[:3, :3])
    box = replace(box, pose=shifted(box.pose, unseen / 2 * up), half_size=half_size)
    attached = scene.revise(shape=box, base=shifted(attached.base, unseen * up))
    attempts, depth = push_home(executor, scene, attached, socket, force)
    return attached, missed + attempts, depth


def push_home(
    executor: Executor, scene: PlanningScene, attached: AttachedObject, socket: Socket, force: float
) -> tuple[int, float]:
    """Returns the number of pushes that it took, and the metres that it went in. If it fails, it is still held."""
    executor.enter("insert")
    height, landings = socket.rim + INSERTING.clear_of_rim, list[float]()
    for attempt, offset in enumerate(SEARCH, 1):
        _move_base(executor, scene, attached, transform(socket.frame, offset + height * UP))
        past_home = transform(socket.frame, offset - INSERTING.overshoot * UP)
        down, search = clear_line(scene, _with_base_at(scene, attached, past_home)), ContactSearch(-socket.out, force)
        end = execute(executor, scene, scene.motion(down, FINGERTIP_CONTACT, search, tool_speed=contact_speed(force)))
        reached = transform(invert(socket.frame), where := base_of(scene, attached))
        short = f"{reached[2] * 1000:.0f} mm short"
        entered = socket.entered(float(reached[2]), max(landings, default=np.inf))
        if end.ending == "contact" and reached[2] < min(INSERTING.seated, socket.depth / 2):
            return attempt, entered
        if end.ending == "contact" and reached[2] < socket.depth - 2 * INSERTING.seated:
            message = f"The object entered the socket but stopped {short}. It is still held. It may need more force."
            raise CannotDo(Code.JAMMED, message, attempts=attempt, depth=entered)
        landings.append(float(reached[2]))
        height = max(socket.rim, reached[2]) + INSERTING.peck
        _move_base(executor, scene, attached, transform(socket.frame, (*reached[:2], height)))
        if end.ending != "contact" and reached[2] > -INSERTING.overshoot / 2:
            message = f"The hand has no room to push the object beyond {describe(where)}, so it was not released."
            raise CannotDo(Code.NO_CONTACT, f"{message} Grip it further from the end that goes in.", attempts=attempt)
        if end.ending != "contact":
            message = f"The object met no floor by {describe(where)}, so it was not released. Give a greater depth."
            raise CannotDo(Code.NO_CONTACT, message, attempts=attempt)
    raise CannotDo(
        Code.BLOCKED,
        f"In {len(SEARCH)} pushes round {describe(socket.frame[:3, 3])} the object never went home: the last stopped "
        f"{short}. It is still held. Check that the socket is empty and wide enough, and mark it from close by.",
        attempts=len(SEARCH),
    )


def require_still_in(executor: Executor, scene: PlanningScene, left: Cloud, socket: Socket) -> None:
    """For a socket in a side, in which the object may droop but must not fall out. `left` is in base_link."""
    executor.enter("confirm")
    scene.look()
    mouth, axis = transform(socket.frame, socket.depth * UP), frame_from_axes(socket.out, UP)[:, 1]
    turns = (rotation_about(axis, -angle) for angle in INSERTING.droops)
    sightings = (Sighting.of_cloud(scene.views, left.moved(make_pose(turn, mouth - turn @ mouth))) for turn in turns)
    sighting = min((each for each in sightings if each.decided), key=lambda each: each.absent_share, default=None)
    if sighting is None:
        raise CannotDo(Code.UNCONFIRMED, "The object seated and was released, but no camera can see it there. Look.")
    if sighting.absent_share > HOLDING.left_behind:
        raise CannotDo(Code.DISPLACED, "The object seated, but fell out when it was released. Look for it.")


def _goals(checker: CollisionChecker, pose: Array) -> list[Array]:
    """Never with the fingers swapped, which would turn the object too."""
    return solutions(checker.kinematics, pose, checker.start, either_jaw=False)


def _can_push(scene: PlanningScene, socket: Socket, joints: Array) -> bool:
    """Whether the arm can go all the way home from joints at which the object hovers before the socket."""
    home = shifted(scene.kinematics.pose(joints), -(socket.rim + INSERTING.hover + INSERTING.seated) * socket.out)
    path, cut_short = straight_prefix(scene.kinematics, joints, home)
    return cut_short is None and scene.checker_allowing(FINGERTIP_CONTACT).is_clear(path)


def _path_to(scene: PlanningScene, checker: CollisionChecker, pose: Array, socket: Socket) -> Array:
    goals = _goals(checker, pose)
    if clear := list(filter(checker.is_clear, goals)):
        return scene.plan(checker, list(filter(partial(_can_push, scene, socket), clear)) or clear)
    checker.require_clear(goals[0] if goals else clear_goals(checker, pose, checker.start)[0], "At the socket")
    raise CannotDo(Code.UNREACHABLE, f"The arm cannot bring the object to the socket from {describe(pose[:3, 3])}.")


def _lowest(pose: Array, half_size: Array) -> float:
    return float(pose[2, 3] - np.abs(pose[2, :3]) @ half_size)


def _with_base_at(scene: PlanningScene, attached: AttachedObject, position: Array) -> Array:
    return shifted(scene.state.tcp_pose(), position - base_of(scene, attached))


def _move_base(executor: Executor, scene: PlanningScene, attached: AttachedObject, position: Array) -> None:
    path = clear_line(scene, _with_base_at(scene, attached, position))
    travel(executor, scene, path, FINGERTIP_CONTACT, tool_speed=INSERTING.speed)
