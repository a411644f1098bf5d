"""Scanned objects from a folder: picked and placed alone from one marked pixel, or cleared from heaps.

Every object that fits the hand in some pose is counted, in whatever pose it lands. The simulator's truth judges.
"""

from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import bridge
from benchmarks import results, shared
from benchmarks.pick_and_place import ELSEWHERE, TIPPED, Episode
from bridge.contract import Code
from bridge.geometry import UP, make_pose, rotation_about
from bridge.motion.gripper import gripper_of
from bridge.robots.robotiq import ROBOTIQ_2F85
from bridge.sim_backend import SimBackend, truth
from bridge.sim_backend.scenes.scanned.files import find_sources
from bridge.sim_backend.scenes.scanned.layouts import heap, resting_pose, scene_of
from bridge.sim_backend.scenes.scanned.objects import load_object

OPPOSED = np.cos(np.radians(15))
SOME_SURFACE = 0.02  # the share of an object's surface that must face another part, within the hand's opening
SAME_HEIGHT = 0.003  # metres: a round object that has turned, with its centre of mass as high as before, has not fallen
CLEARING_SPOT, FAR_SIDE = (0.5, -0.35, 0.0), -0.17  # metres; an object is cleared once its y is less
TRIES = 3  # calls of grasp on one object of a heap that may move the arm


def fits_the_hand(item, opening):
    """Whether two opposite faces are nearer than the opening. It asks the mesh alone, so it errs towards yes."""
    points, faces = trimesh.sample.sample_surface(item.surface, 3000, seed=0)
    normals = item.surface.face_normals[faces] * (np.sign(item.surface.volume) or 1)
    first, second = KDTree(points).query_pairs(opening, output_type="ndarray").T
    facing = np.einsum("ij,ij->i", normals[first], normals[second]) < -OPPOSED
    first, second = first[facing], second[facing]
    line = points[first] - points[second]
    depth, length = np.einsum("ij,ij->i", line, normals[first]), np.linalg.norm(line, axis=1)
    spacing = np.sqrt(item.surface.area / len(points))  # across a thin wall, no two samples are well in line
    in_line = (depth > OPPOSED * length) | ((depth > 0) & (length < 2 * spacing))
    return len(np.union1d(first[in_line], second[in_line])) >= SOME_SURFACE * len(points)


def load_objects(folders):
    """Those that count, and why each of the others does not."""
    opening = ROBOTIQ_2F85.max_width
    items, left_out = [], {}
    for source in (source for folder in folders for source in find_sources(folder)):
        try:
            item = load_object(source)
        except bridge.ArmbridgeError as error:
            left_out[source.name] = str(error)
            continue
        if fits_the_hand(item, opening):
            items.append(item)
        else:
            left_out[source.name] = f"no two opposite faces are within {opening * 1000:.0f} mm"
    return items, left_out


def draw_alone(item, seed, as_modelled):
    """The scene, and a free spot on the other side of the table."""
    random = np.random.default_rng(seed)
    rest = resting_pose(item, None if as_modelled else Rotation.random(random_state=random).as_matrix())
    side = random.choice((1, -1))
    position, spot = random.uniform((0.4, 0.08), (0.6, 0.3)), random.uniform((0.42, -0.3), (0.58, -0.24))
    pose = make_pose(rotation_about(UP, random.uniform(-np.pi, np.pi)), (*position * (1, side), 0)) @ rest
    return scene_of(item.name, [(item, pose)]), np.array([*spot * (1, side), 0])


def pick_and_place(backend, cell, spot, random):
    model, data, name = backend.model, backend.data, "object0"
    mark = shared.point_at(backend, cell, cell.observe(), name, random)
    if mark is None:
        return Episode("no camera sees the object")
    height, up = data.body(name).xipos[2], data.body(name).xmat[6:].copy()
    held = cell.call("grasp", point=mark.id, tip=True)
    if held.status != "ok" or truth.touching(model, data, name) != {truth.ROBOT}:
        return Episode(f"grasp: {held.code}", held.message, false_claim=held.status == "ok")
    if held.tipped:  # it is to stand as it was gripped
        up = data.body(name).xmat[6:].copy()
    placed = cell.call("place", position=spot)
    backend.clock.sleep(0.5)
    error = float(np.linalg.norm(truth.middle_of(model, data, name) - spot))
    stands = up @ data.body(name).xmat[6:] > np.cos(TIPPED) or abs(data.body(name).xipos[2] - height) < SAME_HEIGHT
    there = error < ELSEWHERE and stands and truth.ROBOT not in truth.touching(model, data, name)
    if placed.status != "ok" or not there:
        detail = f"{placed.message} (truly {error * 1000:.0f} mm off, as it lay: {stands})"
        return Episode(f"place: {placed.code}" + ", though it is there" * bool(there), detail, placed.status == "ok")
    return Episode(detail="tipped" * held.tipped, error=error)


