"""Giving way to a force until it is gone: by admittance where the arm can stream, and else by guarded moves."""

from collections.abc import Callable

import numpy as np

from bridge.core.executor import Executor
from bridge.core.motions import AllowedCollisions, ContactSearch
from bridge.core.scene import PlanningScene
from bridge.geometry import Array, norm, shifted, unit
from bridge.motion.admittance import Admittance
from bridge.motion.follower import FORCE_SMOOTHING
from bridge.motion.straight import straight_path
from bridge.parameters import PINCHING, YIELDING
from bridge.ports import STREAM_PERIOD

RELIEVED = YIELDING.strain / 4  # newtons


def relieve(executor: Executor, scene: PlanningScene, zero: Array, stiff: Array, allowed: AllowedCollisions) -> Array:
    """Move with any force that is not along the unit direction `stiff`. Returns the wrench that is then felt.

    Wrenches count from `zero`, the sensor's reading with nothing touched, and are at the flange in base_link's axes.
    """
    admittance = Admittance(stiff)
    for _ in range(YIELDING.tries):
        felt = executor.feel(PINCHING.feeling).mean(0) - zero
        if norm(strain := admittance.strain(felt)) < YIELDING.strain:
            return felt
        tcp = scene.state.tcp_pose()
        if executor.can_stream:
            executor.stream(_until_relieved(admittance, zero, felt, tcp[:3, 3]), allowed)
        else:
            path = straight_path(scene.kinematics, scene.state.joints(), shifted(tcp, YIELDING.reach * unit(strain)))
            # The move ends as the force passes through zero, less what braking will add.
            search = ContactSearch(unit(strain), -RELIEVED)
            executor.follow(scene.motion(path, allowed, search, tool_speed=YIELDING.speed))
    return executor.feel(PINCHING.feeling).mean(0) - zero


def _until_relieved(
    admittance: Admittance, zero: Array, first: Array, origin: Array
) -> Callable[[Array, Array], Array | None]:
    felt, periods = np.array(first), iter(range(round(YIELDING.longest / STREAM_PERIOD)))

    def control(pose: Array, wrench: Array) -> Array | None:
        felt[:] += 2 * FORCE_SMOOTHING * (wrench - zero - felt)
        over = next(periods, None) is None or norm(pose[:3, 3] - origin) > YIELDING.reach
        if over or norm(admittance.strain(felt)) < RELIEVED:
            return None
        return shifted(pose, admittance.velocity(felt) * STREAM_PERIOD)

    return control
