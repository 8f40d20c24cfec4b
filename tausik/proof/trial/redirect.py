"""Makes imports find a checkout, where an install or PYTHONPATH would lead them to the real work tree, or its copy."""

import os
import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from types import ModuleType

from tausik.selection.places import PROJECT, Places


class Redirect:
    def __init__(self, real: str, checkout: str, copies: Mapping[str, str]) -> None:
        self._real, self._checkout, self._copies = Places(real), checkout, copies

    def install(self) -> None:
        sys.path[:] = map(self.moved, sys.path)
        sys.meta_path.insert(0, self)

    def moved(self, path: str) -> str:
        real = os.path.realpath(path) if os.path.isabs(path) and not path.startswith(self._checkout) else ""
        # An environment inside the work tree stays where it is.
        is_ours = real and self._real.holds(real) and self._real.owner(real) == PROJECT
        return (
            os.path.normpath(os.path.join(self._checkout, os.path.relpath(real, self._real.root))) if is_ours else path
        )

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if spec is None:
            return None
        folders = spec.submodule_search_locations
        if not spec.has_location or not spec.origin:
            if folders is not None and any(self.moved(folder) != folder for folder in folders):
                spec.submodule_search_locations = list(map(self.moved, folders))
            return spec
        source = self._copies.get(os.path.realpath(spec.origin)) if self._copies else None
        # What the build made, such as an extension, has no source of its name and stays where it is installed.
        is_copy = (
            source is not None and source.endswith(".py") and any(map(os.path.exists, (source, self.moved(source))))
        )
        origin = self.moved(source if source and is_copy else spec.origin)
        if origin == spec.origin:
            return spec
        if not os.path.exists(origin):
            raise ModuleNotFoundError(f"No module named {name!r} at the baseline", name=name)
        folders = folders and [os.path.dirname(origin), *(folders if is_copy else ())]
        return spec_from_file_location(name, origin, submodule_search_locations=folders)
