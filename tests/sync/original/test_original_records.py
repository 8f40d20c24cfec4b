import json
import random
import shutil
import sqlite3
from contextlib import closing

import pytest

import originals
from originals import AT, LATER, add

TABLES = ("epics", "stories", "tasks", "journal", "memory", "decisions", "edges", "events", "sessions", "usage")


def everything(tausik):
    return {table: tausik.sql(f"SELECT * FROM {table}") for table in (*TABLES, "dependencies", "explorations")}


def left(answer):
    return {one["what"]: one["rows"] for one in answer["left_behind"]}


def test_the_sample_comes_over_whole(tausik, samples, tmp_path):
    file = shutil.copyfile(samples / "tausik-1.7.db", tmp_path / "sample.db")
    answer = tausik("import", file)
    counts = {"epics": 4, "stories": 8, "tasks": 30, "task_logs": 41, "memory": 40, "decisions": 8}
    counts |= {"memory_edges": 7, "events": 73, "sessions": 3, "usage_events": 16, "explorations": 1}
    assert {name: answer["tables"][name] for name in counts} == {n: {"found": c, "added": c} for n, c in counts.items()}
    assert (left(answer)["verification_runs"], answer["unproven"]) == (29, 14)
    assert [one.name for one in tmp_path.glob("sample*")] == [file.name]
    assert file.read_bytes() == (samples / "tausik-1.7.db").read_bytes()
    assert tausik.sql("SELECT sum(tokens_total), count(*) - count(tokens_total) FROM usage") == [(129_500, 9)]
    with closing(sqlite3.connect(file)) as db:
        for query in (
            "SELECT slug, title, status, description, created_at FROM epics",
            "SELECT slug, title, status, description, created_at FROM stories",
            "SELECT slug, title, goal, scope, scope_exclude, rollback_plan, role, defect_of, attempts FROM tasks",
            "SELECT id, type, title, content, archived_at, created_at, updated_at FROM memory",
            "SELECT id, decision, rationale FROM decisions",
            "SELECT id, started_at, ended_at, summary FROM sessions",
        ):
            assert tausik.sql(f"{query} ORDER BY id") == db.execute(f"{query} ORDER BY id").fetchall()
        edges = "SELECT id, source_type, source_id, target_type, target_id, relation, valid_to, invalidated_by FROM "
        assert tausik.sql(edges + "edges ORDER BY id") == db.execute(edges + "memory_edges ORDER BY id").fetchall()
        for slug, notes, criteria in db.execute("SELECT slug, notes, acceptance_criteria FROM tasks").fetchall():
            task = tausik("task show", slug)
            lines = (one for one in task["journal"] if not one["message"].startswith(("Reasoning,", "Review L")))
            assert "\n".join(f"[{one['at']}] {one['message']}" for one in lines) == (notes or "")
            numbered = " ".join(f"{number}. {text}" for number, text in enumerate(task["criteria"], 1))
            assert numbered.split() == (criteria or "").split()
    assert tausik("status")["tasks"] == {"planning": 9, "active": 4, "blocked": 3, "done": 14, "obsolete": 0}
    assert "shop-29" in tausik.text("roadmap")  # it is open, in a story that is done


@pytest.mark.parametrize(("shape", "stamp"), [(37, 37), (44, 44), (62, 62), (67, 67), (62, 44)])
def test_each_schema_is_read_by_column_name(tausik, tmp_path, shape, stamp):
    answer = tausik("import", originals.small(tmp_path / "old.db", shape, stamp))
    assert answer["schema"] == str(stamp)
    assert left(answer).items() >= {"tasks.tier": 1, "tasks.claimed_by": 1, "verification_runs": 1}.items()
    light, gas, job, coal = (tausik("task show", slug) for slug in ("light", "gas", "job", "coal"))
    assert (light["story"], light["defect_of"], light["imported_at"]) == ("heat", "gas", LATER)
    assert light["criteria"] == ["It warms", "Cold is refused"]
    assert (light["tracker_refs"], gas["depends_on"]) == ((["github#7"], ["light"]) if shape >= 62 else ([], []))
    assert (job["status"], job["claimed_by"], job["plan"]) == ("active", None, [{"step": "Шаг", "done": True}])
    assert (coal["status"], coal["reason"]) == (("obsolete", "Gas won") if shape == 67 else ("done", None))
    assert (gas["reason"], gas["imported_at"]) == ("Ждём газ", None)
    said = ["By hand", "Two\nlines", "BLOCKED: old", "again", "again", "BLOCKED: Ждём газ"]
    assert [line["message"] for line in gas["journal"]] == said
    assert [line["phase"] for line in gas["journal"]].count("testing") == 2
    assert tausik.sql("SELECT id, content, provenance FROM memory WHERE id > 1") == [
        (5, "Закрыть\r\n", "told" if shape == 67 else "inferred")
    ]
    assert tausik.sql("SELECT rejected FROM decisions") == [('["coal :: soot"]' if shape == 67 else "[]",)]
    assert tausik.sql("SELECT tokens_output, tokens_total, cost_usd FROM usage") == [(None, None, None), (0, 7, 0.5)]
    assert tausik.found("дверцы") == ["pattern #5"]
    assert tausik("events --full")["rows"][0]["details"] == {"actor": "agent-a"}


