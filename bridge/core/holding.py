"""Keeping the attached object in step with the gripper's sensors. In doubt, the fingers hold something."""

from dataclasses import replace
from enum import Enum, auto

from bridge.core.scene import PlanningScene
from bridge.geometry import Array, invert, norm, shifted, transform
from bridge.grasping.attached import AttachedObject
from bridge.grasping.between import Jaws, attached_object
from bridge.grasping.signals import Sighting
from bridge.parameters import HOLDING
from bridge.ports import GripperState

OWN_POINTS = 0.002  # metres round its box in which the world's points are the object's


class Mishap(Enum):
    DROPPED = auto()
    SLIPPED = auto()


def after_command(scene: PlanningScene, fingers: GripperState, began_at: float) -> None:
    """The fingers were told to go from the width `began_at`, and have come to rest, for whatever reason."""
    attached, gripping = scene.attached, scene.state.is_gripping(fingers)
    command = scene.state.finger_command
    if command is not None and command.clears and not fingers.contact:
        scene.detach(stays=True)
    elif attached is None:
        closed = fingers.width < began_at
        if gripping or (closed and _nearly_touch(scene, scene.jaws(), began_at)):
            _take(scene, fingers, began_at)
    elif gripping:
        _revise_grip(scene, attached, fingers.width, loose=False)
    elif fingers.width >= attached.release_width(scene.gripper.max_width):
        scene.detach(stays=True)
    elif fingers.width < HOLDING.gone * attached.width:
        scene.detach(stays=False)
    else:
        _revise_grip(scene, attached, min(fingers.width, attached.free_width), loose=True)


def without_command(scene: PlanningScene, fingers: GripperState) -> Mishap | None:
    """What the fingers, at rest and left alone, say has happened to the attached object."""
    attached, gripping = scene.attached, scene.state.is_gripping(fingers)
    if attached is None:
        if gripping:
            _take(scene, fingers, fingers.width)
    elif attached.pinched and not gripping and fingers.width >= attached.release_width(scene.gripper.max_width):
        scene.detach(stays=True)  # a frame kept the fingers from opening until the hand had backed away
    elif not attached.loose:
        if not gripping or fingers.width < HOLDING.gone * attached.width:
            scene.detach(stays=False)
            return Mishap.DROPPED
        if attached.width - fingers.width > HOLDING.slip:
            scene.revise(width=fingers.width)
            return Mishap.SLIPPED
    return None


def by_cameras(scene: PlanningScene) -> None:
    """Forget a loose object once the newest images show that it is not at the fingers."""
    if (attached := scene.attached) is not None and attached.loose:
        sighting = Sighting.of_cloud(scene.views, attached.cloud.moved(scene.state.tcp_pose()))
        if sighting.decided and sighting.absent_share > HOLDING.left_behind:
            scene.detach(stays=False)
            as_found(scene, scene.state.fingers())  # it may only have slid, and jammed further down


def as_found(scene: PlanningScene, fingers: GripperState) -> None:
    """Fingers that were left part open, as by another run, may hold something without pressing on it."""
    if not HOLDING.tolerance < fingers.width < scene.gripper.max_width - HOLDING.tolerance:
        return
    scene.refresh()
    if scene.jaws().seem_filled(scene.world.cloud.points):
        _take(scene, fingers, fingers.width)


def after_touch(scene: PlanningScene, start: Array) -> None:
    """The hand has felt its way from the TCP pose `start`. Going sideways, open fingers can jam an object."""
    jaws = scene.jaws()
    way = transform(invert(start), jaws.tcp[:3, 3])
    if scene.attached is not None or norm(way[:2]) < HOLDING.jamming_travel:
        return
    # A surface that only the fingertips stand on is not between them.
    inner = (replace(jaws, tcp=shifted(tcp, -HOLDING.jamming_depth * tcp[:3, 2])) for tcp in (start, jaws.tcp))
    if any(_nearly_touch(scene, each, jaws.width) for each in inner):
        scene.look()
        _take(scene, scene.state.fingers(), jaws.width)


def _nearly_touch(scene: PlanningScene, jaws: Jaws, opening: float) -> bool:
    seen = jaws.seen_width(scene.world.cloud.points, opening)
    return seen > max(0.0, jaws.width - HOLDING.nearly_touching) and jaws.width > HOLDING.gone * seen


def _take(scene: PlanningScene, fingers: GripperState, opening: float) -> None:
    command = scene.state.finger_command
    force, part = (command.force, command.onto) if command else (HOLDING.force, None)
    attached = attached_object(scene.jaws(), scene.world, force, opening, part)
    pinched = command is not None and command.pinch
    # A control stays in the world as well: it is most likely fixed, and will be let go where it is.
    scene.attach(attached, None if pinched else OWN_POINTS)
    scene.revise(loosened_at=None if scene.state.is_gripping(fingers) else scene.state.tcp_pose(), pinched=pinched)


def _revise_grip(scene: PlanningScene, attached: AttachedObject, width: float, loose: bool) -> None:
    command = scene.state.finger_command
    assert command is not None
    squeezed = max(0.0, attached.free_width - width)
    if not loose:
        scene.attach(replace(_as_gripped_again(scene, attached), loosened_at=None))
    elif not attached.loose:
        scene.revise(loosened_at=scene.state.tcp_pose())
    scene.revise(width=width, squeezed=squeezed, force=command.force)


def _as_gripped_again(scene: PlanningScene, attached: AttachedObject) -> AttachedObject:
    """A loose object that the hand has moved about stayed where it stood, unless the cameras say that it came along."""
    if attached.loosened_at is None:
        return attached
    jaws, stood = scene.jaws(), attached.cloud.moved(attached.loosened_at)
    offsets = jaws.offsets(stood.points, scene.gripper.max_width)
    came_along = Sighting.of_cloud(scene.views, attached.cloud.moved(jaws.tcp))
    if (
        len(offsets) == 0
        or came_along.absent_share + HOLDING.shifted < Sighting.of_cloud(scene.views, stood).absent_share
    ):
        return attached
    motion = invert(jaws.tcp) @ attached.loosened_at
    motion[0, 3] = 0  # closing centres it between the pads again
    return attached.moved(motion)
