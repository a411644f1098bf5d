"""Is a mark's uncertainty true, is a camera that turns by a degree noticed, and is one that does not left alone?

Each scene is marked at random pixels, and an object is picked and placed, in which any warning is a false alarm.
The arm then goes home, and each camera in turn is turned about a random axis and looked through once.
"""

import mujoco
import numpy as np

import bridge
from benchmarks import pick_and_place, results, shared
from bridge.geometry import unit
from bridge.sim_backend import SimBackend, truth
from bridge.sim_backend.scenes.layouts import LAYOUTS, draw_pick

MARKS = 10  # for each camera: half on the object, and half anywhere within reach
WARNING = "camera is left out"


def try_marks(backend, cell, random):
    """By kind, whether each mark's uncertainty holds the true point."""
    held = {"anywhere": [], "on objects": []}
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
                    held[kind].append(np.linalg.norm(mark.position - point) <= mark.uncertainty)
    return held


def try_turns(backend, cell, random):
    for name in cell.config.cameras:
        quaternion = backend.model.camera(name).quat
        before, axis = quaternion.copy(), unit(random.normal(size=3))
        mujoco.mju_quatIntegrate(quaternion, axis, np.radians(1))
        noticed = f"The {name} {WARNING}" in cell.observe().message
        quaternion[:] = before
        yield name, noticed


def run_scene(seed, sensors):
    pick, random = draw_pick(LAYOUTS[seed // 12 % len(LAYOUTS)], seed), np.random.default_rng([seed, 1])
    backend = SimBackend(pick.scene, seed, sensors)
    with bridge.connect(backend, quiet=True) as cell:
        home, marks = cell.observe().robot, try_marks(backend, cell, random)
        call, answers = cell.call, []
        cell.call = lambda *tool, **arguments: answers.append(call(*tool, **arguments)) or answers[-1]
        pick_and_place.pick_and_place(backend, cell, pick, np.random.default_rng(seed))
        cell.call("gripper", width=home.gripper_width)
        cell.call("move_to", position=home.position, approach=home.approach, jaw=home.jaw)
        cell.call = call
        return {
            "marks": {kind: (sum(held), len(held)) for kind, held in marks.items()},
            "calls": len(answers),
            "false_alarms": [answer.message for answer in answers if WARNING in answer.message],
            "noticed": dict(try_turns(backend, cell, random)),
        }


def main():
    parser = shared.parser(__doc__, 500)
    parser.set_defaults(sensors="field")
    options = parser.parse_args()
    with results.Run("camera_checks", options) as run:
        for seed in results.seeds(options):
            run.add(seed=seed, **run_scene(seed, options.sensors))


if __name__ == "__main__":
    main()
