"""What a Python file imports, defines and names."""

import ast
import re
import sys
from collections.abc import Callable, Iterable, Iterator

from tausik.coherence.reading.facts import AT_TOP, CONDITIONAL, GUARDED, IN_FUNCTION, OWN_FOLDER, SOME_FOLDER, Module
from tausik.coherence.reading.words import in_prose, joined
from tausik.selection.syntax.module import FUNCTIONS, all_statements, chain, inner_statements, normalise, parse

_SCOPES = (*FUNCTIONS, ast.ClassDef)
_TELLING = (ast.Name, ast.Constant, ast.Attribute, ast.Call, ast.alias, ast.Global, ast.Subscript, ast.Compare)
_CATCHES = frozenset({"ImportError", "ModuleNotFoundError", "Exception", "BaseException"})
_OPENS = frozenset({"globals", "exec", "global_enum", "_convert_", "f_globals", "__globals__"})
_REACHES_OUT = frozenset({"f_globals", "f_locals", "__globals__", "modules"})
_WRITES = frozenset({"setattr", "update", "setdefault"})
_MAKES_MODULES = frozenset({"__path__", "meta_path", "path_hooks", "declare_namespace", "initpkg"})
_LOADS = frozenset(
    {"import_module", "__import__", "import_string", "spec_from_file_location", "run_path", "run_module"}
)
_LISTS = frozenset({"glob", "rglob", "listdir", "iterdir", "scandir"})
_DISCOVERS = frozenset({"iter_modules", "walk_packages", "autodiscover_tasks", "autodiscover_modules", "attach_stub"})
_PREFIX = re.compile(
    r"(?:[\w.]{0,200}\.)?(\w{1,100})\.\w{0,30}(?:(?<=[._])|%s|\{\w*\})"
).fullmatch  # of a computed name
_ONLY_READS_A_NAME = frozenset({"getLogger", "get_logger", "Flask", "Blueprint", "Celery", "version", "get_tracer"})
_VERSIONS = frozenset({"__version__", "release"})
_IS_CHECK = re.compile(r"_*(assert|verify|expect|(Assert|Expect)[A-Z])|(raises|warns|fail)$").match


def read(text: bytes) -> tuple[Module]:
    return (module_of(text, parse(normalise(text))),)


def module_of(text: bytes, body: list[ast.stmt]) -> Module:
    imports = list(_imports(body, AT_TOP))
    uses = _Uses(body)
    words = in_prose("\n".join(uses.strings)) | set(filter(str.isidentifier, uses.strings))
    at_top = list(outside_scopes(body))
    names = {*_bound(body, ""), *uses.declared}
    calls = [node for node in at_top if isinstance(node, ast.Call)]
    fills_itself = any(chain(call.func) in (("locals",), ("vars",)) and not call.args for call in calls)
    return Module(
        imports=imports,
        names=joined(names),
        is_open="__getattr__" in names or fills_itself or not _OPENS.isdisjoint(uses.identifiers),
        makes_modules=uses.has_module_table or not _MAKES_MODULES.isdisjoint(uses.identifiers),
        may_gain_names=any(map(_passes_module, calls)) or any(map(_calls_function, body)),
        binders=joined(_binders(at_top) if _REACHES_OUT & uses.identifiers else ()),
        applied=joined(_applied(at_top)),
        injects=sorted(uses.injects),
        patches=sorted(uses.patches),
        words=joined(words),
        loads=joined(_loaded_folders(uses, words)),
        runs=text.removeprefix(b"\xef\xbb\xbf").startswith(b"#!") or any(map(_acts, body)),
        checkers=joined(_functions_that(body, asserts)),
        raisers=joined(_functions_that(body, lambda statement: isinstance(statement, ast.Raise))),
        versions=list(_versions(at_top)),
    )


def flattened(nodes: Iterable[ast.AST]) -> list[object]:
    """Every node, list and value, breadth first. `ast.walk` and `ast.dump` would be most of a commit's wait."""
    found: list[object] = list(nodes)
    for one in found:
        if isinstance(one, ast.AST):
            for field in one._fields:
                found.append(getattr(one, field, None))
        elif isinstance(one, list):
            found += one
    return found


