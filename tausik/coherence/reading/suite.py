"""The tests of a file: which cannot run, which check nothing, and the form of each."""

import ast
import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property

from tausik.coherence.reading.facts import HAS_CONSTRUCTOR, REDEFINED, Module, Naming, Tests
from tausik.coherence.reading.python import asserts, flattened, identifiers, module_of
from tausik.proof.forms import Source
from tausik.selection.syntax.module import FUNCTIONS, Function, all_statements, chain, parameters, parse

_NAMES = (ast.Name, ast.Attribute)
_CONSTRUCTORS = ("__init__", "__new__")
_Definition = Function | ast.ClassDef
# What does the checking in a test with no assertion; and the words by which its author says that none is meant.
_NEEDS_NONE = re.compile(
    r"(?i)smoke|benchmark|(simplefilter|filterwarnings)\(\s*.error|doctest|check=True|check_(call|output)|snapshot"
    r"|(fn|re_)match_line|raise_for_status|check_returncode"
    r"|mark\.\w*(compare|timeout|limit|leak|fail)"
    r"|(not|n't|nt|no|never|without)[ _](\w+[ _]){0,2}(rais|throw|crash|fail|error|exception|hang|warn|blow)"
).search
_KNOWS_ITS_NAME = re.compile(r"request|_testMethodName|id|__doc__|\w*(snapshot|regression|golden|image_comp|vcr)\w*")
_SPEAKS_OF_TESTS = re.compile(r"Test(s|Case|Base|Mixin)?$|^Test|Case$").search
_IS_REQUEST = re.compile(r"(get|head|post|put|patch|delete|options|request|submit|follow)(_json|_response)?").fullmatch
_IS_EXPECTATION = re.compile(r"expect|assert").match
_PYTESTS_NAMING = Naming()
_SETS_THE_STAGE = re.compile(rb"autouse|pytestmark|def (setup|teardown)|importorskip|import \*").search


def read(text: bytes, naming: Naming = _PYTESTS_NAMING) -> tuple[Module, Tests]:
    source = Source(text)
    body = source.statements or parse(source.text)  # which raises if it has none because it does not parse
    module = module_of(text, body)
    return module, _Reader(source, module, naming).tests()


