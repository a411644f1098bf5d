"""LIBERO's scenes and goal checks, from a checkout of it, with the UR5e in place of its Panda."""

import os
import sys
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from bridge.config import CameraCalibration
from bridge.errors import ArmbridgeError, import_extra
from bridge.sim_backend.backend import Sensors
from bridge.sim_backend.model import HOME

from ..robosuite.backend import EnvironmentBackend
from ..robosuite.environment import TOOL, Arena, make_environment
from ..robosuite.loading import load_robosuite

FLOOR, TABLE = Arena((0.58, 0.0, 0.0), (0.5, 0.42, 0.68)), Arena((0.6, 0.0, -0.012), (0.45, 0.35, 0.8))
ARENAS = {"libero_object": FLOOR, "libero_spatial": TABLE, "libero_goal": TABLE}
START = HOME - (0, 0, 0, 0, 0, TOOL.yaw)  # robosuite's own start would be down among the objects


class LiberoBackend(EnvironmentBackend):
    """`task` is a suite and a BDDL file's name, such as libero_goal/put_the_bowl_on_the_plate."""

    name = "libero"

    def __init__(
        self, task: str = "", seed: int = 0, sensors: Sensors = "ideal", checkout: str | Path | None = None
    ) -> None:
        package = _package_in(checkout or os.environ.get("LIBERO_CHECKOUT"))
        files = {
            f"{suite}/{file.stem}": file for suite in ARENAS for file in package.glob(f"bddl_files/{suite}/*.bddl")
        }
        if not isinstance(task, str) or task not in files:
            raise ArmbridgeError(
                f"task is {task!r}; it must be SUITE/NAME for a file {package}/bddl_files/SUITE/NAME.bddl, "
                f"where SUITE is one of {', '.join(ARENAS)}"
            )
        self.instruction = files[task].stem.replace("_", " ")

        def make(mountings: Mapping[str, CameraCalibration]) -> Any:
            return _make(package, files[task], seed, mountings)

        super().__init__(task, seed, sensors, ARENAS[files[task].parent.name], make)


def _package_in(checkout: str | Path | None) -> Path:
    package = Path(checkout or "").expanduser().absolute() / "libero" / "libero"
    if not checkout or not (package / "envs" / "bddl_base_domain.py").is_file():
        raise ArmbridgeError(
            f"checkout is {checkout and str(checkout)!r}; give it, or set LIBERO_CHECKOUT, to a clone of "
            "https://github.com/Lifelong-Robot-Learning/LIBERO"
        )
    return package


def _make(package: Path, file: Path, seed: int, mountings: Mapping[str, CameraCalibration]) -> Any:
    domain = _load_libero(package)
    problem = domain.BDDLUtils.robosuite_parse_problem(str(file))["problem_name"]
    stock = domain.TASK_MAPPING[problem]
    callers_state = np.random.get_state()
    np.random.seed(seed)  # LIBERO places its objects with numpy's global generator
    try:
        return make_environment(stock, mountings, bddl_file_name=str(file), seed=seed)
    except (OSError, ValueError) as error:
        raise ArmbridgeError(f"LIBERO cannot build {file.stem}: {' '.join(str(error).split())}") from error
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
    import_module("libero.libero.envs.problems")
    return import_module("libero.libero.envs.bddl_base_domain")


def _offer_robosuite_1_4() -> None:
    """The two classes that LIBERO builds on and robosuite 1.5 dropped, and the UR5e under LIBERO's names."""
    robosuite = load_robosuite()
    base, fixed = robosuite.environments.manipulation.manipulation_env.ManipulationEnv, robosuite.robots.FixedBaseRobot

    def __init__(self: Any, mount_types: str, **options: Any) -> None:
        controllers = robosuite.load_composite_controller_config(robot="UR5e")
        base.__init__(self, base_types=mount_types, **{**options, "controller_configs": controllers})

    single_arm = type(base)("SingleArmEnv", (base,), {"__init__": __init__})
    _add_module("robosuite.environments.manipulation.single_arm_env", SingleArmEnv=single_arm)
    _add_module("robosuite.robots.single_arm", SingleArm=fixed)
    arm = robosuite.models.robots.UR5e
    for name, mount in (("MountedUR5e", "RethinkMount"), ("OnTheGroundUR5e", "NullMount")):
        type(arm)(name, (arm,), {"default_base": mount, "init_qpos": START})  # its metaclass registers it
        robosuite.robots.ROBOT_CLASS_MAPPING[name] = fixed


def _add_module(name: str, **contents: object) -> None:
    sys.modules[name] = module = ModuleType(name)
    vars(module).update(contents)
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, module)
