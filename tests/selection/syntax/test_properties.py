"""Seeded properties of the source comparison, on generated modules and on the standard library's."""

import ast
import inspect
import io
import random
import sysconfig
import tokenize
from functools import cache
from pathlib import Path
from types import CodeType

import pytest

from tausik.selection.syntax.diff import Diff
from tausik.selection.syntax.module import Module, functions, normalise

STANDARD = ["bisect.py", "contextlib.py", "fnmatch.py", "functools.py", "heapq.py", "sched.py", "asyncio/locks.py"]
SOURCES = [*STANDARD, *(f"generated-{seed}" for seed in range(20))]
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
BLOCKS = [
    ["if {}:", "else:"],
    ["for item in {}:", "else:"],
    ["while {}:"],
    ["with manage({}):"],
    ["try:", "except Error:", "else:", "finally:"],
    ["try:", "except* Error:"],
]
OTHER_OPERATOR = {ast.Add: ast.Sub, ast.And: ast.Or, ast.Or: ast.And, ast.Not: ast.USub, ast.USub: ast.Not}


def expression(rng, depth=2):
    if not depth or rng.random() < 0.3:
        return rng.choice(["a", "b.c", "f(0)", "f(1.0)", "f(True)", "f(None)", "f('é#')", "f(b'x')", "f(f'{a}!')"])
    form = rng.choice(
        ["({} + {})", "({} and {})", "({} < {})", "[{}, not {}]", "(lambda x={}: {})", "[{} for x in {}]"]
    )
    return form.format(expression(rng, depth - 1), expression(rng, depth - 1))


def block(rng, depth, *, in_function=False):
    """Names repeat on purpose: a file may define one qualname several times."""

    def under(head, **scope):
        return [head, *(f"    {line}" for line in block(rng, depth - 1, **{"in_function": in_function, **scope}))]

    lines = []
    for _ in range(rng.randint(1, 3) if depth < 3 else 6):
        kind = rng.choice(["plain", "def", "def", "class", "block", "match", "global"]) if depth else "plain"
        if kind == "def":
            lines += [f"@wrap({expression(rng, 0)})"] * rng.randint(0, 1)
            keyword, name = rng.choice(["def", "async def"]), rng.choice(["one", "two", "test_it", "__private"])
            lines += under(f"{keyword} {name}(a, b={expression(rng, 0)}):", in_function=True)
        elif kind == "class":
            lines += under(f"class {rng.choice(['Thing', 'TestThing'])}:", in_function=False)
        elif kind == "block":
            lines += [line for head in rng.choice(BLOCKS) for line in under(head.format(expression(rng, 0) + ".x"))]
        elif kind == "match":
            lines += ["match a:", *(f"    {line}" for line in under("case [first, *_]:"))]
        elif kind == "global" and in_function:
            name = f"shared_{rng.getrandbits(32)}"
            lines += [f"global {name}", *under(f"def {name}():")]
        else:
            lines.append(rng.choice(["x = {}", "call({})", "x += {}", "x = 1; y = {}"]).format(expression(rng)))
    return lines


@cache
def source(name):
    if name in STANDARD:
        return Path(sysconfig.get_path("stdlib"), name).read_text("utf-8")
    return "\n".join(block(random.Random(name), 3)) + "\n"


def module(text):
    return Module(normalise(text.encode()))


def at_line_ends(text, rng, additions):
    lines = text.split("\n")
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type in (tokenize.NEWLINE, tokenize.NL) and rng.random() < 0.3:
            lines[token.start[0] - 1] += rng.choice(additions)
    return "\n".join(lines)


def broken_after_brackets(text, rng):
    lines = text.split("\n")
    for token in reversed(list(tokenize.generate_tokens(io.StringIO(text).readline))):
        if token.exact_type == tokenize.LPAR and "{" not in token.line and rng.random() < 0.3:
            row, column = token.end
            lines[row - 1] = f"{lines[row - 1][:column]}\n  {lines[row - 1][column:]}"
    return "\n".join(lines)


