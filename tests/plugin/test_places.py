"""Where a project lives, and what we leave in it."""

import os
import shutil
import site
import sysconfig
import venv
from pathlib import Path

from scratch import git, repository, write


def test_without_a_flag_no_file_is_written_and_nothing_is_said(shop, tmp_path):
    shop.plugins = ["no:cacheprovider"]
    shop.variables |= {"PYTHONDONTWRITEBYTECODE": "1"} | dict.fromkeys(["HOME", "TMPDIR"], str(tmp_path))
    before = set(tmp_path.rglob("*"))
    assert shop.plain().expect().said == []
    assert set(tmp_path.rglob("*")) == before


def test_without_a_flag_only_the_entry_point_is_imported(project):
    check = "assert not [name for name in sys.modules if name.startswith(('tausik.', 'git.', 'click', 'sqlite3'))]"
    project.write({"test_a.py": f"import sys\ndef test_modules():\n    {check}\n"})
    project.plain().expect(ran={"test_modules"})


def test_git_status_stays_clean_and_no_temporary_file_is_left(shop, tmp_path):
    repository(shop.root, {".gitignore": "__pycache__\n"})
    (temporary := tmp_path / "temporary").mkdir()
    shop.variables["TMPDIR"] = str(temporary)
    shop.run().expect()
    shop.run().expect(ran=())
    assert (shop.root / ".tausik/tausik.db").is_file()
    assert git(shop.root, "status", "--porcelain") == ""
    assert list(temporary.iterdir()) == []


def test_it_needs_no_git(shop, every_test, tmp_path):
    shop.variables["PATH"] = str(tmp_path / "empty")
    assert len(shop.run().expect(ran=every_test).said) == 1
    shop.spoil("shop/tax.py", 5)
    shop.run().expect(ran={"test_food"}, failed={"test_food"})


def test_a_moved_project_keeps_its_results(recorded):
    recorded.root = recorded.root.rename(recorded.root.with_name("moved"))
    recorded.run().expect(ran=())
    recorded.rewrite("shop/tax.py", 5)
    recorded.run().expect(ran={"test_food"})
    recorded.edit("shop/tax.py", "5 + 0", "5 + 10")
    recorded.run().expect(ran={"test_food"}, failed={"test_food"})


def test_a_copy_follows_its_own_files_and_not_the_original(recorded):
    recorded.root = shutil.copytree(recorded.root, recorded.root.with_name("copy"))
    recorded.plain("--tausik-all").expect()  # on bytecode that names the original's files
    recorded.spoil("shop/tax.py", 5)
    recorded.edit("tests/test_shipping.py", "== 499", "== 4990")
    recorded.run().expect(ran={"test_food", "test_fee"}, failed={"test_food", "test_fee"})


def test_a_run_from_a_subfolder_uses_the_projects_cache(recorded):
    recorded.spoil("shop/tax.py", 5)
    recorded.run(folder="tests").expect(failed={"test_food"})
    assert not (recorded.root / "tests/.tausik").exists()
    recorded.run().expect(ran={"test_food"}, failed={"test_food"})


def test_an_editable_install_of_a_sibling_package(shop, tmp_path):
    environment = str(tmp_path / "environment")
    venv.create(environment, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": environment, "platbase": environment})
    borrowed = "".join(f"import site; site.addsitedir({folder!r})\n" for folder in site.getsitepackages())
    sibling = write(tmp_path / "sibling/src", {"money/__init__.py": "def cents():\n    return 100\n"})
    write(Path(paths["purelib"]), {"borrowed.pth": borrowed, "_money.pth": f"{sibling}\n"})
    shop.python = shutil.which("python", path=paths["scripts"])
    shop.write({"tests/test_money.py": "import money\ndef test_cents():\n    assert money.cents() == 100\n"})
    shop.run().expect()
    shop.run().expect(ran=())
    shop.spoil("../sibling/src/money/__init__.py", 100)
    shop.run().expect(ran={"test_cents"}, failed={"test_cents"})
