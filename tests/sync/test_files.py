"""The state files: what is written comes back, and so does what a person has edited."""

import random
import re
import shutil

import pytest
import yaml

from knowledge.conftest import samples
from tausik.errors import TausikError
from tausik.knowledge import decisions, memory
from tausik.sync.parsing import parsed
from tausik.sync.shapes import SHAPES
from tausik.work import editing, groups

__all__ = ["samples"]

PIECES = [
    *("---", "\n---\n", "title: x", "\n## Goal\n", "\n## Journal\n", "```", "\n```text\n", "<!-- versions", "-->"),
    *("\n<<<<<<< HEAD\n", "\n=======\n", "Привет, ёж", "日本語", "🙂", "null", "yes", "0x1F", "2030-01-01", "1e3", "~"),
    *('"', "'", "\\", "\\n", " #", ": ", "- ", "[x] ", "{a: b}", "&a", "*a", "!!set", "%", "@", "|", ">", ",", "?"),
    *("\n", "\r\n", "\t", "  ", "\0", "\x1b", "\x85", "\xa0", "\u2028", "\ufeff", "\U000e0001", "decision #1", "word"),
]
TEXT_COLUMNS = {
    "epics": "slug, title, description",
    "stories": "slug, title, description, epic",
    "tasks": "slug, title, status, story, goal, criteria, plan, role, scope, rollback_plan, imported_at, done_model",
    "journal": "at, phase, message",
    "memory": "type, title, content, tags, task",
    "decisions": "decision, rationale, rejected",
    "edges": "relation, confidence, valid_to",
}


def texts(place):
    """With no numbers of cited records, which are each clone's own."""
    tables = (place.sql(f"SELECT uid, {columns} FROM {table} ORDER BY uid") for table, columns in TEXT_COLUMNS.items())
    return [re.sub(r"#\d+", "#", ascii(row)) for rows in tables for row in rows]


def assert_round_trip(alone, empty):
    assert alone("state export")["problems"] == []
    shutil.copytree(alone.root / ".tausik/state", empty.root / ".tausik/state")
    assert empty("state import")["problems"] == []
    assert texts(empty) == texts(alone)
    shutil.rmtree(empty.root / ".tausik/state")
    empty("state export")
    assert empty.files() == alone.files()


@pytest.fixture
def empty(alone, tmp_path, at):
    return at(shutil.copytree(alone.root, tmp_path / "empty"))


@pytest.fixture
def job(alone):
    alone("task add Job --slug job --ac Works --ac Fails --goal", "Two\n\nparagraphs")
    alone("task plan job Read Write")
    alone("task log job Begun")
    alone.sql("UPDATE tasks SET created_at = '2030-01-13T09:05:00Z', started_model = 'first', done_model = 'last'")
    alone("state export")
    return alone.file("job").read_text("utf-8")


def test_any_text_comes_back_and_gives_the_same_bytes(alone, empty):
    chance, root = random.Random(8), alone.root

    def text():
        while not (made := "".join(chance.choices(PIECES, k=chance.randint(1, 5)))).strip():
            pass
        return made

    for number in range(20):
        slug = f"{number}e3" if number else "null"
        groups.add(root, "epic", slug, text(), text())
        groups.add(root, "story", slug, text(), text(), slug)
        fields = {name: text() for name in ("goal", "role", "scope", "rollback_plan")}
        editing.add(root, text(), slug, story=slug, criteria=[f"1. {text()}"], **fields)
        editing.set_plan(root, slug, [text(), text()])
        for _ in range(3):
            editing.log(root, slug, text())
        memory.add(root, "gotcha", text(), text(), tags=[text()], task=slug, about=["src/money.py::total"])
        decisions.decide(root, text(), rationale=text(), supersedes=number or None, because=text() if number else None)
    assert_round_trip(alone, empty)
    for data in alone.files().values():  # other tools can read the front matter
        assert isinstance(yaml.safe_load(data.decode().split("\n---\n")[0])["uid"], str)


