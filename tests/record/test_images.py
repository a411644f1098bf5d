import io

import numpy as np
import pytest
from PIL import Image

from bridge import png
from bridge.contract import media


@pytest.mark.parametrize("with_isal", [True, False])
@pytest.mark.parametrize("size", [(1, 1), (7, 5), (48, 64)])
def test_another_decoder_reads_the_same_pixels(size, with_isal, monkeypatch):
    if not with_isal:
        monkeypatch.setattr(png, "isal_zlib", None)
    random = np.random.default_rng(0)
    colour = random.integers(256, size=(*size, 3), dtype=np.uint8)[::-1, :, ::-1]
    steps = np.asfortranarray(random.integers(65_000, size=size))
    depth = steps.astype(np.float32) * media.DEPTH_UNIT
    for pixels, stored in ((colour, colour), (depth, steps)):
        data = media.encode_png(pixels)
        Image.open(io.BytesIO(data)).verify()
        assert np.array_equal(Image.open(io.BytesIO(data)), stored)
        assert np.array_equal(media.decode_png(data), pixels)


def test_another_encoders_file_is_read_and_a_damaged_one_is_not():
    pixels = np.random.default_rng(0).integers(256, size=(6, 5, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(theirs := io.BytesIO(), "png")
    assert np.array_equal(media.decode_png(theirs.getvalue()), pixels)
    data = media.encode_png(pixels)
    assert np.array_equal(png.decode_own(data), pixels)
    for place in range(len(data)):
        assert png.decode_own(data[:place]) is None
        assert png.decode_own(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]) is None
