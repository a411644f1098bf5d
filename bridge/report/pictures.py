"""A record's images, few and small enough to live inside one HTML file."""

import base64
import math

import cv2
import numpy as np

from bridge.errors import RecordError
from bridge.geometry import Array
from bridge.record.blobs import BlobStore
from bridge.report.steps import Step
from bridge.threads import side_by_side

# The more images a run has, the narrower each is shown: (up to this many, pixels).
WIDTHS = ((100, 640), (1000, 320))
NARROWEST = 160
MAX_WITH_DEPTH = 1000  # images in a run, beyond which only setbacks show their depth
MAX_COLOUR = 1500  # images, beyond which only every so many calls show theirs
MAX_SETBACKS = 30  # the first so many calls that went wrong always show all
BATCH = 64  # images that are decoded side by side
_DEPTH_COLOURS = cv2.applyColorMap(np.arange(256, dtype=np.uint8), cv2.COLORMAP_TURBO).reshape(256, 1, 3)
_DEPTH_COLOURS[0] = 0


class Pictures:
    """Chooses the images to show, and makes each as the page asks for it."""

    def __init__(self, blobs: BlobStore, steps: list[Step]) -> None:
        self._blobs = blobs
        count = sum(len(seen.colour) for step in steps for seen in step.seen)
        self._width = next((width for most, width in WIDTHS if 2 * count <= most), NARROWEST)
        pictured = [step.row for step in steps if step.seen or step.drawn]
        setbacks = {*[step.row for step in steps if step.status != "ok"][:MAX_SETBACKS]}
        stride = math.ceil(count / MAX_COLOUR) or 1
        self._with_colour = {*pictured[::stride], *pictured[-1:], *setbacks}
        self._with_depth = {*pictured} if 2 * count <= MAX_WITH_DEPTH else setbacks
        left_out = "depth images" if stride == 1 else f"depth images, and the pictures of all but one call in {stride},"
        self.abridged = f"{left_out} are left out where nothing went wrong." if 2 * count > MAX_WITH_DEPTH else ""
        self._order = list(dict.fromkeys(blob for step in steps for blob in self._shown_in(step)))
        self._numbers = {blob: number for number, blob in enumerate(self._order)}
        self._uris: dict[str, str | None] = {}

    def shows(self, step: Step) -> bool:
        return step.row in self._with_colour

    def shows_depth(self, step: Step) -> bool:
        return step.row in self._with_depth

    def number(self, blob: str) -> int:
        """By which the page's script finds a picture."""
        return self._numbers[blob]

    def uri(self, blob: str) -> str | None:
        """A data URI, or None for a blob that is missing or was changed."""
        if blob not in self._uris:
            batch = [each for each in self._order[self.number(blob) :][:BATCH] if each not in self._uris]
            self._uris.update(zip(batch, side_by_side(self._encode, batch), strict=True))
        return self._uris[blob]

    def _shown_in(self, step: Step) -> list[str]:
        colour = [*step.drawn.values(), *(blob for seen in step.seen for blob in seen.colour.values())]
        depth = [blob for seen in step.seen for blob in seen.depth.values()]
        return (colour if self.shows(step) else []) + (depth if self.shows_depth(step) else [])

    def _encode(self, blob: str) -> str | None:
        try:
            pixels = self._blobs.get_image(blob)
        except (RecordError, ValueError):
            return None
        pixels = _colour_depth(pixels) if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
        if (scale := self._width / pixels.shape[1]) < 1:
            pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
        return f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}"


def _colour_depth(depth: Array) -> Array:
    """Near is red and far is blue. Black has no depth."""
    known = depth > 0
    near, far = map(float, np.percentile(depth[known][::97], (1, 90)) if known.any() else (0, 1))
    per_metre = 225 / max(far - near, 1e-3)
    shades = cv2.convertScaleAbs(np.clip(depth, near, far), alpha=-per_metre, beta=20 + far * per_metre)
    shades *= known
    return cv2.applyColorMap(shades, _DEPTH_COLOURS)
