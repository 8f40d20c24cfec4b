"""A seeded property of selection by line: a call that is spared does after the edit what it did before."""

import ast
import itertools
import os
import random
import sys
import textwrap
from contextlib import suppress

import pytest

from tausik.selection import nodes
from tausik.selection.branches import Branches
from tausik.selection.causes import fact
from tausik.selection.marks import Marks
from tausik.selection.record.keepers import Source
from tausik.selection.record.lines import Lines
from tausik.selection.record.tracers import BestTracer
from tausik.selection.stored import Generation, pack, unpack
from tausik.selection.syntax.blocks import entrances_to
from tausik.selection.syntax.diff import Diff
from tausik.selection.syntax.module import Module

pytestmark = pytest.mark.skipif(sys.version_info < (3, 12), reason="lines are followed through sys.monitoring")

FUNCTION = "m.py::f"
CALLS = list(itertools.product(range(3), repeat=3))
SIMPLE = [
    *("log({n})", "log({n})", "log({n})", "log(x)", "log(y)", "log(\n{v},\n{n})", "log({n}); log({v})"),
    *("x = {n}", "y = {v}", "del x", "x: int", "global y", "import os as x", "log((y := {n}))"),
    *("log([x for x in ({n},)])", "def g(p={v}):\n    return x\nlog(str(g())[:9])", "class K:\n    x = log({n})"),
    *("return {n}", "raise KeyError({n})", "log(1 // {v})", "assert {v}", "pass", "...", "break", "continue"),
    *("if {v} == 1: log({n})", "if {v} > 5:\n    yield"),
]
COMPOUND = [
    ["if {v} == {k}:"],
    ["if {v} == {k}:", "elif (\n{v}\n):", "else:"],
    ["for x in range({v}):", "else:"],
    ["for _ in range({v}):"],
    ["with suppress(KeyError):"],
    ["try:", "except KeyError as y:", "except Exception:", "else:"],
    ["try:", "finally:"],
]


def statement(rng, depth):
    def fill(text):
        return text.format(n=rng.randrange(30), v=rng.choice("abc"), k=rng.randrange(3))

    def body():
        return [f"    {line}" for _ in range(rng.randint(1, 2)) for line in statement(rng, depth - 1)]

    if not depth or rng.random() < 0.3:
        return fill(rng.choice(SIMPLE)).split("\n")
    if rng.random() < 0.1:
        return [fill("match {v}:"), *(f"    {line}" for head in ("case 0:", "case 1:") for line in [head, *body()])]
    return [line for head in rng.choice(COMPOUND) for line in [*fill(head).split("\n"), *body()]]


def drawn(rng):
    return "\n".join(["def f(a, b, c):", *(f"    {line}" for _ in range(3) for line in statement(rng, 2)), ""])


def edited(rng, text):
    if rng.random() < 0.15:
        return ast.unparse(ast.parse(text)) + "\n"
    lines = text.split("\n")[:-1]
    for _ in range(rng.choice([1, 1, 2])):
        at = rng.randrange(1, len(lines))
        indent = lines[at][: len(lines[at]) - len(lines[at].lstrip())]
        new = [indent + line for line in statement(rng, rng.choice([0, 0, 1]))]
        line = lines[at]
        changes = [[*new, line], [line, *new], new, [], [f"{line}  # {at}"], [line[4:]], [line.replace("==", "!=")]]
        lines[at : at + 1] = rng.choice(changes)
    return "\n".join([*lines, ""])


def compiling(make):
    while True:
        with suppress(SyntaxError, ValueError):
            compile(text := make(), "m.py", "exec")
            if len(ast.parse(text).body) == 1:
                return text


def observe(text, calls, x="X"):
    """Each call's behaviour and lines, and what was blurred."""
    said, seen = [], {}
    namespace = {"log": lambda *values: said.append(repr(values)), "suppress": suppress, "x": x, "y": "Y"}
    exec(compile(text, "m.py", "exec"), namespace)
    function = namespace["f"]
    tracer = BestTracer(lambda site, _: lines.follow(site, FUNCTION, Source(text.encode())), lambda *_: None)
    lines = Lines(tracer)
    try:
        sys.monitoring.set_local_events(tracer._tool, function.__code__, sys.monitoring.events.PY_START)
        for call in calls:
            namespace["y"] = "Y"
            try:
                result = function(*call)
                said.append("a generator" if hasattr(result, "send") else result)
            except Exception as error:
                said.append(isinstance(error, NameError) or type(error))
            seen[call] = (
                [*said, repr(namespace.get("y"))],
                pack([nodes.node(nodes.CODE + FUNCTION), *lines.drain(rearm=True)]),
            )
            said.clear()
            tracer.drain()
    finally:
        tracer.stop()
    return seen, lines.blurred


