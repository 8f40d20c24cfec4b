"""Clones of one bare repository, whose project shares its records."""

import shutil
import subprocess
from contextlib import chdir

import pytest

from knowledge.conftest import Terminal, blank, terminal
from scratch import git
from tausik.sync.sharing import share

__all__ = ["blank", "terminal"]


class Clone(Terminal):
    """A work tree, with the command line run in it."""

    def __init__(self, root, capsys):
        super().__init__(capsys)
        self.root = root

    def text(self, line, *more, code=0):
        __tracebackhide__ = True
        with chdir(self.root):
            return super().text(line, *more, code=code)

    def sql(self, statement, *values):
        with chdir(self.root):
            return super().sql(statement, *values)

    def git(self, *arguments):
        try:
            return git(self.root, *arguments)
        except subprocess.CalledProcessError as error:
            error.add_note(error.stdout + error.stderr)
            raise

    def commit(self):
        """Only what is staged."""
        self.git("commit", "--allow-empty", "-m", "work")

    def pull(self, how="--no-rebase"):
        self.commit()
        self.git("pull", how, "--no-edit", "origin", "main")

    def push(self):
        self.pull()
        self.git("push", "origin", "HEAD:main")

    def worktree(self, name):
        self.git("worktree", "add", "-b", name, self.root.with_name(name))
        return Clone(self.root.with_name(name), self._capsys)

    def staged(self):
        """The names of the state files, without their uids."""
        paths = self.git("diff", "--cached", "--name-only", "--no-renames").split()
        return sorted(path.rpartition("/")[2].rpartition("-")[0] for path in paths if path.endswith(".md"))

    def file(self, start):
        (found,) = self.root.glob(f".tausik/state/*/{start}-{'?' * 12}.md")
        return found

    def files(self):
        return {file.name: file.read_bytes() for file in self.root.glob(".tausik/state/*/*.md")}

    def edit(self, start, old, new):
        text = self.file(start).read_text("utf-8")
        assert old in text
        self.file(start).write_text(text.replace(old, new), "utf-8")

    def task(self, slug):
        return self("task show", slug)

    def slugs(self):
        return {row["slug"] for row in self("task list --full")["rows"]}

    def journal(self, slug):
        return [line["message"] for line in self("task logs", slug)["journal"]]

    def remember(self, title, content="Some words"):
        return self("memory add gotcha", title, content)["id"]

    def redact(self, text):
        return self("redact --label name --reason private --apply --pattern", text)

    def holds(self, text):
        """In the bytes of its database or of a state file."""
        files = [*self.root.glob(".tausik/**/*"), *self.root.glob(".git/tausik/*")]
        return any(text.encode() in file.read_bytes() for file in files if file.is_file())


@pytest.fixture(scope="session")
def published(blank, tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"):
            patch.delenv(name, raising=False)
        share(shutil.copytree(blank, folder / "first"))
    git(folder / "first", "commit", "-m", "share")
    git(folder, "clone", "--bare", "--template=", "first", "origin")
    return folder / "origin"


@pytest.fixture
def at(capsys):
    return lambda root: Clone(root, capsys)


@pytest.fixture
def clone(published, tmp_path, at):
    shutil.copytree(published, tmp_path / "origin")

    def make(name):
        git(tmp_path, "clone", "--template=", "origin", name)
        return at(tmp_path / name)

    return make


@pytest.fixture
def one(clone):
    return clone("one")


@pytest.fixture
def two(clone):
    return clone("two")


@pytest.fixture
def alone(blank, tmp_path, at):
    """A project that does not share."""
    return at(shutil.copytree(blank, tmp_path / "alone"))
