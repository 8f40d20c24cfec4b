"""What a project's own configuration says about where its code and tests are."""

import posixpath
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase, translate
from functools import cached_property
from typing import Any

from tausik.coherence.tree import Tree
from tausik.config.root import PYTEST_CONFIGS

PYPROJECT = "pyproject.toml"
_MARKERS = frozenset({PYPROJECT, "setup.py", "setup.cfg", "manage.py"})
_BUILDS = (PYPROJECT, "setup.py", "setup.cfg")
_IS_REQUIREMENTS = re.compile(r"requirements[^/]*(/[^/]*)?\.(txt|in)").fullmatch
_PYTEST_DEFAULTS = {"python_files": "test_*.py *_test.py", "python_classes": "Test", "python_functions": "test"}


class Layout:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._requirements = list(filter(_IS_REQUIREMENTS, tree.files))
        tree.texts([*PYTEST_CONFIGS, *_BUILDS, "tausik.toml", *self._requirements])  # in one question to git

    def text(self, path: str) -> str:
        return (self._tree.text(path) or b"").decode("utf-8-sig", "replace")

    @cached_property
    def pyproject(self) -> dict[str, Any] | None:
        """None if it does not parse."""
        return _toml(self.text(PYPROJECT))

    def table(self, *keys: str) -> dict[str, Any]:
        return _table(self.pyproject, *keys)

    def line_of(self, key: str, value: str) -> int:
        """In pyproject.toml, which the parser does not tell."""
        is_it = re.compile(rf"""(?<![\w-]){re.escape(key)}["']?\s*=\s*["']{re.escape(value)}["']""").search
        return next((row for row, line in enumerate(self.text(PYPROJECT).split("\n"), 1) if is_it(line)), 1)

    @cached_property
    def name(self) -> str:
        """The distribution's, spelled as a module's."""
        return as_module(str(self.table("project").get("name") or self.table("tool", "poetry").get("name") or ""))

    @cached_property
    def import_roots(self) -> dict[str, str]:
        """Each folder that is surely on the import path -> the folder of the code for which it is."""
        marked = {folder for name in _MARKERS for folder in self._tree.by_name.get(name, ())}
        roots = {
            posixpath.join(home, inner).rstrip("/"): home for home in sorted({"", *marked}) for inner in ("", "src")
        }
        return {root: home for root, home in roots.items() if not self._tree.has(posixpath.join(root, "__init__.py"))}

    @cached_property
    def declared_roots(self) -> list[str]:
        """Those that the settings put on the import path of all the project's code."""
        packaged = [
            *_words(self.table("tool", "setuptools", "packages", "find").get("where")),
            *_words(self.table("tool", "setuptools", "package-dir").get("")),
        ]
        folders = map(posixpath.normpath, [*packaged, *self.pytest_setting("pythonpath")])
        return ["" if folder == "." else folder for folder in folders]

    @cached_property
    def dependencies(self) -> set[str]:
        """Spelled as modules."""
        project = self.table("project")
        groups = [*self.table("project", "optional-dependencies").values(), *self.table("dependency-groups").values()]
        lines = [line for group in (project.get("dependencies"), *groups) for line in _words(group)]
        lines += self.table("tool", "poetry", "dependencies")
        lines += (line for path in self._requirements for line in self.text(path).splitlines())
        return {as_module(found[0]) for line in lines if (found := re.match(r"\w[\w.-]*", line))} - {self.name}

    @cached_property
    def build_settings(self) -> str:
        return "\n".join(map(self.text, _BUILDS))

    def holds_tests(self, path: str) -> bool:
        return bool(self._test_files.match(path.rpartition("/")[2]))

    def collects(self, name: str) -> bool:
        """Whether pytest's settings take a name such as TestCart::test_total for a test, or a class of tests."""
        keys = {part: "python_classes" if part[0] == "T" else "python_functions" for part in name.split("::")}
        return all(
            any(part.startswith(pattern) or fnmatchcase(part, pattern) for pattern in self.pytest_setting(key))
            for part, key in keys.items()
            if part.startswith(("Test", "test"))
        )

    def pytest_setting(self, key: str) -> list[str]:
        return _words(self._pytest.get(key, _PYTEST_DEFAULTS.get(key)))

    @cached_property
    def _test_files(self) -> re.Pattern[str]:
        return re.compile("|".join(map(translate, self.pytest_setting("python_files"))) or "$")

    @cached_property
    def _pytest(self) -> dict[str, Any]:
        return next(self._pytest_tables(), {})

    def _pytest_tables(self) -> Iterator[dict[str, Any]]:
        for name, marker in PYTEST_CONFIGS.items():
            if not self._tree.has(name) or marker.decode() not in self.text(name):
                continue
            if name == PYPROJECT:
                yield self.table("tool", "pytest", "ini_options") or self.table("tool", "pytest")
            elif name.endswith(".toml"):
                yield _table(_toml(self.text(name)), "pytest")
            else:
                yield _ini(self.text(name), marker.decode().strip("[]") or "pytest")


def _toml(text: str) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        return tomllib.loads(text)
    return None


def _ini(text: str, section: str) -> dict[str, Any]:
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error, KeyError):
        parser.read_string(text)
        return dict(parser[section])
    return {}


def _table(value: object, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def _words(value: object) -> list[str]:
    if isinstance(value, list):
        return [one for one in value if isinstance(one, str)]
    return value.split() if isinstance(value, str) else []


def as_module(name: str) -> str:
    return re.sub(r"[-.]", "_", name).lower()
