"""Processor time from three depth images to obstacles. On earlier releases too: `python benchmarks/fusion.py`."""

import sys
import time

import numpy as np

import bridge
from bridge.motion.robot import RobotVolume
from bridge.perception.view import View
from bridge.perception.world import World
from bridge.sim_backend import SimBackend

try:
    from bridge.perception.monitor import CameraMonitor
except ImportError:
    CameraMonitor = None

PLACES = ((0.5, 0.1, 0.3), (0.5, -0.1, 0.25), (0.45, 0, 0.42))
ROUNDS = 4  # the first loads the kernels, and is not counted


def main(sensors="realistic", seed=1):
    with bridge.connect(SimBackend("clutter", seed, sensors), quiet=True) as cell:
        config, observations = cell.config, [cell.move_to(position=place).observation for place in PLACES]
    monitor, world, robot, times = (
        CameraMonitor and CameraMonitor(config),
        World(config),
        RobotVolume(config, [0.085]),
        [],
    )
    for seen in observations * ROUNDS:
        stamps = [time.process_time()]
        if monitor is None:
            views = [View(name, image, config.cameras[name]) for name, image in seen.images.items()]
        else:
            views = list(monitor.views(seen, {}).values())
        stamps.append(time.process_time())
        world.update(views, robot, np.array(seen.robot.joints))
        stamps.append(time.process_time())
        world.obstacles()
        times.append(np.diff([*stamps, time.process_time()]))
    checking, fusing, sorting = np.median(times[len(PLACES) :], axis=0) * 1000
    print(
        f"{sensors} sensors: checking the cameras {checking:.1f} ms, fusing {fusing:.1f} ms, obstacles {sorting:.1f} ms"
    )


if __name__ == "__main__":
    main(*sys.argv[1:2])
