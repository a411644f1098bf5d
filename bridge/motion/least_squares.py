"""Numerical inverse kinematics by damped least squares. It draws no random numbers, so a record replays exactly."""

import math

import numpy as np

from bridge.compiled import kernel
from bridge.geometry import Array

LEVER = 0.3  # metres that a radian of orientation error counts for
ARRIVED = 1e-10  # metres
LIMIT_ZONE = 0.35  # radians before a limit, within which a joint leaves its work to the others
PATIENCE, PROGRESS = 12, 0.97  # a search ends after this many steps that leave more than this share of the error


@kernel
def descend(
    origins: Array, tip: Array, limits: Array, poses: Array, seeds: Array, steps: int, damping: float, chained: bool
) -> tuple[Array, Array]:
    """For each flange pose (N, 4, 4) in base_link: the best joints found from its seed, and the error left, in metres.

    `damping` is in metres per radian: directions in which the arm moves less than that are hardly used. If
    `chained`, each row after the first starts from the solution before it.
    """
    count = len(origins)
    found, errors = seeds.copy(), np.full(len(poses), np.inf)
    frames, jacobian, error = np.empty((count + 1, 3, 4)), np.empty((6, count)), np.empty(6)
    joints, weights, step, scratch = np.empty(count), np.empty(count), np.empty(count), np.empty((7, 6))
    for row in range(len(poses)):
        for joint in range(count):
            joints[joint] = found[row - 1, joint] if chained and row > 0 else seeds[row, joint]
        if math.isnan(joints[0]):
            continue
        mark, waited = np.inf, 0
        for _ in range(steps + 1):
            _forward(origins, tip, joints, frames)
            size = _linearise(frames, poses[row], jacobian, error)
            if size < errors[row]:
                errors[row] = size
                for joint in range(count):
                    found[row, joint] = joints[joint]
            mark, waited = (size, 0) if size < PROGRESS * mark else (mark, waited + 1)
            if size < ARRIVED or waited > PATIENCE:
                break
            # Damping by the error itself bounds the step, and vanishes at the solution (Sugihara, 2011).
            squared_damping = 0.5 * size**2 + damping**2 + 1e-16
            for joint in range(count):
                weights[joint] = 1.0
            _step(jacobian, weights, error, squared_damping, scratch, step)
            for joint in range(count):
                room = limits[joint, 1] - joints[joint] if step[joint] > 0 else joints[joint] - limits[joint, 0]
                weights[joint] = min(1.0, max(room, 0.0) / LIMIT_ZONE)
            _step(jacobian, weights, error, squared_damping, scratch, step)
            for joint in range(count):
                joints[joint] = min(max(joints[joint] + step[joint], limits[joint, 0]), limits[joint, 1])
    return found, errors


@kernel
def _forward(origins: Array, tip: Array, joints: Array, frames: Array) -> None:
    """Fill `frames` with each link's and, last, the flange's."""
    for link in range(len(frames)):
        local = origins[link] if link < len(origins) else tip
        angle = joints[link] if link < len(origins) else 0.0
        cos, sin = math.cos(angle), math.sin(angle)
        for row in range(3):
            for column in range(4):
                value = local[row, column]
                if link > 0:
                    value = frames[link - 1, row, 3] if column == 3 else 0.0
                    for inner in range(3):
                        value += frames[link - 1, row, inner] * local[inner, column]
                frames[link, row, column] = value
            x, y = frames[link, row, 0], frames[link, row, 1]
            frames[link, row, 0], frames[link, row, 1] = cos * x + sin * y, cos * y - sin * x


@kernel
def _linearise(frames: Array, target: Array, jacobian: Array, error: Array) -> float:
    """Fill the Jacobian and the error at the flange, and return the error's size."""
    end, cosine, sine = len(frames) - 1, -0.5, 0.0
    for axis in range(3):
        after, last = (axis + 1) % 3, (axis + 2) % 3
        error[axis], error[3 + axis] = target[axis, 3] - frames[end, axis, 3], 0.0
        for column in range(3):
            cosine += frames[end, axis, column] * target[axis, column] / 2
            crossed = frames[end, after, column] * target[last, column]
            error[3 + axis] += (crossed - frames[end, last, column] * target[after, column]) / 2
        sine += error[3 + axis] ** 2
        for link in range(end):
            arm_after, arm_last = (
                frames[end, after, 3] - frames[link, after, 3],
                frames[end, last, 3] - frames[link, last, 3],
            )
            jacobian[axis, link] = frames[link, after, 2] * arm_last - frames[link, last, 2] * arm_after
            jacobian[3 + axis, link] = LEVER * frames[link, axis, 2]
    sine = math.sqrt(sine)
    angle = math.atan2(sine, cosine)
    for axis in range(3):
        # At exactly half a turn no direction is the shorter, so any will do for the first step.
        error[3 + axis] = LEVER * angle * (error[3 + axis] / sine if sine > 1e-14 else frames[end, axis, 2])
    return math.sqrt(error[0] ** 2 + error[1] ** 2 + error[2] ** 2 + (LEVER * angle) ** 2)


@kernel
def _step(jacobian: Array, weights: Array, error: Array, squared_damping: float, scratch: Array, step: Array) -> None:
    """Fill `step` with W J' (J W J' + damping)^-1 error, by Cholesky's method."""
    for row in range(7):  # the last row carries the error through the forward substitution
        for column in range(min(row + 1, 6)):
            if row == 6:
                total = error[column]
            else:
                total = squared_damping if row == column else 0.0
                for joint in range(len(weights)):
                    total += jacobian[row, joint] * weights[joint] * jacobian[column, joint]
            for inner in range(column):
                total -= scratch[row, inner] * scratch[column, inner]
            scratch[row, column] = math.sqrt(max(total, 1e-18)) if row == column else total / scratch[column, column]
    for row in range(5, -1, -1):
        for inner in range(row + 1, 6):
            scratch[6, row] -= scratch[inner, row] * scratch[6, inner]
        scratch[6, row] /= scratch[row, row]
    for joint in range(len(weights)):
        step[joint] = 0.0
        for row in range(6):
            step[joint] += weights[joint] * jacobian[row, joint] * scratch[6, row]
