"""Checks the citations of closed tasks again, against the tests as they are now. It runs none."""

import ast
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from tausik.git.commands import ask, head
from tausik.git.content import Content, blobs, of_commit, of_work_tree
from tausik.git.ranges import Range, touching
from tausik.git.worktrees import find_worktree
from tausik.proof import receipts
from tausik.proof.forms import Source, name_in_file, on_disk, source_of
from tausik.proof.runs import last_whole_run
from tausik.proof.signings import LARGEST
from tausik.proof.suites import FAILED, by_function, file_of, function_of, is_live, suite_of, suite_on
from tausik.reasons import counted
from tausik.selection.graph import python_files
from tausik.selection.places import is_test_code
from tausik.selection.syntax.module import chain
from tausik.store.database import select
from tausik.store.home import HOME_NAME, RECEIPTS
from tausik.work.tasks import DONE

INTACT, MOVED, WEAKENED, SKIPPED, RED = "intact", "moved", "weakened", "skipped", "red"
ROTTED, NEVER_EXISTED, HISTORY_UNKNOWN = "rotted", "never-existed", "history-unknown"
_KEPT_RECEIPTS = """SELECT slug, receipt FROM tasks JOIN closures ON task = id
    WHERE slug NOT IN (SELECT value FROM json_each(?))"""
_IS_LOOSE = re.compile(r"assert(True|Greater|Less|Not|IsNot|IsInstance|In$)").match
Closures = Iterable[tuple[str, dict[str, Any]]]  # each task's slug, and what its receipt says


class Citation(NamedTuple):
    task: str
    criterion: int
    test: str
    status: str
    detail: str = ""
    now: str | None = None  # its present id, where it has moved
    commit: str | None = None  # that removed it

    @property
    def holds(self) -> bool:
        return self.status in (INTACT, MOVED)


class Audit(NamedTuple):
    tasks: int
    citations: list[Citation]
    not_examined: list[str]
    imported: list[str]  # tasks that were closed in the original TAUSIK, and so have no receipt to check


def audit(root: Path, *, uses_git: bool = True) -> Audit:
    auditor = _Auditor(root, uses_git and find_worktree(root) is not None)
    tasks, citations = auditor.weigh(auditor.closures())
    imported = [slug for (slug,) in select(root, "SELECT slug FROM tasks WHERE imported_at IS NOT NULL ORDER BY id")]
    if imported:
        auditor.not_examined.insert(0, f"{counted(len(imported), 'imported task')}, closed with no proof of ours")
    return Audit(tasks, citations, list(dict.fromkeys(auditor.not_examined)), imported)


def citations_in(root: Path, closures: Closures) -> list[Citation]:
    """For a caller that has verified the receipts itself."""
    return _Auditor(root, find_worktree(root) is not None).weigh(closures)[1]


