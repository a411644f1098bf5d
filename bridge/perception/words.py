"""The words that geometry and colour can vouch for."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from bridge.geometry import Array, invert, norm, transform
from bridge.perception.cloud import Cloud
from bridge.perception.objects import SeenObject

# The hue in degrees at which each colour ends.
HUES = {"red": 16, "orange": 41, "yellow": 72, "green": 165, "cyan": 200, "blue": 255, "purple": 305, "pink": 342}
COLOURS = (*HUES, "brown", "black", "grey", "white")
# People draw the line between these in different places.
AKIN = (
    *(("red", "orange"), ("red", "pink"), ("orange", "brown"), ("orange", "yellow"), ("purple", "pink")),
    *(("cyan", "blue"), ("grey", "white"), ("grey", "black")),
)
AKIN_WEIGHT = 0.2  # of a share, which alone is too little for a match
GREYISH, DARK, LIGHT, DULL = 0.25, 0.18, 0.6, 0.45  # saturation, then three values, all 0 to 1
MIN_SHARE = 0.22  # of an object that must have a colour, for it to be called so
SYNONYMS = {
    **{"gray": "grey", "silver": "grey", "violet": "purple", "magenta": "pink", "turquoise": "cyan", "teal": "cyan"},
    **{"box": "block", "brick": "block", "cuboid": "block", "rectangular": "block", "square": "block"},
    **{"sphere": "ball", "spherical": "ball", "cylindrical": "cylinder", "circular": "round"},
    **{"large": "big", "little": "small", "tiny": "small", "high": "tall", "low": "short", "flat": "short"},
    **{"narrow": "thin", "nearest": "near", "closest": "near", "farthest": "far", "furthest": "far"},
}
FILLERS = {"a", "an", "the", "all", "any", "and", "one", "object", "thing", "item", "colour", "color", "coloured"}
FILLERS |= {"colored", "shaped", "everything", "anything", "something", "find", "please"}
FILLERS |= {"null", "none", "undefined"}  # as hosts send for no text
# From one of these on, the words are about something else, or depend on where one stands.
RELATIONS = {"on", "in", "inside", "under", "beneath", "behind", "beside", "next", "between", "by", "at", "to", "that"}
RELATIONS |= {"which", "not", "non", "no", "without", "except", "but", "above", "below", "near", "from"}
VIEWPOINTS = {"left", "right", "leftmost", "rightmost", "front", "back", "middle"}

RANKS: dict[str, Callable[[SeenObject], float]] = {
    "big": lambda each: float(np.prod(each.size) ** (1 / 3)),
    "small": lambda each: float(np.prod(each.size) ** (-1 / 3)),
    "tall": lambda each: each.size[2],
    "short": lambda each: 1 / each.size[2],
    "long": lambda each: each.size.max(),
    "wide": lambda each: each.size[1],
    "thin": lambda each: 1 / each.size.min(),
    "near": lambda each: 1 / norm(each.top[:2]),
    "far": lambda each: norm(each.top[:2]),
}
SHAPES = ("block", "cube", "ball", "cylinder", "round")
MISFIT = 0.06  # of its middle side, by which an object may differ from a plain solid
ROUNDING = 1.3  # times worse that a small block may fit, since noise and smoothing round its corners
EVEN = 0.75  # the ratio of two sides that count as equal


@dataclass(frozen=True)
class Wording:
    colours: list[str]
    shapes: list[str]
    ranks: list[str]
    names: list[str]  # words that only a vision model can match
    unusable: list[str]  # relations and viewpoints
    phrase: str  # what is asked of a vision model

    @property
    def is_plain(self) -> bool:
        """Whether it has any word that needs no model."""
        return bool(self.colours or self.shapes or self.ranks)


def read_words(text: str) -> Wording:
    words = re.findall(r"[^\W_]+", text.casefold())
    end = next((index for index, word in enumerate(words) if word in RELATIONS), len(words))
    known = [(word, _stem(word)) for word in words[:end] if word not in VIEWPOINTS and _stem(word) not in FILLERS]
    colours, shapes, ranks = ([stem for _, stem in known if stem in kind] for kind in (COLOURS, SHAPES, RANKS))
    names = [word for word, stem in known if stem not in (*colours, *shapes, *ranks)]
    unusable = [word for word in words[:end] if word in VIEWPOINTS] + words[end:]
    return Wording(colours, shapes, ranks, names, unusable, " ".join(word for word, stem in known if stem not in ranks))


def _stem(word: str) -> str:
    vocabulary = {*COLOURS, *SHAPES, *RANKS, *SYNONYMS, *FILLERS}
    plural = (word.removesuffix("s"), word.removesuffix("es"))
    degree = re.sub(r"e(st|r)$", "", word)  # "bigger" and "larger", but not "blocker" or "boxer"
    degrees = [each for each in (degree, degree + "e", degree[:-1]) if SYNONYMS.get(each, each) in RANKS]
    stem = next((each for each in (word, *plural, *degrees * (degree != word)) if each in vocabulary), word)
    return SYNONYMS.get(stem, stem)


def plain_scores(wording: Wording, objects: Sequence[SeenObject]) -> Array:
    """How well each has the colours and shapes, 0 to 1. Nought is no match."""
    scores = np.ones(len(objects))
    for index, each in enumerate(objects):
        shares = colour_shares(each.part.cloud)
        for colour in wording.colours:
            akin = sum(shares[other] for pair in AKIN if colour in pair for other in pair if other != colour)
            share = shares[colour] + AKIN_WEIGHT * akin
            scores[index] *= share if share * len(wording.colours) >= MIN_SHARE else 0
        if wording.shapes and scores[index] > 0:
            scores[index] *= set(wording.shapes) <= shapes_of(each)
    return scores


def ranked(wording: Wording, objects: Sequence[SeenObject], scores: Array) -> Array:
    """The scores with words of size and distance, which only order the objects that fit about as well as the best."""
    if not wording.ranks or not scores.any():
        return scores
    rivals = scores >= scores.max() / 2
    merit = np.prod([[RANKS[rank](each) for each in objects] for rank in wording.ranks], axis=0)
    merit = np.minimum(merit / merit[rivals].max(), 1)
    return np.where(rivals, scores.max() * (1 + merit) / 2, scores * merit)


def colour_shares(cloud: Cloud) -> dict[str, float]:
    """The share of the points that has each colour."""
    names = colour_indices(cloud)
    return dict(zip(COLOURS, (np.bincount(names, minlength=len(COLOURS)) / len(names)).tolist(), strict=True))


def colour_indices(cloud: Cloud) -> Array:
    """For each point of one object, its colour's place in `COLOURS`."""
    hue, saturation, value = cv2.cvtColor((cloud.colours / 255).astype(np.float32)[None], cv2.COLOR_RGB2HSV)[0].T
    names = np.searchsorted(list(HUES.values()), hue) % len(HUES)
    # Shade darkens a face, so brown and white are judged by the object's well lit parts.
    warm, greyish = (hue > HUES["red"] / 2) & (hue < HUES["orange"]), saturation < GREYISH
    if warm.any() and (np.quantile(value[warm], 0.8) < DULL or np.median(saturation[warm]) < 2.4 * GREYISH):
        names[warm] = COLOURS.index("brown")
    if greyish.any():
        names[greyish] = COLOURS.index("white" if np.quantile(value[greyish], 0.8) > LIGHT else "grey")
    names[value < np.where(greyish, DARK, DARK / 2)] = COLOURS.index("black")
    return names