LAYOUTS = {
    "comments": lambda text, rng: at_line_ends(text, rng, ["  # note", "\n# def f(): \\d é", "  # type: int"]),
    "blank lines": lambda text, rng: at_line_ends(text, rng, ["\n", "\n\n  ", "  ", "\n\f"]),
    "CRLF": lambda text, rng: text.replace("\n", "\r\n"),
    "BOM": lambda text, rng: "\ufeff" + text,
    "line breaks": broken_after_brackets,
    "reprinted": lambda text, rng: ast.unparse(ast.parse(text)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_is_no_change(layout):
    for name in SOURCES:
        text = LAYOUTS[layout](source(name), random.Random(name))
        assert text != source(name)
        old, new = module(source(name)), module(text)
        assert not Diff(old, new), name
        assert not Diff(new, old), name


def compiled_functions(text):
    """The qualname and first line of each `def`, according to the compiler."""
    waiting, found = [compile(text, "<source>", "exec", dont_inherit=True)], []
    while waiting:
        code = waiting.pop()
        waiting += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        if code.co_flags & inspect.CO_OPTIMIZED and code.co_name.isidentifier() and code.co_name != "__annotate__":
            found.append((code.co_qualname, code.co_firstlineno))
    return found


def first_line(function):
    return min(node.lineno for node in [function, *function.decorator_list])


@pytest.mark.parametrize("name", SOURCES)
def test_functions_have_the_names_that_the_compiler_gives_them(name):
    found = [(qualname, first_line(function)) for qualname, function in functions(module(source(name)).statements)]
    assert set(found) == set(compiled_functions(source(name)))
    assert len(set(found)) == len(found)


def mutable_nodes(node, owner=None):
    """Each constant and operation, with the function whose call evaluates it. A docstring is no part of a call."""
    if isinstance(node, ast.Constant | ast.BinOp | ast.AugAssign | ast.BoolOp | ast.UnaryOp | ast.Compare):
        yield node, owner
    body = node.body[ast.get_docstring(node) is not None :] if isinstance(node, DEFINITIONS) else []
    for child in ast.iter_child_nodes(node):
        yield from mutable_nodes(child, node if child in body else owner)


def mutation(node):
    """A field and its new value. Where it can, a constant becomes one that compares equal: 1 to 1.0, True to 1."""
    if isinstance(node, ast.Compare):
        return "ops", [ast.NotEq() if isinstance(node.ops[0], ast.Eq) else ast.Eq(), *node.ops[1:]]
    if not isinstance(node, ast.Constant):
        return "op", OTHER_OPERATOR.get(type(node.op), ast.USub if isinstance(node, ast.UnaryOp) else ast.Add)()
    if isinstance(node.value, str | bytes):
        return "value", node.value + (" " if isinstance(node.value, str) else b" ")
    if isinstance(node.value, int | float):
        return "value", float(node.value) if type(node.value) is int else int(node.value)
    return "value", False


@pytest.mark.parametrize("name", SOURCES)
def test_a_changed_constant_or_operator_is_traced_to_its_function(name):
    text = ast.unparse(ast.parse(source(name)))
    old, tree = module(text), ast.parse(text)
    qualnames = {line: qualname for qualname, line in compiled_functions(text)}
    sites = list(mutable_nodes(tree))
    for node, owner in random.Random(name).sample(sites, min(len(sites), 12)):
        field, value = mutation(node)
        original = getattr(node, field)
        setattr(node, field, value)
        diff = Diff(old, module(ast.unparse(tree)))
        where = f"line {node.lineno}: {ast.unparse(node)}"
        setattr(node, field, original)
        named = {qualname for _, qualname, _ in diff.bodies}
        if owner is None:
            assert diff.revised or diff.redocumented or diff.added or diff.test_methods, where
        else:
            assert qualnames[first_line(owner)] in named, where
            assert all(other.startswith(qualnames[first_line(owner)]) for other in named), where
            assert not (diff.revised or diff.added or diff.removed or diff.test_methods), where
