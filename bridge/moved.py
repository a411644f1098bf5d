"""Modules that have moved stay importable under their released names."""

import sys
from collections.abc import Mapping
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType


def keep_importable(new_names: Mapping[str, str]) -> None:
    """Make each old name, and every module under it, import the very module that has the new name."""
    # First, or the path finder would load a moved package's submodules a second time.
    sys.meta_path.insert(0, _Aliases(new_names))


class _Aliases(MetaPathFinder, Loader):
    def __init__(self, new_names: Mapping[str, str]) -> None:
        self._new_names = new_names

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        moved = max((old for old in self._new_names if f"{name}.".startswith(f"{old}.")), key=len, default=None)
        if moved is None or not (real := find_spec(self._new_names[moved] + name.removeprefix(moved))):
            return None
        alias = ModuleSpec(name, self, origin=real.origin, loader_state=real.name)
        alias.submodule_search_locations = real.submodule_search_locations
        return alias

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        sys.modules[module.__name__] = import_module(module.__spec__.loader_state)
