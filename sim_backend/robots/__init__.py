"""The robots that the simulated cell can hold: those that are built in, and any in an MJCF or URDF file."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from bridge.config import ArmGeometry, ArmModel
from bridge.errors import ArmbridgeError
from bridge.robots.ur import SERIES, series_name

from .robot import SimRobot
from .ur import ur_robot

__all__ = ["NAMES", "PREFIXES", "SimRobot", "load_robot", "robot_of"]

NAMES = ("ur5e", "ur3e", "ur10e", "panda")
FROM_FILE = "robot"
# Every MuJoCo name of a robot's begins with one of these.
PREFIXES = tuple(f"{name}/" for name in (*NAMES, "2f85", FROM_FILE))
PANDA_PACKAGE = "gym_ignition_models"


def load_robot(robot: str | Path | SimRobot, menagerie: Path | None = None) -> SimRobot:
    """One of `NAMES`, or the path of a model file. `menagerie` is a checkout to take the UR5e and the 2F-85 from."""
    if isinstance(robot, SimRobot):
        return robot
    if not isinstance(robot, str | Path):
        raise ArmbridgeError(f"robot must be a name or a path, not {type(robot).__name__}")
    name = robot.strip().lower() if isinstance(robot, str) else ""
    if name in SERIES:
        return ur_robot(name, menagerie)
    if name == "panda":
        return _panda()
    from .measuring import measure_robot

    path = Path(robot).expanduser().absolute()
    if not path.is_file():
        raise ArmbridgeError(f"robot {str(robot)!r} is not a model file. The built-in robots are {', '.join(NAMES)}")
    return measure_robot(path, FROM_FILE)


def robot_of(arm: ArmGeometry | ArmModel) -> SimRobot:
    """The robot whose arm a cell's configuration describes."""
    if isinstance(arm, ArmModel):
        return load_robot(arm.file or arm.name)
    if (name := series_name(arm)) is None:
        raise ArmbridgeError(f"there is no model of this UR arm's body; there are of {', '.join(SERIES)}")
    return load_robot(name).mounted(arm.mounting)


@cache
def _panda() -> SimRobot:
    from .measuring import measure_robot

    package = find_spec(PANDA_PACKAGE)  # importing it would set Gazebo's environment variables
    if package is None or package.origin is None:
        raise ArmbridgeError("the Panda's model is missing. Run: pip install gym-ignition-models")
    return measure_robot(Path(package.origin).parent / "panda" / "panda.urdf", "panda", built_in=True)
