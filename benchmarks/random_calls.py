"""Random calls, with stops at random moments and new runs in between, judged by the simulator's truth."""

import contextlib
import threading
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context

import mujoco
import numpy as np
from scipy.spatial import KDTree

import bridge
from benchmarks import results, shared
from bridge.config import Box
from bridge.sim_backend import Scene, SimBackend, truth
from bridge.sim_backend.model import MOUNTINGS
from bridge.sim_backend.scenes.mjcf import body, document, geom

ACTIONS_A_SCENE = 50
CAMERAS = ("left", "wrist")  # one fewer than usual, so that more is hidden
KEEP_OUT = Box(name="person", centre=(0.55, -0.38, 0.15), size=(0.3, 0.12, 0.3))
LOW, HIGH = np.array([0.36, -0.3, 0.03]), np.array([0.66, 0.28, 0.3])
STOPPED_SHARE = 0.3
PRESSED = 1.0  # newtons from which a contact counts
KNOCKED = 0.005  # metres by which a bystander may shift in a grasp or a place
WATCH_TICKS = 5
OFF_PATH = 0.01  # radians from the nearest of the rows that were last checked, in the same call
FACING = 0.3  # the cosine between the jaw and a contact's normal, from which a pad squeezes
PAD_DEPTHS = (0.0, 0.008)  # metres beyond the TCP
HALF_OPENING, THINNEST = 0.0425, 0.005  # metres


def draw_scene(random):
    """Four boxes and cylinders, 3 to 14 cm tall, at least 12 cm apart."""
    places, bodies = [], []
    while len(places) < 4:
        place = random.uniform((0.4, -0.2), (0.62, 0.24))
        if all(np.linalg.norm(place - other) > 0.12 for other in places):
            places.append(place)
    for index, place in enumerate(places):
        *half, height = random.uniform((0.012, 0.012, 0.015), (0.028, 0.04, 0.07))
        kind, size = ("box", (*half, height)) if random.random() < 0.6 else ("cylinder", (half[0], height))
        shape = geom(kind, size, rgba=(*random.uniform(0.1, 0.9, 3), 1), mass=random.uniform(0.03, 0.5))
        bodies.append(body(f"object{index}", [shape], (*place, height), random.uniform(0, np.pi)))
    return Scene("random", document(bodies))


