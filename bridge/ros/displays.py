"""Marks and the planned path, for RViz. Both are latched, and have no stamp: base_link does not move."""

from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np
from geometry_msgs.msg import Pose, PoseStamped
from nav_msgs.msg import Path
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from bridge.gate.gate import Gate
from bridge.geometry import UP
from bridge.record.journal import Entry
from bridge.ros.messages import LATCHED, point, vector
from bridge.ros.publishing import wanted
from bridge.ros_names import RosNames

MAX_MARKS = 20


class Displays:
    def __init__(self, node: Any, gate: Gate) -> None:
        self._gate, self._root = gate, RosNames.of(gate.config).root
        self._marks_topic = node.create_publisher(MarkerArray, "~/marks", LATCHED)
        self._path_topic = node.create_publisher(Path, "~/planned_path", LATCHED)
        self._marks: deque[Entry] = deque(maxlen=MAX_MARKS)
        self._path: Any = None
        self._shown_path: Any = None
        self._shown_marks: list[Entry] = []
        gate.subscribe(self._hear)

    def publish(self) -> bool:
        self._note_path()
        if (path := self._path) is not self._shown_path:
            header = Header(frame_id=self._root)
            poses = [PoseStamped(header=header, pose=Pose(position=point(position))) for position in path]
            self._path_topic.publish(Path(header=header, poses=poses))
            self._shown_path = path
        if (marks := list(self._marks)) != self._shown_marks:
            markers = [marker for index, mark in enumerate(marks) for marker in _markers(index, mark, self._root)]
            self._marks_topic.publish(MarkerArray(markers=markers))
            self._shown_marks = marks
        return wanted(self._path_topic)

    def _hear(self, entry: Entry) -> None:
        if entry["kind"] == "result":
            self._note_path()  # a quick call may have come and gone since the last look
            result = entry["result"]
            self._path = result.get("waypoints") or self._path
            if entry["tool"] == "mark_point" and result["status"] == "ok":
                self._marks.append(result)

    def _note_path(self) -> None:
        if (call := self._gate.activity) is not None and call.path is not None:
            self._path = call.path


def _markers(index: int, mark: Entry, frame: str) -> Iterator[Marker]:
    """A ball as wide as the mark's uncertainty, if that can be seen, under its id."""
    position, width = np.array(mark["position"]), max(2 * mark["uncertainty"], 0.012)
    shared = {"header": Header(frame_id=frame), "id": index, "color": ColorRGBA(r=1.0, g=0.1, b=0.8, a=1.0)}
    yield Marker(
        ns="marks", type=Marker.SPHERE, pose=Pose(position=point(position)), scale=vector([width] * 3), **shared
    )
    above = Pose(position=point(position + 0.04 * UP))
    yield Marker(
        ns="ids", type=Marker.TEXT_VIEW_FACING, text=mark["id"], pose=above, scale=vector(0.025 * UP), **shared
    )
