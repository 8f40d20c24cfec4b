"""Selection with no earlier run: from a list of changed files and the import graph alone."""

import os
import posixpath
from collections.abc import Sequence
from pathlib import Path

from tausik.git.commands import changed_paths
from tausik.selection.edges import Edge, printable
from tausik.selection.graph import ImportGraph, Link, python_files
from tausik.selection.places import is_test_file
from tausik.store.home import HOME_NAME

_LEFT_BY_RUNS = frozenset({HOME_NAME, "__pycache__"})


def changed_since(root: Path, ref: str) -> list[str]:
    """What differs from the merge base of `ref` and HEAD: committed, staged, unstaged or untracked."""
    return [path for path in changed_paths(root, ref) if _LEFT_BY_RUNS.isdisjoint(path.split("/"))]


class Reach:
    """The test files that a set of changed files can affect.

    Paths are posix and relative to `root`. `plugins` are files that every test depends on.
    """

    def __init__(self, root: Path, changed: Sequence[str], plugins: Sequence[str] = ()) -> None:
        self.everything: str | None = None  # why every test must run, if so
        self._root = root
        self._changed = dict.fromkeys(changed)
        self._unplaced: list[Edge] = []
        self.files: set[str] = set()
        self._affected: dict[str, Link | None] = {}
        self._affected_plugin: str | None = None
        for file in changed:
            if problem := _beyond_the_graph(file):
                self._give_up(file, problem)
                self.files = set(python_files(root))
                return
        self._follow_imports(plugins)

    def chain(self, test_file: str) -> list[Edge] | None:
        """The edges from a change to this file, or None if no change can affect it."""
        if test_file in self._affected:
            return self._chain_to(test_file)
        for conftest in _conftests_above(test_file):
            if conftest in self._affected:
                return [*self._chain_to(conftest), Edge(f"{test_file} is below {conftest}", False)]
        if plugin := self._affected_plugin:
            return [*self._chain_to(plugin), Edge(f"{plugin} applies to every test", False)]
        if self._unplaced:
            return list(self._unplaced)
        if self._changed and test_file not in self.files:
            return [self._cause(next(iter(self._changed))), Edge(f"what {test_file} depends on is unknown", False)]
        return None

    def test_files(self) -> list[str]:
        """The affected files that pytest collects by default."""
        tests = sorted(file for file in self.files if is_test_file(file) and self.chain(file))
        return [file for file in tests if os.path.exists(os.path.join(self._root, file))]

    def _follow_imports(self, given_plugins: Sequence[str]) -> None:
        graph = ImportGraph(self._root, extra=[*self._changed, *(p for p in given_plugins if p.endswith(".py"))])
        plugins = [*given_plugins, *graph.plugins()]
        self.files = graph.files
        self._affected = graph.dependents([*self._changed, *graph.unparsed])
        self._affected_plugin = next((plugin for plugin in plugins if plugin in self._affected), None)
        # A file that no test imports is loaded in some way that the graph does not show, so any test may load it.
        placed = graph.surely_imported([*plugins, *filter(_is_test_or_conftest, graph.files)])
        for file in self._changed:
            if file not in placed:
                return self._give_up(file, "no test is seen to import it")
            if graph.shadows_standard_library(file):
                return self._give_up(file, "it may hide a module of the standard library")
        return None

    def _give_up(self, file: str, problem: str) -> None:
        self.everything = printable(f"{file} changed, and {problem}")
        self._unplaced = [self._cause(file), Edge(f"{problem}, so any test may depend on it", False)]

    def _chain_to(self, file: str) -> list[Edge]:
        edges = []
        while link := self._affected[file]:
            edges.append(Edge(f"{file} {link.verb} {link.file}", False))
            file = link.file
        return [self._cause(file), *reversed(edges)]

    def _cause(self, file: str) -> Edge:
        return Edge(f"{file} changed" if file in self._changed else f"{file} does not parse", True)


def _beyond_the_graph(file: str) -> str | None:
    if not file.endswith(".py"):
        return "it is not a Python file"
    if file.startswith("../"):
        return "it is outside the project"
    if posixpath.basename(file) == "setup.py":
        return "it decides what is installed"
    return None


def _is_test_or_conftest(file: str) -> bool:
    return is_test_file(file) or posixpath.basename(file) == "conftest.py"


def _conftests_above(file: str) -> list[str]:
    folders = file.split("/")[:-1]
    return ["/".join([*folders[:depth], "conftest.py"]) for depth in range(len(folders), -1, -1)]
