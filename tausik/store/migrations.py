"""The database's schema, as the steps that build it. `PRAGMA user_version` counts the steps taken.

A released step never changes: add another. Text that comes from a project (node ids, file names) is stored as
bytes, since it may hold NUL or lone surrogates.
"""

from collections.abc import Iterable, Iterator

_RUNS = (
    # Compressed content, addressed by its git blob id.
    "CREATE TABLE blobs (id TEXT PRIMARY KEY, data BLOB NOT NULL)",
    # The outcomes of one test file, shared by every run in which they are the same.
    """CREATE TABLE sheets (
        id INTEGER PRIMARY KEY,
        file BLOB NOT NULL,
        digest TEXT NOT NULL,
        outcomes BLOB NOT NULL,
        UNIQUE (file, digest)
    )""",
    # A set of sheets.
    "CREATE TABLE manifests (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, sheets BLOB NOT NULL)",
    """CREATE TABLE runs (
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        worktree BLOB NOT NULL,
        started REAL NOT NULL,
        seconds REAL NOT NULL,
        exit_code INTEGER NOT NULL,
        mode TEXT NOT NULL,
        narrowed INTEGER NOT NULL,
        inputs TEXT NOT NULL,
        environment TEXT NOT NULL,
        ran INTEGER NOT NULL,
        reused INTEGER NOT NULL,
        ran_outcomes TEXT REFERENCES blobs (id),
        manifest INTEGER NOT NULL REFERENCES manifests (id),
        failures TEXT REFERENCES blobs (id),
        as_module INTEGER NOT NULL,
        content TEXT,
        gates TEXT
    )""",
    "CREATE INDEX runs_by_content ON runs (content) WHERE content IS NOT NULL",
    # One row for each way in which a test has failed in one form of its file.
    """CREATE TABLE reds (
        nodeid BLOB NOT NULL,
        source TEXT REFERENCES blobs (id),
        phase TEXT NOT NULL,
        error BLOB,
        by_check INTEGER NOT NULL,
        first_run TEXT NOT NULL REFERENCES runs (id),
        last_run TEXT NOT NULL REFERENCES runs (id),
        count INTEGER NOT NULL
    )""",
    "CREATE INDEX reds_by_test ON reds (nodeid, source)",
    # Tests that `--tausik-all` saw fail although selection would have reused their result.
    "CREATE TABLE misses (nodeid BLOB PRIMARY KEY)",
)

_PROOF = (
    # A test, in one form, that failed on the baseline's code or under sabotage.
    """CREATE TABLE abilities (
        nodeid BLOB NOT NULL, form TEXT NOT NULL, how TEXT NOT NULL, detail TEXT NOT NULL, PRIMARY KEY (nodeid, form)
    )""",
    # Each is the digest of a gate and of all that it was given.
    "CREATE TABLE gate_passes (key TEXT PRIMARY KEY) WITHOUT ROWID",
    # Changes with every write, to tell whether the copy is current.
    "CREATE TABLE state (token BLOB)",
    "INSERT INTO state VALUES (NULL)",
)

# What a team can share has an id that no other clone will pick, a revision, and the branch that last changed it.
_SHARED = """id INTEGER PRIMARY KEY,
        uid TEXT NOT NULL UNIQUE,
        revision INTEGER NOT NULL DEFAULT 1,
        branch TEXT,
        created_at TEXT NOT NULL,
        updated_at TEXT NOT NULL,
        slug TEXT NOT NULL UNIQUE,
        title TEXT NOT NULL,
        status TEXT NOT NULL"""

