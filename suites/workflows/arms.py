"""The chains of the arms that the mechanical designs serve, as their makers publish them."""

from collections.abc import Sequence

import numpy as np

from bridge.geometry import make_pose, rotation_about
from bridge.robots.chain import Chain
from bridge.robots.ur import SERIES, dh_chain


def _modified_dh(quarter_twists: Sequence[int], a: Sequence[float], d: Sequence[float], flange: float) -> Chain:
    """From Denavit-Hartenberg parameters in Craig's convention. Metres."""
    origins = [
        make_pose(rotation_about((1, 0, 0), twist * np.pi / 2), (ahead, 0, 0)) @ make_pose(np.eye(3), (0, 0, up))
        for twist, ahead, up in zip(quarter_twists, a, d, strict=True)
    ]
    return Chain(np.array(origins), make_pose(np.eye(3), (0, 0, flange)))


CHAINS = {
    "ur5e": dh_chain(SERIES["ur5e"].geometry),
    "ur10e": dh_chain(SERIES["ur10e"].geometry),
    "panda": _modified_dh(
        (0, -1, 1, 1, -1, 1, 1), (0, 0, 0, 0.0825, -0.0825, 0, 0.088), (0.333, 0, 0.316, 0, 0.384, 0, 0), 0.107
    ),
    "xarm7": _modified_dh(
        (0, -1, 1, 1, 1, 1, -1), (0, 0, 0, 0.0525, 0.0775, 0, 0.076), (0.267, 0, 0.293, 0, 0.3425, 0, 0.097), 0
    ),
}
