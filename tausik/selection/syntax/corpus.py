"""Find the code that reads a name. A text search picks the files, so that only those few are parsed."""

from __future__ import annotations

import ast
import keyword
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from tausik.selection.places import Places, stem
from tausik.selection.syntax.lookups import may_look_up
from tausik.selection.syntax.mentions import Chain, Mentions
from tausik.selection.syntax.module import Function, Module, normalise
from tausik.selection.syntax.statements import binds, guard_of

_ENDS_A_VALUE = rb"""(?=[ \t]*[,)\]}\n#:]|\.__dict__|["']\]| (?:or|and|if|else|for) )"""
_STARTS_A_VALUE = re.compile(
    rb"""(?:^|[(,=\[:{]|\b(?:return|in|or|and|else|yield))\s*["']?(?:(\w+)\.)?(?:\w+\.)*$"""
).search
_IS_IMPORT = re.compile(rb"\s*(?:lazy +)?(?:import|from) ").match
_NAMES = re.compile(r"\w+").findall
_OWN_MODULE = re.compile(rb"globals\(|locals\(|eval\(|exec\(|modules\[")


class Reader(NamedTuple):
    """A function's body, or what a top-level statement evaluates outside function bodies."""

    path: str
    statement: ast.stmt
    qualname: str
    function: Function | None
    mentions: Mentions