@pytest.mark.parametrize(
    ("shape", "given", "stored"),
    [
        (37, (0, 0, 0, 0), (None, None, None, None)),
        (37, (0, 0, 90, 0), (None, None, 90, None)),
        (37, (5, 1, 0, 0), (5, 1, 6, None)),
        (37, (0, 0, 0, 0.2), (None, None, None, 0.2)),
        (62, (0, 0, 0, 0), (0, 0, 0, 0)),
        (62, (5, 1, 6, None), (5, 1, 6, None)),
        (62, (None,) * 4, (None,) * 4),
    ],
)
def test_a_zero_counts_only_where_the_schema_could_say_not_measured(tausik, tmp_path, shape, given, stored):
    file, names = originals.create(tmp_path / "old.db", shape), "tokens_input, tokens_output, tokens_total, cost_usd"
    add(file, "usage_events", dict(zip(names.split(", "), given, strict=True), model_id="m-1", source="manual"))
    tausik("import", file)
    assert tausik.sql(f"SELECT {names} FROM usage") == [stored]


def test_a_sessions_totals_are_counted_once(tausik, old):
    add(old, "sessions", {"started_at": LATER})
    add(old, "usage_events", {"session_id": 1, "source": "session_record", "tokens_total": 100})
    add(old, "session_usage_metrics", {"session_id": 1, "tokens_total": 100}, {"session_id": 2, "tokens_total": 30})
    tausik("import", old)
    assert tausik.sql("SELECT session, tokens_total FROM usage WHERE source = 'session_record'") == [(1, 100), (2, 30)]


def test_twice_adds_nothing_and_brings_back_nothing(tausik, old):
    tausik("import", old)
    tausik("task delete job")
    tausik("memory delete 1")
    tausik("redact --pattern газ --label fuel --reason private --apply")
    before = everything(tausik)
    assert not any(count["added"] for count in tausik("import", old.parents[1])["tables"].values())
    assert everything(tausik) == before


def test_a_later_import_adds_what_is_new_and_names_what_changed(tausik, old):
    tausik("import", old)
    add(old, "task_logs", {"task_slug": "job", "message": "Later", "created_at": LATER})
    add(old, "memory", {"type": "context", "title": "Later", "content": "Later"})
    with closing(sqlite3.connect(old)) as db, db:
        db.execute("UPDATE tasks SET goal = 'Hot' WHERE slug = 'job'")
    answer = tausik("import", old)
    assert {name: one["added"] for name, one in answer["tables"].items() if one["added"]} == {
        "task_logs": 1,
        "memory": 1,
    }
    assert (left(answer)["tasks"], answer["renamed"], tausik("task show job")["goal"]) == (1, [], "Warm")


def test_teammates_get_the_same_records(tausik, old, blank, tmp_path, monkeypatch):
    tausik("import", old)
    first = everything(tausik)
    monkeypatch.chdir(shutil.copytree(blank, tmp_path / "teammate"))
    monkeypatch.setattr("time.time", lambda: 2e9)
    tausik("import", shutil.copyfile(old, tmp_path / "copy.db"))
    assert everything(tausik) == first
    tausik.sql("DELETE FROM imported")  # as where the records have come through git
    tausik.sql("DELETE FROM usage")
    assert {name for name, one in tausik("import", old)["tables"].items() if one["added"]} == {"events", "usage_events"}


def test_clashing_slugs_and_numbers_lose_nothing(tausik, old):
    tausik("task add Mine --slug gas")
    tausik("epic add oven Mine")
    tausik("memory add gotcha Mine Text")
    tausik("memory delete 1")
    renamed = {(one["table"], one["old"]): one["new"] for one in tausik("import", old)["renamed"]}
    gas = renamed.pop(("tasks", "gas"))
    assert tausik.sql("SELECT epic FROM stories") == [(renamed.pop(("epics", "oven")),)]
    assert renamed == {("memory", 1): 6}
    assert (tausik("task show gas")["title"], tausik("task show gas")["journal"]) == ("Mine", [])
    assert (len(tausik("task show", gas)["journal"]), tausik("task show light")["defect_of"]) == (6, gas)
    assert tausik.sql("SELECT id, task FROM memory ORDER BY id") == [(5, None), (6, gas)]
    assert tausik.sql("SELECT source_id, target_id, invalidated_by FROM edges") == [(5, 6, 2), (5, 6, None)]


