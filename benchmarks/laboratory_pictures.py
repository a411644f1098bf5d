"""Take the picture of each bench for docs/laboratory.md, with the wrist camera from where the arm starts."""

import contextlib
import sys
from pathlib import Path

from PIL import Image

from bridge.suites.lab import LabBackend
from bridge.suites.lab.experiments import EXPERIMENTS

FOLDER = Path(__file__).parent.parent / "docs" / "images" / "lab"
ABOVE_THE_FINGERS = slice(0, 385)


def main(names):
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name in names or EXPERIMENTS:
        with contextlib.closing(LabBackend(name, seed=1)) as backend:
            picture = Image.fromarray(backend.cameras.capture(["wrist"])["wrist"].rgb[ABOVE_THE_FINGERS])
        picture.quantize(48, Image.Quantize.FASTOCTREE).save(FOLDER / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main(sys.argv[1:])
