"""Frames from a ROS 2 bag in MCAP: a colour topic, its camera_info, and depth aligned to it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from bridge.errors import ArmbridgeError, import_extra
from bridge.geometry import Array
from bridge.ports import Frame

from .lens import lens_of

IMAGE, COMPRESSED, INFO = (f"sensor_msgs/msg/{name}" for name in ("Image", "CompressedImage", "CameraInfo"))
DEPTH_TYPES = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
CHANNELS = {"rgb8": (3, [0, 1, 2]), "bgr8": (3, [2, 1, 0]), "rgba8": (4, [0, 1, 2]), "bgra8": (4, [2, 1, 0])}
TOGETHER = 0.05  # seconds between the stamps of a pair


def read_mcap(path: Path, prefix: str, depth_unit: float | None) -> Iterator[Frame]:
    """Only topics that begin with `prefix` are read."""
    readers, decoders = import_extra("mcap.reader", "export"), import_extra("mcap_ros2.decoder", "export")
    try:
        with path.open("rb") as file:
            reader = readers.make_reader(file, decoder_factories=[decoders.DecoderFactory()])
            yield from _frames(reader, f"{path}", prefix, depth_unit)
    except ArmbridgeError:
        raise
    except Exception as error:  # a damaged file raises whatever its parser meets
        raise ArmbridgeError(f"{path} cannot be read as a ROS 2 bag in MCAP: {error!r:.200}") from error


def _frames(reader: Any, source: str, prefix: str, depth_unit: float | None) -> Iterator[Frame]:
    topics = _topics(reader.get_summary(), source, prefix)
    newest: dict[str, Any] = {}
    for _, channel, _, message in reader.iter_decoded_messages(topics=topics):
        newest[channel.topic] = message
        colour, depth, info = map(newest.get, topics)
        if colour is None or depth is None or info is None or abs(_stamp(colour) - _stamp(depth)) > TOGETHER:
            continue
        if depth.header.frame_id != colour.header.frame_id:
            raise ArmbridgeError(
                f"{topics[1]} in {source} is not aligned to colour: its frame is {depth.header.frame_id!r}. "
                "Record with align_depth.enable:=true"
            )
        lens = lens_of(np.reshape(info.k, (3, 3)).astype(float), np.array(info.d), info.distortion_model, topics[2])
        yield lens.frame(_colour(colour, topics[0]), _depth(depth, topics[1]), depth_unit, f"{topics[1]} in {source}")
        del newest[topics[0]], newest[topics[1]]


def _topics(summary: Any, source: str, prefix: str) -> list[str]:
    """Of the colour image, the depth image and the colour camera's intrinsics."""
    if summary is None:
        raise ArmbridgeError(f"{source} has no index, as when recording was cut short. Run: mcap recover")
    channels = [
        channel for channel in summary.channels.values() if channel.schema_id and channel.topic.startswith(prefix)
    ]
    kinds = {channel.topic: summary.schemas[channel.schema_id].name for channel in channels}

    def only(what: str, *preferences: list[str]) -> str:
        found = next(filter(None, preferences), [])
        if len(found) != 1:
            choice = f": {', '.join(sorted(found))}. Choose by the start of their names, as the topic" if found else ""
            raise ArmbridgeError(f"{source} has {len(found) or 'no'} topics of {what}{choice}")
        return found[0]

    images, packed = ([topic for topic, kind in kinds.items() if kind == wanted] for wanted in (IMAGE, COMPRESSED))
    depths = [topic for topic in images if "depth" in topic]
    colour = only(
        "colour images", *([t for t in some if "depth" not in t and "infra" not in t] for some in (images, packed))
    )
    depth = only("raw depth images", [topic for topic in depths if "aligned" in topic or "registered" in topic], depths)
    beside = colour.removesuffix("/compressed").rpartition("/")[0] + "/"
    infos = [topic for topic, kind in kinds.items() if kind == INFO]
    return [colour, depth, only("camera_info", [topic for topic in infos if topic.startswith(beside)], infos)]


def _stamp(message: Any) -> float:
    return message.header.stamp.sec + message.header.stamp.nanosec * 1e-9


def _rows(message: Any, pixel_size: int) -> Array:
    rows = np.frombuffer(message.data, np.uint8).reshape(message.height, message.step)
    return rows[:, : message.width * pixel_size].copy()


def _colour(message: Any, topic: str) -> Array:
    if hasattr(message, "format"):
        return cv2.cvtColor(cv2.imdecode(np.frombuffer(message.data, np.uint8), cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)
    if message.encoding not in CHANNELS:
        raise ArmbridgeError(f"{topic} is {message.encoding!r}; colour must be one of {', '.join(CHANNELS)}")
    count, order = CHANNELS[message.encoding]
    return _rows(message, count).reshape(message.height, -1, count)[..., order]


def _depth(message: Any, topic: str) -> Array:
    if message.encoding not in DEPTH_TYPES:
        raise ArmbridgeError(f"{topic} is {message.encoding!r}; depth must be one of {', '.join(DEPTH_TYPES)}")
    kind = np.dtype((">" if message.is_bigendian else "<") + DEPTH_TYPES[message.encoding])
    return _rows(message, kind.itemsize).view(kind)
