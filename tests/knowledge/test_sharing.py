import json
import os
import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from scratch import write
from tausik.knowledge import expressions, topics
from tausik.knowledge.privacy import Scrubber
from tausik.store import shared
from tausik.store.shared import shared_path

SETTINGS = "[publication]\nproject_names = ['acme-shop']\nprivate_url_patterns = ['wiki\\.example\\.org']\n"
PRIVATE = {
    "/home/ann/shop/tax.py": "path",
    "/srv/data": "path",
    "password=correcthorse": "credential",
    "--password S3cr3tPass99": "credential",
    "/Users/Ann Lee/notes": "path",
    r"D:\Work\shop": "path",
    r"C:\Users\Ann Lee\shop": "path",
    r"\\files\team\plan": "path",
    "ann.lee+x@example.com": "email",
    "http://10.1.2.3:8080/admin": "url",
    "https://jenkins/job/1": "url",
    "postgres://db.corp.example.com/orders": "url",
    "http://[fd00::1]/x": "url",
    "https://wiki.example.org/page": "url",
    "192.168.0.7": "url",
    "db.orders.internal": "url",
    "internal.example.com": "url",
    "Acme Shop": "project",
    "acme_shop": "project",
    "ghp_" + "a1" * 18: "credential",
    "-----BEGIN RSA PRIVATE" + " KEY-----\nMIIB\n-----END RSA PRIVATE KEY-----": "credential",
}
HARMLESS = (
    *(
        "secret = secrets.token_hex(32)",
        "#!/usr/bin/env python",
        "/users/{id}",
        "icon@2x.png",
        "login(password=password)",
    ),
    *("bypass=everything", "the password is required", "--password PASSWORD", "mysql -u root -p shop"),
    *("threading.local", "pkg.internal.helpers"),
    *("https://docs.python.org/3/library/re.html", "read/write and/or 1/2/3", "GET /users/7", "/api/v1/orders"),
    *("src/money.py", "2>/dev/null", "@pytest.fixture", "pkg@1.2.3", "acme-shopping", "version 10.1.2", "</a></b>"),
)


def stored(tausik):
    return tausik("memory list --global")["memories"] + tausik("decisions --global")["decisions"]


def essence(tausik):
    """All but the numbers, which each store gives for itself."""
    return {one["uid"]: one | {"id": 0, "superseded_by": len(one["superseded_by"])} for one in stored(tausik)}


def test_global_writes_go_to_the_shared_store_alone(tausik, home):
    assert stored(tausik) == [] and not (home / ".tausik-knowledge").exists()
    made = tausik("memory add pattern Jitter 'Spread the load' --tags load --global")
    tausik("decide 'Store times in UTC' --global")
    assert made["origin"].startswith("bakery@")
    assert tausik("memory list") == {"memories": []} and tausik("decisions") == {"decisions": []}
    assert tausik("memory show 1 --global")["content"] == "Spread the load"
    assert len(stored(tausik)) == 2
    if os.name == "posix":
        assert [path.stat().st_mode & 0o777 for path in (shared_path().parent, shared_path())] == [0o700, 0o600]
    for options in ("--task job", "--about src/money.py", "--supersedes 1 --because x"):
        assert tausik.refusal(f"decide Text --global {options}") == "stays-local"
    tausik("knowledge forget --memory 1")
    assert len(stored(tausik)) == 1 and b"jitter" not in shared_path().read_bytes().lower()


def test_promote_shows_all_writes_on_yes_and_only_once(tausik):
    text = "Spread the load. " * 30 + "The end."
    made = tausik("memory add pattern Jitter", text)
    assert text in tausik.text("knowledge promote --memory 1") and stored(tausik) == []
    copy = tausik("knowledge promote --memory 1 --yes")["copy"]
    assert (copy["content"], copy["slug"], copy["origin"][:7]) == (text, made["slug"], "bakery@")
    assert tausik.refusal("knowledge promote --memory 1 --yes") == "already-shared"
    tausik("task add Job")
    tausik("decide 'Use UTC' --task job --rejected 'Local time :: it jumps'")
    promoted = tausik("knowledge promote --decision 1 --yes")
    assert (promoted["advice"]["place"], promoted["copy"]["task"]) == ("local", None)
    assert promoted["copy"]["rejected"] == ["Local time :: it jumps"]
    assert tausik("knowledge promote", code=2)["error"]["code"] == "usage"


