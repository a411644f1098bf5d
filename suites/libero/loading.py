"""Importing LIBERO's environments from a clone, and building one. They were written for robosuite 1.4."""

import sys
import xml.etree.ElementTree as ET
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from bridge.errors import ArmbridgeError, import_extra
from bridge.sim_backend.model import HOME

from ..robosuite.environment import TOOL, make_environment
from ..robosuite.loading import load_robosuite
from .checkout import Checkout, Problem

UR5E_START = HOME - (0, 0, 0, 0, 0, TOOL.yaw)  # robosuite's own start would be down among the objects
MOUNTS = {"Mounted": "RethinkMount", "OnTheGround": "NullMount"}  # LIBERO puts one of these before a robot's name


def make_libero(
    checkout: Checkout, problem: Problem, seed: int, robot: str, edit: Callable[[ET.Element], None], **options: Any
) -> Any:
    """LIBERO's own environment for a task. `robot` is UR5e or Panda, and `options` are `make_environment`'s."""

    def checked_edit(root: ET.Element) -> None:
        checkout.require([Path(asset.attrib["file"]) for asset in root.iterfind("asset/*[@file]")])
        edit(root)

    domain = _load_libero(checkout.package)
    options |= {"bddl_file_name": str(problem.definition), "seed": seed}
    callers_state = np.random.get_state()
    np.random.seed(seed)  # LIBERO places its objects with numpy's global generator
    try:
        stock = domain.TASK_MAPPING[domain.BDDLUtils.robosuite_parse_problem(str(problem.definition))["problem_name"]]
        return make_environment(stock, robot, checked_edit, **options)
    except (OSError, ValueError, ET.ParseError) as error:
        raise ArmbridgeError(f"LIBERO cannot build {problem.stem}: {' '.join(str(error).split())}") from error
    finally:
        np.random.set_state(callers_state)


@cache
def _load_libero(package: Path) -> ModuleType:
    """Import its environments alone. Its packages' own start-up code prompts, and imports training libraries."""
    if "libero" in sys.modules:
        raise ArmbridgeError("another LIBERO is already imported in this process")
    for dependency in ("bddl", "easydict"):
        import_extra(dependency, "libero")
    _offer_robosuite_1_4()
    for name, folder in (
        ("libero", package.parent),
        ("libero.libero", package),
        ("libero.libero.envs", package / "envs"),
    ):
        _add_module(name, __path__=[str(folder)])
    try:
        import_module("libero.libero.envs.problems")
    except ImportError as error:
        raise ArmbridgeError(f"cannot import LIBERO from {package} ({error}): clone it again") from error
    _register_robots(import_module("libero.libero.envs.robots"))
    return import_module("libero.libero.envs.bddl_base_domain")


def _offer_robosuite_1_4() -> None:
    """The two classes that LIBERO builds on and robosuite 1.5 dropped."""
    robosuite = load_robosuite()
    base = robosuite.environments.manipulation.manipulation_env.ManipulationEnv

    def __init__(self: Any, mount_types: str, **options: Any) -> None:
        controllers = robosuite.load_composite_controller_config(robot="UR5e")  # needed to build, and never run
        base.__init__(self, base_types=mount_types, **{**options, "controller_configs": controllers})

    single_arm = type(base)("SingleArmEnv", (base,), {"__init__": __init__})
    _add_module("robosuite.environments.manipulation.single_arm_env", SingleArmEnv=single_arm)
    _add_module("robosuite.robots.single_arm", SingleArm=robosuite.robots.FixedBaseRobot)


def _register_robots(libero_robots: ModuleType) -> None:
    """LIBERO's Pandas as robosuite 1.5 describes a robot, and the UR5e under names like theirs."""
    robosuite = load_robosuite()
    for prefix, mount in MOUNTS.items():
        for name, stock, changes in (
            ("UR5e", robosuite.models.robots.UR5e, {"init_qpos": UR5E_START}),
            ("Panda", getattr(libero_robots, f"{prefix}Panda"), {"default_gripper": {"right": "PandaGripper"}}),
        ):
            members = {"arms": ["right"], "default_base": mount, **changes}
            type(stock)(prefix + name, (stock,), members)  # its metaclass registers it
            robosuite.robots.ROBOT_CLASS_MAPPING[prefix + name] = robosuite.robots.FixedBaseRobot


def _add_module(name: str, **contents: object) -> None:
    sys.modules[name] = module = ModuleType(name)
    vars(module).update(contents)
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, module)