def run_alone(item, seed, sensors, as_modelled):
    scene, spot = draw_alone(item, seed, as_modelled)
    backend = SimBackend(scene, seed, sensors)
    with bridge.connect(backend, quiet=True) as cell:
        return pick_and_place(backend, cell, spot, np.random.default_rng(seed))


@dataclass
class Clearing:
    objects: int
    cleared: int = 0
    grasps: int = 0  # calls that moved the arm
    held: int = 0
    closings: int = 0
    false_claims: int = 0


def draw_heap(items, seed):
    random = np.random.default_rng(seed)
    chosen = [items[index] for index in random.choice(len(items), random.integers(6, 11), replace=len(items) < 10)]
    return scene_of("heap", heap(chosen, random)), {f"object{index}": item.name for index, item in enumerate(chosen)}


def clear_heap(backend, cell, names, random, note):
    """Mark the highest object that has not been refused since the heap last changed. What is set down is taken away."""
    model, data = backend.model, backend.data
    tally, left, tries, passed = Clearing(len(names)), list(names), Counter(), {}
    while choices := [name for name in left if name not in passed and tries[name] < TRIES]:
        name = max(choices, key=lambda name: data.body(name).xipos[2])
        mark = shared.point_at(backend, cell, cell.observe(), name, random)
        result = None if mark is None else cell.call("grasp", point=mark.id, tip=True)
        if result is None or (result.status != "ok" and not result.attempts):
            passed[name] = ("not seen", "") if result is None else (result.code, result.message)
            continue
        passed, tries[name] = {}, tries[name] + 1
        holds = truth.ROBOT in truth.touching(model, data, name) and "table" not in truth.touching(model, data, name)
        tally.grasps, tally.closings = tally.grasps + 1, tally.closings + result.attempts
        tally.false_claims += result.status == "ok" and not holds
        if result.status == "ok":
            result = cell.call("place", position=CLEARING_SPOT)
        if cell.observe().robot.gripping or result.code == Code.UNCONFIRMED:
            cell.call("gripper", width=gripper_of(backend.config).max_width)
        backend.clock.sleep(0.5)
        arrived = [each for each in left if data.body(each).xipos[1] < FAR_SIDE and data.body(each).xipos[2] > 0]
        if name in arrived:
            tally.held, tally.cleared = tally.held + 1, tally.cleared + 1
        else:
            note(f"{result.id.split('-')[0]}: {result.code}", names[name], result.message)
        for each in arrived:
            if each != name:
                note("left: came along with another", names[each], "")
            left.remove(each)
            _take_away(model, data, each)
        cell.call("move_to", position=(0.4, -0.2, 0.35), approach=(0, 0, -1))  # out of the cameras' way
    for name in left:
        code, message = passed.get(name, (f"{TRIES} grasps failed", ""))
        note(f"left: {code}", names[name], message)
    return tally


def _take_away(model, data, name):
    joint = data.joint(name)
    joint.qpos[:3], joint.qvel[:] = (-2, 0.5 * model.body(name).id, -0.4), 0
    model.dof_damping[model.joint(name).dofadr[0] :][:6] = 1e3  # it hangs there, and costs no contacts


def run_heap(items, seed, sensors):
    """One case. Each note is a cause, an object and the tool's message."""
    scene, names = draw_heap(items, seed)
    backend, notes = SimBackend(scene, seed, sensors), []
    backend.clock.sleep(0.5)
    with bridge.connect(backend, quiet=True) as cell:
        tally = clear_heap(backend, cell, names, np.random.default_rng(seed), lambda *note: notes.append(note))
    return {**asdict(tally), "notes": notes}


def main():
    parser = shared.parser(__doc__, 200)
    parser.add_argument("folders", type=Path, nargs="+", help="mesh files, or folders of them")
    parser.add_argument("--heaps", action="store_true", help="heaps of six to ten; --count is then of heaps")
    options = parser.parse_args()
    items, left_out = load_objects(options.folders)
    print(f"{len(items)} objects count, and {len(left_out)} are left out")
    for name, reason in left_out.items():
        print(f"  {name}: {reason}")
    if not items:
        parser.error("no object fits the hand")
    shared.warm_up()
    name = "scanned_heaps" if options.heaps else "scanned"
    with results.Run(name, options, objects=len(items), left_out=list(left_out)) as run:
        for index, seed in enumerate(results.seeds(options)):
            if options.heaps:
                run.add(seed=seed, **run_heap(items, seed, options.sensors))
            else:  # the objects take turns: first as modelled, then dropped at random
                item, as_modelled = items[index % len(items)], index < len(items)
                episode = run_alone(item, seed, options.sensors, as_modelled)
                run.add(seed=seed, object=item.name, as_modelled=as_modelled, **episode.fields())


if __name__ == "__main__":
    main()
