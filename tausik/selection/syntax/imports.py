"""A module's top-level imports, name by name, and which of them may be put off until the name is used."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from tausik.selection.syntax.module import FUNCTIONS, Module, all_statements
from tausik.selection.syntax.statements import executed, guard_of

Dotted = tuple[str, ...]
LAZY_MODULES = "__lazy_modules__"


class Binding(NamedTuple):
    name: str
    source: Dotted  # may go on past the module, to a name in it; a relative one starts with the importer's folders
    may_be_lazy: bool


def bindings(path: str, module: Module, *, all_lazy: bool) -> Iterator[Binding]:
    all_lazy = all_lazy or LAZY_MODULES.encode() in module.text or b"set_lazy_imports(" in module.text
    top_level = [one for one in module.statements if not guard_of(one)]
    outside_try = set(all_statements(top_level, stop_at=(*FUNCTIONS, ast.ClassDef, ast.Try, ast.TryStar)))
    folders = path.split("/")[:-1]
    for statement in (inner for one in top_level for inner in executed(one)):
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            continue
        start: list[str] = []
        if isinstance(statement, ast.ImportFrom):
            start = folders[: len(folders) + 1 - statement.level] if statement.level else []
            start += statement.module.split(".") if statement.module else []
        is_lazy = bool(getattr(statement, "is_lazy", False)) or (all_lazy and statement in outside_try)
        for alias in statement.names:
            parts = alias.name.split(".")
            yield Binding(alias.asname or parts[0], (*start, *parts), is_lazy and alias.name != "*")
