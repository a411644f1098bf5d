"""Inverse kinematics for three kinds of arm: built like a UR, nearly so, and any other.

Poses are the flange's in base_link, (N, 4, 4). Joints are in radians, and a row of NaN means out of reach.
"""

from typing import Protocol

import numpy as np

from bridge.geometry import Array, invert
from bridge.motion.closed_form import ROUNDING, SINGULARITIES, ClosedForm, wrap
from bridge.robots.chain import Chain

WRIST_FLIP = 4.0  # radians of penalty: turning the wrist over is a last resort
SOLVED = 1e-6  # metres of error, with orientation weighed in
LAST_JOINT_TRIES = np.array([1, -1, 2, -2, 3, -3, 4]) * np.pi / 4  # for a wrist that is singular


class Solver(Protocol):
    singularities: tuple[str, ...]

    def solve(self, flanges: Array, near: Array, like: Array) -> Array:
        """Joints near `near`, in the configuration of `like`."""

    def alternatives(self, flanges: Array, near: Array) -> tuple[Array, Array]:
        """Joints (k, N, n) and their penalties (k, N)."""

    def follow(self, flanges: Array, start: Array) -> Array:
        """Joints along a dense path that begins at `start`."""

    def margins(self, joints: Array) -> Array:
        """For each of `singularities`, about the sine of the angle to it."""

    def same_configuration(self, first: Array, second: Array) -> bool:
        """Whether no singularity parts two rows of joints."""

    def with_elbow_of(self, like: Array, rows: Array) -> Array:
        """The rows, with the elbow on the side that it is in `like`."""


def solver_for(nominal: Chain, true: Chain, limits: Array) -> Solver:
    form = ClosedForm.fit(nominal)
    if form is None:
        return Numerical(true, limits)
    return Exact(form, limits) if form.error_against(true) < ROUNDING else Calibrated(form, limits, true)


class Exact:
    singularities: tuple[str, ...] = SINGULARITIES

    def __init__(self, form: ClosedForm, limits: Array) -> None:
        self.form, self._limits = form, limits

    def solve(self, flanges: Array, near: Array, like: Array) -> Array:
        return _within(self._solve(flanges, near, self.form.branch(like)), near, self._limits)

    def alternatives(self, flanges: Array, near: Array) -> tuple[Array, Array]:
        shoulder, elbow, wrist = self.form.branch(near)
        joints = np.array([self._solve(flanges, near, (shoulder, elbow, side)) for side in (wrist, -wrist)])
        return _within(joints, near, self._limits), np.repeat([[0.0], [WRIST_FLIP]], len(flanges), axis=1)

    def follow(self, flanges: Array, start: Array) -> Array:
        return self.form.solve(flanges, self.form.branch(start), start[5])

    def margins(self, joints: Array) -> Array:
        return np.abs(self.form.sides(joints))

    def same_configuration(self, first: Array, second: Array) -> bool:
        ours, theirs = self.form.sides(np.array([first, second])) >= 0
        return bool((ours == theirs).all())

    def with_elbow_of(self, like: Array, rows: Array) -> Array:
        straight = -self.form.signs[2] * self.form.offsets[2]
        rows = rows.copy()
        rows[:, 2] = straight + np.copysign(rows[:, 2] - straight, like[2] - straight)
        return rows

    def _solve(self, flanges: Array, near: Array, branch: tuple[int, int, int]) -> Array:
        joints = self.form.solve(flanges, branch, near[5])
        lost = np.flatnonzero(np.isnan(joints[:, 0]))
        if len(lost):  # at the wrist's singularity, another angle of the last joint may reach
            stretched = self.form.solve(flanges[lost], branch, near[5], slack=1.0)
            lost = lost[self.margins(stretched)[:, 2] < SOLVED]
        for turn in LAST_JOINT_TRIES if len(lost) else ():
            lost = lost[np.isnan(joints[lost, 0])]
            joints[lost] = self.form.solve(flanges[lost], branch, near[5] + turn)
        return joints


