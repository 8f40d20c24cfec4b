"""tausik-trailer."""

import pytest

ALONE = {"SKIP": "tausik-verify,tausik-gates"}


def test_a_commit_names_its_task_once_and_the_task_lists_its_commits(either):
    either.try_commit("--allow-empty").passed()
    assert either.message() == "work"
    either.start()
    either.shell("git", "commit", "--allow-empty", "-m", "Round\n\n---\nmore", **ALONE).passed()
    either.shell("git", "commit", "--allow-empty", "--amend", "--no-edit", **ALONE).passed()
    assert either.message() == "Round\n\n---\nmore\n\nTausik-Task: job"
    either.shell("git", "commit", "--allow-empty", "--amend", "-m", "#12 Round", **ALONE).passed()
    assert either.message() == "#12 Round\n\nTausik-Task: job"
    commits = either.call("task", "show", "job")["commits"]
    assert commits == [{"id": either.git("rev-parse", "HEAD").strip(), "subject": "#12 Round"}]


@pytest.mark.parametrize("options", [["--verbose", "--signoff"], ["-m", " "]])
def test_an_empty_message_still_aborts(hooked, options):
    hooked.start()
    hooked.write({"README": "text\n"})
    hooked.git("add", "-A")
    hooked.shell("git", "commit", *options, GIT_EDITOR="true", **ALONE).refused("empty commit message")


def test_a_message_from_an_editor(hooked):
    hooked.start()
    hooked.write({"template.local": "Subject\n"})
    hooked.git("config", "commit.template", "template.local")
    hooked.shell("git", "commit", "--allow-empty", GIT_EDITOR="true", **ALONE).refused("did not edit")
    hooked.shell("git", "commit", "--allow-empty", "-v", GIT_EDITOR="sed -i.local s/Subject/Round/", **ALONE).passed()
    assert hooked.message() == "Round\n\nTausik-Task: job"


def test_merges_and_cherry_picks_where_pre_commit_filters_the_message_out(hooked):
    hooked.append(".pre-commit-config.yaml", "files: '[.]py$'\n")
    hooked.write({"tausik.toml": "require_task = true\n"})
    hooked.commit()
    for branch in ("one", "two"):
        hooked.git("switch", "-c", branch, "main")
        hooked.write({"README": branch})
        hooked.commit()
    hooked.shell("git", "cherry-pick", "one").refused("CONFLICT")
    hooked.git("add", "-A")
    hooked.shell("git", "cherry-pick", "--continue", GIT_EDITOR="true", **ALONE).passed()
    hooked.git("switch", "main")
    hooked.start()
    hooked.try_commit("--allow-empty", **ALONE).passed()
    assert hooked.message() == "work\n\nTausik-Task: job"
    hooked.shell("git", "merge", "-m", "Merge", "one", **ALONE).passed()
    assert hooked.message() == "Merge\n\nTausik-Task: job"


def test_a_rebase_does_not_give_old_commits_to_todays_task(hooked):
    hooked.write({"README": ""})
    hooked.commit()
    hooked.start()
    editors = {"GIT_SEQUENCE_EDITOR": "sed -i.old s/^pick/reword/", "GIT_EDITOR": "true"}
    hooked.shell("git", "rebase", "-i", "HEAD~", **editors, **ALONE).passed()
    assert hooked.message() == "work"


def test_require_task_with_the_close_before_the_commit(hooked):
    hooked.write({"tausik.toml": "require_task = true\n"})
    hooked.commit()
    hooked.write({".tausik/receipts/forged.json": "{}", "tausik.toml": ""})
    hooked.git("add", "-A")
    hooked.try_commit(**ALONE).refused("no-task")
    hooked.git("reset", "--hard")
    hooked.start()
    hooked.add_books()
    hooked.close_books()
    hooked.try_commit().passed(ran=())
    hooked.try_commit("--amend").passed(ran=())
    assert hooked.message() == "work\n\nTausik-Task: job\nTausik-Done: job"
    assert hooked.call("check", "--range", "HEAD~..")["passed"]
    hooked.write({"README": ""})
    hooked.git("add", "-A")
    hooked.try_commit(**ALONE).refused("no-task")


def test_require_task_with_the_close_after_the_commit(hooked):
    hooked.write({"tausik.toml": "require_task = true\n"})
    hooked.commit()
    hooked.start()
    hooked.add_books()
    hooked.try_commit().passed(ran={"test_books"})
    hooked.close_books()
    hooked.start(slug="next")
    hooked.try_commit().passed(ran=())
    assert hooked.message() == "work\n\nTausik-Task: job\nTausik-Done: job"
    assert hooked.call("check", "--range", "HEAD~2..")["passed"]


def test_a_commit_that_is_not_what_its_receipt_says_is_told_so(hooked):
    hooked.start()
    hooked.add_books()
    hooked.close_books()
    hooked.git("rm", "-q", "--cached", ".tausik/receipts/job.json")
    assert "its receipt is not staged" in hooked.try_commit().passed().text
    assert hooked.call("check", "--range", "HEAD~..")["findings"][0]["code"] == "no-receipt"
    hooked.write({"README": ""})
    hooked.git("add", "-A")
    assert "is for other content" in hooked.try_commit(**ALONE).passed().text
