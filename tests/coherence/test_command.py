"""`tausik coherence`: its output, baseline, settings, cache and plugins."""

import json
import random
import sys

import pytest

from projects import SHOP
from scratch import commit, git, repository, write
from tausik.cli.main import run
from tausik.coherence import baseline
from tausik.coherence.api import Finding
from tausik.coherence.reading import markdown, python, rest, suite
from tausik.coherence.runner import examine
from tausik.coherence.tree import on_disk

PLUGIN = """
from tausik.coherence.api import WARN, Check, Finding, hookimpl

def licence(project):
    if not project.tree.has("LICENSE"):
        yield Finding("no-licence", WARN, "LICENSE", 1, "there is no licence", "Add one.")

@hookimpl
def tausik_checks():
    return [Check("licence", licence), Check("broken", lambda project: 1 / 0)]
"""


@pytest.fixture
def root(tmp_path, monkeypatch):
    """With one finding that blocks."""
    monkeypatch.chdir(tmp_path)
    return repository(tmp_path, {**SHOP, "pytest.ini": "", "README.md": "[a](a.md)\n"})


@pytest.fixture
def answer(capsys):
    def ask(*arguments, code):
        capsys.readouterr()
        assert run(["coherence", *arguments]) == code
        printed = capsys.readouterr().out
        return json.loads(printed) if printed.startswith("{") else printed

    return ask


def test_text_and_json_give_the_place_the_fix_and_what_was_not_examined(root, answer):
    write(root, {"shop/new.py": "def (", "big.md": "x" * (2 << 20)})
    (root / "old.md").write_bytes(b"caf\xe9")
    text = answer(code=1)
    assert text.startswith("README.md:1: block [broken-link] the link to a.md is broken: there is no a.md\n  fix: ")
    assert "Not examined:\n  big.md: it is larger than 1 MiB" in text
    told = answer("--json", code=1)
    assert [(one["code"], one["path"], one["line"]) for one in told["findings"]] == [("broken-link", "README.md", 1)]
    assert [note.partition(":")[0] for note in told["not_examined"][:3]] == ["big.md", "old.md", "shop/new.py"]
    assert ".tausik" not in git(root, "status", "--porcelain")


def test_sarif_has_paths_from_the_top_and_keeps_text_as_text(root, answer, monkeypatch):
    write(root, {"sub/pytest.ini": "", "sub/a b.md": "[a](%1b[b]%7B0%7D.md)\n"})
    monkeypatch.chdir(root / "sub")
    (result,) = answer("--format", "sarif", code=1)["runs"][0]["results"]
    assert (result["ruleId"], result["level"]) == ("broken-link", "error")
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "sub/a%20b.md"
    assert r"there is no \\x1b\[b\]{{0}}.md" in result["message"]["text"]
    assert "\x1b" not in answer(code=1)
    assert answer("--format", "sarif", "--json", code=2)["error"]["code"] == "usage"


def test_the_baseline_outlasts_moves_and_admits_nothing_new(root, answer):
    assert answer("--baseline", "--json", code=0)["findings"] == 1
    assert baseline.PATH in git(root, "diff", "--cached", "--name-only")
    (root / "README.md").unlink()
    write(root, {"INTRO.md": "Moved.\n\n[a](a.md)\n"})
    assert answer(code=0).endswith("no findings, 1 in the baseline\n")
    write(root, {"INTRO.md": "[a](a.md)\n[again](a.md)\n"})
    assert [one["line"] for one in answer("--json", code=1)["findings"]] == [2]
    write(root, {"a.md": ""})
    assert answer("--json", code=0)["outdated"] == 1


def test_the_baselines_of_two_branches_merge(root, answer):
    answer("--baseline", code=0)
    commit(root)
    for branch in ("one", "two"):
        git(root, "switch", "-c", branch, "main")
        write(root, {f"{branch}.md": "[b](b.md)\n"})
        answer("--baseline", code=0)
        commit(root)
    git(root, "merge", "one", "-m", "both")
    assert answer("--json", code=0)["baselined"] == 3


def test_a_damaged_baseline_is_refused_and_can_be_written_again(root, answer):
    write(root, {baseline.PATH: "\n=======\n"})
    error = answer("--json", code=1)["error"]
    assert (error["code"], error["message"][-6:]) == ("baseline-invalid", "line 2")
    answer("--baseline", code=0)
    assert examine(root).findings == []


def test_any_path_and_subject_come_back_from_the_baseline(tmp_path):
    chance = random.Random(1)
    texts = ("".join(chance.choices("a #%<>\n\r\t\x85\ufeff\udcffé", k=6)) + "x" for _ in range(400))
    findings = [Finding("code", "warn", path, 1, "", "", subject) for path, subject in zip(texts, texts, strict=True)]
    baseline.save(tmp_path, findings)
    assert sorted(baseline.load(on_disk(tmp_path)).elements()) == sorted(map(baseline.key_of, findings))


