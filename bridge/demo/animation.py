"""A GIF of a run."""

from pathlib import Path

from PIL import GifImagePlugin, Image, ImageChops

from bridge.geometry import Array
from bridge.record import Record

FRAME_TIME = 0.08  # seconds of the run between frames
LAST_FRAME_TIME = 1.5
TRAILER = b";"


class Animation:
    """Frames of one scene, in the colours of the first. Of each, only the rectangle that changed is kept."""

    def __init__(self) -> None:
        self.frames: list[tuple[Image.Image, tuple[int, int]]] = []  # each with its top left corner
        self._last: Image.Image | None = None

    def add(self, rgb: Array) -> None:
        image = Image.fromarray(rgb)
        colours = self._last or image.quantize(256, Image.Quantize.FASTOCTREE)
        frame = image.quantize(palette=colours, dither=Image.Dither.NONE)
        changed = ImageChops.difference(frame, self._last).getbbox() if self._last else (0, 0, *frame.size)
        box, self._last = changed or (0, 0, 1, 1), frame
        self.frames.append((frame.crop(box), box[:2]))

    def add_recorded(self, record: Record) -> None:
        """The first camera's image in each observation that a call returned."""
        camera = next(iter(record.start["config"]["cameras"]))
        for result in (call.outcome["result"] for call in record.calls if call.outcome):
            if camera in (images := (result.get("observation") or result).get("images", {})):
                self.add(record.blobs.get_image(images[camera]["rgb"]["blob"]))

    def save(self, path: Path, frame_time: float) -> None:
        """`frame_time` is in seconds."""
        parts, _ = GifImagePlugin.getheader(self.frames[0][0], info={"loop": 0, "optimize": False})
        times = [frame_time] * (len(self.frames) - 1) + [LAST_FRAME_TIME]
        for (piece, corner), seconds in zip(self.frames, times, strict=True):
            parts += GifImagePlugin.getdata(piece, corner, duration=round(seconds * 1000))
        path.write_bytes(b"".join([*parts, TRAILER]))
