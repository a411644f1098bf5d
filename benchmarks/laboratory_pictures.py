"""Take the picture of each bench for docs/laboratory.md, with the wrist camera from where the arm starts."""

import contextlib
from pathlib import Path

from PIL import Image

from bridge.suites.lab import LabBackend
from bridge.suites.lab.experiments import EXPERIMENTS

FOLDER = Path(__file__).parent.parent / "docs" / "images" / "lab"
ABOVE_THE_FINGERS = slice(20, 370)


def main():
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name in EXPERIMENTS:
        with contextlib.closing(LabBackend(name, seed=1)) as backend:
            frames = backend.cameras.capture(["wrist", "left"])
        picture = Image.new("RGB", (960, 350))
        picture.paste(Image.fromarray(frames["wrist"].rgb[ABOVE_THE_FINGERS]))
        picture.paste(Image.fromarray(frames["left"].rgb[70:420, 120:440]), (640, 0))
        picture.quantize(96, Image.Quantize.FASTOCTREE).save(FOLDER / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main()
