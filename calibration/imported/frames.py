"""The frames of Universal Robots' and RealSense's ROS descriptions, under any prefix, as poses in ours."""

from collections.abc import Mapping

import numpy as np

from bridge.errors import ArmbridgeError
from bridge.geometry import Array, make_pose

SAME, HALF_TURN = np.eye(4), np.diag([-1.0, -1.0, 1.0, 1.0])
ON_THE_ARM = {
    "base": {"base_link": SAME, "base_link_inertia": HALF_TURN, "base": HALF_TURN},
    "flange": {"tool0": SAME, "wrist_3_link": SAME, "flange": make_pose([(0, 1, 0), (0, 0, 1), (1, 0, 0)])},
}
# The colour camera's optical frame, in each of these.
ON_THE_CAMERA = {"optical_frame": SAME, "color_frame": make_pose([(0, 0, 1), (-1, 0, 0), (0, -1, 0)])}
OTHER_SENSORS = ("depth_optical_frame", "infra1_optical_frame", "infra2_optical_frame")
OTHER_BODIES = ("robotiq", "gripper", "camera", "hand")  # they have a base_link of their own


def parent_frame(name: str, mount: str, aliases: Mapping[str, str]) -> Array:
    """The named frame in the arm's base_link, or in tool0 for a camera on the flange."""
    meant = aliases.get(name, name).lower()
    ours = not any(word in meant for word in OTHER_BODIES)
    for place, frames in ON_THE_ARM.items():
        if ours and (pose := _ending(meant, frames)) is not None:
            if place != mount:
                raise ArmbridgeError(f"it fixes the camera to {name!r}, and the cell file to the {mount}")
            return pose
    *others, last = ON_THE_ARM[mount]
    raise ArmbridgeError(
        f"it does not say where {name!r} is on the arm. Calibrate against {', '.join(others)} or {last}; if it is "
        f"one of those, add --frame {name}={others[0]}"
    )


def optical_frame_in(name: str, aliases: Mapping[str, str]) -> Array:
    meant = aliases.get(name, name).lower()
    if meant.endswith(OTHER_SENSORS) or (pose := _ending(meant, ON_THE_CAMERA)) is None:
        raise ArmbridgeError(
            f"it places {name!r}, and not the colour lens, which on a D435 is 15 mm from camera_link. Calibrate "
            f"camera_color_optical_frame, or import the samples; if it is that, add --frame {name}=optical_frame"
        )
    return pose


def _ending(name: str, frames: Mapping[str, Array]) -> Array | None:
    return next((pose for ending, pose in frames.items() if name.endswith(ending)), None)
