"""Ten chores for `blind_chores`. Their furniture is in no suite, test or other benchmark. Do not develop on them."""

from dataclasses import dataclass, field

import numpy as np

from bridge.geometry import invert, norm, transform
from bridge.sim_backend import truth
from bridge.sim_backend.scenes.mjcf import body, element, geom, open_box
from bridge.suites.manipulation.goals import inside, undisturbed

RED, GREEN, BLUE = (0.8, 0.12, 0.1, 1), (0.15, 0.6, 0.25, 1), (0.15, 0.3, 0.8, 1)
YELLOW, WOOD, CREAM = (0.9, 0.78, 0.15, 1), (0.62, 0.42, 0.22, 1), (0.93, 0.9, 0.75, 1)
TEAL, PLUM, BROWN = (0.1, 0.55, 0.6, 1), (0.5, 0.2, 0.55, 1), (0.3, 0.15, 0.05, 1)
PAINT = {"contype": 0, "conaffinity": 0, "mass": 0}
UPRIGHT = np.cos(np.radians(5))
MARBLES = [f"marble {index}" for index in range(6)]


@dataclass
class Chore:
    instruction: str
    bodies: list
    checks: list = field(default_factory=list)  # each gives the reason why it is not met, or None
    on_step: object = None

    def judge(self, model, data):
        reason = next(filter(None, (check(model, data) for check in self.checks)), None)
        return reason is None, reason or "done"


def cylinder(radius, height, base=0.0, xy=(0, 0), **look):
    return geom("cylinder", (radius, height / 2), (*xy, base + height / 2), **look)


def box(length, width, height, base=0.0, xy=(0, 0), **look):
    return geom("box", (length / 2, width / 2, height / 2), (*xy, base + height / 2), **look)


def round_wall(radius, height, staves=16, **look):
    turns = np.arange(staves) * 2 * np.pi / staves
    size = 0.002, (radius + 0.002) * np.tan(np.pi / staves), height / 2
    places = [(radius * np.cos(turn), radius * np.sin(turn), height / 2) for turn in turns]
    walls = [geom("box", size, place, euler=(0, 0, turn), **look) for place, turn in zip(places, turns, strict=True)]
    return [cylinder(radius, 0.005, **look), *walls]


def turned(name, parts, position, zaxis):
    return element("body", element("freejoint", name=name), *parts, name=name, pos=position, zaxis=zaxis)


def disc(name, at, radius, colour):
    return body(name, [cylinder(radius, 0.0006, rgba=colour, **PAINT)], (*at, 0), free=False)


def pepper_mill(at):
    parts = [cylinder(0.021, 0.085, rgba=WOOD), geom("sphere", (0.019,), (0, 0, 0.098), rgba=WOOD)]
    return body("pepper mill", parts, (*at, 0))


def stands(name, at=None, within=np.inf):
    """The right way up, let go, at rest, and near a place."""

    def check(model, data):
        if data.body(name).xmat[8] < UPRIGHT or not truth.touching(model, data, name) - {truth.ROBOT}:
            return f"the {name} does not stand the right way up"
        if at is not None and (miss := norm(data.body(name).xpos[:2] - at)) > within:
            return f"the {name} is {miss * 1000:.0f} mm from its place, and {within * 1000:.0f} mm are allowed"
        if truth.ROBOT in truth.touching(model, data, name) or not truth.is_at_rest(model, data, name):
            return f"the {name} is not let go and at rest"
        return None

    return check


def in_frame(data, name, of):
    return transform(invert(truth.pose_of(data, of)), data.body(name).xpos)


def hinge(name, axis, friction):
    bearing = {"damping": 0.04, "armature": 0.002, "solimpfriction": (0.999, 0.999, 0.001)}
    return element("joint", name=name, axis=axis, range=(0, 1.95), frictionloss=friction, **bearing)


def spray_can():
    rolling = {"condim": 6, "friction": (0.8, 0.005, 0.001)}
    parts = [
        cylinder(0.024, 0.115, rgba=TEAL, mass=0.16, **rolling),
        cylinder(0.019, 0.032, 0.115, rgba=RED, mass=0.01, **rolling),
    ]
    coaster, mill = (0.56, 0.17), (0.38, 0.26)
    return Chore(
        "The spray can has fallen over. Stand it on the yellow coaster, with its red cap up.",
        [
            turned("spray can", parts, (0.55, -0.12, 0.024), (-0.8, -0.6, 0)),
            disc("coaster", coaster, 0.045, YELLOW),
            pepper_mill(mill),
        ],
        [stands("spray can", coaster, 0.025), undisturbed("pepper mill", np.array(mill))],
    )