class _Reader:
    def __init__(self, source: Source, module: Module, naming: Naming) -> None:
        self._naming = naming
        self._classes = {one.name: one for one in source.statements if isinstance(one, ast.ClassDef)}
        self._source, self._lines = source, source.text.split(b"\n")
        self._bound = {name.removesuffix(".*") for name in module.names.split()}
        self._members = {name.rpartition(".")[2] for name in self._bound}
        self._imported = {
            alias.asname
            or alias.name.partition(".")[0]: f"{getattr(one, 'level', 0)} {getattr(one, 'module', '')} {alias.name}"
            for one in source.statements
            if isinstance(one, ast.Import | ast.ImportFrom)
            for alias in one.names
        }
        self._is_bare = not _SETS_THE_STAGE(source.text)

    def tests(self) -> Tests:
        dead: list[tuple[int, str, str, int, bool]] = []
        unchecked, forms = [], []
        for prefix, body, patterns in self._scopes(self._source.statements, "", self._naming.functions):
            dead += self._dead(prefix, body, patterns)
            last = {one.name: one for one in body if isinstance(one, _Definition)}
            for test in (one for one in last.values() if isinstance(one, FUNCTIONS) and self._is_test(one, patterns)):
                name = prefix + test.name
                if self._source.is_marked_off(name):
                    continue
                if (used := self._names_if_unchecked(name, test)) is not None:
                    unchecked.append((test.lineno, name, used))
                if form := self._form(test, prefix):
                    forms.append((test.lineno, name, *form))
        return Tests(dead, unchecked, forms)

    def _scopes(
        self, body: list[ast.stmt], prefix: str, patterns: Sequence[str]
    ) -> Iterator[tuple[str, list[ast.stmt], Sequence[str]]]:
        """Each with the patterns of its tests' names."""
        if any(isinstance(one, ast.Assign) and "__test__" in identifiers(one.targets) for one in body):
            return
        yield prefix, body, patterns
        for one in {one.name: one for one in body if isinstance(one, ast.ClassDef)}.values():
            if self._is_test(one, patterns):
                yield from self._scopes(one.body, f"{prefix}{one.name}::", self._patterns_in(one))

    def _is_test(self, definition: _Definition, patterns: Sequence[str]) -> bool:
        if isinstance(definition, ast.ClassDef):
            inner = self._patterns_in(definition)
            members = (one for one in definition.body if isinstance(one, _Definition))
            return bool(inner) and any(self._is_test(one, inner) for one in members)
        return _fits(definition.name, patterns) and not any(
            "fixture" in word or word in ("overload", "property", "setter")
            for word in identifiers(definition.decorator_list)
        )

    def _patterns_in(self, holder: ast.ClassDef) -> Sequence[str]:
        """A mixin's tests are collected through its heirs."""
        heirs = (one for one in self._classes.values() if (holder.name,) in map(chain, one.bases))
        return next(filter(None, map(self._own_patterns, (holder, *heirs))), ())

    def _own_patterns(self, holder: ast.ClassDef) -> Sequence[str]:
        """A base from another file is taken for unittest's if the names speak of tests."""
        lineage = self._lineage(holder)
        outer = [name for one in lineage for name in _bases(one) if name not in self._classes]
        is_named = _fits(holder.name, self._naming.classes)
        if any(name.endswith("TestCase") for name in outer) or (
            outer and not is_named and any(map(_SPEAKS_OF_TESTS, (holder.name, *outer)))
        ):
            return ("test",)
        return self._naming.functions if is_named else ()

    def _lineage(self, holder: ast.ClassDef) -> list[ast.ClassDef]:
        """The class, and its ancestors in this file."""
        lineage = [holder]
        for one in lineage:
            lineage += [base for name in _bases(one) if (base := self._classes.get(name)) and base not in lineage]
        return lineage

    def _constructor(self, holder: ast.ClassDef) -> int | None:
        """Its line. A base from elsewhere may be unittest's, whose classes do have one."""
        lineage = self._lineage(holder)
        for one in lineage:
            own = {name for name, base in self._classes.items() if base.lineno < one.lineno} - self._imported.keys()
            if not _is_plain(one) or not own.issuperset(_bases(one)):
                return None
        written = (inner for one in lineage for inner in one.body if getattr(inner, "name", "") in _CONSTRUCTORS)
        generated = (mark for one in lineage for mark in one.decorator_list if _makes_constructor(mark))
        return min((*(one.lineno for one in written), *(one.lineno for one in generated)), default=None)

    def _dead(
        self, prefix: str, body: list[ast.stmt], patterns: Sequence[str]
    ) -> Iterator[tuple[int, str, str, int, bool]]:
        earlier: dict[str, _Definition] = {}
        for one in (one for one in body if isinstance(one, _Definition)):
            first = earlier.get(one.name)
            is_test = first and self._is_test(first, patterns)
            if first and is_test and not self._is_mentioned(first.name, first.lineno, _header_end(one)):
                yield (
                    first.lineno,
                    prefix + one.name,
                    REDEFINED,
                    one.lineno,
                    all(map(_only_marks, first.decorator_list)),
                )
            earlier[one.name] = one
        for one in earlier.values():
            if isinstance(one, ast.ClassDef) and self._is_test(one, patterns) and self._own_patterns(one):
                line = self._constructor(one)
                if line and not self._is_mentioned(one.name, one.end_lineno or 0, len(self._lines)):
                    yield one.lineno, prefix + one.name, HAS_CONSTRUCTOR, line, True

    def _is_mentioned(self, name: str, after: int, until: int) -> bool:
        """What is called, kept or inherited from may run after all."""
        return any(after < line <= until for line in self._mentions.get(name, ()))

    @cached_property
    def _mentions(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for node in ast.walk(ast.Module(self._source.statements, [])):
            if isinstance(node, _NAMES):
                found.setdefault(chain(node)[-1], []).append(node.lineno)
        return found

    def _names_if_unchecked(self, name: str, test: Function) -> list[str] | None:
        statements = list(all_statements(test.body))
        if any(isinstance(one, ast.Raise) or (asserts(one) and not _always_holds(one)) for one in statements):
            return None
        written = b"\n".join(self._lines[min(one.lineno for one in (test, *test.decorator_list)) - 1 : test.end_lineno])
        if _NEEDS_NONE(written.decode("utf-8", "replace")) or not all(map(_only_marks, test.decorator_list)):
            return None
        given = {parameter.arg for parameter in parameters(test)}
        for call in (node for node in ast.walk(test) if isinstance(node, ast.Call)):
            if _states_outcome(call):
                return None
            called = chain(call.func)
            is_inherited = called[0] == "self" and len(called) == 2 and called[1] not in self._members
            if is_inherited or called[-1].startswith(("test", "skip", "xfail")) or called in {(one,) for one in given}:
                return None
        return None if self._source.checks(name) else sorted(self._source.names(name))

    def _form(self, test: Function, prefix: str) -> tuple[str, bool] | None:
        body = test.body[ast.get_docstring(test, clean=False) is not None :]
        if all(isinstance(one, ast.Pass | ast.Raise) or _is_constant(one) for one in body):
            return None
        parts = flattened([test.args, *test.decorator_list, *body])
        shape = [
            len(one) if isinstance(one, list) else type(one).__name__ if isinstance(one, ast.AST) else [one]
            for one in parts
        ]
        words = {chain(one)[-1] for one in parts if isinstance(one, _NAMES)}
        words.update(parameter.arg for parameter in parameters(test))
        if any(map(_KNOWS_ITS_NAME.fullmatch, words)):
            return None
        outer = sorted(words & self._bound)
        is_portable = self._is_bare and not prefix and "__file__" not in words and all(map(self._imported.get, outer))
        origins = [self._imported.get(word) for word in outer]
        return hashlib.sha256(ascii([prefix, type(test).__name__, len(body), shape, origins]).encode()).hexdigest()[
            :16
        ], is_portable


def _fits(name: str, patterns: Iterable[str]) -> bool:
    return any(name.startswith(pattern) or fnmatchcase(name, pattern) for pattern in patterns)


def _bases(holder: ast.ClassDef) -> list[str]:
    return [name for base in holder.bases if (name := ".".join(chain(base))) != "object"]


def _is_plain(holder: ast.ClassDef) -> bool:
    is_switched = "__test__" in identifiers(one for one in holder.body if isinstance(one, ast.Assign | ast.AnnAssign))
    is_decorated = not all(_only_marks(one) or _makes_constructor(one) for one in holder.decorator_list)
    return not (is_switched or is_decorated or holder.keywords)


def _makes_constructor(decorator: ast.expr) -> bool:
    called = decorator.func if isinstance(decorator, ast.Call) else decorator
    return chain(called)[-1] == "dataclass" and all(one.arg != "init" for one in getattr(decorator, "keywords", ()))


def _only_marks(decorator: ast.expr) -> bool:
    """Any other may register the test under another name, or do the checking."""
    parts = chain(decorator.func if isinstance(decorator, ast.Call) else decorator)
    return not {"mark", "patch", "staticmethod", "classmethod", "unittest"}.isdisjoint(parts)


def _states_outcome(call: ast.Call) -> bool:
    """As WebTest's `app.get(url, status=404)` does."""
    is_request = _IS_REQUEST(chain(call.func)[-1])
    return any(_IS_EXPECTATION(one.arg or "") or (is_request and one.arg == "status") for one in call.keywords)


def _header_end(definition: _Definition) -> int:
    """A class's body runs before its name is bound anew."""
    return (definition.end_lineno or 0) if isinstance(definition, ast.ClassDef) else definition.body[0].lineno


def _always_holds(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assert) and isinstance(statement.test, ast.Constant) and bool(statement.test.value)


def _is_constant(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
