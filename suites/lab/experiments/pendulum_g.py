"""The strength of gravity, from three pendulums whose lengths are all off by the same amount."""

import math
from collections.abc import Sequence
from functools import partial

from bridge.geometry import GRAVITY
from bridge.sim_backend.scenes.mjcf import element, geom

from ..apparatus import Bench, Display
from ..apparatus.bench import MOUNTED, UNTOUCHABLE, rgba
from ..apparatus.oscillators import LightGate, Post
from ..experiment import Experiment, Measurement, Quantity, require_different
from ..hidden import Hidden

PENDULUMS = {"short": (0.08, -0.15, "green"), "middle": (0.14, 0.0, "yellow"), "long": (0.2, 0.15, "orange")}
ROW, TAIL, BOB, WIDEST = 0.04, 0.06, 0.1, 10


class PendulumG(Experiment):
    name, level, dimension = "pendulum_g", "basic", "manipulation"
    objective = "Find the acceleration of gravity that the bobs feel."
    quantities = {"g": Quantity("that of their field", "m/s^2", 0.003)}
    facts = (
        "Each bob is a point mass on a light rod, and swings left and right in a field that is not the Earth's. Its "
        "stated length is off by up to 5 mm, by the same amount for all three."
    )
    evidence = (
        f"Cite all three timers. A period counts if the swing was free, and within {WIDEST} degrees to either side."
    )

    def build(self, bench: Bench, hidden: Hidden) -> None:
        lightened, offset = 1 - hidden.draw("g", 8, 12) / GRAVITY, hidden.draw("offset", -0.005, 0.005)
        self.gates: dict[str, LightGate] = {}
        for size, (length, x, colour) in PENDULUMS.items():
            name, pivot, true = f"{size} pendulum", (x, ROW, length + 0.025), length + offset
            does = f"It stands {1000 * TAIL:g} mm up from the pivot of the pendulum of {1000 * length:g} mm."
            post = Post(bench, name, (x, ROW, pivot[2] + TAIL), pivot, colour, does, TAIL, TAIL)
            parts = (
                element("inertial", pos=(0, 0, -true), mass=BOB, diaginertia=[1e-9] * 3),
                element("joint", name=name, axis=(0, 1, 0), damping=BOB * true**2 / 20, range=(-0.6, 0.6)),
                geom("cylinder", (0.0015, length / 2), (0, 0, -length / 2), rgba=rgba("dark"), **UNTOUCHABLE),
                geom("sphere", (0.014,), (0, 0, -length), rgba=rgba("dark"), **MOUNTED),
            )
            bench.add(
                element("body", *parts, post.geom, name=name, pos=pivot, gravcomp=f"{lightened:.9f}", sleep="never")
            )
            bench.block((x, ROW + 0.03), (0.016, 0.016, pivot[2] + 0.004), "grey")
            bench.block((x, ROW + 0.014), (0.006, 0.02, 0.006), "grey", base=pivot[2] - 0.003)
            self.gates[f"{size} timer"] = gate = LightGate(bench, post, tuple)
            does = f"It shows the {name}'s last whole period."
            Display(bench, f"{size} timer", (0.87 * x, -0.1), "cyan", "s", 4, partial(_period, gate), 5e-5, does)

    def is_set_up(self) -> bool:
        return any(gate.last for gate in self.gates.values())

    def setting(self) -> dict[str, float]:
        return {name: gate.last.widest for name, gate in self.gates.items() if gate.last}

    def fault(self, instrument: str) -> str | None:
        swing = self.gates[instrument].last
        if swing is None or not swing.free:
            return "the pendulum was touched during that swing"
        return (
            f"the swing was {math.degrees(swing.widest):.0f} degrees" if math.degrees(swing.widest) > WIDEST else None
        )

    def expected(self, hidden: Hidden, measurement: Measurement) -> float:
        length = PENDULUMS[measurement.instrument.split()[0]][0] + hidden["offset"]
        return (
            2 * math.pi * math.sqrt(length / hidden["g"]) * (1 + measurement.setting[measurement.instrument] ** 2 / 16)
        )

    def require(self, measurements: Sequence[Measurement]) -> None:
        require_different((one.instrument for one in measurements), 3, "timers")


def _period(gate: LightGate) -> float | None:
    return gate.last.period if gate.last else None
