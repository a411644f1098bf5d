"""Frames from a folder of colour and depth images, with a file of intrinsics."""

import re
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from bridge.errors import ArmbridgeError
from bridge.geometry import Array
from bridge.ports import Frame

from .lens import read_lens

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".npy")
MAX_FILE_SIZE = 100_000_000  # bytes
KIND = re.compile(r"depth|colou?r|rgb")


def read_images(folder: Path, intrinsics: Path | None, depth_unit: float | None) -> Iterator[Frame]:
    """Pairs are files whose paths differ only in "depth" for "color", "colour" or "rgb". They go by their numbers."""
    files = [path for pattern in ("*", "*/*") for path in sorted(folder.glob(pattern)) if not path.name.startswith(".")]
    colours: dict[str, Path] = {}
    depths: dict[str, Path] = {}
    for path in files:
        name = str(path.relative_to(folder).with_suffix("")).lower()
        if path.suffix.lower() in IMAGE_SUFFIXES and KIND.search(name):
            (depths if "depth" in name else colours)[KIND.sub("", name)] = path
    if not depths:
        raise ArmbridgeError(f"{folder} has no depth images: name them as 000-depth.png, beside 000-color.png")
    if alone := [path for key, path in depths.items() if key not in colours]:
        raise ArmbridgeError(f'{alone[0]} has no colour image, whose name would have "color" or "rgb" for "depth"')
    lens = read_lens(intrinsics or _intrinsics_among(files, folder))
    for key in sorted(depths, key=lambda key: ([int(digits) for digits in re.findall(r"\d+", key)], key)):
        rgb = cv2.cvtColor(_read(colours[key], cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)
        yield lens.frame(rgb, _read(depths[key], cv2.IMREAD_UNCHANGED), depth_unit, str(depths[key]))


def _intrinsics_among(files: list[Path], folder: Path) -> Path:
    found = [path for path in files if path.suffix.lower() in (".json", ".yaml", ".yml")]
    named = [path for path in found if re.search("intrinsic|camera", path.name.lower())] or found
    if len(named) != 1:
        problem = f"has {len(named)} files that may hold the intrinsics" if named else "has no JSON or YAML intrinsics"
        raise ArmbridgeError(f"{folder} {problem}: name one as the intrinsics")
    return named[0]


def _read(path: Path, mode: int) -> Array:
    try:
        if path.stat().st_size > MAX_FILE_SIZE:
            raise ArmbridgeError(f"{path} is larger than {MAX_FILE_SIZE // 10**6} MB")
        if path.suffix.lower() == ".npy" and mode == cv2.IMREAD_UNCHANGED:
            return np.squeeze(np.load(path, mmap_mode="r"))
        pixels = cv2.imdecode(np.fromfile(path, np.uint8), mode)
    except (OSError, ValueError, EOFError, cv2.error) as error:
        raise ArmbridgeError(f"{path} cannot be read as an image: {' '.join(str(error).split()):.200}") from error
    if pixels is None:
        raise ArmbridgeError(f"{path} cannot be read as an image")
    return pixels
