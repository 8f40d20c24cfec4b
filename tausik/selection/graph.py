"""The static import graph of a project.

Imports are not resolved against a sys.path, which conftest files, settings and editable installs all change. Instead
each file *answers to* every name that it could be imported by, and *asks for* the names that it references. That also
places a file that was deleted, and a new one that shadows another, and keeps the graph linear in size when many
files share a name.
"""

import os
import sys
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tausik.selection.syntax.references import Import, References, read_references

# A key is a dotted name in parts. One that starts with a mark stands for a place on disk, a file name or a bare word.
Key = tuple[str, ...]
_PLACE, _FILE_NAME, _WORD = "<place>", "<file name>", "<word>"
_NOT_PROJECT_CODE = frozenset({"__pycache__", "node_modules", "site-packages"})


class Link(NamedTuple):
    """How one file depends on `file`."""

    verb: str
    file: str


class ImportGraph:
    """Files are posix paths relative to the root. `extra` adds those that a walk misses, such as deleted ones."""

    def __init__(self, root: Path, extra: Iterable[str] = ()) -> None:
        self._root = os.path.realpath(root)
        self._is_package: dict[Key, bool] = {}
        self._asked_by: dict[Key, list[Link]] = defaultdict(list)
        self._surely_asks: dict[str, list[Key]] = defaultdict(list)
        self._surely_answered_by: dict[Key, list[str]] = defaultdict(list)
        self._answers: dict[str, list[Key]] = defaultdict(list)
        self._open_ended: list[Link] = []
        self._plugin_keys: set[Key] = set()
        self._session_conftests: set[str] = set()
        self.unparsed: list[str] = []
        self.files = {*python_files(root), *extra}
        for file in sorted(self.files):
            self._add(file)

    def plugins(self) -> list[str]:
        """The files that pytest applies to every test, wherever they are declared."""
        listed = {file for file, keys in self._answers.items() if not self._plugin_keys.isdisjoint(keys)}
        return sorted(listed | self._session_conftests)

    def dependents(self, changed: Sequence[str]) -> dict[str, Link | None]:
        """Every file that may depend on `changed`, with its next step towards them; None for the files themselves."""
        found: dict[str, Link | None] = dict.fromkeys(changed)
        queue = deque(found)
        spent: set[Key] = set()

        def note(askers: Iterable[Link], cause: str) -> None:
            for verb, asker in askers:
                if asker not in found:
                    found[asker] = Link(verb, cause)
                    queue.append(asker)

        def spread() -> None:
            while queue:
                file = queue.popleft()
                for key in self._answers[file]:
                    if key not in spent:
                        spent.add(key)
                        note(self._asked_by.get(key, ()), file)

        spread()
        if changed:  # second, so that a file that also imports the change is explained by that
            note(self._open_ended, changed[0])
            spread()
        return found

    def surely_imported(self, starts: Iterable[str]) -> set[str]:
        """`starts` and what their imports lead to, leaving out every edge that is only a guess."""
        found = set(starts)
        stack = list(found)
        spent: set[Key] = set()
        while stack:
            for key in self._surely_asks.get(stack.pop(), ()):
                if key not in spent:
                    spent.add(key)
                    new = set(self._surely_answered_by.get(key, ())) - found
                    found |= new
                    stack.extend(new)
        return found

    def shadows_standard_library(self, file: str) -> bool:
        module = _module_parts(self._parts(file))
        return module[-1] in sys.stdlib_module_names and not self._package(module[:-1])

    def _add(self, file: str) -> None:
        parts = self._parts(file)
        for key, sure in self._keys_answered(parts):
            self._answers[file].append(key)
            if sure:
                self._surely_answered_by[key].append(file)
        path = os.path.join(*parts)
        if not os.path.lexists(path):
            return
        references = read_references(path)
        if references is None:
            self.unparsed.append(file)
            return
        if references.open_ended:
            self._open_ended.append(Link(references.open_ended, file))
        if references.has_session_hooks and parts[-1] == "conftest.py":
            self._session_conftests.add(file)
        self._plugin_keys.update(tuple(name.split(".")) for name in references.plugins)
        asked: set[Key] = set()
        for key, verb, sure in self._keys_asked(parts, references):
            if key not in asked:
                asked.add(key)
                self._asked_by[key].append(Link(verb, file))
                if sure:
                    self._surely_asks[file].append(key)

    def _keys_answered(self, parts: Key) -> Iterator[tuple[Key, bool]]:
        module = _module_parts(parts)
        yield (_PLACE, *module), True
        yield (_PLACE, *module[:-1], "*"), False
        yield (_FILE_NAME, parts[-1]), False
        if not self._package(module[:-1]) and module[-1] != "__main__":
            yield (_WORD, module[-1]), False
        for start in range(1, len(module)):
            # A package's own folder is seldom on sys.path, and then hardly ever so as to hide the standard library.
            usual = not self._package(module[:start])
            if usual or module[start] not in sys.stdlib_module_names:
                yield module[start:], usual
                yield (*module[start:-1], "*"), False

    def _keys_asked(self, parts: Key, references: References) -> Iterator[tuple[Key, str, bool]]:
        """The sure ones come first."""
        folder = parts[:-1]
        for imported in references.imports:
            yield from ((key, "imports", True) for key in self._keys_of(imported, folder))
        for name in references.plugins:
            yield from ((key, "lists the plugin", True) for key in self._keys_of(Import(0, name), folder))
        for end in range(2, len(parts)):
            yield (_PLACE, *parts[:end]), "is in the package of", True
        real = Path(os.path.realpath(os.path.join(*parts))).parts
        if real != parts:
            yield (_PLACE, *_module_parts(real)), "is a link to", True
        for guess in references.guesses:
            if guess.level or "." in guess.name:
                yield from ((key, "names", False) for key in self._keys_of(guess, folder))
            else:  # a string such as "config" is too common to stand for app/config.py
                yield (_WORD, guess.name), "names", False
        for name in references.file_names:
            yield (_FILE_NAME, name), "names", False

    def _keys_of(self, imported: Import, folder: Key) -> Iterator[Key]:
        """The module, and each package on the way to it."""
        names = tuple(imported.name.split("."))
        bases: list[Key] = [()]
        if imported.level:
            package = folder[: max(len(folder) - imported.level + 1, 1)]
            bases = [(_PLACE, *package)]
            if not self._package(package):  # a namespace package can go on in another folder of the same name
                bases.append(package[-1:])
        for base in bases:
            yield from (base + names[:end] for end in range(1, len(names) + 1))

    def _parts(self, file: str) -> Key:
        return Path(os.path.normpath(os.path.join(self._root, file))).parts

    def _package(self, folder: Key) -> bool:
        if folder not in self._is_package:
            self._is_package[folder] = os.path.isfile(os.path.join(*folder, "__init__.py"))
        return self._is_package[folder]


def python_files(root: Path) -> Iterator[str]:
    """The project's Python files, git-ignored ones included, leaving out hidden folders and environments."""
    stack = [("", os.fspath(root))]
    followed: set[str] = set()
    while stack:
        prefix, folder = stack.pop()
        try:
            with os.scandir(folder) as listing:
                entries = list(listing)
        except OSError:  # what cannot be listed cannot be imported from either
            continue
        if prefix and any(entry.name in ("pyvenv.cfg", "conda-meta") for entry in entries):
            continue
        for entry in entries:
            if not os.path.isdir(entry):
                if entry.name.endswith(".py") and os.path.isfile(entry):
                    yield prefix + entry.name
            elif not entry.name.startswith(".") and entry.name not in _NOT_PROJECT_CODE:
                if entry.is_symlink():
                    here = os.path.realpath(folder)
                    link = os.path.join(here, entry.name)
                    if link in followed or Path(here).is_relative_to(os.path.realpath(link)):
                        continue  # a loop
                    followed.add(link)
                stack.append((f"{prefix}{entry.name}/", entry.path))


def _module_parts(parts: Key) -> Key:
    return parts[:-1] if parts[-1] == "__init__.py" else (*parts[:-1], parts[-1].removesuffix(".py"))
