"""The example backend with no physics, given what the tests of data sets and streamed policies need."""

import numpy as np

from bridge.ports import STREAM_PERIOD, TICK, Frame, StreamFollower
from support.agents import example
from support.runs import wait_until


class Stream:
    def __init__(self, arm, follower, stop):
        self.arm, self.follower, self.stop = arm, follower, stop

    def send(self, joints):
        self.follower.aim(joints)
        for _ in range(round(STREAM_PERIOD / TICK)):
            self.tick()
        return None if self.follower.tripped else self.arm.state()

    def close(self):
        self.follower.close()
        while not self.follower.done:
            self.tick()
        return self.follower.end

    def tick(self):
        self.arm.joints = self.follower.step(self.arm.state().wrench, self.stop.is_set(), joints=self.arm.joints)
        self.arm.passed.append(self.arm.joints)
        self.arm.clock.sleep(TICK)


def streaming_paper():
    """`arm.passed` has the joints at every tick of its streams."""
    backend = example("backend.py:PaperCell")()
    arm = backend.arm
    arm.passed = []
    arm.stream = lambda guard, stop, speed: Stream(arm, StreamFollower(arm.joints, guard, speed), stop)
    return backend


def filmed_paper():
    """Its images grow brighter with the time, which waits for the frame recorder however busy the machine is."""
    backend, filmed = streaming_paper(), [-1.0]
    capture, sleep = backend.cameras.capture, backend.clock.sleep

    def capture_the_time(names):
        filmed.append(now := backend.clock.now())
        shade = min(255, round(100 * now))
        return {name: Frame(np.full_like(f.rgb, shade), f.depth, f.intrinsics) for name, f in capture(names).items()}

    def sleep_on_camera(seconds):
        if backend.clock.now() - filmed[-1] > 0.04:
            wait_until(lambda: filmed[-2:] == [backend.clock.now()] * 2)
        sleep(seconds)

    backend.cameras.capture, backend.clock.sleep = capture_the_time, sleep_on_camera
    return backend
