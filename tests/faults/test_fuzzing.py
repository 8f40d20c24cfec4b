"""No input is taken for a bug, and none that is over a limit takes long. FUZZ_SCALE=20 makes a long search."""

import json
import random
import tomllib
from base64 import b64decode, b64encode
from contextlib import suppress

import click
import pytest

from fuzzing import altered, as_bytes, bounded, damaged, noise, rounds
from scratch import git
from tausik.agents.server import calls
from tausik.cli import main
from tausik.coherence import baseline
from tausik.config import hooks
from tausik.errors import TausikError
from tausik.proof import keys, receipts
from tausik.proof.suites import NO_RUN
from tausik.work import evidence
from tausik.work.links import DONE, TASK

USER_SETTINGS = """\
gates.own = {command = "true a", trigger = ["verify"], severity = "warn", files = ["*.py"], timeout = 3}
prove.programs = ["git"]
publication = {project_names = ["acme"], private_url_patterns = ["a.b"]}
"""
SETTINGS = f"""{USER_SETTINGS}
inputs."tests/*.py" = ["a/**", "$X"]
coherence = {{exclude = ["x"], severity.a = "off"}}
llm_pricing_usd_per_million.m = {{input = 1, output = 2}}
"""
ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(50))
# These run tests, serve, or name a file to write.
NOT_FUZZED = ("mcp", "demo", "verify", "prove", "init", "check", "report", "export", "done", "reprove", "doctor")
SENSIBLE = {"slug": "job", "task": "job", "type_": "gotcha", "relation": "relates_to"}


@pytest.fixture
def chance():
    with bounded(seconds=len(rounds(30))):
        yield random.Random(9)


@pytest.fixture
def survives(root, capsys):
    def run(*words, given=None):
        __tracebackhide__ = True
        code = main.run(words)
        complaint = capsys.readouterr().err
        assert code != main.BUG, f"{given or words!a}\n{complaint}"

    return run


def commands(group, path=()):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))
        elif name not in NOT_FUZZED:
            yield (*path, name), command


def test_arguments_of_every_command(tausik, survives, chance):
    def value(parameter):
        if isinstance(parameter.type, click.Choice):
            return chance.choice(list(parameter.type.choices))
        if isinstance(parameter.type, click.types.IntParamType | click.types.FloatParamType):
            return chance.choice(["0", "1", "-1", "9" * 18, "9" * 19, "nan", "1e308"])
        wild = as_bytes(noise(chance)).replace(b"\0", b"").decode("utf-8", "surrogateescape")  # as a shell can give
        text = chance.choice([wild, SENSIBLE.get(parameter.name, "memory")])
        return f"x{text.replace('/', '')}" if parameter.metavar in ("FILE", "DIR") else text

    tausik("task add Job --slug job")
    for path, command in [*commands(main.tausik)] * len(rounds(2)):
        options = [one for one in command.params if isinstance(one, click.Option)]
        chosen = [one for one in options if one.required or chance.random() < 0.25]
        words = [one.opts[0] if one.is_flag else f"{one.opts[0]}={value(one)}" for one in chosen]
        survives(*path, *words, "--", *(value(one) for one in command.params if one not in options))


def test_durations_and_handoffs(survives, chance):
    for _ in rounds(40):
        survives("memory", "archive", f"--before={damaged('90d', chance)}")
        survives("session", "handoff", json.dumps(altered({"done": ["a", {"n": 1}], "next": "b"}, chance)))


def test_citations(chance):
    suite = NO_RUN._replace(outcomes={"tests/t.py::a[x y]": "passed", "tests/t.py::b": "failed"})
    whole = {"ac_evidence": [{"n": 1, "status": "pass", "evidence": "tests/t.py::a[x y], tests/t.py::b"}]}
    for _ in rounds(500):
        with suppress(TausikError):
            texts = [damaged(text, chance) for text in evidence.from_json(json.dumps(altered(whole, chance)))]
            (support,) = evidence.weigh(1, evidence.parse(texts), evidence.in_journal(texts), suite)
            assert set(support.tests) <= {"tests/t.py::a[x y]", "tests/t.py::a"}


def test_settings(root, home, survives, chance):
    (home / ".tausik").mkdir()
    own = tomllib.loads(USER_SETTINGS)
    for _ in rounds(40):
        users = own | {"projects": {str(root): own, chance.choice("/~") + noise(chance): {}}}
        texts = {
            root / "tausik.toml": damaged(SETTINGS, chance),
            home / ".tausik/config.json": json.dumps(chance.choice([users, altered(users, chance)])),
        }
        for file, text in texts.items():
            file.write_bytes(as_bytes(text))
            survives("gates", "list", given=text)
            file.unlink()


def test_pre_commits_file(chance):
    whole = "default_install_hook_types: [a]\nrepos:\n- repo: local\n  hooks:\n  - id: own\n"
    for _ in rounds(100):
        with suppress(TausikError):
            hooks.without_ours(hooks.with_ours(as_bytes(damaged(whole, chance)), []))


