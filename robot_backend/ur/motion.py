"""One motion on the real arm: a follower, paced by the controller's packages, and the settling after it."""

from dataclasses import replace

import numpy as np

from bridge.geometry import Array, norm
from bridge.motion.follower import FORCE_SMOOTHING, Follower, ForceGuard, MotionEnd
from bridge.motion.streaming import StreamFollower
from bridge.motion.trajectory import TICK, Trajectory

from .faults import fault
from .messages import Sample

LOOKAHEAD = 0.03  # seconds by which the controller's servo trails its target: the least that it accepts
MAX_CATCH_UP = 4  # ticks in one target. Making up for more would take the arm over 2% past its planned speed.
MAX_LEAP = 0.007  # radians in one target. Late targets arrive in a bunch, and the controller stops at a leap.
RECOVERY = 0.15  # seconds in which a motion that has halted for lack of ticks regains its speed
RESTART_PACE = 0.2
EASING_FROM, SLOWEST_APPROACH = 0.3, 0.15  # shares of the force that is looked for, and of the planned speed
SPEED_TOLERANCE = 1.05  # times a joint's limit
START_TOLERANCE, LARGEST_LAG, LARGEST_RECALL, SETTLED = 0.012, 0.25, 0.01, 5e-5  # radians
LONGEST_SETTLING, LONGEST_STANDSTILL = 1.0, 3.0  # seconds


class Motion:
    """`end` is set once the arm is at rest. After a contact, its force is the most that was felt until then."""

    def __init__(self, follower: Follower | StreamFollower, guard: ForceGuard, sample: Sample) -> None:
        self.follower, self._guard = follower, guard
        self._pace = 1.0
        self._stride = 0.0  # radians that the set point went in its last tick
        self._uptime = self._progressed = sample.uptime
        self._resting_place: Array | None = None
        self._felt = np.zeros(3)
        self._peak = 0.0
        self.stop = False
        self.end: MotionEnd | None = None

    @classmethod
    def along(cls, trajectory: Trajectory, guard: ForceGuard, sample: Sample, speeds: Array) -> "Motion":
        """`speeds` are the joints' limits, in rad/s."""
        joints = trajectory.joints
        starts_here = np.abs(joints[0] - sample.joints).max() <= START_TOLERANCE
        if not (starts_here and (np.abs(np.diff(joints, axis=0)) <= SPEED_TOLERANCE * speeds * TICK).all()):
            raise fault("bad_trajectory")
        return cls(Follower(trajectory, guard), guard, sample)

    @classmethod
    def streamed(cls, guard: ForceGuard, speed: float, sample: Sample) -> "Motion":
        """`speed` is the most for any joint, in rad/s."""
        return cls(StreamFollower(sample.commanded, guard, speed), guard, sample)

    @property
    def tripped(self) -> bool:
        """The guard or a stop has ended it, though the arm may still be braking."""
        follower = self.follower
        return follower.tripped if isinstance(follower, StreamFollower) else follower.end.ending != "finished"

    def step(self, sample: Sample, wrench: Array) -> Array:
        """The target to send for this package. `wrench` is force and torque in base_link's axes."""
        follower = self.follower
        if np.abs(follower.set_point - sample.joints).max() > LARGEST_LAG:
            raise fault("path_deviation")
        ticks, easing = self._ticks_due(sample), self._feel(wrench[:3])
        scaling = min(sample.speed_scaling, 1.0) * self._pace * easing
        for _ in range(ticks):
            before = follower.set_point.copy()
            follower.step(wrench, self.stop and not follower.done, scaling, sample.joints)
            self._stride = float(np.abs(follower.set_point - before).max())
        if self._resting_place is None and self.tripped and not self.stop:
            # The target is ahead of the arm, inside what it touched. Going on to it would only press harder.
            back = sample.joints - follower.set_point
            recalled = LARGEST_RECALL / max(LARGEST_RECALL, np.abs(back).max())
            if recalled == 1 or follower.done:
                self._resting_place = follower.set_point + recalled * back
        if follower.done:
            self._settle(sample)
        else:
            self._require_progress(sample)
        if self._resting_place is not None:
            return self._resting_place
        # Slowing the set point would take LOOKAHEAD to reach the arm. A shorter lead slows it at once.
        return sample.commanded + easing * (follower.set_point - sample.commanded)

    def _ticks_due(self, sample: Sample) -> int:
        """ur_rtde's script repeats a missed target, where UR's own extrapolates. So a few are made up for here."""
        gap, self._uptime = sample.uptime - self._uptime, sample.uptime
        if gap > 2 * LOOKAHEAD:  # the arm has halted, and must pick up gently
            self._pace = RESTART_PACE
            return 1
        ticks = min(max(round(gap / TICK), 1), MAX_CATCH_UP)
        while (ticks - 1) * self._stride > MAX_LEAP:
            ticks -= 1
        self._pace = min(1.0, self._pace + ticks * TICK / RECOVERY)
        return ticks

    def _feel(self, force: Array) -> float:
        """The share of its speed that a search may keep: news of a contact comes late, so it slows as force builds."""
        guard = self._guard
        self._felt += FORCE_SMOOTHING * (force - guard.baseline - self._felt)
        self._peak = max(self._peak, norm(force - guard.baseline))  # unsmoothed: a blow lasts only a few ticks
        if isinstance(self.follower, StreamFollower) or self.tripped:
            return 1.0
        built = norm(self._felt) / guard.side_touch
        if guard.direction is not None and guard.touch > 0:
            built = max(built, -float(self._felt @ guard.direction) / guard.touch)
        return min(max((1 - built) / (1 - EASING_FROM), SLOWEST_APPROACH), 1.0)

    def _require_progress(self, sample: Sample) -> None:
        if sample.speed_scaling > 0:
            self._progressed = sample.uptime
        elif sample.uptime - self._progressed > LONGEST_STANDSTILL:
            raise fault("speed_slider")

    def _settle(self, sample: Sample) -> None:
        goal = self.follower.set_point if self._resting_place is None else self._resting_place
        arrived = sample.at_rest and np.abs(sample.commanded - goal).max() < SETTLED
        waited = sample.uptime - self._progressed
        rebounding = self._resting_place is not None and waited < 2 * LOOKAHEAD
        if (arrived and not rebounding) or waited > LONGEST_SETTLING:
            end = self.follower.end
            self.end = replace(end, force=max(end.force, self._peak)) if end.ending in ("contact", "overload") else end
