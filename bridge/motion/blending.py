"""Joining joint paths with rounded corners, so that the arm need not stop between them."""

from collections.abc import Sequence

import numpy as np

from bridge.geometry import Array
from bridge.motion.collision import CollisionChecker

CUTS = (1.0, 0.7, 0.45, 0.25, 0.12)  # shares of the widest cut, tried in turn
LOPSIDED = 3  # how many times more of one leg than of the other a cut may take


def arc_lengths(path: Array) -> Array:
    """Radians in joint space from the first row to each."""
    return np.concatenate([[0.0], np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1))])


def blend(legs: Sequence[Array], checker: CollisionChecker, most: float = np.inf) -> Array:
    """Join dense paths that meet end to start. Each corner is cut as widely as stays clear.

    A cut takes at most half of a leg, and at most `most` radians of it.
    """
    legs = [leg for leg in legs if np.ptp(leg, axis=0).max() > 1e-9] or [legs[0]]
    lengths = [arc_lengths(leg) for leg in legs]
    pieces, first_row = [], 0
    for before, after, to_corner, from_corner in zip(legs, legs[1:], lengths, lengths[1:], strict=False):
        reach = np.minimum([to_corner[-1] / 2, from_corner[-1] / 2], most)
        reach = np.minimum(reach, LOPSIDED * reach.min())
        leave, rejoin, curve = len(before) - 1, 0, before[-1:]
        for share in CUTS:
            row_out = max(first_row, int(np.searchsorted(to_corner, to_corner[-1] - share * reach[0])))
            row_in = int(np.searchsorted(from_corner, share * reach[1], side="right")) - 1
            t = np.linspace(0, 1, len(before) - row_out + row_in + 2)[:, None]
            bezier = (1 - t) ** 2 * before[row_out] + 2 * t * (1 - t) * before[-1] + t**2 * after[row_in]
            if checker.is_clear(bezier):
                leave, rejoin, curve = row_out, row_in, bezier
                break
        pieces += [before[first_row:leave], curve[:-1]]
        first_row = rejoin
    return np.concatenate([*pieces, legs[-1][first_row:]])
