"""Working a bench by the names and places on its card."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

import numpy as np

from bridge import ArmbridgeError, Cell
from bridge.contract import RobotState
from bridge.evaluation.task import Solver
from bridge.geometry import UP, Array, norm

from .experimenter import Experimenter
from .vision import AWAY, HUES, RIGHT, area, from_above, in_plain_view, patches, pixels_of

ENTRY = re.compile(r"^- ([^:\n]+) at \(([-\d., e]+)\): (.*)$", re.MULTILINE)
RACK_FLOOR, RACK_DEPTH = 0.004, 0.012  # of the holder that a plug starts in, as it looks
FINGERTIPS, HALF_FINGERS = 0.018, 0.011  # closed: beyond the tool point, and from their middle to their edge
GLASS_PIXEL = 0.00025


@dataclass
class Piece:
    home: Array  # the middle of its top
    place: Array  # and where that is now
    colour: str
    words: str

    def number(self, pattern: str) -> float:
        found = re.search(pattern, self.words)
        if found is None:
            raise ArmbridgeError(f"the card does not say {pattern!r}")
        return float(found[1])


def read_plan(card: str) -> dict[str, Piece]:
    pieces = {}
    for name, place, words in ENTRY.findall(card):
        colour = next((word for word in re.findall(r"\w+", words) if word in HUES), "")
        pieces[name] = Piece(home := np.array(place.split(","), float), home.copy(), colour, words)
    return pieces


class Technician:
    """Pieces are named as on the card. Lengths are metres, and positive is to the right."""

    def __init__(self, cell: Cell, card: str) -> None:
        self._lab, self.pieces = Experimenter(cell), read_plan(card)
        offset = self._offset()
        for piece in self.pieces.values():
            piece.home, piece.place = piece.home + offset, piece.home + offset

    def _offset(self) -> Array:
        """How far the bench lies from the card's places, by the coloured tops that are near them."""
        survey, offsets = self._lab.survey, []
        eye = survey.pose[:3, 3]
        for colour in {piece.colour for piece in self.pieces.values()} - {""}:
            tops = [patch.centre_of_outline for patch in patches(survey, colour)]
            for home in (piece.home for piece in self.pieces.values() if piece.colour == colour):
                # At the stated height along the ray, which is better than the depth of a real camera.
                seen = [eye + (top - eye) * (home - eye)[2] / (top - eye)[2] - home for top in tops]
                offsets += [one for one in seen if np.abs(one).max() < 0.02]
        if not offsets:
            raise ArmbridgeError("nothing is where the card says")
        return np.median(offsets, axis=0)

    @property
    def now(self) -> float:
        return self._lab.seen.time

    @property
    def _robot(self) -> RobotState:
        assert self._lab.seen.robot is not None
        return self._lab.seen.robot

    # Hands.

    def wait(self, seconds: float) -> None:
        self._lab.act("wait", seconds=seconds)

    def press(self, *keys: str) -> None:
        for key in keys:
            self._lab.act("press", position=self.pieces[f"{key} key"].place)

    def turn(self, knob: str, degrees: float, until_stop: bool = False, speed: float = 1.0) -> None:
        place = self.pieces[f"{knob} knob"].place
        self._lab.act("turn", position=place, angle=math.radians(degrees), until_stop=until_stop, speed=speed)

    def slide(self, handle: str, to: float, carrying: tuple[str, ...] = ()) -> float:
        """To this far from where it started. Returns how far from there it then is."""
        piece = self.pieces[handle]
        if abs(way := to - (piece.place - piece.home) @ RIGHT) > 2e-4:
            self._lab.act("slide", position=piece.place, delta=way * RIGHT, accept=() if to else ("blocked",))
            moved = ((self._robot.position - piece.place) @ RIGHT) * RIGHT  # the pads have centred it
            for name in (handle, *carrying):
                self.pieces[name].place = self.pieces[name].place + moved
        return float((piece.place - piece.home) @ RIGHT)

    def seat(self, plug: str, holder: str | None = None, reverse: bool = False) -> None:
        """Push a plug into a holder, or back into its own. `reverse` turns it half round on the way."""
        piece = self.pieces[plug]
        rim, depth = np.array([*piece.home[:2], RACK_FLOOR + RACK_DEPTH]), RACK_DEPTH
        if holder is not None:
            rim, depth = self.pieces[holder].place, self.pieces[holder].number(r"([\d.]+) mm deep") / 1000
        self._pick_up(piece)
        if reverse:
            self._lab.act("move_to", rotate=math.pi * UP * (1 if self._robot.joints[-1] > 0 else -1))
        self._lab.act("insert", position=rim, depth=depth)
        piece.place = rim + (piece.home[2] - RACK_FLOOR - depth) * UP

    def put(self, part: str, base: Array | None = None, height: float | None = None) -> None:
        """Set a loose part down, or back where it started. `height` is its own, if it did not start on the table."""
        piece = self.pieces[part]
        height = piece.home[2] if height is None else height
        base = piece.home - height * UP if base is None else base
        self._pick_up(piece)
        # A sprung surface goes on moving after the fingers open, which `place` may well report.
        down = self._lab.act("place", position=base + 0.005 * UP, accept=("displaced",))
        piece.place = np.array([*base[:2], down.position[2] + height if down.position else base[2] + height])

    def pluck(self, post: str, metres: float) -> None:
        """Push a post aside with the closed fingertips, and lift them off it."""
        act, piece, way = self._lab.act, self.pieces[post], math.copysign(1, metres) * RIGHT
        radius = piece.number(r"([\d.]+) mm across") / 2000
        beside = piece.place - (radius + HALF_FINGERS + 0.012) * way + (FINGERTIPS - 0.004) * UP
        if self._robot.gripper_width > 0.002:
            act("gripper", width=0.0)
        act("move_to", position=beside, approach=-UP, jaw=AWAY)
        act("move_to", delta=(0.012 + abs(metres)) * way, until_contact=12.0)
        act("move_to", delta=0.03 * UP, until_contact=30.0)

    def tap(self, top: Array) -> None:
        """Push something sprung down lightly, and let it go."""
        self._lab.act("press", position=top, force=3.0, seconds=0.0)

    def _pick_up(self, piece: Piece, at_mark: bool = False) -> None:
        def best_view() -> tuple[str, Array] | None:
            for camera in ("wrist", "left", "right"):
                image = self._lab.seen.images[camera]
                if in_plain_view(image, area(spot, 0.003, 0.003), 1.2, on_surface=True):
                    return camera, pixels_of(image, spot[None])[0][0]
            return None

        is_open = re.search(r"([\d.]+) mm wide at its rim", piece.words)
        spot = piece.place + (float(is_open[1]) / 2000 - 0.002 if is_open else 0.0) * AWAY
        if is_open or best_view() is None:
            self._lab.look(area(spot, 0.02, 0.02), 0.3, clear=False)
        camera, pixel = best_view() or ("wrist", pixels_of(self._lab.image, spot[None])[0][0])
        mark = self._lab.cell.mark_point(self._lab.seen.id, camera, pixel.tolist())
        jaw, again = AWAY if "lengthwise" in piece.words else RIGHT, () if at_mark else ("stuck", "too_wide")
        if self._lab.act("grasp", point=mark.id, approach=-UP, jaw=jaw, at_mark=at_mark, accept=again).status != "ok":
            self._pick_up(piece, at_mark=True)  # it took the holder for part of the piece

    # Eyes.

    def find_again(self, *names: str) -> None:
        """Look for things that have moved by themselves. Each is the only one of its colour."""
        self._lab.act("move_to", home=True)
        for piece in map(self.pieces.__getitem__, names):
            found = max(patches(self._lab.image, piece.colour), key=lambda patch: len(patch.points), default=None)
            if found is None:
                raise ArmbridgeError(f"nothing {piece.colour} is in view")
            piece.place = np.array([*found.centre_of_outline[:2], found.points[:, 2].max()])

    def is_reversed(self, block: str) -> bool:
        """Whether the red mark on a block in the tray is at its right."""
        top = from_above(self._lab.survey, self.pieces[block].home, 0.026, 0.008, 0.0005)
        redness = (top[..., 0] - 2 * top[..., 1:].max(2)).clip(0).sum(0)
        return bool(redness[-12:].sum() > redness[:12].sum())

    def peek(self, *displays: str) -> list[float]:
        pieces = [self.pieces[name] for name in displays]
        return self._lab.displays_at([piece.colour for piece in pieces], [piece.place for piece in pieces])

    def read(self, *displays: str) -> list[float]:
        """Read displays in one image, and cite them."""
        return [self.cite(*pair) for pair in zip(displays, self.peek(*displays), strict=True)]

    def scale(self, instrument: str, length: float, handle: str) -> float:
        """Read and cite a handle's pointer on the scale, of `length` mm, that has blue dots."""
        return self.cite(instrument, self._lab.pointer(self.pieces[handle].place, "blue", 0, length))

    def pointer(self, instrument: str, dots: str, low: float, high: float) -> float:
        """Read and cite the one pointer on the scale that has dots of a colour."""
        first, last = self._lab.find_all(dots)
        middle = (first + last) / 2 - 0.027 * AWAY
        self._lab.look(area(middle, norm(last - first) / 2, 0.006), 0.3)
        row = from_above(self._lab.image, middle, norm(last - first) + 0.004, 0.008, GLASS_PIXEL)
        redness = (row[..., 0] - row[..., 1] - 20).clip(0).sum(0)
        across = (np.average(np.arange(len(redness)), weights=redness) - (len(redness) - 1) / 2) * GLASS_PIXEL
        return self.cite(instrument, self._lab.on_scale(middle + across * RIGHT, dots, low, high))

    def dial(self, instrument: str, high: float) -> float:
        return self.cite(instrument, self._lab.dial(self.pieces[instrument].colour, high))

    def light(self, glass: str, width: float, height: float) -> Array:
        """The brightness over the middle of a ground glass, in pixels of `GLASS_PIXEL`."""
        middle = self.pieces[glass].place
        self._lab.look(area(middle, width / 2, height / 2), max(0.2, 1.5 * width))
        return from_above(self._lab.image, middle, width, height, GLASS_PIXEL)[..., 1]

    # Notebook.

    def log(self) -> Any:
        return self._lab.act("read_log")

    def cite(self, instrument: str, value: float) -> float:
        return self._lab.cite(instrument, round(float(value), 4))

    def samples(self, log: Any, indices: Any) -> tuple[Array, Array]:
        """Cite some of a record's samples. Returns their times and values."""
        return np.array(log.times)[indices], np.array([self._lab.cite_sample(log, index) for index in indices])

    def report(self, **values: float | str) -> None:
        self._lab.report({name: value if isinstance(value, str) else float(value) for name, value in values.items()})


def solver(method: Callable[[Technician], None]) -> Solver:
    @wraps(method)
    def solve(cell: Cell, card: str) -> None:
        method(Technician(cell, card))

    return solve
