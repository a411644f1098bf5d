"""place in any pose, push, swing, wipe, pour and insert: one call in each generated scene, judged by the truth."""

import zlib
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product

import numpy as np

import bridge
from benchmarks import results, shared
from bridge.geometry import UP, angle_between, norm, rotation_about, transform, unit
from bridge.sim_backend import Scene, SimBackend, truth
from bridge.sim_backend.scenes.mjcf import body, document, geom
from bridge.suites.manipulation import household
from bridge.suites.manipulation.layout import COLOURS, Layout, NoRoom

# Degrees, mm, degrees, newtons, beads astray, the stated limit, and mm.
LIMITS = {"place": 3, "push": 10, "swing": 5, "wipe": 2, "pour": 0, "dose": 1, "insert": 4}
SIDE_LOAD = 30.0


@dataclass
class Outcome:
    result: object
    error: float = np.inf  # in the trial's unit
    fault: str = ""  # anything else that is wrong
    tried: bool = True  # false if the grasp before it failed


class Trial:
    """A seeded layout, and then the cell that holds it."""

    def __init__(self, name, seed, sensors, attempt=0, robot="ur5e"):
        self.random = np.random.default_rng([seed, zlib.crc32(name.encode()), attempt])
        self.layout, self.seed, self.sensors, self.robot = Layout(self.random, hidden=True), seed, sensors, robot

    @contextmanager
    def opened(self, on_step=None):
        scene = Scene("chore", document(self.layout.bodies))
        self.backend = SimBackend(scene, self.seed, self.sensors, on_step, robot=self.robot)
        self.model, self.data = self.backend.model, self.backend.data
        with bridge.connect(self.backend, quiet=True) as self.cell:
            yield self.cell

    def mark(self, name):
        mark = shared.point_at(self.backend, self.cell, self.cell.observe(), name, self.random)
        if mark is None:
            raise NoRoom  # nobody could ask for what no camera sees
        return mark.id

    def call(self, tool, **arguments):
        result = self.cell.call(tool, **arguments)
        self.backend.clock.sleep(0.4)
        return result

    def pose(self, name):
        return truth.pose_of(self.data, name)


def place(trial):
    """Stand a bottle or a carton up, turn a block to a yaw, lay it on its side, or turn it over."""
    layout, kind = trial.layout, trial.seed % 5
    spot, yaw = layout.spot(0.11), trial.random.uniform(-np.pi, np.pi)
    if kind < 2:
        thing = household.lying(
            layout, ("bottle", "carton")[kind], layout.between(0.04, 0.06), layout.between(0.1, 0.17)
        )
    else:
        thing = layout.loose(width=layout.between(0.04, 0.055), height=layout.between(0.045, 0.07))
    with trial.opened() as cell:
        lay = trial.pose(thing.name)[:3, :3]
        up = (lay[:, 2], lay[:, 2], UP, lay[:, 0], -UP)[kind]
        if (held := cell.call("grasp", point=trial.mark(thing.name))).status != "ok":
            return Outcome(held, tried=False)
        result = trial.call("place", position=(*spot, 0), up=up, **({"yaw": yaw} if kind in (1, 2) else {}))
        turned = trial.pose(thing.name)[:3, :3] @ lay.T
        error = np.arccos(np.clip((turned @ up)[2], -1, 1))
        if kind in (1, 2):
            standing = rotation_about(np.cross(up, UP), np.pi / 2) if kind == 1 else np.eye(3)
            error = angle_between(turned, rotation_about(UP, yaw) @ standing)
        off = norm(truth.middle_of(trial.model, trial.data, thing.name)[:2] - spot)
        return Outcome(result, np.degrees(error), f"{off * 1000:.0f} mm off" * (off > 0.01))


