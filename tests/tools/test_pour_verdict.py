from types import SimpleNamespace

import numpy as np
import pytest

from bridge.errors import CannotDo
from bridge.tools.pour import _judge


@pytest.mark.parametrize(
    ("lighter", "arrived", "code"),
    [(-0.017, False, "unconfirmed"), (0.1, False, "spilled"), (0.005, True, "unconfirmed"), (0.1, True, "spilled")],
)
def test_a_changed_picture_is_a_spill_only_if_something_left_the_vessel(lighter, arrived, code):
    with pytest.raises(CannotDo, match=r"0\.512") as raised:
        _judge(SimpleNamespace(mass=lighter, uncertainty=0.02), None, arrived, np.array([0.512, 0.1, 0.0]))
    assert raised.value.code == code
    assert ("is no lighter" in str(raised.value)) == (lighter < 0)
