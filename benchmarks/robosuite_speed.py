"""Wall time to observe and to pick and place, beside robosuite's own UR5e environment with the same cameras."""

import time
import xml.etree.ElementTree as ET

import numpy as np
from scipy.spatial.transform import Rotation

import bridge
from benchmarks import results, shared
from bridge.demo.program import put_sponge_in_tray
from bridge.sim_backend import SimBackend
from bridge.sim_backend.model import IMAGE_SIZE, MOUNTINGS
from bridge.suites.robosuite.backend import ARENAS
from bridge.suites.robosuite.environment import add_cameras
from bridge.suites.robosuite.loading import load_robosuite

OBSERVATIONS = 10
OPEN, CLOSED = -1, 1


def median_time(action, count=OBSERVATIONS):
    action()
    times = []
    for _ in range(count):
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return np.median(times)


def armbridge_episode(seed, sensors):
    """Seconds to observe; then wall and simulated seconds for the demo, with all its looking and planning."""
    backend = SimBackend("sponge", seed, sensors)
    with bridge.connect(backend) as cell:
        observing = median_time(cell.observe)
        began = time.perf_counter()
        put_sponge_in_tray(cell)
        return observing, time.perf_counter() - began, backend.clock.now(), backend.verdict()["success"]


def stock_stack(seed):
    """robosuite's Stack, with its controller, renderer and Panda hand: its Robotiq drops the cube on MuJoCo 4."""
    environment = load_robosuite().make(
        "Stack", robots="UR5e", gripper_types="PandaGripper", use_camera_obs=False, renderer="mujoco", seed=seed
    )

    def with_cameras(xml):
        root = ET.fromstring(xml)
        add_cameras(root, ARENAS["Stack"].mountings())
        return ET.tostring(root, encoding="unicode")

    environment.set_xml_processor(with_cameras)
    environment.reset()
    return environment


def grip_orientation(seen):
    """Pointing down, square to the red cube, with neither finger towards the green one."""
    hand, cube = (Rotation.from_quat(seen[key]).as_euler("xyz")[2] for key in ("robot0_eef_quat", "cubeA_quat"))
    x, y, _ = seen["cubeB_pos"] - seen["cubeA_pos"]
    yaw = cube + np.round((np.arctan2(y, x) - cube) / (np.pi / 2)) * np.pi / 2
    return Rotation.from_euler("xyz", (np.pi, 0, yaw + np.round((hand - yaw) / np.pi) * np.pi))


def robosuite_episode(seed):
    """The same figures for a script that is told where the cubes are, and renders nothing as it moves."""
    environment = stock_stack(seed)
    width, height = IMAGE_SIZE

    def observe():
        for name in MOUNTINGS:
            environment.sim.render(width=width, height=height, camera_name=name, depth=True)

    observing = median_time(observe, 3)
    seen = environment._get_observations()
    red, green, up = seen["cubeA_pos"], seen["cubeB_pos"], np.array([0, 0, 0.1])
    above, orientation = green + 0.48 * up, grip_orientation(seen)
    script = [(red + up, OPEN, 35), (red, OPEN, 20), (red, CLOSED, 10), (red + up, CLOSED, 12)]
    script += [(green + up, CLOSED, 20), (above, CLOSED, 15), (above, OPEN, 8), (green + up, OPEN, 8)]
    began = time.perf_counter()
    for target, fingers, steps in script:
        for _ in range(steps):
            push = np.clip(20 * (target - seen["robot0_eef_pos"]), -1, 1)
            turn = (orientation * Rotation.from_quat(seen["robot0_eef_quat"]).inv()).as_rotvec()
            seen = environment.step([*push, *np.clip(turn, -0.5, 0.5), fingers])[0]
    figures = observing, time.perf_counter() - began, environment.cur_time, environment._check_success()
    environment.close()
    return figures


def main():
    options = results.parser(__doc__, 5).parse_args()
    contenders = {
        "Armbridge, ideal sensors": lambda seed: armbridge_episode(seed, "ideal"),
        "Armbridge, realistic sensors": lambda seed: armbridge_episode(seed, "realistic"),
        "robosuite": robosuite_episode,
    }
    shared.warm_up()
    robosuite_episode(0)  # it has kernels to compile too
    with results.Run("robosuite_speed", options) as run:
        for seed in results.seeds(options):
            for who, play in contenders.items():
                observe, wall, simulated, success = play(seed)
                run.add(who=who, seed=seed, observe=observe, wall=wall, simulated=simulated, success=success)


if __name__ == "__main__":
    main()
