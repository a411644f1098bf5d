"""A bench with no robot and no cameras, on which a reference solver's method runs in a fraction of a second.

Hands set the controls and parts directly, and eyes read what the instruments truly show.
"""

import math
from types import SimpleNamespace

import mujoco
import numpy as np

from bridge.geometry import UP
from bridge.sim_backend.options import set_solver
from bridge.suites.lab.apparatus import Bench, Instrument
from bridge.suites.lab.backend import draw_instance
from bridge.suites.lab.card import task_card
from bridge.suites.lab.evidence import Failure, measured
from bridge.suites.lab.experiment import Measurement
from bridge.suites.lab.reference.technician import GLASS_PIXEL, read_plan
from bridge.suites.lab.reference.vision import RIGHT
from bridge.suites.lab.scoring import derive, require_accurate

REACHING = 0.7  # seconds that the arm would take to get anywhere


class Armless:
    """Stands in for `Technician`."""

    def __init__(self, experiment, seed=1):
        self.experiment = draw_instance(experiment, seed, "development")
        self.bench = bench = self.experiment.bench
        spec = bench.scene("armless").spec()
        set_solver(spec)
        spec.worldbody.add_geom(name="table", type=mujoco.mjtGeom.mjGEOM_BOX, size=(1, 1, 0.05), pos=(0.5, 0, -0.05))
        # As the robot has: with none, MuJoCo ignores a negative one.
        floating = spec.worldbody.add_body(pos=(0, 0, 2), gravcomp=1)
        floating.add_geom(size=(0.01, 0, 0))
        floating.add_joint()
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        mujoco.mj_step(self.model, self.data, 25)
        self.data.time = 0.0
        bench.bind(self.model, self.data)
        self.apparatus = {piece.name: piece for piece in bench.pieces if piece.description}
        self.pieces = read_plan(task_card(self.experiment))
        for name, piece in self.pieces.items():
            piece.home = piece.place = bench.to_world(self.apparatus[name].top)
        self.measurements, self.faults, self.stated, self.was_set_up = [], [], None, False
        self.wait(0.04)

    @property
    def now(self):
        return self.data.time

    def wait(self, seconds, each_tick=None):
        for _ in range(round(seconds / Bench.STEP)):
            for _ in range(10 if each_tick else 1):
                if each_tick:
                    each_tick()
                mujoco.mj_step(self.model, self.data, 1 if each_tick else 10)
            self.bench.update()
            self.experiment.advance(Bench.STEP)
            self.was_set_up = self.was_set_up or self.experiment.is_set_up()

    def drive(self, name, goal, seconds):
        """Take a joint there evenly, so that what rides on it or is geared to it comes along."""
        joint, seconds, began = self.data.joint(name), max(round(seconds / Bench.STEP), 1) * Bench.STEP, self.now
        start = joint.qpos[0]

        def hold():
            speed = (goal - start) / seconds
            joint.qpos[0] = start + speed * min(self.now - began, seconds)
            joint.qvel[0] = speed * (self.now - began < seconds)

        self.wait(seconds + 0.1, hold)

    def press(self, *keys):
        for key in keys:
            force = self.data.joint(f"{key} key").qfrc_applied
            self.wait(REACHING - 0.2)
            force[0] = 6
            self.wait(0.1)
            force[0] = 0
            self.wait(0.1)

    def turn(self, knob, degrees, until_stop=False, speed=1.0):
        name = f"{knob} knob"
        joint = self.data.joint(name)
        goal = np.clip(joint.qpos[0] + math.radians(degrees), *self.model.joint(name).range)
        self.drive(name, goal, abs(goal - joint.qpos[0]) / (1.5 * speed))

    def slide(self, handle, to, carrying=()):
        joint = self.data.joint(handle)
        moved = (np.clip(to, *self.model.joint(handle).range) - joint.qpos[0]) * RIGHT
        joint.qpos[0], joint.qvel[0] = joint.qpos[0] + moved @ RIGHT, 0
        for name in (handle, *carrying):
            self.pieces[name].place = self.pieces[name].place + moved
            if hasattr(self.apparatus[name], "holder"):
                self.data.joint(name).qpos[:3] += moved
        self.wait(0.1)
        return float(joint.qpos[0])

    def seat(self, plug, holder=None, reverse=False):
        self.set_down(plug, self.apparatus[plug].home if holder is None else self.apparatus[holder].floor, reverse)

    def put(self, part, base=None, height=None):
        self.set_down(part, self.apparatus[part].home if base is None else base)

    def set_down(self, part, base, reverse=False):
        joint, base = self.data.joint(part), base.copy()
        self.wait(REACHING)
        joint.qpos[:3], joint.qvel[:] = (
            base + 1e-4 * UP,
            (0, 0, -0.01, 0, 0, 0),
        )  # at rest it might fall asleep in the air
        if reverse:
            mujoco.mju_mulQuat(joint.qpos[3:], np.array([0.0, 0, 0, 1]), joint.qpos[3:].copy())
        self.wait(REACHING)

    def pluck(self, post, metres):
        self.wait(REACHING)
        force, goal = self.data.joint(post).qfrc_applied, metres / self.apparatus[post].lever
        inertia = 1 / self.model.dof_invweight0[self.model.joint(post).dofadr[0]]
        began, finger = self.now, self.data.joint(post)

        def push():
            aim = goal * min((self.now - began) / 0.6, 1)
            force[0] = inertia * (4e4 * (aim - finger.qpos[0]) - 200 * finger.qvel[0])

        self.wait(0.8, push)
        force[0] = 0
        self.wait(0.3)

    def tap(self, top):
        self.data.joint("pan").qpos[0] += 0.003
        self.wait(0.3)

    def find_again(self, *names):
        self.wait(REACHING)

    def is_reversed(self, block):
        return self.apparatus[block].rotation[0, 0] < 0

    def shown(self, instrument):
        return self.apparatus[instrument].indications()

    def peek(self, *displays):
        return [self.shown(name)[0].value for name in displays]

    def read(self, *displays):
        return [self.cite(*pair) for pair in zip(displays, self.peek(*displays), strict=True)]

    def scale(self, instrument, *where):
        return self.cite(instrument, round(self.shown(instrument)[0].value, 1))

    pointer = dial = scale

    def light(self, glass, width, height):
        return self.apparatus[glass].brightness(1000 * width, 1000 * height, 1000 * GLASS_PIXEL)

    def log(self):
        samples = list(self.apparatus["logger"].samples)
        times, values, channels = ([getattr(one, key) for one in samples] for key in ("time", "value", "channel"))
        return SimpleNamespace(samples=samples, times=times, values=values, channels=channels)

    def cite(self, instrument, value):
        assert isinstance(self.apparatus[instrument], Instrument)
        shown = min(self.shown(instrument), key=lambda one: abs(one.value - value))
        assert abs(shown.value - value) <= shown.tolerance, f"{instrument} shows {shown.value}, not {value}"
        self.faults.append(self.experiment.fault(instrument))
        self.measurements.append(Measurement(instrument, value, shown.sigma, self.experiment.setting(), shown.detail))
        return value

    def samples(self, log, indices):
        self.faults += [log.samples[index].fault for index in indices]
        self.measurements += [measured(log.samples[index], log.values[index]) for index in indices]
        return np.array(log.times)[indices], np.array(log.values)[indices]

    def report(self, **values):
        self.stated = values

    def failures(self):
        """Why the run so far would not be a success."""
        found = [*self.faults, *self.bench.out_of_order(), self.experiment.unsafe()]
        try:
            require_accurate(self.experiment, self.stated, derive(self.experiment, self.measurements))
        except Failure as failure:
            found.append(f"{failure.code}: {failure}")
        return list(dict.fromkeys(filter(None, found)))
