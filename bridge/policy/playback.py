"""From a chunk of actions to a reference for each period of the stream."""

import math

import numpy as np
from scipy.interpolate import PchipInterpolator

from bridge.geometry import Array
from bridge.motion.kinematics import Kinematics
from bridge.motion.streaming import ACCELERATION, STREAM_PERIOD

SAME_WIDTH = 0.004  # metres; a smaller change is a policy's noise
ROW_STEP = 0.003  # radians between the rows that are timed
SPEEDING_UP, BRAKING, TURNING = 0.8 * ACCELERATION, 0.5 * ACCELERATION, 0.5 * ACCELERATION  # within the follower's
CRAWL = 0.05  # rad/s at which any corner can be taken
INSTANT = 1e-6  # of an action's period


class Playback:
    """`step` counts actions, and keeps their rate wherever the arm can. Elsewhere the same path is taken slower.

    The reference comes to rest on the last action known, and on one that moves the fingers.
    """

    def __init__(
        self, kinematics: Kinematics, joints: Array, width: float, rate: float, joint_speed: float, tool_speed: float
    ) -> None:
        self._kinematics, self._rate, self._joint_speed, self._tool_speed = kinematics, rate, joint_speed, tool_speed
        self.joints, self.step, self._width, self._speed = joints, 0.0, width, 0.0
        self._refill_at = 0.0
        self.load(np.empty((0, len(joints) + 1)), 0.0)

    @property
    def wants_more(self) -> bool:
        """Half of the chunk has been played. The other half covers the time that the policy takes to answer."""
        return self.step >= self._refill_at - INSTANT

    @property
    def at_rest(self) -> bool:
        return bool(self._elapsed >= self._times[-1])

    @property
    def width_due(self) -> float | None:
        """The width that the fingers must go to before the arm goes on."""
        return self._next_width if self.at_rest else None

    def unplayed(self, chunk: Array, asked_at: float) -> Array:
        """Without the actions whose time passed while the policy worked. The last is always kept."""
        return chunk[min(math.floor(self.step - asked_at + INSTANT), len(chunk) - 1) :]

    def load(self, chunk: Array, asked_at: float) -> None:
        """In place of all that is unplayed. The chunk's first action is for one period after the step `asked_at`."""
        self._actions = self.unplayed(chunk, asked_at)
        last = max(asked_at + len(chunk), self.step + min(len(chunk), 1) / 2)
        self._due = last - np.arange(len(self._actions))[::-1]
        self._refill_at = asked_at + math.ceil(len(chunk) / 2)
        self._plan()

    def fingers_moved(self, width: float) -> None:
        self._width, self._speed = width, 0.0
        self._plan()

    def advance(self) -> Array:
        """The joints, in radians, one `STREAM_PERIOD` later."""
        self._elapsed += STREAM_PERIOD
        row, share = divmod(float(np.interp(self._elapsed, self._times, self._numbers)), 1)
        before, this, following = self.joints, int(row), min(int(row) + 1, len(self.path) - 1)
        self.joints = self.path[this] + share * (self.path[following] - self.path[this])
        self.step = float(self._steps[this] + share * (self._steps[following] - self._steps[this]))
        self._speed = float(np.abs(self.joints - before).max()) / STREAM_PERIOD
        return self.joints

    def _plan(self) -> None:
        ahead = self._due > self.step + INSTANT / 2
        actions, due = self._actions[ahead], self._due[ahead]
        changes = np.flatnonzero(np.abs(actions[:, -1] - self._width) > SAME_WIDTH)
        count = changes[0] + 1 if len(changes) else len(actions)
        self._next_width = float(actions[count - 1, -1]) if len(changes) else None
        self.path, self._steps = np.vstack([self.joints, actions[:count, :-1]]), np.append(self.step, due[:count])
        self._elapsed, self._times = 0.0, np.zeros(1)
        if count:
            periods = (due[count - 1] - self.step) / self._rate / STREAM_PERIOD
            travel = np.abs(np.diff(self.path, axis=0)).max(1).sum()
            steps = np.linspace(self.step, due[count - 1], math.ceil(max(2, periods, travel / ROW_STEP)) + 1)
            self.path, self._steps = PchipInterpolator(self._steps, self.path)(steps), steps  # it never overshoots
            self._times = np.append(0, np.cumsum(self._durations()))
        self._numbers = np.arange(len(self.path))

    def _durations(self) -> Array:
        """Seconds from each row of the path to the next. Lengths and speeds are those of the fastest joint."""
        moves = np.diff(self.path, axis=0)
        lengths = np.abs(moves).max(1) + 1e-12
        strokes = np.linalg.norm(np.diff(self._kinematics.pose(self.path)[:, :3, 3], axis=0), axis=1)
        least = np.max([np.diff(self._steps) / self._rate, lengths / self._joint_speed, strokes / self._tool_speed], 0)
        bends = np.abs(np.diff(moves / lengths[:, None], axis=0)).max(1) + 1e-12
        cornering = np.maximum(TURNING * (lengths[:-1] + lengths[1:]) / 2 / bends, CRAWL**2)
        wanted = (lengths / least) ** 2
        squares = np.concatenate([[self._speed**2], np.minimum(np.maximum(wanted[:-1], wanted[1:]), cornering), [0]])
        along = np.append(0, np.cumsum(2 * lengths))
        squares = np.minimum.accumulate(squares - SPEEDING_UP * along) + SPEEDING_UP * along
        squares = np.minimum.accumulate((squares + BRAKING * along)[::-1])[::-1] - BRAKING * along
        speeds = np.sqrt(squares.clip(1e-12))
        return np.maximum(least, 2 * lengths / (speeds[:-1] + speeds[1:]))
