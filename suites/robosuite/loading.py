"""Importing robosuite 1.5.2, which was written for MuJoCo 3, so that it runs on MuJoCo 4."""

import logging
from functools import cache
from importlib import import_module
from types import ModuleType, SimpleNamespace

import mujoco

from bridge.errors import import_extra


@cache
def load_robosuite() -> ModuleType:
    # It warns of robots and controllers that are not used here, and logs every controller file that it reads.
    logging.getLogger("robosuite_logs").addFilter(lambda record: record.levelno >= logging.ERROR)
    robosuite = import_extra("robosuite", "robosuite")
    bindings = import_module("robosuite.utils.binding_utils")
    # MuJoCo's enums no longer equal numpy's integers.
    bindings.MjModel.jnt_type = property(lambda model: model._model.jnt_type.tolist())
    # `qM` is gone, and `mj_fullM` takes the data in its place.
    bindings.MjData.qM = property(lambda data: data._data)
    vars(import_module("robosuite.controllers.parts.controller"))["mujoco"] = SimpleNamespace(
        mj_fullM=lambda model, matrix, data: mujoco.mj_fullM(model, data, matrix)
    )
    return robosuite
