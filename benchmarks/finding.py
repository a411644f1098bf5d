"""segment and find among six scanned objects: size and centre, the right one first, time and memory.

An object is asked for by the name of its file or folder, or by the words given with --call. Names need the `vision`
extra. The simulator's truth judges, and a refusal counts as a miss.
"""

import re
import resource
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial import KDTree

import bridge
from benchmarks import shared
from bridge.geometry import UP, make_pose, rotation_about, shifted, transform
from bridge.sim_backend import SimBackend, truth
from bridge.sim_backend.scenes.scanned.files import find_sources
from bridge.sim_backend.scenes.scanned.layouts import resting_pose, scene_of
from bridge.sim_backend.scenes.scanned.objects import load_object

SHOWN = 6
AREA = (0.33, -0.33), (0.68, 0.33)
APART, TOUCHING = 0.025, 0.003  # metres between sampled surfaces, seen from above and in space
WITHIN = 0.004
SAME_OBJECT = 0.02  # metres by which the centre and each side may be off, for a result to count as that object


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


class Tally:
    def __init__(self):
        self.errors, self.times, self.counts = [], defaultdict(list), Counter()

    def timed(self, label, cell, tool, **arguments):
        began = time.process_time()
        result = cell.call(tool, **arguments)
        self.times[label].append(time.process_time() - began)
        return result


def run_scene(items, seed, options, tally):
    chosen, scene = draw(items, seed, options.touching)
    backend, random = SimBackend(scene, seed, options.sensors), np.random.default_rng(seed)
    with bridge.connect(backend, quiet=True) as cell:
        cell.observe()
        tally.counts["listed"] += len(tally.timed("find, no words", cell, "find").objects) == len(chosen)
        seen = cell.observe()
        for index, item in enumerate(chosen):
            pose, first = truth.pose_of(backend.data, f"object{index}"), "first" if index == 0 else "later"
            if options.names:
                result = tally.timed(f"find by name, {first} of an observation", cell, "find", text=item.words)
                if result.unmatched or result.status != "ok":
                    raise SystemExit(result.message)
                right = bool(result.objects) and is_on(result.objects[0], backend, index, chosen)
                tally.counts["first"] += right
                if not right:
                    print(f"  {seed} {item.words}: {'another was first' if result.objects else 'no match'}", flush=True)
            mark = shared.point_at(backend, cell, seen, f"object{index}", random)
            parted = options.names and options.touching
            result = mark and tally.timed(
                f"segment, {first} of an observation", cell, "segment", point=mark.id, touching=parted
            )
            tally.errors.append(errors_of(result.object, item, pose) if result and result.object else (np.inf, np.inf))
            if max(errors := np.multiply(tally.errors[-1], 1000)) > WITHIN * 1000:
                print(f"  {seed} {item.words}: centre {errors[0]:.0f} mm off, and a side {errors[1]:.0f}", flush=True)
        if options.names and (absent := [item for item in items if item not in chosen]):
            tally.counts["absent"] += not cell.find(random.choice(absent).words).objects


def is_on(found, backend, index, chosen):
    """Whether that object is the one whose box the result's is most like."""
    misfits = [
        sum(errors_of(found, item, truth.pose_of(backend.data, f"object{at}"))) for at, item in enumerate(chosen)
    ]
    return int(np.argmin(misfits)) == index


def main(arguments=None):
    parser = shared.parser(__doc__, 20)
    parser.add_argument("folders", type=Path, nargs="+", help="mesh files, or folders of them")
    parser.add_argument("--names", action="store_true", help="also find each object by its name")
    parser.add_argument("--touching", action="store_true", help="in pairs; with --names, segment uses SAM")
    parser.add_argument("--call", action="append", default=[], metavar="NAME=WORDS", help="what to ask for")
    options = parser.parse_args(arguments)
    words = dict(each.split("=", 1) for each in options.call)
    items = []
    for source in (source for folder in options.folders for source in find_sources(folder)):
        try:
            items.append(Item(source, words))
        except bridge.ArmbridgeError as error:
            print(f"  left out: {error}")
    if len(items) < SHOWN:
        parser.error(f"it needs {SHOWN} objects, and found {len(items)}")
    with bridge.connect("sim", sensors=options.sensors, quiet=True) as cell:
        began = time.process_time()
        cell.find("sponge" if options.names else "")
        print(f"the first find of the process, which loads what it needs: {time.process_time() - began:.1f} s")
    tally = Tally()
    for seed in shared.seeds(options):
        run_scene(items, seed, options, tally)
    report(tally, options, len(items))


def report(tally, options, items):
    errors, total = np.array(tally.errors), len(tally.errors)
    print(f"{options.count} scenes from {items} objects, {options.sensors} sensors")
    print(f"  find with no words lists {SHOWN}: {shared.rate(tally.counts['listed'], options.count)}")
    print(f"  segment gives the object: {shared.rate((errors.max(1) < SAME_OBJECT).sum(), total)}")
    for name, column in zip(("centre", "worst side"), errors.T, strict=True):
        within, median = shared.rate((column <= WITHIN).sum(), total), np.median(column) * 1000
        print(f"  {name} within {WITHIN * 1000:.0f} mm: {within}; median {median:.1f} mm")
    if options.names:
        print(f"  the right one first: {shared.rate(tally.counts['first'], total)}")
        print(f"  an absent object's name matches nothing: {shared.rate(tally.counts['absent'], options.count)}")
    for label, seconds in tally.times.items():
        print(f"  processor time of {label}: {shared.spread(seconds, 1, 's')}")
    print(
        f"  peak memory, with the simulator: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9:.2f} GB"
    )


if __name__ == "__main__":
    main()
