"""A scene is MJCF or URDF for the things on the table. The backend adds the robot, the table and the cameras."""

import logging
import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import mujoco

from bridge.config import Box
from bridge.errors import ArmbridgeError
from bridge.text import printable

from .limits import check_size
from .settings import fit_settings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scene:
    """The entry point group `armbridge.scenes` holds functions from a seed to one of these."""

    name: str
    xml: str
    assets: Mapping[str, bytes] = field(default_factory=dict)
    fixtures: tuple[Box, ...] = ()  # told to the bridge, as a cell file would
    folder: Path | None = None  # where the MJCF's meshes and includes are
    judge: Callable[[mujoco.MjModel, mujoco.MjData], tuple[bool, str]] | None = None  # success, and why
    on_gripper: str | None = None  # MJCF for things fixed to the gripper, in the flange frame
    attachments: tuple[Box, ...] = ()  # their outlines, told to the bridge

    def spec(self) -> mujoco.MjSpec:
        """The scene, ready for the robot and the cell to be attached to it."""
        check_size(self.name, self.xml, self.folder)
        try:
            spec = self._as_written()
            set_aside = fit_settings(spec)
        except ValueError as error:
            raise self.invalid(error) from error
        if set_aside:
            self.tell(f"the cell keeps its own physics, and sets aside {', '.join(set_aside)}")
        return spec

    def invalid(self, error: Exception) -> ArmbridgeError:
        """Why the cell could not be built round the scene. The file is blamed only if MuJoCo refuses it by itself."""
        try:
            with warnings.catch_warnings(action="ignore"):
                alone = self._as_written().compile()
        except ValueError as own:
            kind = "URDF" if re.search(r"<robot[\s>]", self.xml) else "MJCF"
            return ArmbridgeError(f"scene {self.name} is not valid {kind}: {_one_line(own)}")
        if taken := re.search(r"repeated name '(.*)' in (\w+)", str(error)):
            why = f"the cell has a {taken[2]} called {taken[1]!r} already. Rename the scene's"
        elif alone.nflex and "integrator" in str(error):
            why = "the cell does not take these soft bodies, which need another integrator than its grasps do"
        else:
            why = f"MuJoCo loads it alone, but not with the robot and the cell's settings: {_one_line(error)}"
        return ArmbridgeError(f"scene {self.name} cannot be used: {why}")

    def tell(self, surprise: str) -> None:
        log.warning("%s", printable(f"scene {self.name}: {surprise}"))

    def _as_written(self) -> mujoco.MjSpec:
        if self.folder is None:
            spec = mujoco.MjSpec.from_string(self.xml, assets=dict(self.assets))
        else:  # MuJoCo finds other files from the file's name, and knows only some suffixes and UTF-8
            name = str(self.folder / Path(self.name).name)
            name += "" if name.endswith(".xml") else ".xml"
            spec = mujoco.MjSpec.from_file(name, include={name: self.xml.encode()}, assets=dict(self.assets))
        spec.assets = dict(self.assets)
        return spec


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())


def empty(seed: int) -> Scene:
    return Scene("empty", "<mujoco/>")
