"""What ROS adds to a call, beside the same call embedded; how quickly stop acts; and what an idle node costs."""

import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

import bridge
from benchmarks import results
from bridge.ros.process import node_process

CALLS = {"note": {"text": "timing"}, "observe": {}}
SCENE = {"scene": "sponge", "seed": 1}


def timed(function, *arguments, **options):
    began = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - began


def stop_delay(cell):
    """From sending stop until the interrupted motion's caller has its result, observation included."""
    joints = cell.observe([]).robot.joints
    with ThreadPoolExecutor(2) as pool:
        moving = pool.submit(cell.call, "move_joints", joints=(joints[0] + 1, *joints[1:]), speed=0.01)
        time.sleep(0.7)
        pool.submit(cell.stop)
        delay = timed(moving.result)
    assert moving.result().code == "stopped", moving.result().message
    return delay


def idle_share(process, seconds=5):
    process.cpu_percent()
    time.sleep(seconds)
    return process.cpu_percent()


def main():
    options = results.parser(__doc__, 30, seeded=False).parse_args()
    count = options.count
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    with (
        results.Run("ros", options) as run,
        tempfile.TemporaryDirectory() as folder,
        bridge.connect("sim", **SCENE) as embedded,
        node_process("sim", SCENE, Path(folder, "record")) as address,
    ):
        (node,) = psutil.Process().children()
        run.add(idle_percent=idle_share(node))
        with bridge.connect("ros", **address) as remote:
            cells = {"embedded": embedded, "ROS": remote}
            for tool, arguments in CALLS.items():
                turns = [[timed(cell.call, tool, **arguments) for cell in cells.values()] for _ in range(count)]
                for label, times in zip(cells, zip(*turns, strict=True), strict=True):
                    run.add(tool=tool, cell=label, seconds=times)
            for label, cell in cells.items():
                cell.move_to(delta=(0, 0, 0.01))  # loads the compiled kernels
                run.add(tool="stop", cell=label, seconds=[stop_delay(cell) for _ in range(max(count // 6, 1))])


if __name__ == "__main__":
    main()