def push(trial):
    layout, way = trial.layout, rotation_about(UP, trial.random.uniform(-np.pi, np.pi))[:2, 0]
    middle, length = np.array([layout.between(0.47, 0.56), layout.between(-0.15, 0.15)]), layout.between(0.04, 0.25)
    for along in np.linspace(-length / 2 - 0.08, length / 2, 5):
        layout.reserve(middle + along * way, 0.11)
    half, height = layout.between(0.025, 0.07), layout.between(0.015, 0.07)
    shapes = ("cylinder", (half, height / 2)), ("box", (half, half * layout.between(0.5, 1), height / 2))
    material = {
        "mass": layout.between(0.1, 1.2),
        "friction": layout.between(0.3, 1.0),
        "rgba": COLOURS[layout.colour()],
    }
    shape = geom(*shapes[trial.seed % 2], (0, 0, height / 2), **material)
    layout.bodies.append(body("thing", [shape], (*middle - way * length / 2, 0), layout.yaw()))
    rules, goal = layout.bystanders(), middle + way * length / 2
    with trial.opened():
        result = trial.call("push", point=trial.mark("thing"), to=goal)
        fault = "; ".join(filter(None, (rule(trial.model, trial.data) for rule in rules)))
        return Outcome(result, norm(trial.pose("thing")[:2, 3] - goal) * 1000, fault)


def swing(trial):
    """Doors, lids, flaps and slanted lids. One in three begins open, and is pushed."""
    layout, loads = trial.layout, [0.0]
    angle = -layout.between(0.5, 1.0) if trial.seed % 3 == 2 else layout.between(0.5, 1.6)
    opened = 0.0 if angle > 0 else layout.between(0, 0.3) - angle
    door = household.hinged(layout, ("door", "lid", "flap", "slanted")[trial.seed % 4], opened)

    def watch(model, data):
        if trial.backend.physics.ticks % 5 == 0:
            way = unit(
                np.cross(data.joint(door.name).xaxis, data.body(door.handle).xpos - data.joint(door.name).xanchor)
            )
            loads.append(norm(np.cross(trial.backend.physics.wrench()[:3], way)))

    with trial.opened():
        trial.backend.physics.on_step = watch
        before = trial.data.joint(door.name).qpos[0]
        result = trial.call("swing", point=trial.mark(door.handle), angle=angle)
        error = np.degrees(abs(trial.data.joint(door.name).qpos[0] - before - angle))
        return Outcome(result, error, f"{max(loads):.0f} N of side load" * (max(loads) > SIDE_LOAD))


def wipe(trial):
    """A zigzag on a board that slopes by up to 35 degrees, with the fingertips or a held block."""
    layout, forces = trial.layout, []
    name, face = household.board(layout, layout.between(0, 0.6))
    pad = layout.loose(width=layout.between(0.04, 0.055), height=0.045, mass=0.03) if trial.seed % 2 else None
    corners = [
        (side * layout.between(0.04, 0.08), y, 0) for side, y in ((-1, -0.04), (1, -0.03), (-1, 0.03), (1, 0.04))
    ]
    path = transform(face, corners[: trial.random.integers(2, 5)]) + trial.random.normal(0, 0.0015, 3)
    force = layout.between(4, 15)

    with trial.opened() as cell:
        board = trial.model.body(name).id
        if pad and (held := cell.call("grasp", point=trial.mark(pad.name), approach=-UP)).status != "ok":
            return Outcome(held, tried=False)
        trial.backend.physics.on_step = lambda model, data: forces.append(-data.cfrc_ext[board, 3:] @ face[:3, 2])
        result = trial.call("wipe", path=path, force=force)
        means = np.convolve(forces, np.full(50, 1 / 50), "valid")  # over a tenth of a second
        pressing = np.flatnonzero(means > force - 1)
        if len(pressing) == 0:
            return Outcome(result)
        return Outcome(result, np.abs(means[pressing[0] : pressing[-1] + 1] - force).max())


