"""What a class and its members are made of, and how other code uses them."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator

from tausik.selection.syntax.corpus import Reader
from tausik.selection.syntax.module import FUNCTIONS, chain, header, own_nodes
from tausik.selection.syntax.statements import binds, is_docstring, is_literal

_PLAIN_DECORATORS = frozenset(
    {"property", "setter", "deleter", "staticmethod", "classmethod", "cached_property", "contextmanager"}
    | {"asynccontextmanager", "overload", "override", "final"}
)
_ACTS_ON_MEMBERS = frozenset({"__init_subclass__", "__slots__"})
_BY_NAME = ("getattr", "hasattr", "setattr", "delattr", "getattr_static")
_BY_NAMES = ("attrgetter", "methodcaller")
_SEES_ALL = ("vars", "locals", "eval", "exec", "__dict__", "__getattribute__")
SEES_HINTS = (
    "__annotations__",
    "get_type_hints",
    "get_annotations",
    "__annotate__",
    "get_annotate_from_class_namespace",
)
_REFLECTS = frozenset({*_BY_NAME, *_BY_NAMES, *_SEES_ALL, *SEES_HINTS})
_TESTS_FOR_A_CLASS = frozenset({"isinstance", "issubclass", "raises", "warns", "assertRaises", "assertIsInstance"})
_PATCHES = (("patch", "object"), ("patch", "multiple"), ("mocker", "spy"))
# Every line that `reflects` may object to. Most calls of getattr have a literal, and their files need no parsing.
MAY_REFLECT = [
    *(rf"""{word}\b(?!\([\w.]+, ["']\w+["'][,)])""" for word in ("attr", r"\.object", r"\.multiple", r"\.spy")),
    *(rf"{word}\b" for word in ("getattr_static", *_BY_NAMES, *_SEES_ALL, *SEES_HINTS)),
]


def plain_member(member: ast.stmt) -> str | None:
    """The name of a method or literal that does nothing until somebody looks it up by that name."""
    if isinstance(member, FUNCTIONS):
        decorators = {chain(decorator)[-1] for decorator in member.decorator_list}
        runs = any(isinstance(node, ast.Call | ast.NamedExpr | ast.Lambda) for node in own_nodes(header(member)))
        names = {member.name} if decorators <= _PLAIN_DECORATORS and not runs else set()
    elif isinstance(member, ast.Assign | ast.AnnAssign) and member.value and is_literal(member.value):
        names = binds(member)
    else:
        return None
    name = names.pop() if len(names) == 1 else "__"
    return None if name.startswith("__") else name


def leaves_members_alone(definition: ast.ClassDef) -> bool:
    """Its bases aside."""
    own = (name for member in definition.body for name in binds(member))
    return not definition.decorator_list and not definition.keywords and _ACTS_ON_MEMBERS.isdisjoint(own)


def spellings(name: str) -> list[str]:
    """Patterns for text that has the name, or a start or end of it from which `"on_" + event` could build it."""
    cuts = [at for at, letter in enumerate(name) if letter == "_" and name[:at].strip("_")]
    starts = [rf"{start}(?<!\w{start})(?![a-zA-Z0-9_])" for start in (name[: at + 1] for at in cuts)]
    ends = [rf"{end}(?:(?<=^{end})|(?<=[\"'}}]{end})|(?<=%s{end}))(?!\w)" for end in (name[at:] for at in cuts)]
    return [rf"{name}(?<!\w{name})(?!\w)", *starts, *ends]


def reflects(reader: Reader, is_module: Callable[[str], bool]) -> bool:
    """Whether it may look at any member of whatever it is given."""
    harmless = set[ast.AST]()
    for node in _evaluated(reader):
        if isinstance(node, ast.Call):
            called = chain(node.func)
            names = node.args if called[-1] in _BY_NAMES else node.args[1:2]
            if called[-2:] == ("monkeypatch", "setattr") and len(node.args) == 2:
                names = node.args[:1]
            is_spelled = names and all(isinstance(name, ast.Constant) for name in names) and called[-1] not in _SEES_ALL
            owner = chain(node.args[0]) if node.args and called[-1] in (*_BY_NAME, "vars") else ("", "")
            if is_spelled or (len(owner) == 1 and is_module(owner[0]) and not _is_local(reader, owner[0])):
                harmless.add(node.func)
            elif called[-2:] in _PATCHES:
                return True
        elif node not in harmless and (node.value if isinstance(node, ast.Constant) else chain(node)[-1]) in _REFLECTS:
            return True
    return False


def _is_local(reader: Reader, name: str) -> bool:
    stored = (node.id for node in _evaluated(reader) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    return name in stored or name in (one.arg for one in ast.walk(reader.statement) if isinstance(one, ast.arg))


def names_member(reader: Reader, name: str, *, stores_count: bool) -> bool:
    spells = re.compile("|".join(spellings(name))).search
    for node in _evaluated(reader):
        match node:
            case ast.Attribute(attr=word, ctx=context) if stores_count or not isinstance(context, ast.Store):
                found = word == name
            case ast.AugAssign(target=target):
                found = chain(target)[-1] == name
            case ast.Name(id=word, ctx=ast.Load()):  # only a class body sees members under their bare names
                found = word == name and (reader.function is None or _defines_a_class(reader))
            case ast.Constant(value=str(text)):
                found = spells(text) is not None
            case ast.MatchClass(kwd_attrs=words):
                found = name in words
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                found = node.name == name and any("abstract" in chain(one)[-1] for one in node.decorator_list)
            case ast.ClassDef(bases=bases, body=body) if "Protocol" in "".join(map(ast.unparse, bases)):
                found = any(name in binds(member) for member in body)
            case _:
                found = False
        if found:
            return True
    return False


def hands_on(reader: Reader, name: str) -> bool:
    """Whether it does more with a class than call it, ask it for a member, test for it or annotate with it.

    A top-level class's own bases are left to the caller.
    """
    harmless = set[ast.AST](getattr(reader.statement, "bases", ()) if reader.function is None else ())
    for node in _evaluated(reader):
        match node:
            case ast.Call(func=ast.Name("isinstance" | "issubclass"), args=[_, kinds]):
                harmless.update([kinds, *getattr(kinds, "elts", ())])
            case ast.Call(func=inner):
                harmless.add(inner)
            case ast.AnnAssign(annotation=annotation):
                harmless.update(ast.walk(annotation))
            case ast.Attribute(value=inner, attr=attribute) if (
                not attribute.startswith("__") or attribute == "__init__"
            ):
                harmless.add(inner)
        is_imported = isinstance(node, ast.alias) and node.name == name and (node.asname or not reader.function)
        is_named = chain(node)[-1] == name or is_imported
        is_spelled = isinstance(node, ast.Constant) and re.search(rf"\b{name}\b", str(node.value))
        if (is_named or is_spelled) and node not in harmless:
            return True
    return False


def gives_away(reader: Reader, name: str) -> bool:
    """Whether it passes a class on, to anything but a test for that class or a subclass's list of bases."""
    harmless = set[ast.AST]()
    for node in _evaluated(reader):
        match node:
            case ast.Call(func=called, args=[*_, kinds]) if chain(called)[-1] in _TESTS_FOR_A_CLASS:
                harmless.update([called, *(one for kind in (node.args[0], kinds) for one in ast.walk(kind))])
            case ast.Call(func=inner) | ast.Attribute(value=inner) | ast.Raise(exc=ast.expr() as inner):
                harmless.add(inner)
            case ast.ExceptHandler(type=ast.expr() as inner) | ast.AnnAssign(annotation=inner):
                harmless.update(ast.walk(inner))
            case ast.ClassDef(bases=bases):
                harmless.update(one for base in bases for one in ast.walk(base))
        is_renamed = isinstance(node, ast.alias) and node.name == name and node.asname not in (None, name)
        if is_renamed or (chain(node)[-1] == name and node not in harmless):
            return True
    return False


def _defines_a_class(reader: Reader) -> bool:
    return any(isinstance(node, ast.ClassDef) for node in _evaluated(reader))


def _evaluated(reader: Reader) -> Iterator[ast.AST]:
    """Parents come before their children. Docstrings are left out."""
    prose = set[ast.AST]()
    for node in own_nodes(reader.function.body if reader.function else [reader.statement]):
        if isinstance(node, ast.Expr) and is_docstring(node):
            prose.add(node.value)
        elif node not in prose:
            yield node
