import pytest

from tausik.proof.forms import Source

FILE = """\
import pytest
LIMIT = 3
def helper(x):
    assert x < LIMIT
@pytest.fixture
def thing():
    return 1
def test_a(thing):
    helper(thing)
def test_b():
    assert other()
"""


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("    helper(thing)", '    "Why."\n    helper(  thing  )  # so', True),
        ("\n", "\r\n", True),
        ("assert other()", "assert 0", True),
        ("import pytest", "import os, pytest", True),
        ("helper(thing)", "helper(0)", False),
        ("assert x < LIMIT", "pass", False),
        ("LIMIT = 3", "LIMIT = 9", False),
        ("return 1", "return 2", False),
        ("def test_b", "@pytest.fixture(autouse=True)\ndef mocks(): ...\ndef test_b", False),
    ],
)
def test_a_form_follows_what_the_test_uses_and_nothing_else(old, new, is_same):
    forms = {Source(text.encode()).form("test_a") for text in (FILE, FILE.replace(old, new))}
    assert (len(forms) == 1) == is_same


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ("assert f() and g()", 2),
        ("assert True; assert 1 == 1; assert x == x; assert f() or True; assert (f(), 'why')", 0),
        ("with pytest.raises(E):\n  f()", 1),
        ("self.assertEqual(f(), 1); self.assertTrue(True); m.assert_called()", 2),
        ("try:\n  assert f()\n except AssertionError:\n  pass", 0),
        ("try:\n  assert f()\n except KeyError:\n  pass", 1),
        ("try:\n  f()\n except Exception:\n  pytest.fail()", 1),
        ("with suppress(Exception):\n  assert f()", 0),
        ("if False:\n  assert f()", 0),
        ("for x in y:\n  assert x\n return\n assert f()", 1),
        ("helper(1); helper(2); test()", 2),
    ],
)
def test_only_checks_that_can_fail_are_counted(body, count):
    assert len(Source(f"{FILE}def test():\n {body}\n".encode()).checks("test")) == count
