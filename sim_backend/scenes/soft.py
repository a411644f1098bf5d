"""Soft blocks, as sponges and foam are. They are springs, which give along both sides; they do not bend."""

from dataclasses import dataclass

import numpy as np

from bridge.geometry import Array

from .mjcf import element, geom
from .things import PALETTE

QUARTERS = ("", "-x", "-y", "-xy")  # after the block's name, the names of its bodies


@dataclass(frozen=True)
class SoftBlock:
    size: Array  # metres
    give: float  # the share of its width by which it can be squeezed, under a half
    stiffness: float  # N/m between two pads
    damping: float  # N s/m
    mass: float
    friction: float
    colour: tuple[float, ...]

    def mjcf(self, name: str, position: Array, yaw: float) -> str:
        """Four boxes that overlap, and slide further into each other."""
        half, offset = self.size * (1 - self.give, 1 - self.give, 1) / 2, self.size * self.give / 2
        contact = {"contype": 0, "priority": 2, "solref": (0.004, 1), "solimp": (0.95, 0.99, 0.001), "condim": 4}

        def quarter(suffix: str, joint: str, *children: str, **pose: object) -> str:
            at = offset * (1 if "x" in suffix else -1, 1 if "y" in suffix else -1, 0) + (0, 0, half[2])
            friction = (self.friction, 0.003, 0.0003)
            box = geom(
                "box", tuple(half), tuple(at), mass=self.mass / 4, rgba=self.colour, friction=friction, **contact
            )
            return element("body", joint, box, *children, name=name + suffix, **pose)

        def spring(axis: int, share: float) -> str:
            forces = {"stiffness": share * self.stiffness, "damping": share * self.damping, "armature": 0.05}
            return element("joint", type="slide", axis=np.eye(3)[axis], range=(-2 * offset[axis], 0), **forces)

        beside = quarter("-x", spring(0, 1), quarter("-xy", spring(1, 0.5)))
        pose = {"pos": position, "quat": (np.cos(yaw / 2), 0, 0, np.sin(yaw / 2))}
        return quarter("", element("freejoint", name=name), beside, quarter("-y", spring(1, 0.5)), **pose)


def draw_soft_block(random: np.random.Generator) -> SoftBlock:
    """From a kitchen sponge, which 5 N squeezes flat, to a firm foam that 80 N dents."""
    stiffness, mass = np.exp(random.uniform(np.log((200, 0.01)), np.log((8000, 0.15))))
    return SoftBlock(
        size=random.uniform((0.03, 0.05, 0.018), (0.072, 0.13, 0.055)),
        give=random.uniform(0.25, 0.48),
        stiffness=stiffness,
        damping=random.uniform(1, 3) * np.sqrt(0.05 * stiffness),
        mass=mass,
        friction=random.uniform(0.5, 1.2),
        colour=PALETTE[random.integers(len(PALETTE))],
    )