class Calibrated(Exact):
    """An arm whose axes are not quite parallel. The closed form says where to search.

    At a singularity, removing the last fraction of a millimetre can take half a turn of the wrist. There it
    moves as the nominal arm would, and misses by up to `TOLERATED`.
    """

    SLACK = 0.03  # in cosines: more than a calibration moves the edge of the reach
    ALIGNED = 0.004  # radians within which a calibration can put the wrist's singularity
    DAMPING = 0.01  # metres per radian
    TOLERATED = 0.001  # metres, with orientation weighed in: 1 mm, or 0.2 degrees
    SAME_PLACE = 0.3  # radians between the nominal arm's solution and one that counts as the same
    DELICATE = 0.05  # a singularity margin

    def __init__(self, form: ClosedForm, limits: Array, chain: Chain) -> None:
        super().__init__(form, limits)
        self._chain, self._unlimited = chain, np.tile([-np.inf, np.inf], (6, 1))

    def follow(self, flanges: Array, start: Array) -> Array:
        gentle, missed = self._gentle(flanges, start, self.form.branch(start), start[5])
        exact, left = _descend(self._chain, self._unlimited, flanges, gentle)
        exact[left > SOLVED] = np.nan
        stays = (self.margins(gentle).min(1) < self.DELICATE) & (missed < self.TOLERATED)
        return np.where(stays[:, None], gentle, exact)

    def _solve(self, flanges: Array, near: Array, branch: tuple[int, int, int]) -> Array:
        gentle, missed = self._gentle(flanges, near, branch, near[5])
        joints, left = _descend(self._chain, self._unlimited, flanges, gentle)
        joints[left > SOLVED] = np.nan
        stays = (missed < self.TOLERATED) & ~(np.abs(joints - gentle).max(1) < self.SAME_PLACE)
        joints[stays] = gentle[stays]
        lost = np.flatnonzero(np.isnan(joints[:, 0]))
        if len(lost):
            stretched = self.form.solve(flanges[lost], branch, near[5], slack=1.0)
            lost = lost[self.margins(stretched)[:, 2] < self.DELICATE]
        for turn in (0.0, *LAST_JOINT_TRIES) if len(lost) else ():
            lost = lost[np.isnan(joints[lost, 0])]
            seeds = self.form.solve(flanges[lost], branch, near[5] + turn, self.SLACK, self.DELICATE)
            found, left = _descend(self._chain, self._unlimited, flanges[lost], seeds)
            joints[lost] = np.where(left[:, None] < self.TOLERATED, found, np.nan)
        return joints

    def _gentle(self, flanges: Array, near: Array, branch: tuple[int, int, int], last: float) -> tuple[Array, Array]:
        """The nominal arm's solutions, corrected in the directions in which the arm moves easily, and their errors."""
        correction = invert(self._chain.flange(near)) @ self.form.flange(near)
        seeds = self.form.solve(flanges @ correction, branch, last, self.SLACK, self.ALIGNED)
        return _descend(self._chain, self._unlimited, flanges, seeds, steps=4, damping=self.DAMPING)