class _Auditor:
    def __init__(self, root: Path, uses_git: bool) -> None:
        self._root, self.uses_git = root, uses_git
        self.not_examined: list[str] = []
        self._is_current = False  # whether the outcomes are of the work tree as it is
        self._on_disk = lru_cache(partial(on_disk, root))
        self._of_commit = cache(partial(of_commit, root))

    def weigh(self, closures: Closures) -> tuple[int, list[Citation]]:
        """How many there are, and their citations. Only those are kept, since all receipts take much memory."""
        count, cited = 0, list[tuple[Citation, str | None]]()
        for slug, closure in closures:
            count += 1
            cited += (
                (Citation(slug, number, test["id"], INTACT), self._blob_at_close(slug, closure, test))
                for number, criterion in enumerate(closure["criteria"], 1)
                for test in criterion["tests"]
            )
        ids = [blob for _, blob in cited if blob]
        texts = blobs(self._root, ids, LARGEST) if self.uses_git and ids else {}
        return count, [self._judge(citation, texts.get(blob or "")) for citation, blob in cited]

    def closures(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """From the receipts, which a fresh clone has too; for a task whose file is not here, from the database."""
        files = {file.stem: file for file in (self._root / HOME_NAME / RECEIPTS).glob("*.json")}
        kept = dict(select(self._root, _KEPT_RECEIPTS, json.dumps(list(files))))
        reopened = {slug for (slug,) in select(self._root, "SELECT slug FROM tasks WHERE status != ?", DONE)}
        for slug in sorted({*files, *kept} - reopened):
            text = _text_of(files[slug]) if slug in files else kept[slug].encode()
            checked = receipts.judge(text, Content(self._root, {}), {})
            if checked.closure:
                yield slug, checked.closure
            else:
                self.not_examined.append(f"the receipt of {slug}: {checked.message}")

    def _blob_at_close(self, slug: str, closure: dict[str, Any], test: dict[str, Any]) -> str | None:
        path = file_of(test["id"])
        blob = test.get("file") or closure["files"].get(path)
        if not blob and (commit := self._carriers.get(f"{HOME_NAME}/{RECEIPTS}/{slug}.json")):
            blob = self._of_commit(commit, self._root / path).files.get(path, "").partition(" ")[2]
        return blob if isinstance(blob, str) and re.fullmatch("[0-9a-f]+", blob) else None

    def _judge(self, citation: Citation, text: bytes | None) -> Citation:
        test, then = function_of(citation.test), source_of(text)
        if not self._exists(test, then):
            heir = self._heir_of(test, then)
            if heir is None:
                return self._gone(citation, is_unwritten=bool(text) and name_in_file(test) not in then)
            citation = citation._replace(status=MOVED, now=heir + citation.test[len(test) :])
        status, detail = (
            self._outcome(citation.now or citation.test, then) or self._weakening(citation, then) or (None, "")
        )
        if status is None and name_in_file(test) not in then:
            self.not_examined.append(f"whether {test} was weakened: its text at the close is not to be had")
        return citation._replace(status=status or citation.status, detail=detail)

    def _exists(self, test: str, then: Source) -> bool:
        path, name = file_of(test), name_in_file(test)
        now = self._on_disk(path)
        if (test in self._outcomes and self._is_current) or name in now:
            return True
        # Inherited, generated or a doctest: only a run could tell that it is gone.
        is_unwritten = not self._is_current and name not in then and (bool(then.text) or test in self._outcomes)
        return is_unwritten and (self._root / path).is_file()

    def _outcome(self, test: str, then: Source) -> tuple[str, str] | None:
        function, name, now = function_of(test), name_in_file(test), self._on_disk(file_of(test))
        cases = self._outcomes.get(function, {})
        found = [outcome for case, outcome in cases.items() if test in (case, function)]
        when = "" if self._is_current else " in the last whole run"
        if FAILED in found:
            return RED, f"it fails{when}"
        if found and not any(map(is_live, found)):
            return SKIPPED, f"the last whole run has it as {found[0]}"
        if self._is_current and not found:
            return (WEAKENED, "that case is gone") if cases else (SKIPPED, "it is no longer collected")
        if not self._is_current and name in now and _is_marked_off(now, name):
            # It passed at its close, so a mark that it had then is for another platform.
            was_marked = name in then and _is_marked_off(then, name)
            return None if was_marked or not then.text else (SKIPPED, "it has a new mark that skips it")
        return None

    def _weakening(self, citation: Citation, then: Source) -> tuple[str, str] | None:
        test = citation.now or citation.test
        old, new, now = name_in_file(citation.test), name_in_file(test), self._on_disk(file_of(test))
        if old not in then or new not in now or then is now:
            return None
        before, after = Counter(then.checks(old)), Counter(now.checks(new))
        if (missing := before.total() - after.total()) > 0:
            return WEAKENED, f"it lost {counted(missing, 'assertion')}: {next(iter(before - after))}"
        if now.ways_out(new) > then.ways_out(old):
            return WEAKENED, "it has a new return, skip or condition"
        if loosened := _loosened(before - after, after - before, after):
            return WEAKENED, f"it no longer holds {loosened} to a value"
        return (citation.status, "its checks were rewritten") if before - after else None

    def _heir_of(self, test: str, then: Source) -> str | None:
        """The one test with its body; of several, the one with its name. Else a namesake that shares a check."""
        name = name_in_file(test)
        if name not in then:
            return None
        namesakes = self._by_name.get(name.rpartition("::")[2], [])
        twins = self._by_body.get(then.body(name), [])
        checks = set(then.checks(name))
        related = [one for one in namesakes if checks & set(self._on_disk(file_of(one)).checks(name_in_file(one)))]
        return next((some[0] for some in (twins, [*{*twins} & {*namesakes}], related) if len(some) == 1), None)

    def _gone(self, citation: Citation, *, is_unwritten: bool) -> Citation:
        path, name = file_of(citation.test), name_in_file(citation.test)
        if not self.uses_git:
            return citation._replace(status=HISTORY_UNKNOWN, detail="it is gone, and git was not asked")
        word = re.split(r"::|\.", name)[-1]
        last, file = head(self._root), f":(literal){self._root.resolve() / path}"
        if last and name in source_of(of_commit(self._root, last, self._root / path).committed_text(path)):
            return citation._replace(status=ROTTED, detail="its removal is not committed yet")
        # It may have gone with its class.
        defined = f"(def|class) +({'|'.join(map(re.escape, {word, name.partition('::')[0]}))})[^A-Za-z0-9_]"
        log = ("log", "--no-renames", "--no-textconv", "--no-show-signature", "--no-patch", "--format=%H %s")
        for line in (
            ask(self._root, *log, f"-G{defined}", "--", file, may_fail=True).decode(errors="replace").splitlines()
        ):
            commit, _, subject = line.partition(" ")
            before = ask(self._root, "rev-parse", "--verify", "--quiet", f"{commit}^", may_fail=True).decode().strip()
            source = source_of(of_commit(self._root, before or None, self._root / path).committed_text(path))
            if name in source or (is_unwritten and re.search(defined, source.text.decode(errors="replace"))):
                return citation._replace(status=ROTTED, detail=f"removed by {commit[:12]} {subject}", commit=commit)
        if ask(self._root, "rev-parse", "--is-shallow-repository").strip() == b"true":
            return citation._replace(
                status=HISTORY_UNKNOWN, detail="it is gone; run `git fetch --unshallow` to see why"
            )
        return citation._replace(status=NEVER_EXISTED, detail="no commit of this branch has had it")

    @cached_property
    def _outcomes(self) -> dict[str, dict[str, str | None]]:
        run = last_whole_run(self._root)
        suite = suite_on(self._root, of_work_tree(self._root).id) if run and self.uses_git else None
        self._is_current = bool(suite and suite.is_complete and all("::" in test for test in suite.failures))
        if not self._is_current:
            self.not_examined.append("which tests are red now: no whole run is of this content; run `tausik verify`")
        suite = suite or (run and suite_of(self._root, run))
        return by_function(suite.outcomes) if suite else {}

    @cached_property
    def _carriers(self) -> dict[str, str]:
        last = head(self._root) if self.uses_git else None
        return touching(self._root, Range(None, None, last), self._root / HOME_NAME / RECEIPTS) if last else {}

    @cached_property
    def _written(self) -> list[tuple[str, Source, str]]:
        paths = of_work_tree(self._root).files if self.uses_git else python_files(self._root)
        sources = ((path, self._on_disk(path)) for path in paths if path.endswith(".py") and is_test_code(path))
        return [
            (f"{path}::{name}", source, name)
            for path, source in sources
            for name in source.functions
            if name.rpartition("::")[2].startswith("test")
        ]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for test, _, name in self._written:
            found[name.rpartition("::")[2]].append(test)
        return found

    @cached_property
    def _by_body(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for test, source, name in self._written:
            found[source.body(name)].append(test)
        return found


def _text_of(file: Path) -> bytes | None:
    return file.read_bytes() if file.is_file() and file.stat().st_size <= LARGEST else None


def _is_marked_off(source: Source, name: str) -> bool:
    """By a mark of its own, of its class or of its file, or by a skip of the whole file."""
    body, holders = source.statements, name.split("::")[:-1]
    marks: list[ast.expr] = [one.value for one in body if isinstance(one, ast.Expr)]
    for holder in (None, *holders):
        for one in body:
            if isinstance(one, ast.ClassDef) and one.name == holder:
                body, marks = one.body, [*marks, *one.decorator_list]
        marks += (one.value for one in body if isinstance(one, ast.Assign) and chain(one.targets[0]) == ("pytestmark",))
    each = (one for mark in marks for one in getattr(mark, "elts", [mark]))
    words = (chain(one.func if isinstance(one, ast.Call) else one)[-1] for one in each)
    return source.is_marked_off(name) or any(word.startswith(("skip", "xfail")) for word in words)


def _loosened(lost: Iterable[str], gained: Iterable[str], present: Iterable[str]) -> str | None:
    """What was compared with a value, and is now only true, not None, or within a bound."""
    pinned = {subject for subject, is_exact in map(_subject, lost) if is_exact}
    loose = {subject for subject, is_exact in map(_subject, gained) if not is_exact}
    kept = {subject for subject, is_exact in map(_subject, present) if is_exact}
    return min(pinned & loose - kept, default=None)


def _subject(check: str) -> tuple[str, bool]:
    """What a check is about, and whether only one value passes. `== True` is no more exact than truth."""
    try:
        node = ast.parse(check, mode="eval").body
    except SyntaxError:  # a raise, or one case of a loop
        return check, False
    if isinstance(node, ast.Compare):
        sides, is_exact = [node.left, node.comparators[0]], isinstance(node.ops[0], ast.Eq)
    elif isinstance(node, ast.Call) and node.args and chain(node.func)[-1].startswith("assert"):
        sides, is_exact = node.args[:2], not _IS_LOOSE(chain(node.func)[-1])
    else:
        return check, False
    subject = next((side for side in sides if not isinstance(side, ast.Constant)), sides[0])
    values = [side.value for side in sides if isinstance(side, ast.Constant)]
    is_identity = isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Is)
    return ast.unparse(subject), (is_exact or is_identity) and not any(value is True for value in values)
