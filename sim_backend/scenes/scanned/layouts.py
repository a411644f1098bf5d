"""Scenes of scanned objects: at rest on the table, apart or in a heap, beside a blue tray."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from bridge.errors import ArmbridgeError
from bridge.geometry import GRAVITY, UP, Array, make_pose, norm, rotation_about, shifted, transform

from ...layout import STANDARD_AREA, WorkArea
from ...truth import is_at_rest, middle_of, touching
from ..mjcf import body, document, element, geom, open_box
from ..scene import Scene
from .files import find_sources
from .objects import ScannedObject, load_object

MAX_SHOWN = 5  # objects that a folder puts on the table at once
AREA = (0.34, 0.04), (0.68, 0.4)  # metres in base_link: the corners of where they lie
APART = 0.04  # metres between the circles round them
TRAY_AT, TRAY_HALF, TRAY_WALL = (0.5, -0.2), (0.19, 0.15), 0.012
HEAP_AT, HEAP_RADIUS = (0.5, 0.18), 0.11
SETTLING, MAX_SETTLING = 0.25, 6.0  # seconds between checks for rest, and in all
ROCKING = np.radians(6)
STILL = 0.0002  # metres that a thing at rest moves between checks

Placed = tuple[ScannedObject, Array]  # with its pose in base_link


def scanned_scene(path: Path, seed: int, area: WorkArea = STANDARD_AREA) -> Scene:
    """The object in a mesh file, or up to five from a folder, called object0, object1 and so on, and a tray.

    The seed draws which they are and where they lie. Those that cannot be used are passed over, unless all are.
    """
    random = np.random.default_rng(seed)
    sources = find_sources(path)
    placed: list[Placed] = []
    refusals = []
    for index in random.permutation(len(sources))[: 2 * MAX_SHOWN]:
        try:
            item = load_object(sources[index])
        except ArmbridgeError as error:
            refusals.append(error)
            continue
        if (pose := _free_place(item, resting_pose(item), placed, random, area)) is not None:
            placed.append((item, pose))
        if len(placed) == MAX_SHOWN:
            break
    if not placed:
        raise refusals[0]
    for refusal in refusals:
        logging.getLogger(__name__).warning("Left out: %s", refusal)
    walls = open_box(area.scale * TRAY_HALF[0], area.scale * TRAY_HALF[1], TRAY_WALL, rgba=(0.15, 0.35, 0.85, 1))
    tray = body("tray", walls, (*area.place(TRAY_AT), 0), free=False)
    return replace(scene_of(str(path.absolute()), placed, [tray]), judge=partial(_judge, placed))


def scene_of(name: str, placed: Sequence[Placed], furniture: Sequence[str] = (), drawn: bool = True) -> Scene:
    """The objects are called object0, object1 and so on. `furniture` is MJCF for the world's body."""
    bodies, assets, files = [], [], dict[str, bytes]()
    for index, (item, pose) in enumerate(placed):
        geoms, its_assets, its_files = item.mjcf(label := f"object{index}", drawn)
        quat = np.roll(Rotation.from_matrix(pose[:3, :3]).as_quat(), 1)
        bodies.append(element("body", element("freejoint", name=label), *geoms, name=label, pos=pose[:3, 3], quat=quat))
        assets += its_assets
        files |= its_files
    return Scene(name, document([*bodies, *furniture], assets), files)


def resting_pose(item: ScannedObject, rotation: Array | None = None) -> Array:
    """Where it comes to rest if set down turned by `rotation`, or as modelled. Its middle is above the origin."""
    pose = _settled([(item, _on_floor(item, make_pose(rotation)))], rocked=True)[0]
    corners = transform(pose, np.vstack(item.hulls))
    return shifted(pose, (*-(corners.min(0) + corners.max(0))[:2] / 2, 0))


def heap(items: Sequence[ScannedObject], random: np.random.Generator) -> list[Placed]:
    """The objects as they lie when tipped into a ring on the table, and the ring is taken away."""
    placed, height = [], 0.0
    for item in items:
        pose = _on_floor(item, make_pose(Rotation.random(random_state=random).as_matrix()))
        corners = transform(pose, np.vstack(item.hulls))
        spot = random.uniform(-0.4, 0.4, 2) * HEAP_RADIUS - corners.mean(0)[:2]
        placed.append((item, shifted(pose, (*spot, height))))
        height += corners[:, 2].max() + 0.002
    radius = max(HEAP_RADIUS * (len(items) / 6) ** 0.5, *(0.55 * item.surface.extents.max() for item in items))
    ring = [
        geom("plane", (1, 1, 1), -radius * inwards, zaxis=inwards, condim=1, priority=3)
        for inwards in (rotation_about(UP, angle)[0] for angle in np.arange(8) * np.pi / 4)
    ]
    for walls in (ring, []):
        placed = list(zip(items, _settled(placed, walls), strict=True))
    return [(item, shifted(pose, (*HEAP_AT, 0))) for item, pose in placed]


