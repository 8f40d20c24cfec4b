"""With no run of the baseline on record: which test files have to be looked at there to know that none lost a test."""

import ast
import posixpath
import re
import tomllib
from collections.abc import Iterator

from tausik.config.root import PYTEST_CONFIGS
from tausik.proof.edits import Edits
from tausik.proof.runs import DESELECTED
from tausik.proof.suites import Suite, file_of, is_live
from tausik.selection.hindsight import reached
from tausik.selection.places import is_test_file, stem
from tausik.selection.syntax.module import FUNCTIONS
from tausik.selection.syntax.statements import binds

_STEERS_PYTEST = re.compile(r"pytest_\w+|pytestmark|collect_ignore\w*|__\w+__").fullmatch


def disputed_files(edits: Edits, suite: Suite) -> set[str] | None:
    """None: all of them."""
    change = edits.change
    baseline = change.baseline
    if not change.paths or not baseline.files:
        return set()
    if any(_changes_pytests_settings(edits, path) for path in change.paths):
        return None
    present = {file_of(test) for test in suite.outcomes}
    disputed = {path for path in change.paths if path in baseline.files and not path.endswith(".py")} & present
    disputed.update(path for path in change.paths if path not in change.content.files and is_test_file(path))
    for path in edits.test_modules:
        is_conftest = posixpath.basename(path) == "conftest.py"
        if (is_conftest or path in baseline.files) and not _only_grew(edits, path):
            if is_conftest:
                return None
            word = stem(path).encode()  # another file may inherit its tests
            disputed.update([path], (other for other in present if word in edits.after(other).text))
    # A module's doctests go with its docstrings.
    disputed.update(p for p in edits.source_modules if _doctests(edits.before(p).text) - _doctests(edits.after(p).text))
    earlier = {path: baseline.committed_text(path) for path in change.paths}
    reach = reached(change.root, suite.run.inputs, earlier)
    if reach is None:
        return None
    for test in reach.tests:
        outcome = suite.outcomes.get(test, DESELECTED)
        may_have_lost = (outcome != DESELECTED and not is_live(outcome)) or (test in reach.definitions and "[" in test)
        if may_have_lost and not edits.is_new(test):
            disputed.add(file_of(test))
    return {path for path in disputed | reach.files if path in baseline.files}


def _doctests(text: bytes) -> set[bytes]:
    return set(re.findall(rb">>> .*", text))


def _changes_pytests_settings(edits: Edits, path: str) -> bool:
    name = posixpath.basename(path)
    if name not in PYTEST_CONFIGS:
        return False
    file = edits.change.root / path
    texts = [edits.change.baseline.committed_text(path) or b"", file.read_bytes() if file.is_file() else b""]
    if name != "pyproject.toml":
        return any(PYTEST_CONFIGS[name] in text for text in texts)
    try:
        old, new = (tomllib.loads(text.decode("utf-8-sig")).get("tool", {}).get("pytest") for text in texts)
    except ValueError:
        return True
    return bool(old != new)


def _only_grew(edits: Edits, path: str) -> bool:
    """Whether all that decides what is collected is still there, and nothing that steers pytest was added."""
    old, new = (dict(_outline(side(path).statements, "")) for side in (edits.before, edits.after))
    taken = {name for statement in old.values() for name in binds(statement)}
    for line in new.keys() - old.keys():
        statement = new[line]
        bound = binds(statement)
        is_definition = isinstance(statement, (*FUNCTIONS, ast.ClassDef))
        if not bound or any(map(_STEERS_PYTEST, bound)) or not (is_definition or taken.isdisjoint(bound)):
            return False
    return old.keys() <= new.keys()


def _outline(body: list[ast.stmt], prefix: str) -> Iterator[tuple[str, ast.stmt]]:
    """Each statement, without the bodies of functions, and with the last definition of a name alone."""
    last = {statement.name: statement for statement in body if isinstance(statement, (*FUNCTIONS, ast.ClassDef))}
    for statement in body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            # An imported test is collected where it is imported.
            tests = sorted(name for name in binds(statement) if name.lower().startswith(("test", "*")))
            yield from ((f"{prefix}import {name}", statement) for name in tests)
        elif isinstance(statement, (*FUNCTIONS, ast.ClassDef)):
            if last[statement.name] is statement:
                header = [*statement.decorator_list, *getattr(statement, "bases", ())]
                header += statement.body if _STEERS_PYTEST(statement.name) else ()
                yield f"{prefix}{statement.name} {list(map(ast.dump, header))}", statement
                if isinstance(statement, ast.ClassDef):
                    yield from _outline(statement.body, f"{prefix}{statement.name}::")
        elif not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)):
            yield prefix + ast.dump(statement), statement
