"""segment and find among six scanned objects: size and centre, the right one first, time and memory.

An object is asked for by the name of its file or folder, or by the words given with --call. Names need the `vision`
extra. The simulator's truth judges, and a refusal counts as a miss.
"""

import re
import resource
import time
from collections import defaultdict
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial import KDTree

import bridge
from benchmarks import results, shared
from bridge.geometry import UP, make_pose, rotation_about, shifted, transform
from bridge.sim_backend import SimBackend, truth
from bridge.sim_backend.scenes.scanned.files import find_sources
from bridge.sim_backend.scenes.scanned.layouts import resting_pose, scene_of
from bridge.sim_backend.scenes.scanned.objects import load_object

SHOWN = 6
AREA = (0.33, -0.33), (0.68, 0.33)
APART, TOUCHING = 0.025, 0.003  # metres between sampled surfaces, seen from above and in space


class Item:
    def __init__(self, source, words):
        self.scan = load_object(source)
        self.words = words.get(source.name) or re.sub(r"[\d_-]+", " ", source.name).strip()
        self.rest = resting_pose(self.scan)
        self.samples = trimesh.sample.sample_surface(self.scan.surface, 4000, seed=0)[0]


def draw(items, seed, touching):
    """Each as it was modelled to stand, anywhere and at any yaw. With `touching`, pushed together in pairs."""
    random = np.random.default_rng(seed)
    chosen, poses = [items[index] for index in random.permutation(len(items))[:SHOWN]], []
    for attempt in range(100_000):
        poses = poses[: len(poses) * (attempt % 300 > 0)]
        item, taken = (
            chosen[len(poses)],
            [transform(*each) for each in zip(poses, (c.samples for c in chosen), strict=False)],
        )
        pose = make_pose(rotation_about(UP, random.uniform(-np.pi, np.pi)), (*random.uniform(*AREA), 0)) @ item.rest
        if gap(transform(pose, item.samples), taken, 2) < APART:
            continue
        if touching and len(poses) % 2:
            towards = (poses[-1][:3, 3] - pose[:3, 3]) * (1, 1, 0)
            while (left := gap(transform(pose, item.samples), taken, 3)) > TOUCHING and towards @ (poses[-1] - pose)[
                :3, 3
            ] > 0:
                pose = shifted(pose, towards / np.linalg.norm(towards) * (left - TOUCHING / 2))
        if len(poses := [*poses, pose]) == len(chosen):
            return chosen, scene_of("finding", [(each.scan, pose) for each, pose in zip(chosen, poses, strict=True)])
    raise SystemExit(f"{SHOWN} of these objects do not fit on the table")


def gap(points, others, axes):
    return min((KDTree(each[:, :axes]).query(points[:, :axes])[0].min() for each in others), default=np.inf)


def errors_of(found, item, pose):
    """Of the centre, and of the worst side, against the box round the true mesh along the result's own axes."""
    local = transform(pose, item.scan.surface.vertices) @ np.transpose(found.axes)
    centre = (local.min(0) + local.max(0)) / 2 @ found.axes
    return np.linalg.norm(centre - found.centre), np.abs(np.ptp(local, axis=0) - found.size).max()


def run_scene(items, seed, options):
    """One case. Errors are in metres, and None where `segment` gave no object."""
    chosen, scene = draw(items, seed, options.touching)
    backend, random = SimBackend(scene, seed, options.sensors), np.random.default_rng(seed)
    case, times = {"objects": []}, defaultdict(list)

    def timed(label, tool, **arguments):
        began = time.process_time()
        result = cell.call(tool, **arguments)
        times[label].append(time.process_time() - began)
        return result

    with bridge.connect(backend, quiet=True) as cell:
        cell.observe()
        case["listed"] = len(timed("`find` with no words", "find").objects)
        seen = cell.observe()
        for index, item in enumerate(chosen):
            case["objects"].append(entry := {"words": item.words})
            when = "later" if index else "first of an observation"
            if options.names:
                result = timed(f"`find` by name, {when}", "find", text=item.words)
                if result.unmatched or result.status != "ok":
                    raise SystemExit(result.message)
                entry["first"] = bool(result.objects) and is_on(result.objects[0], backend, index, chosen)
            mark = shared.point_at(backend, cell, seen, f"object{index}", random)
            parted = options.names and options.touching
            result = mark and timed(f"`segment`, {when}", "segment", point=mark.id, touching=parted)
            pose, found = truth.pose_of(backend.data, f"object{index}"), result and result.object
            entry["centre"], entry["side"] = errors_of(found, item, pose) if found else (None, None)
        if options.names and (absent := [item for item in items if item not in chosen]):
            case["absent_unmatched"] = not cell.find(random.choice(absent).words).objects
    return case | {"times": times, "peak_memory": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024}


def is_on(found, backend, index, chosen):
    """Whether that object is the one whose box the result's is most like."""
    misfits = [
        sum(errors_of(found, item, truth.pose_of(backend.data, f"object{at}"))) for at, item in enumerate(chosen)
    ]
    return int(np.argmin(misfits)) == index


def main():
    parser = shared.parser(__doc__, 20)
    parser.add_argument("folders", type=Path, nargs="+", help="mesh files, or folders of them")
    parser.add_argument("--match", default="*", metavar="PATTERN", help="only objects whose names match")
    parser.add_argument("--names", action="store_true", help="also find each object by its name")
    parser.add_argument("--touching", action="store_true", help="in pairs; with --names, segment uses SAM")
    parser.add_argument("--call", action="append", default=[], metavar="NAME=WORDS", help="what to ask for")
    options = parser.parse_args()
    words = dict(each.split("=", 1) for each in options.call)
    items = []
    sources = (source for folder in options.folders for source in find_sources(folder))
    for source in (source for source in sources if fnmatch(source.name, options.match)):
        try:
            items.append(Item(source, words))
        except bridge.ArmbridgeError as error:
            print(f"  left out: {error}")
    if len(items) < SHOWN:
        parser.error(f"it needs {SHOWN} objects, and found {len(items)}")
    with bridge.connect("sim", sensors=options.sensors, quiet=True) as cell:
        began = time.process_time()
        cell.find("sponge" if options.names else "")
        first_find = time.process_time() - began
    name = "finding_names" if options.names else "finding"
    with results.Run(name, options, objects=len(items), shown=SHOWN, first_find=first_find) as run:
        for seed in results.seeds(options):
            run.add(seed=seed, **run_scene(items, seed, options))


if __name__ == "__main__":
    main()
