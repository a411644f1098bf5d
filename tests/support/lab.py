"""Working a bench without the arm, which keeps the tests of models and of scoring quick."""

import contextlib
import json

import bridge
from bridge.evaluation.task import Attempt
from bridge.record import open_record
from bridge.suites.lab import LabBackend
from bridge.suites.lab.scoring import judge


def bench(experiment, seed=1):
    return contextlib.closing(LabBackend(experiment, seed))


def set_control(backend, name, position, settle=0.06):
    backend.data.joint(name).qpos[0] = position
    backend.clock.sleep(settle)


def sweep_control(backend, name, position, seconds):
    """Evenly, for a control that is geared to something."""
    joint = backend.data.joint(name)
    start, ticks = joint.qpos[0], round(seconds / 0.002)
    for tick in range(ticks):
        joint.qpos[0], joint.qvel[0] = start + (position - start) * tick / ticks, (position - start) / seconds
        backend.clock.sleep(0.002)
    joint.qpos[0], joint.qvel[0] = position, 0


def tap_key(backend, name, seconds=0.1):
    force = backend.data.joint(f"{name} key").qfrc_applied
    force[0] = 6
    backend.clock.sleep(seconds)
    force[0] = 0
    backend.clock.sleep(0.1)


def put(backend, part, position, settle=0.1):
    backend.data.joint(part).qpos[:3] = position
    backend.clock.sleep(settle)


def shown(backend, instrument):
    return backend.instruments[instrument].indications()[0].value


class Run:
    """A recorded run in which the test cites what the instruments truly showed."""

    def __init__(self, experiment, folder, seed=1):
        self.backend, self.folder = LabBackend(experiment, seed), folder
        self.truth = self.backend.experiment.truth
        self.cell = bridge.connect(self.backend, record=folder, tools=self.backend.tools)

    def read(self, *instruments, cameras=("wrist",)):
        seen = self.cell.observe(cameras)
        return [{"id": seen.id, "instrument": name, "value": shown(self.backend, name)} for name in instruments]

    def judge(self, value, readings):
        return self.judge_text(json.dumps({"value": value, "readings": readings}))

    def judge_text(self, answer, finished=True):
        return judge(Attempt(self.backend, self.truth, finished, answer, (), open_record(self.folder), {}))

    def close(self):
        self.cell.close()
