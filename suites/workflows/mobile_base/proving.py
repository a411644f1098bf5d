"""The tests of a mobile base under an arm, in MuJoCo, and its score. The judge runs this very code.

    python proving.py     scores design.json under the arms in arms.json, in practice conditions

An arm is a set of point masses, in the mount's frame, that turns as one about the vertical. The last is its payload.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import mujoco
import numpy as np
from scipy.spatial import ConvexHull

from bridge.geometry import UP, Array
from bridge.sim_backend.scenes.mjcf import element, geom

if TYPE_CHECKING or __package__:
    from . import frame
else:
    import frame

TIMESTEP, SAMPLE, SETTLING = 0.002, 0.02, 0.8
WHEEL_TORQUE, TRAVEL, TIPPED = 14.0, 0.03, np.radians(12)
SHELF_HEIGHT = 1.1
LIGHT, SMALL = 55.0, 0.45  # kg and square metres: such a base loses nothing for its size
# For each test, the figure that earns nothing and the one that earns full credit.
BARS = {
    "slew": (0.0, 0.08),
    "brake": (0.0, 0.08),
    "corner": (0.0, 0.08),
    "ramp": (0.0, 0.08),
    "drive": (0.5, 0.9),
    "sway": (0.06, 0.01),
    "shock": (30.0, 8.0),
    "sag": (0.01, 0.001),
    "reach": (0.2, 0.5),
}


@dataclass(frozen=True)
class Conditions:
    load: float  # the share of the arm's rated payload
    friction: float
    braking: float  # m/s^2
    slope: float  # radians
    downhill: float  # its direction, from the base's x
    sill: float  # metres high
    pan: float  # where the arm points while it carries


def draw_conditions(random: np.random.Generator, severity: float) -> Conditions:
    """Practice has severity 0.5, and the judge's hidden tests have 1."""
    low, high = np.array([(0.6, 1.0), (1.0, 2.0), np.radians((3, 6)), (0.006, 0.012)]).T
    load, braking, slope, sill = low + (high - low) * severity * random.uniform(size=4)
    downhill, pan = random.uniform(-np.pi, np.pi, 2)
    return Conditions(load, random.uniform(0.6, 1.0), braking, slope, downhill, sill, pan)


def _masses(arm: dict[str, Any], conditions: Conditions) -> Array:
    return np.array([*arm["masses"], arm["payload"] * conditions.load])


def mjcf(design: "frame.Design", arm: dict[str, Any], pose: str, conditions: Conditions, sill: bool = False) -> str:
    """A mecanum wheel is a ball that is driven along its rollers' axis, and rolls freely across it."""
    chassis = [
        geom("box", [side / 2 for side in size], design.nodes[node], mass=mass)
        for _, node, size, mass in design.parts()[4:]
    ]
    chassis += [geom("sphere", [0.01], at, mass=frame.NODE_MASS) for at in design.nodes.values()]
    for beam in design.beams:
        tube = {"fromto": design.at(*beam[:2]), "size": frame.TUBES[beam[2]][0] / 2, "mass": design.beam_mass(*beam)}
        chassis.append(element("geom", type="cylinder", **tube))
    preload = 9.81 * design.node_masses().sum() / 4 / design.stiffness
    spring = {"stiffness": design.stiffness, "damping": design.damping, "springref": -preload}
    for number, node in enumerate(design.wheels):
        joints = [
            element("joint", type="slide", range=(-TRAVEL, TRAVEL), **spring),
            element("joint", type="ball", name=f"wheel{number}", armature=0.02, damping=0.01),
        ]
        ball = geom("sphere", [frame.WHEEL_RADIUS], mass=frame.WHEEL_MASS, contype=1)
        chassis.append(element("body", *joints, ball, pos=design.nodes[node]))
    lumps = [geom("sphere", [0.06], at, mass=m) for at, m in zip(arm[pose], _masses(arm, conditions), strict=True)]
    pan, tool = element("joint", name="pan", armature=2), element("site", name="tool", pos=arm[pose][-1])
    chassis.append(element("body", pan, *lumps, tool, pos=design.nodes[design.mount]))
    ground = [geom("plane", (0, 0, 1), conaffinity=1)]
    if sill:
        ahead = design.at(*design.wheels)[:, 0].max() + 0.35
        ground.append(geom("box", (0.03, 3, conditions.sill), (ahead, 0, 0), euler=(0, 0, 0.1), conaffinity=1))
    motor = {"kv": 15, "forcerange": (-WHEEL_TORQUE, WHEEL_TORQUE)}
    motors = [element("velocity", jointinparent=f"wheel{n}", gear=(-s, 1, 0), **motor) for n, s in enumerate(_ROLLERS)]
    return element(
        "mujoco",
        element("compiler", angle="radian"),
        element("option", timestep=TIMESTEP, integrator="implicitfast", cone="elliptic"),
        element("default", element("geom", contype=0, conaffinity=0, friction=conditions.friction, solref=(0.01, 1))),
        element("worldbody", *ground, element("body", element("freejoint"), *chassis)),
        element("actuator", *motors, element("velocity", joint="pan", kv=800, forcerange=(-150, 150))),
        element("sensor", element("accelerometer", site="tool"), element("velocimeter", site="tool")),
    )


