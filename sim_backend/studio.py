"""A camera on a small MuJoCo scene that has no arm, for tasks that take many pictures."""

import threading
from typing import Any, cast

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from bridge.geometry import UP, Array, make_pose, unit

from .cameras import SimCameras, intrinsics_of
from .options import set_renderer
from .robots.robot import quaternion

CAMERA = "camera"


class Studio:
    """xml: MJCF of the scene. size: the images' width and height. fovy: in degrees."""

    def __init__(self, xml: str, size: tuple[int, int], fovy: float) -> None:
        spec = mujoco.MjSpec.from_string(xml)
        set_renderer(spec)
        spec.visual.global_.offwidth, spec.visual.global_.offheight = size
        spec.worldbody.add_camera(name=CAMERA, fovy=fovy)
        self.model = spec.compile()
        self.data, self.lock, self.ticks = mujoco.MjData(self.model), threading.RLock(), 0
        self.intrinsics, self.pose = intrinsics_of(self.model, CAMERA), np.eye(4)
        self._cameras = SimCameras(cast(Any, self), {}, 0)

    def aim(self, eye: ArrayLike, target: ArrayLike) -> None:
        """Sets `pose`, the camera's in the world: x to the right, y down, z ahead. Metres."""
        ahead = unit(np.subtract(target, eye))
        right = unit(np.cross(ahead, UP))
        self.pose = make_pose(np.column_stack([right, np.cross(ahead, right), ahead]), eye)
        self.model.cam_pos[0], self.model.cam_quat[0] = eye, quaternion(self.pose[:3, :3] * (1, -1, -1))

    def colour(self) -> Array:
        return self._cameras.capture_colour([CAMERA])[CAMERA]

    def colour_and_depth(self) -> tuple[Array, Array]:
        """Depth is exact, in metres along the camera's axis."""
        frame = self._cameras.capture([CAMERA])[CAMERA]
        return frame.rgb, frame.depth

    def close(self) -> None:
        self._cameras.close()