def outside_scopes(body: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Every node of a block. Functions and classes are given, but not entered."""
    waiting = list(body)
    for node in waiting:
        yield node
        if not isinstance(node, _SCOPES):
            waiting += ast.iter_child_nodes(node)


def identifiers(nodes: Iterable[ast.AST]) -> set[str]:
    inner = (one for node in nodes for one in ast.walk(node))
    return {chain(one)[-1] for one in inner if isinstance(one, ast.Name | ast.Attribute)}


def asserts(statement: ast.stmt) -> bool:
    values = [item.context_expr for item in getattr(statement, "items", ())] or [getattr(statement, "value", None)]
    is_check = any(isinstance(value, ast.Call) and _IS_CHECK(chain(value.func)[-1]) for value in values)
    is_failure = isinstance(statement, ast.Raise) and "AssertionError" in identifiers([statement])
    return is_check or is_failure or isinstance(statement, ast.Assert)


class _Uses:
    """One pass over every node."""

    def __init__(self, body: list[ast.stmt]) -> None:
        self.identifiers: set[str] = set()
        self.strings: set[str] = set()
        self.declared: set[str] = set()
        self.has_module_table = self.loads_siblings = False
        self.imported: dict[str, str] = {}
        self._set: set[tuple[tuple[str, ...], str | None]] = set()  # in what, and which name if that is known
        self._harmless: set[ast.AST] = set()  # mentions of sys.modules that cannot make a module of the project's
        for node in flattened(body):
            if isinstance(node, _TELLING):
                self._take(node)
        outer = [(owner, name) for owner, name in self._set if owner[0] in self.imported or not owner[0]]
        self.injects = {name for _, name in outer if name}
        self.patches = {self.imported.get(owner[-1], owner[-1]) for owner, name in outer if not name} - {""}
        if self.has_module_table:
            self.injects |= {text.rpartition(".")[2] for text in self.strings if re.fullmatch(r"[\w.]*\.\w+", text)}

    def _take(self, node: ast.AST) -> None:
        if isinstance(node, ast.Name):
            self.identifiers.add(node.id)
        elif isinstance(node, ast.Constant):
            if isinstance(node.value, str):
                self.strings.add(node.value)
        elif isinstance(node, ast.Attribute):
            self.identifiers.add(node.attr)
            if isinstance(node.ctx, ast.Store):
                self._set.add((chain(node.value), node.attr))
            elif node.attr == "__dict__":
                self._set.add((chain(node.value), None))
            elif node.attr == "modules" and node not in self._harmless:
                self.has_module_table |= chain(node.value)[-1].endswith("sys")
        elif isinstance(node, ast.Call):
            if chain(node.func)[-1] in _LOADS:
                self.loads_siblings |= "__name__" in identifiers([node])
            elif node.args and chain(node.func)[-1] in ("setattr", "vars"):
                name = getattr(node.args[1], "value", None) if node.args[1:] else None
                self._set.add((chain(node.args[0]), name if isinstance(name, str) else None))
        elif isinstance(node, ast.Subscript):
            if isinstance(node.slice, ast.Constant) and node.slice.value in sys.stdlib_module_names:
                self._harmless.add(node.value)
        elif isinstance(node, ast.Compare):
            self._harmless.update(node.comparators)
        elif isinstance(node, ast.alias):
            self.imported[node.asname or node.name.partition(".")[0]] = node.name.rpartition(".")[2]
            self.has_module_table |= node.name == "modules"
        elif isinstance(node, ast.Global):
            self.declared.update(node.names)


def _loaded_folders(uses: _Uses, words: set[str]) -> Iterator[str]:
    """A name that is merely passed to a loader is written somewhere else, and counts there."""
    loads = not _LOADS.isdisjoint(uses.identifiers)
    lists_code = _LISTS & uses.identifiers and (
        "__file__" in uses.identifiers or "py" in words or any(text.endswith(".py") for text in uses.strings)
    )
    if _DISCOVERS & uses.identifiers or (loads and lists_code):
        yield from (OWN_FOLDER, *words, *uses.imported.values())
    elif loads:
        yield OWN_FOLDER if uses.loads_siblings or "__package__" in uses.identifiers else SOME_FOLDER
        yield from (found[1] for found in map(_PREFIX, uses.strings) if found)


def _imports(body: Iterable[ast.stmt], where: int) -> Iterator[tuple[int, int, str, list[str], int]]:
    for statement in body:
        if isinstance(statement, ast.Import):
            yield from ((statement.lineno, 0, alias.name, [], where) for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            names = [alias.name for alias in statement.names]
            yield statement.lineno, statement.level, statement.module or "", names, where
        elif hasattr(statement, "body") or isinstance(statement, ast.Match):
            yield from _imports(inner_statements(statement), max(where, _shelter(statement)))


def _shelter(statement: ast.stmt) -> int:
    if isinstance(statement, ast.Try | ast.TryStar):
        caught = [handler.type for handler in statement.handlers]
        return GUARDED if None in caught or _CATCHES & identifiers(filter(None, caught)) else AT_TOP
    if isinstance(statement, ast.With):
        return GUARDED if _CATCHES & identifiers(statement.items) else CONDITIONAL
    if isinstance(statement, ast.If):
        return AT_TOP if chain(statement.test)[-1] == "TYPE_CHECKING" else CONDITIONAL
    return IN_FUNCTION if isinstance(statement, _SCOPES) else CONDITIONAL


def _bound(body: list[ast.stmt], prefix: str) -> Iterator[str]:
    for node in outside_scopes(body):
        if isinstance(node, ast.Import | ast.ImportFrom):
            is_from_package = isinstance(node, ast.ImportFrom) and (node.level, node.module) == (1, None)
            for alias in node.names:
                name = prefix + (alias.asname or alias.name.partition(".")[0])
                yield from [f"{name}.*"] if is_from_package and not alias.asname else [name, f"{name}.*"]
        elif isinstance(node, ast.Name):
            yield from () if isinstance(node.ctx, ast.Load) else [prefix + node.id]
        elif isinstance(node, (*_SCOPES, ast.MatchAs, ast.MatchStar)) and node.name:
            yield prefix + node.name
        if isinstance(node, ast.ClassDef):
            yield from _bound(node.body, f"{prefix}{node.name}.")
            if any(chain(base)[-1] not in ("object", "TestCase") for base in node.bases):
                yield f"{prefix}{node.name}.*"


def _binders(at_top: list[ast.AST]) -> Iterator[str]:
    for function in (node for node in at_top if isinstance(node, FUNCTIONS)):
        used = identifiers([function])
        stores = (isinstance(one, ast.Subscript) and isinstance(one.ctx, ast.Store) for one in ast.walk(function))
        if _REACHES_OUT & used and (_WRITES & used or any(stores)):
            yield function.name


def _applied(at_top: list[ast.AST]) -> Iterator[str]:
    for node in at_top:
        for one in [node] if isinstance(node, ast.Call) else getattr(node, "decorator_list", ()):
            yield chain(one.func if isinstance(one, ast.Call) else one)[-1]


def _passes_module(call: ast.Call) -> bool:
    arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
    return chain(call.func)[-1] not in _ONLY_READS_A_NAME and ("__name__",) in map(chain, arguments)


def _calls_function(statement: ast.stmt) -> bool:
    """For its effect, which may be on the caller's frame."""
    call = statement.value if isinstance(statement, ast.Expr) else None
    return isinstance(call, ast.Call) and isinstance(call.func, ast.Name)


def _acts(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.If):
        return "__name__" in identifiers([statement.test])
    is_call = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call)
    return is_call or isinstance(statement, ast.For | ast.While | ast.With)


def _functions_that(body: list[ast.stmt], does: Callable[[ast.stmt], bool]) -> Iterator[str]:
    for one in all_statements(body, stop_at=FUNCTIONS):
        if isinstance(one, FUNCTIONS) and not one.name.startswith(("test", "__")):
            yield from [one.name] if any(map(does, all_statements(one.body))) else ()
        elif isinstance(one, ast.ClassDef):  # a context manager that judges its block
            exits = [inner for inner in one.body if getattr(inner, "name", "") in ("__exit__", "__aexit__")]
            yield from [one.name] if any(map(does, all_statements(exits))) else ()


def _versions(nodes: Iterable[ast.AST]) -> Iterator[tuple[int, str, str]]:
    for node in nodes:
        if isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            value = node.value.value if isinstance(node.value, ast.Constant) else None
            for name in sorted(_VERSIONS.intersection(".".join(chain(target)) for target in targets)):
                yield node.lineno, name, value if isinstance(value, str) else ""
        elif isinstance(node, ast.Call) and chain(node.func)[-1] == "setup":
            for keyword in node.keywords:
                if keyword.arg == "version" and isinstance(keyword.value, ast.Constant):
                    yield keyword.lineno, "version", str(keyword.value.value)
