"""Is a mark's uncertainty true, is a camera that turns by a degree noticed, and is one that does not left alone?

Each scene is marked at random pixels, and an object is picked and placed, in which any warning is a false alarm.
The arm then goes home, and each camera in turn is turned about a random axis and looked through once.
"""

from collections import Counter

import mujoco
import numpy as np

import bridge
from benchmarks import pick_and_place, shared
from bridge.geometry import unit
from bridge.sim_backend import SimBackend, truth
from bridge.sim_backend.scenes.layouts import LAYOUTS, draw_pick

MARKS = 10  # for each camera: half on the object, and half anywhere within reach
WARNING = "camera is left out"


def try_marks(backend, cell, random, counts):
    seen = cell.observe()
    for name, image in seen.images.items():
        camera = backend.data.camera(name)
        on_object = truth.visible_pixels(backend.model, backend.data, name, "target")
        anywhere = random.integers(image.depth.shape[::-1], size=(MARKS // 2, 2))
        for kind, pixels in (("anywhere", anywhere), ("on objects", random.permutation(on_object)[: MARKS // 2])):
            local = np.column_stack([pixels, np.ones(len(pixels))]) @ np.linalg.inv(image.intrinsics).T
            rays = local @ (camera.xmat.reshape(3, 3) * (1, -1, -1)).T
            for pixel, point in zip(
                pixels, truth.cast_rays(backend.model, backend.data, camera.xpos, rays)[1], strict=True
            ):
                mark = cell.call("mark_point", observation=seen.id, camera=name, pixel=pixel)
                if mark.status == "ok" and np.linalg.norm(point) < 1 and point[2] > -0.01:
                    counts[kind] += 1
                    counts[kind, "held"] += np.linalg.norm(mark.position - point) <= mark.uncertainty


def try_turns(backend, cell, random, counts):
    for name in cell.config.cameras:
        quaternion = backend.model.camera(name).quat
        before, axis = quaternion.copy(), unit(random.normal(size=3))
        mujoco.mju_quatIntegrate(quaternion, axis, np.radians(1))
        noticed = f"The {name} {WARNING}" in cell.observe().message
        quaternion[:] = before
        counts["turns"] += 1
        counts["noticed"] += noticed
        if not noticed:
            print(f"  missed: {name}, about {axis.round(2)} in MuJoCo's camera frame")


def run_scene(seed, sensors, counts):
    pick, random = draw_pick(LAYOUTS[seed // 12 % len(LAYOUTS)], seed), np.random.default_rng([seed, 1])
    backend = SimBackend(pick.scene, seed, sensors)
    with bridge.connect(backend, quiet=True) as cell:
        home, capture = cell.observe().robot, backend.cameras.capture
        try_marks(backend, cell, random, counts)
        backend.cameras.capture = lambda names: counts.update(["looks"]) or capture(names)
        call, results = cell.call, []
        cell.call = lambda *tool, **arguments: results.append(call(*tool, **arguments)) or results[-1]
        pick_and_place._pick_and_place(backend, cell, pick, np.random.default_rng(seed))
        cell.call("gripper", width=home.gripper_width)
        cell.call("move_to", position=home.position, approach=home.approach, jaw=home.jaw)
        cell.call, backend.cameras.capture = call, capture
        counts["calls"] += len(results)
        for result in results:
            if WARNING in result.message:
                counts["false alarms"] += 1
                print(f"  seed {seed}: {result.message}")
        try_turns(backend, cell, random, counts)


def main(arguments=None):
    parser = shared.parser(__doc__, 500)
    parser.set_defaults(sensors="field")
    options, counts = parser.parse_args(arguments), Counter()
    for seed in shared.seeds(options):
        run_scene(seed, options.sensors, counts)
    for kind in ("anywhere", "on objects"):
        print(f"Marks {kind} within their uncertainty: {shared.rate(counts[kind, 'held'], counts[kind])}")
    print(f"Turns of 1 degree noticed at the next look: {shared.rate(counts['noticed'], counts['turns'])}")
    print(f"False alarms: {counts['false alarms']} in {counts['calls']} calls, with {counts['looks']} looks")


if __name__ == "__main__":
    main()
