"""The write gate: an edit needs a task, stays inside its scope, and leaves TAUSIK's own records alone."""

import os
from collections.abc import Iterator
from pathlib import Path

from tausik.agents.calls import Call, malformed
from tausik.errors import TausikError
from tausik.git.worktrees import find_worktree, prefix_of
from tausik.hosts.declaration import DELETES, EDITS, PATCHES, RUNS
from tausik.patterns import matches
from tausik.scratch import is_scratch
from tausik.store.home import HOME_NAME

_EDITABLE = ("state", ".gitignore")  # in .tausik
_START = (
    'Start one: `tausik task quick "TITLE" --goal "GOAL" --ac "CRITERION" --scope-paths PATH... --start`, '
    "or the tool tausik_task_quick."
)


def admit(root: Path, call: Call, *, is_skipped: bool, fails_open: bool) -> None:
    """Raises the refusal. A call that writes nothing needs no database, so the command that repairs it can run."""
    places = dict.fromkeys(filter(None, (_place(root, file) for file in _files(call))))
    if places and is_skipped:
        from tausik.work.records import book

        with book(root) as records:
            paths = [ascii(path)[1:-1] for _, path in places][:20]
            records.event("hook", "tausik-write", "skipped", host=call.host.name, paths=paths)
        return
    try:
        for project in dict.fromkeys(project for project, _ in places):
            _judge(project, [path for owner, path in places if owner == project])
    except TausikError as error:
        if not (fails_open and error.code.startswith("database-")) and not _is_switched_off(root):
            raise


def _is_switched_off(root: Path) -> bool:
    files = (root / name for name in ("pyproject.toml", "tausik.toml"))
    if not any(file.is_file() and b"write_gate" in file.read_bytes() for file in files):
        return False  # which spares a refusal the import of a TOML parser
    from tausik.hosts.options import options_of

    return not options_of(root).write_gate


def _files(call: Call) -> Iterator[str]:
    """Their real paths."""
    if call.tool is None:
        raise malformed("names no tool")
    if call.kind in (EDITS, DELETES):
        if not (file := call.file):
            raise malformed(f"names no file for {call.tool}")
        named = [(file, call.kind == EDITS)]
    elif call.kind in (PATCHES, RUNS):
        from tausik.agents import writes

        text = call.argument("command", "patchText", "patch", "input") or call.text("tool_input")
        if text is None:
            raise malformed(f"has no text for {call.tool}")
        folder = os.path.join(call.folder, call.argument("workdir", "directory", "working_directory", "cwd") or "")
        named = list((writes.of_patch if call.kind == PATCHES else writes.of_command)(text, folder))
    else:
        return
    for path, follows_link in named:
        if "\0" in path:
            raise malformed("has a path with a NUL in it")
        # The system takes `link/..` after following the link, and some hosts before.
        for spelling in {path, os.path.normpath(path)}:
            folder, name = os.path.split(spelling)
            is_whole = follows_link or name in ("", ".", "..")
            yield os.path.realpath(spelling) if is_whole else os.path.join(os.path.realpath(folder), name)


def _place(root: Path, file: str) -> tuple[Path, str] | None:
    """The project, in whichever worktree holds the file, and the path from there. None outside the repository."""
    own, holder = find_worktree(root), find_worktree(Path(file).parent)
    assert own is not None
    if holder and holder.common == own.common:
        root = Path(holder.top, prefix_of(root, own))
    elif not any(Path(file).is_relative_to(folder) for folder in (own.top, own.common)):
        return None
    return root, os.path.relpath(file, root).replace(os.sep, "/")


def _judge(root: Path, paths: list[str]) -> None:
    if record := next(filter(_is_record, paths), None):
        fix = "Use the `tausik` command. Of .tausik/, only state/ is for editing."
        raise TausikError("protected-file", f"{record} is one of TAUSIK's own records", fix)
    paths = [path for path in paths if not any(is_scratch(name) and name != ".git" for name in path.split("/"))]
    if not paths:
        return
    from tausik.work.tasks import active

    task = active(root)
    if task is None:
        raise TausikError("no-task", f"no task is active, so {paths[0]} cannot be changed", _START)
    outside = [path for path in paths if task.scope_paths and not matches(path, task.scope_paths)]
    if outside := outside and _content_among(root, outside):
        more = f" (and {len(outside) - 1} more)" if outside[1:] else ""
        message = f"{outside[0]}{more} is outside the scope of {task.slug}: {' '.join(task.scope_paths)}"
        fix = f"Leave it alone, or give the whole wider scope: `tausik task update {task.slug} --scope-paths PATH...`."
        raise TausikError("out-of-scope", message, fix)


def _is_record(path: str) -> bool:
    names = path.lower().split("/")
    if HOME_NAME in names:
        return next(iter(names[names.index(HOME_NAME) + 1 :]), "") not in _EDITABLE
    return "/.git/tausik/" in f"/{path.lower()}/"  # the database's copy


def _content_among(root: Path, paths: list[str]) -> list[str]:
    """The scope gate never sees a file that git ignores."""
    from tausik.git.commands import as_input, ask, records

    files = {os.path.normpath(root / path): path for path in paths}
    ignored = set(records(ask(root, "check-ignore", "-z", "--stdin", given=as_input(files), may_fail=True)))
    return [path for file, path in files.items() if file not in ignored]
