"""What a top-level statement does when its module is imported."""

from __future__ import annotations

import ast
import builtins
import re
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tausik.selection.syntax.module import (
    FUNCTIONS,
    Function,
    all_statements,
    chain,
    header,
    hints,
    own_nodes,
)

_DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
# These hand back the function or a wrapper of it, and tell nobody else.
_QUIET_DECORATORS = frozenset(
    {"property", "setter", "getter", "deleter", "staticmethod", "classmethod", "abstractmethod", "wraps", "cache"}
    | {"lru_cache", "cached_property", "contextmanager", "asynccontextmanager", "overload", "final", "override"}
    | {"dataclass", "total_ordering", "unique", "runtime_checkable", "singledispatch", "deprecated", "fixture"}
    | {"given", "example", "settings", "composite", "skip", "skipIf", "skipUnless", "expectedFailure", "freeze_time"}
)
_QUIET_FAMILIES = frozenset({"mark", "patch"})
_QUIET_BASE = re.compile(
    r"object|str|int|float|bytes|dict|list|set|tuple|ABC|Generic|Protocol|NamedTuple|TypedDict|\w*(Enum|Flag)"
    r"|\w*(TestCase|Exception)|(Mutable)?(Mapping|Sequence|Set)|Itera(ble|tor)|Collection|Callable|\w*Dict|\w*IO\w*"
).fullmatch
_SOUNDS_LIKE_AN_EFFECT = re.compile(
    r"(set|add|register|install|patch|configure|connect|enable|disable|load_dotenv)\w*"
    r"|seed|signal|chdir|umask|basicConfig|filterwarnings|simplefilter|exec|eval|pop|importorskip"
).fullmatch
_COMPILING_DECORATOR = re.compile(r"\w*jit|\w*vectorize|cfunc|stencil|script|kernel|inline").fullmatch
_MAY_RUN_CODE = (
    *(ast.Call, ast.Attribute, ast.Subscript, ast.BinOp, ast.UnaryOp, ast.Compare, ast.JoinedStr, ast.Starred),
    *(ast.For, ast.With, ast.Try, ast.If, ast.While, ast.AugAssign, ast.comprehension),
)


def executed(statement: ast.stmt) -> Iterator[ast.stmt]:
    """The statement and those in it that run in the module's own scope."""
    return all_statements([statement], stop_at=_DEFINITIONS)


def binds(statement: ast.stmt) -> set[str]:
    names = set()
    for inner in executed(statement):
        if isinstance(inner, _DEFINITIONS):
            names.add(inner.name)
        elif isinstance(inner, ast.Import | ast.ImportFrom):
            names.update(alias.asname or alias.name.partition(".")[0] for alias in inner.names)
        elif is_docstring(inner):
            names.add("__doc__")
        else:
            expressions = (child for child in ast.iter_child_nodes(inner) if not isinstance(child, ast.stmt))
            stored = (node for node in own_nodes(expressions) if isinstance(node, ast.Name))
            names.update(node.id for node in stored if not isinstance(node.ctx, ast.Load))
    return names


def is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def guard_of(statement: ast.stmt) -> str | None:
    """ "main" or "typing" for a block that an ordinary import skips."""
    if isinstance(statement, ast.If) and not statement.orelse:
        if chain(statement.test)[-1] == "TYPE_CHECKING":
            return "typing"
        if isinstance(statement.test, ast.Compare) and ast.unparse(statement.test) == "__name__ == '__main__'":
            return "main"
    return None


def has_effect(statement: ast.stmt) -> bool:
    """Whether it does something besides binding names."""
    for inner in executed(statement):
        if isinstance(inner, ast.Raise | ast.With) or (isinstance(inner, ast.Expr) and not is_docstring(inner)):
            return True
        if isinstance(inner, ast.ImportFrom) and (inner.module == "__future__" or inner.names[0].name == "*"):
            return True
        if not isinstance(inner, _DEFINITIONS):
            for node in own_nodes(child for child in ast.iter_child_nodes(inner) if not isinstance(child, ast.stmt)):
                if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
                    return True
                if isinstance(node, ast.Call) and _is_effect_call(chain(node.func)):
                    return True
    return False


def completed_definitions(statement: ast.stmt, module: Sequence[ast.stmt]) -> list[ast.stmt]:
    """What this module made, if adding to that is the statement's only effect."""
    found = []
    for inner in executed(statement):
        if isinstance(inner, ast.If | ast.Try):
            if isinstance(inner, ast.If) and has_effect(ast.Assert(inner.test)):
                return []
        elif has_effect(inner):
            if not (completed := _completed_definition(inner, module)) or completed is statement:
                return []
            found.append(completed)
    return found