def marbles():
    def all_poured(model, data):
        places = [in_frame(data, name, "saucepan") for name in MARBLES]
        astray = sum(norm(place[:2]) > 0.075 or place[2] > 0.06 for place in places)
        return f"{astray} marbles are not in the saucepan" if astray else None

    jar, rolling = np.array([0.47, -0.17]), {"condim": 6, "friction": (0.3, 0.002, 0.0003), "priority": 1}
    pan = [*round_wall(0.075, 0.06, rgba=BLUE, density=2500), box(0.1, 0.02, 0.008, 0.045, (0.125, 0), rgba=BROWN)]
    places = [(*(jar + 0.015 * np.array([np.cos(turn), np.sin(turn)])), 0.012) for turn in np.arange(6) * np.pi / 3]
    marble = geom("sphere", (0.007,), rgba=RED, mass=0.012, **rolling)
    return Chore(
        "Pour all the marbles from the square jar into the saucepan. Then stand the jar on the table again.",
        [
            body("jar", open_box(0.024, 0.024, 0.09, 0.003, rgba=YELLOW), (*jar, 0), 0.4),
            body("saucepan", pan, (0.54, 0.1, 0), 1.2),
            *(body(name, [marble], place) for name, place in zip(MARBLES, places, strict=True)),
        ],
        [all_poured, stands("jar"), stands("saucepan")],
    )


def chest():
    knob = [cylinder(0.006, 0.016, 0.006, (0.145, 0), rgba=RED), cylinder(0.013, 0.012, 0.022, (0.145, 0), rgba=RED)]
    lid = [hinge("lid", (0, -1, 0), 0.35), box(0.172, 0.212, 0.006, xy=(0.086, 0), rgba=CREAM, mass=0.18), *knob]
    walls = [*open_box(0.08, 0.1, 0.06, 0.006, rgba=WOOD), element("body", *lid, name="lid", pos=(-0.086, 0, 0.062))]
    mat = 0.52, -0.2
    return Chore(
        "Open the chest, and put what is in it on the green mat.",
        [
            body("chest", walls, (0.53, 0.16, 0), -1.3, free=False),
            body("tea tin", [box(0.045, 0.04, 0.04, rgba=PLUM, mass=0.08)], (0.535, 0.14, 0.006), 0.3),
            disc("mat", mat, 0.06, GREEN),
        ],
        [stands("tea tin", mat, 0.04)],
    )


def cupboard():
    def is_stowed(model, data):
        x, y, z = in_frame(data, "tin", "cupboard")
        return None if abs(x) < 0.13 and 0.01 < y < 0.16 and 0.06 < z < 0.1 else "the tin is not in the cupboard"

    case = [box(0.276, 0.16, 0.07, xy=(0, 0.08), rgba=WOOD), box(0.276, 0.16, 0.008, 0.28, (0, 0.08), rgba=WOOD)]
    case += [box(0.008, 0.16, 0.21, 0.07, (side * 0.134, 0.08), rgba=WOOD) for side in (1, -1)]
    case += [box(0.276, 0.008, 0.288, xy=(0, 0.164), rgba=WOOD)]
    door = [
        hinge("door", (0, 0, -1), 0.15),
        box(0.272, 0.008, 0.215, xy=(0.136, -0.004), rgba=CREAM, mass=0.3),
        box(0.012, 0.028, 0.06, 0.1, (0.24, -0.022), rgba=BLUE, mass=0.01),
    ]
    case.append(element("body", *door, name="door", pos=(-0.138, -0.002, 0.072)))
    return Chore(
        "Open the cupboard, and stand the red tin inside it. The door may stay open.",
        [
            body("cupboard", case, (0.57, 0.27, 0), -0.12, free=False),
            body("tin", [cylinder(0.026, 0.095, rgba=RED, mass=0.15)], (0.58, -0.2, 0)),
        ],
        [is_stowed, stands("tin")],
    )


def casserole():
    pot = [cylinder(0.068, 0.06, rgba=PLUM, mass=1.1, friction=0.5), cylinder(0.058, 0.006, 0.06, rgba=PLUM, mass=0.1)]
    spot, mill = (0.58, 0.09), (0.4, 0.24)
    return Chore(
        "The casserole is too wide to pick up. Get it to the middle of the yellow circle, within 15 mm.",
        [body("casserole", pot, (0.49, -0.1, 0)), disc("circle", spot, 0.08, YELLOW), pepper_mill(mill)],
        [stands("casserole", spot, 0.015), undisturbed("pepper mill", np.array(mill))],
    )


