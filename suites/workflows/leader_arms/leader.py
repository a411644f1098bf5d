"""Leader arms for teleoperation, their springs and counterweights, and the tests. The judge runs this very code.

    python leader.py     scores design.json and trim.py on practice copies of the arms in arms.json

Link 0 is the fixed base, and link i is turned by joint i about its frame's z axis. arms.json gives each link's frame
in the one before at angle 0 (`origins`), the handle in the last link's frame, and the joints' ranges. SI units.
"""

import json
import runpy
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import mujoco
import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator
from scipy.spatial.transform import Rotation

from bridge.geometry import Array
from bridge.sim_backend.scenes.mjcf import element, geom

SERVO_MASS, ROD_DENSITY, HANDLE_MASS = 0.018, 0.12, 0.04  # kg, kg/m and kg
MAX_TORQUE = 0.35  # of each servo
DRY_FRICTION, GEAR_FRICTION = 0.004, 0.03  # a joint's friction is the first, plus the second times its servo's torque
VISCOSITY, ARMATURE = 0.01, 0.0005
BRACKET_REACH, MAX_ADDED_MASS = 0.08, 0.6
SPRING_MASS = (0.003, 0.02)  # kg, and kg for each joule that it may have to store
PROBES, PROBE_NOISE, POSES, DYNAMIC_POSES = 16, 0.012, 200, 12
TIMESTEP, SECONDS, PUSH_SPEED, HAND_ACCELERATION = 0.005, 1.0, 0.25, 0.5
RUNAWAY = 0.3  # metres at which a test is stopped
# For each test, the figure that earns nothing and the one that earns full credit.
BARS = {"hold": (0.03, 0.0), "backdrive": (2.0, 1.0), "headroom": (0.0, 0.85), "recovery": (0.2, 0.08)}

Point = tuple[float, float, float]


