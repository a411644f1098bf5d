"""What the data sheets say of each arm, beyond the geometry that `bridge.robots.ur` has."""

from dataclasses import dataclass

from bridge.config import ArmGeometry
from bridge.robots.ur import series_name


@dataclass(frozen=True)
class Ratings:
    label: str
    payload: float  # kilograms, the tool included
    force_range: float  # newtons that the wrist sensor is rated for


RATINGS = {
    "ur3e": Ratings("UR3e", payload=3.0, force_range=30.0),
    "ur5e": Ratings("UR5e", payload=5.0, force_range=50.0),
    "ur10e": Ratings("UR10e", payload=12.5, force_range=100.0),
}


def ratings_of(geometry: ArmGeometry) -> Ratings:
    """For an arm that is known to be one of them."""
    return RATINGS[series_name(geometry) or ""]
