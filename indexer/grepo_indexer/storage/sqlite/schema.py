"""The index's tables. A change raises `database.FORMAT`, and migrates those of earlier releases."""

import sqlite3

_STATEMENTS = (
    # Keyed by content: commits, branches and worktrees that hold a blob share its row.
    "CREATE TABLE parsed (blob TEXT, parser TEXT, clean INTEGER, name_lines TEXT, node_bytes BLOB,"
    " posting_bytes BLOB, word_bytes BLOB, word_field_bytes BLOB, scope_json TEXT,"
    " checksum INTEGER, PRIMARY KEY (blob, parser))",
    # Which blob a working-tree file held when it had this stamp. Paths are the system's bytes.
    "CREATE TABLE stamps (root BLOB, path BLOB, stamp TEXT, blob TEXT, PRIMARY KEY (root, path))",
    # What a commit changed in a parent. Every branch that has the commit shares its row.
    "CREATE TABLE commits (id TEXT, parent TEXT, reader TEXT, gaps TEXT, time INTEGER,"
    " term_bytes BLOB, change_bytes BLOB, message_json TEXT, move_bytes BLOB, checksum INTEGER,"
    " PRIMARY KEY (id, parent))",
    # A slow resolver's answers for a file, and the content of the files that they depend on.
    "CREATE TABLE precise (path BLOB, blob TEXT, resolver TEXT, depends_json TEXT,"
    " answer_json TEXT, PRIMARY KEY (path, blob))",
    # The day on which a blob was last needed. A draft is known only from saves between commits.
    "CREATE TABLE uses (blob TEXT PRIMARY KEY, day INTEGER, is_draft INTEGER)",
    "CREATE INDEX drafts ON uses (is_draft) WHERE is_draft = 1",
    # The commit that each working tree was last seen on, and the day.
    "CREATE TABLE worktrees (root BLOB PRIMARY KEY, head TEXT, day INTEGER)",
    # The day on which unused rows were last removed, and for which parser.
    "CREATE TABLE sweeps (parser TEXT PRIMARY KEY, day INTEGER)",
)


def create(db: sqlite3.Connection) -> None:
    """Inside the caller's transaction."""
    for statement in _STATEMENTS:
        db.execute(statement)
