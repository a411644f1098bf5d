"""A run as H.264 video: the cameras side by side, above a caption."""

import contextlib
import math
import textwrap
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from bridge.errors import ArmbridgeError, import_extra
from bridge.geometry import Array
from bridge.record import Record, RecordedCall, open_record
from bridge.record.blobs import blob_in
from bridge.record.journal import Entry
from bridge.record.output import replacing
from bridge.record.reader import reading
from bridge.replay import replay
from bridge.replay.rebuilding import rebuild_backend

TILE = (640, 480)
MAX_COLUMNS = 3
CAPTION_HEIGHT = 80
STILLS_RATE, MOTION_RATE = 1, 15  # frames a second
COLOURS = {"ok": "#52c98b", "refused": "#f0b849", "failed": "#ff7b72"}
OWN_MARK = "Armbridge export"


def write_video(
    run: str | Path, output: str | Path, *, motion: bool = False, on_call: Callable[[], None] = lambda: None
) -> Path:
    """The recorded images, a second each. With `motion`, a film of an exact replay instead."""
    record = open_record(run)
    with reading(record), replacing(Path(output), ".mp4", OWN_MARK.encode()) as partial:
        screen = _Screen(list(record.start["config"]["cameras"]))
        with _encoder(partial, screen.size, MOTION_RATE if motion else STILLS_RATE) as add_frame:
            (_film_replay if motion else _show_stills)(record, screen, add_frame, on_call)
            for _ in range(MOTION_RATE if motion else STILLS_RATE):
                add_frame(screen.frame(*_ending(record)))
    return Path(output)


class _Screen:
    """Each camera's newest image stays until another takes its place."""

    def __init__(self, cameras: list[str]) -> None:
        columns = max(1, min(len(cameras), MAX_COLUMNS))
        self.corners = {name: (i % columns * TILE[0], i // columns * TILE[1]) for i, name in enumerate(cameras)}
        self.size = (columns * TILE[0], math.ceil(len(cameras) / columns) * TILE[1] + CAPTION_HEIGHT)
        self._canvas = Image.new("RGB", self.size, "#12161c")
        self._font = ImageFont.load_default(18)

    def show(self, images: Mapping[str, Array]) -> None:
        for camera, rgb in images.items():
            left, top = self.corners[camera]
            self._canvas.paste(ImageOps.pad(Image.fromarray(rgb), TILE), (left, top))
            ImageDraw.Draw(self._canvas).text(
                (left + 10, top + 8), camera, "white", self._font, stroke_width=2, stroke_fill="black"
            )

    def frame(self, title: str, text: str = "", status: str = "") -> Array:
        frame = self._canvas.copy()
        pen, top = ImageDraw.Draw(frame), self.size[1] - CAPTION_HEIGHT + 6
        pen.text((10, top), title, COLOURS.get(status, "white"), self._font)
        pen.text((10, top + 24), textwrap.fill(text[:1000], self.size[0] // 10, max_lines=2), "white", self._font)
        return np.asarray(frame)


def _show_stills(
    record: Record, screen: _Screen, add_frame: Callable[[Array], None], on_call: Callable[[], None]
) -> None:
    def images_of(seen: Entry) -> dict[str, Array]:
        return {camera: record.blobs.get_image(image["rgb"]["blob"]) for camera, image in seen["images"].items()}

    for call in record.calls:
        for seen in call.observations[:-1]:
            screen.show(images_of(seen))
            add_frame(screen.frame(f"{seen['time']:.2f} s   {call.intent['id']}", f"{seen['id']}, taken on the way"))
        for seen in call.observations[-1:]:
            screen.show(images_of(seen))
        if call.intent["tool"] == "mark_point" and (overlay := blob_in(call.result.get("overlay"))):
            screen.show({call.intent["arguments"]["camera"]: record.blobs.get_image(overlay)})
        add_frame(screen.frame(*_caption(call)))
        on_call()


def _film_replay(
    record: Record, screen: _Screen, add_frame: Callable[[Array], None], on_call: Callable[[], None]
) -> None:
    filmed, running = 0, ""

    def film(*simulation: object) -> None:
        nonlocal filmed
        if (time := backend.clock.now()) >= filmed / MOTION_RATE:
            frames = backend.cameras.capture(list(screen.corners))
            screen.show({camera: frame.rgb for camera, frame in frames.items()})
            add_frame(screen.frame(f"{time:.2f} s   {running}", "Replayed in simulation"))
            filmed += 1

    def begin(intent: Entry) -> None:
        nonlocal running
        running = intent["id"]
        on_call()

    backend = rebuild_backend(record, on_step=film)
    film()
    if not (outcome := replay(record.folder, backend, on_call=begin)).exact:
        raise ArmbridgeError(f"a film of the replay would not show this run: {outcome.message}")


def _caption(call: RecordedCall) -> tuple[str, str, str]:
    status, time = call.result.get("status", "no result"), (call.outcome or call.intent)["time"]
    return f"{time:.2f} s   {call.intent['id']}   {status}", call.result.get("message", ""), status


def _ending(record: Record) -> tuple[str, str, str]:
    if record.end is None:
        return "The run was cut short", "", "failed"
    if (verdict := record.end["verdict"]) is None:
        return f"Ended: {record.end['reason']}", "No verifier judged this run.", ""
    title, status = ("Task done", "ok") if verdict["success"] else ("Task not done", "failed")
    return title, f"The verifier says: {verdict['reason']}", status


@contextlib.contextmanager
def _encoder(path: Path, size: tuple[int, int], rate: int) -> Iterator[Callable[[Array], None]]:
    options = ["-preset", "veryfast", "-crf", "23", "-movflags", "+faststart", "-metadata", f"comment={OWN_MARK}"]
    ffmpeg: Any = import_extra("imageio_ffmpeg", "export").write_frames(
        str(path), size, fps=rate, codec="libx264", quality=None, output_params=options, ffmpeg_log_level="error"
    )
    with contextlib.closing(ffmpeg):
        ffmpeg.send(None)
        yield ffmpeg.send
