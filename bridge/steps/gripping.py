"""Closing the fingers on an object, and opening them again."""

import numpy as np

from bridge.codes import Code
from bridge.core.executor import Executor
from bridge.core.motions import HAND_CONTACT
from bridge.core.scene import PlanningScene
from bridge.core.state import FingerCommand
from bridge.errors import CannotDo
from bridge.geometry import Array, describe, shifted
from bridge.grasping.attached import AttachedObject
from bridge.grasping.load import force_for, light_force
from bridge.parameters import EXECUTION, HOLDING, LIFTING
from bridge.perception.segmentation import Part
from bridge.steps.moving import clear_line, travel

WIDE_OPEN = 0.085  # metres


def within_stroke(scene: PlanningScene, width: float) -> float:
    """A width in metres. Programs say a 2F-85's widest for "open", so that opens a narrower hand too."""
    if width > max(most := scene.gripper.max_width, WIDE_OPEN):
        raise CannotDo(Code.BAD_REQUEST, f"width is {width:g} m, and this gripper opens to {most:g} m at most.")
    return min(width, most)


def open_fingers(executor: Executor, scene: PlanningScene, width: float, force: float, clears: bool = False) -> None:
    """At full speed, to a width in metres that was planned for. `clears` is as for `FingerCommand`."""
    gripper = scene.gripper
    command = FingerCommand(min(width, gripper.max_width), force, gripper.max_speed, clears=clears)
    executor.move_fingers(command, HAND_CONTACT)


def let_go(executor: Executor, scene: PlanningScene, width: float, force: float, clears: bool = False) -> None:
    """As `open_fingers`, from fingertips that may stand on something."""
    try:
        open_fingers(executor, scene, width, force, clears)
    except CannotDo as error:
        if error.code != Code.CONTACT:
            raise
        _retreat(executor, scene, HOLDING.nearly_touching / 2)
        open_fingers(executor, scene, width, force, clears)


def close_on(executor: Executor, scene: PlanningScene, part: Part, force: float) -> AttachedObject:
    """With `force` newtons."""
    executor.enter("close")
    command = FingerCommand(0.0, force, scene.gripper.max_speed, onto=part)
    try:
        fingers = executor.move_fingers(command, HAND_CONTACT)
    except CannotDo as error:
        if error.code != Code.CONTACT or not _make_way_for_pads(executor, scene, part):
            raise
        fingers = executor.move_fingers(command, HAND_CONTACT)
    if not fingers.contact or scene.attached is None:
        raise CannotDo(Code.MISSED, "The fingers closed on nothing. Look where the object lies now, and mark it again.")
    return scene.attached


def _make_way_for_pads(executor: Executor, scene: PlanningScene, part: Part) -> bool:
    """Pads that swing forward as they sink into a soft object press it onto its support. The hand then backs away."""
    jaws, gripper = scene.jaws(), scene.gripper
    stopped_at = jaws.width - EXECUTION.finger_relief
    advance = float(gripper.reach(stopped_at / 2) - gripper.reach(stopped_at))
    if scene.attached is None or advance <= 0 or stopped_at > jaws.seen_width(part.cloud.points, gripper.max_width):
        return False
    _retreat(executor, scene, advance + HOLDING.tolerance)
    return True


def _retreat(executor: Executor, scene: PlanningScene, length: float) -> None:
    tcp = scene.state.tcp_pose()
    back = shifted(tcp, -length * tcp[:3, 2])
    executor.follow(scene.motion(clear_line(scene, back, HAND_CONTACT), HAND_CONTACT, tool_speed=LIFTING.return_speed))


def firm_up(executor: Executor, scene: PlanningScene) -> None:
    """Grip harder if the object is heavy, or hangs to one side."""
    attached, gripper = scene.attached, scene.gripper
    if attached is not None:
        needed = min(force_for(attached), gripper.max_force)
        if needed > attached.force:
            _grip_with(executor, scene, needed)


def ease_grip(executor: Executor, scene: PlanningScene) -> None:
    """Hold a light object more gently for a carry, unless more than the usual force was asked for."""
    attached = scene.attached
    if attached is None or not attached.confirmed or (enough := light_force(attached)) is None:
        return
    if enough < attached.force <= HOLDING.force:
        _grip_with(executor, scene, enough)


def _grip_with(executor: Executor, scene: PlanningScene, force: float) -> None:
    executor.move_fingers(FingerCommand(0.0, force, scene.gripper.max_speed), HAND_CONTACT)
    if scene.attached is None:
        here = describe(scene.state.tcp_pose()[:3, 3])
        message = f"The object fell from the fingers at {here}, as the grip was changed to {force:.0f} N."
        raise CannotDo(Code.DROPPED, f"{message} Find it, mark it and grasp again.")


def back_off(executor: Executor, scene: PlanningScene, opening: float, standoff: Array) -> None:
    """After a miss: open, and leave along the fingers to the depth of the joints `standoff`."""
    executor.enter("withdraw")
    let_go(executor, scene, opening, HOLDING.force, clears=True)
    tcp = scene.state.tcp_pose()
    length = np.clip((tcp[:3, 3] - scene.kinematics.pose(standoff)[:3, 3]) @ tcp[:3, 2], *LIFTING.withdrawal)
    travel(executor, scene, clear_line(scene, shifted(tcp, -length * tcp[:3, 2]), HAND_CONTACT), HAND_CONTACT)
