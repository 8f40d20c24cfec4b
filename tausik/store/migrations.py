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
        manifest INTEGER NOT NULL REFERENCES manifests (id)
    )""",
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

MIGRATIONS: tuple[tuple[str, ...], ...] = (_RUNS,)