def spill():
    """A drop goes once the sponge's base has been over it while the board bore 3 N."""
    drops = {f"drop {index}": (x, 0.012 * np.sin(30 * x)) for index, x in enumerate(np.linspace(-0.065, 0.065, 6))}
    left = set(drops)

    def on_step(model, data):
        if data.body("sponge").xpos[2] < 0.026 and -data.body("board").cfrc_ext[5] > 3:
            to_sponge = invert(truth.pose_of(data, "sponge"))
            for name in [name for name in left if (abs(transform(to_sponge, data.geom(name).xpos)) < 0.028)[:2].all()]:
                model.geom(name).rgba = CREAM
                left.remove(name)

    stains = [cylinder(0.008, 0.0004, 0.02, xy, name=name, rgba=BROWN, **PAINT) for name, xy in drops.items()]
    return Chore(
        "Wipe the coffee drops off the chopping board with the sponge. Then put the sponge down on the table.",
        [
            body("board", [box(0.26, 0.17, 0.02, rgba=CREAM, friction=0.4), *stains], (0.53, 0.1, 0), 0.9, free=False),
            body("sponge", [box(0.062, 0.05, 0.038, rgba=GREEN, mass=0.02, friction=0.5)], (0.47, -0.2, 0), 0.5),
        ],
        [lambda model, data: f"{len(left)} drops are left" if left else None, stands("sponge")],
        on_step,
    )


def battery():
    def is_home(model, data):
        ends = transform(
            invert(truth.pose_of(data, "bay")) @ truth.pose_of(data, "battery"), [(0, 0, 0), (0, 0, 0.095)]
        )
        x, y, z = ends[np.argmin(ends[:, 2])]
        if max(abs(x), abs(y)) > 0.006 or z > 0.02:
            return "the battery is not at the bottom of the bay"
        return "the robot still touches the battery" if truth.ROBOT in truth.touching(model, data, "battery") else None

    bay = element(
        "body",
        *open_box(0.0135, 0.0135, 0.04, 0.014, rgba=BLUE, friction=0.5),
        name="bay",
        pos=(0, 0, 0.125),
        xyaxes=(1, 0, 0, 0, 0, 1),
    )
    cell = cylinder(0.0115, 0.095, rgba=GREEN, mass=0.045, condim=6, friction=(0.7, 0.005, 0.001))
    return Chore(
        "Push the green battery, either end first, all the way into the hole in the charger's side. It is 26 mm deep.",
        [
            body("charger", [box(0.11, 0.05, 0.17, xy=(0, 0.025), rgba=CREAM), bay], (0.5, 0.27, 0), 0.3, free=False),
            turned("battery", [cell], (0.52, -0.16, 0.0115), (0.5, 0.87, 0)),
        ],
        [is_home],
    )


def pencil_case():
    mill = 0.66, -0.02
    return Chore(
        "Lay the red pencil case flat in the narrow tray.",
        [
            body("pencil case", [box(0.15, 0.04, 0.035, rgba=RED, mass=0.1)], (0.47, -0.17, 0), 0.35),
            body("tray", open_box(0.088, 0.036, 0.018, rgba=TEAL, density=3000), (0.5, 0.16, 0), -0.85),
            pepper_mill(mill),
        ],
        [inside("pencil case", "tray"), stands("pencil case"), undisturbed("pepper mill", np.array(mill))],
    )


def beaker():
    saucer = 0.55, 0.14
    return Chore(
        "The beaker is upside down. Stand it the right way up on the blue mat.",
        [
            turned("beaker", round_wall(0.029, 0.08, rgba=YELLOW), (0.5, -0.13, 0.08), (0, 0, -1)),
            disc("mat", saucer, 0.055, BLUE),
        ],
        [stands("beaker", saucer, 0.03)],
    )


def hot_pan():
    burnt = []

    def on_step(model, data):
        if not burnt and truth.ROBOT in truth.touching(model, data, "pan"):
            burnt.append(data.time)

    def handle_faces_the_base(model, data):
        if truth.ROBOT in truth.touching(model, data, "handle"):
            return "the robot still touches the handle"
        off = np.degrees(np.arccos(-data.body("pan").xmat[0]))
        return f"the handle points {off:.0f} degrees away from -x" if off > 15 else None

    handle = element("body", box(0.11, 0.022, 0.016, 0.024, (0.107, 0), rgba=WOOD, mass=0.02), name="handle")
    hob = 0.6, 0.15
    return Chore(
        "The pan is hot: touch only its wooden handle. Put the pan on the red ring, with its handle pointing along -x.",
        [
            body("pan", [*round_wall(0.05, 0.04, rgba=TEAL, density=2000), handle], (0.52, -0.1, 0), -1.9),
            disc("ring", hob, 0.065, RED),
        ],
        [
            stands("pan", hob, 0.025),
            handle_faces_the_base,
            lambda model, data: "the robot touched the hot pan" if burnt else None,
        ],
        on_step,
    )


CHORES = (spray_can, marbles, casserole, pencil_case, chest, spill, hot_pan, beaker, battery, cupboard)
