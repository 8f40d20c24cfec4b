"""Follow a change along lazy imports. A run shows none of these edges: they are read from the importers' source."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import pairwise

from tausik.selection import nodes
from tausik.selection.causes import Cause, fact
from tausik.selection.marks import Marks
from tausik.selection.names import Names
from tausik.selection.places import stem
from tausik.selection.record.eager import LAZY_IMPORT
from tausik.selection.record.laziness import asks_for_lazy_imports
from tausik.selection.stored import Generation, unpack
from tausik.selection.syntax import statements
from tausik.selection.syntax.corpus import Corpus
from tausik.selection.syntax.imports import LAZY_MODULES, Binding, Dotted, bindings
from tausik.selection.syntax.mentions import Mentions
from tausik.selection.syntax.module import Module, functions

# A function, what it takes a name from, and the name. The first is empty at the top level, the second for a global.
Read = tuple[str, str, str]


class LazyImports:
    def __init__(self, generation: Generation, corpus: Corpus, marks: Marks, names: Names) -> None:
        self._generation, self._corpus, self._marks, self._names = generation, corpus, marks, names
        self._all_lazy = nodes.node(nodes.LAZINESS + "all") in unpack(generation.scopes.get(nodes.SESSION, b""))
        self._bindings: dict[str, list[Binding]] = {}

    @property
    def is_in_use(self) -> bool:
        return bool(self._lazy_importers)

    def pass_on(self, fresh: Iterable[int]) -> None:
        """A module that changes as a whole does so for its lazy importers too."""
        for key, cause in (self._marks.causes[number] for number in sorted(fresh)):
            kind, subject = nodes.split(key)
            if kind == nodes.IMPORT:
                for importer, _ in self._binders(subject):
                    self._names.whole_module(importer, cause.then(f"{importer} imports {subject} lazily"))
            elif kind == nodes.NAME and subject.endswith("::" + LAZY_MODULES):
                path = subject.rpartition("::")[0]
                for binding in self._bindings_of(path):
                    self._moved(path, binding.source, cause)

    def follow_doubts(self) -> None:
        """Collection does not show that a module still loads, if nothing loads it then. Its users have to run."""
        for path, cause in list(self._names.doubts.items()) if self._names.doubts and self._lazy_importers else ():
            if path not in self._loaded_by_collection and self._names.is_first("doubt", path):
                for failing in sorted(self._importers(path, lazy_too=False)):
                    for importer, name in self._binders(failing):
                        self._names.name(importer, name, cause.then(f"{importer} imports {failing} lazily"))

    def failing_with(self, path: str) -> set[str]:
        """The modules that count as broken if collection, against expectation, does not load this one."""
        is_expected = self._lazy_importers and path in self._loaded_by_collection
        return self._importers(path, lazy_too=True) if is_expected else {path}

    def edited(self, path: str, old: Module, new: Module) -> None:
        """A module is loaded by its import or, if that is lazy, by the code that reads the name."""
        if not (self._lazy_importers or asks_for_lazy_imports(old.text)):
            return
        imported = [list(bindings(path, module, all_lazy=self._all_lazy)) for module in (old, new)]
        read = [set(_reads(path, module)) for module in (old, new)]
        lazy = {binding.source for side in imported for binding in side if binding.may_be_lazy}
        before, after = map(_loaders, imported, read)
        for qualname, source in sorted(before ^ after):
            if source in lazy:
                cause = fact(f"{path} loads {'.'.join(source)} at another time")
                self._moved(path, source, cause)
                # Even with no effects: a test may check what importing the module loads.
                if not qualname and not self._names.loaded_first.issuperset(self._files_of(source) or {""}):
                    self._names.whole_module(path, cause)
        for qualname, owner, name in sorted(read[0] ^ read[1]):
            for source in self._sources_behind(owner, name) if owner else ():
                cause = fact(f"{path} loads {'.'.join(source)} at another time, through {owner}")
                if self._moved(path, source, cause) and not qualname:
                    self._names.whole_module(path, cause)

    def _moved(self, path: str, source: Dotted, cause: Cause) -> bool:
        """What the module and its own imports register may be there sooner, later or never. False if nothing."""
        moved = self._generation.imported_by(nodes.IMPORT + file for file in self._files_of(source))
        moved -= {path} if path in self._names.loaded_first else {path, *self._names.loaded_first}
        effects = {file: self._effects_of(file) for file in sorted(moved) if not _is_above(file, path)}
        for file in filter(partial(self._names.is_first, "moved"), effects):
            self._names.objects.registered_by(file, cause)
            for statement in effects[file]:
                self._names.objects.touched_by(file, statement, cause)
        return any(effects.values())

    def _effects_of(self, path: str) -> list[ast.stmt]:
        module = self._corpus.module(path)
        ran = (one for one in (module.statements if module else ()) if not statements.guard_of(one))
        return [
            one for one in ran if not _is_future(one) and (statements.has_effect(one) or statements.may_register(one))
        ]

    def _sources_behind(self, owner: str, name: str) -> Iterator[Dotted]:
        """What `owner.name` may import, if the owner is a module."""
        for path in sorted(self._lazy_importers.intersection(self._corpus.holding(name.strip("*")))):
            if owner in self._corpus.labels(path):
                lazy = (one for one in self._bindings_of(path) if one.may_be_lazy)
                yield from (one.source for one in lazy if name in (one.name, "*"))

    def _importers(self, path: str, *, lazy_too: bool) -> set[str]:
        found, waiting = {path}, [path]
        for file in waiting:
            importers = {importer for importer, _ in self._binders(file)} if lazy_too else set()
            importers.update(self._seen_importers.get(nodes.node(nodes.IMPORT + file), ()))
            waiting += importers - found
            found |= importers
        return found

    def _binders(self, target: str) -> Iterator[tuple[str, str]]:
        """Each module with a name whose first use may import `target`, and that name."""
        words = {stem(target), *(name[-1] for name in self._dotted_names.get(target, ()))}
        holders = {path for word in words for path in self._corpus.holding(word)} if self._lazy_importers else set()
        for path in sorted(holders & self._lazy_importers):
            for name, source, may_be_lazy in () if _is_above(target, path) else self._bindings_of(path):
                if may_be_lazy and self._leads_through(source, target):
                    yield path, name

    def _files_of(self, source: Dotted) -> set[str]:
        """The modules on the way to it, and those behind it if it is itself a name that is imported lazily."""
        sources, files = [source], set[str]()
        for one in sources:
            files.update(path for path in self._corpus.paths if self._leads_through(one, path))
            sources += {*self._sources_behind(*one[-2:])}.difference(sources) if one[1:] else ()
        return files

    def _leads_through(self, source: Dotted, path: str) -> bool:
        """By the module's recorded name or, as a run may not have shown one, by the end of its path."""
        parts = tuple(path.removesuffix(".py").removesuffix("/__init__").split("/"))
        known = self._dotted_names.get(path, ())
        return any(source[:end] in (parts[-end:], *known) for end in range(1, len(source) + 1))

    def _bindings_of(self, path: str) -> list[Binding]:
        if path not in self._bindings:
            module = self._corpus.module(path)
            self._bindings[path] = list(bindings(path, module, all_lazy=self._all_lazy)) if module else []
        return self._bindings[path]

    @cached_property
    def _lazy_importers(self) -> set[str]:
        paths = self._corpus.paths if LAZY_IMPORT else []
        return {path for path in paths if self._all_lazy or asks_for_lazy_imports(self._corpus.text(path) or b"")}

    @cached_property
    def _dotted_names(self) -> dict[str, list[Dotted]]:
        names = defaultdict(list)
        for name, path in self._generation.modules.items():
            names[path].append(tuple(name.split(".")))
        return names

    @cached_property
    def _seen_importers(self) -> dict[int, list[str]]:
        importers = defaultdict(list)
        for key, needs in self._generation.scopes.items():
            for number in unpack(needs) if key.startswith(nodes.IMPORT) else ():
                importers[number].append(nodes.split(key)[1])
        return importers

    @cached_property
    def _loaded_by_collection(self) -> set[str]:
        return self._generation.imported_by([nodes.SESSION, *(nodes.IMPORT + path for path in self._generation.files)])


def _reads(path: str, module: Module) -> Iterator[Read]:
    readers = [("", Mentions.of_statement(path, one)) for one in module.statements if not statements.guard_of(one)]
    readers += [(qualname, Mentions.of_function(path, one)) for qualname, one in functions(module.statements)]
    for qualname, mentions in readers:
        yield from ((qualname, source, "*") for source in mentions.stars)
        for chain in mentions.chains:
            yield from ((qualname, *pair) for pair in pairwise(("", *chain) if chain[0] else chain[1:]))


def _loaders(imported: list[Binding], read: set[Read]) -> set[tuple[str, Dotted]]:
    """Which function of a module may load which of its imports."""
    readers = defaultdict(list)
    for qualname, owner, name in read:
        readers[owner, name].append(qualname)
    return {(loader, one.source) for one in imported for loader in (readers["", one.name] if one.may_be_lazy else [""])}


def _is_future(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


def _is_above(target: str, path: str) -> bool:
    """A module's own packages were loaded before it."""
    return target.endswith("/__init__.py") and path.startswith(target.removesuffix("__init__.py"))
