"""Removing the rows that nothing needs. Whatever is removed too soon is only parsed again."""

import json
import os
import sqlite3
import time
from collections.abc import Iterable
from pathlib import Path

from grepo_indexer.errors import BadRowError, GrepoError
from grepo_indexer.git.listing import Listing
from grepo_indexer.git.repository import Repository
from grepo_indexer.languages import Language, all_languages
from grepo_indexer.storage import array_files
from grepo_indexer.storage.sqlite.database import Database
from grepo_indexer.terms import STEMMER_VERSION

DAYS_KEPT = 30
DRAFTS_KEPT = 50  # Besides those that a working tree holds now. Enough for undo and for a stash.
_ROWS_PER_SWEEP = 1000  # A query pays for the sweep, so a large one is spread over several.


def today() -> int:
    return int(time.time() // 86_400)


def parser_of(language: Language) -> str:
    """The `parser` column, which keys a parse by its language too: "2 stemmer 3.0.0 go"."""
    return f"{language.version} stemmer {STEMMER_VERSION} {language.tag}".rstrip()


PARSER = ", ".join(map(parser_of, all_languages()))  # Changes when that of any language does.


def _is_outdated(parser: str) -> bool:
    """Rows of a newer release, or in a language that this one lacks, are left to their owner."""
    version, *words = parser.split(" ")
    return any(
        language.tag == " ".join(words[2:])
        and parser != parser_of(language)
        and not (version.isdecimal() and int(version) > language.version)
        for language in all_languages()
    )


class Pruner:
    """Saves push out the oldest drafts at once. The rest is swept once a day."""

    def __init__(self) -> None:
        self._day = 0
        self._noted: set[str] = set()  # The blobs of the last commit that was read today.

    def note_use(self, store: Database, listing: Listing) -> None:
        """Keeps the files of a commit, and those that a working tree is first seen with on one.

        So a branch's files are still there after a switch back, but its saves are only drafts.
        """
        day, blobs = today(), set(listing.blobs.values())
        if listing.root is None:
            new = blobs - self._noted if day == self._day else blobs
            self._day, self._noted = day, blobs
            if new:
                store.write_soon(lambda db: _keep(db, new, day))
            return
        visit = (os.fsencode(listing.root), listing.commit, day)
        with store.reading() as db:
            if db.execute("SELECT * FROM worktrees WHERE root = ?", visit[:1]).fetchone() == visit:
                return

        def write(db: sqlite3.Connection) -> None:
            if db.execute("SELECT * FROM worktrees WHERE root = ?", visit[:1]).fetchone() != visit:
                db.execute("INSERT OR REPLACE INTO worktrees VALUES (?, ?, ?)", visit)
                _keep(db, blobs, day)
                _remove_worktrees(db, store.arrays)  # An agent may make one for each task.

        store.write_soon(write)

    def prune(self, store: Database, listing: Listing, *, has_grown: bool) -> None:
        """Call it after `listing` has been parsed."""
        with store.reading() as db:
            is_due = self._is_due(db)
            spare = _spare_drafts(db, listing) if has_grown and listing.in_worktree else []
        if spare:
            store.write_soon(lambda db: _remove_drafts(db, spare))
        if is_due:
            store.write_soon(lambda db: self._is_due(db) and self._sweep_some(db, store.arrays))

    def sweep(self, store: Database) -> None:
        is_done = False
        while not is_done:
            with store.writing() as db:
                is_done = self._sweep_some(db, store.arrays)

    def _is_due(self, db: sqlite3.Connection) -> bool:
        query = "SELECT 1 FROM sweeps WHERE parser = ? AND day = ?"
        return not db.execute(query, (PARSER, today())).fetchone()

    def _sweep_some(self, db: sqlite3.Connection, arrays: Path) -> bool:
        """Returns whether that was all."""
        _remove_worktrees(db, arrays)
        array_files.remove_old(arrays, DAYS_KEPT)
        db.execute(
            "DELETE FROM uses WHERE day < ? AND blob NOT IN (SELECT blob FROM stamps)",
            (today() - DAYS_KEPT,),
        )
        parsers = (str(parser) for (parser,) in db.execute("SELECT DISTINCT parser FROM parsed"))
        removed = db.execute(
            "DELETE FROM parsed WHERE rowid IN (SELECT rowid FROM parsed"
            " WHERE blob NOT IN (SELECT blob FROM uses)"
            " OR parser IN (SELECT value FROM json_each(?)) LIMIT ?)",
            (json.dumps(list(filter(_is_outdated, parsers))), _ROWS_PER_SWEEP),
        ).rowcount
        db.execute("DELETE FROM precise WHERE blob NOT IN (SELECT blob FROM uses)")
        if removed < _ROWS_PER_SWEEP:
            db.execute("INSERT OR REPLACE INTO sweeps VALUES (?, ?)", (PARSER, today()))
        return removed < _ROWS_PER_SWEEP


def prune_commits(store: Database, repository: Repository) -> int:
    """Removes those that no ref and no worktree's HEAD reaches, as after a rebase."""
    # Read before git is asked, so that a commit made meanwhile is not taken for a lost one.
    with store.reading() as db:
        lost = {commit for (commit,) in db.execute("SELECT id FROM commits")}
    if lost:
        try:
            lost.difference_update(repository.git("rev-list", "--all", "--").decode().split())
        except GrepoError:  # With a broken ref, nobody can tell what is still reached.
            return 0
    if lost:
        with store.writing() as db:
            db.executemany("DELETE FROM commits WHERE id = ?", ((commit,) for commit in lost))
    return len(lost)


def _remove_worktrees(db: sqlite3.Connection, arrays: Path) -> None:
    """Those that are gone, or that nobody asks about."""
    days = dict(db.execute("SELECT root, day FROM worktrees"))
    stamped = {root for (root,) in db.execute("SELECT DISTINCT root FROM stamps")}
    for root in stamped | days.keys():
        if not isinstance(root, bytes) or not isinstance(day := days.get(root, today()), int):
            raise BadRowError("a working tree's row is unreadable")
        if not os.path.isdir(root) or day < today() - DAYS_KEPT:
            db.execute("DELETE FROM stamps WHERE root = ?", (root,))
            db.execute("DELETE FROM worktrees WHERE root = ?", (root,))
            array_files.remove_old(arrays, 0, array_files.name_for(root))


def _keep(db: sqlite3.Connection, blobs: Iterable[str], day: int) -> None:
    db.executemany(
        "INSERT INTO uses VALUES (?1, ?2, 0) ON CONFLICT (blob)"
        " DO UPDATE SET day = ?2, is_draft = 0 WHERE day != ?2 OR is_draft",
        ((blob, day) for blob in blobs),
    )


def _spare_drafts(db: sqlite3.Connection, listing: Listing) -> list[str]:
    """The oldest ones. They are left to gather, so that most saves cost one small read."""
    query = "SELECT blob FROM uses WHERE is_draft = 1 ORDER BY rowid DESC"
    drafts = [blob for (blob,) in db.execute(query)]
    if len(drafts) < 2 * DRAFTS_KEPT:
        return []
    held = {blob for (blob,) in db.execute("SELECT blob FROM stamps")}
    held.update(listing.blobs.values())
    unheld = [blob for blob in drafts if blob not in held]
    return unheld[DRAFTS_KEPT:]


def _remove_drafts(db: sqlite3.Connection, blobs: list[str]) -> None:
    # Another process may have found one of them in a commit since they were chosen.
    query = "DELETE FROM uses WHERE blob = ? AND is_draft"
    removed = [(blob,) for blob in blobs if db.execute(query, (blob,)).rowcount]
    db.executemany("DELETE FROM parsed WHERE blob = ?", removed)
    db.execute("DELETE FROM precise WHERE blob NOT IN (SELECT blob FROM uses)")
