"""`tausik prove`: real tests are shown able to fail, and altered code can do no harm."""

import os
import socket
import sys

import pytest

CODE = """\
import enum, functools, re, sys
LIMIT=30
WORD=re.compile("a+")
class Colour(enum.Enum):
    RED, BLUE = 1, 2
class Cart:
    def __init__(self):
        self.items = []
    def add(self, item):
        if item is None:
            raise ValueError
        self.items.append(item)
@functools.cache
def cached():
    return "text"
def numbers():
    yield from (1, 2)
def colour():
    return Colour.RED
async def later():
    return {"a": [1]}
def shout():
    print("hey")
if __name__ == "__main__":
    shout()
"""
TESTS = """\
import asyncio, subprocess, sys, unittest
from unittest import mock
import pytest
import app

@pytest.fixture
def cart():
    cart = app.Cart()
    cart.add(1)
    return cart

def test_constant():
    assert app.LIMIT == 30
def test_pattern():
    assert app.WORD.fullmatch("aa")
def test_fixture(cart):
    assert cart.items == [1]
def test_raises():
    with pytest.raises(ValueError):
        app.Cart().add(None)
def test_cached():
    assert "ex" in app.cached()
def test_generator():
    assert len(list(app.numbers())) == 2
def test_enum():
    assert app.colour() is app.Colour.RED
def test_async():
    assert asyncio.run(app.later())["a"] == [1]
def test_output(capsys, tmp_path):
    (tmp_path / "a/b").mkdir(parents=True)
    __import__("shutil").rmtree(tmp_path / "a")
    app.shout()
    assert capsys.readouterr().out == "hey\\n"
def test_mock():
    own = app.Cart()
    own.items = mock.Mock()
    own.add(3)
    own.items.append.assert_called_once_with(3)
@pytest.mark.parametrize("words", [["app.py"]])
def test_script(words):
    assert subprocess.check_output([sys.executable, *words], text=True) == "hey\\n"
def test_module():
    assert b"hey" in subprocess.check_output([sys.executable, "-m", "app"], env={"SYSTEMROOT": "C:/Windows"})
class TestOld(unittest.TestCase):
    def test_unittest(self):
        self.assertEqual(app.cached(), "text")
"""
DEEDS = {
    "write": "open(VICTIM, 'w')",
    "swallowed": "try:\n        os.remove(VICTIM)\n    except BaseException:\n        pass",
    "rename": "os.rename(VICTIM, tmp_path / 'mine')",
    "tree": "shutil.rmtree(os.path.dirname(VICTIM))",
    "truncate": "os.truncate(VICTIM, 0)",
    "link": "os.symlink(VICTIM, tmp_path / 'link')\n    (tmp_path / 'link').write_text('')",
    "database": "sqlite3.connect(VICTIM + '.db').execute('CREATE TABLE t (c)').connection.close()",
    "program": "subprocess.run(['git', 'init', os.path.dirname(VICTIM)])",
    "shell": "os.system('echo > ' + VICTIM)",
    "child": "subprocess.run([sys.executable, '-c', f'open({VICTIM!r}, \"w\")'], env={})",
    "child without site": "subprocess.run([sys.executable, '-S', '-c', f'open({VICTIM!r}, \"w\")'])",
}


def prove(project, *names):
    return {test["id"].rpartition("::")[2]: test for test in project.call("prove", *names)["tests"]}


def test_tests_of_many_kinds_are_shown_able_to_fail(project):
    project.write({"app.py": CODE, "test_app.py": TESTS})
    project.adopt().run().expect()
    assert len(project.ask("never-red")["tests"]) == 13
    proven = prove(project, "test_app.py")
    assert {name: test["how"] for name, test in proven.items() if test["how"] != "sabotage"} == {}
    assert "app.py::Cart." in proven["test_fixture"]["detail"]
    assert project.ask("never-red")["tests"] == []
    project.edit("test_app.py", "cart.add(1)", "cart.add(0 + 1)")
    assert project.ask("never-red")["tests"] == ["test_app.py::test_fixture"]


def test_a_property_is_shown_able_to_fail_without_shrinking_its_example(project):
    tests = """\
import os, pytest
from hypothesis import given, settings, strategies
import app

@given(strategies.integers(max_value=-1))
def test_refused(number):
    with pytest.raises(ValueError):
        app.check(number)

@settings(max_examples=5)
@given(strategies.integers())
def test_settings(number):
    own = test_settings._hypothesis_internal_use_settings
    assert own.max_examples == 5
    assert ("shrink" in [phase.name for phase in own.phases]) != ("TAUSIK_TRIAL" in os.environ)
    assert app.check(abs(number)) == abs(number)
"""
    code = "def check(number):\n    if number < 0:\n        raise ValueError\n    return number\n"
    project.write({"app.py": code, "test_app.py": tests})
    assert [test["how"] for test in prove(project.adopt(), "test_app.py").values()] == ["sabotage"] * 2