_WORK = (
    f"CREATE TABLE epics ({_SHARED}, description TEXT)",
    f"""CREATE TABLE stories (
        {_SHARED}, description TEXT, epic TEXT REFERENCES epics (slug) ON UPDATE CASCADE ON DELETE SET NULL
    )""",
    f"""CREATE TABLE tasks (
        {_SHARED},
        story TEXT REFERENCES stories (slug) ON UPDATE CASCADE ON DELETE SET NULL,
        goal TEXT,
        criteria TEXT NOT NULL DEFAULT '[]',
        plan TEXT NOT NULL DEFAULT '[]',
        role TEXT,
        stack TEXT,
        complexity TEXT,
        scope TEXT,
        scope_exclude TEXT,
        scope_paths TEXT NOT NULL DEFAULT '[]',
        relevant_files TEXT NOT NULL DEFAULT '[]',
        rollback_plan TEXT,
        defect_of TEXT REFERENCES tasks (slug) ON UPDATE CASCADE ON DELETE SET NULL,
        tracker_refs TEXT NOT NULL DEFAULT '[]',
        reason TEXT,
        attempts INTEGER NOT NULL DEFAULT 0,
        claimed_by TEXT UNIQUE,
        started_at TEXT,
        completed_at TEXT
    )""",
    "CREATE INDEX tasks_by_status ON tasks (status, role)",
    "CREATE INDEX tasks_by_story ON tasks (story, status)",
    "CREATE INDEX tasks_by_defect ON tasks (defect_of)",
    """CREATE TABLE dependencies (
        task INTEGER NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
        after INTEGER NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
        PRIMARY KEY (task, after)
    )""",
    # Where a task started, in this clone.
    """CREATE TABLE starts (
        task INTEGER PRIMARY KEY REFERENCES tasks (id) ON DELETE CASCADE,
        head TEXT,
        worktree TEXT NOT NULL,
        reflog TEXT,
        branches TEXT NOT NULL,
        commits TEXT NOT NULL,
        user_tiers TEXT NOT NULL
    )""",
    # What its last close rested on.
    """CREATE TABLE closures (
        task INTEGER PRIMARY KEY REFERENCES tasks (id) ON DELETE CASCADE,
        content TEXT NOT NULL,
        evidence TEXT NOT NULL,
        waivers TEXT NOT NULL,
        receipt TEXT NOT NULL
    )""",
    """CREATE TABLE journal (
        id INTEGER PRIMARY KEY,
        uid TEXT NOT NULL UNIQUE,
        task INTEGER NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
        at TEXT NOT NULL,
        phase TEXT NOT NULL,
        message TEXT NOT NULL
    )""",
    "CREATE INDEX journal_by_task ON journal (task)",
    """CREATE TRIGGER journal_is_not_rewritten BEFORE UPDATE ON journal
        BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END""",
    """CREATE TRIGGER journal_is_not_cut BEFORE DELETE ON journal WHEN EXISTS (SELECT 1 FROM tasks WHERE id = OLD.task)
        BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END""",
    """CREATE TABLE events (
        id INTEGER PRIMARY KEY,
        at TEXT NOT NULL,
        entity TEXT NOT NULL,
        slug TEXT NOT NULL,
        action TEXT NOT NULL,
        details TEXT NOT NULL
    )""",
    "CREATE INDEX events_by_kind ON events (entity, action)",
    "CREATE INDEX events_by_slug ON events (slug)",
)

# People cite these numbers, so a deleted record's is never given out again.
_NUMBERED = """id INTEGER PRIMARY KEY AUTOINCREMENT,
        uid TEXT NOT NULL UNIQUE,
        revision INTEGER NOT NULL DEFAULT 1,
        branch TEXT,
        created_at TEXT NOT NULL,
        updated_at TEXT NOT NULL"""
_TASK = "task TEXT REFERENCES tasks (slug) ON UPDATE CASCADE ON DELETE SET NULL"


def _searchable(table: str, columns: str) -> tuple[str, ...]:
    """Stemming takes Python, so triggers only note which rows the index has yet to read."""
    changes = (("insert", "INSERT", "NEW"), ("update", f"UPDATE OF {columns}", "NEW"), ("delete", "DELETE", "OLD"))
    triggers = (
        f"CREATE TRIGGER {table}_{name}_is_unindexed AFTER {change} ON {table}"
        f" BEGIN INSERT OR IGNORE INTO unindexed VALUES ('{table}', {row}.id); END"
        for name, change, row in changes
    )
    return (*triggers, f"INSERT INTO unindexed SELECT '{table}', id FROM {table}")


def _knowledge(task: str) -> tuple[str, ...]:
    """A project and the shared store have these alike. `origin` is the project that a shared record came from."""
    common = f"{_NUMBERED}, slug TEXT NOT NULL, tags TEXT NOT NULL DEFAULT '[]', origin TEXT, {task}"
    return (
        f"""CREATE TABLE memory (
            {common},
            type TEXT NOT NULL,
            title TEXT NOT NULL,
            content TEXT NOT NULL,
            provenance TEXT NOT NULL DEFAULT 'inferred',
            archived_at TEXT
        )""",
        "CREATE INDEX memory_by_type ON memory (type)",
        "CREATE INDEX memory_by_task ON memory (task)",
        f"""CREATE TABLE decisions (
            {common}, decision TEXT NOT NULL, rationale TEXT, rejected TEXT NOT NULL DEFAULT '[]'
        )""",
        "CREATE INDEX decisions_by_task ON decisions (task)",
        f"""CREATE TABLE edges (
            {_NUMBERED},
            source_type TEXT NOT NULL,
            source_id INTEGER NOT NULL,
            target_type TEXT NOT NULL,
            target_id INTEGER NOT NULL,
            relation TEXT NOT NULL,
            confidence REAL NOT NULL DEFAULT 1,
            reason TEXT,
            created_by TEXT,
            valid_to TEXT,
            invalidated_by INTEGER REFERENCES edges (id)
        )""",
        "CREATE INDEX edges_by_source ON edges (source_type, source_id)",
        "CREATE INDEX edges_by_target ON edges (target_type, target_id)",
        """CREATE VIRTUAL TABLE words USING fts5 (
            title, body, tags, tokenize = "unicode61 remove_diacritics 2 tokenchars '+#'"
        )""",
        "CREATE TABLE unindexed (source TEXT, id INTEGER, PRIMARY KEY (source, id)) WITHOUT ROWID",
        *_searchable("memory", "title, content, tags, archived_at"),
        *_searchable("decisions", "decision, rationale, rejected, tags"),
    )