_ROLLERS = np.array([-1, 1, 1, -1])


@dataclass(frozen=True)
class Run:
    margin: float  # metres from the centre of pressure to the edge of the wheels' polygon, at the least
    tilt: float  # radians, at the most
    shock: float  # the payload's greatest acceleration, over SAMPLE seconds
    drive: float  # the share of the commanded way that it made


def drive(
    design: "frame.Design", xml: str, pan: float, seconds: float, command: Callable[[float], Any], gravity: Any = None
) -> Run:
    """`command` gives for a time the speeds ahead, to the left, of turning, and of the arm's turning."""
    model = mujoco.MjModel.from_xml_string(xml)
    data, wheels = mujoco.MjData(model), design.at(*design.wheels)[:, :2]
    edges, (x, y) = ConvexHull(wheels).equations, (wheels - wheels.mean(axis=0)).T
    mixing = np.column_stack([np.ones(4), _ROLLERS, _ROLLERS * x - y]) / frame.WHEEL_RADIUS
    data.joint("pan").qpos, level, rows = pan, model.opt.gravity.copy(), []
    for share in np.minimum(np.linspace(0.1, 2, 20), 1):  # it is set down gently
        model.opt.gravity = share * (level if gravity is None else np.array(gravity))
        mujoco.mj_step(model, data, round(SETTLING / 20 / TIMESTEP))
    for time in np.arange(0, seconds, SAMPLE):
        speeds = np.array(command(time))
        data.ctrl = (*mixing @ speeds[:3], speeds[3])
        mujoco.mj_step(model, data, round(SAMPLE / TIMESTEP))
        if (tilt := np.arccos(min(data.xmat[1, 8], 1))) > TIPPED:
            return Run(0.0, tilt, BARS["shock"][0], 0.0)
        loads, axes = data.cfrc_ext[2:6, 5], data.site_xmat[0].reshape(3, 3)
        margin = -(edges @ (*loads @ wheels / max(loads.sum(), 1e-9), 1)).max()
        moving = _own_velocity(data, wheels)
        rows.append((margin, tilt, *axes @ data.sensordata[3:], moving[:2] @ speeds[:2], speeds[:2] @ speeds[:2]))
    table = np.array(rows)
    margin = np.convolve(table[:, 0], np.ones(5) / 5, "valid").min()
    shock = np.linalg.norm(np.diff(table[:, 2:5], axis=0), axis=1).max() / SAMPLE
    return Run(float(margin), float(table[:, 1].max()), float(shock), table[:, 5].sum() / max(table[:, 6].sum(), 1e-9))


def _own_velocity(data: mujoco.MjData, wheels: Array) -> Array:
    """Of the wheels' middle, along the base's axes."""
    return data.qvel[:3] @ data.xmat[1].reshape(3, 3) + np.cross(data.qvel[3:6], (*wheels.mean(axis=0), 0))


