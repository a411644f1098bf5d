"""A GIF of a run."""

from pathlib import Path

from PIL import Image

from bridge.geometry import Array
from bridge.record import Record

FRAME_TIME = 0.08  # seconds of the run between frames
LAST_FRAME_TIME = 1.5


class Animation:
    """Frames of one scene, kept in the colours of the first."""

    def __init__(self) -> None:
        self.frames: list[Image.Image] = []

    def add(self, rgb: Array) -> None:
        image = Image.fromarray(rgb)
        colours = self.frames[0] if self.frames else image.quantize(256, Image.Quantize.FASTOCTREE)
        self.frames.append(image.quantize(palette=colours, dither=Image.Dither.NONE))

    def add_recorded(self, record: Record) -> None:
        """The first camera's image in each observation that a call returned."""
        camera = next(iter(record.start["config"]["cameras"]))
        for result in (call.outcome["result"] for call in record.calls if call.outcome):
            if camera in (images := (result.get("observation") or result).get("images", {})):
                self.add(record.blobs.get_image(images[camera]["rgb"]["blob"]))

    def save(self, path: Path, frame_time: float) -> None:
        """`frame_time` is in seconds."""
        first, *rest = self.frames
        times = [round(seconds * 1000) for seconds in [frame_time] * len(rest) + [LAST_FRAME_TIME]]
        first.save(path, save_all=True, append_images=rest, duration=times, loop=0, optimize=False)
