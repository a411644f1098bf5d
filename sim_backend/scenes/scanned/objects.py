"""Reading one scanned object: its look, its collision shapes and its mass, in metres and standing on z = 0."""

import hashlib
import io
import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image
from scipy.spatial import ConvexHull

from bridge.errors import ArmbridgeError
from bridge.geometry import Array, make_pose, rotation_about
from bridge.perception.cloud import voxel_keys

from ..mjcf import element
from ..things import PALETTE
from .files import Source, scale_and_mass
from .hulls import convex_hulls

MAX_FILE_SIZE = 100_000_000  # bytes
SMALLEST, LARGEST = 0.008, 0.4  # metres along an object's longest side
HEAVIEST = 20.0  # kilograms; more is a mistake in the units
DENSITY, USUAL_MASS = 700.0, (0.01, 1.5)  # kg/m^3 and kilograms, where no mass is given
FRICTION = 0.7
TEXTURE_SIZE = 512
DETAIL = 0.002  # metres between the vertices that are drawn: about a pixel of a fixed camera
FOOT = 0.0015  # metres above an object's lowest point, within which it touches the table
PLAIN = [colour for colour in PALETTE if colour[2] < 0.8]  # none is the tray's blue


@dataclass(frozen=True)
class Look:
    """A mesh that is drawn, in MuJoCo's MSH format, with a PNG texture or a colour."""

    mesh: bytes
    texture: bytes | None
    colour: tuple[float, ...]


@dataclass(frozen=True)
class ScannedObject:
    """Its frame has z up as it was modelled, and its origin under the middle of its box."""

    name: str
    surface: trimesh.Trimesh
    looks: tuple[Look, ...]
    stated_mass: float | None  # kilograms

    @cached_property
    def hulls(self) -> list[Array]:
        return convex_hulls(self.surface)

    @cached_property
    def volume(self) -> float:
        return float(sum(ConvexHull(hull).volume for hull in self.hulls))

    @property
    def mass(self) -> float:
        return self.stated_mass or float(np.clip(DENSITY * self.volume, *USUAL_MASS))

    def mjcf(self, body: str, drawn: bool = True) -> tuple[list[str], list[str], dict[str, bytes]]:
        """For a body of this name: its geoms, their asset elements, and the files that those name."""
        geoms, assets, files = [], [], {}

        def file_of(content: bytes, suffix: str) -> str:
            name = f"{hashlib.sha256(content).hexdigest()[:24]}.{suffix}"  # so the scene's hash covers the content
            files[name] = content
            return name

        # Its priority makes its own friction count against the pads.
        contact = {"priority": 2, "solref": (0.004, 1), "solimp": (0.95, 0.99, 0.001), "condim": 4, "group": 3}
        contact |= {"friction": (FRICTION, 0.003, 0.0003), "density": self.mass / self.volume}
        for index, hull in enumerate(self.hulls):
            assets.append(element("mesh", name=(name := f"{body}-hull{index}"), file=file_of(_msh(hull), "msh")))
            geoms.append(element("geom", type="mesh", mesh=name, **contact))
        for index, look in enumerate(self.looks if drawn else ()):
            name = f"{body}-look{index}"
            assets.append(element("mesh", name=name, file=file_of(look.mesh, "msh"), inertia="shell"))
            if look.texture is None:
                assets.append(element("material", name=name, rgba=look.colour, specular=0))
            else:
                assets.append(element("texture", name=name, type="2d", file=file_of(look.texture, "png")))
                assets.append(element("material", name=name, texture=name, specular=0))
            geoms.append(element("geom", type="mesh", mesh=name, material=name, contype=0, conaffinity=0, mass=0))
        return geoms, assets, files


def load_object(source: Source) -> ScannedObject:
    """Raises `ArmbridgeError`, in one line, for files that are not a mesh of something to pick up."""
    scale, mass = scale_and_mass(source)
    if mass is not None and mass > HEAVIEST:
        raise ArmbridgeError(f"{source.model} gives {source.name} {mass:g} kg, and the limit is {HEAVIEST:g} kg")
    parts = [(part, path) for path in source.meshes for part in _read(path)]
    path, vertices = source.meshes[0], np.vstack([part.vertices for part, _ in parts])
    scaling = np.array(scale or (1, 1, 1))
    scaling = scaling * _unit(path, np.ptp(vertices, axis=0) * scaling, may_be_millimetres=scale is None)
    is_y_up = path.suffix.lower() == ".glb" or _foot(vertices * scaling, 1) > 10 * _foot(vertices * scaling, 2)
    linear = rotation_about((1, 0, 0), np.pi / 2 * is_y_up) * scaling
    placed = vertices @ linear.T
    to_own = make_pose(linear, -np.array([*(placed.min(0) + placed.max(0))[:2] / 2, placed[:, 2].min()]))
    for part, _ in parts:
        part.apply_transform(to_own)
    surface = trimesh.util.concatenate([trimesh.Trimesh(part.vertices, part.faces, process=False) for part, _ in parts])
    if np.linalg.eigvalsh(np.cov(surface.vertices.T))[0] < 1e-9:
        raise ArmbridgeError(f"{path} is flat: the mesh has no thickness")
    plain = PLAIN[sum(source.name.encode(errors="replace")) % len(PLAIN)]
    return ScannedObject(source.name, surface, tuple(_look(part, path, plain) for part, path in parts), mass)


