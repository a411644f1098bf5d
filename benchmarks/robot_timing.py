"""How soon `stop` brakes the arm, and how evenly the servo loop runs, measured inside the virtual controller."""

import contextlib
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil

import bridge
from benchmarks import results
from bridge.motion.trajectory import TICK
from bridge.sim_backend import SimBackend
from bridge.sim_backend.virtual_cell import running_cell

SWING, SPEED = 1.0, 0.25  # the base joint's travel in radians, and its share of full speed
UNDER_WAY = 0.25  # rad/s
STALLS = (0.005, 0.02, 0.1, 0.3)  # seconds


@contextlib.contextmanager
def planning_and_rendering():
    """Another thread of the bridge's process looks at a simulated cell and plans grasping poses, without a pause."""
    done = threading.Event()
    with bridge.connect(SimBackend("sponge", 1, "realistic")) as other, ThreadPoolExecutor(1) as pool:

        def work_once():
            other.observe()
            other.move_to(position=(0.55, 0.25, 0.1), preview=True)

        def work():
            while not done.is_set():
                work_once()

        work_once()
        working = pool.submit(work)
        try:
            yield
        finally:
            done.set()
            working.result()


class Bench:
    def __init__(self, cell, console):
        self._cell, self._console = cell, console
        self._home = np.array(cell.observe().robot.joints)

    def swing(self, meanwhile=lambda: None):
        """Swing the base to its further side. Returns what `meanwhile` did at full speed, and the trace."""
        side = np.sign(self._home[0] - self._console.status()["joints"][0]) or 1
        self._console.trace()
        with ThreadPoolExecutor(1) as pool:
            goal = self._home + np.eye(6)[0] * side * SWING / 2
            moving = pool.submit(self._cell.call, "move_joints", joints=goal, speed=SPEED)
            while self._console.status()["joint_speed"] < UNDER_WAY and not moving.done():
                time.sleep(0.01)
            time.sleep(0.25)
            done = meanwhile()
        assert moving.result().code in ("ok", "stopped"), moving.result().message
        rows = np.array(self._console.trace())
        return done, rows[:, 0], np.abs(np.diff(rows[:, 1], prepend=rows[0, 1])), np.abs(rows[:, 7])

    def stop_latency(self):
        """Seconds from calling `stop` until the joint has, for good, lost a tenth of its speed; and until it rests."""

        def stop():
            called = time.monotonic()
            self._cell.stop()
            return called

        called, times, _, speeds = self.swing(stop)
        before = np.interp(called, times, speeds)
        return [times[np.flatnonzero(speeds >= level)[-1] + 1] - called for level in (0.9 * before, 0.01)]

    def intervals(self):
        """Seconds of wall time, and control cycles, from one new target to the next."""
        _, times, steps, _ = self.swing()
        fresh = np.flatnonzero(steps > 0)[1:-1]
        return np.diff(times[fresh]), np.diff(fresh)

    def stalled(self, seconds):
        """Freeze the servo process. Returns the largest step of the target after that, and the joint's top speed."""
        (servo,) = (child for child in psutil.Process().children() if child.cmdline()[-1].endswith("ur.servo"))

        def stall():
            servo.suspend()
            began = time.monotonic()
            time.sleep(seconds)
            servo.resume()
            return began

        began, times, steps, speeds = self.swing(stall)
        return steps[times > began][: 50 + round(seconds / TICK)].max(), speeds[times > began].max()


def measure(bench, stops, swings):
    """Seconds from each stop to braking and to rest, and between targets: median, 99th percentile and worst."""
    braking, resting = np.transpose([bench.stop_latency() for _ in range(stops)])
    wall, cycles = np.concatenate([bench.intervals() for _ in range(swings)], axis=1)
    intervals, missed = np.percentile(wall, (50, 99, 100)), 1 - len(cycles) / cycles.sum()
    return {"braking": braking, "resting": resting, "targets": len(wall), "intervals": intervals, "missed": missed}


def main():
    parser = results.parser(__doc__, seeded=False)
    parser.add_argument("--stops", type=int, default=20)
    parser.add_argument("--swings", type=int, default=6)
    options = parser.parse_args()
    with results.Run("robot_timing", options) as run, contextlib.ExitStack() as stack:
        cell_file = Path(stack.enter_context(tempfile.TemporaryDirectory()), "cell.yaml")
        console = stack.enter_context(running_cell(cell_file, "--scene", "empty"))
        bench = Bench(stack.enter_context(bridge.connect("robot", cell=cell_file)), console)
        bench.swing()
        run.add(load="Alone", **measure(bench, options.stops, options.swings))
        with planning_and_rendering():
            run.add(load="Beside planning and rendering", **measure(bench, options.stops, options.swings))
        usual_step = np.percentile(bench.swing()[2], 75)
        for seconds in STALLS:
            step, speed = bench.stalled(seconds)
            run.add(stall=seconds, step=step / usual_step, speed=speed * TICK / usual_step)


if __name__ == "__main__":
    main()
