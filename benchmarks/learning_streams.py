"""Random action streams among obstacles and clutter: what they touch, and the bridge's own time for a step.

Each scene gets ten streams of up to 3 s at 20 Hz. The TCP may go at 0.25 m/s in half of them, and at 1 m/s in the rest.
"""

import math
import time
from collections import Counter

import numpy as np
from scipy.spatial import KDTree

import bridge
from benchmarks import results, shared
from bridge.motion.kinematics import Kinematics
from bridge.policy import StreamLimits, streaming_tool
from bridge.sim_backend import SimBackend
from bridge.sim_backend.robots import PREFIXES

STREAMS_IN_A_SCENE, SET_POINTS_IN_A_STEP = 10, 5
LIMITS = {"slow": StreamLimits(seconds=3, reach=2), "fast": StreamLimits(seconds=3, reach=2, tool_speed=1)}
BIN = 1e-4  # seconds


class RandomPolicy:
    """Heads for random places near the table, at a random speed, with noise on every joint."""

    def __init__(self, random):
        self.random, self.arm = random, Kinematics()

    def reset(self):
        self.goal = None
        self.stride, self.noise = self.random.uniform(0.01, 0.12), self.random.choice([0, 0.003, 0.02])

    def __call__(self, seen, instruction):
        joints = np.array(seen.robot.joints)
        while self.goal is None or not np.abs(self.goal - joints).max() > 0.05 or self.random.random() < 0.1:
            pose = self.arm.pose(joints)
            pose[:3, 3] = self.random.uniform((0.3, -0.4, 0.0), (0.72, 0.4, 0.3))
            self.goal = self.arm.solve(pose, joints)
        shares = (np.arange(1, 11) * self.stride / np.abs(self.goal - joints).max()).clip(max=1)
        rows = joints + shares[:, None] * (self.goal - joints) + self.random.normal(0, self.noise, (10, 6))
        return np.column_stack([rows, np.full(10, 0.085)])


class Referee:
    """Notes where the robot touches anything, and the bridge's own processor time between two set points."""

    def __init__(self, backend):
        model, self.data, self.contacts, self.costs = backend.model, backend.data, [], []
        self.is_robot = np.array([model.body(body).name.startswith(PREFIXES) for body in model.geom_bodyid])
        backend.physics.watchers.append(self.watch)
        self.open_stream, backend.arm.stream = backend.arm.stream, self.timed_stream

    def watch(self):
        pairs = self.is_robot[self.data.contact.geom]
        self.contacts += list(self.data.contact.pos[(pairs[:, 0] != pairs[:, 1]) & (self.data.contact.dist < 0)])

    def take_steps(self):
        """The steps since the last time: how many took each number of `BIN`s, rounded up."""
        starts = [(costs, range(0, len(costs), SET_POINTS_IN_A_STEP)) for costs in self.costs]
        self.costs = []
        steps = [sum(costs[at : at + SET_POINTS_IN_A_STEP]) for costs, places in starts for at in places]
        return Counter(math.ceil(seconds / BIN) for seconds in steps)

    def timed_stream(self, *arguments):
        stream, costs, since = self.open_stream(*arguments), [], time.thread_time()
        send = stream.send

        def timed_send(joints):
            nonlocal since
            costs.append(time.thread_time() - since)
            state, since = send(joints), time.thread_time()
            return state

        stream.send = timed_send
        self.costs.append(costs)
        return stream


def play_scene(seed, sensors):
    backend = SimBackend(("obstacles", "clutter")[seed % 2], seed, sensors)
    referee, policy = Referee(backend), RandomPolicy(np.random.default_rng(seed))
    tools = [streaming_tool(name, "", policy, cameras=(), limits=each) for name, each in LIMITS.items()]
    endings, touches, played = Counter(), [], 0
    with bridge.connect(backend, tools=tools, quiet=True) as cell:
        for number in range(STREAMS_IN_A_SCENE):
            cell.call("move_to", home=True)
            referee.contacts.clear()
            result = cell.call(tools[number % 2].spec.name)
            endings[result.code] += 1
            played += result.steps or 0
            if referee.contacts:
                gap = KDTree(cell.transport.scene_view().points).query(referee.contacts[0])[0]
                touches.append({"stream": number, "from_seen": gap, "message": result.message})
    return {"touches": touches, "endings": endings, "actions": played, "step_times": referee.take_steps()}


if __name__ == "__main__":
    options = shared.parser(__doc__, 100).parse_args()
    shared.warm_up()
    with results.Run("learning_streams", options, bin=BIN) as run:
        for seed in results.seeds(options):
            run.add(seed=seed, **play_scene(seed, options.sensors))