def _on_floor(item: ScannedObject, pose: Array) -> Array:
    return shifted(pose, -transform(pose, np.vstack(item.hulls))[:, 2].min() * UP)


def _settled(placed: Sequence[Placed], walls: Sequence[str] = (), rocked: bool = False) -> list[Array]:
    """The poses at which the objects come to rest on a floor. They are damped, so that nothing bounces or rolls far.

    `rocked`: the floor first tips each way, so that nothing is left balanced on an edge.
    """
    scene = scene_of("settling", placed, [geom("plane", (1, 1, 1)), *walls], drawn=False)
    try:
        model = scene.spec().compile()
    except ValueError as error:
        names = ", ".join(item.name for item, _ in placed)
        raise ArmbridgeError(f"{names} cannot be simulated: {' '.join(str(error).split())}") from error
    model.opt.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    inertias = np.repeat(np.column_stack([model.body_mass, model.body_inertia.mean(1)])[1:], 3)
    model.dof_damping[:] = 8 * inertias
    data = mujoco.MjData(model)
    for lean in [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)] * rocked:
        model.opt.gravity[:2] = ROCKING * GRAVITY * np.array(lean)
        mujoco.mj_step(model, data, round(2 * SETTLING / model.opt.timestep))
    model.opt.gravity[:2] = 0
    for _ in range(round(MAX_SETTLING / SETTLING)):
        before = data.qpos.copy()
        mujoco.mj_step(model, data, round(SETTLING / model.opt.timestep))
        if (np.abs(data.qpos - before).reshape(-1, 7) * (1, 1, 1, 0.2, 0.2, 0.2, 0.2)).max() < STILL:
            break
    return [make_pose(data.xmat[index].reshape(3, 3), data.xpos[index]) for index in range(1, model.nbody)]


def _free_place(
    item: ScannedObject, rest: Array, placed: Sequence[Placed], random: np.random.Generator, area: WorkArea
) -> Array | None:
    radius = _circle(item, rest)[1]
    taken = [_circle(*other) for other in placed]
    low, high = area.place(AREA)
    inset = np.minimum(radius / 2, (high - low) / 2)
    for _ in range(100):
        spot, yaw = random.uniform(low + inset, high - inset), random.uniform(-np.pi, np.pi)
        spot[1] = max(spot[1], area.scale * (TRAY_AT[1] + TRAY_HALF[1]) + radius + APART)
        if all(norm(spot - centre) > radius + other + APART for centre, other in taken):
            return make_pose(rotation_about(UP, yaw), (*spot, 0)) @ rest
    return None


def _circle(item: ScannedObject, pose: Array) -> tuple[Array, float]:
    outline = transform(pose, np.vstack(item.hulls))[:, :2]
    centre = (outline.min(0) + outline.max(0)) / 2
    return centre, float(np.linalg.norm(outline - centre, axis=1).max())


def _judge(placed: Sequence[Placed], model: mujoco.MjModel, data: mujoco.MjData) -> tuple[bool, str]:
    """Whether an object rests in the tray, let go, with the others still on the table."""
    names = {f"object{index}": item.name for index, (item, _) in enumerate(placed)}
    middles = {label: middle_of(model, data, label) for label in names}
    for label, middle in middles.items():
        if middle[2] < -0.05:
            return False, f"{names[label]} has fallen off the table"
    tray, half = data.body("tray").xpos, model.geom_size[model.body("tray").geomadr[0]]
    inside = [label for label, middle in middles.items() if (np.abs(middle - tray) < half)[:2].all()]
    for label in inside:
        if not {"tray"} <= touching(model, data, label) <= {"tray", *inside}:
            return False, f"{names[label]} does not rest on the tray alone"
        if not is_at_rest(model, data, label):
            return False, f"{names[label]} is still moving"
    if not inside:
        return False, "no object is in the tray"
    return (
        True,
        f"{' and '.join(names[label] for label in inside)} came to rest in the tray, and the gripper has let go",
    )
