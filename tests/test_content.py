import os
import random

from scratch import commit, git, repository, write
from tausik.git.checkout import checkout
from tausik.git.content import of_commit, of_work_tree

NAMES = ["a.py", "b", "b/c.py", "налог 1.txt", "d/e/f", "x.log", "__pycache__/a.pyc", ".tausik/receipts/r.json"]


def test_the_work_tree_is_always_what_a_commit_of_it_would_be(tmp_path):
    root, chance = repository(tmp_path, {".gitignore": "*.log\n"}), random.Random(7)
    git(root, "config", "core.autocrlf", "true")
    ids = set()
    for _ in range(25):
        for name in chance.sample(NAMES, 3):
            file = root / name
            if file.is_dir():
                git(root, "rm", "-rfq", "--ignore-unmatch", name)
            elif file.parent.is_file():
                file.parent.unlink()
                write(root, {name: ""})
            elif chance.random() < 0.3:
                file.unlink(missing_ok=True)
            else:
                write(root, {name: chance.choice(["one\n", "one\r\n", "two\n"])})
                file.chmod(chance.choice([0o644, 0o755]))
        objects = git(root, "count-objects")
        content = of_work_tree(root)
        assert git(root, "count-objects") == objects
        git(root, "add", "-A")
        git(root, "commit", "--allow-empty", "-m", "work")
        assert content.files == of_commit(root, "HEAD").files
        assert not any(path.startswith((".tausik", "__")) or path.endswith(".log") for path in content.files)
        ids.add(content.id)
    assert len(ids) > 15


def test_an_edit_inside_a_submodule_is_other_content(tmp_path):
    root, inner = repository(tmp_path / "main", {"a": ""}), repository(tmp_path / "inner", {"b": ""})
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", inner, "lib")
    commit(root)
    assert of_work_tree(root).id == of_commit(root, "HEAD").id
    write(root, {"lib/b": "edited"})
    assert of_work_tree(root).differences(of_commit(root, "HEAD")) == ["lib"]


def test_a_checkout_has_the_content_and_the_ignored_files_and_harms_neither(tmp_path):
    root = repository(tmp_path, {".gitignore": "made*\n", "a.py": "old"})
    write(root, {"a.py": "new", "b.py": "", "made.py": "version", "made/data": "data"})
    with checkout(of_commit(root, "HEAD")) as elsewhere:
        assert sorted(os.listdir(elsewhere)) == [".git", ".gitignore", "a.py", "made", "made.py"]
        assert [(elsewhere / name).read_text() for name in ("a.py", "made/data")] == ["old", "data"]
    assert (root / "made/data").exists()
    assert git(root, "status", "--porcelain") == " M a.py\n?? b.py\n"
