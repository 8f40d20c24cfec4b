"""Whose file is this: the project's, a library's, the standard library's or the test runner's?

Child interpreters import this module at start-up, so it imports next to nothing.
"""

import os
import sys
from os import getcwd, sep
from os.path import dirname, isabs, join, normcase, normpath

PROJECT, LIBRARY, STANDARD, RUNNER = range(4)
# What the name of a file outside the project starts with, unless the project's root is nearer to it.
ANCHORS = ("<environment>", "<python>", "<home>", "<system>")
EDITABLE_FINDER = "__editable__"  # setuptools names its modules so

# What these read is their own business, not an input of the test that happens to be running.
RUNNER_PACKAGES = frozenset(
    {"_pytest", "pytest", "pluggy", "xdist", "execnet", "coverage", "pytest_cov", "pytest_randomly", "hypothesis"}
    | {"_hypothesis_pytestplugin.py", "_distutils_hack", "_virtualenv.py", "tausik", "pytest_tausik"}
)
# With these, tests read files of their own: py.path and pytester.
_RUNNERS_TOOLS = (join("_pytest", "_py", ""), join("_pytest", "pytester.py"))
_NOT_COLLECTED = frozenset({"build", "dist", "venv"})  # from pytest's default norecursedirs
_STANDARD_FOLDER = normcase(dirname(os.__file__) + sep)
_OWN_FOLDERS = tuple(
    normcase(join(dirname(dirname(dirname(__file__))), package, "")) for package in ("tausik", "pytest_tausik")
)
if "PYTEST_XDIST_WORKER" in os.environ and os.path.isdir("_pytest"):  # xdist sends a remote worker a copy of pytest
    _OWN_FOLDERS += tuple(normcase(join(getcwd(), package, "")) for package in ("pytest", "_pytest"))


def is_test_file(file: str) -> bool:
    *folders, name = file.split("/")
    collected = not any(folder in _NOT_COLLECTED or folder.startswith(".") for folder in folders)
    return collected and (name.startswith("test_") or name.endswith("_test.py"))


def is_test_code(file: str) -> bool:
    """Tests, and what serves them: conftest files, and all that lies in a folder of tests."""
    *folders, name = file.split("/")
    named = name.endswith(".py") and is_test_file(name)
    return named or name in ("conftest.py", "tests.py") or "tests" in folders or "test" in folders


def absolute(path: str) -> str:
    # Not os.path.abspath: a test may have replaced os.getcwd.
    return normpath(path if isabs(path) else join(getcwd(), path))


def stem(path: str) -> str:
    """The last part of the dotted name of the module at `path`."""
    *folders, name = path.split("/")
    return folders[-1] if name == "__init__.py" and folders else name.partition(".")[0]


class Places:
    """Names files as the index stores them: never by an absolute path, so that it serves in another place."""

    def __init__(self, root: str, *anchors: str) -> None:
        self.root = root
        here = (sys.prefix, sys.base_prefix, os.path.expanduser("~"), os.path.splitdrive(root)[0] + sep)
        self.anchors = dict(zip(ANCHORS, anchors or map(normpath, here), strict=True))
        self._prefix = normcase(join(root, ""))
        starts = [(normcase(join(folder, "")), anchor) for anchor, folder in self.anchors.items()]
        above, steps = root, "../"
        while dirname(above) != above:
            above = dirname(above)
            if above != "/tmp":  # what else is in there does not move with the project
                starts.append((normcase(join(above, "")), steps[:-1]))
            steps += "../"
        self._starts = sorted([(self._prefix, ""), *starts], key=lambda start: -len(start[0]))
        self._held = [normcase(folder) for folder in (root, *map(self.anchors.__getitem__, ANCHORS[:2]))]
        self._owners: dict[str, int] = {}

    def holds(self, path: str) -> bool:
        return normcase(path + sep).startswith(self._prefix)

    def name(self, path: str) -> str:
        folded = normcase(path + sep)
        for folder, start in self._starts:
            if folded.startswith(folder):
                rest = path[len(folder) :].replace(sep, "/")
                return f"{start}/{rest}" if start and rest else start or rest or "."
        return path.replace(sep, "/")  # on another drive

    def path(self, name: str) -> str:
        if name.startswith(ANCHORS):
            anchor, _, rest = name.partition("/")
            return normpath(join(self.anchors.get(anchor) or join(self.root, anchor), rest))
        return normpath(join(self.root, name))

    def is_above(self, path: str) -> bool:
        """Whether it is one of the folders that hold the root or the interpreter, which are there on any machine."""
        start = normcase(join(path, ""))
        return any(folder.startswith(start) for folder in self._held) and not self.holds(path)

    def without_places(self, text: str) -> str:
        """The same for a project and its environment wherever they are."""
        for folder in sorted((self.root, self.anchors[ANCHORS[0]]), key=len, reverse=True):
            text = text.replace(folder, f"<{self.name(folder)}>")
        return text

    def text(self, name: str) -> bytes:
        """Empty if the file cannot be read."""
        try:
            with open(self.path(name), "rb", buffering=0) as file:
                return file.read()
        except OSError:
            return b""

    def owner(self, filename: str) -> int:
        """Whose code or data this is. Editable installs of sibling packages count as the project."""
        owner = self._owners.get(filename)
        if owner is None:
            owner = self._owners[filename] = self._find_owner(normcase(filename))
        return owner

    def _find_owner(self, filename: str) -> int:
        if filename.startswith("<"):
            return STANDARD
        if filename.startswith(_OWN_FOLDERS):
            return RUNNER
        for folder in ("site-packages", "dist-packages"):
            _, found, inside = (filename + sep).rpartition(sep + folder + sep)
            if found and found not in self._prefix:
                if inside.startswith(_RUNNERS_TOOLS):
                    return STANDARD
                return RUNNER if inside.partition(sep)[0] in RUNNER_PACKAGES else LIBRARY
        return STANDARD if (filename + sep).startswith(_STANDARD_FOLDER) else PROJECT
