import inspect
import json
import pkgutil

import numba
import numpy as np
import pytest

from bridge import compiled, warmup
from bridge.motion.distance import Setup


def test_the_listed_kernels_exist_and_take_that_many_arguments():
    for name, arguments in json.loads(warmup.LISTING.read_text()):
        module, _, function = name.partition(":")
        kernel = getattr(pkgutil.resolve_name(module), function, None)
        assert kernel, f"{name} has gone: run make interfaces"
        parameters = inspect.signature(kernel.py_func).parameters
        assert len(parameters) == len(arguments), f"{name} has changed: run make interfaces"
        assert [warmup.write_type(warmup.read_type(each)) for each in arguments] == arguments


@pytest.mark.parametrize(
    "value",
    [True, 1, np.float32(1), np.zeros((3, 3))[:, 1:], np.broadcast_to(1, 3), (1.0, 2.0), (1, np.zeros(2, bool))],
    ids=repr,
)
def test_a_type_comes_back_from_json(value):
    for kind in map(numba.typeof, (value, Setup._make([value] * len(Setup._fields)))):
        assert warmup.read_type(json.loads(json.dumps(warmup.write_type(kind)))) == kind


def test_a_helper_compiles_what_is_listed_unless_it_is_wrong_or_taken(tmp_path, monkeypatch):
    source = "from bridge.compiled import kernel\n@kernel\ndef free(x): return x\n@kernel\ndef taken(x): return x\n"
    (tmp_path / "two_kernels.py").write_text(source)
    names = ["two_kernels:gone", "two_kernels:taken", "two_kernels:free"]
    (listing := tmp_path / "kernels.json").write_text(json.dumps([[name, ["float64"]] for name in names]))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(warmup, "LISTING", listing)
    monkeypatch.setattr(compiled, "start_helpers", list)
    taken, free = map(pkgutil.resolve_name, names[1:])
    with taken._cache.to_oneself():
        warmup.compile_listed()
    assert (taken.signatures, free.signatures) == ([], [(numba.float64,)])
