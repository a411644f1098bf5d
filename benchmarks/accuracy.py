"""mark_point and move_to against the simulator's truth."""

from itertools import product

import numpy as np

import bridge
from benchmarks import results
from bridge.geometry import angle_between, frame_from_axes, make_pose, norm
from bridge.motion.goals import HALF_TURN
from bridge.sim_backend import SimBackend, truth
from bridge.sim_backend.model import FLANGE
from bridge.sim_backend.scenes.layouts import NEIGHBOURS

TABLE_SPOTS = 4


def mark_errors(backend, cell, random):
    """(error, stated uncertainty) for a random pixel of each object, and of the table, in each camera.

    Both are None for a mark that is refused.
    """
    model, data, seen = backend.model, backend.data, cell.observe()
    for camera, image in seen.images.items():
        objects = [
            truth.visible_pixels(model, data, camera, name)
            for name in ("target", *(f"other{i}" for i in range(NEIGHBOURS)))
        ]
        spots = random.uniform((0.3, -0.35, 0), (0.7, 0.35, 0), (TABLE_SPOTS, 3))
        pixels = [random.choice(pixels) for pixels in objects if len(pixels)] + [
            np.rint(image.project(spot)) for spot in spots
        ]
        axes = data.camera(camera).xmat.reshape(3, 3) * (1, -1, -1)
        for pixel in pixels:
            found = cell.call("mark_point", observation=seen.id, camera=camera, pixel=pixel)
            if found.status != "ok":
                yield None, None
            else:
                ray = axes @ np.linalg.solve(image.intrinsics, (*pixel, 1))
                true = truth.cast_rays(model, data, data.camera(camera).xpos, ray[None])[1][0]
                yield norm(true - found.position), found.uncertainty


def move_errors(backend, cell, random):
    """Metres and radians from a random pose, at the true flange; None if the move was refused or failed."""
    position = random.uniform((0.35, -0.3, 0.3), (0.65, 0.3, 0.45))
    rotation = frame_from_axes((*random.uniform(-0.5, 0.5, 2), -1), (*random.normal(size=2), 0))
    if cell.call("move_to", position=position, approach=rotation[:, 2], jaw=rotation[:, 0]).status != "ok":
        return None
    flange = backend.data.site(FLANGE)
    tool = make_pose(flange.xmat.reshape(3, 3), flange.xpos) @ make_pose(None, backend.config.tool.point)
    return norm(tool[:3, 3] - position), min(angle_between(pose, rotation) for pose in (tool, tool @ HALF_TURN))


def main():
    options = results.parser(__doc__, 30).parse_args()
    with results.Run("accuracy", options) as run:
        for seed, sensors in product(results.seeds(options), ("ideal", "realistic")):
            backend, random = SimBackend("clutter", seed, sensors), np.random.default_rng(seed)
            with bridge.connect(backend) as cell:
                marks = list(mark_errors(backend, cell, random))
                offset, turn = move_errors(backend, cell, random) or (None, None)
            run.add(seed=seed, sensors=sensors, offset=offset, turn=turn, marks=marks)


if __name__ == "__main__":
    main()
