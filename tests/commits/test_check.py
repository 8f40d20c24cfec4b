"""`tausik check`, in a fresh clone."""

import base64
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from scratch import git
from tausik.cli.main import run
from tausik.proof import keys, receipts

RECEIPT = ".tausik/receipts/job.json"
DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture(scope="session")
def closed_pattern(pattern, tmp_path_factory, make_hooked):
    home = shutil.copytree(pattern, tmp_path_factory.mktemp("closed"), dirs_exist_ok=True)
    shop = make_hooked(home)
    shop.git("switch", "-c", "topic")
    criteria = ["--ac", "books are free", "--ac", "a | b ::error::<b>[x](y)</b> 100%"]
    shop.call("task", "quick", "Books", "--slug", "job", "--goal", "a goal", *criteria, "--start")
    shop.add_books()
    shop.close("tests/test_books.py::test_books", "manual: read it").closed()
    shop.commit()
    return home


@pytest.fixture
def topic(closed_pattern, home, make_hooked):
    """On the branch `topic`, one commit ahead of main, which closes the task `job`."""
    shutil.copytree(closed_pattern, home, dirs_exist_ok=True)
    return make_hooked(home)


@pytest.fixture
def check(topic, monkeypatch, capsys):
    """Without --run, in this process."""

    def call(span="main..HEAD", *options):
        monkeypatch.chdir(topic.root)
        capsys.readouterr()
        code = run(["check", "--range", span, *(options or ["--json"])])
        printed = capsys.readouterr().out
        if options:
            return printed
        report = json.loads(printed)
        assert code == (not report.get("passed"))
        return report

    return call


def codes(report, level="error"):
    return [finding["code"] for finding in report["findings"] if finding["level"] == level]


def clone(topic, *options):
    git(topic.root.parent, "clone", *options, topic.root.as_uri(), "clone")
    topic.root = topic.root.with_name("clone")
    topic.variables["WITNESS"] = f"{topic.root}/../witness"


def test_a_fresh_clone_needs_no_database_and_no_key(topic, check, home):
    clone(topic)
    shutil.rmtree(home / ".tausik")
    report = check("origin/main..HEAD")
    assert (report["passed"], report["proven_by"], report["changed_after_receipt"]) == (True, RECEIPT, [])
    assert codes(report, "notice") == ["manual-evidence"]
    assert "tests/test_books.py::test_books (seen red)" in check("origin/main...", "--format=text")
    assert check("HEAD..HEAD")["passed"]
    assert topic.git("status", "--porcelain", "--ignored") == ""
    assert not (home / ".tausik").exists()


def test_a_reword_and_a_squash_keep_the_receipt_and_a_rebase_needs_a_run(topic, check):
    topic.unhooked("commit", "--amend", "-m", "reworded")
    assert check()["passed"]
    topic.git("switch", "-c", "squashed", "main")
    topic.git("merge", "--squash", "topic")
    topic.commit()
    assert check()["passed"]
    topic.git("switch", "main")
    topic.rewrite("shop/tax.py", 5)
    topic.commit()
    topic.unhooked("rebase", "main", "topic")
    report = check()
    assert codes(report) == ["not-proven"]
    assert "the code around them has changed" in report["receipts"][0]["message"]
    cache = topic.root / ".tausik/cache"
    clone(topic)
    shutil.copytree(cache, topic.root / ".tausik/cache")
    topic.witness.write_text("")
    report = topic.call("check", "--range", "origin/main..HEAD", "--run")
    assert (report["passed"], report["proven_by"], report["suite"]) == (True, "--run", {"passed": 5})
    assert report["receipts"][0]["rerun"] == {"tests/test_books.py::test_books": "passed"}
    assert set(topic.witness.read_text().split()) == {"pytest", "test_food", "test_books"}


def test_what_changed_after_the_receipt_and_what_was_lost(topic, check):
    topic.edit("tests/test_tax.py", "def test_food", "@__import__('pytest').mark.skip\ndef test_food")
    topic.edit("tests/test_tax.py", "def test_other", "def test_renamed")
    topic.git("rm", "-q", "tests/test_books.py")
    topic.edit("tests/test_shipping.py", "assert fee() == 499", "fee()")
    topic.write({"tausik.toml": "[gates.ruff]\nenabled = false\n"})
    topic.commit()
    read, ran = check(), topic.call("check", "--range", "main..HEAD", "--run")
    assert codes(read) == ["not-proven"]
    assert codes(ran) == ["bad-citation"]
    for report in (read, ran):
        changed = ["tausik.toml", "tests/test_books.py", "tests/test_shipping.py", "tests/test_tax.py"]
        assert report["changed_after_receipt"] == changed
        assert codes(report, "warning") == ["tests-lost", "settings-weakened"]
        (lost,) = (finding["details"] for finding in report["findings"] if finding["code"] == "tests-lost")
        assert sorted(re.findall(r"::(\w+) (is now skipped|lost 1)", " ".join(lost))) == [
            ("test_fee", "lost 1"),
            ("test_food", "is now skipped"),
        ]
        assert len(lost) == 2


