"""Reading from the sensors whether an object is where it should be."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bridge.contract import HoldSignals
from bridge.contract.skills import Signal
from bridge.geometry import GRAVITY, Array, norm
from bridge.perception.cloud import Cloud
from bridge.perception.view import View, sight

ENOUGH_POINTS = 8
LIGHTEST_FELT = 0.02  # kilograms; below this, cable forces and drift on a real wrist outweigh the load
SEEN = {
    "yes": "the cameras see that it was lifted",
    "no": "the cameras do not see it at the fingers",
    "unknown": "it is hidden from the cameras",
}


@dataclass(frozen=True)
class Sighting:
    """Of some points where a surface is expected: how many a camera confirms, and how many one sees through."""

    present: int
    absent: int

    @staticmethod
    def of(views: Sequence[View], points: Array, slack: Array | float = 0.0) -> "Sighting":
        present, absent = sight(views, points, slack)
        return Sighting(int(present.sum()), int(absent.sum()))

    @staticmethod
    def of_cloud(views: Sequence[View], cloud: Cloud, max_slack: float = 0.003) -> "Sighting":
        """Each point may be off by its own tolerance, up to `max_slack` metres and what noise in patches adds."""
        middle = cloud.points.mean(0) if len(cloud) else np.zeros(3)
        max_slack += max((view.patch_noise * norm(middle - view.eye) ** 2 for view in views), default=0.0)
        return Sighting.of(views, cloud.points, np.minimum(cloud.tolerances, max_slack))

    @property
    def decided(self) -> bool:
        return self.present + self.absent >= ENOUGH_POINTS

    @property
    def absent_share(self) -> float:
        return self.absent / max(self.present + self.absent, 1)


def weight_signal(mass: float, *force_samples: Array) -> Signal:
    """The samples show the sensor's noise. A light object gives no answer either way."""
    noise = sum(samples.var() / len(samples) for samples in force_samples) ** 0.5
    return "yes" if mass > max(LIGHTEST_FELT, 5 * noise / GRAVITY) else "unknown"


def depth_signal(at_fingers: Sighting, where_it_stood: Sighting) -> Signal:
    stayed = where_it_stood.decided and where_it_stood.absent_share < 0.15
    if at_fingers.decided:
        if at_fingers.absent_share < 0.6:
            return "yes"
        return "no" if stayed or at_fingers.absent_share > 0.9 else "unknown"
    if stayed:
        return "no"
    # Too small to be seen between the fingers; but it has left its place.
    return "yes" if where_it_stood.decided and where_it_stood.absent_share > 0.6 else "unknown"


def holding(signals: HoldSignals) -> Signal:
    if signals.stall == "no":
        return "no"
    others = (signals.weight, signals.depth)
    return "yes" if "yes" in others and "no" not in others else "unknown"


def describe_signals(signals: HoldSignals) -> str:
    weight = f"the wrist feels {signals.mass * 1000:.0f} g" if signals.weight == "yes" else "it is too light to weigh"
    return f"the fingers stopped {signals.width * 1000:.0f} mm apart, {weight}, and {SEEN[signals.depth]}"
