"""A scene is MJCF for the things on the table. The backend adds the robot, the table and the cameras."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from inspect import signature
from pathlib import Path

import mujoco

from bridge import plugins
from bridge.config import Box
from bridge.errors import ArmbridgeError
from bridge.text import read_text

from ..layout import STANDARD_AREA, WorkArea
from .scanned.files import is_scan

MAX_FILE_SIZE = 20_000_000  # bytes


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
        try:
            if self.folder is not None and "<include" in self.xml:
                return mujoco.MjSpec.from_file(str(self.folder / Path(self.name).name))
            spec = mujoco.MjSpec.from_string(self.xml, assets=dict(self.assets))
        except ValueError as error:
            raise self.invalid(error) from error
        if self.folder is not None:
            spec.modelfiledir = f"{self.folder}/"
        spec.assets = dict(self.assets)
        return spec

    def invalid(self, error: Exception) -> ArmbridgeError:
        return ArmbridgeError(f"scene {self.name} is not valid MJCF: {' '.join(str(error).split())}")


def empty(seed: int) -> Scene:
    return Scene("empty", "<mujoco/>")


def load_scene(scene: str | Path | Scene, seed: int, area: WorkArea = STANDARD_AREA) -> Scene:
    """A built-in or plug-in scene by name, or a user's MJCF file. A function that takes `area` is given it."""
    if isinstance(scene, Scene):
        return scene
    if not isinstance(scene, str | Path):
        raise ArmbridgeError(f"scene must be a name or a path, not {type(scene).__name__}")
    if scene in plugins.available("scenes"):
        draw = plugins.load("scenes", str(scene))
        return draw(seed, area=area) if "area" in signature(draw).parameters else draw(seed)
    path = Path(scene).expanduser()
    if is_scan(path):
        from .scanned.layouts import scanned_scene  # it loads trimesh, and builds on this module

        return scanned_scene(path, seed)
    try:
        text = read_text(path, "scene file", MAX_FILE_SIZE)
    except ArmbridgeError as error:
        names = ", ".join(sorted(plugins.available("scenes")))
        raise ArmbridgeError(f"{error}. The built-in scenes are {names}") from error
    if not text.strip():
        raise ArmbridgeError(f"scene {path} is not valid MJCF: the file is empty")
    return Scene(str(path.absolute()), text, folder=path.absolute().parent)
