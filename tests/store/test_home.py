import pytest

from scratch import git, repository, write
from tausik.store.home import ensure_home, write_whole


def test_git_status_stays_clean(tmp_path):
    root = repository(tmp_path, {"a.py": ""})
    write(ensure_home(root), {"cache/index": "data"})
    assert (root / ".tausik/cache/index").exists()
    assert git(root, "status", "--porcelain") == ""


def test_an_existing_ignore_file_is_kept(tmp_path):
    write(tmp_path, {".tausik/.gitignore": "cache/\n"})
    assert (ensure_home(tmp_path) / ".gitignore").read_text() == "cache/\n"


def test_an_ignore_file_that_a_full_disk_left_empty_is_filled(tmp_path):
    root = repository(tmp_path, {"a.txt": ""})
    write(root, {".tausik/.gitignore": "", ".tausik/tausik.db": ""})
    ensure_home(root)
    assert git(root, "status", "--porcelain") == ""


def test_a_write_that_fails_leaves_no_partial_file(tmp_path):
    write(tmp_path, {"folder/inner": ""})
    with pytest.raises(OSError, match="folder"):
        write_whole(tmp_path / "folder", b"text")
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]