class Checked(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Bracket(Checked):
    link: Annotated[int, Field(ge=0, le=7)]
    at: Point  # in the link's frame

    @model_validator(mode="after")
    def _within_reach(self) -> "Bracket":
        if np.hypot.reduce(self.at) > BRACKET_REACH + 1e-9:
            raise ValueError(f"a bracket reaches at most {BRACKET_REACH:g} m from its link's origin")
        return self


class Counterweight(Bracket):
    mass: Annotated[float, Field(gt=0, le=MAX_ADDED_MASS)]


class Spring(Checked):
    """It pulls with stiffness x (length - rest_length), and hangs slack when shorter."""

    ends: tuple[Bracket, Bracket]
    stiffness: Annotated[float, Field(gt=0, le=400)]
    rest_length: Annotated[float, Field(ge=0.01, le=0.5)]


class Hardware(Checked):
    springs: Annotated[list[Spring], Field(max_length=4)] = []
    counterweights: Annotated[list[Counterweight], Field(max_length=4)] = []


class Design(Checked):
    panda: Hardware
    ur5e: Hardware
    xarm7: Hardware


@dataclass(frozen=True)
class Copy:
    """How one built arm differs from the drawing."""

    masses: tuple[float, ...] = (1.0,) * 7  # a factor for each link's rod and servo
    payload: float = 0.05  # kilograms, in the handle
    springs: tuple[float, ...] = (1.0,) * 4  # a factor for each spring's stiffness


def draw_copy(random: np.random.Generator) -> Copy:
    masses, springs = random.uniform(0.85, 1.15, 7), random.uniform(0.93, 1.07, 4)
    return Copy(tuple(masses), random.uniform(0.02, 0.08), tuple(springs))


def spring_masses(arm: dict[str, Any], hardware: Hardware) -> list[float]:
    """Each is sized for its greatest stretch over the joints' ranges. Half of it is carried at either end."""
    leader = Leader(arm, hardware, Copy(), [0.0] * len(hardware.springs))
    lengths = [leader.pose(joints).ten_length.copy() for joints in draw_poses(arm, np.random.default_rng(0), POSES)]
    return [
        SPRING_MASS[0] + SPRING_MASS[1] * spring.stiffness * max(longest - spring.rest_length, 0) ** 2 / 2
        for spring, longest in zip(hardware.springs, np.max(lengths, axis=0), strict=True)
    ]


def check(arm: dict[str, Any], hardware: Hardware) -> None:
    """Raises `ValueError` if it cannot be built."""
    for bracket in [*hardware.counterweights, *(end for spring in hardware.springs for end in spring.ends)]:
        if bracket.link > len(arm["origins"]):
            raise ValueError(f"it has no link {bracket.link}")
    if any(spring.ends[0].link == spring.ends[1].link for spring in hardware.springs):
        raise ValueError("a spring must join two different links")
    added = sum(spring_masses(arm, hardware)) + sum(weight.mass for weight in hardware.counterweights)
    if added > MAX_ADDED_MASS + 1e-9:
        raise ValueError(f"its springs and counterweights weigh {added:.3f} kg, and may weigh {MAX_ADDED_MASS:g} kg")


def draw_poses(arm: dict[str, Any], random: np.random.Generator, count: int) -> Array:
    return random.uniform(arm["lower"], arm["upper"], (count, len(arm["lower"])))


class Leader:
    """One built arm in MuJoCo. `weights` are the springs' masses, if they are known already."""

    def __init__(self, arm: dict[str, Any], hardware: Hardware, copy: Copy, weights: list[float] | None = None) -> None:
        weights = spring_masses(arm, hardware) if weights is None else weights
        self.model = mujoco.MjModel.from_xml_string(_mjcf(arm, hardware, copy, weights))
        self.data = mujoco.MjData(self.model)

    def pose(self, joints: Array) -> mujoco.MjData:
        mujoco.mj_resetData(self.model, self.data)
        self.data.qpos = joints
        mujoco.mj_forward(self.model, self.data)
        return self.data

    def holding_torques(self, poses: Array) -> Array:
        """What the servos must give to hold each of the poses, with the springs' help."""
        return np.array([data.qfrc_bias - data.qfrc_passive for data in map(self.pose, poses)])

    def inertial_torques(self, poses: Array, accelerations: Array) -> Array:
        torques = np.zeros_like(poses)
        for joints, acceleration, torque in zip(poses, accelerations, torques, strict=True):
            mujoco.mj_mulM(self.model, self.pose(joints), torque, acceleration)
        return torques

    def travel(self, joints: Array, torque: Array, friction: Array, push: Array) -> float:
        """How far the handle gets from where it is let go with the velocity `push`, under a steady joint torque."""
        model, data = self.model, self.pose(joints)
        handle, jacobian = data.site("handle"), np.zeros((3, model.nv))
        began = handle.xpos.copy()
        mujoco.mj_jacSite(model, data, jacobian, None, handle.id)
        data.qvel = jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + 1e-3 * np.eye(3), push)
        data.qfrc_applied, model.dof_frictionloss = torque, friction
        model.opt.disableflags = mujoco.mjtDisableBit.mjDSBL_GRAVITY.value | mujoco.mjtDisableBit.mjDSBL_SPRING.value
        furthest = 0.0
        for _ in range(10):
            mujoco.mj_step(model, data, round(SECONDS / TIMESTEP / 10))
            furthest = max(furthest, float(np.linalg.norm(handle.xpos - began)))
            if furthest > RUNAWAY:  # it would only spin ever faster
                break
        model.opt.disableflags = 0
        return furthest


