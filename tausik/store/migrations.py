"""The database's schema, as the steps that build it. `PRAGMA user_version` counts the steps taken.

A released step never changes: add another. Text that comes from a project (node ids, file names) is stored as
bytes, since it may hold NUL or lone surrogates.
"""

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

MIGRATIONS: tuple[tuple[str, ...], ...] = ((*_RUNS, *_PROOF, *_WORK),)
