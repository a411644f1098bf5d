"""A bench collects apparatus and turns it into a scene.

Its frame lies on the table as the wrist camera sees it from the arm's start: x right, y away from the robot.
"""

import hashlib
import io
from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np

from bridge.geometry import UP, Array, make_pose, rotation_about, transform
from bridge.sim_backend.scenes.mjcf import element, geom
from bridge.sim_backend.scenes.scene import Scene

from . import artwork
from .artwork import COLOURS, Picture, Point

MIDDLE, SCATTER = (0.5, 0.0, 0.0), 0.015
YAW = -np.pi / 2
PRINT = 0.0006  # the height of what is printed on the table
# Apparatus meets the robot and loose parts, but a control passes through its own housing.
MOUNTED: dict[str, Any] = {"contype": 0, "conaffinity": 1}
UNTOUCHABLE: dict[str, Any] = {"contype": 0, "conaffinity": 0}
RIGID = {"solref": (0.004, 1), "solimp": (0.9999, 0.9999, 0.001)}


def rgba(colour: str) -> tuple[float, ...]:
    return (*(part / 255 for part in COLOURS[colour]), 1.0)


class Apparatus:
    """One piece on a bench. `model` and `data` are there from the first update on."""

    def __init__(self, bench: "Bench", name: str, description: str) -> None:
        self.bench, self.name, self.description = bench, name, description
        bench.pieces.append(self)

    def bind(self) -> None:
        """The scene has been compiled, and its parts have come to rest."""

    def update(self) -> None:
        """Follow the mechanics. It is called every `Bench.STEP` seconds."""

    @property
    def disturbed(self) -> bool:
        return False

    def out_of_order(self) -> str | None:
        """What has yet to be put back."""
        return None


class Bench:
    STEP = 0.02

    model: mujoco.MjModel
    data: mujoco.MjData

    def __init__(self, random: np.random.Generator) -> None:
        self.pose = make_pose(rotation_about(UP, YAW), MIDDLE + random.uniform(-SCATTER, SCATTER, 3) * (1, 1, 0))
        self.noise_seed = int(random.integers(2**63))
        self.pieces: list[Apparatus] = []
        self._sections: dict[str, list[str]] = {"world": [], "asset": [], "equality": [], "tendon": []}
        self._files: dict[str, bytes] = {}

    def to_world(self, point: Sequence[float]) -> Array:
        return transform(self.pose, point)

    def add(self, *elements: str, section: str = "world") -> None:
        """MJCF for the world, in the bench's frame, or for the section `asset`, `equality` or `tendon`."""
        self._sections[section] += elements

    def block(self, at: Point, size: Sequence[float], colour: str = "dark", base: float = 0.0) -> None:
        """A fixed box of this whole size."""
        self.add(geom("box", np.divide(size, 2).tolist(), (*at, base + size[2] / 2), rgba=rgba(colour), **MOUNTED))

    def picture(self, at: Point, picture: Picture, height: float = PRINT) -> str:
        """Lay a picture face up. Returns the name of its texture."""
        stored = io.BytesIO()
        picture.image.save(stored, "png", compress_level=1)
        # MuJoCo caches textures by file name.
        file = f"{hashlib.sha256(stored.getvalue()).hexdigest()[:16]}.png"
        name = f"picture {len(self._sections['asset']) // 2}"
        self._files[file] = stored.getvalue()
        texture = element("texture", name=name, type="2d", file=file)
        self.add(texture, element("material", name=name, texture=name, specular=0), section="asset")
        half_size = (picture.size[0] / 2000, picture.size[1] / 2000, 0.0001)
        self.add(geom("box", half_size, (*at, height - 0.0001), material=name, **UNTOUCHABLE))
        return name

    def label(self, at: Point, words: str, below: float = 0.0) -> None:
        self.picture((at[0], at[1] - below), artwork.label(words), 1.5 * PRINT)

    def gear(self, follower: str, leader: str, ratio: float) -> None:
        """Make one joint follow another."""
        link = element("joint", joint1=follower, joint2=leader, polycoef=(0, ratio, 0, 0, 0), **RIGID)
        self.add(link, section="equality")

    def scene(self, name: str) -> Scene:
        sections = dict(self._sections)
        world = element("frame", *sections.pop("world"), pos=self.pose[:3, 3], euler=(0, 0, YAW))
        others = (element(tag, *content) for tag, content in sections.items())
        xml = element("mujoco", element("compiler", angle="radian"), element("worldbody", world), *others)
        return Scene(name, xml, self._files)

    def bind(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self.model, self.data = model, data
        for piece in self.pieces:
            piece.bind()
