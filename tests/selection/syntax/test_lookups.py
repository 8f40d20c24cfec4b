import ast
import textwrap

import pytest

from tausik.selection.syntax.lookups import may_look_up

NAMES = ("old", "_old", "_new", "do_it")


@pytest.mark.parametrize(
    ("body", "reachable"),
    [
        ("return globals()[name]", NAMES),
        ("return globals()['old']", ["old"]),
        ("return globals().get('do_' + name)", ["do_it"]),
        ("return globals()[f'_{name}']", ["_old", "_new"]),
        ("if name in {'old'}:\n    return globals()[f'_{name}']", ["_old"]),
        ("if name != 'old':\n    raise AttributeError\nreturn globals()[name]", ["old"]),
        ("if name != 'old':\n    print(name)\nreturn globals()[name]", NAMES),
        ("if name == 'old':\n    pass\nelse:\n    return globals()[name]", NAMES),
        ("if name in ('old', other):\n    return globals()[name]", NAMES),
        ("if name == 'old':\n    name = other\n    return globals()[name]", NAMES),
        ("if name == 'old':\n    return [globals()[name] for name in other]", NAMES),
        ("if name == 'old':\n    return lambda name: globals()[name]", NAMES),
        ("globals()[name] = 1", []),
        ("globals()[name] += 1", NAMES),
        ("globals()['old']\nreturn list(globals())", NAMES),
        ("globals()['old']\nreturn eval(name)", NAMES),
    ],
)
def test_the_names_that_globals_may_give(body, reachable):
    (function,) = ast.parse("def find(name, other):\n" + textwrap.indent(body, "    ")).body
    assert [name for name in NAMES if may_look_up(function, name)] == list(reachable)
