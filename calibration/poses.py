"""Choosing poses: many that would show a board are drawn, and the most different of the safe ones are kept."""

from collections.abc import Iterator

import numpy as np

from bridge.board import Board
from bridge.contract import Image
from bridge.geometry import UP, Array, frame_from_axes, invert, make_pose, norm, rotation_about, transform, unit

from .detection import project
from .mover import REACH, Mover

DRAWN = 300
TILT = np.radians((10, 36))  # between the line of sight and the board's normal
WRIST_ROLL, HAND_ROLL = np.radians(75), np.radians(40)
HAND_REACH = (0.2, 0.25)  # metres either way from where the tool began
HAND_HEIGHT = (0.2, 0.5)
WORKING_RANGE = np.array([0.4, 0.65]) / REACH  # shares of the arm's reach
LEGIBLE = 21  # pixels to a square; the nearer half of the poses are kept in any case
LEAST_WRIST_BEND = 0.35  # sine of wrist 2: nearer its singularity the wrist swings widely
POSITION_WORTH = 3.0  # radians of variety for a metre
DOWN = -UP


def _tilted(axis: Array, random: np.random.Generator) -> Array:
    return rotation_about(np.cross(axis, random.normal(size=3)), random.uniform(*TILT)) @ axis


def wrist_poses(mover: Mover, camera: Array, image: Image, board: Board, board_pose: Array) -> Array:
    """Flange poses from which a wrist camera looks at the table board."""
    random = np.random.default_rng(0)
    across = (mover.kinematics.flange(mover.joints) @ camera)[:3, 0]
    filling = board.columns * board.square * image.intrinsics[0, 0] / image.rgb.shape[1]
    poses = []
    for _ in range(DRAWN):
        forward = _tilted(board_pose[:3, 2], random)
        target = transform(board_pose, random.uniform(-0.3, 0.3, 3) * board.centre)
        distance = max(filling, 0.22) * random.uniform(1.3, 2.2)
        rolled = rotation_about(forward, random.uniform(-WRIST_ROLL, WRIST_ROLL)) @ across
        poses.append(make_pose(frame_from_axes(forward, rolled), target - distance * forward) @ invert(camera))
    return np.array(poses)


def hand_poses(mover: Mover, image: Image, board: Board, board_on_flange: Array) -> Array:
    """Flange poses that show the hand board to a fixed camera, over the place where the tool began."""
    random = np.random.default_rng(0)
    x, y = mover.kinematics.pose(mover.start)[:2, 3]
    approach = board_on_flange[2, :3]  # the flange's z axis in the board's frame
    upright = frame_from_axes(UP, approach).T
    size = np.array(image.rgb.shape[1::-1])
    poses: list[Array] = []
    for _ in range(10 * DRAWN):
        height = mover.config.table.height_at(x, y) + random.uniform(*HAND_HEIGHT) * mover.scale
        centre = np.array([*((x, y) + random.uniform(-1, 1, 2) * HAND_REACH * mover.scale), height])
        normal = _tilted(unit(centre - image.pose[:3, 3]), random)
        hanging = rotation_about(normal, random.uniform(-HAND_ROLL, HAND_ROLL)) @ DOWN
        pose = make_pose(frame_from_axes(normal, hanging) @ upright, centre)
        points = transform(invert(image.pose) @ pose, board.corners() - board.centre)
        if points[:, 2].min() > 0.2 and (np.abs(project(image.intrinsics, points) / size - 0.5) < 0.44).all():
            poses.append(pose @ invert(board_on_flange))
        if len(poses) == DRAWN:
            break
    flanges = np.reshape(poses, (-1, 4, 4))
    distances = np.linalg.norm((flanges @ board_on_flange - image.pose)[:, :3, 3], axis=1)
    legible = (distances < board.square * image.intrinsics[0, 0] / LEGIBLE).sum()
    return flanges[np.argsort(distances)[: max(legible, DRAWN // 2)]]


def solve_flanges(mover: Mover, flanges: Array, near: Array) -> Array:
    """Joints for those of the poses that the arm reaches without changing its configuration."""
    joints = mover.kinematics.solve(flanges @ mover.kinematics.tool_to_flange, near).reshape(-1, len(near))
    joints = joints[~np.isnan(joints[:, 0])]
    return joints[np.abs(np.sin(joints[:, 4])) > LEAST_WRIST_BEND]


def most_varied(mover: Mover, flanges: Array, near: Array) -> Iterator[Array]:
    """Joints of safe poses, each as unlike those before it as can be."""
    joints = solve_flanges(mover, flanges, near)
    reached = mover.kinematics.flange(joints)
    features = np.hstack([reached[:, :3, :3].reshape(-1, 9) / np.sqrt(2), POSITION_WORTH * reached[:, :3, 3]])
    novelty = np.full(len(joints), np.inf)
    while len(joints) and novelty.max() > 0:
        index = int(np.argmax(novelty))
        novelty[index] = 0
        if mover.is_clear(joints[index]):
            novelty = np.minimum(novelty, np.linalg.norm(features - features[index], axis=1))
            yield joints[index]


def looking_down(mover: Mover, height: float, turns: Array, sweep: float = 0.0) -> Iterator[Array]:
    """Joints that hold the tool down over its start, at each turn of the wrist, and swept about the base."""
    tool = mover.kinematics.pose(mover.start)
    place = rotation_about(UP, sweep) @ tool[:3, 3]
    place[:2] *= np.clip(norm(place[:2]), *WORKING_RANGE * mover.kinematics.reach[1]) / max(norm(place[:2]), 1e-6)
    place[2] = mover.config.table.height_at(*place[:2]) + height * mover.scale
    pose = make_pose(frame_from_axes(DOWN, rotation_about(UP, sweep) @ tool[:3, 0]), place)
    joints = mover.kinematics.solve(pose, mover.start)
    if not np.isnan(joints[0]):
        unwinding = -np.copysign(1, joints[5])  # towards the middle of its range, which spares the cable
        for turn in turns:
            yield np.add(joints, (0, 0, 0, 0, 0, unwinding * turn))
