"""A mobile base of stock parts: what a design may hold, what it weighs, and how far its frame bends.

x points ahead, y to the left, and z up from the floor. SI units.
"""

import itertools
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator
from scipy.sparse.csgraph import connected_components
from scipy.spatial import ConvexHull, QhullError

from bridge.geometry import Array

TUBES = {"20x2": (0.02, 0.002), "30x2": (0.03, 0.002), "40x3": (0.04, 0.003), "60x3": (0.06, 0.003)}  # side and wall
ALUMINIUM, YOUNG, SHEAR, STEEL = 2700.0, 69e9, 26e9, 7850.0
NODE_MASS, WHEEL_MASS, WHEEL_RADIUS, BATTERY_MASS, PLATE_MASS = 0.15, 3.5, 0.076, 12.0, 2.0
BATTERY_SIZE, PLATE_SIZE = (0.3, 0.2, 0.16), (0.2, 0.2, 0.02)
LARGEST, CLEARANCE, SHORTEST = (1.0, 0.8, 1.0), 0.04, 0.05

Metres = Annotated[float, Field(ge=-2, le=2)]


class Part(NamedTuple):
    """A box about a node, along the base's axes."""

    name: str
    node: str
    size: tuple[float, ...]
    mass: float


class Design(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    nodes: Annotated[dict[str, tuple[Metres, Metres, Metres]], Field(max_length=40)]
    beams: Annotated[list[tuple[str, str, Literal["20x2", "30x2", "40x3", "60x3"]]], Field(min_length=1, max_length=80)]
    wheels: tuple[str, str, str, str]  # front left, front right, rear left, rear right
    mount: str
    battery: str
    ballast: Annotated[dict[str, Annotated[float, Field(gt=0, le=100)]], Field(max_length=8)] = {}  # cubes of steel
    stiffness: Annotated[float, Field(ge=5_000, le=200_000)]  # of each wheel's suspension
    damping: Annotated[float, Field(ge=0, le=5_000)]

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        for node in [*(part.node for part in self.parts()), *(end for beam in self.beams for end in beam[:2])]:
            if node not in self.nodes:
                raise ValueError(f"there is no node {node!r:.40}")
        for first, second, _ in self.beams:
            if self.length(first, second) < SHORTEST:
                raise ValueError(f"the beam from {first} to {second} is shorter than {SHORTEST:g} m")
        joined = np.zeros((len(self.nodes),) * 2)
        for first, second, _ in self.beams:
            joined[self.index(first), self.index(second)] = 1
        if connected_components(joined, directed=False)[0] > 1:
            raise ValueError("the beams do not join all nodes")
        self._check_wheels()
        self._check_room()
        return self

    def _check_wheels(self) -> None:
        centres = self.at(*self.wheels)
        if np.abs(centres[:, 2] - WHEEL_RADIUS).max() > 1e-6:
            raise ValueError(f"the wheels' nodes must be at z = {WHEEL_RADIUS:g}")
        if (np.sign(centres[:, :2] - centres[:, :2].mean(axis=0)) != ((1, 1), (1, -1), (-1, 1), (-1, -1))).any():
            raise ValueError("the wheels must be front left, front right, rear left and rear right of their middle")
        try:
            ConvexHull(centres[:, :2])
        except QhullError as error:
            raise ValueError("the wheels stand in a line") from error

    def _check_room(self) -> None:
        for first, second in itertools.combinations(self.parts(), 2):
            apart = np.abs(np.subtract(*self.at(first.node, second.node)))
            if (apart < np.add(first.size, second.size) / 2 - 1e-9).all():
                raise ValueError(f"the {first.name} at {first.node} and the {second.name} at {second.node} overlap")
        low, high = self.bounds()
        if (low[4:, 2] < CLEARANCE - 1e-9).any():
            raise ValueError(f"all but the wheels must be at least {CLEARANCE:g} m above the floor")
        if ((size := high.max(axis=0) - low.min(axis=0)) > np.add(LARGEST, 1e-9)).any():
            raise ValueError(f"it measures {size.round(3).tolist()} m, and may measure {list(LARGEST)}")
        if high[:, 2].max() > self.nodes[self.mount][2] + 0.03 + 1e-9:
            raise ValueError("nothing may stand over 0.03 m above the mount, where the arm swings")

    def index(self, node: str) -> int:
        return list(self.nodes).index(node)

    def at(self, *nodes: str) -> Array:
        return np.array([self.nodes[node] for node in nodes])

    def length(self, first: str, second: str) -> float:
        return float(np.linalg.norm(np.subtract(*self.at(first, second))))

    def parts(self) -> list[Part]:
        """The wheels come first."""
        return [
            *(Part("wheel", node, (2 * WHEEL_RADIUS,) * 3, WHEEL_MASS) for node in self.wheels),
            Part("mount", self.mount, PLATE_SIZE, PLATE_MASS),
            Part("battery", self.battery, BATTERY_SIZE, BATTERY_MASS),
            *(Part("ballast", node, ((mass / STEEL) ** (1 / 3),) * 3, mass) for node, mass in self.ballast.items()),
        ]

    def bounds(self) -> tuple[Array, Array]:
        """The low and high corners of each part, and then of each beam's ends."""
        boxes = [(part.node, part.size) for part in self.parts()]
        boxes += [(end, (TUBES[tube][0],) * 3) for *ends, tube in self.beams for end in ends]
        centres, halves = self.at(*(node for node, _ in boxes)), np.array([size for _, size in boxes]) / 2
        return centres - halves, centres + halves

    def beam_mass(self, first: str, second: str, tube: str) -> float:
        return ALUMINIUM * _section(tube)[0] * self.length(first, second)

    def node_masses(self) -> Array:
        """All of the base's mass, with half of each beam's at either end."""
        masses = np.full(len(self.nodes), NODE_MASS)
        for part in self.parts():
            masses[self.index(part.node)] += part.mass
        for beam in self.beams:
            masses[[self.index(beam[0]), self.index(beam[1])]] += self.beam_mass(*beam) / 2
        return masses

    def footprint(self) -> float:
        low, high = self.bounds()
        return float(np.prod((high.max(axis=0) - low.min(axis=0))[:2]))

    def bend(self, wrench: Array) -> Array:
        """Each node's shift and turn, (n, 6), under the base's weight and a force and torque on the mount."""
        stiffness, loads = np.zeros((6 * len(self.nodes),) * 2), np.zeros((len(self.nodes), 6))
        for first, second, tube in self.beams:
            places = np.r_[6 * self.index(first) + np.arange(6), 6 * self.index(second) + np.arange(6)]
            stiffness[np.ix_(places, places)] += _beam_stiffness(np.subtract(*self.at(second, first)), tube)
        for wheel in self.wheels:  # it carries weight, and rolls
            places = 6 * self.index(wheel) + np.arange(3)
            stiffness[places, places] += (1e3, 1e3, 1e9)
        loads[:, 2] = -9.81 * self.node_masses()
        loads[self.index(self.mount)] += wrench
        return np.linalg.solve(stiffness, loads.ravel()).reshape(-1, 6)


def _section(tube: str) -> tuple[float, float, float]:
    """A square tube's area, second moment of area and torsion constant."""
    side, wall = TUBES[tube]
    return side**2 - (side - 2 * wall) ** 2, (side**4 - (side - 2 * wall) ** 4) / 12, wall * (side - wall) ** 3


def _beam_stiffness(span: Array, tube: str) -> Array:
    """An Euler-Bernoulli beam's, (12, 12), along the base's axes. It bends alike in every direction."""
    (area, second_moment, torsion), length = _section(tube), np.linalg.norm(span)
    along = np.outer(span, span) / length**2
    across, cross, bending = np.eye(3) - along, np.cross(np.eye(3), span / length), YOUNG * second_moment / length
    shift = YOUNG * area / length * along + 12 * bending / length**2 * across
    twist, coupling = SHEAR * torsion / length * along, -6 * bending / length * cross
    near, far = twist + 4 * bending * across, -twist + 2 * bending * across
    return np.block(
        [
            [shift, coupling, -shift, coupling],
            [coupling.T, near, -coupling.T, far],
            [-shift, -coupling, shift, -coupling],
            [coupling.T, far, -coupling.T, near],
        ]
    )