class Numerical:
    """Any arm. Of the many solutions that a redundant arm has, a search finds one near where it starts."""

    singularities: tuple[str, ...] = ("arm's",)
    FRESH_START = 0.3  # radians of penalty for a solution that is found from the middle of the joints' ranges
    CRAMPED, CRAMPED_COST = (
        0.3,
        3.0,
    )  # radians from a limit within which a joint adds a penalty, and the most that it adds
    RELAXING, RELAXING_PASSES = 0.4, 3  # the share of the way to the middle that each pass tries
    MARGIN_PER_METRE = 5.0  # makes the Jacobian's least singular value about a UR's sine

    def __init__(self, chain: Chain, limits: Array) -> None:
        self._chain, self._limits = chain, limits

    def solve(self, flanges: Array, near: Array, like: Array) -> Array:
        joints = self._search(flanges, self._aimed(flanges, near))
        lost = np.isnan(joints[:, 0])
        if lost.any():
            joints[lost] = self._search(flanges[lost], self._aimed(flanges[lost], self._relaxed(like, self.RELAXING)))
        return joints

    def alternatives(self, flanges: Array, near: Array) -> tuple[Array, Array]:
        nearest = relaxed = self.solve(flanges, near, near)
        for _ in range(self.RELAXING_PASSES):
            further = self._search(flanges, self._relaxed(relaxed, self.RELAXING))
            relaxed = np.where(np.isnan(further), relaxed, further)
        relaxed[np.abs(relaxed - nearest).max(1) < SOLVED**0.5] = np.nan
        joints = np.array([nearest, relaxed])
        room = np.minimum(joints - self._limits[:, 0], self._limits[:, 1] - joints).min(-1)
        cramped = self.CRAMPED_COST * np.nan_to_num(np.maximum(0, 1 - room / self.CRAMPED))
        return joints, cramped + np.array([[0.0], [self.FRESH_START]])

    def follow(self, flanges: Array, start: Array) -> Array:
        seeds = np.tile(start, (len(flanges), 1))
        joints, left = _descend(self._chain, self._limits, flanges, seeds, chained=True)
        joints[left > SOLVED] = np.nan
        return joints

    def margins(self, joints: Array) -> Array:
        from bridge.motion.least_squares import LEVER

        links = self._chain.links(np.nan_to_num(joints))
        axes, anchors = links[..., :3, 2], links[..., :3, 3]
        jacobian = np.concatenate([np.cross(axes, anchors[..., -1:, :] - anchors), LEVER * axes], axis=-1)
        return self.MARGIN_PER_METRE * np.linalg.svd(jacobian, compute_uv=False)[..., -1:]

    def same_configuration(self, first: Array, second: Array) -> bool:
        return True

    def with_elbow_of(self, like: Array, rows: Array) -> Array:
        return rows

    def _search(self, flanges: Array, seeds: Array) -> Array:
        joints, left = _descend(self._chain, self._limits, flanges, seeds)
        joints[left > SOLVED] = np.nan
        return joints

    def _relaxed(self, joints: Array, share: float) -> Array:
        """Joints moved towards the middles of their ranges. The first and last only aim, so they stay."""
        step = share * (self._limits.mean(1) - joints)
        step[..., [0, -1]] = 0
        return joints + step

    def _aimed(self, flanges: Array, near: Array) -> Array:
        """`near`, with the first joint turned towards each pose and the last to its twist, as a person would."""
        seeds = np.tile(near, (len(flanges), 1))
        to_base = invert(self._chain.origins[0])
        here, there = (to_base @ self._chain.flange(near))[:2, 3], (to_base @ flanges)[:, :2, 3]
        seeds[:, 0] += np.arctan2(here[0] * there[:, 1] - here[1] * there[:, 0], there @ here)
        seeds[:, 0] = _turned_into(seeds[:, 0], self._limits[0]).clip(*self._limits[0])
        turn = (
            self._chain.links(seeds)[:, -1, :3, :3].transpose(0, 2, 1) @ (flanges @ invert(self._chain.tip))[:, :3, :3]
        )
        seeds[:, -1] += np.arctan2(turn[:, 1, 0] - turn[:, 0, 1], turn[:, 0, 0] + turn[:, 1, 1])
        seeds[:, -1] = _turned_into(seeds[:, -1], self._limits[-1]).clip(*self._limits[-1])
        return seeds


def _descend(
    chain: Chain,
    limits: Array,
    flanges: Array,
    seeds: Array,
    steps: int = 150,
    damping: float = 0.0,
    chained: bool = False,
) -> tuple[Array, Array]:
    from bridge.motion.least_squares import descend  # numba is slow to import, and forward kinematics needs none

    flanges, seeds = np.ascontiguousarray(flanges), np.ascontiguousarray(seeds, dtype=float)
    return descend(chain.origins, chain.tip, limits, flanges, seeds, steps, damping, chained)


def _turned_into(angles: Array, limits: Array) -> Array:
    """Angles that are past a limit, taken a whole turn back if that lies closer to the range."""
    middle = limits.mean(-1)
    outside = (angles < limits[..., 0]) | (angles > limits[..., 1])
    back = angles - 2 * np.pi * np.sign(angles - middle)
    return np.where(outside & (np.abs(back - middle) < np.abs(angles - middle)), back, angles)


def _within(joints: Array, near: Array, limits: Array) -> Array:
    """Each angle as the turn nearest to `near` within its limits."""
    joints = _turned_into(near + wrap(joints - near), limits)
    joints[((joints < limits[:, 0] - ROUNDING) | (joints > limits[:, 1] + ROUNDING)).any(-1)] = np.nan
    return joints
