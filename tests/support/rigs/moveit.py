import contextlib

import bridge
from support.ros import ARMBRIDGE, interrupt, new_namespace, private_ros, require_moveit, started


@contextlib.contextmanager
def open_cell(folder):
    with private_ros():
        require_moveit()
        namespace = new_namespace()
        command = [*ARMBRIDGE, "serve", "--planner", "moveit", "--namespace", namespace, "--record", folder / "record"]
        with started(command, "Ready") as node:
            with bridge.connect("ros", namespace=namespace) as cell:
                yield cell
            interrupt(node)