@pytest.mark.parametrize(
    ("settings", "code", "said"),
    [
        ('severity = {broken-link = "Warn"}', 0, "warn [broken-link]"),
        ('severity = {broken-link = "off"}', 0, "broken-link: the settings switch it off"),
        ('exclude = ["*.md"]', 0, "1 file of test data"),
    ],
)
def test_settings_soften_a_finding_and_the_output_says_so(root, answer, settings, code, said):
    write(root, {"tausik.toml": f"[coherence]\n{settings}\n"})
    assert said in answer(code=code)


def test_a_bad_setting_is_refused(root, answer):
    write(root, {"tausik.toml": '[coherence.severity]\nbroken-link = "maybe"\n'})
    assert answer("--json", code=1)["error"]["code"] == "settings-invalid"


def test_only_what_changed_is_read_again_and_damage_costs_only_time(root):
    def files_read():
        seen = []
        examination = examine(root, lambda files: seen.extend(files) or files)
        assert [one.code for one in examination.findings] == ["broken-link"]
        return seen

    everything, cache = files_read(), root / ".tausik/cache/coherence"
    write(root, {"shop/tax.py": SHOP["shop/tax.py"] + "X = 1\n"})
    assert files_read() == ["shop/tax.py"]
    assert bytes(root) not in cache.read_bytes()
    for damaged in (b"", cache.read_bytes().replace(b"food", b"feed")):
        cache.write_bytes(damaged)
        assert files_read() == everything


def test_a_long_run_shows_progress_only_on_a_terminal(root, capsys, monkeypatch):
    for is_terminal in (False, True):
        write(root, {f"notes/{number}.md": f"{number} {is_terminal}" for number in range(60)})
        monkeypatch.setattr(sys.stderr, "isatty", lambda is_terminal=is_terminal: is_terminal)
        run(["coherence"])
        assert ("60/60" in capsys.readouterr().err) == is_terminal


def test_a_package_adds_checks_and_one_that_crashes_blocks(root, answer, tmp_path_factory, monkeypatch):
    files = {
        "licence_checks.py": PLUGIN,
        "extra-1.dist-info/METADATA": "Name: extra\n",
        "extra-1.dist-info/entry_points.txt": "[tausik]\nextra = licence_checks\nlost = no_such_module\n",
    }
    monkeypatch.syspath_prepend(write(tmp_path_factory.mktemp("site"), files))
    write(root, {"a.md": "", baseline.PATH: ". check-crashed broken\n"})
    assert [(one["code"], one["subject"]) for one in answer("--json", code=1)["findings"]] == [
        ("check-crashed", "broken"),
        ("check-crashed", "plugin-lost"),
        ("no-licence", ""),
    ]
    assert answer("--baseline", "--json", code=1)["error"]["code"] == "baseline-incomplete"


@pytest.mark.parametrize("reader", [markdown, rest])
def test_any_page_is_read_alike_whatever_its_line_ends(reader):
    chance = random.Random(2)
    pieces = [
        *"[]()<>`#!\\ \t\n\n-",
        "```",
        "a/b.md",
        "[a](b.md)",
        "<!--",
        "-->",
        "::",
        ".. image:: c.png",
        "``a/b.py``",
    ]
    for _ in range(300):
        text = "".join(chance.choices(pieces, k=30))
        page = reader.read(text.encode())
        assert page == reader.read(text.replace("\n", "\r\n").encode("utf-8-sig"))
        assert all(target in text.split("\n")[row - 1] for row, target in page.links if "  " not in target)


def test_every_name_of_a_real_module_is_seen():
    for module in (json.decoder, random, baseline):
        with open(module.__file__, "rb") as stream:
            (facts,) = python.read(stream.read())
        assert [name for name in vars(module) if not name.startswith("__") and not facts.may_define(name)] == []


def test_two_tests_have_one_form_only_if_their_syntax_is_the_same():
    chance = random.Random(3)
    values = [
        "1",
        "1.0",
        "True",
        "'1'",
        "b'1'",
        "[1]",
        "[[], 1]",
        "[[1]]",
        "(1,)",
        "a",
        "'a'",
        "'Name'",
        "a.b",
        "f(a, b)",
    ]
    bodies = [f"assert {chance.choice(values)} == {chance.choice(values)}" for _ in range(300)]
    text = "".join(f"def test_{number}():\n    {body}\n" for number, body in enumerate(bodies))
    digests = [digest for _, _, digest, _ in suite.read(text.encode())[1].forms]
    assert len(set(zip(bodies, digests, strict=True))) == len(set(bodies)) == len(set(digests))
