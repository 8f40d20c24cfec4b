"""A range of commits, as CI names one."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

from tausik.errors import TausikError
from tausik.git.commands import ask, records, resolve
from tausik.git.content import from_top
from tausik.git.staging import merge_base


class Range(NamedTuple):
    start: str | None  # None: there is no earlier commit, as on a repository's first push
    base: str | None  # the last commit that the two ends share
    end: str

    @property
    def limits(self) -> list[str]:
        return [self.end, *([f"^{self.start}"] if self.start else [])]


def parse(root: Path, text: str) -> Range:
    """`A..B` or `A...B`. An end that is left out is HEAD, and a start of zeros is no commit."""
    first, *rest = re.split(r"\.{2,3}", text.strip(), maxsplit=1)
    if not rest:
        raise TausikError("invalid-range", f"{text!r} is not a range", f"Write it as {text.strip() or 'A'}..HEAD.")
    is_shallow = ask(root, "rev-parse", "--is-shallow-repository").strip() == b"true"
    end = _commit(root, rest[0] or "HEAD", is_shallow)
    start = None if re.fullmatch("0{40}|0{64}", first) else _commit(root, first or "HEAD", is_shallow)
    found = Range(start, start and merge_base(root, start, end), end)
    if is_shallow and (not found.base or ask(root, "rev-list", "--max-parents=0", *found.limits, "--")):
        raise TausikError(
            "shallow-clone", f"this clone is shallow, and lacks the history of {text}", _fetch(root, "", True)
        )
    if start and not found.base:
        raise TausikError("no-merge-base", f"the ends of {text} have no commit in common", "Name another range.")
    return found


def touching(root: Path, span: Range, folder: Path, *options: str) -> dict[str, str]:
    """Each file of the folder that the range touched -> the newest commit that did; the newest first."""
    layout = ("--topo-order", "--no-renames", "--no-show-signature", "--name-only", "-z", "--format=/%H")
    words = records(ask(root, "log", *layout, *options, *span.limits, "--", f":(literal){folder.resolve()}"))
    found: dict[str, str] = {}
    commit = ""
    for word in (word.removeprefix("\n") for word in words):
        if word.startswith("/"):
            commit = word[1:]
        else:
            found.setdefault(word, commit)
    return dict(zip(from_top(root, found), found.values(), strict=True))


def _commit(root: Path, ref: str, is_shallow: bool) -> str:
    try:
        return resolve(root, ref)
    except TausikError as error:
        if error.code != "unknown-ref":
            raise
        code, why = ("shallow-clone", ", and this clone is shallow") if is_shallow else (error.code, "")
        raise TausikError(code, error.message + why, _fetch(root, ref, is_shallow)) from error


def _fetch(root: Path, ref: str, is_shallow: bool) -> str:
    """A shallow clone mostly follows one branch alone, so another has to be asked for by name."""
    remotes = ask(root, "remote").decode(errors="replace").split()
    name = re.split(r"[~^]", ref)[0]
    remote = next((one for one in remotes if name.startswith(f"{one}/")), None)
    words = ["git", "fetch", *["--unshallow"] * is_shallow]
    if remote:
        words += [remote, f"+refs/heads/{name.removeprefix(f'{remote}/')}:refs/remotes/{name}"]
    elif remotes and name not in ("", "HEAD", "@") and not name.startswith("-"):
        words += [remotes[0], name if re.fullmatch("[0-9a-f]{40,64}", name) else f"{name}:{name}"]
    return f"Run `{shlex.join(words)}`." if is_shallow else f"Check the name, or run `{shlex.join(words)}`."