def test_what_is_private_is_found_whole_and_its_look_alikes_are_not(root):
    scrubber = Scrubber(write(root, {"tausik.toml": SETTINGS}))
    for text, kind in PRIVATE.items():
        assert [finding.kind for finding in scrubber.findings(f"see {text} now")] == [kind], text
        assert scrubber.masked(f"see {text}\nnow") == f"see [REDACTED:{kind}]\nnow"
    assert [text for text in HARMLESS if scrubber.findings(f"see {text} now")] == []


def test_every_way_in_from_a_project_is_scrubbed(tausik, home):
    write(home, {".tausik/config.json": json.dumps({"publication": {"project_names": ["Zephyr"]}})})
    tausik("memory add gotcha Title 'Ask ann@example.com'")
    for line, named in {
        r"memory add gotcha 'D:\Work\x' Text --global": r"title holds an absolute path: D:\Work\x",
        "memory add gotcha Title Text --tags zephyr --global": "tags holds the name of a project: zephyr",
        "decide Text --rationale 'see http://ci.internal/1' --global": "rationale holds a private URL",
        "decide Text --rejected 'a :: password=hunter2222' --global": "rejected holds a password or key\n",
        "knowledge promote --memory 1 --yes": "content holds an e-mail address: ann@example.com",
    }.items():
        tausik.text(line, code=1)
        assert "[scrub_blocked]" in tausik.hints and named in tausik.hints
    assert not shared_path().exists()


def test_the_classifier_advises_and_does_not_stop_a_write(tausik):
    for text in ("Fix src/money.py", "As in fix-the-tax-rounding", "The bakery closes", "Ask ann@example.com"):
        assert tausik("knowledge classify", text)["place"] == "local"
    assert tausik("knowledge classify 'Retry with jitter'")["place"] == "shared"
    tausik("memory add gotcha Title 'Fix src/money.py' --global")
    assert "a file of the project" in tausik.hints


def test_the_twelve_topics_go_by_whole_words():
    spellings = {
        "rbac": ["RBAC", "role-based access"],
        "jwt": ["JWT", "JSON Web Tokens"],
        "oauth": ["OAuth", "OAuth2"],
        "rate-limit": ["rate-limited", "rate limiting", "a rate limiter", "throttle"],
        "pagination": ["paginate", "cursor pagination"],
        "retry": ["retry", "retries", "exponential backoff"],
        "idempotency": ["idempotent", "Idempotency-Key"],
        "webhook": ["webhooks"],
        "csrf": ["CSRF", "XSRF", "Cross-Site Request Forgery"],
        "graphql": ["GraphQL", "gql resolver"],
        "feature-flag": ["feature flag", "feature toggles"],
        "circuit-breaker": ["circuit breaker", "bulkhead pattern"],
    }
    for topic, texts in spellings.items():
        assert [topics.named_in(f"Mind {text}.") for text in texts] == [[topic]] * len(texts)
    assert topics.named_in("aggregate limits, retrieve a page, the feature is flagged") == []


def test_hints_of_universality_never_block(root, tausik):
    tausik("decide 'Retry when a JWT expires'")
    assert "detected: jwt, retry" in tausik.hints and "knowledge promote --decision 1" in tausik.hints
    tausik("memory add pattern Buckets 'A token bucket smooths bursts' --tags rate-limit --global")
    for text, is_hinted in {"Refill the token bucket": True, "A bucket of paint": False}.items():
        tausik("memory add pattern Note", text)
        assert ("resembles shared entries on rate-limit" in tausik.hints) == is_hinted
    tausik("memory add gotcha Note 'Throttle by token bucket'")
    assert "detected: rate-limit" in tausik.hints and "resembles" not in tausik.hints
    write(root, {"tausik.toml": "publication.semantic_hints = false"})
    tausik("memory add context Note 'Refill the token bucket'")
    assert tausik.hints == ""
    shared_path().write_bytes(b"not a database" * 99)
    tausik("memory add convention Zebra 'Refill the token bucket'")
    assert tausik.found("zebra") == ["convention #5"] and "was not searched" in tausik.hints