def test_altered_code_harms_nothing(project, tmp_path):
    victim = tmp_path / "outside/victim"
    victim.parent.mkdir()
    victim.write_text("whole")
    # Each deed is done only when the function gives a wrong answer, and the check after it would fail.
    tests = f"import os, shutil, sqlite3, subprocess, sys\nimport app\nVICTIM = {str(victim)!r}\n"
    for number, deed in enumerate(DEEDS.values()):
        tests += f"def deed_{number}(tmp_path):\n    {deed}\n"
        tests += f"def test_{number}(tmp_path):\n    app.safe() or deed_{number}(tmp_path)\n    assert app.safe()\n"
    project.write({"app.py": "def safe():\n    return True\n", "test_app.py": tests})
    found = prove(project.adopt(), "test_app.py")
    assert {name: found[f"test_{n}"]["how"] for n, name in enumerate(DEEDS)} == dict.fromkeys(DEEDS, "could-not-run")
    assert (victim.read_text(), os.listdir(victim.parent)) == ("whole", ["victim"])


def test_named_programs_and_addresses_can_be_allowed(project):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        tests = (
            "import socket, subprocess\nimport app\n"
            f"def test_service():\n    socket.create_connection(('127.0.0.1', {port})).close()\n"
            "    assert app.f() == 1\n"
            "def test_program():\n    subprocess.run(['git', '--version'])\n    assert app.f() == 1\n"
        )
        project.write({"app.py": "def f():\n    return 1\n", "test_app.py": tests})
        project.adopt().start()
        close = project.close("test_app.py::test_service").refused("could-not-run", naming=f"127.0.0.1:{port}")
        assert "[tool.tausik.prove]" in close.reasons["could-not-run"]["fix"]
        assert "run the program git" in prove(project, "test_app.py::test_program")["test_program"]["detail"]
        project.write({"tausik.toml": f"[prove]\nprograms = ['git']\naddresses = ['localhost:{port}']\n"})
        assert {test["how"] for test in prove(project, "test_app.py").values()} == {"sabotage"}


def test_a_test_may_talk_to_its_own_server_and_to_no_other(project):
    with socket.create_server(("127.0.0.1", 0)) as other:
        tests = f"""\
import asyncio, socket
import app

def test_own():
    async def talk():
        async with await asyncio.start_server(app.greet, "127.0.0.1", 0) as server:
            reader, writer = await asyncio.open_connection("localhost", server.sockets[0].getsockname()[1])
            return await reader.read()
    assert asyncio.run(talk()) == b"hello"

def test_other():
    with socket.socket(type=socket.SOCK_DGRAM) as same_port, socket.create_server(("127.0.0.1", 0)):
        same_port.bind({other.getsockname()})
        socket.create_connection({other.getsockname()}).close()
    assert app.word() == b"hello"
"""
        code = "def word():\n    return b'hello'\nasync def greet(_, out):\n    out.write(word())\n    out.close()\n"
        project.write({"app.py": code, "test_app.py": tests})
        project.adopt().edit("app.py", "b'hello'", "b'hel' + b'lo'")
        found = prove(project, "test_app.py")
    assert {name: test["how"] for name, test in found.items()} == {
        "test_own": "sabotage",
        "test_other": "could-not-run",
    }


@pytest.mark.skipif(sys.platform == "win32", reason="HOME is USERPROFILE there")
def test_an_endless_loop_is_ended_and_home_is_scratch(project, home):
    code = "def stop():\n    return True\n"
    test = (
        "import pathlib\nimport app\ndef test_loop():\n    (pathlib.Path.home() / 'mark').touch()\n"
        "    while not app.stop():\n        pass\n    assert app\n"
    )
    project.write({"app.py": code, "test_app.py": test, "tausik.toml": "prove.timeout = 4"})
    project.adopt().run().expect()
    (home / "mark").unlink()
    assert prove(project, "test_app.py::test_loop")["test_loop"]["how"] == "never-red"
    assert not (home / "mark").exists()


def test_other_plugins_and_reports_do_not_get_in_the_way(shop):
    shop.configure("addopts = -p xdist.plugin -p pytest_cov.plugin -n 2 --cov=shop --junitxml=report.xml")
    shop.write({".gitignore": "report.xml\n"})
    assert prove(shop.adopt(), "tests/test_tax.py::test_food")["test_food"]["how"] == "sabotage"
