"""A quadruped that has to follow a motion, and the score of a run. The judge runs this very code.

    python quadruped.py [RUNS]     scores controller.py on motion.npz, under practice conditions

Legs are in the order front left, front right, rear left, rear right. Each has three joints: abduction about x, then
hip and knee about y. At angle 0 a leg hangs straight down. The trunk's x points ahead and its z up. SI units.
"""

import runpy
import sys
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from bridge.geometry import Array
from bridge.sim_backend.scenes.mjcf import element, geom

PERIOD, TIMESTEP = 0.02, 0.004
HIPS = np.array([(0.19, 0.05, 0), (0.19, -0.05, 0), (-0.19, 0.05, 0), (-0.19, -0.05, 0)])
OUTWARDS = np.sign(HIPS[:, 1]) * 0.08  # from a hip to its leg's plane
SEGMENT, FOOT_RADIUS = 0.21, 0.022  # thigh and calf are equally long
RANGES = ((-0.8, 0.8), (-1.0, 3.0), (-2.8, -0.5))
STIFFNESS, DAMPING, MAX_TORQUE = 60.0, 1.5, 28.0  # of each joint's servo
NOISE = {"position": 0.003, "orientation": 0.003, "velocity": 0.04, "spin": 0.08, "joints": 0.005, "joint_speeds": 0.3}
PUSH_SECONDS = 0.1
KERNELS = np.array([0.025, 0.05, 0.1])  # metres
LOST, FALLEN = 0.6, np.radians(60)  # a run ends this far from the motion, or at this tilt


@dataclass(frozen=True)
class Conditions:
    friction: float = 0.8
    payload: float = 0.0  # kilograms
    payload_at: tuple[float, float] = (0.0, 0.0)  # on the trunk's back
    strength: float = 1.0  # scales the servos' stiffness, damping and torque
    delay: int = 0  # time steps until a command arrives
    pushes: tuple[tuple[float, float, float], ...] = ()  # when, and the force along x and y
    noise_seed: int = 0


def draw_conditions(random: np.random.Generator, severity: float) -> Conditions:
    """Practice has severity 0.5, and the judge's hidden runs have 1."""

    def spread(half_width: float) -> float:
        return severity * random.uniform(-half_width, half_width)

    return Conditions(
        friction=0.8 + spread(0.3),
        payload=severity * random.uniform(0, 3),
        payload_at=(spread(0.08), spread(0.03)),
        strength=1 + spread(0.2),
        delay=int(random.integers(round(5 * severity) + 1)),
        pushes=tuple((random.uniform(first, first + 2), spread(40), spread(40)) for first in (1, 4, 7)),
        noise_seed=int(random.integers(2**32)),
    )


def mjcf(conditions: Conditions) -> str:
    legs, servos = [], []
    for leg, (hip, outwards) in enumerate(zip(HIPS, OUTWARDS, strict=True)):
        joints = [
            element("joint", name=f"{name}{leg}", axis=axis, range=limits, armature=0.01, frictionloss=0.1)
            for name, axis, limits in zip(("abduction", "hip", "knee"), np.eye(3)[[0, 1, 1]], RANGES, strict=True)
        ]
        middle, end = (0, 0, -SEGMENT / 2), (0, 0, -SEGMENT)
        foot = geom("sphere", [FOOT_RADIUS], end, name=f"foot{leg}", mass=0.04)
        shin = geom("capsule", (0.01, SEGMENT / 2), middle, mass=0.14, contype=0)
        calf = element("body", joints[2], geom("sphere", [0.018], mass=0.04), shin, foot, pos=end)
        upper = geom("capsule", (0.018, SEGMENT / 2), middle, mass=0.5, contype=0)
        thigh = element("body", joints[1], upper, calf, pos=(0, outwards, 0))
        legs.append(element("body", joints[0], geom("sphere", [0.04], mass=0.8, contype=0), thigh, pos=hip))
        kp, kv, limit = np.multiply((STIFFNESS, DAMPING, MAX_TORQUE), conditions.strength)
        for name in ("abduction", "hip", "knee"):
            servos.append(element("position", joint=f"{name}{leg}", kp=kp, kv=kv, forcerange=(-limit, limit)))
    load = geom("box", (0.05, 0.05, 0.025), (*conditions.payload_at, 0.075), mass=conditions.payload, contype=0)
    trunk = geom("box", (0.2, 0.07, 0.05), mass=6)
    return element(
        "mujoco",
        element("compiler", angle="radian"),
        element("option", timestep=TIMESTEP, integrator="implicitfast", cone="elliptic", impratio=5),
        element("default", element("geom", friction=conditions.friction, conaffinity=0, solref=(0.012, 1))),
        element(
            "worldbody",
            geom("plane", (0, 0, 1), conaffinity=1),
            element("body", element("freejoint"), trunk, load, *legs, name="trunk"),
        ),
        element("actuator", *servos),
    )