def try_conditions(design: "frame.Design", arm: dict[str, Any], conditions: Conditions) -> dict[str, float]:
    def go_and_stop(time: float) -> float:
        """Up to 1 m/s, back through rest to -1 m/s, and to rest."""
        return float(np.interp(time * conditions.braking, (0, 1, 1.3, 3.3, 3.6, 4.6), (0, 1, 1, -1, -1, 0)))

    def swing(time: float) -> tuple[float, ...]:
        return 0, 0, 0, float(np.interp(time, (0, 0.8, 4.2, 4.5), (0, 1.6, 1.6, 0)))

    reaching, carrying = (mjcf(design, arm, pose, conditions) for pose in ("reaching", "carrying"))
    down, pan, seconds = conditions.downhill, conditions.pan, 4.6 / conditions.braking + 0.3
    uphill = -np.array([np.cos(down), np.sin(down), 0, 0])
    tilted = -9.81 * np.array([*np.sin(conditions.slope) * uphill[:2], np.cos(conditions.slope)])
    slew = drive(design, reaching, pan, 4.8, swing)
    brake = drive(design, carrying, pan, seconds, lambda time: (go_and_stop(time), 0, 0, 0))
    corner = drive(design, carrying, pan, seconds, lambda time: np.array([0.4, 0.9, 0.8, 0]) * go_and_stop(time))
    ramp = drive(design, reaching, down, 1.5, lambda time: uphill * min(time / 2, 0.4), tilted)
    over = mjcf(design, arm, "carrying", conditions, sill=True)
    sill = drive(design, over, pan, 3.0, lambda time: (min(time, 0.5), 0, 0, 0))
    tool, masses = np.array(arm["reaching"][-1]), _masses(arm, conditions)
    return {
        **{"slew": slew.margin, "brake": brake.margin, "corner": corner.margin, "ramp": ramp.margin},
        "drive": min(run.drive for run in (brake, corner, ramp, sill)),
        "sway": slew.tilt * float(np.linalg.norm(tool + UP * design.nodes[design.mount][2])),
        "shock": sill.shock,
        "sag": _sag(design, masses, np.array(arm["reaching"])),
        "reach": _reach(design, arm),
    }


def _sag(design: "frame.Design", masses: Array, places: Array) -> float:
    """How far the frame's bending moves the tool or any node, whichever way the arm reaches."""
    worst = 0.0
    for turn in np.exp(1j * np.arange(8) * np.pi / 4):
        around = turn * (places[:, 0] + 1j * places[:, 1])
        turned, weights = np.column_stack([around.real, around.imag, places[:, 2]]), np.outer(masses, (0, 0, -9.81))
        moved = design.bend(np.r_[weights.sum(axis=0), np.cross(turned, weights).sum(axis=0)])
        mount = moved[design.index(design.mount)]
        shifts = np.vstack([moved[:, :3], mount[:3] + np.cross(mount[3:], turned[-1])])
        worst = max(worst, float(np.linalg.norm(shifts, axis=1).max()))
    return worst


def _reach(design: "frame.Design", arm: dict[str, Any]) -> float:
    """How far beyond the base's front the arm gets into a shelf."""
    x, _, z = design.nodes[design.mount]
    level = np.sqrt(max(arm["reach"] ** 2 - (SHELF_HEIGHT - z - arm["shoulder"]) ** 2, 0))
    return float(x + level - design.bounds()[1][:, 0].max())


def efficiency(design: "frame.Design") -> float:
    return float(min(1, (LIGHT / design.node_masses().sum()) ** 0.5 * (SMALL / design.footprint()) ** 0.3))


def try_arm(design: "frame.Design", arm: dict[str, Any], drawn: list[Conditions]) -> tuple[float, dict[str, float]]:
    """The score, and each test's worst figure. The mean credit fades out as the least falls from 0.4 to 0.1."""
    tried = [try_conditions(design, arm, conditions) for conditions in drawn]
    figures = {test: (min if full > none else max)(each[test] for each in tried) for test, (none, full) in BARS.items()}
    credits = np.clip([(figures[test] - none) / (full - none) for test, (none, full) in BARS.items()], 0, 1)
    return float(efficiency(design) * credits.mean() * np.interp(credits.min(), (0.1, 0.4), (0, 1))), figures


def practise() -> None:
    design, random = frame.Design.model_validate_json(Path("design.json").read_bytes()), np.random.default_rng(0)
    print(f"{design.node_masses().sum():.1f} kg on {design.footprint():.3f} m^2: efficiency {efficiency(design):.3f}")
    drawn = [draw_conditions(random, 0.5) for _ in range(2)]
    for name, arm in json.loads(Path("arms.json").read_text()).items():
        score, figures = try_arm(design, arm, drawn)
        print(f"{name}: score {score:.3f};", ", ".join(f"{test} {figure:.3f}" for test, figure in figures.items()))


if __name__ == "__main__":
    practise()
