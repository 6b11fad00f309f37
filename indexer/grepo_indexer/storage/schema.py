"""The index's tables. Imported only to create or upgrade an index.

A change adds a migration at the end and raises `database.FORMAT`.
"""

import sqlite3

from sqlite_utils import Database, Migrations

_migrations = Migrations("grepo")


@_migrations()
def format_1(db: Database) -> None:
    # Keyed by content: commits, branches and worktrees that hold a blob share its row.
    db.table("parsed").create(
        {
            "blob": str,
            "parser": str,
            "clean": int,
            "name_lines": str,
            "node_bytes": bytes,
            "posting_bytes": bytes,
            "word_bytes": bytes,
            "word_field_bytes": bytes,
            "scope_json": str,
        },
        pk=("blob", "parser"),
    )
    # Which blob a working-tree file held when it had this stamp. Paths are the system's bytes.
    db.table("stamps").create(
        {"root": bytes, "path": bytes, "stamp": str, "blob": str}, pk=("root", "path")
    )
    # The whole graph of the last few snapshots that were asked for it.
    db.table("graphs").create({"id": int, "key": str}, pk="id")
    db.table("graphs").create_index(["key"], unique=True)
    db.table("nodes").create(
        {
            "graph": int,
            "id": int,
            "kind": str,
            "path": str,
            "name": str,
            "start_line": int,
            "end_line": int,
            "digest": str,
        },
        pk=("graph", "id"),
    )
    db.execute(
        "CREATE TABLE edges (graph INTEGER, source INTEGER, kind TEXT, target INTEGER,"
        " PRIMARY KEY (graph, source, kind, target)) WITHOUT ROWID"
    )
    db.table("edges").create_index(["graph", "target"])


@_migrations()
def format_2(db: Database) -> None:
    for table in ("graphs", "nodes", "edges"):  # Edges are resolved when they are asked for.
        db.table(table).drop()
    # What a commit changed in a parent. Every branch that has the commit shares its row.
    db.table("commits").create(
        {
            "id": str,
            "parent": str,
            "reader": str,
            "gaps": str,
            "time": int,
            "term_bytes": bytes,
            "change_bytes": bytes,
            "message_json": str,
            "move_bytes": bytes,
            "checksum": int,
        },
        pk=("id", "parent"),
    )
    # Jedi's answers for a file, and the content of the files that they depend on.
    db.table("precise").create(
        {"path": bytes, "blob": str, "resolver": str, "depends_json": str, "answer_json": str},
        pk=("path", "blob"),
    )
    db.table("parsed").add_column("checksum", int)
    # The day on which a blob was last needed. A draft is known only from saves between commits.
    db.table("uses").create({"blob": str, "day": int, "is_draft": int}, pk="blob")
    db.execute("CREATE INDEX drafts ON uses (is_draft) WHERE is_draft = 1")
    # The commit that each working tree was last seen on, and the day.
    db.table("worktrees").create({"root": bytes, "head": str, "day": int}, pk="root")
    # The day on which unused rows were last removed, and for which parser.
    db.table("sweeps").create({"parser": str, "day": int}, pk="parser")


def upgrade(connection: sqlite3.Connection) -> None:
    """Applies the missing migrations, inside the caller's transaction."""
    _migrations.apply(Database(connection, execute_plugins=False))
