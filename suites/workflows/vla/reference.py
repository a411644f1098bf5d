"""The reference policy, which is submitted as it is. Two small networks are trained on the demonstrations.

One scores each pixel's colour against the instruction's words, which finds what to pick up and where to put it. The
other maps the way there to an action. Neither sees shapes. The marks on the table show how the camera has moved.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import cv2
import numpy as np

from bridge.geometry import Array

CENTRE_HEIGHT, SHUT = 0.017, 0.05  # metres: of a block, and between fingers that hold one

_model: dict[str, Any] = {}


def _forward(layers: list[Array], inputs: Array) -> list[Array]:
    """Every layer's values. A layer's last row is its bias."""
    values = [inputs]
    for layer in layers:
        values.append((np.maximum(values[-1], 0) if len(values) > 1 else inputs) @ layer[:-1] + layer[-1])
    return values


def _fit(
    sizes: tuple[int, ...], batch: Callable[[], tuple[Array, Callable[[Array], Array]]], steps: int, rate: float
) -> list[Array]:
    """Adam. `batch` gives inputs, and a function from the outputs to the loss's gradient."""
    random = np.random.default_rng(0)
    layers = [random.normal(0, fed**-0.5, (fed + 1, width)).astype(np.float32) for fed, width in pairwise(sizes)]
    moments = [np.zeros((2, *layer.shape), np.float32) for layer in layers]
    for step in range(steps):
        inputs, gradient_at = batch()
        values = _forward(layers, inputs.astype(np.float32))
        back = gradient_at(values[-1]).astype(np.float32)
        for depth in reversed(range(len(layers))):
            fed, (mean, square) = np.maximum(values[depth], 0) if depth else values[0], moments[depth]
            gradient, back = np.vstack([fed.T @ back, back.sum(axis=0)]), back @ layers[depth][:-1].T * (fed > 0)
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            layers[depth] -= rate * (1 - step / steps) * mean / (np.sqrt(square) + 1e-8)
    return layers


def _words(instruction: str, vocabulary: list[str]) -> Array:
    """Two bags of words: those early in the sentence, for the object, and those late in it, for its place."""
    known = [vocabulary.index(word) for word in instruction.split() if word in vocabulary]
    late = np.clip((np.arange(len(known)) - len(known) + 4.0) / 2, 0, 1)
    return np.array([np.bincount(known, weights, len(vocabulary)) for weights in (1 - late, late)])


def _colours(rgb: Array) -> Array:
    total = rgb.sum(axis=-1, keepdims=True) + 30.0
    return np.concatenate([6 * rgb / total - 2, total / 400 - 1], axis=-1)


def _marks(image: Array, expected: Array) -> Array:
    """The middle of the darkest spot near each expected pixel."""
    dark, found = cv2.blur(image.max(axis=2).astype(np.float32), (3, 3)), []
    places = np.indices(dark.shape)[::-1].reshape(2, -1).T
    for pixel in expected:
        darkest = places[(dark.ravel() + 4 * np.linalg.norm(places - pixel, axis=1)).argmin()]
        near = np.abs(places - darkest).max(axis=1) <= 3
        levels = dark.ravel()[near]
        found.append(np.average(places[near], axis=0, weights=np.maximum(np.median(levels) - levels, 1e-3)))
    return np.array(found, np.float32)


def _locate(model: dict[str, Any], image: Array, instruction: str) -> Array:
    """The table's x and y of the two objects that the instruction names."""
    bags = _words(instruction, model["vocabulary"]) * model["visual"]
    matches = _forward(model["eye"], _colours(image.astype(np.float32)).reshape(-1, 4))[-1] @ bags.T
    found, from_image = (
        [],
        np.linalg.inv(model["projection"] @ [(1, 0, 0), (0, 1, 0), (0, 0, CENTRE_HEIGHT), (0, 0, 1)]),
    )
    from_image = from_image @ cv2.getPerspectiveTransform(_marks(image, model["marks"]), np.float32(model["marks"]))
    for match in matches.T.reshape(2, *image.shape[:2]):
        level = cv2.erode(match, np.ones((4, 4)))
        peak = np.unravel_index(level.argmax(), level.shape)
        labels = cv2.connectedComponents((match >= min(0, level.max())).astype(np.uint8), connectivity=4)[1]
        point = from_image @ (*np.argwhere(labels == labels[peak]).mean(axis=0)[::-1], 1)
        found.append(point[:2] / point[2])
    return np.array(found)


def _features(state: Array, goals: Array) -> Array:
    holding = state[3] < SHUT
    way = goals[int(holding)] - state[:3]
    near = np.tanh(np.array([np.linalg.norm(way[:2]), -way[2]]) / 0.008)
    return np.r_[
        np.clip(way / 0.05, -1.5, 1.5), 3 * near - 2, np.tanh((state[2] - 0.06) / 0.01), state[2] * 10, holding
    ]