_KNOWLEDGE = (
    *_knowledge(_TASK),
    *_searchable("tasks", "title, goal, criteria, plan, scope, scope_exclude, rollback_plan"),
    *_searchable("journal", "message"),
    # The code that a record is about. `name` is empty for a whole file or folder.
    """CREATE TABLE anchors (
        kind TEXT NOT NULL,
        record INTEGER NOT NULL,
        path TEXT NOT NULL,
        name TEXT NOT NULL,
        is_function INTEGER NOT NULL,
        checksum INTEGER NOT NULL,
        fingerprint TEXT NOT NULL,
        is_named INTEGER NOT NULL,
        PRIMARY KEY (kind, record, path, name)
    )""",
    f"""CREATE TABLE explorations (
        id INTEGER PRIMARY KEY,
        worktree TEXT NOT NULL,
        title TEXT NOT NULL,
        time_limit INTEGER NOT NULL,
        started_at TEXT NOT NULL,
        ended_at TEXT,
        summary TEXT,
        {_TASK}
    )""",
    # `record` is the uid of the row that was rewritten, or else its key.
    """CREATE TABLE redactions (
        id INTEGER PRIMARY KEY,
        uid TEXT NOT NULL UNIQUE,
        at TEXT NOT NULL,
        entity TEXT NOT NULL,
        record TEXT NOT NULL,
        name TEXT NOT NULL,
        field TEXT NOT NULL,
        label TEXT NOT NULL,
        reason TEXT NOT NULL,
        occurrences INTEGER NOT NULL
    )""",
    "CREATE INDEX redactions_by_record ON redactions (record)",
    *(
        f"CREATE TRIGGER redactions_allow_no_{change.lower()} BEFORE {change} ON redactions"
        " BEGIN SELECT RAISE(ABORT, 'the trace of redactions is append-only'); END"
        for change in ("UPDATE", "DELETE")
    ),
    # A line of the journal can be rewritten once for each trace of a redaction in it.
    "ALTER TABLE journal ADD revision INTEGER NOT NULL DEFAULT 1",
    "DROP TRIGGER journal_is_not_rewritten",
    """CREATE TRIGGER journal_is_not_rewritten BEFORE UPDATE ON journal
        WHEN NEW.revision != OLD.revision + 1
            OR OLD.revision > (SELECT count(*) FROM redactions WHERE record = OLD.uid)
        BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END""",
)

# A cluster of clones. `lines` is its shortest member's.
_SNIPPETS = ("CREATE TABLE snippets (hash TEXT PRIMARY KEY, lines INTEGER NOT NULL, members TEXT NOT NULL)",)

_METRICS = (
    # Seconds that the reused tests took when they last ran.
    "ALTER TABLE runs ADD saved REAL",
    # How many tests ran on fingerprints on which they had run before.
    "ALTER TABLE runs ADD repeated INTEGER",
    # Covers the sums over a span of time, which would otherwise read every run's gates.
    "CREATE INDEX runs_by_time ON runs (started, saved, repeated)",
    # One row each time that such a test went from red to green, or back.
    "CREATE TABLE flips (nodeid BLOB NOT NULL, at REAL NOT NULL)",
    # Deleting a blob or a manifest would otherwise read every run, to see that none refers to it.
    "CREATE INDEX runs_by_outcomes ON runs (ran_outcomes) WHERE ran_outcomes IS NOT NULL",
    "CREATE INDEX runs_by_failures ON runs (failures) WHERE failures IS NOT NULL",
    "CREATE INDEX runs_by_manifest ON runs (manifest)",
    "CREATE INDEX reds_by_source ON reds (source)",
    # The copy lacks these, and could not replay a run: have the next write make it anew.
    "UPDATE state SET token = randomblob(16)",
)

