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

Spot = tuple[float, float, float]

MIDDLE = (0.5, 0.0, 0.0)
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

    stays = False  # the objective wants it left where it was put

    def __init__(self, bench: "Bench", name: str, description: str, top: Spot | None = None) -> None:
        """`top` is the middle of its top, in metres in the bench's frame, for the card."""
        self.bench, self.name, self.description, self.top = bench, name, description, top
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
    """Metres, on the table: x right, y away from the robot. The arm works within 0.32 in x and 0.18 in y."""

    STEP, SCATTER = 0.02, 0.015

    model: mujoco.MjModel
    data: mujoco.MjData

    def __init__(self, random: np.random.Generator, sleeps: bool = False) -> None:
        """Where it `sleeps`, MuJoCo skips the bodies that are at rest."""
        offset = random.uniform(-self.SCATTER, self.SCATTER, 3) * (1, 1, 0)
        self.pose, self._sleeps = make_pose(rotation_about(UP, YAW), MIDDLE + offset), sleeps
        self.noise_seed = int(random.integers(2**63))
        self.pieces: list[Apparatus] = []
        self._sections: dict[str, list[str]] = {"world": [], "asset": [], "equality": [], "tendon": []}
        self._files: dict[str, bytes] = {}

    def to_world(self, point: Sequence[float]) -> Array:
        return transform(self.pose, point)

    @staticmethod
    def nominal(point: Sequence[float]) -> Array:
        """Where a point of a bench would be in base_link, were the bench not shifted."""
        return rotation_about(UP, YAW) @ np.array(point) + MIDDLE

    def add(self, *elements: str, section: str = "world") -> None:
        """MJCF for the world, in the bench's frame, or for the section `asset`, `equality` or `tendon`."""
        self._sections[section] += elements

    def block(self, at: Point, size: Sequence[float], colour: str = "dark", base: float = 0.0) -> None:
        """A fixed box of this whole size."""
        self.add(geom("box", np.divide(size, 2).tolist(), (*at, base + size[2] / 2), rgba=rgba(colour), **MOUNTED))

    def picture(self, at: Point, picture: Picture, height: float = PRINT) -> str:
        """Lay a picture face up. Returns the name of its texture."""
        shape, texture = self.printed((*at, height), picture)
        self.add(shape)
        return texture

    def printed(self, top: Spot, picture: Picture) -> tuple[str, str]:
        """A geom that shows a picture face up, for a moving body, and the name of its texture."""
        stored = io.BytesIO()
        picture.image.save(stored, "png", compress_level=1)
        # MuJoCo caches textures by file name.
        file = f"{hashlib.sha256(stored.getvalue()).hexdigest()[:16]}.png"
        name = f"picture {len(self._sections['asset']) // 2}"
        self._files[file] = stored.getvalue()
        texture = element("texture", name=name, type="2d", file=file)
        self.add(texture, element("material", name=name, texture=name, specular=0), section="asset")
        half_size = (picture.size[0] / 2000, picture.size[1] / 2000, 0.0001)
        return geom("box", half_size, (*top[:2], top[2] - 0.0001), material=name, mass=0, **UNTOUCHABLE), name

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
        if self._sleeps:
            model.opt.enableflags |= int(mujoco.mjtEnableBit.mjENBL_SLEEP)
        for piece in self.pieces:
            piece.bind()

    def update(self) -> None:
        for piece in self.pieces:
            piece.update()

    def out_of_order(self) -> list[str]:
        found = (piece.out_of_order() for piece in self.pieces if not piece.stays)
        return [problem for problem in found if problem is not None]
