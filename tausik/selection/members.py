"""Follow an edit of a few members of a class to the code that can look them up, and spare the class's other users.

That is safe only for a plain class: one that no decorator, metaclass or foreign base gets to look through.
"""

from __future__ import annotations

import ast
import os
import re
import sys
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from tausik.selection import nodes
from tausik.selection.causes import Cause
from tausik.selection.marks import Marks
from tausik.selection.places import Places, stem
from tausik.selection.stored import Generation
from tausik.selection.syntax import classes
from tausik.selection.syntax.corpus import Corpus, Reader
from tausik.selection.syntax.diff import Pair
from tausik.selection.syntax.module import FUNCTIONS, chain, functions
from tausik.selection.syntax.statements import binds

if TYPE_CHECKING:
    from tausik.selection.names import Names

_PLAIN_BASES = frozenset({"object", "Generic", "ABC"})
_LONGEST_QUOTING = 3
_DEEPEST = 20  # of bases and re-exports; they may form a cycle
# The interpreter asks objects for these from C, whose text cannot be searched.
_IS_ASKED_FROM_C = re.compile(
    r"keys|items|values|get|read(1|into1?|line|all|able)?|peek|write(lines)?|writable|flush|closed?|seek(able)?|tell"
    r"|truncate|fileno|isatty|encoding|send|throw|step|inverse|value|finalize|append|extend|add|update|copy|mro|name"
    r"|utcoffset|dst|tzname|fromutc|timetuple|as_integer_ratio"
).fullmatch


