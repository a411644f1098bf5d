"""Finding the objects in a folder, as the public sets lay them out, and what their model files say of them."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from bridge.errors import ArmbridgeError

SUFFIXES = (".glb", ".obj", ".stl")  # the most informative first
MAX_ENTRIES = 100_000  # files and folders that are searched
MAX_MODEL_SIZE = 2_000_000  # bytes
# Published collision shapes are too coarse to grasp (four hulls fill a mug), so they are passed over.
_COLLISION = re.compile(r"(^|[_. -])(coll?|collisions?|contact|coacd|vhacd|convex|hull|ch)[_\d]*$", re.IGNORECASE)
_NAMELESS = re.compile(
    r"(non)?textured(_simple)?|models?|mesh(es)?|scene|visuals?|google_\d+k|poisson|tsdf", re.IGNORECASE
)


@dataclass(frozen=True)
class Source:
    """The files of one object."""

    name: str
    meshes: tuple[Path, ...]
    model: Path | None  # an MJCF, URDF or SDF file that may give its scale and mass


def is_scan(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES or os.path.isdir(path)  # noqa: PTH112  # Path's raises on a long name


def find_sources(path: Path) -> list[Source]:
    """The object in a mesh file, or those under a folder, by name."""
    if not path.is_dir():
        if not path.is_file():
            raise ArmbridgeError(f"the mesh file {path} does not exist")
        return [_source(path)]
    homes: dict[Path, list[Path]] = {}
    for mesh in _visual_meshes(path):
        homes.setdefault(_home(mesh), []).append(mesh)
    sources = [source for home, meshes in homes.items() for source in _sources_in(home, meshes)]
    if not sources:
        raise ArmbridgeError(f"the folder {path} holds no OBJ, STL or GLB file, other than collision shapes")
    return sorted(sources, key=lambda source: (source.name, source.meshes))


def scale_and_mass(source: Source) -> tuple[tuple[float, ...] | None, float | None]:
    """What the object's model file states: its meshes' scale along x, y and z, and its mass in kilograms."""
    if source.model is None:
        return None, None
    try:
        if source.model.stat().st_size > MAX_MODEL_SIZE:
            raise ValueError(f"it is over {MAX_MODEL_SIZE // 10**6} MB")
        root = ElementTree.parse(source.model).getroot()
        return _scale(root, max(source.meshes, key=lambda mesh: mesh.stat().st_size).stem), _mass(root)
    except (ElementTree.ParseError, LookupError, OSError, ValueError) as error:
        raise ArmbridgeError(f"{source.model}, which describes {source.name}, cannot be used: {error}") from error


def _scale(root: ElementTree.Element, stem: str) -> tuple[float, ...] | None:
    meshes = list(root.iter("mesh"))
    own = [mesh for mesh in meshes if Path(mesh.get("file") or mesh.get("filename") or "").stem.startswith(stem)]
    written = next((mesh.get("scale") or mesh.findtext("scale") for mesh in own or meshes), None)
    if written is None:
        return None
    scale = np.array(written.split(), float)
    if len(scale) not in (1, 3) or not np.all(np.isfinite(scale) & (scale > 0)):
        raise ValueError(f"the scale {written!r:.60} is not three positive numbers")
    return tuple(np.broadcast_to(scale, 3).tolist())


def _mass(root: ElementTree.Element) -> float | None:
    of_bodies = [inertial.get("mass") for inertial in root.iter("inertial")]
    of_links = [mass.get("value") or mass.text for mass in root.iter("mass")]
    stated = [*filter(None, of_bodies + of_links)] or [*filter(None, (geom.get("mass") for geom in root.iter("geom")))]
    mass = sum(map(float, stated))
    if not 0 <= mass < np.inf:
        raise ValueError(f"the mass {mass} is not a positive number of kilograms")
    return mass or None


def _visual_meshes(folder: Path) -> Iterator[Path]:
    entries = 0
    for parent, folders, names in os.walk(folder):
        if (entries := entries + len(folders) + len(names)) > MAX_ENTRIES:
            raise ArmbridgeError(f"the folder {folder} has over {MAX_ENTRIES:,} entries. Name one that holds meshes")
        folders[:] = sorted(name for name in folders if not name.startswith(".") and not _COLLISION.search(name))
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            if path.suffix.lower() in SUFFIXES and not _COLLISION.search(path.stem) and path.is_file():
                yield path


def _home(mesh: Path) -> Path:
    """The nearest folder whose name says something."""
    return next(folder for folder in mesh.absolute().parents if not _NAMELESS.fullmatch(folder.name))


def _sources_in(home: Path, meshes: list[Path]) -> list[Source]:
    """One mesh in several formats or resolutions is one object; so are the parts of the folder's own model."""
    best: dict[str, Path] = {}
    for mesh in sorted(meshes, key=lambda mesh: (SUFFIXES.index(mesh.suffix.lower()), "nontextured" in mesh.stem)):
        best.setdefault(_name(mesh), mesh)
    model = _model_file([home], [home.name, "model"])
    if model is not None and home.name not in best:
        return [Source(home.name, tuple(best.values()), model)]
    # Beside a whole, `hammer_head` is one of its parts.
    return [
        _source(mesh) for name, mesh in best.items() if not (home.name in best and name.startswith(f"{home.name}_"))
    ]


def _name(mesh: Path) -> str:
    return _home(mesh).name if _NAMELESS.fullmatch(mesh.stem) else mesh.stem


def _source(mesh: Path) -> Source:
    name, home = _name(mesh), _home(mesh)
    model = _model_file([mesh.parent, home], [name])
    if model is None and name == home.name:
        model = _model_file([home], ["model", "assets"]) or _model_file([home.parent], [name])
    return Source(name, (mesh,), model)


def _model_file(folders: list[Path], stems: list[str]) -> Path | None:
    paths = (folder / f"{stem}.{kind}" for folder in folders for stem in stems for kind in ("xml", "urdf", "sdf"))
    return next((path for path in paths if path.is_file()), None)