def test_a_red_head_fails_under_run_and_edits_have_to_be_committed(topic):
    topic.spoil("shop/tax.py", 5)
    assert topic.refusal("check", "--range", "main..HEAD", "--run") == "not-checked-out"
    topic.commit()
    assert codes(topic.call("check", "--range", "main..HEAD", "--run")) == ["tests-red"]
    report = topic.call("check", "--range", "HEAD..HEAD", "--run")
    assert (report["passed"], codes(report, "notice")) == (True, ["red-at-baseline"])


def test_a_close_does_not_excuse_what_the_range_itself_broke(topic, check):
    topic.spoil("shop/tax.py", 5)
    topic.commit()
    topic.start(slug="later")
    topic.write({"README": ""})
    topic.close("manual: read it", slug="later").closed()
    topic.commit()
    assert codes(check()) == ["tests-red"]
    assert check("HEAD~..HEAD")["passed"]


def test_a_close_whose_files_were_never_committed(topic, check):
    topic.start(slug="later")
    topic.write({"README": ""})
    topic.close("manual: read it", slug="later").closed()
    topic.unhooked("commit", "-am", "the receipt alone")
    for span in ("main..HEAD", "HEAD~..HEAD"):
        assert (codes(check(span)), check(span)["changed_after_receipt"]) == (["not-proven"], ["README"])


def test_a_later_task_may_rename_a_cited_test(topic):
    topic.start(slug="later")
    topic.edit("tests/test_books.py", "def test_books", "def test_free")
    topic.close("manual: read it", slug="later").closed()
    topic.write({"README": "what a merge with main brings"})
    topic.commit()
    report = topic.call("check", "--range", "main..HEAD", "--run")
    assert (report["passed"], codes(report, "warning")) == (True, ["bad-citation"])


def test_run_does_not_rest_on_a_run_in_another_environment(topic):
    topic.write({"tests/test_mode.py": "import os\n\n\ndef test_mode():\n    assert 'MODE' not in os.environ\n"})
    topic.commit()
    topic.run().expect()
    topic.variables["MODE"] = "1"
    assert codes(topic.call("check", "--range", "HEAD~..HEAD", "--run")) == ["tests-red"]


def test_an_altered_a_copied_and_a_missing_receipt(topic, check):
    shutil.copy(topic.root / RECEIPT, topic.root / ".tausik/receipts/other.json")
    topic.commit()
    assert codes(check()) == ["receipt-altered"]
    topic.git("reset", "--hard", "HEAD~")
    topic.edit(RECEIPT, "books are free", "books are dear")
    topic.commit()
    assert codes(check()) == ["receipt-altered", "not-proven"]
    topic.git("rm", "-q", RECEIPT)
    topic.commit()
    assert codes(check()) == codes(check("HEAD~..HEAD")) == ["no-receipt", "not-proven"]
    topic.git("reset", "--hard", "HEAD~2")
    topic.unhooked("revert", "--no-edit", "HEAD")
    assert (codes(check()), codes(check(), "notice")) == (["not-proven"], ["task-reverted"])


def test_a_redacted_receipt_is_no_new_close(topic, check):
    topic.write({"tausik.toml": "require_task = true\n"})
    topic.commit()
    topic.call("redact", "--pattern", "are free", "--label", "price", "--reason", "private", "--apply")
    topic.try_commit(SKIP="tausik-verify,tausik-gates").refused("no-task")
    topic.commit()
    assert check("HEAD~..HEAD")["receipts"] == []
    assert "AC-1: (taken out)" in check("main..HEAD", "--format=text")
    topic.edit(RECEIPT, "read it", "ran it")
    topic.commit()
    assert "receipt-altered" in codes(check("HEAD~..HEAD"))


def sign_again(topic, key, **fields):
    closure = topic.call("receipt", "show", "job")
    (topic.root / RECEIPT).write_bytes(receipts.sign(closure["content"], closure["closure"] | fields, key))
    keys.publish(topic.root, key.public_key())
    topic.commit()


def test_a_newcomers_key_is_trusted_once_it_is_merged(topic, check):
    waiver = {"code": "never-red", "because": "no time", "covers": []}
    sign_again(topic, key := Ed25519PrivateKey.generate(), waivers=[waiver])
    assert (codes(check()), codes(check(), "warning")) == (["unknown-signer", "not-proven"], ["key-added", "waiver"])
    assert topic.call("check", "--range", "main..HEAD", "--run")["passed"]
    topic.git("switch", "main")
    keys.publish(topic.root, key.public_key())
    topic.commit()
    assert check("main..topic")["passed"]