def _read(path: Path) -> list[trimesh.Trimesh]:
    if (size := path.stat().st_size) > MAX_FILE_SIZE:
        raise ArmbridgeError(f"{path} is {size / 1e6:.0f} MB, and a mesh may have {MAX_FILE_SIZE / 1e6:.0f} MB")
    kind = path.suffix[1:].upper()
    try:
        parts = trimesh.load_scene(path, process=False).dump()
    except Exception as error:  # each format's reader has errors of its own
        raise ArmbridgeError(f"{path} cannot be read as {kind}: {' '.join(str(error).split()):.200}") from error
    parts = [part for part in parts if isinstance(part, trimesh.Trimesh) and len(part.faces)]
    if not parts:
        raise ArmbridgeError(f"{path} holds no triangles: it is empty, cut short, only points, or not {kind}")
    for part in parts:
        if part.vertices.shape[1] != 3 or part.faces.max() >= len(part.vertices) or part.faces.min() < 0:
            raise ArmbridgeError(f"{path} is damaged: its faces name vertices that it does not have")
        if not np.isfinite(part.vertices).all():
            raise ArmbridgeError(f"{path} has a vertex that is not a finite number")
        part.remove_unreferenced_vertices()
    return parts


def _unit(path: Path, size: Array, may_be_millimetres: bool) -> float:
    """Metres to the file's unit. No size is plausible both in metres and in millimetres."""
    written = " x ".join(f"{side:.4g}" for side in size)
    if SMALLEST <= size.max() <= LARGEST:
        return 1.0
    if may_be_millimetres and SMALLEST <= size.max() / 1000 <= LARGEST:
        logging.getLogger(__name__).warning("%s is read in millimetres: %s mm", path, written)
        return 0.001
    raise ArmbridgeError(
        f"{path} measures {written}, and an object must be {SMALLEST * 1000:.0f} to {LARGEST * 1000:.0f} mm long, "
        "in metres or millimetres. For other units, give the mesh's scale in an MJCF or URDF file of the same name"
    )


def _foot(vertices: Array, axis: int) -> float:
    """The area that a shape would stand on with this axis up."""
    lowest = np.delete(vertices[vertices[:, axis] < vertices[:, axis].min() + FOOT], axis, 1)
    return float(ConvexHull(lowest, qhull_options="QJ").volume) if len(lowest) > 3 else 0.0


def _look(part: trimesh.Trimesh, path: Path, plain: tuple[float, ...]) -> Look:
    uv, material = getattr(part.visual, "uv", None), getattr(part.visual, "material", None)
    image = None if uv is None or len(uv) != len(part.vertices) else _texture(material, path)
    if uv is not None and image is not None:
        return Look(_coarse_msh(part, np.nan_to_num(uv)), image, plain)
    colour = part.visual.main_color if part.visual.kind in ("vertex", "face") else getattr(material, "main_color", None)
    if colour is None or np.array_equal(colour, trimesh.visual.color.DEFAULT_COLOR):
        return Look(_coarse_msh(part, None), None, plain)
    return Look(_coarse_msh(part, None), None, (*np.divide(colour, 255)[:3].tolist(), 1.0))


def _texture(material: object, path: Path) -> bytes | None:
    """The material's image; or the one image that lies with the mesh, since many sets' materials name none."""
    image = getattr(material, "image", None) or getattr(material, "baseColorTexture", None)
    try:
        if image is None or max(image.size) <= 2:  # trimesh's stand-in for a missing one
            beside = [*path.parent.glob("*texture*.png"), *path.parent.glob("../materials/textures/*.png")]
            if len(beside) != 1:
                return None
            image = Image.open(beside[0])
        image = image.convert("RGB")
        image.thumbnail((TEXTURE_SIZE, TEXTURE_SIZE))
    except (OSError, Image.DecompressionBombError) as error:
        raise ArmbridgeError(f"the texture of {path} cannot be read: {error}") from error
    png = io.BytesIO()
    image.save(png, "PNG", compress_level=1)
    return png.getvalue()


def _coarse_msh(part: trimesh.Trimesh, uv: Array | None) -> bytes:
    """Vertices closer than a pixel are merged. Without a GPU, triangles are most of a frame's cost."""
    for detail in (min(DETAIL, part.extents.max() / 40), 1e-6):
        # The side that a vertex faces keeps the two faces of a thin wall apart.
        side = part.vertex_normals @ (0.6, 0.3, 0.74) > 0
        cell = np.unique(voxel_keys(part.vertices / detail, 1.0), return_inverse=True)[1]
        _, first, cluster = np.unique(2 * cell + side, return_index=True, return_inverse=True)
        faces = np.asarray(part.faces)
        faces = faces[(cluster[faces] != np.roll(cluster[faces], 1, axis=1)).all(1)]
        if len(faces) > 1:
            break
    faces = np.vstack([faces, faces[:, ::-1]]) if len(faces) < 4 or part.volume < 0 else faces
    corners = faces.ravel()
    flipped = None if uv is None else np.column_stack([uv[corners, 0], 1 - uv[corners, 1]])
    return _msh(part.vertices[first[cluster[corners]]], np.arange(len(corners)).reshape(-1, 3), flipped)


def _msh(vertices: Array, faces: Array | None = None, uv: Array | None = None) -> bytes:
    """Without faces, MuJoCo takes the vertices' convex hull."""
    faces, uv = np.empty(0) if faces is None else faces, np.empty(0) if uv is None else uv
    blocks = ((len(vertices), 0, len(uv), len(faces)), "<i4"), (vertices, "<f4"), (uv, "<f4"), (faces, "<i4")
    return b"".join(np.asarray(block, kind).tobytes() for block, kind in blocks)
