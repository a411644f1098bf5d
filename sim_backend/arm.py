"""The arm port in simulation."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from threading import Event

from bridge.geometry import Array
from bridge.motion.follower import Follower, ForceGuard, MotionEnd
from bridge.motion.streaming import STREAM_PERIOD, StreamFollower
from bridge.motion.trajectory import TICK, Trajectory
from bridge.ports import ArmState

from .clock import SimClock
from .physics import Plant
from .sensors import WrenchSensor

LINK_FORCE_FELT = 50.0  # newtons on a link from which a UR's joint currents reveal a collision
SETTLING = 0.04  # seconds


class SimArm:
    def __init__(self, physics: Plant, clock: SimClock, sensor: WrenchSensor) -> None:
        self._physics, self._clock, self._sensor = physics, clock, sensor
        self._set_point = physics.joints.copy()

    def state(self) -> ArmState:
        physics = self._physics
        with physics.lock:
            wrench = physics.wrench() + self._sensor.error(physics.ticks)
            return ArmState(physics.joints.copy(), physics.velocities.copy(), wrench)

    def follow(self, trajectory: Trajectory, guard: ForceGuard, stop: Event) -> MotionEnd:
        follower = Follower(trajectory, guard)
        with self._clock.driving():
            self._servo(follower, stop, until=lambda: follower.done)
            self._clock.sleep(SETTLING)
        return follower.end

    def stream(self, guard: ForceGuard, stop: Event, speed: float) -> "SimStream":
        return SimStream(self, StreamFollower(self._set_point, guard, speed), stop)

    def carry(self, mass: float) -> None:
        """The servos' integral action takes up the load by itself."""

    def _servo(self, follower: Follower | StreamFollower, stop: Event, until: Callable[[], bool]) -> None:
        try:
            while not until():
                self._tick(follower, stop.is_set())
        except KeyboardInterrupt:
            while not follower.done:
                self._tick(follower, True)
            raise

    def _tick(self, follower: Follower | StreamFollower, stop: bool) -> None:
        physics = self._physics
        felt = physics.wrench() + self._sensor.error(physics.ticks)
        on_links = physics.force_on_links()
        if on_links.dot(on_links) > LINK_FORCE_FELT**2:
            felt[:3] += on_links
        self._set_point = follower.step(felt, stop, joints=physics.joints)
        self._clock.tick(self._set_point)


class SimStream:
    """Time passes only as set points are sent, so none is ever late."""

    def __init__(self, arm: SimArm, follower: StreamFollower, stop: Event) -> None:
        self._arm, self._follower, self._stop = arm, follower, stop
        self._open = ExitStack()
        self._open.enter_context(arm._clock.driving())

    def send(self, joints: Array) -> ArmState | None:
        physics = self._arm._physics
        self._follower.aim(joints)
        due = physics.ticks + round(STREAM_PERIOD / TICK)
        self._arm._servo(self._follower, self._stop, until=lambda: physics.ticks >= due)
        state = self._arm.state()
        return None if self._follower.tripped else replace(state, wrench=self._follower.mean_wrench(state.wrench))

    def close(self) -> MotionEnd:
        with self._open:
            self._follower.close()
            self._arm._servo(self._follower, self._stop, until=lambda: self._follower.done)
            self._arm._clock.sleep(SETTLING)
        return self._follower.end