def main_colour(cloud: Cloud) -> str:
    shares = colour_shares(cloud)
    return max(shares, key=lambda colour: shares[colour])


def shapes_of(seen: SeenObject) -> set[str]:
    """Those of `SHAPES` that fit it: the names of the solid in its box that fits its points best, if it fits."""
    points, half = transform(invert(seen.pose), seen.smooth_points), seen.size / 2
    beyond = np.abs(points) - half

    def radial(*axes: int) -> Array:
        return np.linalg.norm(points[:, axes], axis=1) - half[list(axes)].mean()

    distances = {
        "block": beyond.max(1),
        "ball": radial(0, 1, 2),
        "standing": np.maximum(radial(0, 1), beyond[:, 2]),
        "lying": np.maximum(radial(1, 2), beyond[:, 0]),
        "coin on edge": np.maximum(radial(0, 2), beyond[:, 1]),
    }
    misfits = {name: np.quantile(np.abs(each - np.median(each)), 0.9) for name, each in distances.items()}
    misfits["block"] /= ROUNDING
    best = min(misfits, key=lambda name: misfits[name])
    if misfits[best] > max(MISFIT * np.median(seen.size), np.median(seen.part.cloud.tolerances) / 3):
        return set()
    if best == "block":
        return {"block", "cube"} if seen.size.min() > EVEN * seen.size.max() else {"block"}
    return {"round", "ball" if best == "ball" else "cylinder"}