def _pour(trial, beads, mass, share):
    layout = trial.layout
    wide = layout.between(0.05, 0.08)
    flares = [layout.between(0, most) * trial.random.integers(2) for most in (0.35, 0.08)]
    bowl = household.vessel(layout, "bowl", wide, layout.between(0.04, 0.07), layout.spot(0.12), 0.3, flares[0])
    kind = "mug" if trial.seed % 3 == 2 else "cup"
    cup = household.vessel(
        layout, kind, layout.between(0.027, 0.035), layout.between(0.07, 0.1), layout.spot(0.09), 0.06, flares[1]
    )
    names = household.fill(layout, cup, beads, mass)
    outward = unit((*cup.position, 0))
    grip = ({}, {"approach": outward - UP, "jaw": np.cross(UP, outward)})[trial.seed % 2 and kind == "cup"]
    with trial.opened() as cell:
        if (held := cell.call("grasp", point=trial.mark(cup.name), **grip)).status != "ok":
            return Outcome(held, tried=False)
        result = trial.call("pour", point=trial.mark(bowl.name), **({"mass": share * mass} if share else {}))
        inside = [sum(household.holds(trial.data, each, name) for name in names) for each in (bowl, cup)]
        if not share:
            return Outcome(result, beads - inside[0])
        allowed = max(0.1 * share * mass, result.uncertainty or 0)
        spilled = beads - sum(inside)
        return Outcome(result, abs(inside[0] / beads - share) * mass / allowed, f"{spilled} spilled" * bool(spilled))


def pour(trial):
    """Everything, from a cup that was grasped from above or from the side."""
    return _pour(trial, int(trial.random.integers(4, 10)), trial.layout.between(0.02, 0.15), None)


def dose(trial):
    """A part of 24 heavy beads. The error is in tenths of the mass, or in the stated limit if that is more."""
    return _pour(trial, 24, trial.layout.between(0.2, 0.4), trial.layout.between(0.3, 0.7))


def insert(trial):
    """A lying or a standing plug into a socket in a side, with 1.5 mm of play all round."""
    layout, depth = trial.layout, trial.layout.between(0.018, 0.024)
    width, length = layout.between(0.018, 0.026), layout.between(0.085, 0.1)
    _, mouth = household.wall_socket(layout, width + 0.003, depth)
    if trial.seed % 2:
        plug, centre = layout.loose("cylinder", width=width, height=length, mass=0.03), length / 2
    else:
        plug, centre = household.lying(layout, "plug", width, length), 0.0
    with trial.opened() as cell:
        if (held := cell.call("grasp", point=trial.mark(plug.name), approach=-UP)).status != "ok":
            return Outcome(held, tried=False)
        position = mouth[:3, 3] + trial.random.normal(0, 0.001, 3)
        result = trial.call("insert", position=position, depth=depth, approach=-mouth[:3, 2])
        middle = transform(trial.pose(plug.name), (0, 0, centre))
        return Outcome(result, abs((middle - mouth[:3, 3]) @ mouth[:3, 2] - length / 2 + depth) * 1000)


TRIALS = {trial.__name__: trial for trial in (place, push, swing, wipe, pour, dose, insert)}


def run_trial(name, seed, sensors, robot="ur5e"):
    """The outcome, and whether it is truly right. A layout that has no room is drawn again."""
    for attempt in range(100):
        try:
            outcome = TRIALS[name](Trial(name, seed, sensors, attempt, robot))
        except NoRoom:
            continue
        return outcome, bool(outcome.error <= LIMITS[name] and not outcome.fault)
    raise NoRoom


def main():
    parser = shared.parser(__doc__, 100)
    parser.add_argument("--trials", nargs="+", choices=TRIALS, default=list(TRIALS))
    parser.add_argument("--robot", default="ur5e")
    options = parser.parse_args()
    with results.Run("dose" if options.trials == ["dose"] else "chores", options) as run:
        for seed, name in product(results.seeds(options), options.trials):
            outcome, right = run_trial(name, seed, options.sensors, options.robot)
            result = outcome.result
            case = {"error": outcome.error}
            if result.status != "ok" or not right:
                case["failure"] = result.code if outcome.tried else f"grasp: {result.code}"
                case["false_claim"] = result.status == "ok"
                case["detail"] = f"{result.message} {outcome.fault}".strip()
            run.add(trial=name, seed=seed, **case)


if __name__ == "__main__":
    main()
