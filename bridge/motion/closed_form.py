"""Closed-form inverse kinematics of any arm built like a UR: three parallel axes between two pairs that cross."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bridge.geometry import Array, invert, make_pose, norm, unit
from bridge.robots.chain import Chain

Branch = tuple[int, int, int]  # signs for shoulder, elbow and wrist: the arm's configuration
SINGULARITIES = ("shoulder", "elbow", "wrist")
TWISTS = np.array([1, 0, 0, 1, -1, 0]) * np.pi / 2
ALIKE = 0.005  # metres, and cosines: a chain that is this close to the form can start from its solutions
SHORTEST_LINK = 0.01
ROUNDING = 1e-9


def wrap(angles: Array) -> Array:
    """Radians in [-pi, pi)."""
    return (angles + np.pi) % (2 * np.pi) - np.pi


@dataclass(frozen=True)
class ClosedForm:
    """An arm in UR's Denavit-Hartenberg form, with d1 = d6 = 0. Its angles are `signs` * joints + `offsets`."""

    base: Array  # frame 0 in base_link
    tip: Array  # the flange in frame 6
    signs: Array
    offsets: Array
    a2: float
    a3: float
    d4: float
    d5: float

    @classmethod
    def fit(cls, chain: Chain) -> Self | None:
        """None unless the chain is built this way."""
        if len(chain.origins) != 6:
            return None
        links = chain.links(np.zeros(6))
        axes, anchors = links[:, :3, 2], links[:, :3, 3]
        across = axes[1]
        upper, fore = (step - (step @ across) * across for step in np.diff(anchors[1:4], axis=0))
        square = max(abs(axes[first] @ axes[first + 1]) for first in (0, 3, 4))
        if square > ALIKE or min(norm(upper), norm(fore)) < SHORTEST_LINK or np.abs(axes[2:4] @ across).min() < 0.9:
            return None
        shoulder = anchors[0] + ((anchors[1] - anchors[0]) @ axes[0]) * axes[0]
        wrist = shoulder + upper + fore
        d4, d5 = float((anchors[4] - wrist) @ across), float((anchors[5] - wrist) @ axes[4])
        z = [axes[0], across, across, across, axes[4], axes[5]]
        first_x, last_x = unit(np.cross(z[0], z[1])), unit(np.cross(z[5], z[4]))
        x = [first_x, first_x, -unit(upper), -unit(fore), unit(np.cross(z[3], z[4])), last_x, last_x]
        offsets = np.array([np.arctan2(np.cross(x[i], x[i + 1]) @ z[i], x[i] @ x[i + 1]) for i in range(6)])
        base = make_pose(np.column_stack([x[0], np.cross(z[0], x[0]), z[0]]), shoulder)
        last = make_pose(np.column_stack([x[6], np.cross(z[5], x[6]), z[5]]), wrist + d4 * across + d5 * axes[4])
        signs = np.sign((axes * z).sum(1))
        form = cls(base, invert(last) @ links[5] @ chain.tip, signs, offsets, -norm(upper), -norm(fore), d4, d5)
        return form if form.error_against(chain) < ALIKE else None

    def error_against(self, chain: Chain) -> float:
        """The largest difference between the two's flange poses, in metres or as a cosine."""
        joints = np.random.default_rng(0).uniform(-np.pi, np.pi, (20, 6))
        return float(np.abs(self.flange(joints) - chain.flange(joints)).max())

    def flange(self, joints: Array) -> Array:
        """Flange poses in base_link, (..., 4, 4), for joints in radians."""
        origins = np.tile(np.eye(4), (6, 1, 1))
        origins[1:, 1, 1] = origins[1:, 2, 2] = np.cos(TWISTS[:-1])
        origins[1:, 2, 1], origins[1:, 1, 2] = np.sin(TWISTS[:-1]), -np.sin(TWISTS[:-1])
        origins[2:, :3, 3] = (self.a2, 0, 0), (self.a3, 0, self.d4), (0, -self.d5, 0), (0, 0, 0)
        origins[0] = self.base
        return Chain(origins, self.tip).flange(self._angles(joints))

    def branch(self, joints: Array) -> Branch:
        """The configuration of one row of joints."""
        shoulder, elbow, wrist = (1 if side >= 0 else -1 for side in self.sides(joints).tolist())
        return shoulder, elbow, wrist

    def sides(self, joints: Array) -> Array:
        """For shoulder, elbow and wrist, (..., 3): the sine of the angle to its singularity, with its side's sign."""
        _, lift, elbow, wrist_1, wrist_2, _ = np.moveaxis(self._angles(joints), -1, 0)
        out = -self.a2 * np.cos(lift) - self.a3 * np.cos(lift + elbow) - self.d5 * np.sin(lift + elbow + wrist_1)
        shoulder = out / np.maximum(np.hypot(out, self.d4), ROUNDING) / 3  # it is felt from further away
        return np.stack([shoulder, np.sin(elbow), np.sin(wrist_2)], axis=-1)

    def solve(
        self, flanges: Array, branch: Branch, last_joint: float, slack: float = ROUNDING, aligned: float = 1e-7
    ) -> Array:
        """Joints in [-pi, pi) for flange poses (N, 4, 4) in base_link. A row is NaN where the pose is out of reach.

        A pose whose cosines exceed 1 by less than `slack` gets the nearest solution. Where the wrist is within
        `aligned` radians of its singularity the last joint is free, and takes the angle `last_joint`.
        """
        shoulder, elbow, wrist = branch
        a2, a3 = self.a2, self.a3
        x, y, z, centre = np.moveaxis((invert(self.base) @ flanges @ invert(self.tip))[:, :3], 2, 0)
        with np.errstate(invalid="ignore", divide="ignore"):
            # Joints 2 to 4 share one axis direction, and the wrist centre lies d4 along it.
            radius = np.hypot(centre[:, 0], centre[:, 1])
            q1 = np.arctan2(centre[:, 1], centre[:, 0]) + np.pi / 2 + shoulder * _arccos(self.d4 / radius, slack)
            axis = np.column_stack([np.sin(q1), -np.cos(q1), np.zeros_like(q1)])
            along_x, along_y = (x * axis).sum(1), (y * axis).sum(1)
            free = np.hypot(along_x, along_y) < aligned
            kept = self.signs[5] * last_joint + self.offsets[5]
            q6 = np.where(free, kept, np.arctan2(-wrist * along_y, wrist * along_x))
            q5 = np.arctan2(along_x * np.cos(q6) - along_y * np.sin(q6), (z * axis).sum(1))
            # What is left is a planar arm of two links that reaches wrist 1.
            axis_5 = -np.sin(q6)[:, None] * x - np.cos(q6)[:, None] * y
            outward = np.column_stack([np.cos(q1), np.sin(q1), np.zeros_like(q1)])
            wrist_1 = centre - self.d5 * axis_5
            along, up = (wrist_1 * outward).sum(1), wrist_1[:, 2]
            q3 = elbow * _arccos((along**2 + up**2 - a2**2 - a3**2) / (2 * a2 * a3), slack)
        q2 = np.arctan2(up, along) - np.arctan2(a3 * np.sin(q3), a2 + a3 * np.cos(q3))
        q4 = np.arctan2((axis_5 * outward).sum(1), -axis_5[:, 2]) - q2 - q3
        joints = wrap((np.column_stack([q1, q2, q3, q4, q5, q6]) - self.offsets) * self.signs)
        joints[np.isnan(joints).any(1)] = np.nan
        return joints

    def _angles(self, joints: Array) -> Array:
        return self.signs * joints + self.offsets


def _arccos(cosines: Array, slack: float) -> Array:
    return np.where(np.abs(cosines) <= 1 + slack, np.arccos(np.clip(cosines, -1, 1)), np.nan)
