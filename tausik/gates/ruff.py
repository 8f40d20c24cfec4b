"""The ruff gate: findings that are new since the baseline."""

import json
import os
import posixpath
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tausik.config.schema import COMMIT, VERIFY
from tausik.gates.api import COULD_NOT_RUN, FAILED, NOT_APPLICABLE, PASSED, Change, Gate, Result, hookimpl
from tausik.processes import find_program
from tausik.reasons import capped
from tausik.selection.places import is_test_code, is_test_file

# Syntax errors are reported whatever is selected.
_SYNTAX = "invalid-syntax"
_FAULTS = ("F821", "F822", "F823")
_WITHOUT_SETTINGS = ("--isolated", f"--select={','.join(_FAULTS)}")
_FILES_AT_ONCE = 100  # Windows limits a command's length
_FEWEST_NEIGHBOURS, _MOST_NEIGHBOURS = 3, 12  # test files that show the habit of a project


class Finding(NamedTuple):
    path: str
    row: int
    code: str
    message: str
    line: bytes

    @property
    def kind(self) -> tuple[str, str]:
        return self.code, re.sub(r"\b\d+\b", "", self.message)  # it may cite a line, or a length


class RuffError(Exception):
    pass


@hookimpl
def tausik_gates() -> list[Gate]:
    return [
        Gate("ruff", check, trigger=(VERIFY, COMMIT), files=("*.py", "*.pyi"), timeout=120, reads_only_changed=True)
    ]


def check(change: Change) -> Result:
    paths = [path for path in change.existing if not path.startswith("../") and (change.root / path).is_file()]
    if not paths:
        return Result(NOT_APPLICABLE)
    try:
        found = [finding for path_group in _groups(change, paths) for finding in _lint(change, path_group)]
        old = list(_at_baseline(change)) if found else []
        # A line keeps its finding when it moves, even to another file, and when it is edited in its own.
        found, old = _cancel(found, old, lambda finding: (finding.kind, finding.line))
        found, old = _cancel(found, old, lambda finding: (finding.kind, finding.path))
        if any(map(_is_style_of_tests, found)) and _leaves_tests_unlinted(change):
            found = [finding for finding in found if not _is_style_of_tests(finding)]
    except RuffError as error:
        return Result(COULD_NOT_RUN, str(error).splitlines())
    lines = [f"{path}:{row}: {code} {message}" for path, row, code, message, _ in found]
    return Result(FAILED, capped(lines)) if lines else Result(PASSED)


def _at_baseline(change: Change) -> Iterator[Finding]:
    for path in change.paths:
        yield from _as_committed(change, path)


def _as_committed(change: Change, path: str) -> Iterator[Finding]:
    if text := change.baseline.committed_text(path):
        yield from _lint(change, [path], text)


def _is_style_of_tests(finding: Finding) -> bool:
    return is_test_code(finding.path) and finding.code not in (*_FAULTS, _SYNTAX)


def _leaves_tests_unlinted(change: Change) -> bool:
    """A project that runs `ruff check src` may have settings that no test could meet, such as a ban on `assert`."""
    tests = sorted(path for path in change.baseline.files if path.endswith(".py") and is_test_file(path))
    sample = tests[:: len(tests) // _MOST_NEIGHBOURS + 1]
    if len(sample) < _FEWEST_NEIGHBOURS:
        return False
    # Ruff takes many files at once, but only one text.
    unchanged = (path for path in sample if change.content.is_on_disk and path not in change.paths)
    on_disk = [path for path in unchanged if (change.root / path).is_file()]
    faulted = {finding.path for path_group in _groups(change, on_disk) for finding in _lint(change, path_group)}
    faulted.update(path for path in sample if path not in on_disk and any(_as_committed(change, path)))
    return 2 * len(faulted) > len(sample)


def _groups(change: Change, paths: list[str]) -> Iterator[list[str]]:
    for configured in (True, False):
        alike = [path for path in paths if _has_settings(change.root, path) == configured]
        yield from (alike[start : start + _FILES_AT_ONCE] for start in range(0, len(alike), _FILES_AT_ONCE))


def _has_settings(root: Path, path: str) -> bool:
    for folder in (root / posixpath.dirname(path) / "_").parents:
        pyproject = folder / "pyproject.toml"
        if (folder / "ruff.toml").exists() or (folder / ".ruff.toml").exists():
            return True
        if pyproject.is_file() and re.search(rb"\btool\.ruff\b", pyproject.read_bytes()):
            return True
        if (folder / ".git").exists():
            break
    return False


def _lint(change: Change, paths: list[str], text: bytes | None = None) -> Iterator[Finding]:
    """The files on disk; or `text`, as if it were the one file."""
    root = change.root
    program = find_program("ruff", root)
    if program is None:
        raise RuffError("the program ruff was not found")
    command = [program, "check", "--output-format=json", "--no-fix", "--no-fix-only", "--no-cache", "--force-exclude"]
    files = ["--", *paths] if text is None else [f"--stdin-filename={paths[0]}", "-"]
    variables = {name: value for name, value in os.environ.items() if name != "RUFF_OUTPUT_FILE"}

    def run(*options: str) -> subprocess.CompletedProcess[bytes]:
        words = [*command, *options, *files]
        return subprocess.run(words, cwd=root, env=variables, input=text or b"", capture_output=True, check=False)

    if _has_settings(root, paths[0]):
        done = run()
    else:
        done = run(*_WITHOUT_SETTINGS, f"--target-version=py3{sys.version_info.minor}")
        if done.returncode not in (0, 1):
            done = run(*_WITHOUT_SETTINGS, f"--target-version={_target(program)}")
    if done.returncode not in (0, 1):
        raise RuffError(done.stderr.decode("utf-8", "replace"))
    lines: dict[str, list[bytes]] = {}
    for found in json.loads(done.stdout or b"[]"):
        path = Path(os.path.relpath(found["filename"], os.path.realpath(root))).as_posix()
        if path not in lines:
            lines[path] = ((root / path).read_bytes() if text is None else text).splitlines()
        row = found["location"]["row"]
        line = b"".join(lines[path][row - 1 : row]).strip()
        yield Finding(path, row, found["code"] or _SYNTAX, found["message"], line)


@cache
def _target(program: str) -> str:
    """This Python, or the newest that an older ruff knows: it refuses any other."""
    usage = subprocess.run([program, "check", "--help"], capture_output=True, check=False).stdout
    known = [minor for minor in map(int, re.findall(rb"\bpy3(\d+)", usage)) if minor <= sys.version_info.minor]
    return f"py3{max(known, default=sys.version_info.minor)}"


def _cancel(
    new: list[Finding], old: list[Finding], key: Callable[[Finding], object]
) -> tuple[list[Finding], list[Finding]]:
    """What is left of each list once the findings with equal keys are paired off."""

    def unpaired(findings: list[Finding], others: list[Finding]) -> Iterator[Finding]:
        spare = Counter(map(key, others))
        for finding in findings:
            spare[key(finding)] -= 1
            if spare[key(finding)] < 0:
                yield finding

    return list(unpaired(new, old)), list(unpaired(old, new))
