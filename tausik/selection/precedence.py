"""The shared work that is over before any edited module begins to load, and so runs just as it did.

Python starts a package's `__init__` before any module in it. That is the only order that holds in every run.
"""

from __future__ import annotations

import ast
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Set
from functools import cached_property

from tausik.selection import nodes
from tausik.selection.stored import Generation, unpack
from tausik.selection.syntax.corpus import Corpus
from tausik.selection.syntax.statements import may_run_code

Imported = Callable[[str, list[ast.stmt]], Iterable[str]]  # the full names of the modules that statements import
_INNER_IMPORTS = [re.compile(start + rb"((?:from|import) .*)") for start in (rb"\n[ \t]+", b": *", b"; *")]
_MAY_NAME_ANY = re.compile(rb"from +\.|\\").search  # it is relative, or goes on in another line
_WORDS = re.compile(rb"[\w\x80-\xff]+").findall
_UNREAD_IMPORTS = (nodes.HANDLE, nodes.SURFACE)


class Precedence:
    """The `first` modules load before any test file. The `disturbed` were edited, or read something that changed."""

    def __init__(
        self, generation: Generation, corpus: Corpus, first: Set[str], disturbed: Set[str], imported: Imported
    ) -> None:
        self._generation, self._corpus, self._disturbed, self._imported = generation, corpus, disturbed, imported
        self._first = first
        self._imports = {
            nodes.node(key): nodes.split(key)[1] for key in generation.scopes if key.startswith(nodes.IMPORT)
        }

    def statements_before(self, path: str) -> int:
        """How many of the module's first statements are over by then."""
        return self._over.get(path, 0)

    def started_before(self, edited: str) -> set[str]:
        packages = self._packages_above(edited)
        return {*packages, *(path for path in self._over if not set(packages).isdisjoint(self._packages_above(path)))}

    def comes_with(self, edited: str) -> set[str]:
        """What the packages above it load, by ways that no edit has touched."""
        waiting = [package for package in self._packages_above(edited) if package not in self._disturbed]
        for path in waiting:
            waiting += self._imports_of(path).difference(waiting, self._disturbed)
        return set(waiting)

    def is_before(self, keeper: str) -> bool:
        """Whether no test and no later work has called it."""
        called = nodes.node(nodes.CODE + nodes.split(keeper)[1])
        done, scopes = self._done, self._generation.scopes
        later = [scopes[key] for key in scopes if key not in done and not key.startswith(nodes.KEEPER)]
        later += [summary[1] for summary in self._generation.files.values()]
        is_seen = any(called in unpack(scopes.get(key, b"")) for key in done)
        return is_seen and not any(called.to_bytes(4, sys.byteorder) in needs for needs in later)

    @cached_property
    def _done(self) -> set[str]:
        return {nodes.IMPORT + path for path in self._over if self._is_all_over(path)}

    def _is_all_over(self, path: str) -> bool:
        if self._over[path] == sys.maxsize:
            return True
        module = self._corpus.module(path)
        return module is not None and not any(map(may_run_code, module.statements[self._over[path] :]))

    @cached_property
    def _over(self) -> dict[str, int]:
        over: dict[str, int] = {}
        for package in sorted({package for path in self._disturbed for package in self._packages_above(path)}):
            inside = {path for path in self._disturbed if package in self._packages_above(path)}
            others = self._disturbed - inside
            if not others or (package in self._first and others.isdisjoint(self._first)):
                over = self._over_in(package) | over
        return over

    def _over_in(self, package: str) -> dict[str, int]:
        statements = module.statements if (module := self._corpus.module(package)) else []
        known = self._generation.modules
        named = [
            self._with_packages(known.get(name, "") for name in self._imported(package, [one])) for one in statements
        ]
        leads_there = (at for at, paths in enumerate(named) if self._disturbed & self._loaded_by(paths, package))
        count = next(leads_there, 0)
        needs = set(unpack(self._generation.scopes.get(nodes.IMPORT + package, b"")))
        later = set[str]().union(*named[count:]).difference(*named[:count])
        later = {path for path in later if not any(nodes.node(kind + path) in needs for kind in _UNREAD_IMPORTS)}
        early = self._loaded_by(self._imports_of(package) - later, package)
        if not count or self._disturbed & early or later & self._imported_in_calls(needs):
            return {}
        whole = (path for path in early if package in self._packages_above(path))
        return dict.fromkeys(whole, sys.maxsize) | {package: count}

    def _imported_in_calls(self, needs: set[int]) -> set[str]:
        """A function that the package calls may load a module ahead of the package's own import of it."""
        known, loaded = self._generation.modules, set[str]()
        for path in self._with_inner_imports:
            for qualname, function in module.functions if (module := self._corpus.module(path)) else ():
                if nodes.node(f"{nodes.CODE}{path}::{qualname}") in needs:
                    loaded.update(known.get(name, "") for name in self._imported(path, function.body))
        return self._with_packages(loaded)

    @cached_property
    def _with_inner_imports(self) -> list[str]:
        """The files that may import a module of the project's from within a block."""
        ours = {name.partition(".")[0].encode() for name, path in self._generation.modules.items() if path}
        found = {path: _inner_imports(self._corpus.text(path) or b"") for path in self._corpus.paths}
        return [path for path, lines in found.items() if _MAY_NAME_ANY(lines) or not ours.isdisjoint(_WORDS(lines))]

    def _loaded_by(self, paths: set[str], package: str) -> set[str]:
        found = {package, *self._packages_above(package)}
        started = set(found)
        waiting = self._with_packages(paths) - found
        while waiting:
            found |= waiting
            waiting = self._with_packages(other for path in waiting for other in self._imports_of(path)) - found
        return found - started

    def _imports_of(self, path: str) -> set[str]:
        needs = unpack(self._generation.scopes.get(nodes.IMPORT + path, b""))
        return {self._imports[number] for number in needs if number in self._imports}

    def _with_packages(self, paths: Iterable[str]) -> set[str]:
        return {one for path in set(paths) if path for one in (path, *self._packages_above(path))}

    def _packages_above(self, path: str) -> list[str]:
        """By the module's recorded names, if they agree: a folder with `__init__.py` may also be on `sys.path`."""
        known = self._generation.modules
        above = [
            {known.get(name[:at]) for at, dot in enumerate(name) if dot == "."} for name in self._names.get(path, ())
        ]
        return sorted(filter(None, set.intersection(*above))) if above else []

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name, path in self._generation.modules.items():
            names[path].append(name)
        return names


def _inner_imports(text: bytes) -> bytes:
    return b" ".join(line for pattern in _INNER_IMPORTS for line in pattern.findall(text))
