"""Write meshes of household objects at varied sizes, for developing on shapes like those of the scanned sets.

`benchmarks.scanned` and `SimBackend(scene=FOLDER)` read the folder.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import trimesh

from bridge.sim_backend.scenes.things import PALETTE

COLOURS = 255 * np.array([*PALETTE, (0.95, 0.95, 0.92, 1), (0.1, 0.1, 0.1, 1)])[:, :3]
SOLID, PLASTIC, STEEL = 900, 1300, 7000  # kg/m^3


def lathed(profile, flatness=1.0):
    """From (radius, height) pairs that begin and end on the axis."""
    return trimesh.creation.revolve(np.array(profile), sections=36).apply_scale((1, flatness, 1))


def vessel(profile, wall):
    """From its outside: (radius, height) pairs from the foot to the rim."""
    outside = np.array([(0, 0), *profile], float)
    along = np.gradient(outside, axis=0)
    inside = outside + wall * along[:, ::-1] * (-1, 1) / np.linalg.norm(along, axis=1, keepdims=True)
    return lathed([*outside, *inside[::-1]])


def block(size, at=(0, 0, 0), rounding=0.002):
    ball = trimesh.creation.icosphere(1, min(rounding, min(size) / 2.2)).vertices
    corners = trimesh.creation.box(np.array(size) - 2 * ball.max()).vertices + at
    return trimesh.convex.convex_hull((corners[:, None] + ball).reshape(-1, 3))


def bent(points, radii, flatness=1.0):
    """A rod through some points, as one hull for each stretch."""
    ball = trimesh.creation.icosphere(2).vertices * (1, 1, flatness)
    ends = [np.add(point, radius * ball) for point, radius in zip(points, np.resize(radii, len(points)), strict=True)]
    return [trimesh.convex.convex_hull(np.vstack(ends[index : index + 2])) for index in range(len(ends) - 1)]


def loop(at, across, along, radius):
    """A closed rod round a point, with two half axes."""
    angles = np.linspace(0, 2 * np.pi, 9)
    return bent(at + np.outer(np.cos(angles), across) + np.outer(np.sin(angles), along), radius)


def handle(radius, height, reach, thickness):
    path = [(radius, 0, 0.85 * height), (radius + reach, 0, 0.8 * height), (radius + reach, 0, 0.35 * height)]
    return bent([*path, (0.95 * radius, 0, 0.2 * height)], thickness)


def carton(draw):
    thickness, width = draw(0.026, 0.072), draw(0.07, 0.16)
    return [block((thickness, width, width * draw(1.15, 1.8)), rounding=draw(0.002, 0.004))], draw(250, 800)


def can(draw):
    radius, height = draw(0.03, 0.044), draw(0.03, 0.13)
    lid = [(radius - 0.003, height), (radius - 0.003, height - 0.003), (0, height - 0.003)]
    return [lathed([(0, 0), (radius, 0), (radius, height), *lid])], SOLID


def bottle(draw):
    radius, height, neck = draw(0.04, 0.055), draw(0.17, 0.27), draw(0.011, 0.018)
    side = [(0.9, 0), (1, 0.06), (1, 0.3), (draw(0.82, 1), 0.45), (0.92, 0.62), (0.5, 0.8)] * np.array([radius, height])
    return [lathed([(0, 0), *side, (neck, 0.84 * height), (neck, height), (0, height)], draw(0.55, 0.75))], SOLID


def fruit(draw):
    radius, length, taper = draw(0.02, 0.04), draw(0.9, 1.45), draw(0, 0.3)
    angles = np.linspace(0, np.pi, 17)
    profile = radius * np.column_stack([np.sin(angles) * (1 + taper * np.cos(angles)), -length * np.cos(angles)])
    return [lathed(profile.round(6))], draw(200, SOLID)


def ball(draw):
    return [trimesh.creation.icosphere(3, draw(0.028, 0.04))], draw(300, 700)


def plate(draw):
    radius, height = draw(0.08, 0.135), draw(0.016, 0.03)
    side = [(draw(0.55, 0.68), 0), (0.78, draw(0.45, 0.7)), (0.9, 0.82), (1, 1)] * np.array([radius, height])
    return [vessel(side, draw(0.003, 0.005))], PLASTIC


def bowl(draw):
    radius, height = draw(0.055, 0.09), draw(0.04, 0.065)
    side = [(0.45, 0), (0.7, 0.22), (0.86, 0.6), (draw(0.9, 0.95), 0.9), (1, 1)] * np.array([radius, height])
    return [vessel(side, 0.003)], PLASTIC


def cup(draw):
    radius, height = draw(0.027, 0.052), draw(0.06, 0.08)
    return [vessel([(0.72, 0), (0.76, 0.1), (0.94, 0.9), (1, 1)] * np.array([radius, height]), 0.0025)], 700


def mug(draw):
    radius, height = draw(0.038, 0.048), draw(0.075, 0.1)
    side = [(0.92, 0), (1, 0.1), (1, 0.5), (1, 1)] * np.array([radius, height])
    return [vessel(side, 0.004), *handle(radius, height, 0.024, 0.005)], PLASTIC


def pitcher(draw):
    radius, height = draw(0.055, 0.07), draw(0.17, 0.24)
    side = [(0.8, 0), (0.88, 0.04), (0.95, 0.5), (1, 1)] * np.array([radius, height])
    return [vessel(side, 0.004), *handle(radius, height, 0.04, 0.009)], 600


def pan(draw):
    radius, height = draw(0.08, 0.115), draw(0.035, 0.055)
    grip = bent([(radius, 0, 0.8 * height), (radius + 0.14, 0, height + 0.015)], (0.011, 0.015), 0.6)
    return [vessel([(0.75, 0), (0.88, 0.3), (1, 1)] * np.array([radius, height]), 0.004), *grip], 2200


def lid(draw):
    radius, dome = draw(0.08, 0.13), draw(0.015, 0.03)
    knob = [(0.009, dome), (0.009, dome + 0.012), (0.02, dome + 0.02), (0.018, dome + 0.028), (0, dome + 0.028)]
    under = [(0, dome - 0.005), (0.6 * radius, 0.7 * dome - 0.005), (radius - 0.005, 0), (radius, 0.004)]
    return [lathed([*under, (0.6 * radius, 0.7 * dome), *knob])], 2200


def screwdriver(draw):
    grip, shaft, radius = draw(0.08, 0.11), draw(0.07, 0.12), draw(0.012, 0.018)
    return [*bent([(-grip, 0, 0), (0, 0, 0)], (radius, 0.8 * radius)), *bent([(0, 0, 0), (shaft, 0, 0)], 0.003)], 1400


def wrench(draw):
    length, thickness = draw(0.15, 0.24), draw(0.007, 0.011)
    jaws = [block((0.03, 0.014, thickness + 0.004), (length / 2 + 0.015, side * 0.017, 0)) for side in (1, -1)]
    return [
        block((length, 0.018, thickness)),
        block((0.025, 0.048, thickness + 0.004), (length / 2, 0, 0)),
        *jaws,
    ], STEEL


def spoon(draw):
    length, thickness = draw(0.17, 0.22), draw(0.3, 0.7)
    grip = bent([(0, 0, 0), (0.5 * length, 0, 0.008)], (0.008, 0.01), thickness)
    neck = bent([(0.5 * length, 0, 0.008), (0.65 * length, 0, 0.011), (0.78 * length, 0, 0)], 0.004, 0.5)
    return [*grip, *neck, *bent([(0.8 * length, 0, 0), (length, 0, 0.005)], (0.018, 0.013), 0.12)], 2500


def spatula(draw):
    length = draw(0.18, 0.24)
    grip = bent([(0, 0, draw(0.01, 0.04)), (0.6 * length, 0, 0.022), (length, 0, 0)], (0.014, 0.011, 0.008), 0.5)
    return [*grip, block((0.09, draw(0.06, 0.085), 0.003), (length + 0.04, 0, 0))], SOLID


def marker(draw):
    return bent([(0, 0, 0), (draw(0.07, 0.12), 0, 0)], draw(0.005, 0.01)), 600


def clamp(draw):
    path = draw(0.08, 0.2) * np.array([(-0.55, 0.36, 0), (-0.2, 0.2, 0), (0, 0.04, 0), (0.25, 0.2, 0), (0.42, 0.03, 0)])
    radius = np.ptp(path[:, 0]) * np.array([0.04, 0.055, 0.08, 0.05, 0.04])
    return [piece for side in (1, -1) for piece in bent(path * (1, side, 1), radius, 1.4)], SOLID


def drill(draw):
    height = draw(0.13, 0.16)
    motor = bent([(-0.04, 0, height), (0.06, 0, height), (0.11, 0, height)], (0.027, 0.026, 0.015))
    grip = bent([(0, 0, 0.03), (-0.01, 0, height)], 0.019)
    return [block((0.09, 0.055, 0.04), (0.012, 0, 0.02), 0.006), *grip, *motor], draw(1000, 1400)


def hammer(draw):
    length = draw(0.24, 0.3)
    head = bent([(length, -0.05, 0), (length, 0.01, 0), (length - 0.015, 0.06, 0)], (0.015, 0.014, 0.006))
    return [*bent([(0, 0, 0), (length, 0, 0)], (0.017, 0.012), 0.75), *head], 2600


def chain(draw):
    """Rigid, as a scan is."""
    link, links, at, heading = draw(0.016, 0.024), [], np.zeros(3), 0.0
    for index in range(9):
        heading += draw(-0.2, 0.7)
        along = link * np.array([np.cos(heading), np.sin(heading), 0])
        roll = 0.6 * (-1) ** index
        across = 0.55 * (np.cos(roll) * np.cross((0, 0, 1), along) + (0, 0, link * np.sin(roll)))
        links += loop(at + 0.7 * along, across, along, 0.003)
        at = at + 1.4 * along
    return links, SOLID


def padlock(draw):
    width = draw(0.035, 0.05)
    return [
        block((0.8 * width, width, 0.022)),
        *loop((0.6 * width, 0, 0), (0, 0.3 * width, 0), (0.025, 0, 0), 0.004),
    ], 5000


def brick(draw):
    return [block((draw(0.016, 0.06), draw(0.016, 0.075), draw(0.012, 0.05)))], draw(200, SOLID)


KINDS = (
    *(carton, can, bottle, fruit, ball, plate, bowl, cup, mug, pitcher, pan, lid),
    *(screwdriver, wrench, spoon, spatula, marker, clamp, drill, hammer, chain, padlock, brick),
)
PRINTED = (carton, can, bottle, marker, drill)


def paint(random, patches):
    image = np.full((128, 128, 3), random.choice(COLOURS), np.uint8)
    for _ in range(patches):
        (top, left), (height, width) = random.integers(-8, 128, 2), random.integers(6, 50, 2)
        image[max(top, 0) : top + height, max(left, 0) : left + width] = random.choice(COLOURS)
    return image[..., ::-1]


def write_thing(folder, seed):
    """The kinds take turns by seed."""
    random, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    pieces, density = kind(random.uniform)
    mesh = trimesh.util.concatenate(pieces)
    (home := folder / f"{kind.__name__}{seed}").mkdir(parents=True, exist_ok=True)
    # Each face takes its paint from the side that it faces most.
    across = np.array([(1, 2), (0, 2), (0, 1)])[np.abs(mesh.face_normals).argmax(1)]
    uv = np.take_along_axis((mesh.triangles - mesh.bounds[0]) / mesh.extents, across[:, None], 2).reshape(-1, 2)
    lines = [f"v {x:.6f} {y:.6f} {z:.6f}" for x, y, z in mesh.triangles.reshape(-1, 3)]
    lines += [f"vt {u:.4f} {v:.4f}" for u, v in uv]
    lines += ["f " + " ".join(f"{at}/{at}" for at in face) for face in np.arange(len(uv)).reshape(-1, 3) + 1]
    (home / "textured.obj").write_text("\n".join(lines))
    cv2.imwrite(str(home / "texture.png"), paint(random, 25 if kind in PRINTED else random.choice((0, 0, 2))))
    mass = np.clip(density * sum(abs(piece.volume) for piece in pieces), 0.005, 1.2)
    (home / "model.xml").write_text(f'<mujoco><worldbody><body><geom mass="{mass:.4f}"/></body></worldbody></mujoco>')


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=2 * len(KINDS))
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args(arguments)
    for seed in range(options.first_seed, options.first_seed + options.count):
        write_thing(options.folder, seed)


if __name__ == "__main__":
    main()
