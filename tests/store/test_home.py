from scratch import git, repository, write
from tausik.store.home import ensure_home


def test_git_status_stays_clean(tmp_path):
    root = repository(tmp_path, {"a.py": ""})
    write(ensure_home(root), {"cache/index": "data"})
    assert (root / ".tausik/cache/index").exists()
    assert git(root, "status", "--porcelain") == ""


def test_an_existing_ignore_file_is_kept(tmp_path):
    write(tmp_path, {".tausik/.gitignore": "cache/\n"})
    assert (ensure_home(tmp_path) / ".gitignore").read_text() == "cache/\n"
