"""Trailers in commit messages."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from tausik.git.commands import ask, records

_SCISSORS = re.compile(rb"^\S+ -{24} >8 -{24}$", re.MULTILINE)
_NO_COMMENTS = ("-c", "core.commentChar=\x01")


def is_blank(folder: Path, message: Path, *, was_edited: bool) -> bool:
    """Whether git is going to abort for lack of a message. A trailer would become the subject, and prevent that."""

    def words(text: bytes) -> list[bytes]:
        own = _SCISSORS.split(text)[0]
        lines = (ask(folder, "stripspace", "--strip-comments", given=own) if was_edited else own).splitlines()
        return [word for line in lines if not line.startswith(b"Signed-off-by: ") for word in line.split()]

    written = words(message.read_bytes())
    if not written or not was_edited:
        return not written
    template = folder / os.fsdecode(ask(folder, "config", "--path", "commit.template", may_fail=True).strip())
    return template.is_file() and words(template.read_bytes()) == written


def add_trailers(folder: Path, message: Path, trailers: Sequence[str], *, was_edited: bool) -> None:
    """Without an editor git keeps the lines that look like comments, such as "#12 Round half up"."""
    if not (text := message.read_bytes()).endswith(b"\n"):  # as a merge's; the trailer would join the subject
        message.write_bytes(text + b"\n")
    options = ["--in-place", "--no-divider", "--if-exists=addIfDifferent", *(f"--trailer={one}" for one in trailers)]
    ask(folder, *(() if was_edited else _NO_COMMENTS), "interpret-trailers", *options, "--", str(message))


def with_trailer(folder: Path, key: str, *limits: str) -> list[tuple[str, str, list[str]]]:
    """The id, the subject and the trailer's values of each commit that has it, newest first."""
    layout = f"--format=%H%n%s%n%(trailers:key={key},valueonly,unfold)"
    shown = ask(folder, "log", "-z", "--no-show-signature", "--fixed-strings", f"--grep={key}:", layout, *limits, "--")
    commits = (record.split("\n") for record in records(shown))
    return [(commit, subject, [*filter(None, values)]) for commit, subject, *values in commits if any(values)]