def feet_in_trunk(joints: Array) -> Array:
    """From joint angles (..., 4, 3) to the feet's centres (..., 4, 3) in the trunk's frame."""
    abduction, hip, knee = joints[..., 0], joints[..., 1], joints[..., 2]
    ahead, down = SEGMENT * (-np.sin(hip) - np.sin(hip + knee)), SEGMENT * (np.cos(hip) + np.cos(hip + knee))
    cos, sin = np.cos(abduction), np.sin(abduction)
    return HIPS + np.stack([ahead, OUTWARDS * cos + down * sin, OUTWARDS * sin - down * cos], axis=-1)


def joints_for(feet: Array) -> Array:
    """The inverse of `feet_in_trunk`. A leg that cannot reach its foot points at it."""
    x, y, z = np.moveaxis(feet - HIPS, -1, 0)
    down = np.sqrt(np.maximum(y**2 + z**2 - OUTWARDS**2, 1e-4))
    knee = -2 * np.arccos(np.clip(np.hypot(x, down) / (2 * SEGMENT), 0.17, 0.968))
    return np.stack([np.arctan2(y, -z) - np.arctan2(OUTWARDS, down), np.arctan2(-x, down) - knee / 2, knee], axis=-1)


def landmarks(qpos: Array) -> Array:
    """From MuJoCo's qpos (n, 19) to the four hips and the four feet in the world, (n, 8, 3)."""
    local = np.concatenate([np.tile(HIPS, (len(qpos), 1, 1)), feet_in_trunk(qpos[:, 7:].reshape(-1, 4, 3))], axis=1)
    return qpos[:, None, :3] + local @ Rotation.from_quat(qpos[:, [4, 5, 6, 3]]).inv().as_matrix()


def run(act: Callable[[dict[str, Any]], Any], motion: Mapping[str, Array], conditions: Conditions) -> Array:
    """The robot's qpos at each frame of the motion, until it is lost or has fallen."""
    model = mujoco.MjModel.from_xml_string(mjcf(conditions))
    data, wanted, random = mujoco.MjData(model), motion["qpos"], np.random.default_rng(conditions.noise_seed)
    data.qpos, data.ctrl = wanted[0], wanted[0, 7:]
    on_the_way, reached = deque([wanted[0, 7:]] * conditions.delay), [wanted[0]]
    for frame in range(len(wanted) - 1):
        true = (*np.split(data.qpos[:7], [3]), *np.split(data.qvel[:6], [3]), data.qpos[7:], data.qvel[6:])
        seen = {name: random.normal(value, NOISE[name]) for name, value in zip(NOISE, true, strict=True)}
        seen["orientation"] /= np.linalg.norm(seen["orientation"])
        targets = np.clip(act({"frame": frame, **seen}), -2 * np.pi, 2 * np.pi)
        pushing = [force for began, *force in conditions.pushes if 0 <= frame * PERIOD - began < PUSH_SECONDS]
        data.xfrc_applied[1, :2] = pushing[0] if pushing else 0
        for _ in range(round(PERIOD / TIMESTEP)):
            on_the_way.append(targets)
            data.ctrl = on_the_way.popleft()
            mujoco.mj_step(model, data)
        if np.linalg.norm(data.qpos[:3] - wanted[frame + 1, :3]) > LOST or data.xmat[1, 8] < np.cos(FALLEN):
            break
        reached.append(data.qpos.copy())
    return np.array(reached)


def score(reached: Array, motion: Mapping[str, Array]) -> float:
    """1 is the motion itself. 0 is the most that any one of its poses earns if it is held all the time."""

    def tracking(points: Array) -> float:
        error = np.linalg.norm(points - wanted[: len(points)], axis=-1).mean(axis=-1)
        return float(np.exp(-((error[:, None] / KERNELS) ** 2)).mean(axis=1).sum() / len(wanted))

    wanted = landmarks(motion["qpos"])
    still = max(tracking(np.broadcast_to(pose, wanted.shape)) for pose in wanted[::5])
    return max(0.0, (tracking(landmarks(reached)) - still) / (1 - still))


def practise(runs: int) -> None:
    act, motion = runpy.run_path("controller.py")["act"], dict(np.load("motion.npz"))
    for number in range(runs):
        reached = run(act, motion, draw_conditions(np.random.default_rng(number), 0.5))
        print(f"run {number}: score {score(reached, motion):.3f}, {len(reached)} of {len(motion['qpos'])} frames")


if __name__ == "__main__":
    practise(int(sys.argv[1]) if sys.argv[1:] else 4)
