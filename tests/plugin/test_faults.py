"""A fault in our cache, our database or our code never hides or invents a failure."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from scratch import write


def truncate(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


def fill_with_garbage(file):
    file.write_bytes(b"garbage" * 1000)


def alter_records(file):
    content = file.read_bytes()
    assert b"test_food" in content
    file.write_bytes(content.replace(b"test_food", b"test_fool"))


def make_foreign(file):
    file.unlink()
    with closing(sqlite3.connect(file)) as db:
        db.execute("CREATE TABLE tasks (slug TEXT)")


def remarks(run):
    """What we said beyond the bare counts."""
    return [line for line in run.said if not line.endswith(("saved", "(nothing to run)"))]


@pytest.mark.parametrize("damage", [truncate, fill_with_garbage, alter_records, make_foreign])
def test_a_damaged_cache_runs_everything_says_so_and_heals(recorded, every_test, damage):
    for file in (recorded.root / ".tausik/cache").iterdir():
        damage(file)
    recorded.spoil("shop/tax.py", 5)
    (line,) = recorded.run().expect(ran=every_test, failed={"test_food"}).said
    assert "cache" in line
    recorded.run().expect(ran={"test_food"}, failed={"test_food"})


def test_damage_that_is_met_only_during_collection_heals_too(recorded):
    for file in (recorded.root / ".tausik/cache").iterdir():
        alter_records(file)
    assert len(remarks(recorded.run("tests/test_tax.py::test_food").expect(ran={"test_food"}))) == 1
    recorded.run("tests/test_tax.py::test_food").expect(ran={"test_food"})
    assert remarks(recorded.run("tests/test_tax.py::test_food")) == []


def test_a_read_only_cache(recorded):
    home = recorded.root / ".tausik"
    paths = [home, *home.rglob("*")]
    try:
        for path in paths:
            path.chmod(0o555)
        if os.access(home / "cache", os.W_OK):
            pytest.skip("permissions do not bind this user")
        recorded.run().expect(ran=())
        recorded.spoil("shop/tax.py", 5)
        for _ in range(2):
            assert len(remarks(recorded.run().expect(failed={"test_food"}))) == 1
    finally:
        for path in paths:
            path.chmod(0o755)


def test_a_cache_that_cannot_be_created(recorded, every_test):
    shutil.rmtree(recorded.root / ".tausik")
    recorded.write({".tausik": "a file"})
    assert "could not be stored" in recorded.run().expect(ran=every_test).said[-1]
    recorded.spoil("shop/tax.py", 5)
    recorded.run().expect(ran=every_test, failed={"test_food"})


@pytest.mark.parametrize("damage", [truncate, fill_with_garbage, make_foreign])
def test_a_damaged_or_foreign_database_is_reported_and_left_alone(recorded, damage):
    database = recorded.root / ".tausik/tausik.db"
    damage(database)
    content = database.read_bytes()
    runs = [recorded.run().expect()]
    recorded.spoil("shop/tax.py", 5)
    runs.append(recorded.run().expect(failed={"test_food"}))
    for run in runs:
        (line,) = remarks(run)
        assert "tausik.db" in line
    assert database.read_bytes() == content


INJECTOR = """\
import os
import pkgutil


def fail(*arguments, **options):
    raise RuntimeError("injected")


if target := os.environ.pop("FAULT", None):
    owner, _, name = target.rpartition(".")
    getattr(pkgutil.resolve_name(owner), name)
    setattr(pkgutil.resolve_name(owner), name, fail)
"""
TARGETS = {
    "starting": "tausik.selection.record.recorder.Recorder.start",
    "reading options": "pytest_tausik.options.scope_of",
    "planning": "tausik.selection.plan.Plan.load",
    "comparing sources": "tausik.selection.syntax.diff.Diff.__init__",
    "collecting": "tausik.selection.orders.PlannedOrders.passes_over",
    "deselecting": "tausik.selection.orders.PlannedOrders.reusable",
    "tracing": "tausik.selection.record.recorder.Recorder.entered",
    "closing a test": "tausik.selection.record.children.Children.gather",
    "reporting": "pytest_tausik.summary.details",
    "storing": "tausik.selection.index.Index.save",
    "recording the run": "tausik.proof.runs.record_run",
}


@pytest.mark.parametrize("target", TARGETS.values(), ids=TARGETS)
def test_a_fault_in_our_code(shop, tmp_path, target):
    shop.variables["PYTHONPATH"] = str(write(tmp_path / "plugins", {"injector.py": INJECTOR}))
    shop.plugins = ["injector"]
    shop.run().expect()
    shop.spoil("shop/tax.py", 5)
    shop.rewrite("shop/shipping.py", 499)
    shop.variables["FAULT"] = target
    run = shop.run().expect(failed={"test_food"})
    del shop.variables["FAULT"]
    shop.edit("shop/shipping.py", "499 + 0", "499 + 10")
    shop.run().expect(failed={"test_food", "test_fee"})
    assert ["injected" in line for line in remarks(run)] == [True]
