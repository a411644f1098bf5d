"""A record as MCAP with ROS 2 messages, on the topics and in the frames that the ROS node uses."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from bridge.config import CellConfig
from bridge.contract import Image, Observation, RobotState
from bridge.errors import import_extra
from bridge.export.schemas import definition
from bridge.geometry import Array, frame_from_axes, make_pose
from bridge.motion.kinematics import Kinematics
from bridge.record import RecordedCall, open_record
from bridge.record.journal import Entry, canonical
from bridge.record.output import replacing
from bridge.record.reader import reading
from bridge.ros_names import RosNames, joint_positions, ros_name

LOG_LEVELS = {"ok": 20, "refused": 30}  # info and warning; the other statuses are errors
ERROR = 40
OWN_MARK = b"/bridge/journal"  # a topic that only an export has, listed in the bag's summary


def write_mcap(run: str | Path, output: str | Path, *, on_call: Callable[[], None] = lambda: None) -> Path:
    """Messages are stamped with the wall time at which the run began, plus the time on the cell's clock."""
    writing = import_extra("mcap_ros2.writer", "export")
    record = open_record(run)
    with reading(record), replacing(Path(output), ".mcap", OWN_MARK) as partial, partial.open("wb") as file:
        writer = writing.Writer(file)
        bag = _Bag(writer, record.start["wall_time"], CellConfig.model_validate(record.start["config"]))
        ended = {call.outcome["seq"]: call for call in record.calls if call.outcome}
        for entry in record.entries:
            if (call := ended.get(entry["seq"])) is not None:
                for seen in call.observations:
                    bag.add_observation(Observation.model_validate(seen, context=record.blobs))
                bag.add_result(call, entry["time"])
                on_call()
            bag.add_entry(entry)
        writer.finish()
    return Path(output)


class _Bag:
    def __init__(self, writer: Any, began: float, config: CellConfig) -> None:
        self._writer, self._kinematics, self._names = writer, Kinematics.of(config), RosNames.of(config)
        self._schemas: dict[str, Any] = {}
        self._began = round(began * 1e6) * 1000
        self._time = 0.0

    def add_entry(self, entry: Entry) -> None:
        self._time = entry.get("time", self._time)
        self._write("/bridge/journal", "std_msgs/String", data=canonical(entry).decode())

    def add_result(self, call: RecordedCall, time: float) -> None:
        self._time, result = time, call.result
        level = LOG_LEVELS.get(result["status"], ERROR)
        text = f"{result['id']} {result['status']}: {result['message']}"
        self._write("/rosout", "rcl_interfaces/Log", stamp=self._stamp(), level=level, name="bridge", msg=text)
        if call.intent["tool"] == "mark_point" and result.get("position"):
            point = _named(result["position"])
            self._write(
                "/bridge/marked_point", "geometry_msgs/PointStamped", header=self._header(self._names.root), point=point
            )

    def add_observation(self, seen: Observation) -> None:
        self._time = seen.time
        poses = {self._names.optical_frame(camera): image.pose for camera, image in seen.images.items()}
        if seen.robot is not None:
            poses[self._names.flange] = self._kinematics.flange(seen.robot.joints)
            poses[self._names.tool] = make_pose(
                frame_from_axes(seen.robot.approach, seen.robot.jaw), seen.robot.position
            )
            self._add_robot(seen.robot, poses[self._names.flange])
        self._write("/tf", "tf2_msgs/TFMessage", transforms=[self._transform(*item) for item in poses.items()])
        for camera, image in seen.images.items():
            self._add_camera(camera, image)

    def _add_robot(self, robot: RobotState, flange: Array) -> None:
        joints = {"name": list(self._names.joints), "position": joint_positions(robot.joints, robot.gripper_width)}
        force, torque = np.reshape(robot.wrench, (2, 3)) @ flange[:3, :3]  # a stamped wrench acts at its frame's origin
        wrench = {"force": _named(force), "torque": _named(torque)}
        self._write("/joint_states", "sensor_msgs/JointState", header=self._header(""), **joints)
        self._write(
            "/bridge/wrench", "geometry_msgs/WrenchStamped", header=self._header(self._names.flange), wrench=wrench
        )
        self._write("/bridge/gripper_width", "std_msgs/Float64", data=robot.gripper_width)

    def _add_camera(self, camera: str, image: Image) -> None:
        height, width = image.depth.shape
        common = {"header": self._header(self._names.optical_frame(camera)), "height": height, "width": width}
        lens = {
            "distortion_model": "plumb_bob",
            "d": [0.0] * 5,
            "k": image.intrinsics.ravel().tolist(),
            "r": np.eye(3).ravel().tolist(),
            "p": (image.intrinsics @ np.eye(3, 4)).ravel().tolist(),
        }
        depth = np.where(image.depth > 0, image.depth, np.nan).astype("<f4")  # missing depth is NaN (REP 118)
        for stream, pixels, encoding in (("color", image.rgb, "rgb8"), ("depth", depth, "32FC1")):
            topic = f"/bridge/cameras/{ros_name(camera)}/{stream}"
            content = {"encoding": encoding, "step": pixels[0].nbytes, "data": pixels.tobytes()}
            self._write(f"{topic}/camera_info", "sensor_msgs/CameraInfo", **common, **lens)
            self._write(f"{topic}/image_raw", "sensor_msgs/Image", **common, **content)

    def _transform(self, frame: str, pose: Array) -> dict[str, Any]:
        rotation = Rotation.from_matrix(pose[:3, :3]).as_quat()
        transform = {"translation": _named(pose[:3, 3]), "rotation": _named(rotation)}
        return {"header": self._header(self._names.root), "child_frame_id": frame, "transform": transform}

    def _header(self, frame: str) -> dict[str, Any]:
        return {"stamp": self._stamp(), "frame_id": frame}

    def _stamp(self) -> dict[str, int]:
        return dict(zip(("sec", "nanosec"), divmod(self._nanoseconds(), 10**9), strict=True))

    def _nanoseconds(self) -> int:
        return self._began + round(self._time * 1e9)

    def _write(self, topic: str, kind: str, /, **message: Any) -> None:
        if kind not in self._schemas:
            self._schemas[kind] = self._writer.register_msgdef(kind.replace("/", "/msg/"), definition(kind))
        self._writer.write_message(topic, self._schemas[kind], message, log_time=self._nanoseconds())


def _named(values: Sequence[float] | Array) -> dict[str, float]:
    return dict(zip("xyzw", map(float, values), strict=False))
