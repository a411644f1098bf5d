"""What the reasoning tasks share."""

from collections.abc import Sequence

import numpy as np

from bridge.evaluation import Split
from bridge.geometry import Array
from bridge.sim_backend.backend import SimBackend
from bridge.sim_backend.scenes.scene import Scene
from bridge.sim_backend.scenes.things import Piece, Thing
from bridge.sim_backend.truth import ROBOT, is_at_rest, touching

from ...manipulation.layout import COLOURS, Layout
from ...manipulation.variants import hidden_cell
from ..shared import stream

SETTLING = 2.0  # seconds that a structure must stand by itself
STANDS = f"It is measured {SETTLING:g} s after you call finish, and must then be at rest and clear of the robot."


def layout_for(task: str, seed: int, split: Split) -> Layout:
    return Layout(stream(seed, task, split), hidden=split == "hidden")


def cell_of(layout: Layout, scene: Scene) -> SimBackend:
    """Development cells have sensor errors too, for an exact wrench would give every mass away."""
    if layout.hidden:
        return hidden_cell(scene, layout.random)
    return SimBackend(scene, int(layout.random.integers(2**31)), "realistic")


def add_cuboid(layout: Layout, name: str, size: Sequence[float], mass: float, at: Array, yaw: float) -> str:
    """A loose box on the table, of the colour that its name begins with. `size` is in metres along its edges."""
    x, y, z = np.divide(size, 2)
    piece, colour = Piece("box", (x, y, z), (0, 0, z)), COLOURS[name.split()[0]]
    thing = Thing([piece], (-x, -y), (x, y), 2 * z, 2 * min(x, y), mass=mass, friction=0.8, colour=colour)
    layout.bodies.append(thing.mjcf(name, np.array([*at, 0]), yaw))
    return name


def standing_groups(backend: SimBackend, names: Sequence[str]) -> list[set[str]]:
    """Let objects settle. Each group is some that touch each other, with all else that they touch.

    Groups that still move, or that the robot touches, are left out.
    """
    backend.clock.sleep(SETTLING)
    model, data = backend.model, backend.data
    groups: list[set[str]] = []
    for name in names:
        group = {name} | touching(model, data, name)
        joined = [other for other in groups if other & group & set(names)]
        groups = [*(other for other in groups if other not in joined), group.union(*joined)]
    at_rest = (group for group in groups if all(is_at_rest(model, data, name) for name in group & set(names)))
    return [group for group in at_rest if ROBOT not in group]
