"""The findings that a project has accepted: a tracked file with one sorted line for each, and no line numbers."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote, unquote

from tausik.coherence.api import CRASHED, Finding
from tausik.coherence.tree import Tree
from tausik.errors import TausikError
from tausik.git.content import blobs
from tausik.store.home import COHERENCE, HOME_NAME, ensure_home, write_whole

Key = tuple[str, str, str]  # path, code, subject
_NAME = "baseline.txt"
PATH = f"{HOME_NAME}/{COHERENCE}/{_NAME}"
_LARGEST = 16 << 20
_HEADING = "# Findings that do not block: PATH CODE SUBJECT. `tausik coherence --baseline` writes this file."


def key_of(finding: Finding) -> Key:
    return finding.path, finding.code, " ".join((finding.subject or finding.message).split())


def load(tree: Tree) -> Counter[Key]:
    try:
        lines = [line.strip() for line in _text(tree).decode("utf-8-sig").splitlines()]
    except (OSError, ValueError) as error:
        raise _invalid(f"cannot be read: {error}") from error
    keys = Counter[Key]()
    for row, line in enumerate(lines, 1):
        if line and not line.startswith("#"):
            try:
                fields = [unquote(field, errors="surrogatepass") for field in line.split()]
            except UnicodeDecodeError as error:
                raise _invalid(f"has a % escape that is not UTF-8 on line {row}") from error
            if len(fields) < 3 or line.startswith(("<<<<<<<", ">>>>>>>")):
                raise _invalid(f"has no PATH CODE SUBJECT on line {row}")
            keys[fields[0], fields[1].lower(), " ".join(fields[2:])] += 1
    return keys


def save(root: Path, findings: Iterable[Finding]) -> list[Path]:
    """Returns the files that it wrote."""
    keys = map(key_of, findings)
    lines = sorted(" ".join(map(_quoted, (path, code, *subject.split()))) for path, code, subject in keys)
    file, attributes = root / PATH, (root / PATH).with_name(".gitattributes")
    try:
        ensure_home(root)
        write_whole(file, "\n".join([_HEADING, *lines, ""]).encode())
        write_whole(attributes, f"{_NAME} merge=union\n".encode())
    except OSError as error:
        fix = "Check its permissions and the free disk space."
        raise TausikError("baseline-unwritable", f"cannot write {PATH}: {error.strerror}", fix) from error
    return [file, attributes]


def beyond(findings: Iterable[Finding], known: Counter[Key], tree: Tree) -> list[Finding]:
    """Each of `known` answers for one finding. One whose file is gone answers for the same in any other: a rename."""
    left, unmatched = Counter({key: count for key, count in known.items() if key[1] != CRASHED}), []
    for finding in findings:
        left[key := key_of(finding)] -= 1
        unmatched += [finding] * (left[key] < 0)
    moved = Counter(key[1:] for key in left.elements() if not tree.may_have(key[0]))
    new = []
    for finding in unmatched:
        moved[rest := key_of(finding)[1:]] -= 1
        new += [finding] * (moved[rest] < 0)
    return new


def _text(tree: Tree) -> bytes:
    if tree.content.is_on_disk:
        file = tree.root / PATH
        text = (file.read_bytes() if file.stat().st_size <= _LARGEST else None) if file.exists() else b""
    else:
        blob = tree.content.shared_in(COHERENCE).get(_NAME)
        text = blobs(tree.root, [blob], _LARGEST)[blob] if blob else b""
    if text is None:
        raise ValueError(f"it is larger than {_LARGEST >> 20} MiB")
    return text


def _quoted(word: str) -> str:
    escaped = (
        quote(char, errors="surrogatepass") if char in " %<>" or not char.isprintable() else char for char in word
    )
    text = "".join(escaped)
    return f"%23{text[1:]}" if text.startswith("#") else text


def _invalid(problem: str) -> TausikError:
    return TausikError("baseline-invalid", f"{PATH} {problem}", "Correct it, or run `tausik coherence --baseline`.")