def test_a_spared_call_behaves_as_before_through_a_series_of_edits():
    spared = rerun = 0
    for seed in range(40 * int(os.environ.get("FUZZ_SCALE", "1"))):
        rng, generation = random.Random(seed), Generation.empty({})
        text = compiling(lambda rng=rng: drawn(rng))
        results, blurred = observe(text, CALLS)
        for _ in range(8):
            generation.blur(blurred)
            before, text = text, compiling(lambda rng=rng, text=text: edited(rng, text))
            diff, marks = Diff(Module(before.encode()), Module(text.encode())), Marks()
            branches = Branches(generation, marks)
            branches.note_rewording("m.py", diff)
            has_new_body = any(qualname == "f" for _, qualname, _ in diff.bodies)
            is_whole = diff.revised or diff.redocumented or diff.added or diff.removed
            if is_whole or (has_new_body and not branches.changed(FUNCTION, diff.entrances("f"), fact("an edit"))):
                marks.mark(nodes.CODE + FUNCTION, fact("an edit"))
            generation.blur(branches.reworded)
            selected = [call for call in CALLS if marks.touches(results[call][1])]
            fresh, blurred = observe(text, selected)
            results |= fresh
            if all(qualname == "f" for _, qualname, _ in diff.bodies):  # an inner function is a unit of its own
                truth = observe(text, CALLS)[0]
                assert [call for call in CALLS if results[call][0] != truth[call][0]] == [], f"{before}\n{text}"
            else:
                results, blurred = observe(text, CALLS)
            spared, rerun = spared + has_new_body * (len(CALLS) - len(selected)), rerun + len(selected)
    assert spared > rerun / 3 > 0


def test_a_call_that_is_spared_a_changed_name_does_not_notice_it():
    spared = noticed = 0
    for seed in range(150 * int(os.environ.get("FUZZ_SCALE", "1"))):
        rng, generation, marks = random.Random(seed), Generation.empty({}), Marks()
        text = compiling(lambda rng=rng: drawn(rng).replace("for x", "for y").replace("log(y)", "assert x == 'X'"))
        (before, blurred), (after, _) = observe(text, CALLS), observe(text, CALLS, x="another")
        generation.blur(blurred)
        module = Module(text.encode())
        entrances = entrances_to("x", module, module.statements[0])
        if Branches(generation, marks).changed(FUNCTION, entrances, fact("an edit")):
            unselected = [call for call in CALLS if not marks.touches(before[call][1])]
            assert [call for call in unselected if before[call][0] != after[call][0]] == [], text
            spared += len(unselected)
            noticed += sum(before[call][0] != after[call][0] for call in CALLS)
    assert min(spared, noticed) > 100


@pytest.mark.parametrize(
    ("body", "entrances"),
    [
        ("if a:\n    return LIMIT", {"return LIMIT"}),
        ("if a:\n    return config.LIMIT", {"return config.LIMIT"}),
        ("if a:\n    return getattr(config, 'LIMIT')", {"return getattr(config, 'LIMIT')"}),
        ("if a:\n    from config import LIMIT as b\nb()", {"from config import LIMIT as b"}),
        ("if a:\n    b()\n    assert LIMIT", {"b()"}),
        ("if a:\n    def g(b=LIMIT):\n        pass", {"def g(b=LIMIT):"}),
        ("try:\n    a()\nexcept LIMIT:\n    b()", {"try:"}),
        ("match a:\n    case LIMIT():\n        b()", {"match a:"}),
        ("'Up to LIMIT.'\nif a:\n    LIMIT()\nUNLIMITED()", {"LIMIT()"}),
        ("if a:\n    return lambda: LIMIT", None),
        ("assert LIMIT\nif a:\n    LIMIT()", None),
    ],
)
def test_where_a_call_gets_to_a_name(body, entrances):
    module = Module(f"def f(a):\n{textwrap.indent(body, '    ')}\n".encode())
    assert entrances_to("LIMIT", module, module.statements[0]) == (entrances and {line.encode() for line in entrances})


def test_a_line_is_blurred_by_many_calls_and_not_by_one_long_loop():
    text = "def f(a, b, c):\n    for _ in range(a):\n        log(a)\n"
    in_loop = nodes.node(nodes.line(FUNCTION, b"log(a)"))
    seen, blurred = observe(text, [(1000, 0, 0), (0, 0, 0), (1000, 1, 0)])
    assert [in_loop in unpack(needs) for _, needs in seen.values()] == [True, False, True]
    assert in_loop not in blurred
    assert in_loop in observe(text, [(1, b, 0) for b in range(300)])[1]


@pytest.mark.parametrize(
    ("statement", "is_confined"),
    [
        *((one, True) for one in ("fresh = 1", "total = 1", "a = 1", "print(limit)", "import os")),
        *((one, False) for one in ("limit = 1", "del limit", "limit: int", "import limit", "global total")),
        *((one, False) for one in ("(limit := 1)", "class limit: ...", "for limit in a: ...", "yield")),
    ],
)
def test_an_edit_that_changes_where_a_name_lives_matters_to_every_call(statement, is_confined):
    text = "def f(a):\n    if a:\n        {}\n        return 1\n    total = limit\n    return total, a\n"
    old, new = (Module(text.format(one).encode()) for one in ("pass", statement))
    assert Diff(old, new).entrances("f") == ({b"pass"} if is_confined else None)
    assert (Diff(new, old).entrances("f") is not None) == is_confined