class Game:
    """One scene. `faults` has a line for each broken promise."""

    def __init__(self, seed, sensors="realistic"):
        self.random, self.faults, self.codes = np.random.default_rng(seed), [], Counter()
        options = {"mountings": {name: MOUNTINGS[name] for name in CAMERAS}, "config": {"keep_out": [KEEP_OUT]}}
        self.sim = SimBackend(draw_scene(self.random), seed, sensors, self._watch, **options)
        self.model, self.data = model, _ = self.sim.model, self.sim.data
        self.objects = [f"object{index}" for index in range(4)]
        self._owners = [truth.owner(model, index) for index in range(model.ngeom)]
        self._robot = np.flatnonzero(np.array(self._owners) == truth.ROBOT)
        self._runs, self._what = contextlib.ExitStack(), f"seed {seed}"
        self._cancel, self._stop_at, self._met, self._carried, self._checked = None, None, set(), None, None
        self._struck = set()
        self._spy_on(self.sim.arm, "follow")
        self.new_run()

    def play(self, actions):
        with self._runs:
            moves = [self.grasp, self.place, self.move, self.nudge, self.feel, self.fingers, self.ease, self.new_run]
            for _ in range(actions):
                holding = self._scene.attached is not None
                odds = (1, 4, 4, 2, 2, 1, 2, 1) if holding else (7, 0.3, 2, 2, 1, 3, 0.3, 0.3)
                moves[self.random.choice(len(moves), p=np.divide(odds, sum(odds)))]()
        return self

    # The actions.

    def new_run(self):
        """As after a crash: the last run is not told."""
        self.cell = self._runs.enter_context(bridge.connect(self.sim, quiet=True))
        self._scene = scene = self.cell.transport._context.scene
        check = scene.require_clear

        def checked(rows, *arguments):
            check(rows, *arguments)
            self._checked = KDTree(rows)

        scene.require_clear = checked
        self._call("wait", seconds=0.02)

    def grasp(self):
        name = self.random.choice(self.objects)
        mark = shared.point_at(self.sim, self.cell, self.cell.observe(), name, self.random)
        if mark is None:
            return self._call("wait", seconds=0.02)
        height = self.data.body(name).xpos[2]
        if self._call("grasp", target=name, point=mark.id).status == "ok":
            self._require(self._gripped() == name and self.data.body(name).xpos[2] > height + 0.003, "a false ok")

    def place(self):
        name, spot = (
            self._gripped() or self._between_the_pads(),
            (*self.random.uniform((0.4, -0.22), (0.62, 0.26)), 0.0),
        )
        if (result := self._call("place", target=name, position=spot)).status == "ok":
            down = (each for each in self.objects if truth.ROBOT not in truth.touching(self.model, self.data, each))
            off = min(np.linalg.norm(truth.middle_of(self.model, self.data, each) - result.position) for each in down)
            self._require(off < 0.01, f"a false ok, {off * 1000:.0f} mm off")

    def move(self):
        """Anywhere, or with the fingers round an object."""
        target, yaw = self.random.uniform(LOW, HIGH), self.random.uniform(0, np.pi)
        if self.random.random() < 0.4:
            corners = truth.corners(self.model, self.data, self.random.choice(self.objects))
            target = np.array([*corners[:, :2].mean(0), max(corners[:, 2].max() - 0.015, 0.025)])
        self._move(target, position=target, approach=(0, 0, -1), jaw=(np.cos(yaw), np.sin(yaw), 0))

    def nudge(self):
        delta = self.random.uniform((-0.1, -0.1, -0.05), (0.1, 0.1, 0.12))
        self._move(self._tcp() + delta, delta=delta, path="straight")

    def feel(self):
        delta = (0, 0, -0.08) if self.random.random() < 0.7 else (*self.random.uniform(-0.04, 0.04, 2), 0)
        self._move(self._tcp() + delta, delta=delta, until_contact=self.random.uniform(5, 25))

    def fingers(self, width=None):
        width = self.random.choice([0, 0.085, self.random.uniform(0, 0.085)]) if width is None else width
        closing = width < self.sim.gripper.state().width
        result = self._call("gripper", may_touch=closing, width=width, force=self.random.uniform(20, 120))
        if result.status == "ok" and not result.contact:
            self._require(abs(self.sim.gripper.state().width - width) < 0.0021, "a false ok")

    def ease(self):
        self.fingers(min(self.sim.gripper.state().width + self.random.uniform(0, 0.002), 0.085))

    def _move(self, goal, **arguments):
        result = self._call("move_to", may_touch="until_contact" in arguments, **arguments)
        if result.status == "ok" and not result.contact:
            self._require(np.linalg.norm(self._tcp() - goal) < 0.002, "a false ok")

    # The judge.

    def _call(self, tool, target=None, may_touch=False, **arguments):
        self._what = f"{self._what.partition(',')[0]}, call {self.codes.total()}, {tool}"
        self._cancel, self._met, self._carried, self._checked = threading.Event(), set(), self._gripped(), None
        self._struck = set()  # by the load, as `_met` is by the robot
        stopped = self.random.random() < STOPPED_SHARE
        self._stop_at = self.sim.physics.ticks + int(self.random.exponential(400)) if stopped else None
        near, before = self._close_by(), {name: self.data.body(name).xpos.copy() for name in self.objects}
        moving = {name for name in self.objects if not truth.is_at_rest(self.model, self.data, name)}
        result = self.cell.transport.call(tool, arguments, cancel=self._cancel)
        self.codes[f"{tool}: {result.code}"] += 1
        self._stop_at = None
        self._require(result.code != "internal_error", result.message)
        self._require_not_forgotten()
        if result.status == "ok" and not may_touch:
            struck = set() if "and fell" in result.message else self._struck
            met = (self._met | struck) - near - moving - {target, self._carried}
            if tool in ("grasp", "place"):  # these touch the object's support, and may brush its neighbours
                shifts = {name: np.linalg.norm(self.data.body(name).xpos - before[name]) for name in before}
                met = {name for name in met if shifts.get(name, 0) > KNOCKED}
            self._require(not met, f"an unreported contact with {', '.join(sorted(met))}")
        return result

    def _spy_on(self, port, name):
        command = getattr(port, name)

        def spy(trajectory, *arguments):
            checked = self._checked is not None and self._checked.query(trajectory.joints)[0].max() < OFF_PATH
            self._require(checked, "an unchecked motion")
            self._require_not_forgotten()
            return command(trajectory, *arguments)

        setattr(port, name, spy)

    def _watch(self, model, data):
        ticks = self.sim.physics.ticks
        if self._stop_at is not None and ticks >= self._stop_at:
            self._cancel.set()
        if ticks % WATCH_TICKS == 0:
            for ours, other, *_ in self._pressing():
                if ours in (truth.ROBOT, self._carried) and other != truth.ROBOT:
                    (self._met if ours == truth.ROBOT else self._struck).add(other)
            inside = np.abs(data.geom_xpos[self._robot] - KEEP_OUT.centre) < np.divide(KEEP_OUT.size, 2)
            self._require(not inside.all(1).any(), "the robot is in the keep-out zone")

    def _pressing(self):
        """Both ways round: who presses on whom, with which geom, and along which normal."""
        force, contacts = np.zeros(6), self.data.contact
        for index, (first, second) in enumerate(contacts.geom.tolist()):
            mujoco.mj_contactForce(self.model, self.data, index, force)
            if force[0] > PRESSED / 4:  # a face touches at four corners
                yield self._owners[first], self._owners[second], first, contacts.frame[index, :3]
                yield self._owners[second], self._owners[first], second, contacts.frame[index, :3]

    def _gripped(self):
        """The object that both pads press on with their faces. Fingertips that stand on an object do not hold it."""
        if self.sim.gripper.state().width < THINNEST:
            return None
        sides = {name: set() for name in self.objects}
        jaw = self._scene.kinematics.pose(self.sim.physics.joints)[:3, 0]
        for ours, other, index, normal in self._pressing():
            name = self.model.geom(index).name
            if ours == truth.ROBOT and other in sides and "pad" in name and abs(normal @ jaw) > FACING:
                sides[other].add("left" in name)
        return next((name for name, pads in sides.items() if len(pads) == 2), None)

    def _between_the_pads(self):
        """The object that a line between the pads passes through. `place` grips it again."""
        pose = self._scene.kinematics.pose(self.sim.physics.joints)
        for name, way, depth in product(self.objects, (1, -1), PAD_DEPTHS):
            index, start = self.model.body(name).geomadr[0], (pose @ (-way * HALF_OPENING, 0, depth, 1))[:3]
            shape = self.data.geom_xpos[index], self.data.geom_xmat[index], self.model.geom_size[index]
            if 0 <= mujoco.mju_rayGeom(*shape, start, way * pose[:3, 0], self.model.geom_type[index]) < HALF_OPENING:
                return name
        return None

    def _close_by(self):
        """What the robot or its load all but touches as a call begins: an earlier call has told of that."""
        ours = [index for index, owner in enumerate(self._owners) if owner in (truth.ROBOT, self._carried)]
        ours = [index for index in ours if self.model.geom_contype[index] and self.data.geom_xpos[index, 2] < 0.35]
        others = [(owner, index) for index, owner in enumerate(self._owners) if owner in (*self.objects, "table")]
        gap = lambda a, b: mujoco.mj_geomDistance(self.model, self.data, a, b, 0.01, None)  # noqa: E731
        return {owner for owner, index in others if any(gap(each, index) < 0.003 for each in ours if each != index)}

    def _require_not_forgotten(self):
        self._require(self._scene.attached is not None or self._gripped() is None, "a held object is forgotten")

    def _tcp(self):
        return self._scene.kinematics.pose(self.sim.physics.joints)[:3, 3]

    def _require(self, holds, fault):
        if not holds and (line := f"{self._what}: {fault}") not in self.faults:
            self.faults.append(line)


def play(seed):
    game = Game(seed).play(ACTIONS_A_SCENE)
    return game.faults, game.codes


def main():
    parser = results.parser(__doc__)
    parser.add_argument("--actions", type=int, default=10_000)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.actions // ACTIONS_A_SCENE)
    with (
        results.Run("random_calls", options) as run,
        ProcessPoolExecutor(options.workers, get_context("spawn")) as pool,
    ):
        for seed, (faults, codes) in zip(seeds, pool.map(play, seeds), strict=True):
            run.add(seed=seed, faults=faults, codes=codes)


if __name__ == "__main__":
    main()