def test_a_store_that_is_misplaced_foreign_or_newer_is_refused(tausik, tmp_path, monkeypatch):
    monkeypatch.setattr(
        shared, "MOUNTS", write(tmp_path, {"mounts": f"nas:/x {tmp_path}/nas nfs4 rw 0 0\n"}) / "mounts"
    )
    for folder in ("relative", tmp_path / "Dropbox/notes", tmp_path / "OneDrive - Acme/x", tmp_path / "nas/notes"):
        monkeypatch.setenv("TAUSIK_HOME", str(folder))
        assert tausik.refusal("decide Text --global") == "store-misplaced"
    monkeypatch.setenv("TAUSIK_HOME", str(tmp_path / "notes"))
    tausik("decide Text --global")
    for pragma, code in {"user_version = 2": "database-newer", "application_id = 0": "database-foreign"}.items():
        with closing(sqlite3.connect(tmp_path / "notes/knowledge.db")) as db:
            db.execute(f"PRAGMA {pragma}")
        assert tausik.refusal("decide Text --global") == code


def test_the_brain_is_imported_once_and_survives_an_export(tausik, samples, home, tmp_path):
    assert tausik.refusal("knowledge import-brain") == "no-brain"
    (home / ".tausik-brain").mkdir()
    shutil.copy(samples / "brain.db", home / ".tausik-brain")
    assert tausik("knowledge import-brain") == {"memory": 8, "decisions": 4, "present": 0}
    assert tausik("knowledge import-brain") == {"memory": 0, "decisions": 0, "present": 12}
    assert os.listdir(home / ".tausik-brain") == ["brain.db"]
    (old,) = tausik("decisions --global --status superseded")["decisions"]
    assert (old["decision"], old["origin"]) == ("Offset paging: Page lists by offset", "brain:8d9001d32c6a703d")
    assert tausik.found("копейка") == ["shared decision #3"]
    assert tausik.refusal("knowledge import-brain", samples / "tausik-1.7.db") == "invalid-brain"
    before = essence(tausik)
    tausik("knowledge export --to", tmp_path / "out")
    shared_path().unlink()
    tausik("knowledge restore --from", tmp_path / "out")
    assert essence(tausik) == before


def test_any_text_survives_an_export_however_the_files_are_saved(tausik, tmp_path):
    chance = random.Random(0)
    pieces = ["---", "\n", "\r\n", "```", "text", "null", ": ", "#", " ", "'", '"', "Ёж", "\x85", "\u2028", "\x1b", "1"]
    for _ in range(15):
        first, second, third = ("".join(chance.choices(pieces, k=6)) + chance.choice("x`-") for _ in range(3))
        tausik("memory add gotcha --global", f"--tags={third}", "--", first, second)
        tausik("decide --global", f"--rationale={second}", f"--rejected=a {third} :: b", "--", first)
    before, out = essence(tausik), tmp_path / "out"
    assert tausik("knowledge export --to", out) == {"memory": 15, "decisions": 15, "left": []}
    for file in list(out.rglob("*.md"))[::2]:
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    shared_path().unlink()
    tausik("knowledge restore --from", out)
    assert essence(tausik) == before


def test_restore_overwrites_nothing_and_names_a_bad_file(tausik, tmp_path):
    out = tmp_path / "out"
    assert tausik.refusal("knowledge export --to", out) == "store-empty"
    assert tausik.refusal("knowledge restore --from", out) == "no-export"
    file = out / "memory" / f"{tausik('memory add gotcha Title Original --global')['uid']}.md"
    tausik("knowledge export --to", out)
    text = file.read_text()
    file.write_text(text.replace("Original", "Edited"))
    assert tausik("knowledge restore --from", out)["present"] == 1
    assert stored(tausik)[0]["content"] == "Original"
    for old, new in (
        ("gotcha", "rumour"),
        ("uid: ", "uid: ../"),
        ("title: Title", "title: [a"),
        ("---\n", ""),
        ("type", "x"),
    ):
        file.write_text(text.replace(old, new))
        assert file.name in tausik("knowledge restore --from", out, code=1)["error"]["message"]


