"""The same work with the skills. Where one fails on a door or a drawer, the fingers hook it instead."""

from typing import Any

import numpy as np

from bridge import ArmbridgeError, Cell
from bridge.contract import Observation
from bridge.geometry import UP, Array, unit

from ..true_poses import TruePose, TruePosesResult
from .eyes import BAR_RADIUS, LEVEL, Eyes, Front, Piece
from .raw import DRAWER_OUT, FIRM, HOVER, KNOB_TURN, Cook

OPEN_ENOUGH = np.radians(85)
WINDOW = np.mgrid[-6:7, -6:7].reshape(2, -1).T  # pixels round a projection


class SkilledCook(Cook):
    def open_door(self, door: str) -> None:
        shut = self.eyes.front(self.look(), door)
        if not self.manage("swing", point=self.mark(shut.handle), angle=OPEN_ENOUGH):
            front = self.eyes.front(self.look(), door)
            self.pull_round(front, max(0.0, OPEN_ENOUGH - np.arccos(np.clip(front.out @ shut.out, -1, 1))))

    def shut_door(self, door: str) -> None:
        handle = self.mark(self.eyes.front(self.look(), door).handle)
        if not self.manage("swing", point=handle, angle=-1.8, until_stop=True):
            super().shut_door(door)

    def open_drawer(self, drawer: str) -> None:
        front = self.eyes.front(self.look(), drawer)
        top, delta = front.handle + BAR_RADIUS * UP, DRAWER_OUT * front.out
        if not self.manage("slide", position=top, delta=delta, jaw=front.out, force=FIRM):
            super().open_drawer(drawer)

    def turn_on(self, pot: str, knob_colour: str) -> None:
        self.act("turn", position=self.eyes.knob(self.look(), knob_colour, pot), angle=-KNOB_TURN)

    def put(self, thing: str, container: str) -> None:
        seen = self.look()
        place = self.eyes.room(seen, container)[0]
        self.cell.grasp(self.mark(self.eyes.piece(seen, thing).top))
        self.act("place", position=place + 0.01 * UP)

    def take_out(self, can: str, plate: str) -> None:
        seen = self.look()
        top, place = self.eyes.piece(seen, can).top, self.eyes.room(seen, plate)[0]
        approach = self.reaching_in(top)
        self.act("move_to", position=top - 0.15 * approach, approach=approach, jaw=np.cross(UP, approach))
        self.cell.grasp(self.mark(top), approach=approach)
        self.act("place", position=place + 0.01 * UP)

    def manage(self, skill: str, **arguments: Any) -> bool:
        """Whether it worked. One that failed may have left the fingers round the handle, so they back away."""
        if (status := self.act(skill, **arguments).status) == "failed":
            self.act("move_to", delta=np.multiply(self.robot.approach, -HOVER), until_contact=FIRM)
            self.act("move_to", home=True)
        return status == "ok"

    def mark(self, position: Array) -> str:
        """The surface nearest to a position, in the image that shows it best."""
        choices = []
        for camera, image in self.seen.images.items():
            if (image.pose[:3, 2] @ (position - image.pose[:3, 3])) > 0:
                pixels = np.rint(image.project(position)).astype(int) + WINDOW
                pixels = pixels[((pixels >= 0) & (pixels < image.depth.shape[::-1])).all(1)]
                points = image.pose[:3, 3] + image.depth[pixels[:, 1], pixels[:, 0], None] * image.rays(pixels)
                if len(misses := np.linalg.norm(points - position, axis=1)):
                    choices.append((misses.min(), camera, pixels[misses.argmin()].tolist()))
        if not choices:
            raise ArmbridgeError("no camera shows what is to be marked")
        return self.cell.mark_point(self.seen.id, *min(choices)[1:]).id


class TrueEyes(Eyes):
    """Asks `true_poses`, once for each observation."""

    sees_truly = True

    def __init__(self, cell: Cell) -> None:
        self._cell = cell
        self._known: dict[str, dict[str, TruePose]] = {}

    def front(self, seen: Observation, name: str) -> Front:
        things = self._things(seen)
        joint, handle = things[name].joint, things[f"{name} handle"]
        assert joint is not None
        axis = 2 if joint.kind == "hinge" else 0
        out = np.array(handle.axes[axis])
        bar = handle.centre + (handle.size[axis] / 2 - BAR_RADIUS) * out
        return Front(bar, out, np.array(joint.anchor) if joint.kind == "hinge" else None)

    def piece(self, seen: Observation, name: str) -> Piece:
        thing = self._things(seen)[name]
        half = thing.size[2] / 2
        return Piece(thing.centre + half * UP, unit(thing.axes[0] * LEVEL), thing.centre[2] - half)

    def knob(self, seen: Observation, colour: str, pot: str) -> Array:
        things = self._things(seen)
        burners = (name for name in things if name.startswith("burner"))
        burner = min(burners, key=lambda name: np.linalg.norm(np.subtract(things[name].centre, things[pot].centre)))
        return self.piece(seen, burner.replace("burner", "knob")).top

    def _things(self, seen: Observation) -> dict[str, TruePose]:
        if seen.id not in self._known:
            if not isinstance(result := self._cell.call("true_poses"), TruePosesResult) or result.status != "ok":
                raise ArmbridgeError(result.message)
            self._known[seen.id] = result.things
        return self._known[seen.id]
