"""Spot functions that may store a result for later calls: caches, lazy singletons and registries.

A test that finds such a result ready never runs the code that made it, yet depends on that code. The judgement
is made on source text, as it is needed in the middle of a call and parsing would cost more than the tests.
"""

from __future__ import annotations

import re
import sys
from array import array
from bisect import bisect
from collections.abc import Iterator
from contextvars import ContextVar
from inspect import CO_ASYNC_GENERATOR, CO_GENERATOR
from itertools import accumulate
from opcode import opmap
from types import CodeType, FrameType, ModuleType
from typing import NamedTuple

from tausik.selection.places import PROJECT, Places
from tausik.selection.record.eager import LAZY_IMPORT
from tausik.selection.record.imports import module_file
from tausik.selection.record.lasting import code_of
from tausik.selection.stored import OWN_RESULT

MUTATORS = (
    r"append|appendleft|extend|insert|update|setdefault|set|put|push|store|save|connect|subscribe"
    r"|add|add_\w+|set_\w+|register\w*|get_or_\w+|__set(?:item|attr)__"
)
_CACHING = r"\w*(?:cach|memo[iz]|lazy|once|reify|singleton)\w*"
_IS_MUTATOR = re.compile(MUTATORS + "|setattr").fullmatch
_STORES = bytes(opmap[name] for name in ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR", "STORE_SUBSCR"))
_HAS_STORE = re.compile(b"[" + re.escape(_STORES) + b"]").search
_CHAIN = r"(?:(?:type|vars|globals)\(\w*\)|\w+)(?:\.\w+)*"
_TARGET = rf"({_CHAIN})(\[[^=\n]*\])?"
_ASSIGNMENT = re.compile(
    rf"\n[ \t]*(?:(?:if|else|except|try)\b[^:\n]*: )?(?:\w+ ?= ?(?=\S+ ?=)|[\w.]+, )*"
    rf"{_TARGET}(?:: [^=\n]+)? ?[-+|]?=(?!=)"
)
_MUTATION = re.compile(rf"\.(?:{MUTATORS})\(")
_RECEIVER = re.compile(rf"(?<![\w.]){_TARGET}$").search
_STORED = re.compile(r"\] ?= ?\(?(\w+)").findall
_SETATTR = re.compile(rf"setattr(?:__)?\(\s*({_CHAIN}),")
_DECLARED = re.compile(r"^\s*(?:global|nonlocal) ([\w, ]+)", re.MULTILINE)
_ALIAS = re.compile(rf"\n[ \t]*(\w+) = ({_CHAIN}?)(?:\.get\(.*|\.setdefault\(.*|\[.*\])?(?=\n)")
_FETCH = r"(?!(?:type|vars|globals|super)\()([\w.]+)\(((?:[^()\n]|\([^()\n]*\))*)\)[\w.]*"
_FILLS_FETCHED = re.compile(rf"(?:\n[ \t]*(?:return )?|= ){_FETCH}(?:\[[^=\n]*\] ?=(?!=)|\.setdefault\()")
_FETCHED_ALIAS = re.compile(rf"\n[ \t]*(\w+) = {_FETCH}(?=\n)")
_CACHING_DECORATOR = re.compile(rf"\s*@[\w.]*?({_CACHING})", re.IGNORECASE).match
_CACHING_CALL = re.compile(rf"= *[\w.]*?{_CACHING}(?:\([^()\n]*\))?\((?:\w+\.)*(\w+)[,)]", re.IGNORECASE)
_IS_SET_UP = re.compile(r"set_?up|tear_?down", re.IGNORECASE).match
_LOOKS_FIRST = re.compile(
    r"^\s*(?:if .*:\n(?!\s*raise\b)|except (?:Key|Attribute)Error|.*\.setdefault\()", re.MULTILINE
).search


class Keeper(NamedTuple):
    states: tuple[str, ...]  # what it writes: "name" for a global, ".name" for an attribute, "()" for its own result
    always: bool  # if not, it keeps something only when a lasting object is passed as one of...
    parameters: tuple[str, ...]
    closure: bool  # ...or when its own closure lasts
    is_cache: bool  # it looks before it writes, so a test that runs alone fills it for itself
    stores_argument: bool = False
    binds_globals: bool = False  # under computed names


class Source:
    def __init__(self, text: bytes) -> None:
        self._text, self._starts = text, array("I", accumulate(map(len, text.splitlines(keepends=True)), initial=0))
        words = (b"ach", b"memo") if b"cach" in text or b"Cach" in text or b"memo" in text else ()
        numbers = {bisect(self._starts, found.start()) for word in words for found in re.finditer(word, text)}
        mentions = map(self.line, sorted(numbers))
        self.memoized = tuple(_CACHING_CALL.findall(b"".join(mentions).decode("utf-8", "replace")))

    def line(self, number: int) -> bytes:
        return self._text[self._starts[number - 1] : self._starts[number]] if 0 < number < len(self._starts) else b""

    def lines(self, start: int, stop: int) -> str:
        last = len(self._starts) - 1
        text = self._text[self._starts[min(start, last)] : self._starts[min(stop, last)]]
        return text.decode("utf-8", "replace").replace("\r\n", "\n")


def examine(frame: FrameType, code: CodeType, source: Source, places: Places) -> Keeper | None:
    line = code.co_firstlineno - 1
    memoized = code.co_name in source.memoized
    on_instance = False
    text = source.lines(line, line + 1).lstrip()
    if text.startswith("@"):
        while text and not text.startswith(("def ", "async def ")):
            if decorator := _CACHING_DECORATOR(text):
                memoized = True
                on_instance = "prop" in decorator[1] or decorator[1] == "reify"
            line += 1
            text = source.lines(line, line + 1).lstrip(" \t")
    if line >= code.co_firstlineno and frame.f_back and frame.f_back.f_code.co_name == "__get__":
        memoized = on_instance = True  # a descriptor that calls the function may store what it gets
    if memoized and (keeper := of_own_result(code, on_instance=on_instance)):
        return keeper
    if not (_HAS_STORE(code.co_code[::2]) or any(map(_IS_MUTATOR, code.co_names))):
        return None
    text = source.lines(line, _last_line(code))
    keeper = _find_writes(frame, code, text, places)
    # Most generators that write are fixtures and context managers, which undo it again.
    return (
        keeper
        if keeper and (not _is_generator(code) or (keeper.always and _LOOKS_FIRST(text) and "finally:" not in text))
        else None
    )


def of_own_result(code: CodeType, *, on_instance: bool = False) -> Keeper | None:
    """For a function whose results somebody else keeps."""
    is_constant = code.co_name == "<lambda>" and not (code.co_names or code.co_freevars)
    if _is_generator(code) or is_constant:
        return None
    return Keeper((OWN_RESULT,), not on_instance, code.co_varnames[:1] if on_instance else (), False, True)


def looks_first(code: CodeType, source: Source) -> bool:
    return _LOOKS_FIRST(source.lines(code.co_firstlineno, _last_line(code))) is not None


def _last_line(code: CodeType) -> int:
    return max(line for _, _, line in code.co_lines() if line)


def _is_generator(code: CodeType) -> bool:
    return bool(code.co_flags & (CO_GENERATOR | CO_ASYNC_GENERATOR))


def _find_writes(frame: FrameType, code: CodeType, text: str, places: Places) -> Keeper | None:
    declarations = _DECLARED.findall(text) if "global " in text or "nonlocal " in text else []
    declared = {name.strip() for names in declarations for name in names.split(",")}
    aliases = dict(_ALIAS.findall(text + "\n"))
    arguments = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    local = code.co_varnames + code.co_cellvars + code.co_freevars
    states: set[str] = set()
    parameters: set[str] = set()
    states.update(name for name in declared if name in code.co_names and name not in local)
    always, closure = bool(states), not declared.isdisjoint(code.co_freevars)
    targets = _targets(text)
    is_cache = "return " in text and _LOOKS_FIRST(text) is not None
    for getter in _getters(text, {target for target, inside in targets if inside}, frame, places) if is_cache else ():
        if (root := getter.partition(".")[0]) in arguments:
            parameters.add(root)
            states.add(OWN_RESULT)
        elif root not in local:
            always = True
            states.add(getter.rpartition(".")[2])
    for target, inside in targets:
        root, *attributes = target.split(".")
        if not (attributes or inside or root in declared):
            continue
        if root in aliases and root not in declared and root not in arguments:
            root, *leading = aliases[root].split(".")
            attributes = leading + attributes
        if root.startswith("vars("):
            root = root[5:-1]
        state = ["." + name for name in attributes if not name.startswith("__") or not name.endswith("__")][:1]
        if root.startswith(("type(", "globals(")) or attributes[:1] == ["__class__"]:
            always = True
        elif root in arguments:
            if inside and attributes and _is_class_attribute(frame.f_locals.get(root), attributes[0]):
                always = True
            elif _only_sets_up(code, root):
                continue
            parameters.add(root)
            if root == "self" and not state:
                state = _nameless_state(code.co_name)
        elif root in code.co_freevars:
            closure, state = True, []
        elif root in code.co_names and root not in local and (root in declared or root in frame.f_globals):
            state = _global_state(frame.f_globals.get(root), root, attributes, places)
            always = always or bool(state)
        else:
            continue
        states.update(state)
    if always or parameters or closure:
        ordered = tuple(name for name in arguments if name in parameters)
        stores_argument = not set(_STORED(text)).isdisjoint(arguments[1:])
        return Keeper(tuple(sorted(states)), always, ordered, closure, is_cache, stores_argument, "globals()" in text)
    return None


def _targets(text: str) -> set[tuple[str, bool]]:
    """Each dotted name that is written to, and whether the write goes inside it rather than replacing it."""
    text = "\n" + text
    found = {(name, bool(item)) for name, item in _ASSIGNMENT.findall(text)}
    for call in _MUTATION.finditer(text):
        if receiver := _RECEIVER(text, text.rfind("\n", 0, call.start()), call.start()):
            found.add((receiver[1], True))
    return found | {(name, True) for name in _SETATTR.findall(text)}


def _getters(text: str, filled: set[str], frame: FrameType, places: Places) -> Iterator[str]:
    """What the function gets a table from that it then fills, as in `table()[key] = value`."""
    fetches = _FILLS_FETCHED.findall(text)
    for alias, called, handed in _FETCHED_ALIAS.findall(text + "\n"):
        # Most calls make a new object. One of the project's functions that is handed nothing may have a lasting one.
        if alias in filled and (called == "getattr" or (not handed and _is_own_function(called, frame, places))):
            fetches.append((called, handed))
    return (handed.partition(",")[0].strip() if called == "getattr" else called for called, handed in fetches)


def _is_own_function(called: str, frame: FrameType, places: Places) -> bool:
    root, *attributes = called.split(".")
    value = frame.f_globals.get(root)
    for name in attributes:
        value = vars(value).get(name) if issubclass(type(value), ModuleType) else None
    code = None if issubclass(type(value), type) else code_of(value)
    return type(value) is LAZY_IMPORT or (code is not None and places.owner(code.co_filename) == PROJECT)


def _nameless_state(method: str) -> list[str]:
    """An object that fills itself is read by the callers of the method, or by all its users if Python is the caller."""
    if method in ("__missing__", "__getattr__"):
        return [OWN_RESULT]
    return [] if method.startswith("__") else ["." + method]


def _only_sets_up(code: CodeType, root: str) -> bool:
    """The object is new, or belongs to pytest, or to a fixture whose work is shared already."""
    name = code.co_name
    is_new = name in ("__init__", "__post_init__") and root != "cls"
    return is_new or name.startswith("pytest_") or bool(_IS_SET_UP(name) and "test" in code.co_qualname.lower())


def _is_class_attribute(instance: object, name: str) -> bool:
    return any(type(vars(base).get(name)) in (dict, list, set) for base in type(instance).__mro__)


def _global_state(value: object, name: str, attributes: list[str], places: Places) -> list[str]:
    while issubclass(type(value), ModuleType):
        filename = module_file(value)
        if not attributes or not filename or places.owner(filename) != PROJECT:
            return []
        name, *attributes = attributes
        if name not in vars(value) and "__path__" in vars(value):  # a submodule that may still be waiting to load
            return [name, *attributes]
        value = vars(value).get(name)
    if type(value) is LAZY_IMPORT:  # it may be the object, or a module or class that holds it
        source = repr(value).partition("'")[2].partition(".")[0].rstrip("'>")
        return [] if source in sys.stdlib_module_names else [name, *attributes]
    if type(value) is ContextVar:
        return []
    return ["." + attributes[0]] if attributes and callable(value) and issubclass(type(value), type) else [name]
