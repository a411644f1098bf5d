"""Universal Robots' e-Series arms. Sizes, masses and limits are those of UR's ROS 2 description."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from bridge.geometry import UP, Array, make_pose, norm, rotation_about, unit
from bridge.robots.arm import ArmGeometry, ArmModel, Joint
from bridge.robots.chain import Chain
from bridge.robots.shapes import Shape, StoredShape, box_between, to_rows

JOINT_NAMES = tuple(
    f"{name}_joint" for name in ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")
)
LINKS = tuple(f"{name}_link" for name in ("shoulder", "upper_arm", "forearm", "wrist_1", "wrist_2", "wrist_3"))
# The elbow cannot pass half a turn: the forearm would meet the upper arm.
JOINT_LIMITS = np.array([2, 2, 1, 2, 2, 2]) * np.pi
# UR's `base`, where its Denavit-Hartenberg chain starts, is base_link turned half a turn.
BASE = np.diag([-1.0, -1.0, 1.0, 1.0])
FURTHEST_FROM_NOMINAL = 0.03  # metres at the flange, within which parameters are a calibration of a known arm
CAN_HIT = (0, 0, 2, 3, 3, 4)  # links that are closer in the chain overlap by design, or cannot meet
ACCELERATION = 14.0  # rad/s^2
CAPSULE_GIRTH = 1.14  # a capsule's radius over that of the cylinder inside it
FOOT_HEIGHT = 0.022
COUPLING_RADIUS, COUPLING_HEIGHT = 0.044, 0.01  # the flange's capsule also takes in the gripper's coupling


@dataclass(frozen=True)
class Cylinder:
    """A housing or a tube, between two points in a link's frame. Metres."""

    part: str
    frame: int
    start: Sequence[float]
    end: Sequence[float]
    radius: float


@dataclass(frozen=True)
class UrSeries:
    """One size of arm, in SI units. Triples go by the size of a housing: shoulder, elbow, wrist."""

    geometry: ArmGeometry
    foot: float  # the base's radius
    radii: tuple[float, float, float]
    caps: tuple[float, float, float]  # from a housing's crossing axes to the top of its cap
    offsets: tuple[float, float]  # of the upper arm's and the forearm's tubes, from the plane of the base's axis
    masses: tuple[float, ...]
    efforts: tuple[float, ...]
    speeds: tuple[float, ...]
    levers: tuple[float, ...]
    reach: tuple[float, float]

    def cylinders(self) -> list[Cylinder]:
        """The arm's body."""
        (d1, _, _, d4, d5, d6), (_, a2, a3, *_) = self.geometry.d, self.geometry.a
        (large, medium, small), (large_cap, medium_cap, small_cap), (upper, fore) = self.radii, self.caps, self.offsets
        neck, collar = 1.1 * large, 1.1 * small  # from a housing's crossing axes to the joint that carries it
        return [
            Cylinder("base", 0, (0, 0, 0), (0, 0, FOOT_HEIGHT), self.foot),
            Cylinder("base", 0, (0, 0, FOOT_HEIGHT), (0, 0, d1 - neck), large),
            Cylinder("shoulder", 1, (0, 0, -neck), (0, 0, large_cap), large),
            Cylinder("upper arm", 2, (0, 0, 0), (0, 0, upper + large_cap), large),
            Cylinder("upper arm", 2, (0, 0, upper), (-2 * large, 0, upper), large),
            Cylinder("upper arm", 2, (0, 0, upper), (a2, 0, upper), medium),
            Cylinder("elbow", 2, (a2, 0, fore + medium), (a2, 0, upper + medium_cap), medium),
            Cylinder("elbow", 3, (0, 0, fore - medium / 2), (0, 0, fore + medium), medium),
            Cylinder("forearm", 3, (0, 0, fore), (-2 * medium, 0, fore), medium),
            Cylinder("forearm", 3, (0, 0, fore), (a3, 0, fore), small),
            Cylinder("forearm", 3, (a3, 0, fore - small_cap), (a3, 0, d4 - 1.5 * small), small),
            Cylinder("wrist", 4, (0, 0, -1.5 * small), (0, 0, 0), small),
            Cylinder("wrist", 4, (0, collar - d5, 0), (0, small_cap, 0), small),
            Cylinder("wrist", 5, (0, 0, -collar), (0, 0, 0), small),
            Cylinder("wrist", 5, (0, -small_cap, 0), (0, d6 - collar, 0), small),
            Cylinder("flange", 6, (0, 0, -collar), (0, 0, 0), small),
        ]


