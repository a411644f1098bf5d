"""What all the solvers share: finding and working the apparatus, reading it, and keeping a notebook."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bridge import ArmbridgeError, Cell, ToolError
from bridge.contract import Observation, Result
from bridge.geometry import UP, Array, norm

from .vision import AWAY, RIGHT, Patch, area, in_plain_view, levelled, patches, read_digits

FOR_DIGITS, FOR_SCALES = 0.42, 0.26  # metres: the furthest that each is read from
SOCKET_DEPTH, SWITCH_THROW = 0.012, 0.02


class Experimenter:
    """Things are found by their colours in the first wrist image, which takes in the whole bench."""

    def __init__(self, cell: Cell) -> None:
        self.cell = cell
        self.seen: Observation = cell.observe()
        self.image = self.survey = levelled(self.seen.images["wrist"])
        self._readings: list[dict[str, Any]] = []

    def act(self, tool: str, *, accept: tuple[str, ...] = (), **arguments: Any) -> Any:
        """Call a tool, and keep the observation that it returns. `accept` are codes that do not matter."""
        plain = {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in arguments.items()}
        result: Result = self.cell.call(tool, **plain)
        if result.status != "ok" and result.code not in accept:
            raise ToolError(result)
        if (seen := getattr(result, "observation", None)) is not None:
            self.seen, self.image = seen, levelled(seen.images["wrist"])
        return result

    def find_all(self, colour: str) -> list[Array]:
        """Where things of a colour were at the start, from left to right."""
        return [patch.middle for patch in patches(self.survey, colour)]

    def find(self, colour: str) -> Array:
        found = patches(self.survey, colour)
        if not found:
            raise ArmbridgeError(f"nothing {colour} is in view")
        return max(found, key=lambda patch: len(patch.points)).centre_of_outline

    # Hands.

    def press(self, colour: str, seconds: float = 0.1) -> None:
        self.act("press", position=self.find(colour), seconds=seconds)

    def turn(self, colour: str, degrees: float, until_stop: bool = False, speed: float = 1.0) -> None:
        self.act("turn", position=self.find(colour), angle=math.radians(degrees), until_stop=until_stop, speed=speed)

    def slide(self, handle: Array, metres: float, until_stop: bool = False) -> Array:
        """Move a handle to the right. Returns where it is now."""
        moved = self.act("slide", position=handle, delta=metres * RIGHT, until_stop=until_stop)
        return handle + math.copysign(moved.distance, metres) * RIGHT

    def switch(self, colour: str, on: bool) -> None:
        self.slide(self.find(colour) + (not on) * SWITCH_THROW * RIGHT, (1.3 if on else -1.3) * SWITCH_THROW, True)

    def pick_up(self, colour: str, near: Array) -> None:
        self.look(area(near, 0.02, 0.02), 0.3, clear=False)
        top = self.nearest(colour, near)
        pixel = self.image.project(top)
        self.act("grasp", point=self.cell.mark_point(self.seen.id, "wrist", pixel).id, approach=-UP)

    def replug(self, colour: str, source: Array, target: Array, rim: float) -> None:
        """Move a plug from one holder to another. Only x and y of the two count."""
        self.pick_up(colour, np.array([*source[:2], rim + 0.035]))
        self.act("insert", position=np.array([*target[:2], rim]), depth=SOCKET_DEPTH)

    # Eyes.

    def look(self, points: Array, within: float, clear: bool = True) -> None:
        """Bring points into the wrist camera's view, unless they are in it. `clear`: they lie on a surface."""
        for _ in range(2):
            if in_plain_view(self.image, points, within, clear):
                return
            camera = self.image.pose
            self.act("move_to", delta=points.mean(0) - 0.85 * within * camera[:3, 2] - camera[:3, 3])
        if not in_plain_view(self.image, points, within, clear):
            raise ArmbridgeError("the wrist camera cannot get a clear view")

    def nearest(self, colour: str, spot: Array) -> Array:
        """The middle of the patch of a colour that is nearest to a spot now."""
        return self._nearest_patch(colour, spot).middle

    def displays(self, *colours: str) -> list[float]:
        """Read displays in one image."""
        return self.displays_at(colours, [self.find(colour) for colour in colours])

    def displays_at(self, colours: Sequence[str], centres: Sequence[Array]) -> list[float]:
        self.look(np.vstack([area(centre, 0.056, 0.022) for centre in centres]), FOR_DIGITS)
        return [
            read_digits(self.image, self._nearest_patch(*one).centre_of_outline)
            for one in zip(colours, centres, strict=True)
        ]

    def pointer(self, handle: Array, dots: str, low: float, high: float) -> float:
        """Read the pointer of a slider on the scale behind it."""
        first = self.find_all(dots)[0]
        spot = first + ((handle - first) @ RIGHT) * RIGHT - 0.025 * AWAY
        self.look(area(spot + 0.004 * AWAY, 0.008, 0.006), FOR_SCALES)
        return self.on_scale(self.nearest("red", spot), dots, low, high)

    def on_scale(self, spot: Array, dots: str, low: float, high: float) -> float:
        first, last = self.find_all(dots)
        return round(low + (high - low) * float((spot - first) @ RIGHT / ((last - first) @ RIGHT)), 2)

    def dial(self, dots: str, high: float) -> float:
        first, hub, last = self.find_all(dots)
        self.look(area(hub, 0.06, 0.06), FOR_SCALES)
        first, hub, last = (self.nearest(dots, dot) for dot in (first, hub, last))
        needle = np.vstack([patch.points for patch in patches(self.image, "red", fewest=1)]) - hub
        needle = needle[np.linalg.norm(needle, axis=1) < 0.055]
        tip = np.average(needle, axis=0, weights=(needle**2).sum(1))
        start, end, angle = (math.atan2(way @ RIGHT, way @ AWAY) for way in (first - hub, last - hub, tip))
        return round(high * (angle - start) / (end - start), 2)

    def _nearest_patch(self, colour: str, spot: Array) -> Patch:
        found = [patch for patch in patches(self.image, colour) if norm((patch.middle - spot)[:2]) < 0.03]
        if not found:
            raise ArmbridgeError(f"nothing {colour} is where it should be")
        return min(found, key=lambda patch: norm(patch.middle - spot))

    # Notebook.

    def cite(self, instrument: str, value: float) -> float:
        """Note a value that was read in the newest observation."""
        self._readings.append({"id": self.seen.id, "instrument": instrument, "value": value})
        return value

    def cite_sample(self, log: Any, index: int) -> float:
        self._readings.append(
            {"id": log.id, "instrument": "logger", "time": log.times[index], "value": log.values[index]}
        )
        return log.values[index]

    def report(self, found: float | Mapping[str, float | str]) -> None:
        result = {"format": 2, "values": found} if isinstance(found, Mapping) else {"value": float(found)}
        cited = list(dict.fromkeys(reading["id"] for reading in self._readings))
        self.cell.finish(json.dumps({**result, "readings": self._readings}), based_on=cited)
