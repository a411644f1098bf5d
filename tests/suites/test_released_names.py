import pickle
from importlib import import_module

import pytest


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("tasks", "manipulation"),
        ("tasks.reference.seeing", "manipulation.reference.seeing"),
        ("lab.apparatus", "lab.apparatus"),
        ("workflows.demonstrations", "workflows.demonstrations"),
        ("robosuite", "robosuite"),
        ("robosuite.libero", "libero.backend"),
    ],
)
def test_a_released_name_gives_the_same_module(old, new):
    module = import_module(f"bridge.sim_backend.{old}")
    assert module is import_module(f"bridge.suites.{new}") and module.__spec__.name == f"bridge.suites.{new}"


def test_a_class_pickled_under_its_released_name_loads():
    assert pickle.loads(b"cbridge.sim_backend.lab.backend\nLabBackend\n.").__module__ == "bridge.suites.lab.backend"


def test_a_module_that_never_was_is_not_found():
    with pytest.raises(ModuleNotFoundError, match=r"bridge\.sim_backend\.lab\.nothing"):
        import_module("bridge.sim_backend.lab.nothing")
