"""tausik-coherence."""

from pathlib import Path

import pytest

from scratch import commit, git, repository, write
from tausik.coherence.commits import admit
from tausik.coherence.runner import record_baseline
from tausik.config.hooks import CONFIG, with_ours, without_ours
from tausik.git.staging import staged
from tausik.reasons import RefusedError

ENTRY = (Path(__file__).parents[2] / "docs/hooks.md").read_text().split("```yaml\n")[2].partition("```")[0]
PAGES = {"README.md": "[guide](guide.md) [old](old.md)\n", "guide.md": "", "shop/__init__.py": ""}


def refused(root):
    with pytest.raises(RefusedError) as refusal:
        admit(root, staged(root))
    return [reason.message for reason in refusal.value.reasons]


def test_a_real_commit_answers_for_the_links_to_what_it_deletes(hooked):
    hooked.write({**PAGES, CONFIG: f"repos:\n{ENTRY}"})
    hooked.commit()
    hooked.git("rm", "guide.md")
    assert "old.md" not in hooked.try_commit().refused("[broken-link] README.md:1", "guide.md").text
    assert "that is on record" in hooked.try_commit(TAUSIK_SKIP_HOOKS="1").passed().text
    hooked.write({"shop/unused.py": "", "shop/draft.py": "def ("})
    hooked.git("add", "shop")
    said = hooked.try_commit().passed().text
    assert "shop/unused.py:1: warn [orphan-module]" in said
    assert "not examined: shop/draft.py" in said


def test_what_is_staged_is_judged_and_not_the_work_tree(tmp_path):
    root = repository(tmp_path, PAGES)
    write(root, {"guide.md": "[next](next.md)\n"})
    assert admit(root, staged(root)).warnings == []
    git(root, "add", "guide.md")
    write(root, {"next.md": "", "guide.md": ""})
    assert refused(root) == ["guide.md:1: the link to next.md is broken: there is no next.md"]


def test_only_a_staged_baseline_counts(tmp_path):
    git(write(tmp_path, PAGES), "init")
    record_baseline(tmp_path)
    git(tmp_path, "add", "-A")
    assert admit(tmp_path, staged(tmp_path)).warnings == []
    git(tmp_path, "rm", "-r", "--cached", ".tausik")
    assert len(refused(tmp_path)) == 1


def test_a_merge_answers_only_for_what_neither_side_had(tmp_path):
    root = repository(tmp_path, PAGES)
    git(root, "switch", "-c", "side")
    commit(write(root, {"side.md": "[a](theirs.md) [b](guide.md)\n"}))
    git(root, "switch", "main")
    git(root, "mv", "README.md", "INTRO.md")
    assert admit(root, staged(root)).warnings == []
    git(root, "rm", "guide.md")
    commit(root)
    git(root, "merge", "--no-commit", "side")
    assert refused(root) == ["side.md:1: the link to guide.md is broken: there is no guide.md"]


def test_init_leaves_it_out_and_removes_it():
    assert b"coherence" not in with_ours(b"", [])
    with_all = with_ours(f"repos:\n{ENTRY}".encode(), [])
    assert b"tausik-verify" in with_all
    assert b"tausik" not in without_ours(with_all)
