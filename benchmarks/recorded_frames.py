"""On recorded RGB-D frames: how much bare table is taken for an obstacle, and how often `uncertainty` holds a mark.

FOLDER is a folder of images as the recorded backend reads it, such as data/demo of NVlabs/UnseenObjectClustering.
Nobody surveyed those tables, so the truth is a plane through each frame's own table: a scale error cannot show.
"""

from pathlib import Path

import cv2
import numpy as np

import bridge
from benchmarks import results
from bridge.perception.monitor import CameraMonitor
from bridge.perception.view import plane_of
from bridge.robot_backend.recorded import RecordedBackend
from bridge.robot_backend.recorded.backend import CAMERA
from bridge.robot_backend.recorded.images import read_images

DEVELOPED_ON = (0, 3, 6)  # of the nine frames named above
THING = 0.025  # metres from the plane. Noise never reaches so far, and the product's own thresholds are far lower.
MARGIN = 20  # pixels round an object or a hole that are not called bare
MARKS = 200


def bare_table(image):
    """The pixels of the table, each pixel's point, and the plane's normal and offset, by least squares."""
    points = image.pose[:3, 3] + image.rays(np.indices(image.depth.shape[::-1]).T) * image.depth[..., None]
    near = ((np.abs(points[..., 2]) < THING) & (image.depth > 0)).astype(np.uint8)
    bare = cv2.erode(near, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * MARGIN + 1,) * 2)) > 0
    middle = points[bare].mean(0)
    normal = np.linalg.svd(points[bare][::10] - middle, full_matrices=False)[2][2]
    return bare, normal, normal @ middle


def measure(folder, number, scale, picture):
    """The share of bare pixels taken for an obstacle, and for each mark its error and its uncertainty."""
    with bridge.connect(RecordedBackend(folder, number), quiet=True) as cell:
        true = cell.observe().images[CAMERA]
    bare, normal, offset = bare_table(true)
    backend = RecordedBackend(folder, number, pose=true.pose, depth_unit=0.001 * scale)
    with bridge.connect(backend, quiet=True) as cell:
        seen = cell.observe()
        pixels = np.random.default_rng(number).choice(np.argwhere(bare)[:, ::-1], MARKS)
        marks = [cell.mark_point(seen.id, CAMERA, pixel) for pixel in pixels]
    eye, rays = true.pose[:3, 3], true.rays(pixels)
    truths = eye + rays * ((offset - normal @ eye) / (rays @ normal))[:, None]
    errors = np.linalg.norm([mark.position for mark in marks] - truths, axis=1)
    monitor, taken = CameraMonitor(backend.config), np.zeros(bare.shape, bool)
    view = monitor.views(seen, {})[CAMERA]
    taken.flat[view.raised(plane_of(monitor.config.table), np.inf)[0]] = True
    if picture is not None:
        rgb = true.rgb // 2 + 100 * bare[..., None].astype(np.uint8)
        rgb[taken & bare] = (255, 0, 0)
        cv2.imwrite(str(picture / f"{number}.png"), rgb[..., ::-1])
    return taken[bare].mean(), errors, np.array([mark.uncertainty for mark in marks])


def main():
    parser = results.parser(__doc__, seeded=False)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--frames", type=int, nargs="+", help=f"their numbers (default: all but {DEVELOPED_ON})")
    parser.add_argument("--scale", type=float, default=1.0, help="multiply depth by this, and keep the true pose")
    parser.add_argument("--pictures", type=Path, help="a folder for pictures of what is bare, and what is mistaken")
    options = parser.parse_args()
    count = sum(1 for _ in read_images(options.folder, None, None))
    with results.Run("recorded_frames", options) as run:
        for number in options.frames or [number for number in range(count) if number not in DEVELOPED_ON]:
            share, errors, stated = measure(options.folder, number, options.scale, options.pictures)
            run.add(frame=number, mistaken=share, held=sum(errors <= stated), marks=MARKS, stated=np.median(stated))


if __name__ == "__main__":
    main()
