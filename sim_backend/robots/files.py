"""Reading a robot's MJCF or URDF file."""

import os
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

import mujoco

from bridge.errors import ArmbridgeError
from bridge.text import read_text

from .drives import couple

MAX_FILE_SIZE = 20_000_000  # bytes
MESH_FORMATS = (".stl", ".obj", ".msh")
URDF_JOINTS = ("revolute", "continuous", "prismatic", "fixed")
URDF_COMPILER = {"discardvisual": "false", "fusestatic": "false", "strippath": "false", "balanceinertia": "true"}
LEAST_MASS, LEAST_INERTIA = 1e-3, 1e-7  # kg and kg m^2, for a link that gives none


class Unusable(Exception):
    """Its text says what a model file lacks, and follows the file's name in a sentence."""


@dataclass(frozen=True)
class ModelFile:
    spec: mujoco.MjSpec
    speeds: dict[str, float] = field(default_factory=dict)  # rad/s by joint, which only URDF gives


def read_model(path: Path) -> ModelFile:
    text = read_text(path, "robot's model file", MAX_FILE_SIZE)
    try:
        root = _parse(text.lstrip())
    except expat.ExpatError as error:
        if "<mujoco" not in text:  # MuJoCo takes some things that XML does not, such as -- in a comment
            raise Unusable(f"is not XML: {error}") from error
        root = Element("mujoco")
    if any(element.tag.startswith("xacro:") for element in root.iter()):
        raise Unusable("holds xacro macros. Run xacro on it first")
    if root.tag not in ("robot", "mujoco"):
        raise Unusable(f"is neither MJCF nor URDF: it begins with <{root.tag}>")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return _from_urdf(root, path) if root.tag == "robot" else _from_mjcf(text, path)
    except ValueError as error:
        raise invalid(error) from error


def invalid(error: Exception) -> Unusable:
    return Unusable(f"cannot be loaded by MuJoCo: {' '.join(str(error).split())}")


def refusal(path: Path, problem: Unusable) -> ArmbridgeError:
    return ArmbridgeError(f"the robot's model {path} {problem}")


def _parse(text: str) -> Element:
    """Without regard to namespaces: URDF files often use a prefix such as drake: and never declare it."""
    builder, parser = ElementTree.TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.Parse(text, True)
    return builder.close()


def _from_mjcf(text: str, path: Path) -> ModelFile:
    included = "<include" in text  # only a file on disk can include others
    spec = mujoco.MjSpec.from_file(str(path)) if included else mujoco.MjSpec.from_string(text.lstrip())
    spec.modelfiledir = f"{path.parent}/"
    spec.compiler.fusestatic = spec.compiler.discardvisual = False
    spec.compiler.boundmass = max(spec.compiler.boundmass, LEAST_MASS)
    spec.compiler.boundinertia = max(spec.compiler.boundinertia, LEAST_INERTIA)
    for mesh in spec.meshes:
        file = Path(path.parent, spec.meshdir, mesh.file)
        if mesh.file and not included and not spec.strippath and not file.is_file():
            raise Unusable(f"names a mesh that is missing: {file}")
    return ModelFile(spec)


def _from_urdf(root: Element, path: Path) -> ModelFile:
    joints = root.findall("joint")
    for joint in joints:
        if joint.get("type") not in URDF_JOINTS:
            raise Unusable(f"has an unsupported joint: {joint.get('name')!r} is {joint.get('type')}")
    mesh_folder = next((each.get("meshdir", "") for each in root.iterfind("mujoco/compiler")), "")
    for link in root.findall("link"):
        for part in list(link):
            for mesh in part.iterfind("geometry/mesh"):
                file = _find_mesh(mesh.get("filename", ""), path.parent / mesh_folder)
                mesh.set("filename", str(file))
                if file.suffix.lower() in MESH_FORMATS:
                    continue
                if part.tag == "collision":
                    raise Unusable(f"collides by the mesh {file.name}, which MuJoCo cannot read. Use STL or OBJ")
                link.remove(part)  # the link is then drawn as it collides
    for settings in root.findall("mujoco"):
        root.remove(settings)
    bounds = {"boundmass": str(LEAST_MASS), "boundinertia": str(LEAST_INERTIA)}
    ElementTree.SubElement(ElementTree.SubElement(root, "mujoco"), "compiler", URDF_COMPILER | bounds)
    spec = mujoco.MjSpec.from_string(ElementTree.tostring(root, encoding="unicode"))
    for equality in list(spec.equalities):
        spec.delete(equality)
    speeds = {}
    for joint in (joint for joint in joints if joint.get("type") != "fixed"):
        name = joint.get("name", "")
        for mimic in joint.iterfind("mimic"):
            couple(
                spec, name, mimic.get("joint", ""), (float(mimic.get("offset", 0)), float(mimic.get("multiplier", 1)))
            )
        for limit in joint.iterfind("limit"):
            speeds[name] = max(float(limit.get("velocity", 0)), 0.0)
    return ModelFile(spec, speeds)


def _find_mesh(reference: str, folder: Path) -> Path:
    """A path is taken from the file's folder. A package is looked for in the folders above it, and where ROS has it."""
    scheme, _, rest = unquote(reference).replace("\\", "/").rpartition("://")
    candidates = [folder / rest]
    if scheme in ("package", "model"):
        above = [folder, *folder.parents]
        installed = [Path(prefix, "share") for prefix in os.environ.get("AMENT_PREFIX_PATH", "").split(":") if prefix]
        candidates = [each / rest for each in (*above, *installed)] + [each / rest.partition("/")[2] for each in above]
    found = next((candidate for candidate in candidates if candidate.is_file()), None)
    if found is None:
        raise Unusable(f"names a mesh that is missing: {reference}")
    return found