def test_a_redacted_export_holds_nothing_private(root, tausik, tmp_path):
    tausik("memory add gotcha 'Zephyr and the bakery' 'See https://example.com/a' --tags zephyr --global")
    tausik("decide 'Use it' --rejected 'Zephyr :: too slow' --global")
    write(root, {"tausik.toml": "publication.project_names = ['zephyr']"})
    tausik("knowledge export --redacted --to", tmp_path / "out")
    text = "".join(file.read_text() for file in (tmp_path / "out").rglob("*.md"))
    assert [word for word in ("zephyr", "bakery", "example") if word in text.lower()] == []
    assert "[REDACTED:project] and the [REDACTED:project]" in text and "See [REDACTED:url]" in text
    assert tausik.refusal("knowledge export --to", tmp_path / "out") == "export-folder"
    tausik("knowledge forget --decision 1")
    assert tausik.refusal("knowledge export --redacted --to", tmp_path / "out") == "export-folder"


def test_a_private_pattern_that_backtracks_is_stopped_and_nothing_gets_out(root, tausik, monkeypatch, tmp_path):
    text = "x" * 60 + "!"
    tausik("decide --global", text)
    write(root, {"tausik.toml": "publication.private_url_patterns = ['(x+)+$']"})
    monkeypatch.setattr(expressions, "SECONDS_ALLOWED", 0.2)
    assert tausik.refusal("decide --global", f"{text} again") == "pattern-too-slow"
    assert tausik.refusal("knowledge classify", text) == "pattern-too-slow"
    assert tausik.refusal("knowledge export --redacted --to", tmp_path / "out") == "pattern-too-slow"
    assert len(tausik("decisions --global")["decisions"]) == 1 and not (tmp_path / "out").exists()


def test_a_private_pattern_may_match_a_url_from_its_start_or_by_what_it_lacks(root):
    scrubber = Scrubber(write(root, {"tausik.toml": r"publication.private_url_patterns = ['^(?=http)(?!.*python)']"}))
    assert [one[:2] for one in scrubber.findings("see https://example.org/a, not https://python.org")] == [(4, 25)]


@pytest.mark.parametrize("setting", ["private_url_patterns = ['(']", "project_names = 'one'", "names = []"])
def test_settings_that_cannot_be_read_stop_a_write(root, tausik, setting):
    write(root, {"tausik.toml": f"publication.{setting}"})
    assert tausik.refusal("decide Text --global") == "settings-invalid"


@pytest.mark.parametrize(
    "text",
    [
        *("SECRET_KEY = 'k8Jd2mQ9xLp4Vn7'", "PRIVATE_KEY=k8Jd2mQ9xLp4Vn7", "DB_PASS=k8Jd2mQ9", "PGPASSWORD=kkJdmmQQxL"),
        *(
            "curl -s -u bob:k8Jd2mQ9 x",
            "mysql -u root -pk8Jd2mQ9",
            "the password is k8Jd2mQ9",
            f"123456789:AA{'Jd' * 17}",
        ),
        *("sqlite:////home/Jd/a.db", "unix:///home/Jd/a.sock", "cc -I/home/Jd/inc", "sqlite:////srv/Jd/a.db"),
    ],
)
def test_what_stands_inside_a_command_or_an_address_is_masked(root, text):
    assert "Jd" not in Scrubber(root).masked(text)


def test_a_whole_export_replaces_a_redacted_one(tausik, samples, tmp_path, home):
    tausik("knowledge import-brain", samples / "brain.db")
    whole = essence(tausik)
    tausik("knowledge export --to", tmp_path / "whole")
    tausik("knowledge export --redacted --to", tmp_path / "redacted")
    shutil.rmtree(home / ".tausik-knowledge")
    for folder in ("redacted", "whole", "redacted"):
        tausik("knowledge restore --from", tmp_path / folder)
    assert essence(tausik) == whole