def test_a_well_signed_receipt_of_another_shape_is_altered(topic, check):
    sign_again(topic, Ed25519PrivateKey.generate(), criteria=[{"text": "a", "tests": [7], "manual": []}])
    assert "receipt-altered" in codes(check())


def test_ci_signs_with_a_key_that_no_test_sees(topic, check):
    key = Ed25519PrivateKey.generate()
    pem = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    topic.write({".tausik/keys/ci.pub": keys.as_pem(key.public_key()).decode()})
    topic.commit()
    topic.write(
        {"tests/test_key.py": "import os\n\n\ndef test_key():\n    assert 'TAUSIK_SIGNING_KEY' not in os.environ\n"}
    )
    topic.commit()
    topic.variables["TAUSIK_SIGNING_KEY"] = "nonsense"
    assert topic.refusal("check", "--range", "HEAD~..HEAD", "--run") == "key-invalid"
    topic.variables["TAUSIK_SIGNING_KEY"] = pem.decode()
    file = topic.call("check", "--range", "HEAD~..HEAD", "--run")["signed"]
    assert topic.call("receipt", "verify", file)["status"] == "valid"
    statement = json.loads(base64.b64decode(json.loads((topic.root / file).read_text())["payload"]))
    assert statement["predicate"]["suite"] == {"passed": 6}
    topic.commit()
    assert check("HEAD~2..HEAD")["proven_by"] == file
    assert not check()["passed"]  # main does not trust that key


def test_a_shallow_clone_gets_the_command_that_it_needs(topic, check):
    clone(topic, "--depth=1")
    error = check("origin/main..HEAD")["error"]
    assert error["code"] == "shallow-clone"
    subprocess.run(shlex.split(error["fix"].split("`")[1]), cwd=topic.root, check=True, capture_output=True)
    assert check("origin/main..HEAD")["passed"]


def test_ranges_that_are_none(check):
    spans = {"main": "invalid-range", "nowhere..HEAD": "unknown-ref", "--all..HEAD": "unknown-ref"}
    assert {span: check(span)["error"]["code"] for span in spans} == spans
    assert codes(check(f"{'0' * 40}..HEAD")) == ["unknown-signer", "not-proven"]


def test_githubs_format_keeps_text_as_text(topic, check, monkeypatch, tmp_path):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary := tmp_path / "summary.md"))
    topic.write({"100%\n::warning::.txt": ""})
    topic.commit()
    *annotations, verdict = check("main..HEAD", "--format=github").splitlines()
    assert annotations[0].startswith("::error title=tausik not-proven::")
    assert "%0A100%25\\n::warning::.txt%0A" in annotations[0]
    assert [line.partition(",")[0] for line in annotations[1:]] == [f"::notice file={RECEIPT}"] * 2
    assert verdict.startswith("Failed")
    rows = [line for line in summary.read_text().splitlines() if line.startswith("| AC")]
    assert [len(re.split(r"(?<!\\)\|", row)) for row in rows] == [6, 6]
    assert r"\<b\>\[x\]\(y\)" in rows[1]


def examples():
    return [yaml.safe_load(text) for text in re.findall(r"```yaml\n(.*?)```", (DOCS / "ci.md").read_text(), re.DOTALL)]


def test_the_commands_of_the_examples_run(topic):
    github, gitlab = examples()
    steps = [step["run"] for job in github["jobs"].values() for step in job["steps"] if "run" in step]
    lines = [*steps, *(line for job in gitlab.values() for line in job.get("script", ()))]
    base = topic.git("rev-parse", "main").strip()
    clone(topic)
    path = f"{Path(topic.python).parent}:{topic.variables['PATH']}"
    variables = {"PATH": path, "BASE": base, "CI_MERGE_REQUEST_DIFF_BASE_SHA": base, "PYTEST_ADDOPTS": "-p tausik"}
    commands = [line for line in lines if not line.startswith("pip ")]
    for command in commands:
        shards = "12" if "SHARD" in command else "1"
        for shard in shards:
            topic.shell("sh", "-ec", command, **variables, SHARD=f"{shard}/2").passed()
        if len(shards) > 1:  # as the artifacts travel
            shutil.move(topic.root / ".tausik/cache", topic.root / ".tausik/shards")
    assert len(commands) == 4


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_actionlint_accepts_the_workflow():
    text = (DOCS / "ci.md").read_text().partition("```yaml\n")[2].partition("```")[0]
    done = subprocess.run(["actionlint", "-"], input=text, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (0, "")
