"""Times fusion for benchmarks/fusion.py, in whichever release is on the path. Scenes and answers are pickles."""

import pickle
import sys
import time
from types import SimpleNamespace

import numpy as np

from bridge.config import CellConfig
from bridge.contract import Image, RobotState
from bridge.motion.robot import RobotVolume
from bridge.perception.view import View
from bridge.perception.world import World

try:
    from bridge.perception.depth_faults import depth_fault
    from bridge.perception.monitor import CameraMonitor
except ImportError:  # the first release checked no camera
    CameraMonitor = None


def fuse(settings, looks):
    """For each look: processor seconds to check the cameras, to fuse and to make obstacles; and seconds on the wall."""
    config = CellConfig.model_validate(settings)
    monitor, world = CameraMonitor and CameraMonitor(config), World(config)
    for frames, state in looks:
        robot = RobotState.model_validate(
            {key: value for key, value in state.items() if key in RobotState.model_fields}
        )
        images, joints = {name: Image(**frame) for name, frame in frames.items()}, np.array(robot.joints)
        began, stamps = time.perf_counter(), [time.process_time()]
        if monitor is None:
            views = [View(name, image, config.cameras[name]) for name, image in images.items()]
        else:
            faults = {name: fault for name, image in images.items() if (fault := depth_fault(image.depth))}
            views = list(monitor.views(SimpleNamespace(images=images, robot=robot), faults).values())
        stamps.append(time.process_time())
        world.update(views, RobotVolume(config, [robot.gripper_width]), joints)
        stamps.append(time.process_time())
        world.obstacles()
        yield [*np.diff([*stamps, time.process_time()]).tolist(), time.perf_counter() - began]


if __name__ == "__main__":
    while sys.stdin.buffer.peek(1):
        pickle.dump(list(fuse(*pickle.load(sys.stdin.buffer))), sys.stdout.buffer)
        sys.stdout.buffer.flush()
