import os
import subprocess
import sys

import pytest

from scratch import commit, git, repository, write
from tausik.errors import TausikError
from tausik.git.commands import changed_paths
from tausik.git.worktrees import linked_worktree


@pytest.fixture
def root(tmp_path):
    return repository(tmp_path / "main", {".gitignore": "*.log\n", "a.py": "a", "b.py": "b", "sub/c.py": "c"})


def refusal_code(folder, ref):
    with pytest.raises(TausikError) as refusal:
        changed_paths(folder, ref)
    return refusal.value.code


def test_committed_staged_unstaged_and_untracked_changes_all_count(root):
    git(root, "switch", "-c", "topic")
    commit(write(root, {"committed.py": ""}))
    git(write(root, {"a.py": "staged"}), "add", "a.py")
    write(root, {"a.py": "a", "b.py": "unstaged", "new/налог 1.py": "", "ignored.log": ""})
    assert changed_paths(root, "main") == ["a.py", "b.py", "committed.py", "new/налог 1.py"]


def test_what_the_other_branch_did_since_does_not_count(root):
    git(root, "branch", "topic")
    commit(write(root, {"a.py": "upstream"}))
    git(root, "switch", "topic")
    assert changed_paths(root, "main") == []


def test_a_rename_is_listed_under_both_names(root):
    git(root, "mv", "a.py", "z.py")
    assert changed_paths(root, "HEAD") == ["a.py", "z.py"]


def test_paths_are_relative_to_the_project_whatever_git_is_set_to(root):
    git(root, "config", "diff.relative", "true")
    write(root, {"a.py": "edited", "sub/c.py": "edited", "new.py": ""})
    assert changed_paths(root / "sub", "HEAD") == ["../a.py", "../new.py", "c.py"]


@pytest.mark.parametrize("ref", ["nowhere", "", "--all", "--output=written", "^main", "HEAD:a.py", "main..main"])
def test_what_names_no_commit_is_refused(root, ref):
    assert refusal_code(root, ref) == "unknown-ref"
    assert git(root, "status", "--porcelain") == ""


def test_unrelated_history_is_refused(root):
    git(root, "switch", "--orphan", "other")
    commit(write(root, {"other.py": ""}))
    assert refusal_code(root, "main") == "no-merge-base"


def test_a_folder_outside_git_is_refused(tmp_path):
    assert refusal_code(tmp_path, "main") == "no-repository"


def test_a_missing_git_program_is_refused(root):
    script = "import pathlib, tausik.git.commands as git; git.changed_paths(pathlib.Path(), 'main')"
    done = subprocess.run([sys.executable, "-c", script], cwd=root, env={**os.environ, "PATH": ""}, capture_output=True)
    assert b"TausikError: the git program was not found" in done.stderr


def test_a_linked_worktree_knows_its_twin(root, tmp_path):
    git(root, "worktree", "add", tmp_path / "topic")
    assert linked_worktree(tmp_path / "topic/sub") == ("topic", root / "sub")
    assert linked_worktree(root / "sub") is None
    assert linked_worktree(tmp_path) is None


def test_the_worktrees_of_a_bare_repository_meet_inside_it(root, tmp_path):
    git(tmp_path, "clone", "--bare", root, "bare.git")
    git(tmp_path / "bare.git", "worktree", "add", tmp_path / "topic")
    assert linked_worktree(tmp_path / "topic") == ("topic", tmp_path / "bare.git")


def test_a_submodule_is_a_repository_of_its_own(root, tmp_path):
    library = repository(tmp_path / "library", {"x.py": ""})
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", library, "vendor")
    git(root / "vendor", "worktree", "add", tmp_path / "topic")
    assert linked_worktree(root / "vendor") is None
    assert linked_worktree(tmp_path / "topic") == ("topic", root / "vendor")
