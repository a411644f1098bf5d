"""Lighter copies of the textures and of the meshes that are only drawn. Without a GPU they are most of the cost.

Nothing that collides or has mass is changed. The copies are kept in the user's cache folder.
"""

import hashlib
import xml.etree.ElementTree as ET
from collections.abc import Callable
from functools import partial
from pathlib import Path

import mujoco
import numpy as np
from PIL import Image, UnidentifiedImageError
from scipy.spatial.transform import Rotation

from bridge.errors import ArmbridgeError
from bridge.perception.cloud import voxel_keys
from bridge.record.output import replacing
from bridge.sim_backend.cache import cache_folder

from ..robosuite.environment import HAND, ROBOT

VERSION = 1  # of the method; it is part of the cache's name
OBJECT_TEXTURE, ROOM_TEXTURE = 1024, 512  # pixels along the longer side
OBJECT_DETAIL, ARM_DETAIL, ROOM_DETAIL = 0.002, 0.006, 0.02  # metres within which vertices are merged
FEW_FACES = 4000  # an object's mesh with fewer is left as it is
SHAPING = ("scale", "refpos", "refquat")


def lighten(root: ET.Element) -> None:
    """Point an MJCF document, whose paths are absolute, at the lighter copies."""
    drawn = list(root.iter("geom"))
    solid = {geom.get("mesh") for geom in drawn if geom.get("group", "0") == "0" or _collides(geom)}
    room = {geom.get("mesh") for geom in root.iterfind("worldbody/geom")}
    for mesh in root.iterfind("asset/mesh"):
        if (name := mesh.get("name", "")) in solid:
            continue
        is_arm = name.startswith(ROBOT) and not name.startswith(HAND)
        detail = ARM_DETAIL if is_arm else ROOM_DETAIL if name in room else OBJECT_DETAIL
        shaping = {key: mesh.attrib.pop(key) for key in SHAPING if key in mesh.attrib}
        write = partial(_write_mesh, shaping=shaping, detail=detail, few=0 if is_arm else FEW_FACES)
        mesh.attrib.update(file=_copy_of(mesh.attrib["file"], ".msh", write), inertia="shell")
    on_meshes = {geom.get("material") for geom in drawn if geom.get("mesh") not in {None, *room}}
    of_objects = {each.get("texture") for each in root.iterfind("asset/material") if each.get("name") in on_meshes}
    for texture in root.iterfind("asset/texture[@file]"):
        size = OBJECT_TEXTURE if texture.get("name") in of_objects else ROOM_TEXTURE
        texture.set("file", _copy_of(texture.attrib["file"], ".png", partial(_write_texture, size=size)))


def _collides(geom: ET.Element) -> bool:
    return (geom.get("contype"), geom.get("conaffinity")) != ("0", "0")


def _copy_of(file: str, suffix: str, write: "partial[None]") -> str:
    source = Path(file).resolve()
    found = source.stat()
    key = hashlib.sha256(repr((str(source), found.st_size, found.st_mtime_ns, write.keywords)).encode()).hexdigest()
    if not (path := cache_folder(f"libero-v{VERSION}") / f"{key[:32]}{suffix}").is_file():
        _make(path, source, write)
    return str(path)


def _make(path: Path, source: Path, write: Callable[[Path, Path], None]) -> None:
    with replacing(path, path.suffix) as target:
        try:
            write(source, target)
        except (ValueError, UnidentifiedImageError) as error:
            raise ArmbridgeError(f"{source} is damaged ({' '.join(str(error).split())}): clone LIBERO again") from error


def _write_texture(source: Path, target: Path, size: int) -> None:
    with Image.open(source) as image:
        smaller = image.convert("RGB")
    smaller.thumbnail((size, size), Image.Resampling.BOX)
    smaller.save(target, compress_level=0)  # unpacking it would take longer than reading it


def _write_mesh(source: Path, target: Path, shaping: dict[str, str], detail: float, few: int) -> None:
    """In MuJoCo's MSH format. Each corner moves to a vertex near it, and keeps its normal and texture coordinates."""
    mesh = ET.tostring(ET.Element("mesh", shaping, name="mesh", file=str(source), inertia="shell"), encoding="unicode")
    model = mujoco.MjModel.from_xml_string(f"<mujoco><asset>{mesh}</asset></mujoco>")
    frame = Rotation.from_quat(np.roll(model.mesh_quat[0], -1))  # MuJoCo stores a mesh along its principal axes
    vertices, faces = frame.apply(model.mesh_vert) + model.mesh_pos[0], model.mesh_face
    kept = np.ones(len(faces), bool)
    if len(faces) > few:
        _, first, cluster = np.unique(voxel_keys(vertices, detail), return_index=True, return_inverse=True)
        merged = first[cluster][faces]
        if (whole := (merged != np.roll(merged, 1, axis=1)).all(1)).sum() >= 4:  # MuJoCo refuses a mesh of fewer
            faces, kept = merged, whole
    columns = [vertices[faces[kept]], frame.apply(model.mesh_normal)[model.mesh_facenormal[kept]]]
    columns += [model.mesh_texcoord[model.mesh_facetexcoord[kept]]] if model.nmeshtexcoord else []
    corners = 3 * int(kept.sum())
    header = np.array([corners, corners, corners if model.nmeshtexcoord else 0, corners // 3], "<i4")
    parts = [header, *(column.astype("<f4") for column in columns), np.arange(corners, dtype="<i4")]
    target.write_bytes(b"".join(part.tobytes() for part in parts))
