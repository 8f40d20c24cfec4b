"""The report as one HTML file: its data, and the style and scripts in `assets/` that show it."""

import hashlib
import json
import os
from base64 import b64encode
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

from tausik.coherence.runner import examine
from tausik.errors import TausikError
from tausik.git.commands import ask
from tausik.git.worktrees import find_worktree
from tausik.reporting.contents import Findings, contents
from tausik.reporting.folders import without_folders
from tausik.store.home import HOME_NAME, ensure_home, write_whole

_MARK = b'<meta name="generator" content="tausik report">'
_MARKED_WITHIN = 512
_SCRIPTS = ("parts", "charts", "overview", "board", "task", "tests", "findings", "graph", "memory", "main")


class Written(NamedTuple):
    file: Path
    tasks: int
    receipts: int
    records: int
    warnings: list[str]


def examine_and_report(root: Path, file: Path, *, force: bool) -> Written:
    try:
        examined = examine(root)
    except TausikError as error:  # the rest of the page is still worth having
        return write_report(root, file, None, [error.message], force=force)
    return write_report(root, file, [one._asdict() for one in examined.findings], examined.not_examined, force=force)


def write_report(
    root: Path, file: Path, findings: Findings | None, not_examined: Sequence[str] = (), *, force: bool = False
) -> Written:
    """`findings` is None where the repository was not examined. Each has a `code`, a `severity` (block or warn), a
    `path`, a `line`, a `message` and a `fix`.
    """
    try:
        is_foreign = _is_foreign(file)
    except (OSError, ValueError) as error:
        raise _unwritable(file, error) from error
    if is_foreign and not force:
        fix = "Name another file, or add --force to replace it."
        raise TausikError("file-exists", f"{file} exists, and is not a report", fix)
    data = contents(root, findings, not_examined)
    page, target = _rendered(without_folders(root, data)), Path(os.path.realpath(file))
    try:
        if target.is_relative_to(os.path.realpath(root / HOME_NAME)):
            ensure_home(root)  # which hides it from git
        write_whole(target, page)
    except OSError as error:
        raise _unwritable(file, error) from error
    warnings = [*([f"{file} was not a report, and is replaced"] if is_foreign else []), *_if_content(root, target)]
    receipts = sum("receipt" in task for task in data["tasks"])
    return Written(file, len(data["tasks"]), receipts, len(data["records"]), warnings)


def _rendered(data: dict[str, Any]) -> bytes:
    style, script = _asset("page.css"), "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    # Without a `<`, no text can end the element that holds it.
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", r"\u003c")
    page = Template(_asset("page.html")).substitute(
        style=style, script=script, data=text, style_hash=_hash(style), script_hash=_hash(script)
    )
    return page.encode("utf-8", "backslashreplace")  # a lone surrogate becomes JSON's own escape


def _asset(name: str) -> str:
    return files("tausik.reporting").joinpath("assets", name).read_text("utf-8")


def _hash(text: str) -> str:
    return "sha256-" + b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _is_foreign(file: Path) -> bool:
    if not file.exists():
        return False
    if not file.is_file():
        raise ValueError("it is not a regular file")
    with file.open("rb") as stream:
        start = stream.read(_MARKED_WITHIN)
    return bool(start) and _MARK not in start


def _unwritable(file: Path, error: Exception) -> TausikError:
    message = f"cannot write {file}: {getattr(error, 'strerror', None) or error}"
    return TausikError("cannot-write", message, "Name a file in a folder of yours, such as .tausik/report.html.")


def _if_content(root: Path, file: Path) -> Iterator[str]:
    is_inside = file.is_relative_to(os.path.realpath(root)) and find_worktree(root)
    if is_inside and not ask(root, "check-ignore", "--", str(file), may_fail=True):
        yield f"git does not ignore {file.name}, so proofs count it as content. Git ignores .tausik/report.html"
