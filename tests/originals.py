"""Databases in the shapes that the original TAUSIK has had."""

import sqlite3
from contextlib import closing

AT, LATER = "2026-03-01T10:00:00Z", "2026-03-02T11:30:00Z"
_TABLES = {
    "epics": "slug, title, status, description, created_at",
    "stories": "epic_id, slug, title, status, description, created_at",
    "tasks": "story_id, slug, title, status, goal, plan, notes, acceptance_criteria, scope_paths, relevant_files,"
    " attempts, claimed_by, defect_of, tier, started_model_id, started_at, completed_at, created_at, updated_at",
    "task_logs": "task_slug, message, phase, created_at",
    "memory": "type, title, content, tags, task_slug, archived_at, created_at, updated_at",
    "decisions": "decision, rationale, task_slug, created_at",
    "memory_edges": "source_type, source_id, target_type, target_id, relation, confidence, valid_from, valid_to,"
    " invalidated_by, created_at",
    "events": "entity_type, entity_id, action, actor, details, created_at",
    "sessions": "started_at, ended_at, summary, handoff, model_id",
    "usage_events": "session_id, task_slug, model_id, source, recorded_at, tool_calls",
    "session_usage_metrics": "session_id, tokens_input, tokens_output, tokens_total, cost_usd, model, recorded_at",
    "verification_runs": "task_slug, exit_code",
}
_ADDED = [
    (42, "memory", "slug"),
    (42, "decisions", "slug"),
    (61, "tasks", "tracker_refs"),
    (62, "task_deps", "task_slug, depends_on_slug, created_at"),
    (63, "sessions", "host_session_id"),
    (65, "memory", "provenance"),
    (66, "decisions", "rejected"),
    (67, "tasks", "resolution, resolution_reason"),
]
_MEASURES = ("tokens_input", "tokens_output", "tokens_total", "cost_usd")


def create(file, shape=37, stamp=None):
    """From 44 on the new columns come first, so that nothing can be read by position."""
    tables = dict(_TABLES)
    for since, table, columns in _ADDED:
        if since <= shape:
            tables[table] = ", ".join(filter(None, [columns, tables.get(table)]))
    tables["usage_events"] += "".join(f", {name}{' NOT NULL DEFAULT 0' * (shape < 58)}" for name in _MEASURES)
    file.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(file)) as db, db:
        db.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; CREATE TABLE meta (key, value)")
        db.execute("INSERT INTO meta VALUES ('schema_version', ?)", (str(stamp or shape),))
        db.execute("CREATE VIRTUAL TABLE fts_tasks USING fts5 (title)")
        for table, columns in tables.items():
            db.execute(f"CREATE TABLE {table} (id INTEGER PRIMARY KEY AUTOINCREMENT, {columns})")
    return file


def add(file, table, *rows):
    """What this shape has no column for is dropped, and the times that are required are filled in."""
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("PRAGMA synchronous = OFF")
        columns = {name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,))}
        for row in rows if columns else ():
            row = {
                name: value for name, value in ({"created_at": AT, "recorded_at": AT} | row).items() if name in columns
            }
            db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [*row.values()])


def small(file, shape=37, stamp=None):
    create(file, shape, stamp)
    add(file, "epics", {"slug": "oven", "title": "Печь", "status": "archived"})
    add(file, "stories", {"epic_id": 1, "slug": "heat", "title": "Heat", "status": "done"})
    begun = {"goal": "Warm", "acceptance_criteria": "1. It warms 2. Cold is refused", "attempts": 1, "started_at": AT}
    notes = f"By hand\n[{AT}] Two\nlines\n[{AT}] BLOCKED: old\n[{AT}] again\n[{AT}] again\n[{LATER}] BLOCKED: Ждём газ"
    add(
        file,
        "tasks",
        {"slug": "light", "title": "Light", "status": "done", "completed_at": LATER, "defect_of": "gas", **begun}
        | {"story_id": 1, "tier": "deep", "tracker_refs": '["github#7"]', "started_model_id": "m-1"},
        {"slug": "gas", "title": "Gas", "status": "blocked", "notes": notes, "story_id": 1, **begun},
        {"slug": "job", "title": "Job", "status": "review", "claimed_by": "agent-a", **begun}
        | {"plan": '[{"step": "\\u0428\\u0430\\u0433", "done": true}]'},
        {"slug": "coal", "title": "Coal", "status": "done", "resolution": "obsolete", "resolution_reason": "Gas won"},
    )
    add(file, "task_deps", {"task_slug": "gas", "depends_on_slug": "light"})
    add(
        file,
        "task_logs",
        *({"task_slug": "gas", "message": text, "phase": "testing"} for text in ("Two\nlines", "again")),
    )
    add(
        file,
        "memory",
        {"id": 1, "type": "gotcha", "title": "Flue", "content": "Open the flue", "task_slug": "gas", "tags": '["a"]'},
        {"id": 5, "type": "pattern", "title": "Дверца", "content": "Закрыть\r\n", "provenance": "told", "slug": "d"},
    )
    add(file, "decisions", {"decision": "Use gas", "rationale": "Cheap", "rejected": '["coal :: soot"]'})
    edge = {"source_type": "memory", "source_id": 5, "target_type": "memory", "target_id": 1, "valid_from": AT}
    add(file, "memory_edges", edge | {"relation": "relates_to", "valid_to": LATER, "invalidated_by": 2})
    add(file, "memory_edges", edge | {"relation": "supersedes", "confidence": 0.5})
    add(file, "events", {"entity_type": "task", "entity_id": "light", "action": "claimed", "actor": "agent-a"})
    add(file, "sessions", {"started_at": AT, "handoff": '{"next_steps": ["Bake"]}', "host_session_id": "h-1"})
    usage = {"session_id": 1, "task_slug": "light", "source": "manual", **dict.fromkeys(_MEASURES, 0)}
    add(file, "usage_events", usage, usage | {"model_id": "m-1", "tokens_input": 7, "tokens_total": 7, "cost_usd": 0.5})
    add(file, "verification_runs", {"task_slug": "light", "exit_code": 0})
    return file


def large(file, tasks=1_500, usage=57_000):
    create(file, 67)
    lines = [f"Line {number} of the journal. " * 6 for number in range(4)]
    task = {"status": "done", "goal": "A goal. " * 20, "acceptance_criteria": "1. One 2. Two", "completed_at": LATER}
    task["notes"] = "\n".join(f"[{AT}] {line}" for line in lines)
    slugs = [f"task-{number}" for number in range(tasks)]
    add(file, "tasks", *(task | {"slug": slug, "title": slug} for slug in slugs))
    add(file, "task_logs", *({"task_slug": slug, "message": line} for slug in slugs for line in lines[:3]))
    add(file, "events", *({"entity_type": "task", "entity_id": slug, "action": "created"} for slug in slugs * 3))
    add(file, "memory", *({"type": "pattern", "title": slug, "content": lines[0]} for slug in slugs[::2]))
    add(file, "sessions", {"started_at": AT})
    row = {"session_id": 1, "source": "posttool", "tool_calls": 1}
    add(file, "usage_events", *(row | {"task_slug": slugs[number % tasks]} for number in range(usage)))
    return file