def _completed_definition(statement: ast.stmt, module: Sequence[ast.stmt]) -> ast.stmt | None:
    """For `TABLE["k"] = v` or `f.attribute = v`, the statement of this module that made the table or the function."""
    if isinstance(statement, ast.Assign) and len(statement.targets) == 1:
        target, inputs = statement.targets[0], [statement.value]
    elif isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        target, inputs = statement.value.func, statement.value.args
    else:
        return None
    if not isinstance(target, ast.Attribute | ast.Subscript) or not isinstance(target.value, ast.Name):
        return None
    if any(isinstance(node, ast.Call) and _is_effect_call(chain(node.func)) for node in own_nodes(inputs)):
        return None
    makers = [one for one in module if not isinstance(one, ast.Expr) and target.value.id in binds(one)]
    if len(makers) != 1:
        return None
    is_table = isinstance(getattr(makers[0], "value", None), ast.Dict | ast.List | ast.Set)
    is_definition = isinstance(makers[0], _DEFINITIONS) and isinstance(statement, ast.Assign)
    return makers[0] if is_table or is_definition else None


def _is_effect_call(called: tuple[str, ...]) -> bool:
    return called != ("set",) and _SOUNDS_LIKE_AN_EFFECT(called[-1]) is not None


def may_register(statement: ast.stmt) -> bool:
    """Whether a decorator, a base class or a metaclass may enter what it defines somewhere."""
    definitions = [inner for inner in executed(statement) if isinstance(inner, _DEFINITIONS)]
    return any(loud_decorators(definition) for definition in definitions) or any(map(loud_bases, definitions))


def registers_unnamed(statement: ast.stmt) -> bool:
    """As `@get_app().route(...)` does: in an object whose other users cannot be found by its name."""
    return isinstance(statement, _DEFINITIONS) and any(not name[0] and name[1:] for name in loud_decorators(statement))


def loud_decorators(definition: Function | ast.ClassDef) -> list[tuple[str, ...]]:
    return list(map(called_name, filter(is_loud, definition.decorator_list)))


def is_loud(decorator: ast.expr) -> bool:
    name = called_name(decorator)
    return name[-1] not in _QUIET_DECORATORS and _QUIET_FAMILIES.isdisjoint(name)


def loud_bases(statement: ast.stmt) -> list[str]:
    if not isinstance(statement, ast.ClassDef):
        return []
    bases = [*statement.bases, *(keyword.value for keyword in statement.keywords)]
    names = (chain(base.value if isinstance(base, ast.Subscript) else base)[-1] for base in bases)
    return [name for name in names if not (_QUIET_BASE(name) or hasattr(builtins, name))]


def is_compiled(function: Function) -> bool:
    """numba and its kind read a function's code and never run it."""
    return any(_COMPILING_DECORATOR(called_name(decorator)[-1]) for decorator in function.decorator_list)


def called_name(decorator: ast.AST) -> tuple[str, ...]:
    return chain(decorator.func if isinstance(decorator, ast.Call) else decorator)


class Touches(NamedTuple):
    changed: set[tuple[str, ...]]  # objects, by dotted name
    handed: set[tuple[str, ...]]  # given to a call whose result is kept
    called: set[str]


def touches(statement: ast.stmt) -> Touches:
    objects, handed, called = Touches(set(), set(), set())
    effect = has_effect(statement)
    for node in own_nodes([statement]):
        if isinstance(node, _DEFINITIONS):
            for name in loud_decorators(node):
                objects.add(name[:-1])
                called.add(name[-1])
        elif isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            objects.add(chain(node.value if isinstance(node, ast.Subscript) else node))
        elif isinstance(node, ast.Call):
            called.add(chain(node.func)[-1])
            if effect or isinstance(statement, ast.Assign | ast.AnnAssign):
                (objects if effect else handed).update([chain(node.func)[:-1], *map(chain, node.args[:1])])
    return Touches(objects - {(), ("",)}, handed - {(), ("",)}, called)


def may_run_code(statement: ast.stmt) -> bool:
    return any(
        isinstance(node, _MAY_RUN_CODE)
        or getattr(node, "decorator_list", None)
        or getattr(node, "bases", None)
        or (isinstance(node, FUNCTIONS) and any(isinstance(one, ast.Call) for one in own_nodes(hints(node))))
        for node in own_nodes([statement])
    )


def cannot_fail(statement: ast.stmt) -> bool:
    if isinstance(statement, FUNCTIONS):
        named = (node for node in own_nodes(hints(statement)) if not isinstance(node, ast.expr_context))
        plain = all((isinstance(node, ast.Name) and hasattr(builtins, node.id)) or is_literal(node) for node in named)
        return plain and not statement.decorator_list and all(map(is_literal, header(statement)))
    if isinstance(statement, ast.Import):
        return all(_is_loaded_standard_module(alias.name) for alias in statement.names)
    if isinstance(statement, ast.ImportFrom):
        name = statement.module or ""
        loaded = not statement.level and _is_loaded_standard_module(name)
        return loaded and all(alias.name in vars(sys.modules[name]) for alias in statement.names)
    if isinstance(statement, ast.Assign):
        return all(isinstance(target, ast.Name) for target in statement.targets) and is_literal(statement.value)
    return isinstance(statement, ast.Pass) or is_docstring(statement)


def _is_loaded_standard_module(name: str) -> bool:
    return name.partition(".")[0] in sys.stdlib_module_names and name in sys.modules


def is_literal(node: ast.AST) -> bool:
    try:
        ast.literal_eval(node)
    except (ValueError, TypeError):
        return False
    return True
