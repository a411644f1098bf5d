"""What swings or rings once it has been plucked, and the gate that times it."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from bridge.sim_backend.scenes.mjcf import element, geom

from .artwork import Point
from .bench import MOUNTED, UNTOUCHABLE, Apparatus, Bench, Spot, rgba
from .controls import Key
from .parts import Weight, is_touched


class Post(Apparatus):
    """A pin to push a moving body by. The body and its joint have its name, and the body must take in `geom`."""

    RADIUS = 0.005

    def __init__(
        self,
        bench: Bench,
        name: str,
        top: Spot,
        origin: Spot,
        colour: str,
        does: str,
        length: float,
        lever: float = 1.0,
    ) -> None:
        """`origin` is the body's. `lever` is the metres that the top goes to the right for a unit of the joint."""
        super().__init__(bench, name, f"{colour} post, {2000 * self.RADIUS:g} mm across. {does}", top)
        self.lever, middle = lever, np.subtract(top, origin) - (0, 0, length / 2)
        self.geom = geom("cylinder", (self.RADIUS, length / 2), middle.tolist(), mass=0, rgba=rgba(colour), **MOUNTED)

    def bind(self) -> None:
        joint = self.bench.data.joint(self.name)
        self._position, self._velocity = joint.qpos, joint.qvel

    @property
    def position(self) -> float:
        return float(self._position[0])

    @property
    def velocity(self) -> float:
        return float(self._velocity[0])

    @property
    def touched(self) -> bool:
        return is_touched(self.bench, self.name)

    @property
    def disturbed(self) -> bool:
        return abs(self.position * self.lever) > 0.002


class Damper(Key):
    """While it is on, some joints have this much more damping."""

    def __init__(self, bench: Bench, at: Point, joints: Sequence[str], damping: float) -> None:
        super().__init__(bench, "damper", at, "orange", "It brings the motion to rest in about a second.")
        self._joints, self._damping, self._was_on = joints, damping, False

    def update(self) -> None:
        super().update()
        if self.on != self._was_on:
            self._was_on = self.on
            for joint in self._joints:
                self.bench.model.joint(joint).damping[0] += self._damping if self.on else -self._damping


class Swing(NamedTuple):
    period: float
    widest: float  # radians to either side
    free: bool  # nothing touched it or changed meanwhile


class LightGate(Apparatus):
    """Times a post from one pass to the right to the next. `state` must stay the same, and is None while hindered."""

    NARROWEST = 0.002  # radians; a smaller swing never clears the beam

    def __init__(self, bench: Bench, post: Post, state: Callable[[], Hashable | None]) -> None:
        super().__init__(bench, f"{post.name}'s gate", "")
        self._post, self._state = post, state
        self.last: Swing | None = None
        self.timed = False  # in this step
        self._angle, self._widest, self._free = 0.0, 0.0, True
        self._passed: float | None = None
        self._was: Hashable | None = None

    def update(self) -> None:
        before, now, state = self._angle, self._post.position, self._state()
        self._free = self._free and state is not None and state == self._was and not self._post.touched
        self._angle, self._was, self._widest, self.timed = now, state, max(self._widest, abs(now)), False
        if before < 0 <= now and self._widest > self.NARROWEST:
            passed = self.bench.data.time - Bench.STEP * now / (now - before)
            if self._passed is not None:
                self.last, self.timed = Swing(passed - self._passed, self._widest, self._free), True
            self._passed, self._widest, self._free = passed, 0.0, True


class Stretch:
    """A span of time in which a motion is left to itself."""

    def __init__(self, bench: Bench) -> None:
        self._bench, self._began = bench, 0.0
        self._state: Hashable | None = None

    def follow(self, state: Hashable | None) -> tuple[float, float]:
        """When it began, and the seconds since. It begins anew while `state` is None, and when that changes."""
        if state is None or state != self._state:
            self._began = self._bench.data.time
        self._state = state
        return self._began, self._bench.data.time - self._began


class SprungPan(Apparatus):
    """A blue pan that moves up and down on a spring."""

    HEIGHT = 0.08

    def __init__(self, bench: Bench, at: Point, stiffness: float, damping: float, mass: float, does: str = "") -> None:
        """N/m, N s/m, and the kilograms that move with it. One that is to ring is hard, so its load adds no give."""
        hard = {"priority": 1, "solref": (0.005, 1), "solimp": (0.995, 0.995, 0.001)} if damping < 1 else {}
        super().__init__(bench, "pan", does and f"blue, 160 mm wide. {does}", (*at, self.HEIGHT))
        spring = element("joint", name="pan", type="slide", axis=(0, 0, -1), stiffness=stiffness, damping=damping)
        pan = geom("box", (0.08, 0.035, 0.003), (0, 0, -0.003), mass=mass, rgba=rgba("blue"), **MOUNTED, **hard)
        stem = geom("cylinder", (0.012, 0.04), (0, 0, -0.045), mass=0, rgba=rgba("grey"), **UNTOUCHABLE)
        bench.add(element("body", spring, pan, stem, name="pan", pos=(*at, self.HEIGHT), gravcomp=1, sleep="never"))
        bench.block(at, (0.06, 0.06, 0.01))

    @property
    def sag(self) -> float:
        return float(self.bench.data.joint("pan").qpos[0])

    @property
    def speed(self) -> float:
        """Downwards, in metres a second."""
        return float(self.bench.data.joint("pan").qvel[0])

    def load(self) -> list[Weight]:
        """What stands on it, also on top of another weight."""
        top, weights = self.bench.data.body("pan").xpos, (one for one in self.bench.pieces if isinstance(one, Weight))
        offsets = ((weight, (weight.position - top).tolist()) for weight in weights)
        return [one for one, (x, y, z) in offsets if abs(x) < 0.035 and abs(y) < 0.08 and -0.003 < z < 2.1 * one.HEIGHT]

    @property
    def kilograms(self) -> float:
        return round(math.fsum(weight.mass for weight in self.load()), 3)

    @property
    def touched(self) -> bool:
        return any(is_touched(self.bench, piece.name) for piece in (self, *self.load()))

    def unrest(self) -> str | None:
        """Why its sag is not that of its load alone."""
        if self.touched:
            return "the robot was touching the pan or its load"
        return "the pan was moving" if abs(self.speed) > 5e-4 else None