class Members:
    def __init__(self, places: Places, generation: Generation, corpus: Corpus, marks: Marks, names: Names) -> None:
        self._places, self._generation, self._corpus = places, generation, corpus
        self._marks, self._names = marks, names

    def changed(self, path: str, owner: ast.stmt, pairs: list[Pair], cause: Cause) -> bool:
        """False, with nothing marked, if the class has to change as a whole."""
        edited = [member for pair in pairs for member in pair if member and not isinstance(member, ast.Pass)]
        named = {member: name for member in edited if (name := classes.plain_member(member))}
        if len(named) < len(edited) or not self.is_plain(path, owner) or any(map(self._is_foreign, {*named.values()})):
            return False
        (owner_name,) = binds(owner)
        self._names.doubts.setdefault(path, cause)
        self._class_changed(path, owner_name, cause)
        for qualname, _ in functions(edited, owner_name + "."):
            self._marks.mark(f"{nodes.CODE}{path}::{qualname}", cause)
        for name in sorted({*named.values()}):
            sides = {old is None for old, new in pairs if named.get(old or new or owner) == name}
            has_method = any(isinstance(member, FUNCTIONS) for member in named if named[member] == name)
            # `self.limit = 3` does the same whichever literal the class has under that name.
            self._reach_users(name, cause, stores_count=has_method or len(sides) < 2)
        if self._names.is_first("reflection"):
            readers = filter(self._reflects, self._corpus.matching(classes.MAY_REFLECT))
            self._names.reach(readers, "members by a computed name", cause)
        return True

    def hints_changed(self, cause: Cause) -> None:
        if self._names.is_first("hints"):
            readers = filter(self._reflects, self._corpus.matching(classes.SEES_HINTS))
            self._names.reach(readers, "annotations", cause)

    def passed_on(self, reader: Reader, name: str, cause: Cause) -> bool:
        """For code that uses a class of which only members changed. False if it may depend on all of the class."""
        path, statement = reader.path, reader.statement
        if reader.mentions.reads_own_module or classes.hands_on(reader, name):
            return False
        bases = statement.bases if isinstance(statement, ast.ClassDef) and not reader.function else []
        if any(chain(base)[-1] == name for base in bases):
            if not self.is_plain(path, statement):
                return False
            for subclass in binds(statement):
                self._class_changed(path, subclass, cause.then(f"{path}::{subclass} inherits from {name}"))
        return True

    def _reflects(self, reader: Reader) -> bool:
        """Code that takes a module apart depends on all its names anyway."""
        corpus = self._corpus
        imported = module.imported if (module := corpus.module(reader.path)) else {}

        def is_module(name: str) -> bool:
            is_ours = name in corpus.stems and not any(
                map(corpus.holding, (f"\n{name} = ", f"\n{name}: ", f"class {name}"))
            )
            return name in imported and (imported[name] or is_ours)

        return classes.reflects(reader, is_module)

    def _class_changed(self, path: str, name: str, cause: Cause) -> None:
        self._marks.mark(nodes.LISTED + name, cause)
        self._names.name(path, name, cause, in_part=True)

    def _reach_users(self, name: str, cause: Cause, *, stores_count: bool) -> None:
        paths = dict.fromkeys(path for word in _fragments(name) for path in self._corpus.holding(word))
        readers = self._corpus.matching(classes.spellings(name), paths)
        users = (reader for reader in readers if classes.names_member(reader, name, stores_count=stores_count))
        self._names.reach(users, f"the member {name}", cause)
        for key in self._generation.inputs:  # a template may name it
            if key.startswith(nodes.FILE) and name.encode() in self._places.text(nodes.split(key)[1]):
                self._marks.mark(key, cause.then(f"{nodes.split(key)[1]} names {name}"))

    def is_plain(self, path: str, definition: ast.stmt, depth: int = 0) -> bool:
        if not isinstance(definition, ast.ClassDef) or not classes.leaves_members_alone(definition):
            return False
        bases = (chain(base.value if isinstance(base, ast.Subscript) else base) for base in definition.bases)
        return all(
            (base[-1] in _PLAIN_BASES and not self._corpus.holding(f"class {base[-1]}"))
            or (len(base) == 1 and self._names_plain_class(path, base[0], depth + 1))
            for base in bases
        )

    def _names_plain_class(self, path: str, name: str, depth: int) -> bool:
        module = self._corpus.module(path) if depth < _DEEPEST else None
        makers = [one for one in module.statements if not {name, "*"}.isdisjoint(binds(one))] if module else []
        if len(makers) != 1:
            return False
        if not isinstance(maker := makers[0], ast.ImportFrom):
            return self.is_plain(path, maker, depth)
        if maker.level:
            homes = [home for home in self._corpus.paths if stem(home) == (maker.module or "").rpartition(".")[2]]
        else:
            homes = list(filter(None, [self._generation.modules.get(maker.module or "")]))
        original = next((alias.name for alias in maker.names if alias.asname == name), name)
        return bool(homes) and all(self._names_plain_class(home, original, depth + 1) for home in homes)

    def _is_foreign(self, name: str) -> bool:
        """Whether code outside the project may ask an object for it, as `shutil` asks for `read`."""
        name = name.lower()
        sought = [f".{name}", *(f"{quote}{name}{quote}" for quote in "\"'\0")]
        for cut in (at for at, letter in enumerate(name) if letter == "_" and name[:at].strip("_")):
            sought += [f"{quote}{name[: cut + 1]}{end}" for quote in "\"'" for end in (quote, "{", "%")]
            sought += [f"{start}{name[cut:]}{quote}" for quote in "\"'" for start in (quote, "}", "%s")]
        if _IS_ASKED_FROM_C(name):
            return True
        pattern = re.compile("|".join(re.escape(word) + r"\b" * (word[0] == ".") for word in sought).encode())
        margin = len(name) + _LONGEST_QUOTING
        return any(
            pattern.search(self._foreign_text, max(found.start() - margin, 0), found.end() + margin)
            for fragment in _fragments(name)
            for found in re.finditer(re.escape(fragment.encode()), self._foreign_text)
        )

    @cached_property
    def _foreign_text(self) -> bytes:
        libraries = (nodes.split(key)[1] for key in self._generation.inputs if key.startswith(nodes.LIBRARY))
        return b"\n".join(map(self._places.text, (*libraries, *self._standard_files()))).lower()

    def _standard_files(self) -> Iterator[str]:
        for name in self._generation.modules:
            if name.partition(".")[0] in sys.stdlib_module_names:
                start = os.path.join(os.path.dirname(os.__file__), *name.split("."))
                yield from map(self._places.name, (start + ".py", os.path.join(start, "__init__.py")))


def _fragments(name: str) -> list[str]:
    """Any text that spells the name has one of these."""
    first, *rest = re.split(r"(?<=[^_])_", name)
    return [first + "_", "_" + rest[-1]] if rest else [name]
