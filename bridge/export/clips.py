"""One camera's frames of one episode, as H.264 that a trainer can seek in."""

import contextlib
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np

from bridge.errors import ArmbridgeError, import_extra
from bridge.geometry import Array

CODEC, PIXELS = "h264", "yuv420p"
KEY_FRAME_EVERY = 2  # training reads single frames at random
SAMPLED = (np.s_[::8], np.s_[::8])  # the pixels that are counted for statistics


class Clip:
    """Frames go straight to ffmpeg. imageio's own writer is not used: it does not tell when ffmpeg has failed."""

    def __init__(self, path: Path, fps: int, width: int | None) -> None:
        self._path, self._fps, self._width = path, fps, width
        self._open = contextlib.ExitStack()
        self._ffmpeg: subprocess.Popen[bytes] | None = None
        self.shape: tuple[int, ...] = ()
        self.histogram = np.zeros((3, 256), np.int64)  # of each channel's values

    def add(self, rgb: Array) -> None:
        if self._ffmpeg is None:
            scale = (self._width or rgb.shape[1]) / rgb.shape[1]
            self.shape = (*(2 * max(1, round(side * scale / 2)) for side in rgb.shape[:2]), 3)  # yuv420p needs even
            self._ffmpeg = self._start()
        if rgb.shape != self.shape:
            rgb = cv2.resize(rgb, self.shape[1::-1], interpolation=cv2.INTER_AREA)
        self.histogram += [np.bincount(channel, minlength=256) for channel in rgb[SAMPLED].reshape(-1, 3).T]
        assert self._ffmpeg.stdin is not None
        try:
            self._ffmpeg.stdin.write(rgb.tobytes())
        except BrokenPipeError:
            self.finish()
            raise

    def finish(self) -> None:
        assert self._ffmpeg is not None
        self._ffmpeg.communicate()
        if self._ffmpeg.returncode:
            self._complaints.seek(0)
            said = " ".join(self._complaints.read(300).decode(errors="replace").split())
            raise ArmbridgeError(f"ffmpeg could not write a video: {said or f'status {self._ffmpeg.returncode}'}")

    def close(self) -> None:
        with contextlib.suppress(BrokenPipeError):
            self._open.close()

    def _start(self) -> "subprocess.Popen[bytes]":
        self._path.parent.mkdir(parents=True, exist_ok=True)
        source = f"-f rawvideo -pix_fmt rgb24 -s {self.shape[1]}x{self.shape[0]} -r {self._fps} -i -"
        encoding = f"-c:v libx264 -preset veryfast -crf 23 -g {KEY_FRAME_EVERY} -bf 0 -pix_fmt {PIXELS}"
        program = import_extra("imageio_ffmpeg", "export").get_ffmpeg_exe()
        command = [program, "-loglevel", "error", *source.split(), *encoding.split(), f"file:{self._path}"]
        self._complaints = self._open.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        return self._open.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stderr=self._complaints))
