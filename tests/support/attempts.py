"""Judging a state that a test has set, with no episode round it."""

from types import SimpleNamespace

import mujoco

from bridge.evaluation import Attempt


def verdict_on(task, instance, answer="", calls=0, artifacts=None):
    record = SimpleNamespace(calls=[SimpleNamespace(intent={"tool": "observe"})] * calls)
    return task.verify(Attempt(instance.backend, instance.truth, True, answer, (), record, artifacts or {}))


def put(backend, name, position, quaternion=(1, 0, 0, 0)):
    """A loose body, at rest."""
    backend.data.joint(name).qpos, backend.data.joint(name).qvel = (*position, *quaternion), 0
    mujoco.mj_forward(backend.model, backend.data)


def set_joint(backend, name, position):
    backend.data.joint(name).qpos = position
    mujoco.mj_forward(backend.model, backend.data)
