"""Follows a dotted name to the project's files, and says only what is certain to be missing."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from tausik.coherence.layout import Layout
from tausik.coherence.reading.facts import Module
from tausik.coherence.tree import Tree, folders_above

_COMPILED = (".c", ".cc", ".cpp", ".pyx", ".rs", ".f90", ".go", ".zig", ".proto", ".ui", ".qrc", ".g4", ".thrift")
_BECOMES_MODULE = (".py", ".pyi", ".pyw", ".pyc", ".so", ".pyd", ".in", ".tmpl", ".i", *_COMPILED)
_IN_EVERY_MODULE = (
    "*",
    *(
        f"__{name}__"
        for name in ("doc", "file", "name", "path", "package", "spec", "loader", "dict", "builtins", "annotations")
    ),
)
_IS_GENERATED = re.compile(r"_*version_*|\w+_pb2(_grpc)?").fullmatch


class Gap(NamedTuple):
    """A module that is not there, or a name that a module lacks."""

    place: str  # the path of the module that is missing, or that lacks the name, with no suffix
    name: str | None
    is_sure: bool

    @property
    def would_be(self) -> list[str]:
        """The files that would fill it."""
        place = join(self.place, self.name) if self.name else self.place
        return [f"{place}.py", f"{place}/__init__.py"]


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


class Modules:
    def __init__(self, tree: Tree, layout: Layout, python: dict[str, Module]) -> None:
        self._tree, self._layout, self._python = tree, layout, python
        self._places: set[str] = set()
        self._homes: dict[str, set[str]] = defaultdict(set)  # name -> the folders that have a module of that name
        for path in (path for path in tree.content.files if path.endswith(_BECOMES_MODULE)):
            folder, _, name = path.rpartition("/")
            self._places.add(join(folder, name.partition(".")[0]))
            self._places.update(folders_above(path))
        for folder, _, name in (place.rpartition("/") for place in self._places):
            self._homes[name].add(folder)
        self._starts: dict[tuple[str, int, str, bool], list[str]] = {}
        self._offers: dict[str, set[str] | None] = {}

    def is_package(self, folder: str) -> bool:
        return self._tree.has(join(folder, "__init__.py"))

    def file_of(self, place: str) -> str | None:
        return next(filter(self._tree.has, (join(place, "__init__.py"), f"{place}.py")), None)

    def is_known(self, top: str) -> bool:
        """Whether anything at all may answer to this top-level name."""
        return top in self._homes or self._is_foreign(top)

    def roots_for(self, path: str) -> list[str]:
        own = (root for root, home in self._layout.import_roots.items() if path.startswith(join(home, "")))
        return [*own, *self._layout.declared_roots]

    def starts(self, importer: str, level: int, module: str) -> list[str]:
        """The folders that the import may start from. There are none if it may as well be of something installed."""
        folder, _, name = importer.rpartition("/")
        is_pytests = name == "conftest.py" or self._layout.naming(importer) is not None
        key = (folder, level, "" if level else module.partition(".")[0], is_pytests)
        if key not in self._starts:
            self._starts[key] = self._find_starts(importer, *key[1:])
        return self._starts[key]

    def is_surely_own(self, importer: str, top: str) -> bool:
        """An installed package wins over a folder with no __init__.py, and may win over a test's neighbour."""
        is_at_root = any(self.file_of(join(root, top)) for root in self.roots_for(importer))
        return is_at_root or self._layout.name.startswith(f"{top.lower()}_")

    def gaps(self, starts: Sequence[str], module: str, names: Sequence[str]) -> list[Gap]:
        """What is missing from whichever folder the import starts."""
        parts = module.split(".") if module else []
        holders = [start for start in starts if join(start, "/".join(parts)) in self._places]
        if holders and parts:  # a portion of a namespace that lacks the module is no rival
            starts = [start for start in starts if start in holders or self.file_of(join(start, parts[0]))]
        found = [self._gaps(start, parts, names) for start in starts]
        if not found or not all(found):
            return []
        lacked = [{gap.name for gap in gaps} for gaps in found]
        best = next((gaps for gaps in found if gaps[0].name), found[0])  # where the module is, at least
        return [gap for gap in best if all(gap.name in names or None in names for names in lacked)]

    def unexplained(self, gaps: Iterable[Gap]) -> set[Gap]:
        """Those that no build or ignored file fills."""
        left = {gap for gap in gaps if not self._is_built(gap)}
        ignored = self._tree.ignored(path for gap in left for path in self._fillers(gap))
        return {gap for gap in left if ignored.isdisjoint(self._fillers(gap))}

    def _find_starts(self, importer: str, level: int, top: str, is_pytests: bool) -> list[str]:
        above = list(folders_above(importer))
        if level:
            return [one for one in above[level - 1 : level] if one or self.is_package(one)]
        if top not in self._homes or self._is_foreign(top):
            return []
        sure = [root for root in self.roots_for(importer) if join(root, top) in self._places]
        if is_pytests and not self.is_package(above[0]) and self.file_of(join(above[0], top)):
            sure.append(above[0])  # pytest puts the folder on the path
        rivals = (home for home in sorted(self._homes[top]) if home in above or not self.is_package(home))
        return list(dict.fromkeys([*sure, *rivals])) if sure else []

    def _fillers(self, gap: Gap) -> list[str]:
        return gap.would_be if gap.name is None or self.is_package(gap.place) else []

    def _gaps(self, place: str, parts: Sequence[str], names: Sequence[str]) -> list[Gap]:
        for depth, part in enumerate(parts):
            parent, place = place, join(place, part)
            if place not in self._places:
                is_missing = self._lists_its_modules(parent) and not self._tree.may_have(place)
                if not is_missing or part in self._injected or parts[depth - 1] in self._patched:
                    return []
                return [Gap(place, None, not self._has_compiled_code and (self._tree.in_git or part[0] != "_"))]
        file = self.file_of(place)
        offered = self._offered(file) if file and names else None
        if file is None or offered is None or place.rpartition("/")[2] in self._patched:
            return []
        lacking = [name for name in names if name not in offered and join(place, name) not in self._places]
        is_sure = not self._python[file].may_gain_names and not (self.is_package(place) and self._has_compiled_code)
        return [
            Gap(place, name, is_sure)
            for name in lacking
            if name not in self._injected
            and name not in _IN_EVERY_MODULE
            and not (self.is_package(place) and self._tree.may_have(join(place, name)))
        ]

    def _lists_its_modules(self, place: str) -> bool:
        """Not so a namespace package, which may go on elsewhere, or one that makes modules as it runs."""
        files = [join(folder, "__init__.py") for folder in folders_above(join(place, "*"))]
        own = self._python.get(self.file_of(place) or "")
        above = (self._python[file] for file in files if file in self._python)
        return own is not None and not any(module.makes_modules for module in (own, *above))

    def _offered(self, file: str) -> set[str] | None:
        """The names that a module may have; None if it may have any."""
        if file not in self._offers:
            self._offers[file] = self._gather(file)
        return self._offers[file]

    def _gather(self, file: str) -> set[str] | None:
        names: set[str] = set()
        waiting = [file]
        for path in waiting:
            module = self._python.get(path)
            has_twin = self._tree.has(f"{path}i") or self._tree.has(f"{path}x")  # a stub, or Cython
            if module is None or module.is_open or module.makes_modules or has_twin:
                return None
            if not self._binders.isdisjoint(module.applied.split()):
                return None
            bound = module.names.split()
            names.update(bound if path.endswith("__init__.py") else (name.removesuffix(".*") for name in bound))
            for _, level, source, taken, _ in module.imports:
                if taken == ["*"]:
                    starts = self.starts(path, level, source)
                    places = [join(start, source.replace(".", "/")).rstrip("/") for start in starts]
                    if not places:
                        return None
                    waiting += {self.file_of(place) or "" for place in places}.difference(waiting)
                    names.update(name for place in places for name in self._inside.get(place, ()))
        return names

    def _is_built(self, gap: Gap) -> bool:
        if not (fillers := self._fillers(gap)):
            return False
        folder, _, name = fillers[0].removesuffix(".py").rpartition("/")
        made = rf"{re.escape(folder.rpartition('/')[2])}[./]{re.escape(name)}(\.py)?[\"']"
        is_in_settings = any(
            re.search(made, line) and re.search(r"(?i)extension|module.name|write.to|.file|target", line)
            for line in self._layout.build_settings.splitlines()
        )
        is_compiled = any(file.suffix in (".so", ".pyd") for file in (self._tree.root / folder).glob(f"{name}.*"))
        return bool(_IS_GENERATED(name)) or is_in_settings or is_compiled

    def _is_foreign(self, top: str) -> bool:
        return top in sys.stdlib_module_names or top.lower() in self._layout.dependencies

    @cached_property
    def _inside(self) -> dict[str, list[str]]:
        """A star also brings the submodules that have been imported."""
        inside = defaultdict(list)
        for folder, _, name in (place.rpartition("/") for place in self._places):
            inside[folder].append(name)
        return inside

    @cached_property
    def _injected(self) -> set[str]:
        return {name for module in self._python.values() for name in module.injects}

    @cached_property
    def _binders(self) -> set[str]:
        return {name for module in self._python.values() for name in module.binders.split()}

    @cached_property
    def _patched(self) -> set[str]:
        return {name for module in self._python.values() for name in module.patches}

    @cached_property
    def _has_compiled_code(self) -> bool:
        return any(path.endswith(_COMPILED) and not path.startswith("test") for path in self._tree.files)
