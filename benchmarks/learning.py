"""Data sets and streamed policies: the export's speed and fidelity, the gate's cost per step, and random streams."""

import resource
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import psutil
import pyarrow.parquet as parquet
from scipy.spatial import KDTree

import bridge
from benchmarks.shared import parser, seeds, spread, warm_up
from bridge.demo.program import put_sponge_in_tray
from bridge.export import write_lerobot
from bridge.motion.kinematics import Kinematics
from bridge.policy import StreamLimits, streaming_tool
from bridge.record import open_record, read_series
from bridge.sim_backend import SimBackend
from bridge.sim_backend.robots import PREFIXES

STREAMS_IN_A_SCENE = 10
SEEN_WITHIN = 0.01  # metres between a contact and the nearest point that the cameras had seen


def processor_time():
    """With ffmpeg's."""
    used = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    return sum(each.ru_utime + each.ru_stime for each in used)


def tcp_path(run):
    record = open_record(run)
    series = [each for call in record.calls if (each := read_series(record, call.outcome)) is not None]
    points = Kinematics().pose(np.concatenate(series)["joints"])[:, :3, 3]
    return np.linspace(points[:-1], points[1:], 40).reshape(-1, 3)


def export(options, folder):
    """The demo's task is recorded and exported, and its actions are streamed in the same scene."""
    warm_up()
    errors, done, seconds, spent = [], 0, 0.0, 0.0
    for seed in seeds(options):
        shown, again, dataset = (folder / f"{name}-{seed}" for name in ("shown", "again", "set"))
        cell_options = {"seed": seed, "sensors": options.sensors, "quiet": True}
        began = processor_time()
        with bridge.connect("sim", record=shown, **cell_options) as cell:
            put_sponge_in_tray(cell)
        exported = write_lerobot(
            [shown], dataset, cameras=["left", "wrist"], width=320, task="Put the sponge in the tray."
        )
        seconds, spent = seconds + exported.frames / 20, spent + processor_time() - began
        chunks = [parquet.read_table(dataset / "data/chunk-000/file-000.parquet")["action"].to_pylist()]
        limits = StreamLimits(seconds=120, touch=10)
        tool = streaming_tool("again", "", lambda *_, c=chunks: c.pop() if c else None, cameras=(), limits=limits)
        with bridge.connect("sim", record=again, tools=[tool], **cell_options) as cell:
            result = cell.call("again")
        paths = tcp_path(shown), tcp_path(again)
        errors.append(max(KDTree(one).query(other)[0].max() for one, other in (paths, paths[::-1])))
        done += open_record(again).end["verdict"]["success"]
        print(f"seed {seed}: {result.code}, {errors[-1] * 1000:.2f} mm, {exported.frames} frames")
    print(f"Collecting and exporting {seconds:.1f} s with two cameras took {spent:.1f} s of processor time")
    print(f"The streamed actions did the task in {done} of {len(errors)}; furthest from the path: {spread(errors)}")


def memory(options, folder):
    """One set of as many episodes as there are scenes, each a short move with one camera."""
    for seed in seeds(options):
        with bridge.connect("sim", seed=seed, record=folder / f"short-{seed}", quiet=True) as cell:
            cell.move_to(delta=(0, 0.02, 0))
    used, process = [], psutil.Process()
    how = {"cameras": ["left"], "task": "Move.", "include_failed": True}
    runs = sorted(folder.glob("short-*"))
    write_lerobot(runs, folder / "short", on_episode=lambda *_: used.append(process.memory_info().rss // 10**6), **how)
    print(f"Resident megabytes before each episode: {used}")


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


def streams(options, folder):
    """Ten streams of up to 3 s in each scene, at 20 Hz, with the TCP allowed 0.25 m/s in half and 1 m/s in half."""
    endings, touched, struck, costs = Counter(), 0, 0, []
    for seed in seeds(options):
        backend = SimBackend(("obstacles", "clutter")[seed % 2], seed, options.sensors)
        referee, policy = Referee(backend), RandomPolicy(np.random.default_rng(seed))
        limits = {"slow": StreamLimits(seconds=3, reach=2), "fast": StreamLimits(seconds=3, reach=2, tool_speed=1)}
        tools = [streaming_tool(name, "", policy, cameras=(), limits=each) for name, each in limits.items()]
        with bridge.connect(backend, tools=tools) as cell:
            for number in range(STREAMS_IN_A_SCENE):
                cell.call("move_to", home=True)
                referee.contacts.clear()
                result = cell.call(tools[number % 2].spec.name)
                endings[result.code] += 1
                if referee.contacts:
                    gap = KDTree(cell.transport.scene_view().points).query(referee.contacts[0])[0]
                    touched, struck = touched + 1, struck + (gap < SEEN_WITHIN)
                    print(
                        f"seed {seed}, stream {number}: touched {gap * 1000:.0f} mm from a seen point. {result.message}"
                    )
        costs += [each for stream in referee.costs for each in np.reshape(stream[: len(stream) // 5 * 5], (-1, 5))]
    print(f"{endings.total()} streams ended as {dict(endings)}; {touched} touched something, {struck} what was seen")
    print(f"The bridge's processor time for one set point: {spread(np.ravel(costs), unit='ms')}")
    print(f"And for the five of a 20 Hz step: {spread(np.sum(costs, 1), unit='ms')}")


if __name__ == "__main__":
    arguments = parser(__doc__, 100)
    arguments.add_argument("--only", choices=("export", "memory", "streams"))
    arguments.add_argument("--out", type=Path, help="a new folder in which to keep the records and data sets")
    chosen = arguments.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in (export, memory, streams):
            if chosen.only in (None, part.__name__):
                part(chosen, chosen.out or Path(scratch))
