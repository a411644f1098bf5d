"""What the page shows: the cameras as they are now, and the journal as it grows."""

import base64
import threading
import time
from typing import Any

import cv2

from bridge.contract import Image
from bridge.gate.gate import Gate
from bridge.geometry import invert
from bridge.record import open_record
from bridge.record.journal import Entry

SHORTEST_PERIOD = 0.1  # seconds between pictures
REST = 2  # times as long as a picture took, so that watching leaves most of the processor to the run
ROWS_PER_ANSWER = 500


class LiveCameras:
    """However many pages are open, they share one picture."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._lock = threading.Lock()
        self._picture: dict[str, Any] = {"cameras": {}, "robot": None}
        self._due = 0.0

    def picture(self) -> dict[str, Any]:
        with self._lock:
            began = time.monotonic()
            if began >= self._due and self._gate.stop_reason is None:
                seen = self._gate.peek()
                self._picture = {
                    "cameras": {name: _camera(image) for name, image in seen.images.items()},
                    "robot": seen.robot and seen.robot.model_dump(mode="json"),
                }
                ended = time.monotonic()
                self._due = ended + max(SHORTEST_PERIOD, REST * (ended - began))
            return self._picture


def _camera(image: Image) -> dict[str, Any]:
    jpeg = cv2.imencode(".jpg", cv2.cvtColor(image.rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
    return {
        "jpeg": base64.b64encode(jpeg.tobytes()).decode(),
        "size": image.rgb.shape[1::-1],
        "projection": (image.intrinsics @ invert(image.pose)[:3]).tolist(),
    }


class Feed:
    """The journal's entries from the first, each cut down to what the page shows."""

    def __init__(self, gate: Gate) -> None:
        self._rows: dict[int, Entry] = {}
        gate.subscribe(self._add)  # before reading, so that nothing falls between the two
        for entry in open_record(gate.record).entries:
            self._add(entry)

    def since(self, first: int) -> list[Entry]:
        rows: list[Entry] = []
        while len(rows) < ROWS_PER_ANSWER and (row := self._rows.get(first + len(rows))):
            rows.append(row)
        return rows

    def _add(self, entry: Entry) -> None:
        # The last entry's verdict is left out: an agent can read this feed, and the truth is not for it.
        row: Entry = {key: entry[key] for key in ("kind", "id", "tool", "client", "arguments") if key in entry}
        if entry["kind"] == "start":
            row["instruction"] = entry["metadata"].get("instruction")
        elif entry["kind"] == "result":
            shown = ("status", "code", "message", "based_on", "position", "waypoints")
            row |= {key: entry["result"].get(key) for key in shown} | {"issued": entry["issued"]}
            if (objects := _objects_in(entry["result"])) is not None:
                row["objects"] = objects
        elif entry["kind"] == "annotation" and entry["topic"] == "page_lost":
            row |= {"topic": entry["topic"], "id": entry["data"].get("id")}
        self._rows[entry["seq"]] = row


def _objects_in(result: Entry) -> list[Entry] | None:
    """Those that `segment` or `find` gave, if it was one of them. A plug-in may use the same names for other things."""
    found = [result["object"]] if result.get("object") else result.get("objects")
    if result["status"] != "ok" or not isinstance(found, list):
        return None
    boxes = [each for each in found if isinstance(each, dict) and {"id", "centre", "size", "axes"} <= each.keys()]
    return [
        {"id": each["id"], "position": each["centre"], "size": each["size"], "axes": each["axes"]} for each in boxes
    ]
