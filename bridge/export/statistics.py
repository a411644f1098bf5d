"""The statistics by which LeRobot normalises a feature."""

from collections.abc import Sequence

import numpy as np

from bridge.geometry import Array

QUANTILES = {"q01": 0.01, "q10": 0.1, "q50": 0.5, "q90": 0.9, "q99": 0.99}

Statistics = dict[str, Array]


def of_rows(values: Array) -> Statistics:
    rows = np.asarray(values, float).reshape(len(values), -1)
    found = {"min": rows.min(0), "max": rows.max(0), "mean": rows.mean(0), "std": rows.std(0)}
    quantiles = dict(zip(QUANTILES, np.quantile(rows, list(QUANTILES.values()), axis=0), strict=True))
    return found | quantiles | {"count": np.array([len(rows)])}


def of_pixels(histogram: Array, frames: int) -> Statistics:
    """From counts of each channel's 256 values, to numbers from 0 to 1 in the shape 3 x 1 x 1."""
    levels, shares = np.arange(256) / 255, histogram / histogram.sum(1, keepdims=True)
    mean, seen = shares @ levels, histogram > 0
    found = {
        "min": levels[seen.argmax(1)],
        "max": levels[255 - seen[:, ::-1].argmax(1)],
        "mean": mean,
        "std": np.sqrt((shares * (levels - mean[:, None]) ** 2).sum(1)),
        **{name: levels[(shares.cumsum(1) >= share).argmax(1)] for name, share in QUANTILES.items()},
    }
    return {name: value.reshape(3, 1, 1) for name, value in found.items()} | {"count": np.array([frames])}


def pooled(episodes: Sequence[Statistics]) -> Statistics:
    """Quantiles cannot be pooled exactly. The outer ones are the episodes' widest, and the median is their mean."""
    each = {name: np.array([episode[name] for episode in episodes]) for name in episodes[0]}
    counts = each["count"][:, 0]
    mean = np.average(each["mean"], 0, counts)
    return {
        **{name: each[name].min(0) for name in ("min", "q01", "q10")},
        **{name: each[name].max(0) for name in ("max", "q90", "q99")},
        "q50": np.average(each["q50"], 0, counts),
        "mean": mean,
        "std": np.sqrt(np.average(each["std"] ** 2 + (each["mean"] - mean) ** 2, 0, counts)),
        "count": each["count"].sum(0),
    }