def test_an_export(root, tausik, survives, chance):
    tausik("memory add gotcha Title text --global --tags a")
    tausik("decide Chosen --rejected 'other :: why' --global")
    tausik("knowledge export --to out")
    pages = {file: file.read_text("utf-8") for file in sorted((root / "out").rglob("*.md"))}
    for _ in rounds(60):
        file = chance.choice(list(pages))
        file.write_bytes(as_bytes(text := damaged(pages[file], chance)))
        survives("knowledge", "restore", "--from=out", given=text)
        file.write_text(pages[file], "utf-8")


def test_trailers(root, tausik, survives, chance):
    tausik("task add Job --slug job")
    for _ in rounds(5):
        text = damaged(f"{TASK}: job\n{DONE}: job\n", chance).replace("\0", "")
        (root.parent / "message").write_bytes(as_bytes(f"Work\n\n{text}"))
        git(root, "commit", "--quiet", "--allow-empty", "--file=../message")
        survives("check", "--range=HEAD~1..HEAD", given=text)


def test_a_receipt_that_anybody_has_signed(working, at_work, survives, chance, monkeypatch):
    monkeypatch.chdir(working.root)
    working.close_by_hand().closed()
    file, key = receipts.receipt_path(working.root, "job"), keys.signing_key()
    envelope = json.loads(file.read_bytes())
    for _ in rounds(40):
        payload = json.dumps(altered(json.loads(b64decode(envelope["payload"])), chance)).encode()
        signature = envelope["signatures"][0] | {"sig": b64encode(key.sign(receipts._to_sign(payload))).decode()}
        signed = envelope | {"prose": {}, "payload": b64encode(payload).decode(), "signatures": [signature]}
        file.write_text(json.dumps(signed))
        survives("receipt", "show", "job", given=payload)
    file.write_text("[" * 100_000)
    survives("redact", "--pattern=text", "--label=a", "--reason=b")


@pytest.mark.parametrize(
    ("name", "text", "line", "said"),
    [
        ("tausik.toml", "a" + ".a" * 200_000 + " = 1", "gates list", "over 32 parts"),
        ("tausik.toml", "[a" + ' . "a"' * 200_000 + "]", "gates list", "over 32 parts"),
        ("tausik.toml", "a = " + "[" * 200_000, "gates list", "not valid TOML"),
        ("tausik.toml", "prove.programs = [" + '"a",' * 10_001 + "]", "gates list", "over 10,000 entries"),
        ("tausik.toml", f'publication.private_url_patterns = ["{"(a|b)" * 201}"]', "gates list", "over 1,000"),
        (hooks.CONFIG, f"{ALIASES}repos: [{{hooks: [{{id: *a50}}]}}]", "init", "over 20,000 values"),
        (hooks.CONFIG, "default_install_hook_types: 1", "init", "no list"),
        ("manifest.md", f"---\n{ALIASES}format: *a50\n---\n", "knowledge restore --from .", "over 20,000 values"),
        ("manifest.md", "---\na:\n" + "- b\n" * 900_000 + "---\n", "knowledge restore --from .", "over 20,000"),
        ("manifest.md", "---\na: " + "[" * 900_000 + "\n---\n", "knowledge restore --from .", "over 50 deep"),
        ("manifest.md", "---\nformat: [1]\n---\n", "knowledge restore --from .", "invalid-export"),
        (baseline.PATH, "%ff code subject", "coherence", "not UTF-8 on line 1"),
        ("unused", "", f"redact --label a --reason b --pattern {'x' * 10_001}", "over 10,000 characters"),
        ("unused", "", f"memory archive --before {'9' * 100_000}d", "is not a duration"),
        ("unused", "", f"import {'x' * 5000}", "error"),
        ("unused", "", "knowledge restore --from ~nobody-of-that-name", "no-export"),
    ],
    ids=lambda value: value[:12],
)
def test_what_is_beyond_a_limit_is_refused_quickly_and_briefly(root, tausik, name, text, line, said):
    (root / name).parent.mkdir(exist_ok=True)
    (root / name).write_text(text)
    with bounded(seconds=5):
        answer = json.dumps(tausik(line, code=1))
    assert said in answer
    assert len(answer) < 2500


@pytest.mark.parametrize(
    ("tool", "given", "said"),
    [
        ("search", {"query": "word " * 1_000_000}, "over 100,000 characters"),
        ("task_update", {"slug": "job", "plan": ["step"] * 1001}, "over 1,000 items"),
        ("task_update", {"slug": "job", "plan": ["step" * 10_000] * 3}, "over 100,000 characters"),
        ("status", {"cwd": "a/" * 50_000}, "is not a folder"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_so_is_a_call_of_a_tool(root, tool, given, said):
    with bounded(seconds=1), pytest.raises(TausikError, match=said):
        calls.prepare(root, f"tausik_{tool}", given)
