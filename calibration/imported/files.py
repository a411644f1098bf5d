"""The files that easy_handeye2 and MoveIt's hand-eye calibration save: results, and samples."""

import ast
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from xml.etree import ElementTree

import numpy as np
from pydantic import BaseModel, Field, RootModel, model_validator
from scipy.spatial.transform import Rotation

from bridge.errors import ArmbridgeError
from bridge.geometry import Array, make_pose, norm
from bridge.robot_backend.quantities import Number, Word
from bridge.robot_backend.yaml_text import Document, naming
from bridge.ros_names import optical_frame
from bridge.text import read_text

LABEL, MAX_FILE_SIZE = "hand-eye file", 500_000  # bytes
ROUNDING = 2e-3  # by which a saved rotation may miss being one
PUBLISHER = "static_transform_publisher"


@dataclass(frozen=True)
class Result:
    """The pose of frame `child` in frame `parent`, in metres."""

    parent: str
    child: str
    pose: Array


@dataclass(frozen=True)
class Samples:
    """N poses of the arm, and the target's pose in the camera at each. Neither tool saves the frames' names."""

    robot: Array
    target: Array
    inverted_if_fixed: bool  # for a fixed camera, `robot` is the base in the flange's frame


def _pose(position: Any, quaternion: Any) -> Array:
    if not abs(norm(quaternion) - 1) <= ROUNDING:
        raise ValueError(f"has a quaternion of length {norm(quaternion):.3g}, not 1")
    return make_pose(Rotation.from_quat(quaternion).as_matrix(), position)


class _Vector(BaseModel):
    x: Number
    y: Number
    z: Number


class _Quaternion(_Vector):
    w: Number


class _Transform(BaseModel):
    translation: _Vector
    rotation: _Quaternion

    @model_validator(mode="after")
    def _is_rigid(self) -> Self:
        self.pose()
        return self

    def pose(self) -> Array:
        return _pose([value for _, value in self.translation], [value for _, value in self.rotation])


class _Parameters(BaseModel):
    calibration_type: Annotated[Literal["eye_in_hand", "eye_on_base"], Word]
    robot_base_frame: str
    robot_effector_frame: str
    tracking_base_frame: str


class _EasyResult(BaseModel):
    parameters: _Parameters
    transform: _Transform


class _EasySample(BaseModel):
    robot: _Transform
    tracking: _Transform


class _EasySamples(BaseModel):
    samples: list[_EasySample]


class _Matrix(RootModel[Annotated[list[Number], Field(min_length=16, max_length=16)]]):
    @model_validator(mode="after")
    def _is_rigid(self) -> Self:
        pose = self.pose()
        turn = pose[:3, :3]
        if not (
            np.allclose(turn @ turn.T, np.eye(3), atol=ROUNDING) and np.linalg.det(turn) > 0 and not pose[3, :3].any()
        ):
            raise ValueError("is not a rotation and a translation, row by row")
        return self

    def pose(self) -> Array:
        return np.reshape(self.root, (4, 4))


class _MoveItSample(BaseModel):
    effector_wrt_world: _Matrix
    object_wrt_sensor: _Matrix


class _Node(BaseModel):
    args: str = ""
    exec: str = ""


class _Action(BaseModel):
    node: _Node = _Node()


class _Launch(BaseModel):
    launch: list[_Action]


def read_hand_eye(path: Path, camera: str) -> Result | Samples:
    """The kind of file is told from what it holds. `camera` picks among several transforms in a launch file."""
    text = read_text(path, LABEL, MAX_FILE_SIZE)
    with naming(path, LABEL):
        if text.lstrip().startswith("<"):
            return _published(path, _xml_arguments(path, text), camera)
        if "generate_launch_description" in text:
            return _published(path, _python_arguments(path, text), camera)
        document = Document(text)
        match document.content:
            case {"transform": _}:
                easy = document.validated(_EasyResult)
                names = easy.parameters
                on_hand = names.calibration_type == "eye_in_hand"
                parent = names.robot_effector_frame if on_hand else names.robot_base_frame
                return Result(parent, names.tracking_base_frame, easy.transform.pose())
            case {"samples": _}:
                taken = document.validated(_EasySamples).samples
                return _samples([(one.robot.pose(), one.tracking.pose()) for one in taken], True)
            case [{"effector_wrt_world": _}, *_]:
                pairs = document.validated(RootModel[list[_MoveItSample]]).root
                return _samples([(one.effector_wrt_world.pose(), one.object_wrt_sensor.pose()) for one in pairs], False)
            case {"launch": _}:
                nodes = [action.node for action in document.validated(_Launch).launch]
                return _published(path, [node.args.split() for node in nodes if node.exec == PUBLISHER], camera)
    raise ArmbridgeError(f"{path} is neither a result nor the samples of easy_handeye2 or MoveIt's calibration")


def _samples(pairs: list[tuple[Array, Array]], inverted_if_fixed: bool) -> Samples:
    poses: Array = np.array(pairs).reshape(-1, 2, 4, 4)
    return Samples(poses[:, 0], poses[:, 1], inverted_if_fixed)


def _xml_arguments(path: Path, text: str) -> list[list[str]]:
    try:
        nodes = ElementTree.fromstring(text.lstrip()).iter("node")
    except ElementTree.ParseError as error:
        raise ArmbridgeError(f"{LABEL} {path} is not XML: {error}") from error
    return [node.get("args", "").split() for node in nodes if PUBLISHER in (node.get("exec"), node.get("type"))]


def _python_arguments(path: Path, text: str) -> list[list[str]]:
    """The file is parsed, and never run."""
    try:
        calls = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Call)]
        keywords = [{keyword.arg: keyword.value for keyword in call.keywords} for call in calls]
        return [
            [str(word) for word in ast.literal_eval(given["arguments"])]
            for given in keywords
            if getattr(given.get("executable"), "value", None) == PUBLISHER
        ]
    except (SyntaxError, ValueError, KeyError, TypeError, RecursionError, MemoryError) as error:
        raise ArmbridgeError(f"{LABEL} {path} is not a launch file whose {PUBLISHER} has plain arguments") from error


def _published(path: Path, nodes: list[list[str]], camera: str) -> Result:
    try:
        results = [_transform_of(words) for words in nodes]
    except (KeyError, ValueError) as error:
        how = f"lacks {error.args[0]}" if isinstance(error, KeyError) else f"cannot be read ({error})"
        raise ArmbridgeError(f"{LABEL} {path}: its {PUBLISHER} {how}") from error
    if len(results) > 1:
        results = [result for result in results if result.child.endswith(optical_frame(camera))] or results
    if len(results) != 1:
        raise ArmbridgeError(f"{LABEL} {path} publishes {len(results)} transforms; keep only that of camera {camera!r}")
    return results[0]


def _transform_of(words: list[str]) -> Result:
    """Angles are refused: MoveIt's are in another convention than the publisher's, so their meaning is in doubt."""
    flags = ("--x", "--y", "--z", "--qx", "--qy", "--qz", "--qw", "--frame-id", "--child-frame-id")
    if "--frame-id" in words:
        given = dict(zip(words[::2], words[1::2], strict=True))
        words = [given[flag] for flag in flags]
    if len(words) != len(flags):
        raise ValueError("it needs x, y, z, a quaternion and two frames")
    numbers = np.array(words[:7], dtype=float)
    if not np.isfinite(numbers).all():
        raise ValueError("a value is not a number")
    return Result(words[7], words[8], _pose(numbers[:3], numbers[3:]))
