"""What the benchmarks share: options, a warm-up, and a way to point at objects."""

from contextlib import redirect_stderr, redirect_stdout, suppress
from io import StringIO

import bridge
from benchmarks import results
from bridge import cli
from bridge.demo.program import put_sponge_in_tray
from bridge.sim_backend import truth


def parser(description, count):
    arguments = results.parser(description, count)
    arguments.add_argument("--sensors", choices=("ideal", "realistic", "field"), default="realistic")
    return arguments


def warm_up():
    """Load the libraries and the compiled kernels, which a process does once."""
    with bridge.connect("sim", sensors="realistic") as cell:
        put_sponge_in_tray(cell)


def command(*words):
    """Run an `armbridge` command in this process. Returns what it printed, and its errors."""
    with redirect_stdout(StringIO()) as out, redirect_stderr(StringIO()) as errors, suppress(SystemExit):
        cli.main([str(word) for word in words])
    return out.getvalue(), errors.getvalue().strip()


def point_at(backend, cell, seen, name, random):
    """Stand in for an agent's eyes: mark a random pixel of a body, in the fixed camera that shows most of it."""
    choices = {}
    for camera, image in seen.images.items():
        if camera != "wrist" or not any(map(len, choices.values())):
            pixels = truth.visible_pixels(backend.model, backend.data, camera, name)
            choices[camera] = pixels[image.depth[pixels[:, 1], pixels[:, 0]] > 0]
    camera = max(choices, key=lambda camera: len(choices[camera]))
    if len(choices[camera]) == 0:
        return None
    return cell.mark_point(seen.id, camera, random.choice(choices[camera]))
