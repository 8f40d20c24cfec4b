"""`--tausik-shard`, and `tausik cache merge`."""

import random
import shutil

import pytest

from tausik.git.content import of_work_tree
from tausik.proof.suites import is_clean
from tausik.selection.shares import Share


def on_machines(project, count, *options):
    """Each shard runs in a copy of its own. Returns the runs, and the folders of their caches."""
    home, runs, caches = project.root, [], []
    for number in range(1, count + 1):
        project.root = shutil.copytree(home, home.with_name(f"machine-{number}"), dirs_exist_ok=True)
        runs.append(project.plain(f"--tausik-shard={number}/{count}", *options))
        caches.append(project.root / ".tausik/cache")
    project.root = home
    return runs, caches


def test_shards_run_each_selected_test_once_and_join_into_one_proof(adopted, every_test):
    runs, caches = on_machines(adopted, 3)
    assert sorted(name for run in runs for name in run.expect().ran) == sorted(every_test)
    content = of_work_tree(adopted.root).id
    merged = adopted.call("cache", "merge", *caches[1:])
    assert (merged["missing"], merged["incomplete"]) == ([1], "shard 1 left no result")
    assert not is_clean(adopted.root, content)
    assert adopted.tausik("cache", "merge", *caches).returncode == 0
    assert is_clean(adopted.root, content)
    adopted.run().expect(ran=())
    adopted.spoil("shop/tax.py", 5)
    adopted.rewrite("shop/shipping.py", 4)
    runs, _ = on_machines(adopted, 2)
    assert sorted(name for run in runs for name in run.ran) == ["test_days", "test_food"]
    merged = adopted.call("cache", "merge", *caches)  # the third is of the earlier content
    assert (merged["incomplete"], merged["ran"], merged["reused"]) == (None, 2, 2)
    assert merged["failed"] == ["tests/test_tax.py::test_food"]
    assert any("passed over" in note for note in merged["notes"])
    adopted.run().expect(ran={"test_food"}, failed={"test_food"})


def test_shards_in_one_folder_and_under_xdist_make_the_same_deal(recorded, every_test):
    recorded.configure("addopts = -p xdist.plugin")
    runs = [
        recorded.plain("--tausik-all", "--tausik-shard=1/2"),
        recorded.plain("--tausik-all", "--tausik-shard=2/2", "-n1"),
    ]
    assert sorted(name for run in runs for name in run.expect().ran) == sorted(every_test)
    assert all(run.ran for run in runs)
    assert recorded.call("cache", "merge", ".tausik/cache")["incomplete"] is None
    assert recorded.refusal("cache", "merge", ".tausik/cache") == "no-shards"


def test_shards_that_ran_less_or_made_another_deal_prove_nothing(recorded):
    recorded.rewrite("shop/tax.py", 5)
    _, caches = on_machines(recorded, 2, "-k", "not other")
    assert "ran less" in recorded.call("cache", "merge", *caches)["incomplete"]
    (caches[0] / "shard-1-of-2").write_bytes(b"garbage")
    assert recorded.call("cache", "merge", *caches)["missing"] == [1]
    recorded.plain("--tausik-shard=2/2").expect(ran=())
    shutil.move(recorded.root / ".tausik/cache", recorded.root.with_name("second"))
    recorded.plain("--tausik-shard=1/2").expect()
    assert "no shard ran 2 tests" in recorded.call("cache", "merge", "../second", ".tausik")["incomplete"]


@pytest.mark.parametrize("text", ["0/2", "3/2", "2"])
def test_a_shard_that_is_none(project, text):
    assert "is not I/N" in project.plain(f"--tausik-shard={text}").expect(code=4).text


def test_the_deal_is_whole_and_even_in_any_order():
    chance = random.Random(9)
    for shards in (1, 2, 4, 7):
        timings = {
            f"f{file}": {
                f"f{file}::{test}": (chance.expovariate(1), False) for test in range(chance.choice([3, 20, 300]))
            }
            for file in range(12)
        }
        timings["ordered"] = {f"ordered::{test}": (1.0, test == 0) for test in range(40)}
        tests = [(path, nodeid) for path, known in timings.items() for nodeid in known]
        deal = [
            Share(one, shards, timings).among(chance.sample(tests, len(tests)), set()) for one in range(1, shards + 1)
        ]
        assert sorted(nodeid for own in deal for nodeid in own) == sorted(nodeid for _, nodeid in tests)
        assert any(own >= timings["ordered"].keys() for own in deal)
        loads = [sum(timings[path][nodeid][0] for path, nodeid in tests if nodeid in own) for own in deal]
        assert max(loads) < min(loads) * 1.05