def test_the_originals_sample_makes_the_trip(alone, empty, samples):
    alone("import", samples / "tausik-1.7.db")
    assert_round_trip(alone, empty)
    assert empty.sql("SELECT count(imported_at) FROM tasks") != [(0,)]


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "\n\n" + text.replace("\n", "  \n").rstrip(),
        lambda text: text.replace("slug: job\n", "").replace("uid:", "Slug:   'job'\nUID:"),
        lambda text: text.replace("status: planning", "status: Planning  # not begun"),
        lambda text: text.replace("## Goal", "# GOAL").replace("- Works", "* Works").replace("- Fails", "2. Fails"),
        lambda text: re.sub("```(text)?\n", "", text),
        *(
            lambda text, spelling=spelling: text.replace("2030-01-13T09:05:00Z", spelling)
            for spelling in ("2030-01-13 09:05", "2030-01-13T12:05:00+03:00", "13.01.2030 09:05", "1/13/2030 9:05 AM")
        ),
    ],
)
def test_another_spelling_means_the_same(job, edit):
    assert edit(job) != job
    assert parsed("task", "job.md", edit(job).encode()) == parsed("task", "job.md", job.encode())


def test_a_bad_file_is_refused_by_name_and_line_and_the_rest_go_on(alone, empty, job):
    faults = {
        "markers": ("- Works", "<<<<<<< HEAD\n- Works\n=======\n- Runs\n>>>>>>> theirs", "conflict markers"),
        "status": ("status: planning", "status: finished", "cannot be 'finished'"),
        "date": ("created_at: 2030-01-13T09:05:00Z", "created_at: 01/02/2030", "two dates"),
        "key": ("title: Job", "titel: Job", "has no 'titel'"),
        "yaml": ("title: Job", "title: Job: more", "double quotes"),
        "slug": ("slug: job", "slug: ../job", "letters, digits and hyphens"),
    }
    folder = shutil.copytree(alone.root / ".tausik/state", empty.root / ".tausik/state")
    for name, (old, new, _) in faults.items():
        (folder / f"tasks/{name}.md").write_text(job.replace(old, new), "utf-8")
    answer = empty("state import", code=1)
    assert (answer["added"], len(answer["problems"])) == (["task job"], len(faults))
    assert (empty.task("job")["started_model"], empty.task("job")["done_model"]) == ("first", "last")
    for name, (old, _, cause) in faults.items():
        place = f".tausik/state/tasks/{name}.md:{job.splitlines().index(old) + 1}: "
        assert any(one["message"].startswith(place) and cause in one["message"] for one in answer["problems"]), name


def test_a_damaged_file_is_read_or_refused_and_never_a_bug(alone, job):
    chance, refused = random.Random(8), 0
    for _ in range(1500):
        start = chance.randrange(len(job))
        text = job[:start] + chance.choice(["", *PIECES]) + job[start + chance.choice([0, 1, 5, 40]) :]
        try:
            parsed(chance.choice(["task"] * 9 + list(SHAPES)), "job.md", text.encode())
        except TausikError as error:
            refused += 1
            assert re.match(r"job\.md:\d+: ", error.message)
    assert 100 < refused < 1400


def test_a_file_written_from_nothing_becomes_a_record_and_takes_its_name(alone, job):
    text = "---\nslug: new\ntitle: New\nafter: job\n---\n## Acceptance criteria\n- Works\n"
    (alone.root / ".tausik/state/tasks/idea.md").write_text(text)
    assert alone("state sync")["import"]["added"] == ["task new"]
    assert (alone.task("new")["criteria"], alone.task("new")["depends_on"]) == (["Works"], ["job"])
    assert alone.files().keys() == {alone.file("job").name, alone.file("new").name}


def test_a_copy_of_a_file_does_not_take_over_its_record(alone, job):
    original, uid = alone.file("job"), alone.task("job")["uid"]
    copy, text = original.with_name(original.name.replace("job", "more")), job.replace("slug: job", "slug: more")
    copy.write_text(text.replace(uid, f"{uid[:-4]}{int(uid[-4:], 16) ^ 1:04x}"))
    assert "its uid begins as another record's" in alone.text("state import", code=1)
    copy.write_text(text.replace(f"uid: {uid}\n", "").partition("## Journal")[0])
    alone("state sync")
    assert (alone.slugs(), len(alone.files()), original.read_text("utf-8")) == ({"job", "more"}, 2, job)


def test_check_fails_on_a_stale_file_and_writes_nothing(alone, job, tmp_path):
    alone("state export --check")
    alone("task log job More")
    assert len(alone("state export --check", code=1)["written"]) == 1
    alone("state export --out", tmp_path / "copy")
    assert alone.file("job").read_text("utf-8") == job
    alone("state export")
    assert (tmp_path / "copy/tasks" / alone.file("job").name).read_bytes() == alone.file("job").read_bytes()
