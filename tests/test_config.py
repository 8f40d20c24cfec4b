import pytest

from scratch import write
from tausik.config.root import find_root
from tausik.config.settings import load_settings
from tausik.errors import TausikError
from tausik.patterns import matches

INPUTS = '"tests/test_db*.py" = ["schema/**/*.sql", "$DB_URL"]\n'
EXPECTED = {"tests/test_db*.py": ("schema/**/*.sql", "$DB_URL")}


@pytest.mark.parametrize(
    ("files", "root"),
    [
        ({"a/pytest.ini": ""}, "a"),
        ({"a/pytest.toml": "", "pytest.ini": ""}, "a"),
        ({"a/pyproject.toml": ""}, "a"),
        ({"a/setup.py": ""}, "a"),
        ({"a/tausik.toml": ""}, "a"),
        ({"a/.tausik/cache/index": "", "pytest.ini": ""}, "a"),
        ({"a/pyproject.toml": "", ".tausik/cache/index": ""}, "a"),
        ({"a/pyproject.toml": "[project]", "tox.ini": "[pytest]"}, "."),
        ({"a/tox.ini": "[tox]", "a/setup.cfg": "[flake8]", "pyproject.toml": ""}, "."),
        ({"a/.tausik/tausik.db": ""}, "a/b"),
    ],
)
def test_the_root_is_where_pytest_puts_it(tmp_path, files, root):
    write(tmp_path, {"a/b/test_x.py": "", **files})
    assert find_root(tmp_path / "a/b") == tmp_path / root


def test_the_users_own_folder_marks_no_project(tmp_path, monkeypatch):
    write(tmp_path, {".tausik/cache/index": "", "code/test_x.py": ""})
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    assert find_root(tmp_path / "code") == tmp_path / "code"


@pytest.mark.parametrize(
    "files", [{}, {"pyproject.toml": "not even TOML"}, {"pyproject.toml": 'project.dependencies = ["tausik"]'}]
)
def test_no_settings_are_needed(tmp_path, files):
    assert load_settings(write(tmp_path, files)).inputs == {}


@pytest.mark.parametrize(("name", "table"), [("tausik.toml", "inputs"), ("pyproject.toml", "tool.tausik.inputs")])
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_inputs_are_read_from_either_file(tmp_path, name, table, encoding, newline):
    (tmp_path / name).write_text(f"[{table}]\n{INPUTS}", encoding=encoding, newline=newline)
    assert load_settings(tmp_path).inputs == EXPECTED


def test_windows_spellings_of_a_path_mean_the_same(tmp_path):
    write(tmp_path, {"tausik.toml": r"""inputs = {'.\tests\test_db*.py' = ['schema\**\*.sql', '$DB_URL']}"""})
    assert load_settings(tmp_path).inputs == EXPECTED


def test_settings_in_both_files_are_refused(tmp_path):
    write(tmp_path, {"tausik.toml": "", "pyproject.toml": "[tool.tausik]"})
    with pytest.raises(TausikError) as refusal:
        load_settings(tmp_path)
    assert refusal.value.code == "settings-conflict"


@pytest.mark.parametrize(
    ("name", "text", "named"),
    [
        ("tausik.toml", b"input = {}", "input is not a known key"),
        ("tausik.toml", b"inputs = []", "inputs must be a table"),
        ("tausik.toml", b"[inputs]\n'a.py' = 'b.sql'", 'inputs."a.py" must be a list'),
        ("tausik.toml", b"[inputs]\n'a.py' = [1]", 'inputs."a.py" must be a list'),
        ("tausik.toml", b"[inputs]\n'a.py' = ['${URL}']", "neither a glob nor"),
        ("tausik.toml", b"[gates.mypy]\ncomand = 'mypy'", "gates.mypy.comand is not a known key"),
        ("tausik.toml", b"gates.mypy.trigger = ['push']", "gates.mypy.trigger cannot be 'push'"),
        ("tausik.toml", b"gates.mypy.timeout = true", "gates.mypy.timeout must be a number"),
        ("tausik.toml", b"gates.mypy.timeout = nan", "gates.mypy.timeout must be a number"),
        ("tausik.toml", b"prove.programs = 'git'", "prove.programs must be a list"),
        ("tausik.toml", b"[inputs", "not valid TOML"),
        ("tausik.toml", "[inputs]".encode("utf-16"), "not UTF-8"),
        ("pyproject.toml", b"[tool.tausik]\nspeed = 1", "tool.tausik.speed is not a known key"),
        ("pyproject.toml", b"tool.tausik = 1", "tool.tausik must be a table"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, name, text, named):
    (tmp_path / name).write_bytes(text)
    with pytest.raises(TausikError) as refusal:
        load_settings(tmp_path)
    assert name in refusal.value.message
    assert named in refusal.value.message


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('{"publication": {"project_names": ["acme"]}, "publication": {}}', "'publication' twice"),
        ('{"gates": {"mypy": {"command": "mypy\\u00a0--strict"}}}', "gates.mypy.command holds a no-break space"),
    ],
)
def test_what_would_be_misread_is_refused(tmp_path, monkeypatch, text, named):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(write(tmp_path, {".tausik/config.json": text})))
    with pytest.raises(TausikError) as refusal:
        load_settings(tmp_path)
    assert named in refusal.value.message


def test_stray_spaces_and_the_form_of_an_accent_change_nothing(tmp_path):
    write(tmp_path, {"tausik.toml": 'prove.programs = [" git "]\ngates.lint.files = ["cafe\\u0301/*.py"]'})
    settings = load_settings(tmp_path)
    assert settings.prove["programs"].value == ("git",)
    assert matches("caf\xe9/menu.py", settings.gates["lint"]["files"].value)
