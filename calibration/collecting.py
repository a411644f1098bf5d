"""Making a capture: find each board, then show it to each camera from varied poses."""

import itertools
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from bridge.board import Board
from bridge.errors import ArmbridgeError, CannotDo
from bridge.geometry import Array, describe, invert, norm, transform
from bridge.motion.robot import RobotVolume

from . import poses
from .capture import Role, robot_of
from .detection import Finder, Sighting
from .diagnosis import MIN_POSES
from .mover import Mover, Progress

VIEWS: dict[Role, int] = {"table": 14, "hand": 12}
OVERHANG = 0.05  # metres by which the hand board may stand out from what the gate knows of the robot


def show_boards(mover: Mover, boards: Mapping[Role, Board], progress: Progress) -> None:
    """Leaves the capture in `mover.shots`. Whether it is enough is for the solver to say."""
    finder, cameras = Finder(boards), mover.config.cameras
    on_wrist = [name for name, camera in cameras.items() if camera.mount == "flange"]
    fixed = [name for name in cameras if name not in on_wrist]
    if "hand" in boards and (found := _sight(mover, finder, "hand", fixed)):
        _require_gate_knows(mover, finder.boards["hand"], found)
    for name in on_wrist if "table" in boards else []:
        progress(f"{name}: looking for the table board")
        places = (goal for sweep in (0, 0.5, -0.5) for goal in poses.looking_down(mover, 0.42, np.zeros(1), sweep))
        if found := _search(mover, finder, "table", [name], places):
            image = mover.shots[-1].images[name]
            board_pose = image.pose @ found.pose
            flanges = poses.wrist_poses(mover, cameras[name].pose, image, finder.boards["table"], board_pose)
            _visit(mover, finder, "table", name, poses.most_varied(mover, flanges, mover.joints), progress)
    if fixed and "hand" in boards:
        progress("looking for the hand board")
        if found := _search(mover, finder, "hand", fixed, poses.looking_down(mover, 0.22, np.arange(6) * np.pi / 3)):
            _require_gate_knows(mover, finder.boards["hand"], found)
            on_flange, near = _on_flange(mover, found), mover.joints
            for name in sorted(fixed, key=lambda name: name != found.camera):
                flanges = poses.hand_poses(mover, mover.shots[-1].images[name], finder.boards["hand"], on_flange)
                _visit(mover, finder, "hand", name, poses.most_varied(mover, flanges, near), progress)
    if len(mover.shots) == 1:
        raise _too_few_safe(mover, "the arm cannot move to any pose")


def _too_few_safe(mover: Mover, problem: str) -> ArmbridgeError:
    hint = (
        ""
        if mover.config.attachments
        else " If a board is on the gripper, list it under attachments: in the cell file."
    )
    return ArmbridgeError(f"{problem}: {mover.refusal.rstrip('.')}.{hint}")


def visit_taught(mover: Mover, taught: Array, progress: Progress) -> None:
    for number, goal in enumerate(taught, 1):
        progress(f"pose {number} of {len(taught)}")
        try:
            mover.move_to_taught(goal)
        except CannotDo as error:
            raise ArmbridgeError(f"taught pose {number} is refused: {error}") from error


def _sight(mover: Mover, finder: Finder, role: Role, cameras: list[str]) -> Sighting | None:
    """The best present view of a board."""
    images = mover.shots[-1].images
    finder.identify(role, [images[name] for name in cameras])
    found = [seen for name in cameras if (seen := finder.find(role, images[name], name, len(mover.shots) - 1))]
    return max(found, key=lambda seen: len(seen.ids), default=None)


def _search(mover: Mover, finder: Finder, role: Role, cameras: list[str], places: Iterable[Array]) -> Sighting | None:
    if found := _sight(mover, finder, role, cameras):
        return found
    for goal in places:
        if mover.try_move(goal) and (found := _sight(mover, finder, role, cameras)):
            return found
    return None


def _visit(mover: Mover, finder: Finder, role: Role, camera: str, goals: Iterator[Array], progress: Progress) -> None:
    """Go to the nearest goal each time. One that is refused, or shows nothing, is replaced by the next."""
    wanted, seen, moves = VIEWS[role], 0, len(mover.shots)
    goals = itertools.islice(goals, 3 * wanted)
    waiting = list(itertools.islice(goals, wanted))
    while waiting:
        waiting.sort(key=lambda goal: -np.abs(goal - mover.joints).max())
        if mover.try_move(waiting.pop()) and finder.find(role, mover.shots[-1].images[camera], camera):
            seen += 1
            progress(f"{camera}: view {seen} of {wanted} of the {role} board")
        else:
            waiting += itertools.islice(goals, 1)
    if role == "table" and len(mover.shots) - moves < MIN_POSES:
        raise _too_few_safe(mover, "too few poses over the table board are safe")


def _on_flange(mover: Mover, found: Sighting) -> Array:
    shot = mover.shots[found.shot]
    return invert(mover.kinematics.flange(robot_of(shot).joints)) @ shot.images[found.camera].pose @ found.pose


def _require_gate_knows(mover: Mover, board: Board, found: Sighting) -> None:
    """The gate cannot keep a board clear of the arm and the fixtures unless it knows of it."""
    if robot_of(mover.shots[-1]).gripping:
        return
    outline = np.array([(x, y, 0) for x in (-0.5, 0.5) for y in (-0.5, 0.5)]) * (*board.sheet_size, 0)
    corners = transform(_on_flange(mover, found), outline)
    volume = RobotVolume(mover.config, [robot_of(mover.shots[-1]).gripper_width], at=mover.joints)
    gaps = volume.gaps(mover.joints, transform(mover.kinematics.flange(mover.joints), corners))
    if norm(corners.mean(0)) > 0.5:
        raise ArmbridgeError("the hand board is in view, but not on the gripper. Fix it there, or take it away")
    if gaps.max() > OVERHANG:
        centre, size = (describe(vector)[1:-1] for vector in (corners.mean(0), np.ptp(corners, axis=0) + 0.02))
        raise ArmbridgeError(
            "the gate does not know that the hand board is on the gripper. Measure it, and add it to the cell file; "
            f"it seems to be: attachments: [{{name: hand board, centre: [{centre}], size: [{size}]}}]"
        )