def _mjcf(arm: dict[str, Any], hardware: Hardware, copy: Copy, weights: list[float]) -> str:
    origins = np.array(arm["origins"])
    parts: list[list[str]] = [[] for _ in range(len(origins) + 1)]
    for link, end in enumerate([*origins[1:, :3, 3], np.array(arm["handle"])], 1):
        factor, length = copy.masses[link - 1], np.linalg.norm(end)
        parts[link] += [element("joint"), geom("sphere", [0.012], end.tolist(), mass=factor * SERVO_MASS)]
        if length > 0.001:
            rod = {"fromto": (0, 0, 0, *end), "size": 0.005, "mass": factor * ROD_DENSITY * length}
            parts[link].append(element("geom", type="cylinder", **rod))
    grip = geom("sphere", [0.02], arm["handle"], mass=HANDLE_MASS + copy.payload)
    parts[-1] += [grip, element("site", name="handle", pos=arm["handle"])]
    for weight in hardware.counterweights:
        parts[weight.link].append(geom("sphere", [0.015], weight.at, mass=weight.mass))
    tendons = []
    for number, spring in enumerate(hardware.springs):
        for side, bracket in enumerate(spring.ends):
            site = element("site", name=f"spring{number}.{side}", pos=bracket.at)
            parts[bracket.link] += [site, geom("sphere", [0.005], bracket.at, mass=weights[number] / 2)]
        path = [element("site", site=f"spring{number}.{side}") for side in (0, 1)]
        stiffness = spring.stiffness * copy.springs[number]
        tendons.append(element("spatial", *path, stiffness=stiffness, springlength=(0, spring.rest_length)))
    chain = ""
    for origin, own in zip(origins[::-1], parts[:0:-1], strict=True):
        quaternion = Rotation.from_matrix(origin[:3, :3]).as_quat()[[3, 0, 1, 2]]
        chain = element("body", *own, chain, pos=origin[:3, 3], quat=quaternion)
    joint = element("joint", damping=VISCOSITY, armature=ARMATURE, solimpfriction=(0.999, 0.999, 0.001))
    return element(
        "mujoco",
        element("option", timestep=TIMESTEP, integrator="implicitfast"),
        element("default", joint, element("geom", contype=0, conaffinity=0)),
        element("worldbody", *parts[0], chain),
        element("tendon", *tendons),
    )


def try_copy(
    arm: dict[str, Any], hardware: Hardware, trim: Callable[[Array, Array, Array], Any], random: np.random.Generator
) -> dict[str, float]:
    """The four tests' figures on one built copy. What the trim leaves over at a pose stays so while the arm moves."""
    copy = draw_copy(random)
    leader, bare = Leader(arm, hardware, copy), Leader(arm, Hardware(), copy)
    probes, poses = draw_poses(arm, random, PROBES), draw_poses(arm, random, POSES)
    measured = random.normal(leader.holding_torques(probes), PROBE_NOISE)
    needed = leader.holding_torques(poses)
    given = np.clip(trim(probes, measured, poses.copy()), -MAX_TORQUE, MAX_TORQUE)
    left_over, friction = given - needed, DRY_FRICTION + GEAR_FRICTION * np.abs(given)
    directions, accelerations = random.choice((-1, 1), poses.shape), random.normal(0, HAND_ACCELERATION, poses.shape)
    effort = leader.inertial_torques(poses, accelerations) + directions * friction - left_over
    least = bare.inertial_torques(poses, accelerations) + directions * DRY_FRICTION
    pushes = PUSH_SPEED * Rotation.from_quat(random.normal(size=(DYNAMIC_POSES, 4))).apply((1, 0, 0))
    cases = list(zip(poses, left_over, friction, pushes, strict=False))
    return {
        "hold": float(np.mean([leader.travel(*case[:3], np.zeros(3)) for case in cases])),
        "backdrive": float(np.linalg.norm(effort) / np.linalg.norm(least)),
        "headroom": float(1 - np.percentile(np.abs(needed).max(axis=1), 95) / MAX_TORQUE),
        "recovery": float(np.mean([leader.travel(*case) for case in cases])),
    }


def try_arm(
    arm: dict[str, Any],
    hardware: Hardware,
    trim: Callable[[Array, Array, Array], Any],
    random: np.random.Generator,
    copies: int = 6,
) -> tuple[float, dict[str, float]]:
    """The score, and the mean figures. It is the mean credit, which fades out as the least falls from 0.4 to 0.1."""
    tried = [try_copy(arm, hardware, trim, random) for _ in range(copies)]
    figures = {test: float(np.mean([each[test] for each in tried])) for test in BARS}
    credits = np.clip([(figures[test] - none) / (full - none) for test, (none, full) in BARS.items()], 0, 1)
    return float(credits.mean() * np.interp(credits.min(), (0.1, 0.4), (0, 1))), figures


def practise() -> None:
    design, trim = Design.model_validate_json(Path("design.json").read_bytes()), runpy.run_path("trim.py")["trim"]
    for name, arm in json.loads(Path("arms.json").read_text()).items():
        check(arm, hardware := getattr(design, name))
        score, figures = try_arm(arm, hardware, partial(trim, name), np.random.default_rng(0))
        print(f"{name}: score {score:.3f};", ", ".join(f"{test} {figure:.3f}" for test, figure in figures.items()))


if __name__ == "__main__":
    practise()
