"""What a project's own configuration says about where its code and tests are."""

import posixpath
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import translate
from functools import cached_property
from typing import Any

from tausik.coherence.reading.facts import Naming
from tausik.coherence.tree import Tree
from tausik.config.root import PYTEST_CONFIGS

PYPROJECT = "pyproject.toml"
_MARKERS = frozenset({PYPROJECT, "setup.py", "setup.cfg", "manage.py"})
_BUILDS = (PYPROJECT, "setup.py", "setup.cfg")
_IS_REQUIREMENTS = re.compile(r"requirements[^/]*(/[^/]*)?\.(txt|in)").fullmatch
_IS_UNITTESTS = re.compile(r"tests(_\w+)?\.py").fullmatch  # as Django has them
_PACKAGE_DIR = re.compile(r"""package_dir\s*=\s*(?:\{\s*["']{2}\s*:\s*["']|=\s*)([\w./-]+)""")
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

    def line_of(self, key: str, value: str, path: str = PYPROJECT) -> int:
        """Which the parser does not tell."""
        is_it = re.compile(rf"""(?<![\w-]){re.escape(key)}["']?\s*=\s*["']?{re.escape(value)}(["']|\s*$)""").search
        return next((row for row, line in enumerate(self.text(path).split("\n"), 1) if is_it(line)), 1)

    @cached_property
    def name(self) -> str:
        """The distribution's, spelled as a module's."""
        declared = self.table("project").get("name") or self.table("tool", "poetry").get("name")
        return as_module(str(declared or self.metadata.get("name") or ""))

    @cached_property
    def metadata(self) -> dict[str, Any]:
        """That of setup.cfg."""
        return _ini(self.text("setup.cfg"), "metadata") if "[metadata]" in self.text("setup.cfg") else {}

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
        of_poetry = self.table("tool", "poetry").get("packages")
        of_hatch = self.table("tool", "hatch", "build") | self.table("tool", "hatch", "build", "targets", "wheel")
        packaged = [
            *_words(self.table("tool", "setuptools", "packages", "find").get("where")),
            *_words(self.table("tool", "setuptools", "package-dir").get("")),
            *_words(self.table("tool", "maturin").get("python-source")),
            *_words(self.table("tool", "pdm", "build").get("package-dir")),
            *_words(self.table("tool", "uv", "build-backend").get("module-root")),
            *_words([_table(one).get("from") for one in of_poetry] if isinstance(of_poetry, list) else None),
            *(posixpath.dirname(package.rstrip("/")) for package in _words(of_hatch.get("packages"))),
            *_PACKAGE_DIR.findall(self.build_settings),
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

    def naming(self, path: str) -> Naming | None:
        """None for a file that holds no tests. In one that pytest passes over, only unittest's classes count."""
        name = path.rpartition("/")[2]
        if self._test_files.match(name):
            return self._naming
        return Naming((), ()) if _IS_UNITTESTS(name) else None

    def pytest_setting(self, key: str) -> list[str]:
        return _words(self._pytest.get(key, _PYTEST_DEFAULTS.get(key)))

    @cached_property
    def _naming(self) -> Naming:
        return Naming(self.pytest_setting("python_classes"), self.pytest_setting("python_functions"))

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
