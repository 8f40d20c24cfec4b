"""What a change did to the project's Python files, by meaning."""

import ast
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from functools import cached_property

from tausik.gates.api import Change
from tausik.proof.builds import COMPILED
from tausik.proof.forms import Source, name_in_file, on_disk, source_of
from tausik.proof.suites import PASSED, Suite, file_of, function_of
from tausik.selection.places import is_test_code
from tausik.selection.syntax.module import FUNCTIONS, Function, functions, parse
from tausik.selection.syntax.statements import binds

_OTHER_LANGUAGES = (
    *COMPILED,
    *(".go", ".java", ".kt", ".swift", ".cs", ".rb"),
    *(".js", ".jsx", ".mjs", ".ts", ".tsx", ".vue", ".php", ".sh", ".sql"),
)


class Edits:
    def __init__(self, change: Change, suite: Suite) -> None:
        self.change, self._suite = change, suite
        # Not a module whose doctests are collected.
        self._test_files = {file_of(test) for test in suite.outcomes if "." not in function_of(test).partition("::")[2]}
        python = [path for path in change.paths if path.endswith(".py")]
        self.test_modules = [path for path in python if self.is_test_code(path)]
        self.source_modules = [path for path in python if not self.is_test_code(path)]

    def is_test_code(self, path: str) -> bool:
        return is_test_code(path) or (path in self._test_files and path.endswith(".py"))

    def is_new(self, test: str) -> bool:
        path, name = file_of(test), name_in_file(test)
        return path in self.test_modules and name in self.after(path) and name not in self.before(path)

    def before(self, path: str) -> Source:
        return source_of(self.change.baseline.committed_text(path))

    def after(self, path: str) -> Source:
        content = self.change.content
        return on_disk(content.root, path) if content.is_on_disk else source_of(content.committed_text(path))

    @cached_property
    def source_code(self) -> list[str]:
        """The changed files of source code, unless only their comments or docstrings changed."""
        python = [path for path in self.source_modules if _meaning(self.before(path)) != _meaning(self.after(path))]
        others = [path for path in self.change.paths if path.endswith(_OTHER_LANGUAGES) and not is_test_code(path)]
        return [path for path in (*python, *others) if not path.startswith(("docs/", "doc/"))]

    @cached_property
    def functions(self) -> list[str]:
        """PATH::QUALNAME of each function of the source that is new or different."""
        changed = []
        for path in self.source_code:
            if path.endswith(".py"):
                old = {(name, _code(function)) for name, function in functions(self.before(path).statements)}
                new = ((name, function) for name, function in functions(self.after(path).statements))
                changed += [f"{path}::{name}" for name, one in new if (name, _code(one)) not in old and _has_code(one)]
        return list(dict.fromkeys(changed))

    @cached_property
    def tests(self) -> list[str]:
        """The tests that were added or changed, and that pass."""
        passing = dict.fromkeys(
            function_of(test) for test, outcome in self._suite.outcomes.items() if outcome == PASSED
        )
        changed = []
        for path in self.test_modules:
            before, after = self.before(path), self.after(path)
            for name in after.functions:
                test = f"{path}::{name}"
                found = [test] if test in passing else self._inheriting(name, passing)
                if found and (name not in before or before.form(name) != after.form(name)):
                    changed += found
            # No function here spells out what a new class inherits, or what a library makes, as of a state machine.
            new = _bound(after) - _bound(before)
            changed += [test for test in passing if file_of(test) == path and name_in_file(test).split("::")[0] in new]
        return list(dict.fromkeys(changed))

    def _inheriting(self, name: str, tests: Iterable[str]) -> list[str]:
        """The ids under which a method of a mixin is collected."""
        owner, _, method = name.rpartition("::")
        namesakes = (test for test in tests if test.endswith(f"::{method}")) if owner else ()
        sources = ((test, self.after(file_of(test))) for test in namesakes)
        return [test for test, source in sources if name_in_file(test) not in source and owner.encode() in source.text]

    @cached_property
    def renamed_words(self) -> set[str]:
        """Names that the source defines on only one side of the change."""
        before, after = (
            {word for path in self.source_modules for word in _defined(side(path))}
            for side in (self.before, self.after)
        )
        return before ^ after

    def lines(self, path: str) -> set[int]:
        """The numbers of the file's new or different lines."""
        if path not in self.source_modules:
            return set()
        matcher = SequenceMatcher(None, self.before(path).text.splitlines(), self.after(path).text.splitlines())
        blocks = (block for block in matcher.get_opcodes() if block[0] != "equal")
        return {line + 1 for *_, start, end in blocks for line in range(start, max(end, start + 1))}


def _meaning(source: Source) -> list[str]:
    statements = parse(source.text) if source.statements else []  # a tree of its own, since it is cut up here
    module = ast.Module(statements, [])
    for node in ast.walk(module):
        if isinstance(node, (ast.Module, ast.ClassDef, *FUNCTIONS)) and ast.get_docstring(node) is not None:
            node.body = node.body[1:]
    return list(map(ast.dump, module.body))


def _body(function: Function) -> list[ast.stmt]:
    return function.body[ast.get_docstring(function) is not None :]


def _code(function: Function) -> str:
    return repr(list(map(ast.dump, _body(function))))


def _has_code(function: Function) -> bool:
    """Not a stub, such as a protocol's method or an overload."""
    return any(
        ast.unparse(statement) not in ("...", "pass", "raise NotImplementedError") for statement in _body(function)
    )


def _bound(source: Source) -> set[str]:
    return {word for statement in source.statements for word in binds(statement)}


def _defined(source: Source) -> Iterator[str]:
    yield from _bound(source)
    yield from (function.name for _, function in functions(source.statements))
