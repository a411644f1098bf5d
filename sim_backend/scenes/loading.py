"""Finding the scene that a name or a path stands for."""

from inspect import signature
from pathlib import Path

from bridge import plugins
from bridge.errors import ArmbridgeError
from bridge.text import read_text

from ..layout import STANDARD_AREA, WorkArea
from .limits import MAX_FILE_SIZE
from .scanned.files import is_scan
from .scene import Scene


def load_scene(scene: str | Path | Scene, seed: int, area: WorkArea = STANDARD_AREA) -> Scene:
    """A built-in or plug-in scene by name, or a user's MJCF or URDF. A function that takes `area` is given it."""
    if isinstance(scene, Scene):
        return scene
    if not isinstance(scene, str | Path):
        raise ArmbridgeError(f"scene must be a name or a path, not {type(scene).__name__}")
    if scene in plugins.available("scenes"):
        draw = plugins.load("scenes", str(scene))
        return draw(seed, area=area) if "area" in signature(draw).parameters else draw(seed)
    path = Path(scene).expanduser()
    if is_scan(path):
        from .scanned.layouts import scanned_scene  # it loads trimesh, which is slow

        return scanned_scene(path, seed, area)
    try:
        text = read_text(path, "scene file", MAX_FILE_SIZE)
    except ArmbridgeError as error:
        names = ", ".join(sorted(plugins.available("scenes")))
        raise ArmbridgeError(f"{error}. The built-in scenes are {names}") from error
    if not text.strip():
        raise ArmbridgeError(f"scene {path} is not valid MJCF or URDF: the file is empty")
    return Scene(str(path.absolute()), text, folder=path.absolute().parent)