class Corpus:
    """The present text of every Python file that the recorded tests loaded."""

    def __init__(self, places: Places, paths: Iterable[str]) -> None:
        self.paths = list(paths)
        self._places = places
        self._texts: dict[str, bytes | None] = {}
        self._modules: dict[str, Module | None] = {}
        self._mentions: dict[ast.stmt | tuple[Function], Mentions] = {}
        self._holders: dict[str, list[str]] = {}
        self._around: dict[tuple[str, bytes], list[Reader]] = {}
        self._labels: dict[str, set[str]] = {}

    def as_it_was(self, path: str, old: Module) -> Corpus:
        earlier = Corpus(self._places, self.paths)
        earlier._texts, earlier._modules = self._texts | {path: old.text}, self._modules | {path: old}
        return earlier

    def forget(self) -> None:
        for parsed in (self._modules, self._mentions, self._around):
            parsed.clear()

    def text(self, path: str) -> bytes | None:
        if path not in self._texts:
            try:
                with open(self._places.path(path), "rb", buffering=0) as file:
                    self._texts[path] = normalise(file.read())
            except OSError:
                self._texts[path] = None
        return self._texts[path]

    def module(self, path: str) -> Module | None:
        """None if the file is gone or does not parse."""
        if path not in self._modules:
            text = self.text(path)
            try:
                self._modules[path] = None if text is None else Module(text)
            except (SyntaxError, ValueError):
                self._modules[path] = None
        return self._modules[path]

    @cached_property
    def stems(self) -> set[str]:
        return set(map(stem, self.paths))

    def holding(self, word: str) -> list[str]:
        if word not in self._holders:
            # A name is sought in several phrases, and all files are searched for it only once.
            name = max(_NAMES(word), key=len, default=word)
            sought, paths = word.encode(), self.paths if name == word else self.holding(name)
            self._holders[word] = [path for path in paths if sought in (self.text(path) or b"")]
        return self._holders[word]

    def labels(self, path: str) -> set[str]:
        """The names under which other modules know this one."""
        name = stem(path)
        if name not in self._labels:
            renaming = re.compile(re.escape(name.encode()) + rb" +as +(\w+) *(?=[,)#;\n]|$)")
            found = (renaming.findall(self.text(holder) or b"") for holder in self.holding(name + " as"))
            self._labels[name] = {name, *(label.decode() for labels in found for label in labels)}
        return self._labels[name]

    def origins(self, alias: str) -> Iterator[tuple[str, Chain]]:
        """What `from a import b as alias` or `alias = a.b` gives another name to, and in which file."""
        word = re.escape(alias.encode())
        renaming = re.compile(rb"\b(\w+) +as +" + word + rb"\b|\n" + word + rb" = ([\w.]+) *[#\n]")
        for path in dict.fromkeys(self.holding(f" as {alias}") + self.holding(f"\n{alias} = ")):
            imported = module.imported if (module := self.module(path)) else {}
            for renamed, assigned in renaming.findall(self.text(path) or b""):
                origin = tuple((renamed or assigned).decode().split("."))
                is_constant = not origin[0].isidentifier() or keyword.iskeyword(origin[0])
                if not is_constant and (assigned or imported.get(alias) is False):
                    yield path, origin

    def lends(self, source: str, name: str) -> bool:
        """Whether a module of this last name may make the name up in a `__getattr__`."""
        lazy = (
            path for path in self.holding("\ndef __getattr__") + self.holding("\n__getattr__") if stem(path) == source
        )
        modules = filter(None, map(self.module, lazy))
        return any(not any(name in binds(one) for one in module.statements if not guard_of(one)) for module in modules)

    def readers_within(self, path: str, name: str) -> Iterator[Reader]:
        yield from self.readers([path], name, lambda chain: chain[0] == name)
        for reader in self._at(path, _OWN_MODULE):
            if reader.mentions.reads_own_module and (not reader.function or may_look_up(reader.function, name)):
                yield reader

    def readers_through_module(self, path: str, name: str) -> Iterator[Reader]:
        labels = self.labels(path)
        # `from . import name` does not spell its package.
        is_package = path.endswith("__init__.py")
        near = {holder for label in labels for holder in self.holding(label)}
        return self.readers(
            (one for one in self.holding(name) if one in near or (is_package and f"{stem(path)}/" in one)),
            name,
            lambda chain: any(part == name and chain[at] in labels for at, part in enumerate(chain[1:])),
        )

    def readers(self, paths: Iterable[str], word: str, reads: Callable[[Chain], bool]) -> Iterator[Reader]:
        sought = re.escape(word.encode())
        pattern = re.compile(sought + rb"(?!\w)(?<!\w" + sought + b")")
        for path in paths:
            yield from (reader for reader in self._at(path, pattern) if any(map(reads, reader.mentions.chains)))

    def matching(self, patterns: Iterable[str], paths: Iterable[str] | None = None) -> Iterator[Reader]:
        """The code around each match. A pattern that starts with plain text is found many times sooner than others."""
        compiled = [re.compile(pattern.encode()) for pattern in patterns]
        for path in self.paths if paths is None else paths:
            yield from dict.fromkeys(reader for pattern in compiled for reader in self._at(path, pattern))

    def star_importers(self, path: str) -> Iterator[str]:
        name = stem(path)
        pattern = re.compile(rb"from +(?:[\w.]*" + re.escape(name.encode()) + rb"|\.+) +import *\*")
        for holder in dict.fromkeys(self.holding("import *") + self.holding("import*")):
            stars = (reader.statement for reader in self._at(holder, pattern) if name in reader.mentions.stars)
            if not all(self._imports_a_namesake(holder, statement, path) for statement in stars):
                yield holder

    def _imports_a_namesake(self, holder: str, statement: ast.stmt, path: str) -> bool:
        """Whether it names another file of the project, and not this one."""
        if not isinstance(statement, ast.ImportFrom):
            return False
        folders = holder.split("/")[: -statement.level] if statement.level else []
        place = "/".join(["", *folders, *(statement.module.split(".") if statement.module else ())])
        named = [
            one for one in self._by_stem[stem(path)] if f"/{one}".endswith((place + ".py", place + "/__init__.py"))
        ]
        return bool(named) and path not in named

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self.paths:
            paths[stem(path)].append(path)
        return paths

    def takers(self, path: str, may_be_module: Callable[[str, Chain], bool]) -> Iterator[tuple[Reader, bool]]:
        """Code that uses the module itself as a value, and whether it may list the module's names."""
        for label in self.labels(path):
            pattern = re.compile(re.escape(label.encode()) + _ENDS_A_VALUE)
            for holder in self.holding(label):
                for reader in self._at(holder, pattern, _looks_like_a_module_value):
                    module = self.module(holder)
                    imported = module.imported if module else {}
                    for chains, lists in ((reader.mentions.values, True), (reader.mentions.searched, False)):
                        named = (one for one in chains if one[-1] == label and (one[0] in imported or "*" in imported))
                        if any(may_be_module(holder, name) for name in named):
                            yield reader, lists

    def mentions(self, path: str, statement: ast.stmt, function: Function | None = None) -> Mentions:
        key = (function,) if function else statement
        if key not in self._mentions:
            self._mentions[key] = (
                Mentions.of_function(path, function) if function else Mentions.of_statement(path, statement)
            )
        return self._mentions[key]

    def _at(
        self, path: str, pattern: re.Pattern[bytes], keep: Callable[[re.Match[bytes]], bool] | None = None
    ) -> list[Reader]:
        if (path, pattern.pattern) not in self._around:
            self._around[path, pattern.pattern] = list(self._search(path, pattern, keep))
        return self._around[path, pattern.pattern]

    def _search(
        self, path: str, pattern: re.Pattern[bytes], keep: Callable[[re.Match[bytes]], bool] | None
    ) -> Iterator[Reader]:
        text = self.text(path) or b""
        lines, line, position = [], 1, 0
        for match in filter(keep, pattern.finditer(text)):
            line += text.count(b"\n", position, match.start())
            position = match.start()
            lines.append(line)
        if lines and (module := self.module(path)):
            for statement, qualname, function in module.at(lines):
                yield Reader(path, statement, qualname, function, self.mentions(path, statement, function))


def _looks_like_a_module_value(match: re.Match[bytes]) -> bool:
    text = match.string
    before = text[text.rfind(b"\n", 0, match.start()) + 1 : match.start()][-200:]
    if _IS_IMPORT(before) or not (start := _STARTS_A_VALUE(before)):
        return False
    if b"modules[" in before or b"import *" in text:
        return True
    root = re.escape(start[1] or match[0])
    return re.search(rb"import +(?:\([^)]*|(?:.*\\\n)*.*)\b" + root + rb"\b", text) is not None