SERIES = {
    "ur3e": UrSeries(
        ArmGeometry(d=(0.15185, 0, 0, 0.13105, 0.08535, 0.0921), a=(0, -0.24355, -0.2132, 0, 0, 0)),
        foot=0.064,
        radii=(0.047, 0.039, 0.033),
        caps=(0.058, 0.055, 0.047),
        offsets=(0.12, 0.027),
        masses=(1.98, 3.4445, 1.437, 0.871, 0.805, 0.261),
        efforts=(54, 54, 28, 9, 9, 9),
        speeds=(math.pi,) * 3 + (2 * math.pi,) * 3,
        levers=(0.55, 0.58, 0.47, 0.33, 0.27, 0.12),
        reach=(0.18, 0.53),
    ),
    "ur5e": UrSeries(
        ArmGeometry(),
        foot=0.076,
        radii=(0.06, 0.058, 0.039),
        caps=(0.07, 0.068, 0.056),
        offsets=(0.138, 0.007),
        masses=(3.761, 8.058, 2.846, 1.37, 1.3, 0.365),
        efforts=(150, 150, 150, 28, 28, 28),
        speeds=(math.pi,) * 6,
        levers=(0.85, 0.9, 0.65, 0.35, 0.28, 0.12),
        reach=(0.25, 0.85),
    ),
    "ur10e": UrSeries(
        ArmGeometry(d=(0.1807, 0, 0, 0.17415, 0.11985, 0.11655), a=(0, -0.6127, -0.57155, 0, 0, 0)),
        foot=0.095,
        radii=(0.076, 0.06, 0.047),
        caps=(0.094, 0.07, 0.058),
        offsets=(0.1762, 0.0393),
        masses=(7.369, 13.051, 3.989, 2.1, 1.98, 0.615),
        efforts=(330, 330, 150, 54, 54, 54),
        speeds=(math.radians(120),) * 2 + (math.pi,) * 4,
        levers=(1.25, 1.3, 0.87, 0.38, 0.3, 0.12),
        reach=(0.38, 1.3),
    ),
}
# The UR5e is drawn with meshes, and these enclose them more tightly. They are in its Denavit-Hartenberg frames.
_UR5E_SHAPES = (
    box_between("base", 0, (0, 0, 0.02), (0, 0, 0.06), 0.08),
    box_between("shoulder", 1, (0, -0.08, 0), (0, 0.035, 0), 0.067),
    box_between("upper arm", 2, (0.425, 0, 0.04), (0.425, 0, 0.175), 0.067),
    box_between("upper arm", 2, (0, 0, 0.138), (0.425, 0, 0.138), 0.06),
    box_between("elbow", 2, (0, 0, 0.08), (0, 0, 0.175), 0.067),
    box_between("elbow", 3, (0.3922, 0, 0.017), (0.3922, 0, 0.147), 0.065),
    box_between("forearm", 3, (0.2, 0, 0.007), (0.3922, 0, 0.007), 0.05),
    box_between("forearm", 3, (0, 0, 0.007), (0.2, 0, 0.007), 0.046),
    box_between("forearm", 3, (0, 0, -0.027), (0, 0, 0.05), 0.045),
    box_between("wrist", 4, (0, -0.146, 0), (0, 0, 0), 0.041),
    box_between("wrist", 4, (0, 0, -0.033), (0, 0, 0.04), 0.045),
    box_between("wrist", 5, (0, 0, 0), (0, 0.12, 0), 0.041),
    box_between("wrist", 5, (0, 0, -0.033), (0, 0, 0.06), 0.045),
    box_between("flange", 6, (0, 0, -0.04), (0, 0, 0.01), 0.044),
)


def foot_pose(geometry: ArmGeometry) -> Array:
    """The arm's foot in base_link."""
    roll, pitch, yaw = map(rotation_about, np.eye(3), geometry.mounting)
    return make_pose(yaw @ pitch @ roll)