_SESSIONS = (
    # `worktree` is NULL for one that was imported. `host_session` is the host's own id for it.
    """CREATE TABLE sessions (
        id INTEGER PRIMARY KEY,
        uid TEXT NOT NULL UNIQUE,
        worktree TEXT,
        host TEXT,
        host_session TEXT,
        model TEXT,
        model_version TEXT,
        started_at TEXT NOT NULL,
        ended_at TEXT,
        summary TEXT,
        handoff TEXT,
        handoff_at TEXT
    )""",
    "CREATE INDEX sessions_by_host ON sessions (host_session)",
    # NULL is "not measured". The same usage has the same `key`, and `cost_usd` is set only where it was reported.
    f"""CREATE TABLE usage (
        id INTEGER PRIMARY KEY,
        key TEXT NOT NULL UNIQUE,
        at TEXT NOT NULL,
        session INTEGER REFERENCES sessions (id) ON DELETE SET NULL,
        {_TASK},
        source TEXT NOT NULL,
        model TEXT,
        tokens_input INTEGER,
        tokens_output INTEGER,
        tokens_total INTEGER,
        cost_usd REAL,
        tool_calls INTEGER
    )""",
    "CREATE INDEX usage_by_task ON usage (task)",
    "ALTER TABLE tasks ADD started_model TEXT",
    "ALTER TABLE tasks ADD done_model TEXT",
)

_IMPORT = (
    # Set on a task that was closed in the original TAUSIK, with no proof of ours: the time of that close.
    "ALTER TABLE tasks ADD imported_at TEXT",
    # Each row of the original's that has come over, with a digest of what it held.
    "CREATE TABLE imported (uid TEXT PRIMARY KEY, digest TEXT NOT NULL) WITHOUT ROWID",
)


def _noted(table: str, records: str, changes: Iterable[str] = ("INSERT", "UPDATE", "DELETE")) -> Iterator[str]:
    """Triggers that note a change for the next export. `records` selects kinds and uids; {0} is the changed row."""
    for change in changes:
        yield (
            f"CREATE TRIGGER {table}_{change.split()[0].lower()}_is_unexported AFTER {change} ON {table}"
            f" BEGIN INSERT INTO unexported (kind, uid) {records.format('OLD' if change == 'DELETE' else 'NEW')}"
            " ON CONFLICT DO NOTHING; END"
        )


_KINDS = {"epics": "epic", "stories": "story", "tasks": "task", "memory": "memory", "decisions": "decision"}
_ITS_TASK = "SELECT 'task', uid FROM tasks WHERE id = {0}.task"
_ITS_SOURCE = """SELECT 'memory', uid FROM memory WHERE {0}.source_type = 'memory' AND id = {0}.source_id
    UNION SELECT 'decision', uid FROM decisions WHERE {0}.source_type = 'decision' AND id = {0}.source_id"""
_SYNC = (
    # A record that has been in a state file. `branch` carries what the default branch lacks of it.
    """CREATE TABLE synced (
        kind TEXT NOT NULL,
        uid TEXT NOT NULL,
        number INTEGER,
        branch TEXT,
        history TEXT NOT NULL,
        kept TEXT NOT NULL,
        is_disputed INTEGER NOT NULL,
        is_waiting INTEGER NOT NULL,
        PRIMARY KEY (kind, uid)
    )""",
    "CREATE INDEX synced_by_number ON synced (kind, number)",
    # `worktree` is empty until the transaction ends, since a trigger cannot know it.
    """CREATE TABLE unexported (
        worktree TEXT NOT NULL DEFAULT '', kind TEXT, uid TEXT, PRIMARY KEY (worktree, kind, uid)
    ) WITHOUT ROWID""",
    *(f"INSERT INTO unexported (kind, uid) SELECT '{kind}', uid FROM {table}" for table, kind in _KINDS.items()),
    *(one for table, kind in _KINDS.items() for one in _noted(table, f"VALUES ('{kind}', {{0}}.uid)")),
    *_noted("journal", _ITS_TASK, ("INSERT", "UPDATE")),
    *_noted("dependencies", _ITS_TASK, ("INSERT", "DELETE")),
    *_noted("edges", _ITS_SOURCE, ("INSERT", "UPDATE")),
    *_noted("synced", "VALUES ({0}.kind, {0}.uid)", ("UPDATE OF kept",)),
    # The last commits whose state files were picked up. NULL until this clone knows that the project shares.
    "ALTER TABLE state ADD arrivals TEXT",
)
# So that counting the closes with no proof reads neither a receipt nor a task.
_CAVEATS = (
    "CREATE INDEX closures_by_waivers ON closures (waivers)",
    "CREATE INDEX tasks_imported ON tasks (status) WHERE imported_at IS NOT NULL",
)

Steps = tuple[tuple[str, ...], ...]
MIGRATIONS: Steps = (
    (*_RUNS, *_PROOF, *_WORK),
    _KNOWLEDGE,
    (*_SNIPPETS, *_METRICS),
    (*_SESSIONS, *_IMPORT),
    _SYNC,
    _CAVEATS,
)
SHARED_MIGRATIONS: Steps = (_knowledge("task TEXT"),)
