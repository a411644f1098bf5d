import numpy as np
import pytest

import bridge
from bridge.calibration.calibrating import collect
from bridge.calibration.cameras import fit_cameras
from bridge.calibration.depth import with_depth
from support.calibration import TABLE_ONLY, with_images, wrist_cell

pytestmark = pytest.mark.xdist_group("calibration")


def test_depth_that_is_right_is_left_alone_and_a_wrong_scale_and_offset_are_found():
    with bridge.connect(wrist_cell()[1]) as cell:
        capture = collect(cell, boards=TABLE_ONLY)
    fit = fit_cameras(capture)
    assert with_depth(capture, fit)["wrist"].depth is None
    images = [shot.images["wrist"] for shot in capture.shots]
    wrong = [
        image.model_copy(update={"depth": np.where(image.depth > 0, image.depth * 0.985 - 0.002, 0)})
        for image in images
    ]
    found = with_depth(with_images(capture, [{"wrist": image} for image in wrong]), fit)["wrist"].depth
    for true in (0.25, 0.5):
        measured = true * 0.985 - 0.002
        assert found.scale * measured + found.offset + found.warp[0] * measured**2 == pytest.approx(true, abs=5e-4)
