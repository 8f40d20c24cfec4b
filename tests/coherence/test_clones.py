"""`tausik snippet detect`."""

import ast
import json
import random

import pytest

from scratch import repository, write
from tausik.cli.main import run
from tausik.coherence import clones
from tausik.store.database import select

TOTAL = """\
def total(prices, rate=20):
    result = 0
    for price in prices:
        if price < 0:
            raise ValueError("negative")
        result += price
    if rate:
        result += result * rate // 100
    print(result)
    return result
"""
RENAMED = (
    TOTAL.replace("price", "weight")
    .replace("20", "'x'")
    .replace("print(result)", "log(\n        result,\n    )  # say")
)


def indented(text):
    return "".join(f"    {line}" for line in text.splitlines(keepends=True))


@pytest.fixture
def detect(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(repository(tmp_path, {"pytest.ini": "", ".gitignore": "build/\n", "a.py": TOTAL}))

    def call(*options):
        assert run(["snippet", "detect", "--json", *options]) == 0
        return json.loads(capsys.readouterr().out)

    return call


def places(found):
    return [
        [f"{one['path']}:{one['line']} {one['name']}" for one in cluster["members"]] for cluster in found["clusters"]
    ]


def test_clones_are_found_and_stored_once_and_look_alikes_are_not(detect, tmp_path):
    documented = RENAMED.replace("    result = 0", '    """Words."""\n    result = 0')
    (tmp_path / "b.py").write_bytes(
        b"\xef\xbb\xbf" + f"class Cart:\n{indented(documented)}".replace("\n", "\r\n").encode()
    )
    stub = 'def {}():\n    """' + "\n" * 20 + '"""\n'
    write(tmp_path, {"c.py": TOTAL.replace("* rate", "- rate") + stub.format("a") + stub.format("b")})
    write(tmp_path, {"build/a.py": TOTAL, "broken.py": "def (\n"})
    first, second = detect(), detect()
    assert places(first) == places(second) == [["a.py:1 total", "b.py:2 Cart.total"]]
    assert [one["clusters"][0]["is_new"] for one in (first, second)] == [True, False]
    assert select(tmp_path, "SELECT count(*) FROM snippets") == [(1,)]
    assert second["not_examined"][0].startswith("broken.py: it does not parse")
    assert places(detect("--threshold", "11")) == places(detect("--path", "a.py")) == []
    assert select(tmp_path, "SELECT count(*) FROM snippets") == [(1,)]
    write(tmp_path, {"b.py": "", ".tausik/cache/clones-1": "garbage"})
    assert places(detect()) == select(tmp_path, "SELECT * FROM snippets") == []


def test_the_methods_of_cloned_classes_count_only_where_they_have_another_copy(detect, tmp_path):
    write(tmp_path, {"a.py": "", "in/b.py": f"class A:\n{indented(TOTAL)}\n\nclass B:\n{indented(RENAMED)}"})
    assert places(detect("--path", "in")) == [["in/b.py:1 A", "in/b.py:14 B"]]
    write(tmp_path, {"a.py": TOTAL})
    assert sorted(map(len, places(detect()))) == [2, 3]


def test_it_finds_what_comparing_every_whole_tree_finds(tmp_path):
    chance = random.Random(8)

    def statement(depth):
        value = chance.choice(["a", "1", "f(a)", "f(a, b)", "a + 1", "a - b", "[x for x in y]", "a.b"])
        if depth and chance.random() < 0.3:
            return f"{chance.choice(['if', 'while'])} {value}:\n{indented(statement(depth - 1))}"
        return f"{chance.choice(['x = ', 'y = ', 'return '])}{value}\n"

    def shape(function):
        for node in ast.walk(function):
            vars(node).update({key: "_" for key in ("id", "attr", "name") if key in node._fields})
            vars(node).update({"value": 0} if isinstance(node, ast.Constant) else {})
        return ast.dump(function)

    text = "".join(f"def f{number}():\n{indented(statement(2))}" for number in range(400))
    expected = {}
    for function in ast.parse(text).body:
        name = function.name
        expected.setdefault(shape(function), set()).add(name)
    found = clones.detect(write(tmp_path, {"a.py": text}), threshold=1).clusters
    assert {frozenset(one.name for one in cluster.members) for cluster in found} == {
        frozenset(names) for names in expected.values() if len(names) > 1
    }
    assert len(found) > 20
