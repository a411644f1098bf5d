"""From a model file to a robot that the cell can drive and the bridge can plan for."""

import hashlib
import warnings
from pathlib import Path

import mujoco
import numpy as np
from numpy.polynomial import Polynomial

from bridge.config import CameraCalibration, CellConfig
from bridge.geometry import Array, look_at

from ..layout import NoLayout, lay_out
from .arm import Arm, measure_arm
from .files import Unusable, invalid, read_model, refusal
from .hand import Hand, measure_hand
from .refitting import DEGREE, FLANGE_SITE, flange_in_mount, name_everything, refit
from .robot import SimRobot, with_settings_of
from .tree import find_tree

# The wrist camera sits as on the 2F-85: this far behind the TCP, and looking at a point this far beyond it.
CAMERA_BEHIND, CAMERA_AIM = 0.11, 0.385
CAMERA_DEPTH, CAMERA_GAP = 0.025, 0.028  # metres: its housing's reach along the hand, and from its lens to the hand
HOME_SEEDS = 32


def measure_robot(path: Path, name: str, built_in: bool = False) -> SimRobot:
    """`name` begins its MuJoCo names."""
    try:
        return _measure(path, name, built_in)
    except Unusable as problem:
        raise refusal(path, problem) from problem


def _measure(path: Path, name: str, built_in: bool) -> SimRobot:
    file, prefix = read_model(path), f"{name}/"
    spec = file.spec
    name_everything(spec)
    model = _compile(spec)
    model.opt.disableflags = mujoco.mjtDisableBit.mjDSBL_CONTACT
    tree = find_tree(model)
    label = name if built_in else path.stem
    hand = measure_hand(model, tree, f"{label} hand")
    arm = measure_arm(model, tree, hand, file.speeds, label)
    described = arm.model if built_in else arm.model.model_copy(update={"file": str(path)})
    config = CellConfig(cameras={}, arm_model=described, gripper_model=hand.model, tool=arm.tool)
    try:
        layout = lay_out(config, _wrist_camera(arm, hand), _home_seeds(arm))
    except NoLayout as error:
        raise Unusable("cannot point its hand down at a table that it stands on, with z up") from error
    fingers = refit(spec, model, tree, arm, hand, prefix)
    _compile(spec.copy())  # so that a fault is put down to this file, not to the scene

    def add_to(cell: mujoco.MjSpec, frame: mujoco.MjsFrame) -> None:
        cell.attach(with_settings_of(cell, spec.copy()), prefix=prefix, frame=frame.add_frame(pos=-arm.foot))

    return SimRobot(
        name=name if built_in else str(path),
        add_to=add_to,
        arm=described,
        gripper=hand.model,
        tool=arm.tool,
        layout=layout,
        joints=tuple(prefix + joint.name for joint in described.joints),
        flange=prefix + FLANGE_SITE,
        mount=prefix + model.body(tree.mount).name,
        flange_in_mount=flange_in_mount(model, tree, arm),
        fingers=fingers,
        finger_joints={
            prefix + model.joint(joint).name: Polynomial.fit(hand.stroke.widths, positions, DEGREE)
            for joint, positions in zip(tree.finger_joints, hand.stroke.positions.T, strict=True)
        },
        file_hash=None if built_in else hashlib.sha256(path.read_bytes()).hexdigest(),
    )


def _compile(spec: mujoco.MjSpec) -> mujoco.MjModel:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return spec.copy().compile()
    except ValueError as error:
        raise invalid(error) from error


def _wrist_camera(arm: Arm, hand: Hand) -> CameraCalibration:
    """Beside the hand, clear of it."""
    beside = hand.points[np.abs(hand.points[:, 2] + CAMERA_BEHIND) < CAMERA_DEPTH]
    breadth = max(-beside[:, 1].min(initial=0.0), *(part.half_breadth for part in hand.model.finger))
    eye = np.add(arm.tool.point, (0, -breadth - CAMERA_GAP, -CAMERA_BEHIND)).round(4)
    return CameraCalibration(mount="flange", pose=look_at(eye, np.add(arm.tool.point, (0, 0, CAMERA_AIM)), (0, -1, 0)))


def _home_seeds(arm: Arm) -> Array:
    limits = np.array([(joint.lower, joint.upper) for joint in arm.model.joints])
    spread = np.minimum(np.ptp(limits, axis=1) / 2, np.pi)
    return limits.mean(1) + spread * np.random.default_rng(0).uniform(-0.8, 0.8, (HOME_SEEDS, len(limits)))