def test_a_number_that_was_deleted_there_is_not_given_out_here(tausik, old):
    add(old, "memory", {"id": 9})
    with closing(sqlite3.connect(old)) as db, db:
        db.execute("DELETE FROM memory WHERE id IN (1, 9)")
    assert left(tausik("import", old))["memory_edges"] == 2
    assert "#10" in tausik.text("memory add gotcha New Text")


def test_a_slug_that_cannot_name_a_file_gets_another(tausik, old):
    add(old, "tasks", *({"slug": slug, "title": "Odd", "status": "Planning "} for slug in ("con", "../Up", "Имя")))
    assert [one["new"][:-8] for one in tausik("import", old)["renamed"]] == ["con-", "up-", "imya-"]


def test_a_cycle_of_dependencies_is_broken(tausik, tmp_path):
    file = originals.small(tmp_path / "old.db", 62)
    add(file, "task_deps", {"task_slug": "light", "depends_on_slug": "gas"})
    assert left(tausik("import", file))["task_deps"] == 1
    assert tausik("task show light")["depends_on"] == []


JUNK = [
    None,
    "",
    " ",
    "\n",
    7,
    -1,
    1e999,
    b"\xff\x00",
    "[",
    '["\\ud83d", 1, null]',
    '{"a": NaN}',
    "[" * 5000,
    "1. 2. x",
]
JUNK += [
    '[{"step": ""}]',
    "2026-03-01 13:00:00+03:00",
    f"[{AT}] \n[{AT}] BLOCKED:",
    "'; DROP TABLE tasks; --",
    "\x1b[2J",
]


@pytest.mark.parametrize("seed", range(8))
def test_whatever_a_cell_holds_the_rest_comes_over_and_can_be_shown(tausik, tmp_path, seed):
    file, dice = originals.small(tmp_path / "old.db", 67), random.Random(seed)
    with closing(sqlite3.connect(file)) as db, db:
        query = "SELECT m.name, c.name FROM sqlite_master m, pragma_table_info(m.name) c WHERE m.sql LIKE '%AUTOINC%'"
        for table, column in db.execute(f"{query} AND c.name != 'id' ORDER BY 1, 2").fetchall():
            if dice.random() < 0.5:
                db.execute(f"UPDATE {table} SET {column} = ? WHERE id = {dice.choice([1, 2])}", (dice.choice(JUNK),))
    tables = tausik("import", file)["tables"]
    assert [tables[name]["added"] for name in ("tasks", "memory", "decisions", "usage_events")] == [4, 2, 1, 2]
    for (slug,) in tausik.sql("SELECT slug FROM tasks"):
        tausik.text("task show", slug)
    for line in ("status", "roadmap", "events", "metrics", "memory list", "memory show 1", "decisions", "search gas"):
        tausik.text(line)
    assert not any(count["added"] for count in tausik("import", file)["tables"].values())


def test_an_old_close_is_shown_as_imported_everywhere(tausik, old, root):
    (root / ".tausik" / "receipts").mkdir()
    tausik("import", old)
    assert "Imported: closed in the original" in tausik.text("task show light")
    for line in ("receipt show", "receipt verify", "task reprove", "task done"):
        assert tausik.refusal(line, "light") == "task-imported"
    assert tausik("audit evidence").items() >= {"imported": ["light", "coal"], "citations": []}.items()
    assert "2 imported tasks" in tausik.text("coherence")
    assert tausik("metrics")["imported_tasks"]["value"] == 2
    assert "2 done (2 imported with no proof)" in tausik.text("status")
    assert "done, imported" in tausik.text("task list") and "[done, imported]" in tausik.text("roadmap --include-done")
    tausik("report --html page.html")
    page = (root / "page.html").read_text("utf-8").partition('type="application/json">')[2].partition("</script>")[0]
    assert [task["flags"] for task in json.loads(page)["tasks"]] == [["imported"], [], [], ["imported"]]
    assert tausik("task reopen light")["imported_at"] is None
    assert tausik.refusal("receipt show light") == "no-receipt"


def test_another_tasks_receipt_does_not_come_to_speak_for_an_old_close(tausik, old, root):
    (root / ".tausik" / "receipts").mkdir()
    (root / ".tausik" / "receipts" / "light.json").write_text("{}")
    assert [one["old"] for one in tausik("import", old)["renamed"]] == ["light"]


def test_an_open_task_can_be_started_and_closed(adopted, old):
    adopted.call("import", str(old))
    assert adopted.call("task", "start", "job")["attempts"] == 1
    adopted.close("manual: it is warm", "manual: it refused").closed()
    assert adopted.call("receipt", "show", "job")["status"] == "valid"
