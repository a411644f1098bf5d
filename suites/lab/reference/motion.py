"""The mechanical experiments in which things are plucked, loaded and launched."""

import numpy as np
from scipy.linalg import hankel

from bridge import ArmbridgeError
from bridge.geometry import UP, Array

from .technician import Technician
from .vision import RIGHT

G = 9.81


def _frequencies(lab: Technician, seconds: float, count: int) -> Array:
    """Log a free motion, and find its modes in hertz by the matrix pencil."""
    lab.press("logger")
    lab.wait(seconds)
    lab.press("logger")
    times, values = lab.samples(log := lab.log(), np.arange(min(len(log.times), 70 * count)))
    basis = np.linalg.svd(hankel(values[: len(values) // 2], values[len(values) // 2 - 1 :]))[0][:, : 2 * count]
    poles = np.log(np.linalg.eigvals(np.linalg.pinv(basis[:-1]) @ basis[1:]).astype(complex))
    return np.sort(np.abs(poles))[::2] / (2 * np.pi * (times[1] - times[0]))


def hooke_k(lab: Technician) -> None:
    """Empty, with one weight, and with two."""
    pan, weights = lab.pieces["pan"].place, {"400 g weight": 0.04, "300 g weight": -0.04}
    marks = [lab.pointer("pointer", "green", 0, 200)]
    for weight, aside in weights.items():
        lab.put(weight, pan + aside * RIGHT - (marks[-1] - marks[0]) / 4000 * UP)
        lab.wait(0.8)
        marks.append(lab.pointer("pointer", "green", 0, 200))
    for weight in reversed(weights):
        lab.find_again(weight)
        lab.put(weight)
    lab.report(k=4000 / np.polyfit(G * np.array([0, 0.4, 0.7]), marks, 1)[0])


def hooke_dynamic_k(lab: Technician) -> None:
    """The square of the period rises with the load."""
    pan, weight = lab.pieces["pan"].place, "400 g weight"
    lab.press("damper")
    lab.put(weight, pan)
    lab.press("damper")
    lab.find_again(weight)
    lab.tap(lab.pieces[weight].place)
    loaded = (2 * np.pi * _frequencies(lab, 1.5, 1)[0]) ** -2
    lab.press("damper")
    lab.put(weight)
    lab.press("damper")
    lab.tap(pan)
    empty = (2 * np.pi * _frequencies(lab, 1.5, 1)[0]) ** -2
    lab.report(k=0.4 / (loaded - empty), mass=400 * empty / (loaded - empty))


def coupled_modes(lab: Technician) -> None:
    """Plucking one slider starts both modes."""
    lab.pluck("left slider", -0.02)
    lower, higher = _frequencies(lab, 5.0, 2)
    lab.report(lower=lower, higher=higher)


def pendulum_g(lab: Technician) -> None:
    """The slope of the period's square against the length does not depend on the error that the lengths share."""
    sizes, swing = {"short": 0.08, "middle": 0.14, "long": 0.2}, 0.004 / 0.06
    for size in sizes:
        lab.pluck(f"{size} pendulum", 0.004)
    lab.wait(2.5)
    periods = np.array([lab.read(f"{size} timer")[0] for size in sizes]) / (1 + swing**2 / 16)
    lab.report(g=4 * np.pi**2 / np.polyfit(list(sizes.values()), periods**2, 1)[0])


def airtrack_collision(lab: Technician) -> None:
    """The light glider comes back through gate 1, and momentum is kept."""
    lab.press("logger", "air")
    lab.pluck("left glider", -0.018)
    lab.wait(1.2)
    lab.press("air", "logger")
    log = lab.log()
    first, second = (np.flatnonzero(np.array(log.channels) == f"gate {number}") for number in (1, 2))
    if len(first) < 2 or not len(second):
        raise ArmbridgeError("the gates did not see a whole collision")
    incoming, rebound, struck = 1 / lab.samples(log, [*first[:2], second[0]])[1]
    lab.find_again("left glider", "right glider")
    for glider in ("left glider", "right glider"):
        lab.slide(glider, 0)
    lab.report(mass=200 * (incoming + rebound) / struck)


def incline_friction(lab: Technician) -> None:
    """Tilt slowly until both have slipped. Then latch them, tilt the other way, and time their run back."""
    (level,), colours, gear = lab.read("inclinometer"), ("yellow", "blue"), 8
    lab.press("logger")
    lab.turn("tilt", (tilt := 12.5) * gear)
    while sum(channel.endswith("onset") for channel in lab.log().channels) < 2 and tilt < 33:
        lab.turn("tilt", 7 * gear, speed=0.3)
        tilt += 7
    lab.wait(0.6)
    lab.press("latch")
    lab.turn("tilt", (-34 - tilt) * gear)
    slope = np.radians(level - lab.read("inclinometer")[0])
    lab.press("latch")
    lab.wait(0.5)
    lab.press("logger")
    log, found = lab.log(), {}
    for colour in colours:
        onset, transit = (
            np.flatnonzero(np.array(log.channels) == f"{colour} {event}") for event in ("onset", "transit")
        )
        angle, seconds = lab.samples(log, [onset[0], transit[-1]])[1]
        acceleration = 2 * ((np.sqrt(0.14) - np.sqrt(0.02)) / seconds) ** 2
        found[f"{colour}_static"] = np.tan(np.radians(angle - level))
        found[f"{colour}_kinetic"] = np.tan(slope) - acceleration / (G * np.cos(slope))
    error = -np.degrees(slope)
    while abs(error) > 0.6:
        lab.turn("tilt", -error * gear)
        error = lab.peek("inclinometer")[0] - level
    lab.report(**found)


def projectile_landing(lab: Technician) -> None:
    """Two shots give the stiffness and the drag. The cup goes where the third will come down through its rim."""
    strokes, squares, start = np.array([0.015, 0.025]), [], lab.pieces["ball"].home - 0.015 * UP
    for mark in (1, 3):
        lab.slide("ratchet", 0.03 * mark - 0.001)
        lab.press("fire")
        lab.wait(0.4)
        squares.append(lab.read("range")[0] / 1000 * G / np.sin(np.radians(120)))
        lab.find_again("ball")
        lab.put("ball", height=0.03)
    lab.slide("ratchet", 0)
    line = np.polyfit(strokes, 0.05 * np.array(squares) / strokes, 1)
    forward, rise = np.sqrt(np.polyval(line, 0.03) * 0.03 / 0.05) * np.array([0.5, np.sqrt(0.75)])
    flight = (rise + np.sqrt(rise**2 - 2 * G * (lab.pieces["cup"].home[2] - start[2]))) / G
    lab.put("cup", start * (1, 1, 0) + forward * flight * RIGHT)
    lab.find_again()  # which takes the hand out of the ball's way
    lab.report(stiffness=line[0])


def beam_compliance(lab: Technician) -> None:
    """The sag near the clamp and at the load weighs the two compliances differently."""
    (near,) = lab.read("gauge")
    lab.slide("carriage", 0.299)
    (far,) = lab.read("gauge")
    lab.seat("400 g weight", "saddle 4")
    far = lab.read("gauge")[0] - far
    lab.slide("carriage", 0)
    near = lab.read("gauge")[0] - near
    lab.seat("400 g weight")
    shapes = [[x**2 * (3 * 0.4 - x) / 6, x * 0.4] for x in (0.1, 0.4)]
    bending, clamp = 1 / np.linalg.solve(shapes, np.array([near, far]) / 1000 / (0.4 * G))
    lab.report(bending=bending, clamp=clamp)


def _period_squared(lab: Technician) -> float:
    """Pluck the torsion table, with the logger on."""
    lab.pluck("table", 0.015)
    lab.wait(2.8)
    return lab.samples(log := lab.log(), [len(log.times) - 1])[1][0] ** 2


def torsion_inertia(lab: Technician) -> None:
    """Time the table with the unknown, with a standard, and empty."""
    lab.press("logger")
    squares = []
    lab.seat("X disc", "seat")
    for leaving, coming in (("X disc", "S1 disc"), ("S1 disc", None)):
        squares.append(_period_squared(lab))
        lab.press("damper")
        lab.seat(leaving)
        if coming:
            lab.seat(coming, "seat")
        lab.press("damper")
    empty = _period_squared(lab)
    lab.press("logger")
    lab.report(inertia=600 * 3**2 / 2 * (squares[0] - empty) / (squares[1] - empty))


def torsion_centroid(lab: Technician) -> None:
    """The period's square is a parabola in the bar's place, with its vertex at the centre of mass."""
    places, squares = np.array([-0.045, 0.0, 0.045]), list[float]()
    lab.press("logger")
    for place in places:
        lab.put("bar", lab.pieces["cradle"].place + place * RIGHT)
        if squares:
            lab.press("damper")
        squares.append(_period_squared(lab))
        lab.press("damper")
        lab.wait(0.6)
    lab.put("bar")
    lab.press("damper")
    empty = _period_squared(lab)
    lab.press("logger")
    curve = np.polyfit(100 * places, squares, 2)
    vertex = -curve[1] / curve[0] / 2
    lab.report(centre=-10 * vertex, inertia=300 * (np.polyval(curve, vertex) - empty) / curve[0])
