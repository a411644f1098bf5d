"""Frames from a recording made by librealsense or the RealSense Viewer."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bridge.errors import ArmbridgeError
from bridge.ports import Frame

from ..realsense.bus import rs
from ..realsense.optics import Optics

PATIENCE = 5000  # milliseconds for a frame to be read from the disk


def read_realsense(path: Path) -> Iterator[Frame]:
    """Depth is registered to colour as a live camera's is."""
    request, pipeline, optics = rs.config(), rs.pipeline(), None
    try:
        request.enable_device_from_file(str(path), repeat_playback=False)
        device = pipeline.start(request).get_device()
    except RuntimeError as error:
        raise ArmbridgeError(
            f"{path} cannot be read as a RealSense recording: {' '.join(str(error).split()):.200}"
        ) from error
    try:
        device.as_playback().set_real_time(False)
        while (arrival := pipeline.try_wait_for_frames(PATIENCE))[0]:
            colour, depth = arrival[1].get_color_frame(), arrival[1].get_depth_frame()
            if not (colour and depth):
                continue
            layout = colour.profile.format()
            if layout not in (rs.format.rgb8, rs.format.bgr8):
                raise ArmbridgeError(f"the colour in {path} is {layout.name}; record it as rgb8")
            if optics is None:
                lenses = (frame.profile.as_video_stream_profile().get_intrinsics() for frame in (colour, depth))
                optics = Optics(next(lenses), next(lenses), depth.profile.get_extrinsics_to(colour.profile))
            rgb = np.asarray(colour.get_data())[..., :: 1 if layout == rs.format.rgb8 else -1]
            yield optics.frame(np.ascontiguousarray(rgb), np.asarray(depth.get_data()), depth.get_units())
    finally:
        pipeline.stop()
