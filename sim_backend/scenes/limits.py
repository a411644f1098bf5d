"""How large a scene would become, told from its text: MuJoCo expands a file before anything can be asked of it."""

import math
import os
import re
from collections import Counter
from pathlib import Path

from bridge.errors import ArmbridgeError
from bridge.text import read_text

MAX_FILE_SIZE = 20_000_000  # bytes
MAX_NESTING = 20  # of included and attached files
LIMITS = {
    "elements": 100_000,
    "replicated elements": 25_000,
    "degrees of freedom": 6_000,
    "generated pixels and numbers": 50_000_000,
}
ELEMENTS, COPIES, FREEDOMS, NUMBERS = LIMITS
JOINT_FREEDOMS = {"free": 6, "floating": 6, "ball": 3, "spherical": 3, "planar": 3, "fixed": 0}

# MuJoCo reads more than well-formed XML, so an XML parser would pass over some files.
_TAG = re.compile(r"""<!--.*?(?:-->|\Z)|<(/?)([\w:]++)((?:"[^"]*+"|'[^']*+'|[^"'<>])*+)>""", re.DOTALL)
_ATTRIBUTE = re.compile(r"""(?<!\w)(\w++)\s*+=\s*+(["'])(.*?)\2""", re.DOTALL)


def check_size(name: str, text: str, folder: Path | None) -> None:
    """Raise if the scene, with what it includes, attaches and replicates, is past one of `LIMITS`."""
    _Survey(name, folder).measure(text, folder, 0)


class _Survey:
    def __init__(self, name: str, folder: Path | None) -> None:
        self._name, self._folder = name, folder
        self._files: dict[Path, Counter[str]] = {}
        self._models: dict[str | None, Counter[str]] = {}  # those that can be attached

    def measure(self, text: str, folder: Path | None, nesting: int) -> Counter[str]:
        size: Counter[str] = Counter()
        copies = [1]
        for closing, tag, rest in (found.groups() for found in _TAG.finditer(text) if found[2]):
            if closing:
                copies = copies[:-1] or [1] if tag == "replicate" else copies
                continue
            attributes = {name: value for name, _, value in _ATTRIBUTE.findall(rest)}
            own = _size_of(tag, attributes) + self._drawn_in(tag, attributes, folder, nesting)
            if copies[-1] > 1:
                own[COPIES] = own[ELEMENTS]
            if tag == "replicate":
                count = _product(attributes.get("count"))
                own[COPIES] += count if count > LIMITS[COPIES] else 0  # even of nothing
                copies += [] if rest.endswith("/") else [copies[-1] * count]
            for kind, amount in own.items():
                size[kind] += amount * copies[-2 if tag == "replicate" and not rest.endswith("/") else -1]
                if size[kind] > LIMITS[kind]:
                    raise ArmbridgeError(
                        f"scene {self._name} is too large: <{tag}> takes it past the limit of {LIMITS[kind]:,} {kind}"
                    )
        return size

    def _drawn_in(self, tag: str, attributes: dict[str, str], folder: Path | None, nesting: int) -> Counter[str]:
        if tag == "attach":
            largest = max(self._models.values(), key=lambda size: size[ELEMENTS], default=Counter())
            return self._models.get(attributes.get("model"), largest)
        if tag not in ("include", "model") or "file" not in attributes:
            return Counter()
        size = self._of_file(attributes["file"], folder, nesting)
        if tag == "include":
            return size
        self._models[attributes.get("name", attributes["file"])] = size
        return Counter()

    def _of_file(self, name: str, folder: Path | None, nesting: int) -> Counter[str]:
        places = [place / name for place in (self._folder, folder) if place is not None]
        path = next((place for place in places if os.path.isfile(place)), None)  # noqa: PTH113  # Path's may raise
        if path is None or path.suffix in (".mjb", ".mjz"):
            return Counter()  # MuJoCo will say what is missing
        if nesting >= MAX_NESTING:
            raise ArmbridgeError(f"scene {self._name} nests over {MAX_NESTING} files: does {name} include itself?")
        if (path := path.resolve()) not in self._files:
            text = read_text(path, "included scene file", MAX_FILE_SIZE)
            self._files[path] = self.measure(text, path.parent, nesting + 1)
        return self._files[path]


def _size_of(tag: str, attributes: dict[str, str]) -> Counter[str]:
    """What one element becomes, without its children."""
    size = Counter({ELEMENTS: 1})
    if tag in ("joint", "freejoint"):
        size[FREEDOMS] = 6 if tag == "freejoint" else JOINT_FREEDOMS.get(attributes.get("type", ""), 1)
    elif tag in ("flexcomp", "composite") and "count" in attributes:
        size[ELEMENTS] = points = _product(attributes["count"])
        if attributes.get("dof", "full") in ("full", "radial") and attributes.get("rigid") != "true":
            size[FREEDOMS] = points * (1 if attributes.get("dof") == "radial" else 3)
    elif tag == "texture" and "width" in attributes:
        width = _product(attributes["width"])
        size[NUMBERS] = width * (_product(attributes.get("height")) if attributes.get("type") == "2d" else 6 * width)
    elif tag == "hfield":
        size[NUMBERS] = _product(attributes.get("nrow")) * _product(attributes.get("ncol"))
    elif tag == "size":
        size[ELEMENTS] = sum(
            _product(value) for name, value in attributes.items() if name.startswith(("nkey", "nuser_"))
        )
        size[NUMBERS] = _product(attributes.get("nuserdata"))
    elif tag == "numeric":
        size[NUMBERS] = _product(attributes.get("size"))
    return size


def _product(numbers: str | None) -> int:
    """1 for what is no whole number, which MuJoCo will refuse."""
    return math.prod(max(1, int(word[:18])) for word in re.findall(r"[0-9]+", numbers or "")[:3])
