"""The robot's known shape: what a depth camera should see of its model."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np

from bridge import plugins
from bridge.config import CellConfig
from bridge.contract import RobotState
from bridge.geometry import Array
from bridge.motion.kinematics import Kinematics

LEAST_FACING = 0.35  # cosine of the angle of incidence
STEP_IN_DEPTH = 0.04  # metres between neighbouring rays that make an edge
FACTORY_ERROR = 0.03  # radians; a larger correction comes of a singularity


@dataclass(frozen=True)
class Surface:
    """Points with their normals, in base_link."""

    points: Array
    normals: Array
    on_gripper: Array


@cache
def _ray_caster() -> Any:
    """The meshes come with the simulator's package, which nothing here imports."""
    return plugins.load("models", "rays")


def _nominal_joints(kinematics: Kinematics, joints: Array) -> Array:
    """The model is a nominal arm's. It is posed to put its flange where the factory calibration does."""
    if not kinematics.is_calibrated:
        return joints
    nominal = Kinematics(kinematics.model)
    matched = nominal.solve(kinematics.flange(joints) @ nominal.tool_to_flange, joints)
    return matched if np.abs(matched - joints).max() < FACTORY_ERROR else joints


def _cast(
    config: CellConfig, robot: RobotState, tool: Array, eye: Array, rays: Array
) -> tuple[Surface, Array, Array, Array]:
    """What every ray meets, its direction, its range, and whether the model is to be trusted there."""
    joints = _nominal_joints(Kinematics.of(config), np.array(robot.joints))
    directions = (rays / np.linalg.norm(rays, axis=2, keepdims=True)).reshape(-1, 3)
    arm = config.arm_model or config.arm
    ranges, normals, on_gripper = _ray_caster()(arm, joints, robot.gripper_width, tool, eye, directions)
    known = ranges >= 0
    if config.arm_model is None and config.gripper_model is not None:  # a UR with a tool of which there is no mesh
        known &= ~on_gripper
    return Surface(eye + ranges[:, None] * directions, normals, on_gripper), directions, ranges, known


def visible_points(config: CellConfig, robot: RobotState, tool: Array, eye: Array, rays: Array) -> Array:
    """As `visible_surface`, but right up to the robot's outline."""
    surface, _, _, known = _cast(config, robot, tool, eye, rays)
    return surface.points[known]


def visible_surface(config: CellConfig, robot: RobotState, tool: Array, eye: Array, rays: Array) -> Surface:
    """What a grid of rays (H x W x 3) meets of the robot, with its tool at a pose, away from all edges.

    All is in base_link, in metres.
    """
    surface, directions, ranges, known = _cast(config, robot, tool, eye, rays)
    steps = cv2.morphologyEx(ranges.reshape(rays.shape[:2]), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).ravel()
    keep = known & (steps < STEP_IN_DEPTH) & (-(surface.normals * directions).sum(1) > LEAST_FACING)
    return Surface(surface.points[keep], surface.normals[keep], surface.on_gripper[keep])
