"""Live images and point clouds. They are for displays: only an observation's images can be marked."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import Header

from bridge import contract
from bridge.gate.gate import Gate
from bridge.ros.messages import camera_info, image_message, point_cloud
from bridge.ros.publishing import Stamps, wanted
from bridge.ros_names import RosNames, ros_name

# Reliable, so that either kind of subscriber matches, and shallow, so that a slow one gets the newest frame.
DEPTH_OF_QUEUE = 1
TOPICS: dict[str, tuple[Any, Callable[[contract.Image], Any]]] = {
    "color/image_raw": (Image, lambda image: image_message(image.rgb)),
    "color/camera_info": (CameraInfo, camera_info),
    # On a topic, missing depth is NaN (REP 118).
    "depth/image_raw": (Image, lambda image: image_message(np.where(image.depth > 0, image.depth, np.nan))),
    "depth/camera_info": (CameraInfo, camera_info),
    "points": (PointCloud2, point_cloud),
}


class CameraTopics:
    def __init__(self, node: Any, gate: Gate, stamps: Stamps) -> None:
        self._gate, self._stamps, self._names = gate, stamps, RosNames.of(gate.config)
        self._latest = contract.Observation()
        self._publishers = {
            (camera, topic): node.create_publisher(kind, f"~/cameras/{ros_name(camera)}/{topic}", DEPTH_OF_QUEUE)
            for camera in gate.config.cameras
            for topic, (kind, _) in TOPICS.items()
        }

    def publish(self) -> bool:
        watched = {key: publisher for key, publisher in self._publishers.items() if wanted(publisher)}
        if not watched:
            return False
        cameras = {camera for camera, _ in watched}
        time = self._gate.peek([]).time
        stamp = self._stamps.at(time)
        if time != self._latest.time or not cameras <= set(self._latest.images):  # in lockstep, time often stands
            self._latest = self._gate.peek(sorted(cameras)).model_copy(update={"time": time})
        for (camera, topic), publisher in watched.items():
            message = TOPICS[topic][1](self._latest.images[camera])
            message.header = Header(stamp=stamp, frame_id=self._names.optical_frame(camera))
            publisher.publish(message)
        return True