def _train_eye(images: Array, pixels: Array, bags: Array, random: np.random.Generator) -> list[Array]:
    """The pixels of what was picked up match the words, and those elsewhere do not. Light and table are varied."""
    pools = []
    for image, pixel in zip(images, pixels, strict=True):
        away = np.linalg.norm(np.indices(image.shape[:2])[::-1] - pixel[:, None, None], axis=0)
        coloured = np.ptp(image, axis=2) > 30
        pools.append([random.choice(image[chosen], 64) for chosen in (away < 3.5, coloured & (away > 9))])
    samples = np.array(pools, float).transpose(0, 2, 1, 3)
    wanted = np.array([1.0, 0, 0])[:, None]

    def batch() -> tuple[Array, Callable[[Array], Array]]:
        chosen = random.integers(len(samples), size=256)
        grey = random.uniform(0, 230, (256, 1, 1)) * random.uniform(0.8, 1.2, (256, 1, 3))
        rgb = np.concatenate([samples[chosen, random.integers(64, size=256)], grey], axis=1)
        rgb = rgb * random.uniform(0.55, 1.3, (256, 1, 1)) * random.uniform(0.87, 1.13, (256, 1, 3))
        bag = bags[chosen, None]

        def gradient_at(outputs: Array) -> Array:
            match = (outputs.reshape(256, 3, -1) * bag).sum(axis=2, keepdims=True)
            return ((0.5 + 0.5 * np.tanh(match / 2) - wanted) * bag).reshape(outputs.shape)

        return _colours(np.clip(random.normal(rgb, 5), 0, 255)).reshape(-1, 4), gradient_at

    return _fit((4, 32, 32, bags.shape[1]), batch, 1200, 0.01)


def train(data: dict[str, Array]) -> dict[str, Any]:
    random, instructions = np.random.default_rng(0), data["instructions"].tolist()
    runs = [np.flatnonzero(data["episodes"] == number) for number in range(len(instructions))]
    grasps = [run[np.argmax(data["actions"][run, 3] > 0)] for run in runs]
    goals = data["states"][[(grasp, run[-1]) for grasp, run in zip(grasps, runs, strict=True)], :3]
    images = data["images"][[run[0] for run in runs]]
    vocabulary = sorted({word for instruction in instructions for word in instruction.split()})
    bags = np.array([_words(instruction, vocabulary) for instruction in instructions])
    pixels = np.c_[goals[:, 0], np.ones(len(goals))] @ data["projection"].T
    pixels = pixels[:, :2] / pixels[:, 2:]

    # A word is about looks if the objects that are picked up after it are alike.
    looks = _colours(images[np.arange(len(images)), *np.rint(pixels).astype(int).T[::-1]].astype(float))[:, :3]
    spreads = [looks[used].std(axis=0).sum() if used.sum() > 2 else np.inf for used in bags[:, 0].T > 0.5]
    visual = 1.0 * (np.array(spreads) < 0.35 * looks.std(axis=0).sum())
    eye = _train_eye(images, pixels, bags[:, 0] * visual, random)
    model = {"vocabulary": vocabulary, "visual": visual, "eye": eye, "projection": data["projection"]}
    bare = np.median(images, axis=0)
    sizes, middles = cv2.connectedComponentsWithStats((bare.max(axis=2) < 12).astype(np.uint8))[2:]
    model["marks"] = _marks(bare, middles[np.argsort(-sizes[:, cv2.CC_STAT_AREA])[1:5]])

    found = np.array([_locate(model, *pair) for pair in zip(images, instructions, strict=True)])
    offsets, said = goals - np.pad(found, ((0, 0), (0, 0), (0, 1))), bags.sum(axis=1).clip(0, 1)
    model["grasp"], weights = np.median(offsets[:, 0], axis=0), np.ones(len(said))
    said = np.c_[said, 10 * weights]
    for _ in range(10):  # reweighted, so that a wrong find does not count
        normal = said.T * weights @ said + 0.05 * np.eye(said.shape[1])
        model["release"] = np.linalg.solve(normal, said.T * weights @ offsets[:, 1])
        weights = 1 / (1 + (np.linalg.norm(said @ model["release"] - offsets[:, 1], axis=1) / 0.01) ** 2)

    inputs = np.array([_features(state, goals[n]) for state, n in zip(data["states"], data["episodes"], strict=True)])

    def batch() -> tuple[Array, Callable[[Array], Array]]:
        chosen = random.integers(len(inputs), size=128)
        return inputs[chosen], lambda outputs: np.clip(outputs - data["actions"][chosen], -0.1, 0.1)

    return {**model, "hand": _fit((inputs.shape[1], 64, 64, 4), batch, 3000, 0.005)}


def load(checkpoint: dict[str, Any]) -> None:
    _model.update({name: [np.array(each, np.float32) for each in checkpoint[name]] for name in ("eye", "hand")})
    _model.update({name: np.array(checkpoint[name]) for name in ("visual", "projection", "marks", "grasp", "release")})
    _model["vocabulary"] = checkpoint["vocabulary"]


def act(observation: dict[str, Any]) -> Array:
    if observation["step"] == 0:
        said = np.r_[_words(observation["instruction"], _model["vocabulary"]).sum(axis=0).clip(0, 1), 10]
        found = np.pad(_locate(_model, observation["image"], observation["instruction"]), ((0, 0), (0, 1)))
        _model["goals"] = found + np.array([_model["grasp"], said @ _model["release"]])
    return _forward(_model["hand"], _features(observation["state"], _model["goals"]))[-1]