def dh_chain(geometry: ArmGeometry) -> Chain:
    """The chain that these parameters describe, from base_link, with its frames placed as in UR's description."""
    twists = _to_dh_frames(geometry)
    steps = [make_pose(rotation_about(UP, theta), d * UP) for theta, d in zip(geometry.theta, geometry.d, strict=True)]
    return Chain(np.array([foot_pose(geometry) @ BASE, *twists[:-1]]) @ steps, twists[-1])


def distance_between(first: ArmGeometry, second: ArmGeometry) -> float:
    """Metres by which two arms' flanges lie apart at the same joint angles, at most."""
    joints = np.random.default_rng(0).uniform(-np.pi, np.pi, (50, 6))
    ours, theirs = (dh_chain(arm).flange(joints)[:, :3, 3] @ foot_pose(arm)[:3, :3] for arm in (first, second))
    return float(np.linalg.norm(ours - theirs, axis=1).max())


def series_name(geometry: ArmGeometry) -> str | None:
    """Which of `SERIES` has these parameters, or could have them as its factory calibration."""
    name = _nearest(geometry)
    return name if distance_between(geometry, SERIES[name].geometry) <= FURTHEST_FROM_NOMINAL else None


@lru_cache(maxsize=16)
def ur_model(geometry: ArmGeometry) -> ArmModel:
    """The nominal arm that has these parameters. One of another size gets the nearest series' housings and limits."""
    name = series_name(geometry)
    if name is None:
        series = SERIES[_nearest(geometry)]
        scale = sum(map(abs, geometry.a)) / sum(map(abs, series.geometry.a))
        levers = tuple(lever * max(scale, 1) for lever in series.levers)
        near, far = (round(distance * scale, 2) for distance in series.reach)
        series = replace(series, geometry=geometry, levers=levers, reach=(near, far))
    else:
        series = SERIES[name]
    if name == "ur5e":
        to_link = [np.eye(4), *_to_dh_frames(series.geometry)]
        shapes = [replace(shape, pose=to_link[shape.frame] @ shape.pose) for shape in _UR5E_SHAPES]
    else:
        shapes = [_capsule_round(cylinder) for cylinder in series.cylinders()]
        girth = max(COUPLING_RADIUS, CAPSULE_GIRTH * series.radii[2])
        shapes[-1] = box_between("flange", 6, (0, 0, -series.radii[2]), (0, 0, COUPLING_HEIGHT), girth)
    shapes = [replace(shape, pose=foot_pose(geometry) @ shape.pose) if shape.frame == 0 else shape for shape in shapes]
    stored = [tuple(StoredShape.of(shape) for shape in shapes if shape.frame == frame) for frame in range(7)]
    chain = dh_chain(series.geometry.model_copy(update={"mounting": geometry.mounting}))
    joints = tuple(
        Joint(
            name=JOINT_NAMES[index],
            link=LINKS[index],
            origin=to_rows(chain.origins[index]),
            lower=-JOINT_LIMITS[index],
            upper=JOINT_LIMITS[index],
            speed=series.speeds[index],
            effort=series.efforts[index],
            lever=series.levers[index],
            shapes=stored[index + 1],
            can_hit=CAN_HIT[index],
        )
        for index in range(6)
    )
    return ArmModel(
        name=name or "ur",
        joints=joints,
        base_shapes=stored[0],
        flange=to_rows(chain.tip),
        reach=series.reach,
        acceleration=ACCELERATION,
    )


def _nearest(geometry: ArmGeometry) -> str:
    return min(SERIES, key=lambda name: distance_between(geometry, SERIES[name].geometry))


def _to_dh_frames(geometry: ArmGeometry) -> list[Array]:
    """Each Denavit-Hartenberg frame in its link's frame, which lies on the link's own joint."""
    pairs = zip(geometry.a, geometry.alpha, strict=True)
    return [make_pose(rotation_about((1, 0, 0), alpha), (a, 0, 0)) for a, alpha in pairs]


def _capsule_round(cylinder: Cylinder) -> Shape:
    span = np.subtract(cylinder.end, cylinder.start)
    radius = CAPSULE_GIRTH * cylinder.radius
    inwards = unit(span) * min(math.sqrt(radius**2 - cylinder.radius**2), norm(span) / 2)
    return box_between(cylinder.part, cylinder.frame, cylinder.start + inwards, cylinder.end - inwards, radius)
